//! What the deployment says of its nodes: profile, kubelet settings, labels, taints and network.

use std::net::IpAddr;

use ipnet::IpNet;
use serde_json::Value;

use super::cloud::member;
use crate::adapters::{self, CLUSTER_API_BOUNDS, Cursor, MACHINE_CONTROLLER_BOUNDS};
use crate::checks::autoscaler;
use crate::policy::{Field, Findings, Json, Lookup, Resource, View, rules};
use crate::syntax::{duration, ip, labels};

rules! {
    /// operating-system-manager makes no configuration from a profile for another system, provider
    /// or provisioning tool, so the machines never boot.
    PROFILE = deny "machine-deployment-profile";
    /// A node gets its labels and taints in one update, so one that is malformed loses them all.
    /// A kubelet setting that cannot be read stops its configuration.
    NODE = deny "machine-deployment-node";
    /// Nothing reads this where it stands, or under this name.
    IGNORED = warn "machine-deployment-ignored";
}

const PROFILE_KEY: &str = "k8c.io/operating-system-profile";
const KUBELET: &str = "v1.kubelet-config.machine-controller.kubermatic.io/";
const SYSTEMS: [&str; 5] = ["ubuntu", "flatcar", "rockylinux", "rhel", "amzn2"];

/// An OperatingSystemProfile's system, provisioning tool and providers.
pub(super) struct SystemProfile(String, String, Vec<String>);

impl View for SystemProfile {
    const RESOURCE: Resource = Resource::new(
        "operatingsystemmanager.k8c.io",
        "v1alpha1",
        "OperatingSystemProfile",
        "operatingsystemprofiles",
    );

    fn read(profile: &Value) -> Self {
        let providers = profile
            .list("spec.supportedCloudProviders")
            .iter()
            .map(|it| it.text("name").to_owned());
        Self(
            profile.text("spec.osName").into(),
            profile.text("spec.provisioningUtility").into(),
            providers.collect(),
        )
    }
}

/// `files` has the other manifests, if there are any.
pub(super) fn check(deployment: &Field<'_>, files: Option<Lookup<'_>>, findings: &mut Findings) {
    let (machine, annotations) =
        (deployment.get("spec.template.spec"), deployment.get("metadata.annotations"));
    check_profile(deployment, files, findings);
    check_node(&machine, findings);
    check_network(
        &member(&machine.get("providerSpec.value"), "network"),
        deployment.get("spec.replicas").int(),
        findings,
    );
    let size = adapters::size(&Cursor::new(deployment.value), MACHINE_CONTROLLER_BOUNDS);
    autoscaler::check(&size, findings);
    for (key, field) in annotations.members().map(|(key, _)| (key, annotations.key(key))) {
        let is_bound = key.contains("autoscaler")
            && ["min", "max"].iter().any(|word| key.contains(word))
            && !key.starts_with("capacity.");
        if let Some(setting) = key.strip_prefix(KUBELET) {
            check_kubelet(setting, &field, findings);
        } else if is_bound
            && !size.is_autoscaled()
            && ![CLUSTER_API_BOUNDS.min, CLUSTER_API_BOUNDS.max].contains(&key)
        {
            findings.forbidden(&IGNORED, &field, "is not the autoscaler's").hint(format!(
                "use {} and {}",
                MACHINE_CONTROLLER_BOUNDS.min, MACHINE_CONTROLLER_BOUNDS.max
            ));
        } else if key.starts_with("flatcar-linux-update.")
            && machine.value.at("metadata.annotations").get(key).is_none()
        {
            findings
                .forbidden(&IGNORED, &field, "reaches no node")
                .hint("put it under spec.template.spec.metadata");
        }
    }
    for inner in
        [deployment.get("spec.template.metadata.annotations"), machine.get("metadata.annotations")]
    {
        for (key, _) in inner.members().filter(|(key, _)| {
            (key.starts_with(KUBELET) || *key == PROFILE_KEY) && !annotations.key(key).is_set()
        }) {
            findings.forbidden(
                &IGNORED,
                &inner.key(key),
                "is read only from the deployment's own metadata.annotations",
            );
        }
    }
}

