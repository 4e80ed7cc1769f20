//! Cluster API's MachineDeployment and MachineSet.

mod selection;

pub(super) use selection::{machine_labels, own_label};

use super::machines::{self, Image};
use super::outline::{self, outlined_kind};
use super::review::{self, Review};
use super::{references, version};
use crate::apis::{cluster_api, stack};
use crate::checks::{autoscaler, reference, selector};
use crate::policy::{Field, Findings, Json, Origin, Profile, Rule, rules};
use crate::syntax::labels;

rules! {
    /// Cluster API puts this name into a label, or compares it with another, and refuses it.
    NAME = deny "cluster-api-name";
    /// No machine could be replaced with these bounds, or Cluster API cannot read them. Each is a
    /// number or a percentage, and `maxUnavailable` is 0 unless it is set.
    ROLLOUT = deny "cluster-api-rollout";
    /// A kubelet may not be newer than its control plane, nor over three minor releases older.
    SKEW = deny "kubernetes-version-skew";
    /// kubeadm joins only the control plane's own minor release, so Cluster API adds no machine to
    /// a pool that lags. That is usual for a while during an upgrade.
    LAG = warn "kubernetes-version-lag";
}

const ALL_RULES: &[&[&Rule]] = &[
    RULES,
    selection::RULES,
    selector::RULES,
    version::RULES,
    machines::RULES,
    autoscaler::RULES,
    references::RULES,
    reference::RULES,
    review::RULES,
    outline::RULES,
];

outlined_kind!(
    DeploymentSpec,
    check,
    Profile {
        needs_group: true,
        rules: ALL_RULES,
        examples: include_str!("deployment/examples.yaml"),
        ..review::profile(stack::version(&stack::DEPLOYMENT, NEWER))
    }
);

outlined_kind!(
    SetSpec,
    check,
    Profile {
        needs_group: true,
        rules: ALL_RULES,
        examples: include_str!("deployment/set/examples.yaml"),
        ..review::profile(cluster_api::resource(
            cluster_api::GROUP,
            NEWER,
            "MachineSet",
            "machinesets"
        ))
    }
);

pub(super) fn check(review: &Review<'_>, findings: &mut Findings) {
    let (spec, object, stack) = (&review.spec, review.object.value, review.stack);
    let machine = spec.get("template.spec");
    let (version, infrastructure, config) = (
        machine.get("version"),
        machine.get("infrastructureRef"),
        machine.get("bootstrap.configRef"),
    );
    if review::is_generated(object) {
        // A deployment's old set needs its templates until its last machine has gone.
        for reference in
            [&infrastructure, &config].into_iter().filter(|_| spec.get("replicas").int() != Some(0))
        {
            references::check_exists(
                review,
                reference.text("kind"),
                &reference.get("name"),
                findings,
            );
        }
        return;
    }
    check_names(review, findings);
    selection::check(review, findings);
    references::check(review, &infrastructure, references::MACHINE_TEMPLATE, findings);
    if config.is_set() || machine.value.at("bootstrap.dataSecretName").is_null() {
        references::check(review, &config, references::BOOTSTRAP_TEMPLATE, findings);
    }
    check_rollout(&machines::strategy(spec, outline::is_newer(object)), findings);
    check_autoscaler(review, findings);
    if version.is_set() {
        check_skew(review, &version, findings);
    }
    if let Some(template) = stack.follow(infrastructure.value) {
        let bootstrap = stack.follow(config.value);
        // Only kubeadm takes Kubernetes from the image.
        let installs = config.text("kind") != "KubeadmConfigTemplate"
            || bootstrap.map_or(!review.is_settled(), |it| {
                machines::installs_kubernetes(it.at("spec.template.spec"))
            });
        version::check_image(review, &version, &Image::of(&template), installs, findings);
        let rolls_out = [version, infrastructure.get("name"), config.get("name")]
            .iter()
            .any(|field| review.changed_from(field).is_some());
        machines::check_servers(review, &template, rolls_out, findings);
    }
}

pub(super) fn check_label_value(name: &Field<'_>, findings: &mut Findings) {
    if !labels::is_value(name.str()) {
        findings.invalid(
            &NAME,
            name,
            "must be a label value: at most 63 letters, digits, '-', '_' and '.'",
        );
    }
}

pub(super) fn check_labels(map: &Field<'_>, findings: &mut Findings) {
    for (key, value) in map.members() {
        if !(labels::is_key(key) && labels::is_value(value.str())) {
            findings.invalid(&selector::SELECTOR_LABEL, &map.key(key), "must be a label, whose name and value each have at most 63 letters, digits, '-', '_' and '.'");
        }
    }
}

