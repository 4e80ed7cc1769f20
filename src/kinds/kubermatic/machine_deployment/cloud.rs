//! `cloudProviderSpec`, by what each provider's code and its cloud refuse.

mod aws;
mod azure;
mod gce;
mod hetzner;
mod keys;
mod kubevirt;
mod others;
mod vmware;

use super::setting::{Setting, member, settings};
use crate::adapters::Cursor;
use crate::model::Text;
use crate::policy::{Findings, Rule, rules};

rules! {
    /// machine-controller makes no machine without this setting of its cloud. Where it may come
    /// from elsewhere, or a newer release may do without it, this is only a warning.
    REQUIRED = deny "machine-deployment-cloud-required" in "machine-deployment-cloud";
    /// Recent releases of machine-controller refuse a key that the provider does not know. Another
    /// release may know it.
    UNKNOWN_KEY = warn "machine-deployment-cloud-unknown-key" in "machine-deployment-cloud";
    /// machine-controller cannot read this setting in the form in which it is written.
    FORMAT = deny "machine-deployment-cloud-format" in "machine-deployment-cloud";
    /// These two settings exclude each other, so machine-controller or the cloud refuses them.
    CONFLICT = deny "machine-deployment-cloud-conflict" in "machine-deployment-cloud";
    /// The provider knows no image for this system or processor, and the deployment names none.
    IMAGE = deny "machine-deployment-cloud-image" in "machine-deployment-cloud";
    /// machine-controller or the cloud refuses a disk of this type, size or speed. A setting that
    /// merely has no effect, or depends on the machine's size, is a warning.
    DISK = deny "machine-deployment-cloud-disk" in "machine-deployment-cloud";
    /// The hypervisor refuses this amount of memory. One that is too small for a node is a warning.
    MEMORY = deny "machine-deployment-cloud-memory" in "machine-deployment-cloud";
    /// The cloud cannot put a machine in this zone or location.
    ZONE = deny "machine-deployment-cloud-zone" in "machine-deployment-cloud";
    /// machine-controller or the cloud refuses these settings of the machine's network.
    NETWORK = deny "machine-deployment-cloud-network" in "machine-deployment-cloud";
    /// The cloud refuses this name, label or tag for an instance.
    NAME = deny "machine-deployment-cloud-name" in "machine-deployment-cloud";
}

/// The systems that every recent release of machine-controller knows.
pub(super) const CURRENT_SYSTEMS: [&str; 5] = ["ubuntu", "flatcar", "rockylinux", "rhel", "amzn2"];

/// What the rules of a cloud need to know besides its own settings.
struct Deployment {
    name: Text,
    provider: Text,
    system: Text,
    names_an_image: bool,
}

impl Deployment {
    fn read(object: &Cursor<'_>, value: &Cursor<'_>, spec: &Cursor<'_>) -> Self {
        let image_keys = ["imageID", "imageReference", "customImage", "image"];
        Self {
            name: object.at("metadata.name").text(),
            provider: member(value, "cloudProvider").text(),
            system: member(value, "operatingSystem").text(),
            names_an_image: image_keys.iter().any(|key| Setting::read(&member(spec, key)).is_set()),
        }
    }
}

pub(super) fn check(object: &Cursor<'_>, findings: &mut Findings) {
    let value = object.at("spec.template.spec.providerSpec.value");
    let spec = member(&value, "cloudProviderSpec");
    let deployment = Deployment::read(object, &value, &spec);
    let Some(schema) = keys::of_provider(deployment.provider.as_str()) else { return };
    if spec.members().next().is_none() {
        return;
    }
    schema.check_system(&deployment, findings);
    schema.check_keys(&spec, findings);
    match deployment.provider.as_str() {
        "anexia" => others::Anexia::read(&spec).check(findings),
        "aws" => aws::Aws::read(&spec).check(&deployment, findings),
        "azure" => azure::Azure::read(&spec).check(&deployment, findings),
        "equinixmetal" => others::EquinixMetal::read(&spec).check(findings),
        "gce" => gce::Gce::read(&spec).check(&deployment, findings),
        "hetzner" => hetzner::Hetzner::read(&spec).check(findings),
        "kubevirt" => kubevirt::KubeVirt::read(&spec).check(findings),
        "nutanix" => others::Nutanix::read(&spec).check(findings),
        "openstack" => others::OpenStack::read(&spec).check(findings),
        "vmware-cloud-director" => vmware::CloudDirector::read(&spec).check(findings),
        "vsphere" => vmware::VSphere::read(&spec).check(findings),
        _ => {}
    }
}

/// Reports a setting whose text is known and is none of `allowed`. The value is not quoted, since
/// everything in `providerSpec` counts as secret.
fn check_choice(rule: &'static Rule, setting: &Setting, allowed: &[&str], findings: &mut Findings) {
    if !setting.text().is_empty() && !allowed.contains(&setting.text()) {
        findings.invalid(rule, setting, format!("must be one of {}", allowed.join(", ")));
    }
}
