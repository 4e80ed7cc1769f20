use super::*;

#[test]
fn fills_boot_mode_checksum_type_and_deletion_policy() {
    let stored = create(json!({})).stored();
    assert_eq!(stored.text("spec.bmc.bootMode"), "UEFI");
    assert_eq!(stored.text("spec.deletionPolicy"), "Retain");
    assert_eq!(
        stored.annotation("nodegate.io/defaulted"),
        Some("spec.bmc.bootMode,spec.deletionPolicy,spec.image.checksumType")
    );
}

#[test]
fn delete_in_an_exported_manifest_is_not_restored_as_a_default() {
    let exported =
        merged(create(json!({})).stored(), json!({"spec": {"deletionPolicy": "Delete"}}));
    let old = Case::create(exported).stored();
    assert_eq!(old.text("spec.deletionPolicy"), "Delete");
    let stored = Case::update(old, config(json!({}))).stored();
    assert_eq!(stored.text("spec.deletionPolicy"), "Retain");
}

#[test]
fn checksum_type_follows_from_the_checksum() {
    for (checksum, expected) in [
        ("a".repeat(32), "md5"),
        ("a".repeat(64), "sha256"),
        ("a".repeat(128), "sha512"),
        ("https://h.example.test/os.qcow2.md5sum".into(), "md5"),
        ("https://h.example.test/SHA256SUMS".into(), "sha256"),
        ("https://h.example.test/md5/CHECKSUM?sha512".into(), "auto"),
    ] {
        let case = create(json!({"image": {"checksum": checksum}}));
        assert_eq!(case.stored().text("spec.image.checksumType"), expected);
        case.is_clean();
    }
}

#[test]
fn a_defaulted_checksum_type_follows_a_new_checksum_but_the_users_does_not() {
    let to_md5 = |old: Value| {
        let new = merged(old.clone(), json!({"spec": {"image": {"checksum": "a".repeat(32)}}}));
        Case::update(old, new)
    };
    let defaulted = to_md5(create(json!({})).stored());
    assert_eq!(defaulted.stored().text("spec.image.checksumType"), "md5");
    defaulted.is_clean();
    to_md5(create(json!({"image": {"checksumType": "sha256"}})).stored())
        .finds(&["deny image-checksum-type spec.image.checksum"]);
}

#[test]
fn a_defaulted_checksum_type_goes_when_the_image_becomes_oci() {
    let oci = config(json!({"image": {"url": "oci://r.example.test/os:1", "checksum": null}}));
    let case = Case::update(create(json!({})).stored(), oci);
    assert_eq!(case.stored().at("spec.image.checksumType"), &Value::Null);
    case.is_clean();
}

#[test]
fn replacing_with_the_original_manifest_changes_nothing() {
    let stored = create(json!({})).stored();
    assert_eq!(Case::update(stored.clone(), config(json!({}))).stored(), stored);
}