fn check_profile(deployment: &Field<'_>, files: Option<Lookup<'_>>, findings: &mut Findings) {
    let (value, name) = (
        deployment.get("spec.template.spec.providerSpec.value"),
        deployment.get("metadata.annotations").key(PROFILE_KEY),
    );
    let (system, provider) =
        (member(&value, "operatingSystem").str(), member(&value, "cloudProvider").str());
    let utility = member(&value, "operatingSystemSpec").get("provisioningUtility");
    let given = files.and_then(|files| {
        files.get::<SystemProfile>(deployment.value.namespace(), name.str()).found()
    });
    let stock = name.str().strip_prefix("osp-").map(|rest| {
        rest.strip_suffix("-cloud-init").map_or((rest, "ignition"), |system| (system, "cloud-init"))
    });
    let (made_for, tool) = match (&given, stock.filter(|(system, _)| SYSTEMS.contains(system))) {
        (Some(profile), _) => (profile.view.0.as_str(), profile.view.1.as_str()),
        (None, Some(stock)) => stock,
        (None, None) => {
            if SYSTEMS.contains(&name.str()) {
                findings
                    .invalid(&PROFILE, &name, "is a system; the stock profiles start with osp-")
                    .doubtful();
            }
            return;
        }
    };
    if SYSTEMS.contains(&system) && made_for != system {
        findings.invalid(
            &PROFILE,
            &name,
            format!("names a profile for another system than {system}"),
        );
    } else if system == "flatcar" && utility.is_set() && !tool.is_empty() && utility.str() != tool {
        findings.invalid(&PROFILE, &utility, "differs from the profile's");
    } else if given.is_some_and(|profile| !profile.view.2.iter().any(|known| known == provider)) {
        findings.invalid(&PROFILE, &name, "names a profile that does not support this provider");
    }
}

fn check_kubelet(setting: &str, field: &Field<'_>, findings: &mut Findings) {
    let (text, items) = (field.str(), || field.str().split(',').filter(|item| !item.is_empty()));
    let (is_sound, requirement, is_fatal) = match setting {
        "SystemReserved" | "KubeReserved" => (
            items().all(|item| item.contains('=') && !item.contains(' ')),
            "list amounts as in cpu=200m,memory=1Gi",
            false,
        ),
        "EvictionHard" => (
            items().all(|item| item.contains('<')),
            "list thresholds as in memory.available<100Mi",
            false,
        ),
        "MaxPods"
        | "ContainerLogMaxFiles"
        | "ImageGCHighThresholdPercent"
        | "ImageGCLowThresholdPercent" => (text.parse::<u32>().is_ok(), "be a whole number", true),
        "ImageMinimumGCAge" | "ImageMaximumGCAge" => {
            (duration::parse(text).is_ok(), "be a duration such as 168h", true)
        }
        "ContainerLogMaxSize" => return,
        _ => {
            findings.forbidden(
                &IGNORED,
                field,
                "is no kubelet setting that operating-system-manager knows",
            );
            return;
        }
    };
    if !is_sound && !text.is_empty() {
        findings.invalid(&NODE, field, format!("must {requirement}")).certain_if(is_fatal);
    }
}

fn check_node(machine: &Field<'_>, findings: &mut Findings) {
    let map = machine.get("metadata.labels");
    for (key, _) in map.members().filter(|(key, value)| {
        !labels::is_key(key) || !value.value.as_str().is_some_and(labels::is_value)
    }) {
        findings.invalid(
            &NODE,
            &map.key(key),
            "must be a label, with a quoted value of at most 63 letters, digits, '-', '_' and '.'",
        );
    }
    for taint in machine.get("taints").items() {
        if !labels::is_key(taint.text("key")) || !labels::is_value(taint.text("value")) {
            findings.invalid(&NODE, &taint, "must have a key and a value as a label has");
        }
        findings.one_of(
            &NODE,
            &taint.get("effect"),
            taint.text("effect"),
            &["NoSchedule", "PreferNoSchedule", "NoExecute"],
        );
    }
}

fn check_network(network: &Field<'_>, replicas: Option<i64>, findings: &mut Findings) {
    let (family, cidr, gateway) =
        (network.get("ipFamily"), network.get("cidr"), network.get("gateway"));
    let mut warn =
        |field: &Field<'_>, message| _ = findings.invalid(&NODE, field, message).doubtful();
    if !["", "IPv4", "IPv6", "IPv4+IPv6", "IPv6+IPv4"].contains(&family.str()) {
        warn(&family, "should be IPv4, IPv6, IPv4+IPv6 or IPv6+IPv4");
    }
    match cidr.str().parse::<IpNet>() {
        Err(_) if cidr.is_set() => warn(&cidr, "should be an address with its prefix length"),
        Ok(_) if replicas > Some(1) => warn(&cidr, "gives every replica the same address"),
        Ok(subnet)
            if gateway
                .str()
                .parse::<IpAddr>()
                .is_ok_and(|address| ip::is_off_link(address, subnet)) =>
        {
            warn(&gateway, "is outside the subnet")
        }
        _ => {}
    }
}
