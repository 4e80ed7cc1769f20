//! Both sides of each rule, except those about first boot, which have their own.

mod changes;
mod defaults;
mod duplicates;
mod hold;
mod secrets;

use serde_json::{Value, json};

use crate::engine::testing::{Case, merged, summary};
use crate::policy::{Caller, Json};

pub(super) const BMC: &str = "redfish://bmc.example.test/redfish/v1/Systems/1";
pub(super) const MAC: &str = "00:00:5e:00:53:0a";
pub(super) const IMAGE: &str = "https://images.example.test/os.qcow2";

/// A good NodeConfig with `spec` merged in.
pub(crate) fn config(spec: Value) -> Value {
    let good = json!({
        "apiVersion": "bootstrap.tmax.io/v1alpha1",
        "kind": "NodeConfig",
        "metadata": {"name": "n1", "namespace": "lab"},
        "spec": {
            "bmc": {"address": BMC, "credentialsName": "login", "bootMACAddress": MAC},
            "image": {"url": IMAGE, "checksum": "a".repeat(64)},
        },
    });
    merged(good, json!({"spec": spec}))
}

/// The host of [`config`], in `state`.
pub(crate) fn host(state: &str) -> Value {
    json!({
        "apiVersion": "metal3.io/v1alpha1",
        "kind": "BareMetalHost",
        "metadata": {"name": "n1", "namespace": "lab", "annotations": {"nodegate.io/reprovision": "0"}},
        "spec": {
            "bmc": {"address": BMC},
            "bootMACAddress": MAC,
            "image": {"url": IMAGE},
            "consumerRef": {"kind": "NodeConfig", "name": "n1", "namespace": "lab"},
        },
        "status": {"provisioning": {"state": state}},
    })
}

fn create(spec: Value) -> Case {
    Case::create(config(spec))
}

fn renamed(object: Value, namespace: &str, name: &str) -> Value {
    merged(object, json!({"metadata": {"namespace": namespace, "name": name}}))
}

#[test]
fn names() {
    let named = |name: &str| Case::create(renamed(config(json!({})), "lab", name));
    for good in ["", "cafe", "12345678-1234-1234-1234-12345678901g", &"n".repeat(242)] {
        named(good).is_clean();
    }
    for bad in ["12345678-1234-1234-1234-123456789abc", &"a".repeat(32), &"n".repeat(243)] {
        named(bad).finds(&["deny node-config-name metadata.name"]);
    }
}

#[test]
fn an_empty_spec_is_told_all_that_it_lacks() {
    create(Value::Null).finds(&["deny bmc-address spec.bmc", "deny image-url spec.image"]);
    create(json!({"bmc": {"address": null, "credentialsName": null}, "image": {"url": null, "checksum": null}}))
        .finds(&[
            "deny bmc-address spec.bmc.address",
            "deny bmc-credentials spec.bmc.credentialsName",
            "deny image-url spec.image.url",
            "deny image-checksum spec.image.checksum",
        ]);
}

#[test]
fn bmc_addresses() {
    let at = |address: &str| create(json!({"bmc": {"address": address}}));
    for good in ["192.0.2.1", "bmc:623", "[2001:db8::1]:623", "ilo5-virtualmedia+https://bmc/s/1"] {
        at(good).is_clean();
    }
    for bad in [
        "https://bmc",
        "bmc:99999",
        "redfish://root:hunter2@bmc",
        "root:hunter2@bmc",
        "redfish://root:a/hunter2@bmc",
        "root:a#hunter2@bmc",
        "bmc_1.example.test",
        "redfish://bmc.example.test./s/1",
        "bmc.example.test.:623",
        "ipmi://[fe80::1%25eth0]",
    ] {
        at(bad).finds(&["deny bmc-address spec.bmc.address"]);
        assert!(!at(bad).messages().contains("hunter2"));
    }
    at("redfish://bmc/redfish/v1").is_clean();
    at("idrac://bmc").finds(&["warn bmc-driver-removed spec.bmc.address"]);
    at("redfish+http://bmc").finds(&["warn bmc-plain-http spec.bmc.address"]);
}

