//! What recipes say without a program. The modules below run the programs on `PATH`.

#[cfg(feature = "chart-tests")]
mod charts;
#[cfg(feature = "flux-tests")]
mod flux;
#[cfg(feature = "chart-tests")]
mod kustomizations;
#[cfg(feature = "chart-tests")]
mod published;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::*;
use crate::delivery::{Overlay, Release, Values};
use crate::manifest::helm;
use crate::manifest::kustomize::Kustomize;
use crate::manifest::repository::Repository;
use crate::syntax::document;

const CHART: &str = "{apiVersion: v2, name: site, version: 1.0.0}";

/// A checkout, beside a folder `../outside`.
struct Checkout {
    _folder: tempfile::TempDir,
    repository: Repository,
}

impl Checkout {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join("repo");
        fs::create_dir_all(root.join(".git")).unwrap();
        let checkout =
            Self { _folder: folder, repository: Repository::checkout_around(&root).unwrap() };
        checkout.write("../outside/private.yaml", &object("private"));
        files.iter().for_each(|(name, text)| checkout.write(name, text));
        checkout
    }

    fn path(&self, name: &str) -> PathBuf {
        self.repository.root().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn kustomization(&self, folder: &str, overlay: Option<&Overlay>) -> Box<dyn Recipe> {
        Kustomize::default().recipe(&self.path(folder), overlay, &self.repository)
    }

    fn chart(&self, path: &str, release: &Release) -> Box<dyn Recipe> {
        helm::local(&self.path(path), release, &self.repository)
    }

    fn shown(&self, path: &Path) -> String {
        path.strip_prefix(self.repository.root()).unwrap().display().to_string()
    }

    fn inputs(&self, recipe: &dyn Recipe) -> Vec<String> {
        let line = |input: &Input| format!("{} {:?}", self.shown(input.real()), input.role());
        recipe.inputs().into_iter().map(line).collect()
    }

    /// The objects, or else the cause and the way out.
    fn render(&self, recipe: &dyn Recipe, network: &Network) -> Result<Vec<Value>, String> {
        let text = recipe.render(&Workshop { repository: &self.repository, network });
        let explain =
            |it: Failure| format!("{}; {}", it.explain(&|path| self.shown(path)), it.way_out());
        text.map(|text| objects(&text)).map_err(explain)
    }
}

fn objects(text: &str) -> Vec<Value> {
    document::parse(text).into_iter().map(|document| document.unwrap().value).collect()
}

fn object(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n")
}

fn flux_overlay(edits: Value) -> Overlay {
    Overlay { edits: edits.as_object().unwrap().clone(), generates: true, ignored: Vec::new() }
}

