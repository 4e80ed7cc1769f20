//! Cluster API's MachineDeployment and MachineSet.

mod selection;

pub(super) use selection::{machine_labels, own_label};

use super::machines::{self, Image};
use super::matching::may_equal;
use super::outline::{self, outlined_kind};
use super::review::{self, Review, has_placeholder};
use super::{references, version};
use crate::apis::{cluster_api, stack};
use crate::checks::{autoscaler, reference, selector};
use crate::policy::{Field, Findings, Json, Origin, Profile, Rule, rules};
use crate::syntax::labels;

rules! {
    /// Cluster API puts this name into a label, or compares it with another, and refuses it. In
    /// v1beta1, a template that names another cluster is a warning: releases before v1.11 ignore it.
    NAME = deny "cluster-api-name";
    /// Cluster API refuses these bounds. Each is a number or a percentage, and they may not both be
    /// 0, which `maxUnavailable` is unless it is set. In v1beta1 two zeros are a warning: releases
    /// before v1.11 admit them, and take one machine down at a time.
    ROLLOUT = deny "cluster-api-rollout";
    /// A kubelet may not be newer than its control plane, nor over three minor releases older.
    /// From v1.9 on, Cluster API by default adds no machine to such a pool.
    SKEW = warn "kubernetes-version-skew";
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
    // Certain: cluster-api `core/webhooks/admission/machine.go` refuses a Machine that has neither in `validate`.
    if machine.value.at("bootstrap.dataSecretName").is_null() {
        references::check(review, &config, references::BOOTSTRAP_TEMPLATE, findings);
    } else {
        references::check_optional(review, &config, references::BOOTSTRAP_TEMPLATE, findings);
    }
    if object.text("kind") == "MachineDeployment" {
        check_rollout(review, spec, findings);
    }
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
    // Certain: cluster-api `api/core/v1beta2/common_types.go` refuses such a label in `Validate`.
    for (key, value) in map.members().filter(|(key, _)| !has_placeholder(key)) {
        if !(labels::is_key(key) && labels::is_value(value.str())) {
            findings.invalid(&selector::SELECTOR_LABEL, &map.key(key), "must be a label, whose name and value each have at most 63 letters, digits, '-', '_' and '.'");
        }
    }
}

fn check_names(review: &Review<'_>, findings: &mut Findings) {
    // Certain: cluster-api `core/webhooks/admission/machinedeployment.go` refuses such a name, and a change of cluster, in `validate`.
    // Certain: cluster-api `core/config/crd/bases/cluster.x-k8s.io_machinedeployments.yaml` requires `clusterName` in both places.
    if review.object.text("kind") == "MachineDeployment" {
        check_label_value(&review.object.get("metadata.name"), findings);
    }
    let (cluster, repeated) =
        (review.spec.get("clusterName"), review.spec.get("template.spec.clusterName"));
    let before = review.changed_from(&cluster).map(|old| old.as_str().unwrap_or_default());
    if !cluster.is_set() {
        findings.required(&NAME, &cluster, "must name the Cluster");
    } else if before.is_some_and(|before| !may_equal(before, cluster.str())) {
        findings.forbidden(&NAME, &cluster, "may not be changed");
    } else if !repeated.is_set() || !may_equal(repeated.str(), cluster.str()) {
        // Certain: cluster-api `core/webhooks/admission/machinedeployment.go` refuses a difference in `validate`, since v1.11 brought v1beta2.
        findings
            .invalid(&NAME, &repeated, "must equal spec.clusterName")
            .certain_if(!repeated.is_set() || outline::is_newer(review.object.value));
    } else {
        references::check_exists(review, "Cluster", &cluster, findings);
    }
    check_labels(&review.spec.get("template.metadata.labels"), findings);
}

/// `pool` is a deployment's spec, or a deployment in a topology or a class.
pub(super) fn check_rollout(review: &Review<'_>, pool: &Field<'_>, findings: &mut Findings) {
    let is_newer = outline::is_newer(review.object.value);
    let strategy = pool.get(if is_newer { "rollout.strategy" } else { "strategy" });
    let [surge, unavailable] =
        ["rollingUpdate.maxSurge", "rollingUpdate.maxUnavailable"].map(|name| strategy.get(name));
    // A topology may override its class, whose own values are checked only since v1.11.
    let is_class = review.object.text("kind") == "ClusterClass";
    // Certain: cluster-api `core/webhooks/admission/machinedeployment.go` refuses other forms, and since v1.11 two zeros, in `validateRolloutStrategy`.
    for bound in [&surge, &unavailable]
        .into_iter()
        .filter(|bound| bound.is_set() && machines::amount(bound.value, 1, true).is_none())
    {
        findings
            .invalid(
                &ROLLOUT,
                bound,
                "must be an unquoted integer of 0 or more, or a percentage such as 25%",
            )
            .certain_if(!machines::is_int_or_percent(bound.value) && (is_newer || !is_class));
    }
    if surge.int() == Some(0)
        && (unavailable.int() == Some(0) || !unavailable.is_set())
        && !may_equal(strategy.text("type"), "OnDelete")
    {
        findings
            .invalid(&ROLLOUT, &surge, "may not be 0 while maxUnavailable is 0")
            .hint("set maxUnavailable to 1")
            .certain_if(is_newer && (unavailable.is_set() || !is_class));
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
    finding.related.extend(stack::place(
        &control_plane,
        crate::policy::SPEC.field("version"),
        "the control plane's version",
    ));
    Some(())
}
