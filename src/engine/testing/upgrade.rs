//! Rewrites a test's objects in their newer API version, as their own conversion webhooks would.
//!
//! A test that is written in the older version is thereby run in both. This knows nothing of the
//! adapters, so the two check each other.

use serde_json::{Value, json};

use crate::engine::KINDS;
use crate::policy::Json;
use crate::syntax::duration;

/// Where an object's version stands among those that nodegate judges for its kind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Age {
    Only,
    Older,
    Newer,
}

fn versions(group: &str, kind: &str) -> Vec<String> {
    let resources = KINDS.iter().map(|validator| validator.profile.resource);
    let of_kind = resources.filter(|resource| (resource.group, resource.kind) == (group, kind));
    of_kind.map(|resource| resource.api_version()).collect()
}

pub(crate) fn age(object: &Value) -> Age {
    match &versions(object.group(), object.text("kind"))[..] {
        [older, _] if older == object.text("apiVersion") => Age::Older,
        [_, newer] if newer == object.text("apiVersion") => Age::Newer,
        _ => Age::Only,
    }
}

/// Any object that is not of an older version stays as it is.
pub(crate) fn upgraded(object: &Value) -> Value {
    let mut newer = object.clone();
    if age(object) == Age::Older {
        raise_version(&mut newer);
        each(&mut newer, "spec", &|spec| upgrade_spec(object.text("kind"), spec));
    }
    newer
}

/// For an object, or for something else that has its `apiVersion` and `kind`.
fn raise_version(typed: &mut Value) {
    if age(typed) == Age::Older {
        typed["apiVersion"] = json!(versions(typed.group(), typed.text("kind")).pop());
    }
}

/// Edits each value at `path`, where `*` stands for all items of a list.
fn each(value: &mut Value, path: &str, edit: &dyn Fn(&mut Value)) {
    match path.split_once('.').unwrap_or((path, "")) {
        ("", _) if value.is_null() => {}
        ("", _) => edit(value),
        ("*", rest) => {
            value.as_array_mut().into_iter().flatten().for_each(|it| each(it, rest, edit))
        }
        (name, rest) => value.get_mut(name).into_iter().for_each(|it| each(it, rest, edit)),
    }
}

fn take(value: &mut Value, path: &str) -> Option<Value> {
    match path.split_once('.') {
        Some((name, rest)) => take(value.get_mut(name)?, rest),
        None => value.as_object_mut()?.remove(path).filter(|taken| !taken.is_null()),
    }
}

fn rename(value: &mut Value, from: &str, to: &str) {
    let Some(moved) = take(value, from) else { return };
    let place = to
        .split('.')
        .try_fold(value, |it, name| (it.is_null() || it.is_object()).then(|| &mut it[name]));
    place.into_iter().for_each(|place| *place = moved.clone());
}

fn in_seconds(value: &mut Value) {
    if let Ok(time) = duration::parse(value.as_str().unwrap_or_default()) {
        *value = json!(time.as_secs());
    }
}

fn upgrade_spec(kind: &str, spec: &mut Value) {
    match kind {
        "Cluster" => cluster(spec),
        "ClusterClass" => class(spec),
        "MachineDeployment" | "MachineSet" | "MachinePool" => workers(spec),
        "MachineHealthCheck" => health_check(spec),
        "KubeadmControlPlane" => control_plane(spec),
        "KubeadmControlPlaneTemplate" => each(spec, "template.spec", &control_plane),
        "KubeadmConfig" => kubeadm(spec),
        "KubeadmConfigTemplate" => each(spec, "template.spec", &kubeadm),
        "Metal3Cluster" => metal3_cluster(spec),
        "Metal3DataTemplate" => each(spec, "metaData", &metal3_metadata),
        "Metal3MachineTemplate" => {
            rename(spec, "template.spec.image.format", "template.spec.image.diskFormat");
        }
        _ => {}
    }
}

fn reference(reference: &mut Value) {
    rename(reference, "apiVersion", "apiGroup");
    each(reference, "apiGroup", &|group| {
        *group = json!(group.as_str().and_then(|it| it.split('/').next()))
    });
    take(reference, "namespace");
}

