use super::*;
use crate::syntax::envsubst::plain_text;

/// A set with one generator, whose Applications have this name.
fn delivery(generator: Value, name: &str, more: Value, world: &World) -> Delivery {
    let source = json!({"repoURL": URL, "path": "base"});
    let template = json!({"metadata": {"name": name}, "spec": {"source": source}});
    let spec = merged(json!({"generators": [generator], "template": template}), more);
    of(&object("argoproj.io/v1alpha1", "ApplicationSet", "sites", spec), world).unwrap()
}

fn applications(delivery: Delivery) -> Vec<Value> {
    match only(delivery) {
        Content::Objects(objects) => objects,
        other => panic!("{other:?}"),
    }
}

/// A template with `{{.` is one of Go.
fn names(generator: Value, name: &str, world: &World) -> Vec<String> {
    let made =
        applications(delivery(generator, name, json!({"goTemplate": name.contains("{{.")}), world));
    made.iter().map(|it| it["metadata"]["name"].as_str().unwrap().to_owned()).collect()
}

fn list(elements: Value) -> Value {
    json!({"list": {"elements": elements}})
}

fn git(settings: Value) -> Value {
    json!({"git": merged(json!({"repoURL": URL}), settings)})
}

fn sites() -> World {
    World::default().with_files(&[
        ("sites/.hidden/a.yaml", ""),
        ("sites/Edge_1/site.yaml", "{size: 3, pools: [{id: a}, {id: b}]}"),
        ("sites/old/deep/site.yaml", "[{size: 1, pools: []}, {size: 2, pools: []}]"),
    ])
}

#[test]
fn a_list_is_filtered_by_its_selector() {
    let mut generator = list(json!([{"a": "x", "values": {"b": "/1"}}, {"a": "y"}]));
    generator["list"]["elementsYaml"] = json!("- a: z");
    let world = World::default();
    assert_eq!(
        names(generator.clone(), "{{ a }}{{values.b}}", &world),
        ["x/1", "y{{values.b}}", "z{{values.b}}"]
    );
    generator["selector"] = json!({"matchLabels": {"values.b": "/1"}});
    assert_eq!(names(generator, "{{.a | upper}}", &world), ["X"]);
}

#[test]
fn git_gives_folders() {
    let all = json!({"path": "sites/*"});
    let both = git(json!({"directories": [all], "values": {"v": "{{path[0]}}"}}));
    assert_eq!(
        names(both, "{{values.v}}-{{path.basenameNormalized}}", &sites()),
        ["sites-edge-1", "sites-old"]
    );
    let one = git(
        json!({"directories": [{"path": "*/old", "exclude": true}, all], "pathParamPrefix": "p"}),
    );
    assert_eq!(names(one, "{{.p.path.path}}", &sites()), ["sites/Edge_1"]);
}

#[test]
fn git_gives_what_files_hold() {
    let files = |path| git(json!({"files": [{"path": path}]}));
    assert_eq!(
        names(files("sites/*/site.yaml"), "{{path.basename}}-{{size}}", &sites()),
        ["Edge_1-3", "deep-1", "deep-2"]
    );
    assert_eq!(
        names(files("sites/Edge_1/site.yaml"), "{{pools.1.id}}-{{path.filename}}", &sites()),
        ["b-site.yaml"]
    );
}

#[test]
fn the_second_generator_of_a_matrix_uses_the_first() {
    let files = git(json!({"files": [{"path": "sites/**/site.yaml"}]}));
    let pools = json!({"list": {"elementsYaml": "{{ .pools | toJson }}"}});
    let matrix = json!({"matrix": {"generators": [files, pools]}});
    assert_eq!(names(matrix, "{{.size}}{{.id}}", &sites()), ["3a", "3b"]);
}

