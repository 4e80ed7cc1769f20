//! What azure-operator expects of a pool: its name, region, disks and keys.

use serde_json::{Value, json};

use super::{AzureMachinePoolSpec, TEMPLATE};
use crate::kinds::azure::giant_swarm::names::{self, Inputs};
use crate::kinds::azure::giant_swarm::{CLUSTER_LABEL, LABELS};
use crate::policy::{
    Draft, FieldPath, Findings, Json, Path, Request, Settings, is_defaulted, rules,
};

rules! {
    /// A pool joins its cluster's network, so it is in the installation's region. The rule applies
    /// if the config file sets azure.location.
    LOCATION = deny "azure-pool-location";
    /// azure-operator's nodes have an OS disk of type Standard_LRS or Premium_LRS.
    OS_DISK = deny "azure-pool-os-disk" in "azure-pool-disks";
    /// azure-operator's nodes mount exactly two data disks: docker at LUN 21 and kubelet at LUN 22,
    /// each of 100 GB.
    DATA_DISKS_FIXED = deny "azure-pool-data-disks" in "azure-pool-disks";
    /// azure-operator gives nodes the installation's SSH keys, and ignores the pool's. It is only
    /// a warning, because CAPZ's webhook generates a key.
    SSH_KEY = warn "azure-pool-ssh-key";
}

const REGION: Path<'static> = Path::root("spec.location");
const DATA_DISKS: Path<'static> = Path::root("spec.template.dataDisks");
pub(super) const STORAGE_TYPE: Path<'static> =
    Path::root("spec.template.osDisk.managedDisk.storageAccountType");

fn data_disks() -> [Value; 2] {
    [("docker", 21), ("kubelet", 22)]
        .map(|(name, lun)| json!({"nameSuffix": name, "diskSizeGB": 100, "lun": lun}))
}

fn region(settings: Settings<'_>) -> Option<&str> {
    settings.azure_location.filter(|region| !region.is_empty())
}

/// Azure takes `West Europe` for `westeurope`.
pub(super) fn is_same_region(a: &str, b: &str) -> bool {
    a.replace(' ', "").eq_ignore_ascii_case(&b.replace(' ', ""))
}

pub(super) fn apply_defaults(request: &Request<'_, AzureMachinePoolSpec>, draft: &mut Draft<'_>) {
    let region = region(request.settings).map(Value::from);
    for (field, default) in [(REGION, region), (DATA_DISKS, Some(json!(data_disks())))] {
        let value = match request.old {
            None => default,
            // The manifest that was given a default has the same blank when it is applied again.
            Some(old) if is_defaulted(old.raw, field) => {
                FieldPath::from(field).find(old.raw).cloned()
            }
            Some(_) => None,
        };
        if let Some(value) = value {
            draft.fill_empty(field, value);
        }
    }
}

pub(super) fn check(request: &Request<'_, AzureMachinePoolSpec>, findings: &mut Findings) {
    let Request { new, old, .. } = request;
    let template = &new.spec.template;
    if old.is_none() {
        check_new(request, findings);
    }
    let id = new.label(CLUSTER_LABEL);
    if old.is_none_or(|old| old.label(CLUSTER_LABEL) != id) {
        let inputs = Inputs { id: id.unwrap_or_default(), ..Inputs::default() };
        names::check(&inputs, LABELS.key(CLUSTER_LABEL), findings);
    }
    if !template.data_disks.iter().map(without_nulls).eq(data_disks()) {
        findings
            .invalid(
                &DATA_DISKS_FIXED,
                DATA_DISKS,
                "must be the docker and kubelet disks, as defaulted",
            )
            .hint("leave the field out of a new pool");
    }
    let key = &template.ssh_public_key;
    if !key.is_empty() && old.is_none_or(|old| old.spec.template.ssh_public_key != *key) {
        findings.forbidden(&SSH_KEY, TEMPLATE.field("sshPublicKey"), "has no effect");
    }
}

fn check_new(request: &Request<'_, AzureMachinePoolSpec>, findings: &mut Findings) {
    let spec = &request.new.spec;
    let inputs = Inputs { pool: request.new.name(), ..Inputs::default() };
    names::check(&inputs, Path::root("metadata.name"), findings);
    if let Some(region) = region(request.settings).filter(|it| !is_same_region(it, &spec.location))
    {
        let message = format!("must be {region}, the installation's region");
        findings.invalid(&LOCATION, REGION, message).showing(&spec.location);
    }
    let storage = &spec.template.os_disk.managed_disk.storage_account_type;
    if !storage.is_empty() {
        findings.one_of(&OS_DISK, STORAGE_TYPE, storage, &["Standard_LRS", "Premium_LRS"]);
    }
}

fn without_nulls(disk: &Value) -> Value {
    let members = disk.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    members.map(|(name, value)| (name, value.clone())).collect()
}