#[test]
fn the_parts_of_a_bmc_address_must_agree() {
    const SUSPICIOUS: &str = "warn bmc-address-suspicious spec.bmc.address";
    const PLAIN: &str = "warn bmc-plain-http spec.bmc.address";
    for (address, expected) in [
        ("redfish://bmc/redfish/v1/Systems", &["deny redfish-path spec.bmc.address"][..]),
        ("redfish://bmc/redfish/v1/Managers/1", &["deny redfish-path spec.bmc.address"]),
        ("redfish://bmc/redfish/v1/systems/1", &["warn redfish-path spec.bmc.address"]),
        ("redfish://bmc/proxy/redfish/v1/Systems/1", &[]),
        ("ipmi://bmc/redfish/v1/Systems/1", &[SUSPICIOUS]),
        ("redfish://bmc:623", &[SUSPICIOUS]),
        ("redfish://bmc:80", &[SUSPICIOUS]),
        ("redfish+http://bmc:443", &[SUSPICIOUS, PLAIN]),
        ("redfish+http://bmc:80", &[PLAIN]),
        ("redfish://bmc:443", &[]),
        ("redfish-virtualmedia://bmc/redfish/v1/Systems/System.Embedded.1", &[SUSPICIOUS]),
        ("idrac-virtualmedia://bmc/redfish/v1/Systems/System.Embedded.1", &[]),
    ] {
        create(json!({"bmc": {"address": address}})).finds(expected);
    }
}

#[test]
fn an_image_is_judged_by_its_name() {
    const NAME: &str = "warn image-file-name spec.image.url";
    const CHECKSUM: &str = "warn image-checksum-suspicious spec.image.checksum";
    let url = |file: &str| format!("https://images.example.test/{file}");
    for (image, expected) in [
        (json!({"url": url("os.qcow2.xz")}), &[NAME][..]),
        (json!({"url": url("os.iso")}), &[NAME]),
        (json!({"format": "raw"}), &[NAME]),
        (json!({"format": "qcow2"}), &[]),
        (json!({"url": "http://127.0.0.1/os.qcow2"}), &["warn image-loopback spec.image.url"]),
        (json!({"checksum": url("other.qcow2.sha256")}), &[CHECKSUM]),
        (json!({"checksum": url("os.qcow2.sha256")}), &[]),
        (json!({"checksum": "A".repeat(64)}), &[CHECKSUM]),
    ] {
        create(json!({"image": image})).finds(expected);
    }
}

#[test]
fn bmc_credentials() {
    const INLINE: &str = "warn bmc-password-inline spec.bmc.password";
    let inline = |address: &str, username: &str, password: &str| {
        let bmc = json!({"address": address, "credentialsName": null, "username": username, "password": password});
        create(json!({"bmc": bmc}))
    };
    inline("bmc", "root", &"p".repeat(20)).finds(&[INLINE]);
    inline(BMC, "root", &"p".repeat(21)).finds(&[INLINE]);
    inline("bmc", "root", &"p".repeat(21))
        .finds(&[INLINE, "warn bmc-password-length spec.bmc.password"]);
    inline(BMC, "", "").finds(&[
        "deny bmc-credentials spec.bmc.username",
        "deny bmc-credentials spec.bmc.password",
    ]);
    create(json!({"bmc": {"username": "root"}}))
        .finds(&["deny bmc-credentials spec.bmc.credentialsName"]);
}

