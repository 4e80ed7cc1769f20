//! `spec.topology`, and how it fits its ClusterClass.

use std::collections::HashSet;

use serde_json::Value;

use crate::checks::autoscaler;
use crate::kinds::cluster_api::class::{self, variables};
use crate::kinds::cluster_api::review::Review;
use crate::kinds::cluster_api::{
    control_plane, deployment, health_check, machines, outline, references, version,
};
use crate::policy::{Cause, Field, Findings, Json, rules};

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

    let mut groups = vec![topology.get("controlPlane")];
    for list in class::WORKER_LISTS {
        let mut names = HashSet::new();
        for pool in topology.get(list).items() {
            let (name, replicas) = (pool.get("name"), pool.get("replicas"));
            deployment::check_label_value(&name, findings);
            deployment::check_rollout(&machines::strategy(&pool, is_newer), findings);
            if !names.insert(name.str()) {
                findings.add(Cause::Duplicate, &TOPOLOGY, &name, "is the name of an earlier pool");
            }
            if replicas.is_set() && autoscaler::is_set(pool.value, autoscaler::CLUSTER_API) {
                findings.forbidden(
                    &TOPOLOGY,
                    &replicas,
                    "may not be set beside the autoscaler's annotations",
                );
            } else {
                autoscaler::check(&pool, &replicas, autoscaler::CLUSTER_API, findings);
            }
            groups.push(pool);
        }
    }
    for group in &groups {
        deployment::check_labels(&group.get("metadata.labels"), findings);
        health_check::check_settings(
            &group.any(&["machineHealthCheck", "healthCheck"]),
            is_newer,
            group.get("replicas").value.as_u64().filter(|count| *count > 0),
            false,
            findings,
        );
    }
    let Some(class) = class else { return };
    let mut against_class = Findings::default();
    check_class(review, topology, &groups, &class, &mut against_class);
    for mut finding in against_class.into_vec() {
        finding.deny_only_if(review.is_settled());
        findings.push(finding);
    }
}

fn check_class(
    review: &Review<'_>,
    topology: &Field<'_>,
    groups: &[Field<'_>],
    class: &Value,
    findings: &mut Findings,
) {
    let (spec, version) = (Field::root(class.at("spec")), topology.get("version"));
    let versions = spec.value.list("kubernetesVersions");
    if !versions.is_empty() && !versions.contains(version.value) {
        findings.invalid(&TOPOLOGY, &version, "must be one of the class's kubernetesVersions");
    }
    for list in class::WORKER_LISTS {
        let known = Vec::from_iter(spec.value.list(list).iter().map(|worker| worker.text("class")));
        for name in topology
            .get(list)
            .items()
            .map(|pool| pool.get("class"))
            .filter(|name| !known.contains(&name.str()))
        {
            findings
                .add(Cause::NotFound, &TOPOLOGY, &name, "is not among the class's workers")
                .showing(name.str());
        }
    }
    let (reference, replicas) =
        (class::template(&spec.get("controlPlane")), topology.get("controlPlane.replicas"));
    if let Some(template) = review
        .stack
        .follow(reference.value)
        .filter(|it| it.text("kind") == "KubeadmControlPlaneTemplate" && replicas.is_set())
    {
        let mut found = Findings::default();
        control_plane::check_size(
            &replicas,
            &Field::root(template.at("spec.template.spec")),
            true,
            &mut found,
        );
        let is_patched = spec
            .get("patches")
            .texts()
            .iter()
            .any(|text| text.str().contains("etcd") || text.str().contains("maxSurge"));
        found
            .into_vec()
            .into_iter()
            .filter(|it| !is_patched && it.field == (&replicas).into())
            .for_each(|it| findings.push(it));
    }
    // An extension can define further variables.
    let is_closed = spec.get("patches").items().all(|patch| !patch.get("external").is_set());
    let given = topology.get("variables");
    for list in groups.iter().map(|group| group.get("variables.overrides")).chain([given.clone()]) {
        let mut names = HashSet::new();
        for variable in list.items() {
            let name = variable.get("name");
            match variables::schema(class, name.str()) {
                _ if !names.insert((name.str(), variable.text("definitionFrom"))) => {
                    _ = findings.add(Cause::Duplicate, &TOPOLOGY, &name, "is set twice")
                }
                Some(schema) => {
                    variables::check_value(&variable.get("value"), schema, &mut |field, message| {
                        _ = findings.invalid(&TOPOLOGY, field, message)
                    })
                }
                None if is_closed => {
                    _ = findings.add(
                        Cause::NotFound,
                        &TOPOLOGY,
                        &name,
                        "is no variable of the class",
                    )
                }
                None => {}
            }
        }
    }
    for variable in spec
        .value
        .list("variables")
        .iter()
        .filter(|it| it.flag("required") && it.at("schema.openAPIV3Schema.default").is_null())
    {
        if !given.items().any(|it| it.text("name") == variable.text("name")) {
            findings.required(
                &TOPOLOGY,
                &given,
                format!("must set {}, which the class requires", variable.text("name")),
            );
        }
    }
}
