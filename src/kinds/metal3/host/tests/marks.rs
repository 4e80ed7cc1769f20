//! Each annotation that Metal3 refuses or misreads, beside its mended twin.

use super::*;

const INSPECT: &str = "inspect.metal3.io";
const DETAILS: &str = "inspect.metal3.io/hardwaredetails";
const PAUSED: &str = "baremetalhost.metal3.io/paused";

fn annotated(key: &str, value: &str, inspection_mode: Option<&str>) -> Case {
    let spec = json!({"inspectionMode": inspection_mode});
    Case::create(host(json!({"metadata": {"annotations": {key: value}}, "spec": spec}))).in_file()
}

#[test]
fn a_value_that_metal3_cannot_read_is_denied() {
    let status = "baremetalhost.metal3.io/status";
    for (key, bad, bad_mode, good, good_mode) in [
        (INSPECT, "off", None, "disabled", None),
        (INSPECT, "disabled", Some("agent"), "", Some("agent")),
        (DETAILS, r#"{"disks": []}"#, Some("disabled"), r#"{"storage": []}"#, Some("disabled")),
        (DETAILS, "{}", None, "{}", Some("disabled")),
        (status, "provisioned", None, "{}", None),
    ] {
        let finding = format!("deny host-annotation metadata.annotations[{key}]");
        annotated(key, bad, bad_mode).finds(&[&finding]);
        annotated(key, good, good_mode).is_clean();
    }
}

#[test]
fn a_mark_that_does_not_do_what_it_says_gets_a_warning() {
    for (key, value) in
        [(PAUSED, "false"), ("metal3.io/paused", ""), ("inspect.metal3.io/disabled", "")]
    {
        let finding = format!("warn host-annotation-misread metadata.annotations[{key}]");
        annotated(key, value, None).finds(&[&finding]);
    }
    Case::create(host(json!({"metadata": {"labels": {PAUSED: ""}}})))
        .in_file()
        .finds(&[&format!("warn host-annotation-misread metadata.labels[{PAUSED}]")]);
    annotated(PAUSED, "true", None).is_clean();
}
