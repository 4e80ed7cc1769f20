//! Metal3MachineTemplate: what Cluster API copies into each machine that Metal3 installs.

mod clones;
mod host_selector;
pub(crate) mod hosts;
mod image;
mod spec;
#[cfg(test)]
mod tests;

pub(crate) use spec::Metal3TemplateSpec;

use crate::apis::ApiVersion;
use crate::checks::{access, selector};
use crate::model::Id;
use crate::neighbours::Neighbours;
use crate::policy::{Findings, Json, Kind, Path, Profile, Project, Request, Resource};

/// Where the machine's spec lies in the template.
const MACHINE: Path<'static> = Path::root("spec.template.spec");

impl Kind for Metal3TemplateSpec {
    const PROFILE: Profile = Profile {
        rules: &[
            image::RULES,
            crate::checks::image::NAME_RULES,
            host_selector::RULES,
            selector::LABEL_RULES,
            hosts::RULES,
            clones::RULES,
            access::RULES,
        ],
        examples: include_str!("machine_template/examples.yaml"),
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
                ApiVersion::V1Beta2.name(),
                "Metal3MachineTemplate",
                "metal3machinetemplates",
            )
            .without_status(),
        )
    };

    fn validate(request: &Request<'_, Self>, findings: &mut Findings) {
        let machine = request.new.spec.machine();
        if machine.custom_deploy.method.is_empty() {
            image::check(&machine.image, ApiVersion::of(request.new.raw), findings);
        }
        check_host_selector(request, findings);
        clones::check(request, findings);
        let is_new =
            request.old.is_none_or(|old| old.spec.machine().host_selector != machine.host_selector);
        if is_new {
            hosts::check(&machine.host_selector, request.new.namespace(), request.lookup, findings);
        }
    }
}

/// A ClusterClass may complete the selector with a patch before any machine gets it.
fn check_host_selector(request: &Request<'_, Metal3TemplateSpec>, findings: &mut Findings) {
    let selector = &request.new.spec.machine().host_selector;
    let id = Id::of(request.new.raw);
    for fault in findings.added_by(|it| host_selector::check(selector, it)) {
        fault.certain_if(!Neighbours::new(request.lookup).is_patched(&id));
    }
}