#[test]
fn a_merge_overrides_the_sets_of_its_first_generator() {
    let base = list(json!([{"k": "a", "v": "1"}, {"k": "b", "v": "1"}]));
    let over = list(json!([{"k": "b", "v": "2"}, {"k": "c", "v": "2"}]));
    let merge = json!({"merge": {"mergeKeys": ["k"], "generators": [base, over]}});
    assert_eq!(names(merge, "{{k}}{{v}}", &World::default()), ["a1", "b2"]);
}

#[test]
fn templates_and_the_patch_make_the_application() {
    let own = json!({"spec": {"source": {"repoURL": "", "path": "{{.a}}"}}});
    let generator = json!({"list": {"elements": [{"a": "x"}], "template": own}});
    let patch = "spec:\n  syncPolicy: {automated: {prune: {{ eq .a \"x\" }} } }";
    let made = |more| {
        let more = merged(json!({"goTemplate": true, "templatePatch": patch}), more);
        delivery(generator.clone(), "a", more, &World::default())
    };
    let child = |set| of(&applications(set)[0], &World::default()).unwrap();
    let usual = child(made(json!({})));
    assert!(made(json!({})).handling.prunes && usual.handling.prunes && usual.handling.cascades);
    assert_eq!(folder_of(only(usual)).1, "x");
    let policy = json!({"preserveResourcesOnDeletion": true, "applicationsSync": "create-update"});
    let careful = made(json!({"syncPolicy": policy}));
    assert!(!careful.handling.prunes && !child(careful).handling.cascades);
}

#[test]
fn clusters_come_from_their_secrets() {
    let labels = json!({"argocd.argoproj.io/secret-type": "cluster", "tier": "edge"});
    let members = json!({"metadata": {"labels": labels}, "stringData": {"name": "A_1"}});
    let world = World::default().with(holder("Secret", "a", members));
    assert_eq!(names(json!({"clusters": {}}), "{{nameNormalized}}", &world), ["a-1", "in-cluster"]);
    let selected = json!({"clusters": {"selector": {"matchLabels": {"tier": "edge"}}}});
    assert_eq!(names(selected, "{{.metadata.labels.tier}}", &world), ["edge"]);
}

#[test]
fn one_unknown_cluster_stands_for_those_that_are_not_in_view() {
    let world = World::default();
    let tier = |it| json!({"clusters": {"selector": {"matchLabels": {"tier": it}}}});
    let name = r#"{{.name}}-{{index .metadata.labels "zone"}}"#;
    let [one, other] = ["a", "b"].map(|it| names(tier(it), name, &world).join(" "));
    assert_ne!(one, other);
    assert_eq!(plain_text(&one), "${CLUSTER_NAME}-${CLUSTER_ZONE}");
    let by_name = json!({"template": {"spec": {"source": {"path": "sites/{{name}}/base"}}}});
    assert_eq!(unknown(only(delivery(tier("a"), "a", by_name, &world))).1.unwrap(), "sites");
    let mut branching =
        delivery(tier("a"), "{{ if .name }}a{{ end }}", json!({"goTemplate": true}), &world);
    assert_eq!(
        unknown(branching.contents.remove(1)).0,
        "it chooses by clusters that are not in view"
    );
}

#[test]
fn what_cannot_be_generated_is_unknown() {
    let many = list(Value::from_iter((0..101).map(|_| json!({}))));
    let twice =
        json!({"matrix": {"generators": [list(json!([{"a": "1"}])), list(json!([{"a": "2"}]))]}});
    for (generator, why) in [
        (json!({"pullRequest": {}}), "it uses the generator pullRequest"),
        (json!({"matrix": {"generators": [many, many]}}), "it generates over 10,000 Applications"),
        (twice, "the generators of its matrix give one parameter two values"),
    ] {
        let content = only(delivery(generator, "a", json!({}), &World::default()));
        assert_eq!(unknown(content), (why.into(), Some("base".into())));
    }
    let strict = json!({"goTemplate": true, "goTemplateOptions": ["missingkey=error"]});
    let (why, _) =
        unknown(only(delivery(list(json!([{"a": "1"}])), "{{.b}}", strict, &World::default())));
    assert!(why.contains("template fails"), "{why}");
}