#[test]
fn boot_mac_addresses() {
    const DENIED: &str = "deny boot-mac spec.bmc.bootMACAddress";
    let with = |address: &str, mac: &str| {
        create(json!({"bmc": {"address": address, "bootMACAddress": mac}}))
    };
    with("ipmi://bmc", "").is_clean();
    with(BMC, "").finds(&["warn boot-mac-missing spec.bmc.bootMACAddress"]);
    with("libvirt://bmc", "00:00:5E:00:53:AB").is_clean();
    with("libvirt://bmc", "").finds(&[DENIED]);
    for bad in
        ["x00:00:5e:00:53:01", "00:00:5e:00:53:01:02", "00-00-5e-00-53-01", "+0:00:5e:00:53:01"]
    {
        with(BMC, bad).finds(&[DENIED]);
    }
    for placeholder in ["01:00:5e:00:53:01", "00:00:00:00:00:00"] {
        with(BMC, placeholder).finds(&["warn boot-mac spec.bmc.bootMACAddress"]);
    }
}

#[test]
fn boot_modes() {
    let with =
        |address: &str, mode: &str| create(json!({"bmc": {"address": address, "bootMode": mode}}));
    with(BMC, "UEFISecureBoot").is_clean();
    with("bmc", "legacy").is_clean();
    for (address, mode) in
        [("bmc", "UEFISecureBoot"), ("libvirt://bmc", "UEFISecureBoot"), (BMC, "uefi")]
    {
        with(address, mode).finds(&["deny boot-mode spec.bmc.bootMode"]);
    }
}

#[test]
fn images() {
    const URL: &str = "deny image-url spec.image.url";
    const CHECKSUM: &str = "deny image-checksum spec.image.checksum";
    const DOUBTED: &str = "warn image-checksum spec.image.checksum";
    let sums = "https://images.example.test/MD5SUMS";
    for (image, expected) in [
        (
            json!({"url": "ftp://[2001:db8::1]/os.img", "format": "raw", "checksumType": "auto"}),
            &[][..],
        ),
        (json!({"url": "oci://r.example.test/os:1", "checksum": null}), &[]),
        (
            json!({"url": "https://images.example.test/os.iso", "format": "live-iso", "checksum": null}),
            &["warn live-iso-driver spec.image.format"],
        ),
        (json!({"url": "images.example.test/os.img"}), &[URL]),
        (json!({"url": "http:///os.img"}), &[URL]),
        (json!({"url": "file:///os.img"}), &["warn image-url spec.image.url"]),
        (json!({"url": "s3://images/os.img"}), &[URL]),
        (
            json!({"url": "https://images.example.test/os.iso", "format": "live-iso", "checksum": "unused"}),
            &["warn live-iso-driver spec.image.format"],
        ),
        (json!({"url": "https://u:p%40@images.example.test/a%20b c.img?sig=100%"}), &[]),
        (json!({"url": "https://images.example.test/100%.img"}), &[URL]),
        (json!({"url": "https://images.example.test/os.img#%"}), &[URL]),
        (json!({"url": "https://images.example.test\\os.img"}), &[URL]),
        (json!({"url": "https://u:p^@images.example.test/os.img"}), &[URL]),
        (json!({"url": "https://images.example.test/os.img\n"}), &[URL]),
        (json!({"url": "oci://r.example.test/os:1"}), &[DOUBTED]),
        (json!({"checksum": "a".repeat(40)}), &[CHECKSUM]),
        (json!({"checksum": format!("sha256:{}", "a".repeat(64))}), &[DOUBTED]),
        (json!({"checksum": IMAGE}), &[CHECKSUM]),
        (json!({"checksumType": "md5"}), &["deny image-checksum-type spec.image.checksum"]),
        (json!({"checksumType": "sha1"}), &["deny image-checksum-type spec.image.checksumType"]),
        (
            json!({"checksum": sums, "checksumType": "sha256"}),
            &["warn image-checksum-type spec.image.checksum"],
        ),
        (json!({"format": "iso"}), &["deny image-format spec.image.format"]),
    ] {
        create(json!({"image": image})).finds(expected);
    }
}

#[test]
fn lifecycle_fields() {
    create(json!({"reprovision": 3, "deletionPolicy": "Retain"})).is_clean();
    create(json!({"reprovision": -1, "deletionPolicy": "delete"}))
        .finds(&["deny reprovision spec.reprovision", "deny deletion-policy spec.deletionPolicy"]);
}

