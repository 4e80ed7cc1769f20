//! What is checked in place of the API server.

use serde_json::{Value, json};

use super::decode;
use crate::config::Config;
use crate::engine::examples::{self, Patch};
use crate::engine::testing::{Case, merged, summary};
use crate::engine::{KINDS, Verdict, definitions};
use crate::policy::{Caller, Kind, Origin, Profile, Resource, Shape};

const TEMPLATE: &str = "TinkerbellMachineTemplate";
const MACHINE: &str = "spec.template.spec";

/// A good object of `kind`, patched as in an example.
fn object(kind: &str, patch: Value) -> Value {
    let validator = KINDS.iter().find(|validator| validator.profile.resource.kind == kind).unwrap();
    let patch: Patch = serde_json::from_value(patch).unwrap();
    patch.apply(&examples::of(validator).unwrap().base)
}

fn offline(kind: &str, patch: Value) -> Case {
    let caller = Caller::strict(Origin::File);
    Case::create(object(kind, patch)).offline().caller(caller)
}

#[test]
fn a_template_is_held_to_its_crd_only_offline() {
    let mode = |mode| json!({"bootOptions": {"bootMode": mode}});
    let action = |action| {
        let custom = json!({"preparingActions": [action]});
        json!({"bootOptions": {"bootMode": "customboot", "custombootConfig": custom}})
    };
    let weight = |weight: Value| {
        let term = json!({"weight": weight, "hardwareAffinityTerm": {"labelSelector": {}}});
        json!({"hardwareAffinity": {"preferred": [term]}})
    };
    let (first, power) = ("bootOptions.custombootConfig.preparingActions[0]", "powerAction");
    let heaviest = "hardwareAffinity.preferred[0].weight";
    for (machine, verb, field) in [
        (mode("pxe"), "deny", "bootOptions.bootMode"),
        (mode("none"), "warn", "bootOptions.bootMode"),
        (json!({"providerID": ""}), "warn", "providerID"),
        (action(json!({power: "On"})), "deny", &format!("{first}.{power}")),
        (action(json!({power: "on", "bootDevice": {"device": "pxe"}})), "deny", first),
        (weight(json!(0)), "deny", heaviest),
        (weight(json!(101)), "deny", heaviest),
        (weight(Value::Null), "deny", heaviest),
    ] {
        let patch = json!({MACHINE: machine});
        Case::create(object(TEMPLATE, patch.clone())).offline().is_clean();
        offline(TEMPLATE, patch).finds(&[&format!("{verb} upstream-schema {MACHINE}.{field}")]);
    }
    for good in [weight(json!(1)), weight(json!(100)), action(json!({"virtualMediaAction": {}}))] {
        offline(TEMPLATE, json!({MACHINE: good})).is_clean();
    }
    offline(TEMPLATE, json!({MACHINE: null})).finds(&["deny upstream-schema spec.template.spec"]);
}

#[test]
fn the_schema_repeats_a_rule_only_if_that_is_waived() {
    let kind = "ClusterDeployment";
    offline(kind, json!({"spec.powerState": "Off"})).finds(&["deny power-state spec.powerState"]);
    let waiver = json!({"nodegate.io/waive": "power-state"});
    offline(kind, json!({"spec.powerState": "Off", "metadata.annotations": waiver}))
        .finds(&["deny upstream-schema spec.powerState", "warn power-state spec.powerState"]);
}

#[test]
fn keys_that_we_do_not_read_can_be_required() {
    offline(
        "ClusterDeployment",
        json!({"spec.baseDomain": null, "spec.platform.aws.region": null}),
    )
    .finds(&[
        "deny upstream-schema spec.baseDomain",
        "deny upstream-schema spec.platform.aws.region",
    ]);
}

#[test]
fn unknown_fields_of_other_projects_only_warn() {
    offline(TEMPLATE, json!({MACHINE: {"ipamPoolRef": {}}}))
        .finds(&["warn unknown-field spec.template.spec.ipamPoolRef"]);

    let misspelt = offline("ClusterDeployment", json!({"spec.hibernateAftre": "8h"}));
    misspelt.finds(&["warn unknown-field spec.hibernateAftre"]);
    assert!(misspelt.messages().contains("did you mean hibernateAfter?"));
    let real = json!({
        "spec": {"installAttemptsLimit": 1, "provisioning": {}},
        "spec.platform.aws.credentialsAssumeRole": {"roleARN": "arn:aws:iam::1:role/a"},
        "spec.clusterMetadata": {"adminPasswordSecretRef": {}, "platform": {"aws": {}}},
    });
    offline("ClusterDeployment", real).is_clean();
}

/// A KubeadmConfig in a file, in exactly this API version.
fn bootstrap(version: &str, spec: Value) -> Case {
    let version = format!("bootstrap.cluster.x-k8s.io/{version}");
    let config = json!({"apiVersion": version, "kind": "KubeadmConfig", "metadata": {"name": "a"}});
    Case::create(merged(config, json!({"spec": spec}))).in_this_version_only().in_file()
}

