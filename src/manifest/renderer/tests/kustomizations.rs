//! Builds with the real kubectl, which needs helm for some of them.

use std::process::Command;

use super::*;
use crate::policy::Json;

fn build(checkout: &Checkout) -> Result<Vec<Value>, String> {
    checkout.render(&*checkout.kustomization("site", None), &Network::Offline)
}

#[test]
fn files_elsewhere_in_the_repository_are_read_as_without_the_restrictor() {
    let settings = "resources: [../shared/a.yaml]\npatches: [{path: ../shared/patch.yaml}]
configMapGenerator:
- {name: b, files: [../shared/motd, key=../shared/motd], envs: [../shared/env], literals: [c=../shared/motd]}";
    let checkout = Checkout::with(&[
        ("site/kustomization.yaml", settings),
        ("shared/a.yaml", &object("a")),
        ("shared/patch.yaml", &(object("a") + "data: {a: b}")),
        ("shared/motd", "welcome"),
        ("shared/env", "A=b"),
    ]);
    let mut kubectl = Command::new("kubectl");
    kubectl
        .args(["kustomize", "--load-restrictor=LoadRestrictionsNone"])
        .arg(checkout.path("site"));
    assert_eq!(build(&checkout).unwrap(), objects(&output_of(&mut kubectl)));
}

#[test]
fn the_settings_of_a_plug_in_lead_to_no_file_outside() {
    let checkout = Checkout::with(&[("site/kustomization.yaml", "generators: [g.yaml]")]);
    let outside = checkout.path("../outside/private.yaml");
    for name in [outside.display().to_string(), format!("../../../../../..{}", outside.display())] {
        let settings = "apiVersion: builtin\nkind: ConfigMapGenerator\nmetadata: {name: a}";
        checkout.write("site/g.yaml", &format!("{settings}\nfiles: ['{name}']"));
        let why = build(&checkout).unwrap_err();
        assert!(why.contains("names a file outside its own folder"), "{why}");
    }
}

#[test]
fn encrypted_files_and_their_generators_do_not_stop_a_build() {
    let sealed = "ENC[AES256_GCM,data:ab/c=,iv:d/e=,tag:f/g==,type:str]";
    let secret = |name| {
        format!(
            "apiVersion: v1\nkind: Secret\nmetadata: {{name: {name}}}\ndata:\n  a: {sealed}\nsops: {{version: 3.9.0}}\n"
        )
    };
    let checkout = Checkout::with(&[
        ("site/kustomization.yaml", "namespace: east\nresources: [a.yaml]\ngenerators: [g.yaml]"),
        ("site/a.yaml", &secret("a")),
        (
            "site/whole.yaml",
            &format!("apiVersion: {sealed}\nkind: {sealed}\nmetadata:\n  name: {sealed}\n"),
        ),
        ("site/g.yaml", "{apiVersion: viaduct.ai/v1, kind: ksops, files: [b.yaml, c.yaml]}"),
        ("site/b.yaml", &secret("b")),
        ("site/c.yaml", &object("c")),
    ]);
    let mut names = Vec::from_iter(build(&checkout).unwrap().iter().map(|it| it.name().to_owned()));
    names.sort();
    assert_eq!(names, ["a", "c"]);
    assert!(
        checkout
            .inputs(&*checkout.kustomization("site", None))
            .contains(&"site/b.yaml Other".into())
    );

    // An object whose kind is encrypted may be anything.
    checkout.write("site/kustomization.yaml", "namespace: east\nresources: [whole.yaml]");
    assert!(build(&checkout).unwrap_err().starts_with("an object's kind or name is encrypted"));
}

#[test]
fn an_encrypted_file_may_be_merged_into_a_resource() {
    let merged = "apiVersion: v1\nkind: ConfigMap\ndata: {b: generated}
metadata: {name: a, annotations: {kustomize.config.k8s.io/behavior: merge}}";
    let checkout = Checkout::with(&[
        ("site/kustomization.yaml", "resources: [a.yaml]\ngenerators: [g.yaml]"),
        ("site/a.yaml", &(object("a") + "data: {a: listed, b: listed}")),
        ("site/g.yaml", "{apiVersion: viaduct.ai/v1, kind: ksops, files: [b.yaml]}"),
        ("site/b.yaml", merged),
    ]);
    let data = || Vec::from_iter(build(&checkout).unwrap().iter().map(|it| it["data"].clone()));
    assert_eq!(data(), [json!({"a": "listed", "b": "generated"})]);

    checkout.write("site/b.yaml", &merged.replace("merge", "replace"));
    assert_eq!(data(), [json!({"b": "generated"})]);

    checkout.write("site/b.yaml", &merged.replace("merge", "create"));
    assert_eq!(
        build(&checkout).unwrap_err().split(';').next(),
        Some("it has the same object twice")
    );
}

#[test]
fn helm_charts_are_rendered_with_their_values_and_then_changed() {
    let template = object("{{ .Release.Name }}") + "data: {{ toJson .Values }}";
    let checkout = Checkout::with(&[
        ("charts/site/Chart.yaml", CHART),
        ("charts/site/values.yaml", "{a: chart, b: chart, c: chart, d: chart}"),
        ("charts/site/templates/a.yaml", &template),
        ("site/file.yaml", "{a: file, b: file}"),
        ("site/more.yaml", "{d: more}"),
    ]);
    for (merge, expected) in [
        ("override", json!({"a": "file", "b": "inline", "c": "inline", "d": "more"})),
        ("merge", json!({"a": "file", "b": "file", "c": "inline", "d": "more"})),
        ("replace", json!({"a": "chart", "b": "inline", "c": "inline", "d": "more"})),
    ] {
        let chart = json!({
            "name": "site", "releaseName": "east", "valuesFile": "file.yaml", "valuesMerge": merge,
            "valuesInline": {"b": "inline", "c": "inline"}, "additionalValuesFiles": ["more.yaml"],
        });
        let settings = json!({"namePrefix": "x-", "helmGlobals": {"chartHome": "../charts"}, "helmCharts": [chart]});
        checkout.write("site/kustomization.yaml", &settings.to_string());
        let built = build(&checkout).unwrap();
        assert_eq!((built[0].name(), &built[0]["data"]), ("x-east", &expected), "{merge}");
    }
    let recipe = checkout.kustomization("site", None);
    assert_eq!(recipe.included(), [checkout.path("charts/site")]);
    assert!(recipe.joins_names() && !recipe.is_opaque());
}