/// What a real program prints.
#[cfg(any(feature = "chart-tests", feature = "flux-tests"))]
fn output_of(command: &mut std::process::Command) -> String {
    let output = command.output().unwrap_or_else(|_| panic!("install {:?}", command.get_program()));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_kustomization_names_every_file_on_which_it_depends() {
    let checkout = Checkout::with(&[
        (
            "site/kustomization.yaml",
            "resources: [../base]\npatches: [{path: ../p.yaml}]\ngenerators: [g.yaml]",
        ),
        ("site/g.yaml", "{apiVersion: builtin, kind: ConfigMapGenerator, files: [a=motd]}"),
        ("site/motd", ""),
        ("site/unused.yaml", ""),
        ("p.yaml", ""),
        ("base/kustomization.yaml", "resources: [a.yaml]"),
        ("base/a.yaml", ""),
    ]);
    let site = checkout.kustomization("site", None);
    let expected = [
        "site/kustomization.yaml Settings",
        "site/g.yaml Other",
        "p.yaml Patch",
        "base/kustomization.yaml Settings",
        "base/a.yaml Resource",
        "site/motd Other",
    ];
    assert_eq!(checkout.inputs(&*site), expected);
    assert_eq!(site.included(), [checkout.path("base")]);
    assert!(!site.is_plain() && !site.is_opaque() && !site.joins_names());
    assert!(checkout.kustomization("base", Some(&flux_overlay(json!({"patches": []})))).is_plain());
    assert!(
        !checkout.kustomization("base", Some(&flux_overlay(json!({"namespace": "a"})))).is_plain()
    );
}

#[test]
fn an_object_that_kustomize_leaves_out_makes_a_build_necessary() {
    let local = object("a") + "  annotations: {config.kubernetes.io/local-config: 'true'}";
    for (text, is_plain) in [(object("a"), true), (local, false)] {
        let files = [("a/kustomization.yaml", "resources: [a.yaml]"), ("a/a.yaml", &text)];
        assert_eq!(Checkout::with(&files).kustomization("a", None).is_plain(), is_plain);
    }
}

#[test]
fn names_are_joined_by_vars_and_by_delimiters_wherever_those_are_written() {
    let replacement = "{source: {options: {delimiter: '-'}}}";
    for (settings, joins) in [
        ("replacements: [{source: {kind: A}}]", false),
        (&format!("replacements: [{replacement}]"), true),
        ("replacements: [{path: r.yaml}]", true),
        ("transformers: [t.yaml]", true),
        ("vars: [{name: A}]", true),
    ] {
        let checkout = Checkout::with(&[
            ("a/kustomization.yaml", settings),
            ("a/r.yaml", replacement),
            ("a/t.yaml", "{apiVersion: builtin, replacements: [{path: r.yaml}]}"),
        ]);
        assert_eq!(checkout.kustomization("a", None).joins_names(), joins, "{settings}");
    }
}

#[test]
fn nothing_is_fetched_from_a_host_that_is_not_allowed() {
    let url = "https://a.example.test/b/c";
    let plugin = format!("{{apiVersion: builtin, kind: PatchTransformer, path: '{url}'}}");
    for settings in [
        format!("resources: ['{url}']"),
        format!("Reſources: ['{url}']"),
        format!("patches: [{{path: '{url}'}}]"),
        format!("configMapGenerator: [{{files: ['key={url}']}}]"),
        format!("openapi: {{path: '{url}'}}"),
        format!("helmCharts: [{{name: a, repo: '{url}'}}]"),
        format!("transformers: [\"{plugin}\"]"),
        "transformers: [plugins]".to_owned(),
    ] {
        let checkout = Checkout::with(&[
            ("a/kustomization.yaml", &settings),
            ("a/plugins/kustomization.yaml", "resources: [t.yaml]"),
            ("a/plugins/t.yaml", &plugin),
        ]);
        let recipe = checkout.kustomization("a", None);
        // A recipe that has missed the URL must not get as far as to fetch it.
        assert!(recipe.is_opaque() && recipe.remotes().len() == 1, "{settings}");
        let offline = "--offline forbids fetching from a.example.test; run without --offline";
        assert_eq!(checkout.render(&*recipe, &Network::Offline).unwrap_err(), offline);
        let other = Network::Only(["b.example.test".to_owned()].into());
        let why = checkout.render(&*recipe, &other).unwrap_err();
        assert!(why.contains("a.example.test, which the base commit does not use"), "{why}");
    }
    let settings = format!("commonAnnotations: {{path: '{url}'}}\npatches: [{{path: ''}}]");
    let checkout = Checkout::with(&[("a/kustomization.yaml", &settings)]);
    let recipe = checkout.kustomization("a", None);
    assert!(recipe.remotes().is_empty() && recipe.included().is_empty());
}

#[test]
fn settings_of_plug_ins_that_are_patched_may_fetch_anything() {
    let checkout = Checkout::with(&[
        ("a/kustomization.yaml", "transformers: [plugins]"),
        ("a/plugins/kustomization.yaml", "patches: [{patch: a}]"),
    ]);
    let why = checkout.render(&*checkout.kustomization("a", None), &Network::Offline).unwrap_err();
    assert!(why.starts_with("there is no telling from which host it fetches"), "{why}");
}

#[test]
fn a_kustomization_that_names_something_outside_is_not_built() {
    for settings in [
        "patches: [{path: ../../outside/private.yaml}]",
        "configMapGenerator: [{name: a, files: [a=../.git/config]}]",
        "secretGenerator: [{name: a, envs: [/outside]}]",
        "helmGlobals: {chartHome: ../..}\nhelmCharts: [{name: outside}]",
        "helmCharts: [{name: a, valuesFile: ../../outside/private.yaml}]",
        "generators: ['{kind: ksops, files: [../../outside/private.yaml]}']",
    ] {
        let checkout = Checkout::with(&[("a/kustomization.yaml", settings)]);
        let recipe = checkout.kustomization("a", None);
        assert_eq!(recipe.refused().len(), 1, "{settings}");
        let why = checkout.render(&*recipe, &Network::Offline).unwrap_err();
        assert!(why.starts_with("it names a path that may not be read"), "{why}");
    }
}

#[test]
fn a_generated_kustomization_lists_the_manifests_that_are_not_ignored() {
    let manifest = object("a");
    let names = ["a.yaml", "b.json", "old/c.yaml", "old/kept.yaml", "skip.yaml", ".github/d.yml"];
    let checkout = Checkout::with(&[
        (".sourceignore", "old/\n!kept.yaml"),
        ("site/values.yaml", "a: {kind: b}"),
        ("site/broken.yaml", "a: ["),
    ]);
    names.iter().for_each(|name| checkout.write(&format!("site/{name}"), &manifest));
    let overlay = Overlay { ignored: vec!["/site/skip.yaml".into()], ..flux_overlay(json!({})) };
    let expected = [
        ".sourceignore Other",
        "site/values.yaml Other",
        "site/a.yaml Resource",
        "site/broken.yaml Resource",
        "site/old/kept.yaml Resource",
    ];
    assert_eq!(checkout.inputs(&*checkout.kustomization("site", Some(&overlay))), expected);
    assert!(checkout.kustomization("site", Some(&Overlay::default())).is_opaque());
    assert!(checkout.kustomization("gone", Some(&overlay)).is_opaque());
}

#[test]
fn a_chart_names_its_files_and_fetches_only_the_dependencies_that_it_lacks() {
    let definition = "apiVersion: v2\nname: site\nversion: 1.0.0\ndependencies:
- {name: near, repository: 'file://../near'}
- {name: held, repository: 'https://a.example.test'}
- {name: far, repository: 'oci://B.example.test:5000/charts'}";
    let checkout = Checkout::with(&[
        ("site/Chart.yaml", definition),
        ("site/values.yaml", ""),
        ("site/templates/a.yaml", ""),
        ("site/charts/held-1.0.0-rc-1.tgz", ""),
        ("near/Chart.yaml", "{name: near, type: library}"),
        ("prod.yaml", ""),
    ]);
    let values = vec![Values::InChart { path: "../prod.yaml".into(), is_optional: false }];
    let site = checkout.chart("site", &Release { values, ..Release::default() });
    let expected = [
        "prod.yaml Settings",
        "site/Chart.yaml Other",
        "site/values.yaml Settings",
        "site/charts/held-1.0.0-rc-1.tgz Other",
        "site/templates/a.yaml Template",
        "near/Chart.yaml Other",
    ];
    assert_eq!(checkout.inputs(&*site), expected);
    assert_eq!(site.remotes(), [&Remote { host: "b.example.test".into(), name: "far".into() }]);
    assert_eq!(site.included(), [checkout.path("near")]);
    assert!(site.is_opaque() && !site.is_fragment());
    let near = checkout.chart("near", &Release::default());
    assert!(!near.is_opaque() && near.is_fragment());
}

#[test]
fn a_chart_that_leads_outside_or_in_a_circle_is_not_rendered() {
    let depending =
        |path| format!("{{name: a, dependencies: [{{name: b, repository: 'file://{path}'}}]}}");
    let checkout = Checkout::with(&[
        ("link/Chart.yaml", CHART),
        ("plain/Chart.yaml", CHART),
        ("dependency/Chart.yaml", &depending("../../outside")),
        ("circle/Chart.yaml", &depending(".")),
    ]);
    symlink(checkout.path("../outside/private.yaml"), checkout.path("link/a")).unwrap();
    let values =
        vec![Values::InChart { path: "../../outside/private.yaml".into(), is_optional: true }];
    for (chart, release, expected) in [
        ("link", Release::default(), "may not be read"),
        ("dependency", Release::default(), "may not be read"),
        ("plain", Release { values, ..Release::default() }, "may not be read"),
        ("circle", Release::default(), "lead in a circle"),
    ] {
        let why =
            checkout.render(&*checkout.chart(chart, &release), &Network::Offline).unwrap_err();
        assert!(why.contains(expected), "{chart}: {why}");
    }
}

#[test]
fn a_published_chart_has_a_name_even_if_it_cannot_be_fetched() {
    let checkout = Checkout::with(&[]);
    for (url, name, host, expected) in [
        ("", "a", "", "repository is not in view"),
        ("s3://a.example.test", "a", "", "has no HTTP or OCI URL"),
        ("https://a.example.test", "--help", "", "name is not valid"),
        ("a.example.test/charts", "a", "a.example.test", "--offline forbids"),
    ] {
        let recipe = helm::published(url, name, "", &Release::default());
        assert_eq!(recipe.remotes(), [&Remote { host: host.into(), name: name.into() }]);
        let why = checkout.render(&*recipe, &Network::Offline).unwrap_err();
        assert!(why.contains(expected), "{why}");
    }
}

#[test]
fn only_the_heading_of_a_document_names_its_template() {
    assert_eq!(
        helm::template_of("---\n# Source: a/templates/b.yaml\na: b"),
        Some("a/templates/b.yaml")
    );
    assert_eq!(helm::template_of("a: b\n# Source: c"), None);
}
