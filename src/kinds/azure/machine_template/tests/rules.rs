//! The cases that `examples.yaml` does not show.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{MACHINE, disk, key, template};
use crate::engine::testing::Case;
use crate::syntax::ssh_key::tests::{PRIVATE, PUBLIC};

/// Asserts that `rule` denies exactly these fields of the machine, and that no other reports.
#[track_caller]
fn denies(machine: Value, rule: &str, fields: &[&str]) {
    let lines: Vec<_> = fields.iter().map(|at| format!("deny {rule} {MACHINE}.{at}")).collect();
    Case::create(template(machine)).finds(&lines.iter().map(String::as_str).collect::<Vec<_>>());
}

#[track_caller]
fn admits(machine: Value) {
    Case::create(template(machine)).is_clean();
}

#[test]
fn an_image_has_one_complete_source() {
    let rule = "azure-image-source";
    let market = json!({"publisher": "a", "offer": "b", "sku": "c", "version": "latest"});
    admits(json!({"image": {"marketplace": market}}));
    admits(json!({"image": {"id": "placeholder"}}));
    denies(json!({"image": {}}), rule, &["image"]);
    denies(json!({"image": {"id": "a", "marketplace": market}}), rule, &["image"]);
    denies(json!({"image": {"id": ""}}), rule, &["image.id"]);
    denies(
        json!({"image": {"marketplace": {"publisher": "a", "offer": "b"}}}),
        rule,
        &["image.marketplace.sku", "image.marketplace.version"],
    );
    let gallery = json!({"resourceGroup": "a", "gallery": "b", "name": "c", "version": "1.0.0"});
    for source in ["sharedGallery", "computeGallery"] {
        let field = format!("image.{source}.subscriptionID");
        denies(json!({"image": {source: gallery}}), rule, &[&field]);
    }
}

#[test]
fn sizes_are_bounded_on_both_sides() {
    let sized = |os: i32, data: i32| {
        let disks = [disk("a", json!({"diskSizeGB": data}))];
        json!({"osDisk": {"diskSizeGB": os}, "dataDisks": disks})
    };
    admits(sized(1, 4));
    admits(sized(2048, 32767));
    for machine in [sized(0, 3), sized(2049, 32768)] {
        let fields = ["osDisk.diskSizeGB", "dataDisks[0].diskSizeGB"];
        denies(machine, "azure-template-disk-size", &fields);
    }
}

#[test]
fn the_os_disk_is_present_and_of_a_kind_that_boots() {
    denies(json!({"osDisk": null}), "azure-template-os-disk", &["osDisk"]);
    for managed in [json!({}), json!({"storageAccountType": "UltraSSD_LRS"})] {
        let field = "osDisk.managedDisk.storageAccountType";
        denies(
            json!({"osDisk": {"managedDisk": managed}}),
            "azure-template-storage-type",
            &[field],
        );
    }
    let cached = json!({"osDisk": {"cachingType": "WriteOnly"}});
    denies(cached, "azure-template-disk-caching", &["osDisk.cachingType"]);
    let placed = json!({"osDisk": {"diffDiskSettings": {"placement": "CacheDisk"}}});
    denies(placed, "azure-template-ephemeral-disk", &["osDisk.diffDiskSettings.option"]);
}

#[test]
fn data_disks_have_names_and_luns_of_their_own() {
    let unnamed = json!({"dataDisks": [disk("", json!({}))]});
    denies(unnamed, "azure-template-disk-name", &["dataDisks[0].nameSuffix"]);
    let rule = "azure-template-disk-lun";
    let disks = [("a", 1), ("b", 1), ("c", -1)].map(|(name, lun)| disk(name, json!({"lun": lun})));
    denies(json!({"dataDisks": disks}), rule, &["dataDisks[1].lun", "dataDisks[2].lun"]);
    let many: Vec<_> = (0..65).map(|n| disk(&n.to_string(), json!({}))).collect();
    denies(json!({"dataDisks": many}), rule, &["dataDisks[64].lun"]);
}

