//! `spec.topology`, and how it fits its ClusterClass.

use std::collections::HashSet;

use serde_json::Value;

use crate::checks::autoscaler;
use crate::kinds::cluster_api::class::{self, patches, variables};
use crate::kinds::cluster_api::health_check::Checked;
use crate::kinds::cluster_api::matching::may_equal;
use crate::kinds::cluster_api::review::Review;
use crate::kinds::cluster_api::{
    control_plane, deployment, health_check, outline, references, version,
};
use crate::policy::{Field, Findings, Json, rules};

rules! {
    /// Cluster API cannot build this topology from its class. Its own webhook says so only if the
    /// class is there first; otherwise the Cluster is admitted and never gets a machine.
    TOPOLOGY = deny "topology";
}

pub(super) fn check(review: &Review<'_>, topology: &Field<'_>, findings: &mut Findings) {
    let (cluster, is_newer) = (review.object.value, outline::is_newer(review.object.value));
    let (class, name) = (
        review.stack.class_of(cluster),
        topology.get(if is_newer { "classRef.name" } else { "class" }),
    );
    // Certain: cluster-api `core/webhooks/admission/cluster.go` refuses it in `validateTopology`.
    if !name.is_set() {
        findings.required(&TOPOLOGY, &name, "must name a ClusterClass");
    } else if !topology.any(&["classNamespace", "classRef.namespace"]).is_set() {
        references::check_exists(review, "ClusterClass", &name, findings);
    }
    let version = topology.get("version");
    version::check_form(&version, findings);
    let has_no_plan = class.as_ref().is_some_and(|class| {
        class.at("spec.kubernetesVersions").is_null() && class.at("spec.upgrade").is_null()
    });
    if has_no_plan
        && cluster
            .annotation("unsafe.topology.cluster.x-k8s.io/disable-update-version-check")
            .is_none()
    {
        version::check_step(review, &version, true, findings);
    }

    let control_plane = topology.get("controlPlane");
    check_health(&control_plane, is_newer, findings);
    let mut groups = vec![control_plane];
    let [deployments, _] = class::WORKER_LISTS;
    for list in class::WORKER_LISTS {
        let mut names = HashSet::new();
        for pool in topology.get(list).items() {
            let name = pool.get("name");
            // Certain: cluster-api `exp/topology/desiredstate/desired_state.go` puts the name into a label in `computeMachineDeployment` and `computeMachinePool`.
            deployment::check_label_value(&name, findings);
            // Certain: cluster-api `internal/topology/check/compatibility.go` refuses it in `MachineDeploymentTopologiesAreValidAndDefinedInClusterClass`, and likewise for pools.
            if !names.insert(name.str()) {
                findings.duplicate(&TOPOLOGY, &name, "is the name of an earlier pool");
            }
            if list == deployments {
                deployment::check_rollout(review, &pool, findings);
                check_health(&pool, is_newer, findings);
            }
            if pool.get("replicas").is_set()
                && autoscaler::is_set(pool.value, autoscaler::CLUSTER_API)
            {
                let message = "may not be set beside the autoscaler's annotations";
                // Releases before v1.8 admit this, and none of them serves v1beta2.
                // Certain: cluster-api `core/webhooks/admission/cluster.go` refuses it for deployments in `validateAutoscalerAnnotationsForCluster`.
                findings
                    .forbidden(&TOPOLOGY, &pool.get("replicas"), message)
                    .certain_if(is_newer && list == deployments);
            }
            check_bounds(&pool, class.as_ref().map(|class| class.at("spec").list(list)), findings);
            groups.push(pool);
        }
    }
    for group in &groups {
        deployment::check_labels(&group.get("metadata.labels"), findings);
    }
    let Some(class) = class else { return };
    let mut against_class = Findings::default();
    check_choices(topology, &class, &mut against_class);
    check_control_plane(review, topology, &class, &mut against_class);
    check_variables(topology, &groups, &class, &mut against_class);
    for mut finding in against_class.into_vec() {
        finding.certain_if(review.is_settled());
        findings.push(finding);
    }
}

fn check_health(group: &Field<'_>, is_newer: bool, findings: &mut Findings) {
    let check = group.any(&["machineHealthCheck", "healthCheck"]);
    let switch = check.any(&["enable", "enabled"]);
    let checked = Checked {
        total: group.get("replicas").value.as_u64().filter(|count| *count > 0),
        is_physical: false,
        is_in_force: !switch.is_set() || switch.flag(),
    };
    health_check::check_settings(&check, is_newer, &checked, findings);
}