fn check_names(review: &Review<'_>, findings: &mut Findings) {
    if review.object.text("kind") == "MachineDeployment" {
        check_label_value(&review.object.get("metadata.name"), findings);
    }
    let (cluster, repeated) =
        (review.spec.get("clusterName"), review.spec.get("template.spec.clusterName"));
    if !cluster.is_set() {
        findings.required(&NAME, &cluster, "must name the Cluster");
    } else if review.changed_from(&cluster).is_some() {
        findings.forbidden(&NAME, &cluster, "may not be changed");
    } else if repeated.value != cluster.value {
        findings.invalid(&NAME, &repeated, "must equal spec.clusterName");
    } else {
        references::check_exists(review, "Cluster", &cluster, findings);
    }
    check_labels(&review.spec.get("template.metadata.labels"), findings);
}

pub(super) fn check_rollout(strategy: &Field<'_>, findings: &mut Findings) {
    let [surge, unavailable] =
        ["rollingUpdate.maxSurge", "rollingUpdate.maxUnavailable"].map(|name| strategy.get(name));
    for bound in [&surge, &unavailable]
        .into_iter()
        .filter(|bound| bound.is_set() && machines::amount(bound.value, 1, true).is_none())
    {
        findings.invalid(
            &ROLLOUT,
            bound,
            "must be an unquoted integer or a percentage such as 25%",
        );
    }
    if surge.int() == Some(0)
        && (unavailable.int() == Some(0) || !unavailable.is_set())
        && strategy.text("type") != "OnDelete"
    {
        findings
            .invalid(&ROLLOUT, &surge, "may not be 0 while maxUnavailable is 0")
            .hint("set maxUnavailable to 1");
    }
}

fn check_autoscaler(review: &Review<'_>, findings: &mut Findings) {
    let (pool, replicas) = (&review.object, review.spec.get("replicas"));
    let Some([min, max]) = autoscaler::check(pool, &replicas, autoscaler::CLUSTER_API, findings)
    else {
        return;
    };
    // The cluster always has a count, but one in a file is applied again and again.
    if review.stack.origin == Origin::File
        && min < max
        && replicas.is_set()
        && pool.value.uid().is_empty()
        && !findings.has(&autoscaler::INEFFECTIVE)
    {
        findings
            .forbidden(
                &autoscaler::INEFFECTIVE,
                &replicas,
                "undoes the autoscaler's work at each apply",
            )
            .hint("leave it out");
    }
    let has_capacity = ["cpu", "memory"].iter().all(|it| {
        pool.value.annotation(&format!("capacity.cluster-autoscaler.kubernetes.io/{it}")).is_some()
    });
    if min == 0
        && max > 0
        && !has_capacity
        && review.spec.text("template.spec.infrastructureRef.kind") == "Metal3MachineTemplate"
    {
        findings
            .required(
                &autoscaler::INEFFECTIVE,
                &pool.get("metadata.annotations"),
                "gives no node size, so the pool cannot grow from zero",
            )
            .hint("set capacity.cluster-autoscaler.kubernetes.io/cpu and /memory");
    }
}

fn check_skew(review: &Review<'_>, field: &Field<'_>, findings: &mut Findings) -> Option<()> {
    let (own, object) = (version::check_form(field, findings)?.minor, review.object.value);
    let cluster = review.stack.cluster_of(object)?;
    let control_plane = review.stack.control_plane_of(&cluster).unwrap_or(cluster);
    let theirs = version::parse(machines::version_of(&control_plane))?.minor;
    let is_kubeadm =
        review.spec.text("template.spec.bootstrap.configRef.kind") == "KubeadmConfigTemplate";
    let skips = object.annotation("machineset.cluster.x-k8s.io/skip-preflight-checks").is_some();
    let is_edited =
        review.old.map_or(review.is_settled(), |old| old.at("spec") != review.spec.value);
    let (message, rule) = match theirs.checked_sub(own) {
        None => ("may not be newer than the control plane", &SKEW),
        Some(4..) => ("may be at most three minor releases behind the control plane", &SKEW),
        // The control plane goes first in every upgrade, so its own review says nothing.
        Some(1..) if is_kubeadm && is_edited && !skips => {
            ("gets no new machines while it is behind the control plane", &LAG)
        }
        _ => return None,
    };
    let finding = findings.invalid(rule, field, format!("{message}, at v1.{theirs}"));
    finding.deny_only_if(review.is_settled() && !skips);
    finding.related.extend(stack::place(
        &control_plane,
        crate::policy::SPEC.field("version"),
        "the control plane's version",
    ));
    Some(())
}
