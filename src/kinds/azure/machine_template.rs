//! AzureMachineTemplate: what Cluster API copies into each virtual machine on Azure.
//!
//! The provider's own webhook may run before ours, after it or not at all. So we leave its
//! defaults to it, and judge a template as it is once it has them all.

mod access;
mod defaults;
mod disks;
mod machine;
mod spec;
#[cfg(test)]
mod tests;

pub(crate) use spec::AzureTemplateSpec;

use crate::checks::immutability;
use crate::kinds::azure::capz;
use crate::policy::{Draft, Findings, Kind, Path, Profile, Project, Request, Resource};

/// Where the machine's spec lies in the template.
const MACHINE: Path<'static> = Path::root("spec.template.spec");

impl Kind for AzureTemplateSpec {
    const PROFILE: Profile = Profile {
        rules: &[capz::RULES, disks::RULES, access::RULES, machine::RULES, immutability::RULES],
        examples: include_str!("machine_template/examples.yaml"),
        secret_fields: &[
            // A private key may have been pasted by mistake.
            "spec.template.spec.sshPublicKey",
            "spec.template.spec.vmExtensions.protectedSettings",
        ],
        never_defaulted: &[
            "spec.template.spec.providerID",
            "spec.template.spec.image",
            "spec.template.spec.identity",
            "spec.template.spec.userAssignedIdentities",
            "spec.template.spec.systemAssignedIdentityRole",
            "spec.template.spec.roleAssignmentName",
            // The provider writes these, so the result would depend on which webhook is first.
            "spec.template.spec.sshPublicKey",
            "spec.template.spec.vmSize",
            "spec.template.spec.subnetName",
            "spec.template.spec.acceleratedNetworking",
            "spec.template.spec.networkInterfaces",
            // Which storage works depends on the machine's size. A list is filled as a whole.
            "spec.template.spec.osDisk.managedDisk",
            "spec.template.spec.dataDisks",
            // The CRD fills these before any webhook is called.
            "spec.template.spec.osDisk.osType",
            "spec.template.spec.osDisk.cachingType",
        ],
        ..Profile::of(
            Project::Azure,
            Resource::new(
                "infrastructure.cluster.x-k8s.io",
                "v1beta1",
                "AzureMachineTemplate",
                "azuremachinetemplates",
            ),
        )
    };

    fn apply_defaults(request: &Request<'_, Self>, draft: &mut Draft<'_>) {
        access::keep_stored_key(request, draft);
    }

    fn validate(request: &Request<'_, Self>, findings: &mut Findings) {
        let mut new = defaults::completed(request.new.spec.machine());
        disks::check(&new, findings);
        access::check(&new, findings);
        machine::check(&new, findings);

        let Some(old) = request.old else {
            return access::check_blank_key(request.new.raw, findings);
        };
        let old = defaults::completed(old.spec.machine());
        // The provider generates a key for a stored template that has none.
        if old.ssh_public_key.is_empty() {
            new.ssh_public_key.clear();
        }
        immutability::check(request, &old, &new, MACHINE, findings);
        // As for the provider, the other rules bind only a new template.
        findings.doubt_all_but(immutability::RULES);
    }
}