#[test]
fn confidential_encryption_sets_terms_for_the_machine() {
    let rule = "azure-template-confidential-vm";
    let machine = |encryption: &str, set: Value, profile: Value| {
        let security = json!({"securityEncryptionType": encryption, "diskEncryptionSet": set});
        let managed = json!({"storageAccountType": "Premium_LRS", "securityProfile": security});
        json!({"osDisk": {"managedDisk": managed}, "securityProfile": profile})
    };
    let uefi = json!({"vTpmEnabled": true, "secureBootEnabled": true});
    let fit = json!({"securityType": "ConfidentialVM", "uefiSettings": uefi});
    let unfit = json!({"securityType": "TrustedLaunch", "encryptionAtHost": true});
    admits(machine("DiskWithVMGuestState", json!({"id": "keys"}), fit.clone()));
    admits(machine("DiskWithVMGuestState", Value::Null, Value::Null));
    admits(json!({"securityProfile": unfit}));
    let field = "osDisk.managedDisk.securityProfile.diskEncryptionSet";
    denies(machine("VMGuestStateOnly", json!({"id": "keys"}), fit), rule, &[field]);
    let fields = [
        "securityProfile.securityType",
        "securityProfile.uefiSettings.vTpmEnabled",
        "securityProfile.uefiSettings.secureBootEnabled",
        "securityProfile.encryptionAtHost",
    ];
    denies(machine("VMGuestStateOnly", Value::Null, unfit.clone()), rule, &fields[..2]);
    denies(machine("DiskWithVMGuestState", Value::Null, unfit), rule, &fields);
}

#[test]
fn a_key_may_be_wrapped_but_must_be_padded_and_public() {
    let good = key("a");
    let (first, rest) = good.split_at(76);
    admits(json!({"sshPublicKey": format!("{first}\r\n{rest}\n")}));
    let unpadded = good.strip_suffix('=').unwrap();
    for bad in [unpadded, PUBLIC, PRIVATE, &BASE64_STANDARD.encode(PRIVATE), "\n"] {
        denies(json!({"sshPublicKey": bad}), "azure-template-ssh-key", &["sshPublicKey"]);
    }
    let told = Case::create(template(json!({"sshPublicKey": PRIVATE}))).messages();
    assert!(told.contains("private key") && !told.contains("hunter2"), "{told}");
}

#[test]
fn identities_and_roles_go_with_their_type() {
    let listed = json!({"userAssignedIdentities": [{"providerID": ""}]});
    denies(listed, "azure-user-identities", &["userAssignedIdentities"]);
    let named =
        json!({"identity": "UserAssigned", "userAssignedIdentities": [{"providerID": "a"}]});
    denies(named, "azure-resource-id", &["userAssignedIdentities[0].providerID"]);
    denies(
        json!({"roleAssignmentName": "a", "systemAssignedIdentityRole": {"name": "a", "scope": "b"}}),
        "azure-template-identity-role",
        &[
            "roleAssignmentName",
            "systemAssignedIdentityRole",
            "systemAssignedIdentityRole.name",
            "systemAssignedIdentityRole.definitionID",
        ],
    );
}

#[test]
fn a_scale_sets_id_must_be_of_that_type() {
    let id =
        |kind| format!("/subscriptions/a/resourceGroups/b/providers/microsoft.compute/{kind}/c");
    let ids =
        |group, set| json!({"capacityReservationGroupID": group, "virtualMachineScaleSetID": set});
    admits(ids(id("capacityReservationGroups"), id("virtualmachinescalesets")));
    let fields = ["capacityReservationGroupID", "virtualMachineScaleSetID"];
    denies(ids("reserved".to_owned(), id("disks")), "azure-resource-id", &fields);
}

#[test]
fn interfaces_have_an_address_and_exclude_the_deprecated_subnet() {
    let both = json!({"subnetName": "nodes", "networkInterfaces": [{}]});
    denies(both, "azure-template-deprecated-network", &["networkInterfaces"]);
    let unaddressed = json!({"networkInterfaces": [{"privateIPConfigs": -1}]});
    denies(
        unaddressed,
        "azure-template-private-addresses",
        &["networkInterfaces[0].privateIPConfigs"],
    );
}

#[test]
fn only_user_managed_diagnostics_have_a_uri() {
    let of_type = |name: &str| {
        let own = json!({"storageAccountURI": "https://logs.example.test"});
        json!({"diagnostics": {"boot": {"storageAccountType": name, "userManaged": own}}})
    };
    admits(of_type("UserManaged"));
    for name in ["Managed", "Disabled"] {
        let field = "diagnostics.boot.userManaged.storageAccountURI";
        denies(of_type(name), "azure-template-boot-diagnostics", &[field]);
    }
}
