//! The virtual machine's image, placement, network, diagnostics and extensions.

use super::MACHINE;
use super::spec::{BootDiagnostics, Machine};
use crate::kinds::azure::capz;
use crate::policy::{Findings, rules};

rules! {
    /// networkInterfaces replaces the deprecated subnetName and acceleratedNetworking, so a
    /// template has one or the other.
    DEPRECATED_NETWORK = deny "azure-template-deprecated-network" in "azure-template-network";
    /// Each network interface has at least one private address.
    ADDRESSES = deny "azure-template-private-addresses" in "azure-template-network";
    /// Boot diagnostics have a storage account URI exactly when their type is UserManaged.
    DIAGNOSTICS = deny "azure-template-boot-diagnostics";
    /// Azure cannot install vmExtensions on a machine whose extension operations are disabled.
    EXTENSIONS = deny "azure-template-extensions";
}

pub(super) fn check(machine: &Machine, findings: &mut Findings) {
    if let Some(image) = &machine.image {
        capz::check_image(image, MACHINE.field("image"), findings);
    }
    if let Some(id) = &machine.capacity_reservation_group_id {
        capz::check_resource_id(id, None, MACHINE.field("capacityReservationGroupID"), findings);
    }
    if let Some(id) = &machine.virtual_machine_scale_set_id {
        let expected = Some("Microsoft.Compute/virtualMachineScaleSets");
        capz::check_resource_id(id, expected, MACHINE.field("virtualMachineScaleSetID"), findings);
    }
    check_network(machine, findings);
    if let Some(boot) = machine.diagnostics.as_ref().and_then(|all| all.boot.as_ref()) {
        check_diagnostics(boot, findings);
    }
    if machine.disable_extension_operations == Some(true) && !machine.vm_extensions.is_empty() {
        let message = "must be empty when disableExtensionOperations is true";
        findings.forbidden(&EXTENSIONS, MACHINE.field("vmExtensions"), message);
    }
}

fn check_network(machine: &Machine, findings: &mut Findings) {
    let list = MACHINE.field("networkInterfaces");
    // The defaults move the deprecated fields into the list, unless the template has one of its own.
    if machine.has_deprecated_network() {
        let message = "may not be set together with subnetName or acceleratedNetworking";
        findings.forbidden(&DEPRECATED_NETWORK, list, message).hint("move those into an interface");
    }
    for (path, interface) in list.items(&machine.network_interfaces) {
        if interface.private_ip_configs < 1 {
            findings.invalid(&ADDRESSES, path.field("privateIPConfigs"), "must be at least 1");
        }
    }
}

fn check_diagnostics(boot: &BootDiagnostics, findings: &mut Findings) {
    let field = MACHINE.field("diagnostics.boot.userManaged.storageAccountURI");
    let has_uri = boot.user_managed.as_ref().is_some_and(|own| !own.storage_account_uri.is_empty());
    match (boot.storage_account_type.as_str(), has_uri) {
        ("UserManaged", false) => {
            findings.required(&DIAGNOSTICS, field, "must be set when the type is UserManaged");
        }
        ("Managed" | "Disabled", true) => {
            findings.forbidden(&DIAGNOSTICS, field, "may be set only when the type is UserManaged");
        }
        _ => {}
    }
}
