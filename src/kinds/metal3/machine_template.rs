//! Metal3MachineTemplate: what Cluster API copies into each machine that Metal3 installs.

mod clones;
mod host_selector;
mod hosts;
mod image;
mod spec;
#[cfg(test)]
mod tests;

use spec::Version;
pub(crate) use spec::{Metal3TemplateSpec, V1Beta1, V1Beta2};

use crate::apis::metal3::Host;
use crate::checks::access;
use crate::checks::selector;
use crate::policy::{Findings, Kind, Origin, Path, Profile, Request, Resource, ViewType};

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
        ],
        examples: include_str!("machine_template/examples.yaml"),
        reads: &[ViewType::of::<Host>()],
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
        host_selector::check(&machine.host_selector, findings);
        clones::check(request, findings);
        // A template in service has usually taken all its hosts, which is no news.
        let is_audit = request.caller.origin == Origin::Stored;
        let is_new =
            request.old.is_none_or(|old| old.spec.machine().host_selector != machine.host_selector);
        if is_new && !is_audit {
            hosts::check(&machine.host_selector, request, findings);
        }
    }
}
