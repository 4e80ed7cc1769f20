//! Charts of the repository, rendered by the real helm.

use std::process::Command;

use super::*;
use crate::policy::Json;

const MACHINES: &str =
    "apiVersion: cluster.x-k8s.io/v1beta1\nkind: MachineDeployment\nmetadata:\n  name: a\n";

fn chart_of(template: &str) -> Checkout {
    Checkout::with(&[("site/Chart.yaml", CHART), ("site/templates/a.yaml", template)])
}

fn render(checkout: &Checkout, release: &Release) -> Result<Vec<Value>, String> {
    checkout.render(&*checkout.chart("site", release), &Network::Offline)
}

#[test]
fn later_values_override_earlier_ones_in_a_folder_and_in_an_archive() {
    let checkout = chart_of(
        &(object("{{ .Release.Name }}.{{ .Release.Namespace }}") + "data: {{ toJson .Values }}"),
    );
    checkout.write("site/values.yaml", "{a: chart, b: chart}");
    checkout.write("site/prod.yaml", "{b: prod, c: prod}");
    output_of(Command::new("helm").args(["package", "site"]).current_dir(checkout.path("")));
    let values = vec![
        Values::InChart { path: "./prod.yaml".into(), is_optional: false },
        Values::InChart { path: "absent.yaml".into(), is_optional: true },
        Values::Document(json!({"c": "inline", "d": "inline", "e": "inline"})),
        Values::Set("e=2".into()),
        Values::SetString("f=3".into()),
    ];
    let release =
        Release { name: "east".into(), namespace: "n".into(), values, ..Release::default() };
    for path in ["site", "site-1.0.0.tgz"] {
        let built = checkout.render(&*checkout.chart(path, &release), &Network::Offline).unwrap();
        let data =
            json!({"a": "chart", "b": "prod", "c": "inline", "d": "inline", "e": 2, "f": "3"});
        assert_eq!((built[0].name(), &built[0]["data"]), ("east.n", &data));
    }
    let values = vec![Values::InChart { path: "absent.yaml".into(), is_optional: false }];
    let why = render(&checkout, &Release { values, ..release }).unwrap_err();
    assert!(why.starts_with("a values file is missing"), "{why}");
}

#[test]
fn a_dependency_in_the_repository_gives_what_helm_builds() {
    let definition = "apiVersion: v2\nname: site\nversion: 1.0.0\ndependencies:
- {name: pool, version: 1.x, repository: 'file://../pool', alias: east}
- {name: pool, version: 1.x, repository: 'file://../pool', alias: west}";
    let checkout = Checkout::with(&[
        ("site/Chart.yaml", definition),
        ("site/.helmignore", "ignored.yaml"),
        ("site/templates/ignored.yaml", &object("ignored")),
        ("pool/Chart.yaml", "{apiVersion: v2, name: pool, version: 1.2.0}"),
        ("pool/templates/a.yaml", &object("{{ .Chart.Name }}")),
    ]);
    let ours = render(&checkout, &Release::default()).unwrap();
    let helm = |args: &[&str]| {
        output_of(Command::new("helm").args(args).current_dir(checkout.path("site")))
    };
    helm(&["dependency", "build", "--skip-refresh"]);
    assert_eq!((ours.len(), &ours), (2, &objects(&helm(&["template", "."]))));
    assert_eq!(render(&checkout, &Release::default()).unwrap(), ours);
}

#[test]
fn hooks_are_left_out_unless_they_may_be_machines_and_post_renderers_apply() {
    let hook = "  annotations: {helm.sh/hook: pre-install}\n---\n";
    let checkout = chart_of(&format!("{}{hook}{MACHINES}{hook}{}", object("hook"), object("b")));
    let recipe = checkout.chart("site", &Release::default());
    let text =
        recipe.render(&Workshop { repository: &checkout.repository, network: &Network::Offline });
    assert_eq!(helm::template_of(&text.unwrap()), Some("site/templates/a.yaml"));

    let renderer = |settings: Value| settings.as_object().unwrap().clone();
    let post_renderers =
        vec![renderer(json!({"namePrefix": "x-"})), renderer(json!({"namePrefix": "y-"}))];
    let built = render(&checkout, &Release { post_renderers, ..Release::default() }).unwrap();
    assert_eq!(Vec::from_iter(built.iter().map(Json::name)), ["y-x-b", "y-x-a"]);

    let post_renderers = vec![renderer(json!({"transformers": ["a"]}))];
    let why = render(&checkout, &Release { post_renderers, ..Release::default() }).unwrap_err();
    assert!(why.starts_with("a post-renderer names a plug-in or a URL"), "{why}");
}

