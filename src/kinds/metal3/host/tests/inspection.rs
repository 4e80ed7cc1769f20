//! The root disk among those that inspection has found.

use super::*;

fn inspected(spec: Value) -> Case {
    let storage = json!([
        {"name": "/dev/nvme0n1", "model": "Fast One", "sizeBytes": 400_u64 << 30},
        {"name": "/dev/nvme1n1", "model": "Fast Two", "sizeBytes": 800_u64 << 30, "hctl": "0:0:0:0"},
    ]);
    Case::create(host(json!({"spec": spec, "status": {"hardware": {"storage": storage}}})))
        .in_file()
}

#[test]
fn hints_must_pick_one_disk() {
    let hinted = |hints: Value| inspected(json!({"rootDeviceHints": hints}));
    hinted(json!({"model": "fast"})).finds(&["warn root-device-ambiguous spec.rootDeviceHints"]);
    hinted(json!({"minSizeGigabytes": 801}))
        .finds(&["warn root-device-missing spec.rootDeviceHints"]);
    hinted(json!({"model": "fast", "minSizeGigabytes": 800})).is_clean();
    hinted(json!({"deviceName": "/dev/disk/by-path/pci-0000:00:1f.2-ata-1"})).is_clean();
}

#[test]
fn without_hints_the_profile_picks_the_disk() {
    inspected(json!({})).finds(&["warn root-device-missing spec.rootDeviceHints"]);
    inspected(json!({"hardwareProfile": "dell-raid"}))
        .finds(&["warn root-device-missing spec.hardwareProfile"]);
    inspected(json!({"hardwareProfile": "dell"})).is_clean();
}