fn cluster(spec: &mut Value) {
    each(spec, "controlPlaneRef", &reference);
    each(spec, "infrastructureRef", &reference);
    each(spec, "topology", &|topology| {
        each(topology, "variables.*", &|variable| _ = take(variable, "definitionFrom"));
        rename(topology, "class", "classRef.name");
        rename(topology, "classNamespace", "classRef.namespace");
        each(topology, "controlPlane", &inline_group);
        each(topology, "workers.machineDeployments.*", &inline_group);
    });
}

/// A group of machines in a topology or in a class.
fn inline_group(group: &mut Value) {
    rename(group, "strategy", "rollout.strategy");
    rename(group, "machineHealthCheck", "healthCheck");
    rename(group, "healthCheck.enable", "healthCheck.enabled");
    each(group, "healthCheck", &health_check);
}

fn class(spec: &mut Value) {
    let template = |holder: &mut Value| {
        rename(holder, "ref", "templateRef");
        each(holder, "templateRef", &raise_version);
        take(holder, "templateRef.namespace");
    };
    for holder in ["infrastructure", "controlPlane", "controlPlane.machineInfrastructure"] {
        each(spec, holder, &template);
    }
    each(spec, "controlPlane", &inline_group);
    for list in ["workers.machineDeployments.*", "workers.machinePools.*"] {
        each(spec, list, &|worker| {
            for part in ["metadata", "bootstrap", "infrastructure"] {
                rename(worker, &format!("template.{part}"), part);
            }
            take(worker, "template");
            each(worker, "bootstrap", &template);
            each(worker, "infrastructure", &template);
            inline_group(worker);
        });
    }
    each(spec, "patches.*.definitions.*.selector", &raise_version);
}

fn workers(spec: &mut Value) {
    rename(spec, "strategy", "rollout.strategy");
    rename(spec, "rolloutAfter", "rollout.after");
    each(spec, "template.spec.infrastructureRef", &reference);
    each(spec, "template.spec.bootstrap.configRef", &reference);
}

fn health_check(check: &mut Value) {
    rename(check, "maxUnhealthy", "remediation.triggerIf.unhealthyLessThanOrEqualTo");
    rename(check, "unhealthyRange", "remediation.triggerIf.unhealthyInRange");
    rename(check, "nodeStartupTimeout", "checks.nodeStartupTimeoutSeconds");
    each(check, "checks.nodeStartupTimeoutSeconds", &in_seconds);
    rename(check, "unhealthyConditions", "checks.unhealthyNodeConditions");
    each(check, "checks.unhealthyNodeConditions.*", &|condition| {
        rename(condition, "timeout", "timeoutSeconds");
        each(condition, "timeoutSeconds", &in_seconds);
    });
}

fn control_plane(spec: &mut Value) {
    rename(spec, "rolloutStrategy", "rollout.strategy");
    rename(spec, "rolloutAfter", "rollout.after");
    rename(spec, "rolloutBefore", "rollout.before");
    rename(spec, "machineTemplate.infrastructureRef", "machineTemplate.spec.infrastructureRef");
    each(spec, "machineTemplate.spec.infrastructureRef", &reference);
    each(spec, "kubeadmConfigSpec", &kubeadm);
}

fn kubeadm(config: &mut Value) {
    let as_list = |arguments: &mut Value| {
        let Some(map) = arguments.as_object() else { return };
        let given = map.iter().filter(|(_, value)| !value.is_null());
        *arguments = given.map(|(name, value)| json!({"name": name, "value": value})).collect();
    };
    for program in ["apiServer", "controllerManager", "scheduler", "etcd.local"] {
        each(config, &format!("clusterConfiguration.{program}.extraArgs"), &as_list);
    }
    for phase in ["initConfiguration", "joinConfiguration"] {
        each(config, &format!("{phase}.nodeRegistration.kubeletExtraArgs"), &as_list);
    }
    for gone in ["networking", "clusterName", "kubernetesVersion"] {
        take(config, &format!("clusterConfiguration.{gone}"));
    }
}

fn metal3_cluster(spec: &mut Value) {
    let is_disabled = take(spec, "noCloudProvider") == Some(json!(true));
    if spec.is_object() && spec["cloudProviderEnabled"].is_null() {
        spec["cloudProviderEnabled"] = json!(!is_disabled);
    }
}

fn metal3_metadata(metadata: &mut Value) {
    for list in ["ipAddresses", "prefixes", "gateways", "dnsServers"] {
        rename(metadata, &format!("{list}FromIPPool"), &format!("{list}FromPool"));
    }
}