#[test]
fn a_version_of_kubernetes_is_found_that_the_chart_allows() {
    let checkout = chart_of(&object("v{{ .Capabilities.KubeVersion.Minor }}"));
    checkout.write(
        "site/Chart.yaml",
        "{apiVersion: v2, name: a, version: 1.0.0, kubeVersion: <1.33.0}",
    );
    assert_eq!(render(&checkout, &Release::default()).unwrap()[0].name(), "v32");
    let release = Release { kubernetes_version: Some("1.33.1".into()), ..Release::default() };
    assert!(render(&checkout, &release).unwrap_err().contains("does not allow that version"));
}

#[test]
fn helm_takes_no_option_and_no_schema_from_the_repository_and_is_never_quoted() {
    let checkout = chart_of(&object("{{ if .Values.a }}{{ fail .Values.a }}{{ end }}a"));
    checkout.write("../outside/schema.json", "false");
    let schema =
        json!({"$ref": format!("file://{}", checkout.path("../outside/schema.json").display())});
    checkout.write("site/values.schema.json", &schema.to_string());
    assert_eq!(render(&checkout, &Release::default()).unwrap().len(), 1);
    let bare = Command::new("helm").arg("template").arg(checkout.path("site")).output().unwrap();
    assert!(!bare.status.success());

    let why =
        render(&checkout, &Release { name: "--help".into(), ..Release::default() }).unwrap_err();
    assert!(why.starts_with("the name of the release is not valid"), "{why}");
    let values = vec![Values::Set("a=hunter2".into())];
    let expected = "the chart refuses its values, or lacks one that it requires; \
                    run `helm template` on it for the details";
    assert_eq!(render(&checkout, &Release { values, ..Release::default() }).unwrap_err(), expected);
}

#[test]
fn machines_that_depend_on_the_cluster_or_on_chance_are_not_foretold() {
    let helpers =
        "{{- define \"day\" }}{{ now | date \"02\" }}{{ end }}\n{{ define \"plain\" }}a{{ end }}";
    let password = object("b") + "data: {a: {{ randAlphaNum 8 | quote }}}";
    for (template, uses) in [
        (
            format!("{{{{ if lookup \"v1\" \"Node\" \"\" \"a\" }}}}\n{MACHINES}{{{{ end }}}}"),
            Some("lookup"),
        ),
        (format!("{MACHINES}a: {{{{ include \"day\" . }}}}"), Some("now")),
        (format!("{MACHINES}a: {{{{ include (print \"d\" \"ay\") . }}}}"), Some("now")),
        (format!("{MACHINES}a: {{{{ tpl .Values.a . }}}}"), Some("uuidv4")),
        (format!("{MACHINES}a: {{{{ $.Release.Revision }}}}"), Some(".Release.Revision")),
        (
            format!(
                "{MACHINES}now: {{{{ include \"plain\" . }}}}{{{{/* now */}}}}{{{{ \"now\" }}}}"
            ),
            None,
        ),
    ] {
        let checkout = chart_of(&template);
        checkout.write("site/templates/_helpers.tpl", helpers);
        checkout.write("site/templates/b.yaml", &password);
        if uses != Some("now") {
            checkout.write("site/values.yaml", "a: '{{ uuidv4 }}'");
        }
        output_of(Command::new("helm").args(["package", "site"]).current_dir(checkout.path("")));
        for path in ["site", "site-1.0.0.tgz"] {
            let outcome =
                checkout.render(&*checkout.chart(path, &Release::default()), &Network::Offline);
            let cause = outcome.err().map(|why| why.split(',').next().unwrap().to_owned());
            assert_eq!(cause, uses.map(|it| format!("templates/a.yaml uses {it}")), "{template}");
        }
    }
}
