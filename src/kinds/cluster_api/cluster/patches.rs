//! Whether the patches of a class can be computed from the variables of one Cluster.

use crate::adapters::topology::{Fault, Rendered, Step, may_be_builtin};
use crate::model::Part;
use crate::model::class::Class;
use crate::policy::{Findings, rules};

rules! {
    /// A patch of the class fails on this Cluster's variables, so Cluster API admits the Cluster and
    /// then builds and changes nothing of it. Most often the patch reads a variable that is not set.
    PATCH = deny "topology-patch" in "topology";
}

pub(crate) fn check(rendered: &Rendered<'_>, findings: &mut Findings) {
    let blueprint = rendered.section.blueprint;
    let Some(class) = blueprint.class else { return };
    for step in rendered.faults() {
        let Some(complaint) = complaint(step, class) else { continue };
        let message = format!("in patch {} of the class, {complaint}", step.patch.name.as_str());
        // An extension may give defaults, and Go's YAML parser takes some texts that ours does not.
        let is_certain = !class.has_extension() && step.fault != Some(Fault::NotYaml);
        // Certain: cluster-api `core/reconcilers/topology/cluster/patches/inline/json_patch_generator.go` fails in `calculateValue` and `patchIsEnabled`.
        findings
            .invalid(&PATCH, &blueprint.cluster.topology.variables, message)
            .certain_if(is_certain)
            .related
            .extend(class.meta.related(step.field(), "the patch"));
    }
}

fn complaint(step: &Step<'_>, class: &Part<Class>) -> Option<String> {
    match step.fault.as_ref()? {
        Fault::NoValue => {
            let path = step.operation?.variable.as_str();
            let name = path.split(['.', '[']).next()?;
            // The class gets a finding of its own for a variable that cannot exist.
            let exists = match path.strip_prefix("builtin.") {
                Some(builtin) => may_be_builtin(builtin),
                None => class.variable(name).is_some(),
            };
            exists.then(|| format!("{path} is read and is not set"))
        }
        Fault::Template(why) => Some(format!("a template fails: {why}")),
        Fault::NotYaml => Some("a template gives text that is not YAML".to_owned()),
        Fault::NoParent | Fault::NoMember => None,
    }
}
