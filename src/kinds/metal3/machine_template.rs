//! Metal3MachineTemplate: what Cluster API copies into each machine that Metal3 installs.

mod clones;
mod host_selector;
pub(crate) mod hosts;
mod image;
mod spec;
#[cfg(test)]
mod tests;

use spec::Version;
pub(crate) use spec::{Metal3TemplateSpec, V1Beta1, V1Beta2};

use crate::apis::stack;
use crate::checks::access;
use crate::checks::selector;
use crate::kinds::cluster_api::references;
use crate::kinds::cluster_api::review::{self, Review};
use crate::policy::{
    Field, Findings, Json, Kind, Origin, Path, Profile, Project, Request, Resource,
};

/// Where the machine's spec lies in the template.
const MACHINE: Path<'static> = Path::root("spec.template.spec");

impl<V: Version> Kind for Metal3TemplateSpec<V> {
    const PROFILE: Profile = Profile {
        rules: &[
            image::RULES,
            crate::checks::image::NAME_RULES,
            host_selector::RULES,
            selector::LABEL_RULES,
            hosts::RULES,
            clones::RULES,
            access::RULES,
            crate::checks::reference::RULES,
            review::RULES,
        ],
        examples: include_str!("machine_template/examples.yaml"),
        reads: review::READS,
        reads_offline: &[stack::IN_FILES],
        default_groups: &[&[
            "spec.template.spec.image.url",
            "spec.template.spec.image.checksum",
            "spec.template.spec.image.checksumType",
            "spec.template.spec.image.format",
            "spec.template.spec.image.diskFormat",
            "spec.template.spec.customDeploy.method",
        ]],
        never_defaulted: &[
            // It is pushed to existing hosts, where it can switch on the wiping of disks.
            "spec.template.spec.automatedCleaningMode",
            "spec.template.spec.providerID",
            // A site default applies to both versions, and each of these exists in only one.
            "spec.template.spec.image.format",
            "spec.template.spec.image.diskFormat",
        ],
        ..Profile::of(
            Project::Metal3,
            Resource::new(
                "infrastructure.cluster.x-k8s.io",
                V::NAME,
                "Metal3MachineTemplate",
                "metal3machinetemplates",
            )
            .without_status(),
        )
    };

    fn validate(request: &Request<'_, Self>, findings: &mut Findings) {
        let machine = request.new.spec.machine();
        if machine.custom_deploy.method.is_empty() {
            image::check(&machine.image, findings);
        }
        check_host_selector(request, findings);
        clones::check(request, findings);
        review::run(request, check_data_template, findings);
        // A template in service has usually taken all its hosts, which is no news.
        let is_audit = request.caller.origin == Origin::Stored;
        let is_new =
            request.old.is_none_or(|old| old.spec.machine().host_selector != machine.host_selector);
        if is_new && !is_audit {
            hosts::check(&machine.host_selector, request, findings);
        }
    }
}

/// A ClusterClass may complete the selector with a patch before any machine gets it.
fn check_host_selector<V: Version>(
    request: &Request<'_, Metal3TemplateSpec<V>>,
    findings: &mut Findings,
) {
    let (template, mut faults) = (Field::root(request.new.raw), Findings::default());
    host_selector::check(&request.new.spec.machine().host_selector, &mut faults);
    let stack = stack::Stack::new(request.lookup, request.caller.origin, request.new.namespace());
    let review = Review { spec: template.get("spec"), object: template, old: None, stack: &stack };
    let faults = faults.into_vec();
    let is_patched = !faults.is_empty() && review.is_patched();
    for mut fault in faults {
        fault.certain_if(!is_patched);
        findings.push(fault);
    }
}

fn check_data_template(review: &Review<'_>, findings: &mut Findings) {
    let reference = review.spec.get("template.spec.dataTemplate");
    let is_local = ["", review.stack.namespace].contains(&reference.text("namespace"));
    if is_local && !review.is_patched() {
        references::check_exists(review, "Metal3DataTemplate", &reference.get("name"), findings);
    }
}
