//! ClusterClass.

pub(super) mod patches;
pub(super) mod variables;

use std::collections::HashSet;

use super::health_check::Checked;
use super::outline::{self, outlined_kind};
use super::references::{self, Target};
use super::review::{self, Review};
use super::{deployment, health_check};
use crate::apis::stack;
use crate::checks::reference;
use crate::policy::{Field, Findings, Profile, rules};

rules! {
    /// Cluster API refuses this class: a name is used twice, or a variable is incomplete or has a
    /// default that its own schema forbids.
    CLASS = deny "cluster-class";
}

outlined_kind!(
    ClassSpec,
    check,
    Profile {
        rules: &[
            RULES,
            patches::RULES,
            references::RULES,
            reference::RULES,
            health_check::RULES,
            deployment::RULES,
            review::RULES
        ],
        plan: Some(super::plan::topology::of_class),
        examples: include_str!("class/examples.yaml"),
        secret_fields: &[
            "spec.patches.definitions.jsonPatches.value",
            "spec.patches.definitions.jsonPatches.valueFrom.template"
        ],
        ..review::profile(stack::version(&stack::CLASS, NEWER))
    }
);

pub(super) const WORKER_LISTS: [&str; 2] = ["workers.machineDeployments", "workers.machinePools"];

/// One of the templates that a class names.
pub(crate) struct Slot<'a> {
    pub reference: Field<'a>,
    target: Target,
    /// The member of a patch's `matchResources` that selects it, and the name of its worker class.
    pub role: (&'static str, &'a str),
}

pub(super) fn template<'a>(holder: &Field<'a>) -> Field<'a> {
    holder.any(&["templateRef", "ref"])
}

pub(super) fn slots<'a>(spec: &Field<'a>, is_newer: bool) -> Vec<Slot<'a>> {
    let slot = |holder: Field<'a>, target, role| Slot {
        reference: holder.get(if is_newer { "templateRef" } else { "ref" }),
        target,
        role,
    };
    let mut slots = vec![
        slot(
            spec.get("infrastructure"),
            references::MACHINE_TEMPLATE,
            ("infrastructureCluster", ""),
        ),
        slot(spec.get("controlPlane"), references::CONTROL_PLANE_TEMPLATE, ("controlPlane", "")),
    ];
    let machines = Some(spec.get("controlPlane.machineInfrastructure")).filter(Field::is_set);
    slots.extend(
        machines.map(|holder| slot(holder, references::MACHINE_TEMPLATE, ("controlPlane", ""))),
    );
    for (list, role) in WORKER_LISTS.into_iter().zip(["machineDeploymentClass", "machinePoolClass"])
    {
        for worker in spec.get(list).items() {
            let (role, holder) = (
                (role, worker.text("class")),
                if is_newer { worker } else { worker.get("template") },
            );
            slots.push(slot(holder.get("bootstrap"), references::BOOTSTRAP_TEMPLATE, role));
            slots.push(slot(holder.get("infrastructure"), references::MACHINE_TEMPLATE, role));
        }
    }
    slots
}

pub(super) fn check(review: &Review<'_>, findings: &mut Findings) {
    let (spec, is_newer) = (&review.spec, outline::is_newer(review.object.value));
    let slots = slots(spec, is_newer);
    for slot in &slots {
        references::check(review, &slot.reference, slot.target, findings);
    }
    let [deployments, pools] = WORKER_LISTS;
    // Certain: cluster-api `core/webhooks/admission/clusterclass.go` refuses a repeated name in each list in `validate`.
    for (list, key) in
        [(deployments, "class"), (pools, "class"), ("variables", "name"), ("patches", "name")]
    {
        let mut seen = HashSet::new();
        for name in
            spec.get(list).items().map(|item| item.get(key)).filter(|name| !seen.insert(name.str()))
        {
            findings.duplicate(&CLASS, &name, "is the name of an earlier entry");
        }
    }
    let is_physical = slots.iter().any(|slot| health_check::is_physical(slot.reference.value));
    let checked = Checked { total: None, is_physical, is_in_force: false };
    for worker in spec.get(deployments).items() {
        deployment::check_rollout(review, &worker, findings);
    }
    for group in spec.get(deployments).items().chain([spec.get("controlPlane")]) {
        if let Some(check) =
            Some(group.any(&["machineHealthCheck", "healthCheck"])).filter(Field::is_set)
        {
            health_check::check_settings(&check, is_newer, &checked, findings);
        }
    }
    for variable in spec.get("variables").items() {
        let (name, schema) = (variable.get("name"), variable.get("schema.openAPIV3Schema"));
        // Certain: cluster-api `internal/topology/variables/clusterclass_variable_validation.go` refuses such a name, and such a default, in `validateClusterClassVariable`.
        if name.str() == "builtin" || name.str().contains('.') {
            findings.invalid(&CLASS, &name, "may not be builtin, or have a dot");
        }
        if !variable.get("required").is_set() {
            findings
                .required(
                    &CLASS,
                    &variable.get("required"),
                    "should be true or false, as the CRD requires it",
                )
                .doubtful();
        }
        let default = schema.get("default");
        crate::checks::variable_value::check_value(
            default.value,
            &(&default).into(),
            schema.value,
            &mut |field, message| _ = findings.invalid(&CLASS, field, message),
        );
    }
    patches::check(review, &slots, findings);
}
