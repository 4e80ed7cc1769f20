//! A cause and a finding point at the line that a person would edit.

use std::fs;

use serde_json::Value;

use super::repository::Edit::*;
use super::repository::{Edit, PLAN, Repository};
use super::sites::kustomize::folder;
use super::{files, flux, stack};

const CHECK: &[&str] = &["check", ".", "--offline"];

/// The file, and the number of the first line in it that holds `text`.
fn place_of(repository: &Repository, file: &str, text: &str) -> String {
    let content = fs::read_to_string(repository.path().join(file)).unwrap();
    format!("{file}:{}", content.lines().position(|line| line.contains(text)).unwrap() + 1)
}

fn place(file: &Value, line: &Value) -> String {
    format!("{}:{line}", file.as_str().unwrap().trim_start_matches("./"))
}

/// The places of all the causes of a plan.
fn causes(plan: &Value) -> Vec<String> {
    let changes = plan["changes"].as_array().unwrap().iter();
    let causes = changes.flat_map(|change| change["causes"].as_array().unwrap());
    let mut places = Vec::from_iter(causes.map(|cause| place(&cause["file"], &cause["line"])));
    places.dedup();
    places
}

/// The places of the findings about a version of Kubernetes.
fn findings(report: &Value) -> Vec<String> {
    let mut places = Vec::new();
    for result in report["results"].as_array().unwrap() {
        let findings = result["findings"].as_array().unwrap().iter();
        let about_versions = findings.filter(|finding| finding["rule"] == "kubernetes-version");
        places.extend(
            about_versions.map(|it| place(it.get("file").unwrap_or(&result["file"]), &it["line"])),
        );
    }
    places.dedup();
    places
}

/// `version` is written in `file` as `v1.33.4`. Another is a cause there, and a bad one a finding.
#[track_caller]
fn assert_version_is_placed(repository: &Repository, file: &str) {
    let expected = [place_of(repository, file, "v1.33.4")];
    let version = |version| -> [Edit<'_>; 1] { [Replace(file, "v1.33.4", version)] };
    assert_eq!(findings(&repository.report(CHECK)), [""; 0]);
    assert_eq!(causes(&repository.edit(&version("v1.33.5")).report(PLAN)), expected, "the cause");
    repository.edit(&version("latest"));
    assert_eq!(findings(&repository.report(PLAN)), expected, "the finding of plan");
    assert_eq!(findings(&repository.report(CHECK)), expected, "the finding of check");
}

#[test]
fn in_an_overlay() {
    let overlay = "resources: [../base]
namespace: east
patches:
  - target: {kind: KubeadmControlPlane}
    patch: |
      - op: replace
        path: /spec/version
        value: v1.33.4
";
    let file = "east/kustomization.yaml";
    let base = folder("base", stack().replace("v1.33.4", "v1.33.0"));
    assert_version_is_placed(&Repository::new([base, files(&[(file, overlay)])]), file);
}

#[test]
fn in_a_post_build_entry() {
    let file = "clusters/management/east.yaml";
    let repository = Repository::new(flux::with_variables());
    repository.commit(&[Replace(file, "note:", "version: v1.33.4\n      note:")]);
    assert_version_is_placed(&repository, file);
}

#[cfg(feature = "chart-tests")]
#[test]
fn in_a_values_file() {
    use super::sites::objects::{Shape, defaults};
    use super::sites::{argo_cd, helm};

    let chart = || helm::site_chart(Shape::Stack, &defaults());
    assert_version_is_placed(&Repository::new([chart()]), "charts/site/values.yaml");

    let file = "sites/east.yaml";
    let source = format!("helm: {{valueFiles: [/{file}]}}");
    let application = argo_cd::application("east", helm::SITE_CHART, &source);
    let own = files(&[("apps/east.yaml", &application), (file, "site: east\nversion: v1.33.4\n")]);
    assert_version_is_placed(&Repository::new([chart(), own]), file);
}

#[test]
fn at_the_entry_that_is_removed_from_the_resources() {
    let file = "kustomization.yaml";
    let list = "namespace: east\nresources:\n  - motd.yaml\n  - east\n";
    let repository = Repository::new([
        folder("east", stack()),
        files(&[(file, list), ("motd.yaml", super::CONFIG_MAP)]),
    ]);
    let plan = repository.edit(&[Replace(file, "  - east\n", "")]).report(PLAN);
    assert_eq!(causes(&plan), ["HEAD:kustomization.yaml:4"]);
}