#[test]
fn empty_values_are_refused_only_where_no_webhook_drops_them() {
    let empty = json!({"preKubeadmCommands": [], "ntp": {}});
    bootstrap("v1beta1", empty.clone()).is_clean();
    bootstrap("v1beta2", empty)
        .finds(&["deny upstream-schema spec.ntp", "deny upstream-schema spec.preKubeadmCommands"]);
    bootstrap("v1beta2", json!({"verbosity": 1, "format": "${FORMAT}"})).is_clean();
    bootstrap("v1beta2", json!({"format": "bottlerocket"})).is_clean();
}

#[test]
fn a_field_in_the_wrong_place_is_told_its_place() {
    let arguments =
        json!({"nodeRegistration": {"kubeletExtraArgs": [{"name": "v", "value": "2"}]}});
    let deep = json!({"joinConfiguration": merged(arguments, json!({"imageTag": "1"}))});
    let user = json!({"users": [{"name": "ops", "verbosity": 1}]});
    for (spec, rule, field, words) in [
        (
            json!({"useExperimentalRetryJoin": true}),
            "field-misplaced",
            "useExperimentalRetryJoin",
            "other API version",
        ),
        (json!({"servers": ["a"]}), "field-misplaced", "servers", "belongs under ntp"),
        (user, "field-misplaced", "users[0].verbosity", "one level further up"),
        (
            json!({"dataDir": "/a"}),
            "unknown-field",
            "dataDir",
            "under spec.clusterConfiguration.etcd.local",
        ),
        (json!({"verbosty": 1}), "unknown-field", "verbosty", "did you mean verbosity?"),
        (deep, "unknown-field", "joinConfiguration.imageTag", "is not a known field"),
    ] {
        let case = bootstrap("v1beta2", spec);
        case.finds(&[&format!("warn {rule} spec.{field}")]);
        assert!(case.messages().contains(words), "{}", case.messages());
        case.caller(Caller::strict(Origin::Stored)).is_clean();
    }
    bootstrap("v1beta2", json!({"verbosity": 1, "${KEY}": 1})).is_clean();
}

#[test]
fn a_kind_without_a_crd_schema_is_told_only_of_near_misses() {
    let kind = "MachineDeployment";
    offline(kind, json!({"spec.minReadySeconds": 1})).is_clean();
    offline(kind, json!({"spec.replica": 1})).finds(&["warn unknown-field spec.replica"]);
}

#[test]
fn a_secret_block_is_held_to_the_crd_without_giving_away_a_name() {
    let instance = json!({"crypted_root_password": "a", "Hunter2": "b"});
    let messages = offline("Hardware", json!({"spec.metadata.instance": instance})).messages();
    assert!(messages.contains("spec.metadata.instance[***]"), "{messages}");
}

#[test]
fn a_value_that_fits_the_shape_but_not_the_type_makes_the_spec_unreadable() {
    #[derive(Default, serde::Deserialize, schemars::JsonSchema)]
    struct Rack {
        units: u8,
    }
    impl Kind for Rack {
        const PROFILE: Profile = Profile::of(
            crate::policy::Project::Metal3,
            Resource::new("example.test", "v1", "Rack", "racks"),
        );
    }
    let read = |units: u32| {
        let rack = json!({"spec": {"units": units}});
        let decoded =
            decode::<Rack>(&rack, &Shape::of::<Rack>(), &Rack::PROFILE, Caller::default());
        let verdict = Verdict::new(decoded.findings.into_vec(), &rack, &Config::default());
        (decoded.object.spec.units, summary(&verdict))
    };
    assert_eq!(read(42), (42, vec![]));
    assert_eq!(read(420), (0, vec!["deny field-type spec".to_owned()]));
}

#[test]
fn metadata_is_checked_for_every_kind() {
    let written = KINDS.iter().filter(|validator| validator.profile.admission.reviews_writes());
    for kind in written.map(|validator| validator.profile.resource.kind) {
        let with = |metadata| offline(kind, json!({"metadata": metadata}));
        with(json!({"name": null})).finds(&["deny metadata-name metadata.name"]);
        with(json!({"labels": {"rack": 1}, "annotations": {"on": true}})).finds(&[
            "deny field-type metadata.labels[rack]",
            "deny field-type metadata.annotations[on]",
        ]);
    }
    let with = |metadata| offline("NodeConfig", json!({"metadata": metadata}));
    with(json!({"name": null, "generateName": "worker-"})).is_clean();
    with(json!({"annotations": {"Example.test/Note": "any text"}})).is_clean();
    with(json!({"name": 7})).finds(&["deny field-type metadata.name"]);
    with(json!({"generateName": "W-", "namespace": "a.b"})).finds(&[
        "deny metadata-name metadata.generateName",
        "deny metadata-name metadata.namespace",
    ]);
    with(json!({"lables": {}})).finds(&["deny unknown-field metadata.lables"]);
    with(json!({"annotations": {"a b": ""}}))
        .finds(&["deny metadata-label metadata.annotations[a b]"]);
}

#[test]
fn our_own_crds_have_no_limits() {
    let crds = json!(definitions()).to_string();
    for keyword in ["enum", "required", "minimum", "maxLength", "maxProperties"] {
        assert!(!crds.contains(&format!("\"{keyword}\":")), "{keyword}");
    }
}