#[test]
fn policy_delete_warns_by_name_when_it_is_set_and_when_it_is_used() {
    const WARNING: &str = "warn deletion-wipes spec.deletionPolicy";
    let deleting = config(json!({"deletionPolicy": "Delete"}));
    Case::create(deleting.clone()).finds(&[WARNING]);
    let set = Case::update(config(json!({})), deleting.clone());
    set.finds(&[WARNING]);
    assert!(set.messages().contains("server n1"));
    Case::update(deleting.clone(), deleting.clone()).is_clean();
    let verdict = Case::create(deleting).verdict_on_delete();
    assert_eq!(summary(&verdict), [WARNING]);
    assert!(verdict.findings[0].message.contains("server n1"));
    assert!(create(json!({})).verdict_on_delete().findings.is_empty());
}

#[test]
fn host_settings() {
    let disks = json!([{"hctl": "0:0:0:0"}, {"hctl": "0:0:0:1"}]);
    let software = |volume: Value| json!({"raid": {"softwareRAIDVolumes": [volume]}});
    for good in [
        json!({"rootDeviceHints": {"deviceName": "/dev/sda"}, "automatedCleaningMode": "disabled"}),
        json!({"rootDeviceHints": {"deviceName": "/dev/disk/by-path/pci-0000:00:1f.2-ata-1"}}),
        json!({"networkData": {"name": "net", "namespace": "lab"}, "metaData": {"name": "meta"}}),
        json!({"raid": {"hardwareRAIDVolumes": [{"level": "1+0", "numberOfPhysicalDisks": 4}]}}),
        software(json!({"level": "1", "rootVolume": true, "physicalDisks": disks})),
    ] {
        create(json!({"host": good})).is_clean();
    }
    for (bad, field) in [
        (json!({"rootDeviceHints": {"deviceName": "sda"}}), "rootDeviceHints.deviceName"),
        (
            json!({"rootDeviceHints": {"deviceName": "/dev/disk/by-id/x"}}),
            "rootDeviceHints.deviceName",
        ),
        (json!({"rootDeviceHints": {"deviceName": "/dev/sda1"}}), "rootDeviceHints.deviceName"),
        (json!({"rootDeviceHints": {"hctl": "0:0"}}), "rootDeviceHints.hctl"),
        (json!({"rootDeviceHints": {"minSizeGigabytes": -1}}), "rootDeviceHints.minSizeGigabytes"),
        (json!({"automatedCleaningMode": "full"}), "automatedCleaningMode"),
        (json!({"networkData": {"name": "net", "namespace": "other"}}), "networkData.namespace"),
        (
            json!({"raid": {"hardwareRAIDVolumes": [{"level": "10"}]}}),
            "raid.hardwareRAIDVolumes[0].level",
        ),
        (
            json!({"raid": {"hardwareRAIDVolumes": [{"level": "0", "physicalDisks": ["1"]}]}}),
            "raid.hardwareRAIDVolumes[0].controller",
        ),
        (software(json!({"level": "5", "rootVolume": true})), "raid.softwareRAIDVolumes[0].level"),
        (
            software(json!({"level": "1", "rootVolume": true, "physicalDisks": []})),
            "raid.softwareRAIDVolumes[0].physicalDisks",
        ),
    ] {
        let rule = match field.split('.').next() {
            Some("rootDeviceHints") => "host-root-device",
            Some("raid") => "host-raid",
            _ => "host-setting",
        };
        create(json!({"host": bad})).finds(&[&format!("deny {rule} spec.host.{field}")]);
    }
}