/// `workers` are those of the class, if it is in view. A pool inherits its worker's annotations.
fn check_bounds(pool: &Field<'_>, workers: Option<&[Value]>, findings: &mut Findings) {
    let keys = autoscaler::CLUSTER_API;
    let gives_bound = |worker: &Value| {
        may_equal(worker.text("class"), pool.text("class"))
            && [worker, worker.at("template")].iter().any(|it| autoscaler::is_set(it, keys))
    };
    let lacks_bound = keys.iter().any(|key| pool.value.annotation(key).is_none());
    if lacks_bound && workers.is_none_or(|workers| workers.iter().any(gives_bound)) {
        autoscaler::read_bounds(pool, keys, findings);
    } else {
        autoscaler::check(pool, &pool.get("replicas"), keys, findings);
    }
}

/// The version and the workers must be among those that the class offers.
fn check_choices(topology: &Field<'_>, class: &Value, findings: &mut Findings) {
    let (version, offered) = (topology.get("version"), class.list("spec.kubernetesVersions"));
    let is_chosen = |listed: &Value| {
        // Cluster API adds the `v` that a topology leaves out.
        let [listed, chosen] = [listed.as_str().unwrap_or_default(), version.str()]
            .map(|text| text.trim_start_matches('v'));
        may_equal(listed, chosen)
    };
    // Certain: cluster-api `core/webhooks/admission/cluster.go` refuses both in `ValidateClusterForClusterClass`.
    if !offered.is_empty() && !offered.iter().any(is_chosen) {
        findings.invalid(&TOPOLOGY, &version, "must be one of the class's kubernetesVersions");
    }
    for list in class::WORKER_LISTS {
        let workers = class.at("spec").list(list);
        for name in topology.get(list).items().map(|pool| pool.get("class")) {
            if !workers.iter().any(|worker| may_equal(worker.text("class"), name.str())) {
                findings
                    .not_found(&TOPOLOGY, &name, "is not among the class's workers")
                    .showing(name.str());
            }
        }
    }
}

/// The number of replicas must suit the class's control plane, unless a patch may change that.
fn check_control_plane(
    review: &Review<'_>,
    topology: &Field<'_>,
    class: &Value,
    findings: &mut Findings,
) {
    const DECIDING: [&str; 2] = [
        "/spec/template/spec/kubeadmConfigSpec/clusterConfiguration/etcd/external",
        "/spec/template/spec/rollout",
    ];
    let replicas = topology.get("controlPlane.replicas");
    let reference = class::template(&Field::root(class).get("spec.controlPlane"));
    let Some(template) = review.stack.follow(reference.value) else { return };
    if template.text("kind") != "KubeadmControlPlaneTemplate"
        || !replicas.is_set()
        || DECIDING.iter().any(|pointer| patches::may_change(class, pointer))
    {
        return;
    }
    let (spec, mut found) = (Field::root(template.at("spec.template.spec")), Findings::default());
    control_plane::check_size(&replicas, &spec, outline::is_newer(&template), &mut found);
    let own = found.into_vec().into_iter().filter(|it| it.field == (&replicas).into());
    own.for_each(|finding| findings.push(finding));
}

fn check_variables(
    topology: &Field<'_>,
    groups: &[Field<'_>],
    class: &Value,
    findings: &mut Findings,
) {
    let given = topology.get("variables");
    // Certain: cluster-api `internal/topology/variables/cluster_variable_validation.go` refuses repeated, undefined and missing variables in `validateClusterVariables`.
    for list in groups.iter().map(|group| group.get("variables.overrides")).chain([given.clone()]) {
        let mut names = HashSet::new();
        for variable in list.items() {
            let (name, definition) = (variable.get("name"), variable.text("definitionFrom"));
            if !names.insert((name.str(), definition)) {
                findings.duplicate(&TOPOLOGY, &name, "is set twice");
            } else if !variables::may_define(class, name.str()) {
                findings.not_found(&TOPOLOGY, &name, "is no variable of the class");
            } else if let Some(schema) = variables::schema(class, name.str())
                // In older releases an extension may define the same name with another schema.
                && ["", "inline"].contains(&definition)
            {
                let value = variable.get("value");
                crate::checks::variable_value::check_value(
                    value.value,
                    &(&value).into(),
                    schema,
                    &mut |field, message| _ = findings.invalid(&TOPOLOGY, field, message),
                );
            }
        }
    }
    for variable in class.list("spec.variables") {
        let name = variable.text("name");
        if variable.flag("required")
            && variable.at("schema.openAPIV3Schema.default").is_null()
            && !given.items().any(|it| may_equal(it.text("name"), name))
        {
            findings.required(
                &TOPOLOGY,
                &given,
                format!("must set {name}, which the class requires"),
            );
        }
    }
}
