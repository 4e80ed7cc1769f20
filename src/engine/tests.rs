//! What the pipeline does for every kind, shown on a NodeConfig.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::testing::{Case, merged};
use super::{KINDS, definition_fault, definitions};
use crate::kinds::node_config::NODE_CONFIG;
use crate::kinds::node_config::tests::config;
use crate::policy::Json;

fn with_volumes(levels: &[&str]) -> Value {
    let volumes: Vec<_> = levels.iter().map(|level| json!({"level": level})).collect();
    config(json!({"host": {"raid": {"hardwareRAIDVolumes": volumes}}}))
}

fn level(verb: &str, index: usize) -> String {
    format!("{verb} host-raid spec.host.raid.hardwareRAIDVolumes[{index}].level")
}

#[test]
fn rule_names_are_kebab_case_and_unique() {
    let mut seen = HashMap::new();
    for rule in KINDS.iter().flat_map(super::Validator::rules) {
        assert!(crate::syntax::names::is_subdomain(&rule.name), "{}", rule.name);
        assert_eq!(*seen.entry(&rule.name).or_insert(rule), rule);
    }
}

#[test]
fn a_wrong_type_hides_no_other_finding() {
    let spec = json!({
        "bmc": {"address": 7, "bootMode": "BIOS"},
        "cloudInitCommands": ["true", null, {}],
        "ntp": [],
        "reprovision": 1.5,
    });
    Case::create(config(spec)).finds(&[
        "deny field-type spec.bmc.address",
        "deny boot-mode spec.bmc.bootMode",
        "deny field-type spec.cloudInitCommands[1]",
        "deny field-type spec.cloudInitCommands[2]",
        "deny field-type spec.ntp",
        "deny field-type spec.reprovision",
    ]);
}

#[test]
fn an_ill_typed_value_is_not_quoted() {
    let case = Case::create(config(json!({"bmc": {"password": 20_240_607}})));
    assert!(case.messages().contains("quote this value"));
    assert!(!case.messages().contains("20240607"));
}

#[test]
fn null_means_absent() {
    let mut object = config(json!({}));
    object["spec"]["files"] = Value::Null;
    object["spec"]["bmc"]["bootMode"] = Value::Null;
    Case::create(object.clone()).is_clean();
    assert_eq!(Case::create(object).stored().text("spec.bmc.bootMode"), "UEFI");
}

#[test]
fn nesting_is_limited() {
    let nested = |depth| (0..depth).fold(json!(1), |inner, _| json!({"a": inner}));
    let with = |depth| Case::create(merged(config(json!({})), json!({"status": nested(depth)})));
    with(63).is_clean();
    with(64).finds(&["deny nesting-depth status.a.a.a.a.a"]);
}

#[test]
fn an_inherited_error_is_forgiven_even_where_it_has_moved() {
    let from_bad = |levels| Case::update(with_volumes(&["9"]), with_volumes(levels));
    from_bad(&["1", "9"]).finds(&[&level("warn", 1)]);
    from_bad(&["8"]).finds(&[&level("deny", 0)]);
    from_bad(&["9", "9"]).finds(&[&level("warn", 0), &level("deny", 1)]);
}

#[test]
fn a_finalizer_comes_off_an_object_that_cannot_even_be_read() {
    let deleting = |finalizers: Value| {
        let metadata =
            json!({"deletionTimestamp": "2027-01-01T00:00:00Z", "finalizers": finalizers});
        merged(config(json!({"bmc": 7})), json!({"metadata": metadata}))
    };
    let case = Case::update(deleting(json!(["example.test/x"])), deleting(json!([])));
    case.is_clean();
    assert_eq!(case.stored(), deleting(json!([])));
}

#[test]
fn a_waiver_softens_only_waivable_rules() {
    let waiver =
        json!({"metadata": {"annotations": {"nodegate.io/waive": "caller-access, host-setting"}}});
    let case = Case::create(merged(with_volumes(&["9"]), waiver)).access(|_| Some(false));
    case.finds(&[&level("warn", 0), "deny caller-access spec.bmc.credentialsName"]);
    assert_eq!(case.verdict().waived, ["host-raid"]);
}

#[test]
fn findings_are_capped_without_hiding_an_error() {
    let old = with_volumes(&["9"; 150]);
    let verdict =
        Case::update(old.clone(), merged(old, json!({"spec": {"reprovision": -1}}))).verdict();
    assert_eq!((verdict.findings.len(), verdict.omitted), (100, 51));
    assert!(!verdict.allowed());
}

#[test]
fn an_installed_crd_must_have_every_field() {
    let mut crd =
        definitions().into_iter().find(|crd| crd.name() == NODE_CONFIG.to_string()).unwrap();
    assert_eq!(definition_fault(&NODE_CONFIG, &crd), None);
    let spec = &mut crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"];
    spec["properties"]["files"]["items"]["properties"]["contentFrom"].take();
    let fault = definition_fault(&NODE_CONFIG, &crd).unwrap();
    assert_eq!(fault, "the installed CRD lacks spec.files[0].contentFrom");
}