#[test]
fn raid_volumes_that_metal3_refuses() {
    let software = |volumes: Value| json!({"raid": {"softwareRAIDVolumes": volumes}});
    let named = |names: &[&str]| {
        let volumes = names.iter().map(|name| json!({"level": "0", "name": name}));
        json!({"raid": {"hardwareRAIDVolumes": Value::from_iter(volumes)}})
    };
    let root = json!({"level": "1", "rootVolume": true, "sizeGibibytes": 50});
    let long = "n".repeat(64);
    for good in [software(json!([root, {"level": "0"}])), named(&[&long, "", ""])] {
        create(json!({"host": good})).is_clean();
    }
    let hinted = merged(software(json!([root])), json!({"rootDeviceHints": {"hctl": "0:0:0:0"}}));
    for (bad, field) in [
        (software(json!([root, root])), "softwareRAIDVolumes[1].rootVolume"),
        (hinted, "softwareRAIDVolumes[0].rootVolume"),
        (merged(software(json!([root])), named(&["a"])), "softwareRAIDVolumes"),
        (
            software(json!([{"level": "1", "rootVolume": true}, {"level": "0"}])),
            "softwareRAIDVolumes",
        ),
        (
            software(json!([root, {"level": "0", "sizeGibibytes": 9}, {"level": "0"}])),
            "softwareRAIDVolumes",
        ),
        (
            software(
                json!([{"level": "1", "sizeGibibytes": 9}, {"level": "0", "rootVolume": true}]),
            ),
            "softwareRAIDVolumes[1].level",
        ),
        (software(json!([{"level": "0", "rootVolume": true}])), "softwareRAIDVolumes[0].level"),
        (named(&[&format!("{long}n")]), "hardwareRAIDVolumes[0].name"),
        (named(&["a", "a"]), "hardwareRAIDVolumes[1].name"),
    ] {
        create(json!({"host": bad})).finds(&[&format!("deny host-raid spec.host.raid.{field}")]);
    }
}

#[test]
fn hardware_raid_needs_redfish_and_a_count_that_fits_its_disks() {
    const VOLUMES: &str = "deny host-raid spec.host.raid.hardwareRAIDVolumes";
    let with = |address: &str, raid: Value| {
        create(json!({"bmc": {"address": address}, "host": {"raid": raid}}))
    };
    let hardware = |count: u8| {
        let volume = json!({"level": "1", "controller": "c", "physicalDisks": ["a", "b"], "numberOfPhysicalDisks": count});
        json!({"hardwareRAIDVolumes": [volume]})
    };
    with(BMC, hardware(2)).is_clean();
    with(BMC, hardware(3)).finds(&[&format!("{VOLUMES}[0].numberOfPhysicalDisks")]);
    with("bmc", hardware(2)).finds(&[VOLUMES]);
    with("bmc", json!({"hardwareRAIDVolumes": [], "softwareRAIDVolumes": [{"level": "1", "rootVolume": true}]}))
        .is_clean();
}

#[test]
fn too_few_disks_are_denied_only_where_ironic_picks_them() {
    for (volume, verdict) in [
        (json!({"level": "5", "numberOfPhysicalDisks": 2}), "deny"),
        (json!({"level": "1+0", "numberOfPhysicalDisks": 1}), "deny"),
        (json!({"level": "1+0", "numberOfPhysicalDisks": 2}), "warn"),
        (
            json!({"level": "6", "numberOfPhysicalDisks": 3, "controller": "c", "physicalDisks": ["a", "b", "c"]}),
            "warn",
        ),
    ] {
        let field = "spec.host.raid.hardwareRAIDVolumes[0].numberOfPhysicalDisks";
        create(json!({"host": {"raid": {"hardwareRAIDVolumes": [volume]}}}))
            .finds(&[&format!("{verdict} host-raid {field}")]);
    }
}

#[test]
fn a_misspelt_field_is_an_error_under_strict_validation() {
    let case = || create(json!({"bmc": {"bootmode": "legacy"}}));
    case().finds(&["deny unknown-field spec.bmc.bootmode"]);
    assert!(case().messages().contains("did you mean bootMode?"));
    case().caller(Caller::default()).finds(&["warn unknown-field spec.bmc.bootmode"]);
}
