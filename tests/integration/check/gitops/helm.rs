//! Charts in the repository, and on a server.

use std::process::Command;

use axum::http::StatusCode;
use axum::response::IntoResponse;
use serde_json::json;

use super::remote::{ONLINE, Server};
use super::repository::Answer::*;
use super::repository::Edit::*;
use super::repository::{Answer, PLAN, Repository};
use super::sites::flux::{bootstrap, helm_release};
use super::sites::helm::{SITE_CHART, site_chart};
use super::sites::objects::{Setting, Shape, class, defaults, in_namespace};
use super::sites::{self, Files};
use super::{CONFIG_MAP, PATH, files};
use crate::harness::run;

const VALUES: &str = "charts/site/values.yaml";
const RELEASE: &str = "clusters/management/east.yaml";

fn chart() -> Files {
    let mut chart = site_chart(Shape::Stack, &defaults());
    chart.extend(files(&[("charts/site/templates/motd.yaml", CONFIG_MAP)]));
    chart
}

#[test]
fn a_charts_values_and_templates_count() {
    Repository::new([chart()]).assert_plans(&[
        (&[Replace(VALUES, "workers: 4", "workers: 1")], Wipes(3)),
        (&[Replace(VALUES, "first", "second")], Harmless),
        (&[Delete("charts/site/templates/stack.yaml")], Wipes(7)),
    ]);
}

#[test]
fn a_helm_release_counts_with_its_own_values() {
    let release = helm_release("east", "workers: 6\nnote: first\n");
    Repository::new([bootstrap(), chart(), files(&[(RELEASE, &release)])]).assert_plans(&[
        (&[Replace(RELEASE, "workers: 6", "workers: 1")], Wipes(5)),
        (&[Replace(RELEASE, "first", "second")], Harmless),
        (&[Replace(VALUES, "workers: 4", "workers: 1")], Harmless),
        (&[Replace(VALUES, "v1.33.4", "v1.33.5")], Wipes(9)),
        (&[Delete("charts/site/templates/stack.yaml")], Wipes(9)),
        (&[Delete("charts/site/templates/motd.yaml")], Harmless),
        (&[Delete(RELEASE)], Wipes(9)),
    ]);
}

/// Serves the chart `site`. Version 1.0.1 changes a note, and 2.0.0 has one worker of four.
fn chart_server(shape: Shape) -> Server {
    let folder = tempfile::tempdir().unwrap();
    let mut entries = Vec::new();
    for (version, setting, value) in [
        ("1.0.0", Setting::Note, "first"),
        ("1.0.1", Setting::Note, "second"),
        ("2.0.0", Setting::Workers, "1"),
    ] {
        let mut settings = defaults();
        settings.insert(setting, value.to_owned());
        sites::write(folder.path(), &site_chart(shape, &settings));
        let mut helm = Command::new("helm");
        helm.current_dir(&folder).env("PATH", &*PATH);
        run(helm.args(["package", SITE_CHART, "--version", version]), "").succeeded();
        let urls = [format!("site-{version}.tgz")];
        entries.push(json!({"apiVersion": "v2", "name": "site", "version": version, "urls": urls}));
    }
    let index = json!({"apiVersion": "v1", "entries": {"site": entries}});
    std::fs::write(folder.path().join("index.yaml"), index.to_string()).unwrap();
    Server::start(move |call| match std::fs::read(folder.path().join(call.segments()[0])) {
        Ok(file) => file.into_response(),
        Err(_) => StatusCode::NOT_FOUND.into_response(),
    })
}

fn repository_with_a_chart_from(server: &Server) -> Repository {
    let release = format!(
        "apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {{name: charts, namespace: flux-system}}
spec: {{interval: 1h, url: '{}'}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: east, namespace: flux-system}}
spec:
  interval: 10m
  chart:
    spec: {{chart: site, version: 1.0.0, sourceRef: {{kind: HelmRepository, name: charts}}}}
",
        server.url()
    );
    Repository::new([bootstrap(), files(&[(RELEASE, &release), ("README.md", "# Fleet\n")])])
}

#[test]
fn a_remote_chart_is_rendered() {
    repository_with_a_chart_from(&chart_server(Shape::Stack)).assert_answers(
        ONLINE,
        &[
            (&[Replace(RELEASE, "1.0.0", "2.0.0")], Wipes(3)),
            (&[Replace(RELEASE, "1.0.0", "1.0.1")], Harmless),
            (&[Replace(RELEASE, "1.0.0", "3.0.0")], CannotTell),
            (&[Delete(RELEASE)], Wipes(7)),
        ],
    );
}

#[test]
fn offline_a_changed_chart_passes_only_if_the_base_lists_it_as_unrelated() {
    let server = chart_server(Shape::Stack);
    let repository = repository_with_a_chart_from(&server);
    let update = Replace(RELEASE, "1.0.0", "1.0.1");
    let listing = Write(".nodegate.yaml", "plan: {unrelated: [site]}\n");
    repository.assert_plans(&[
        (&[update], CannotTell),
        (&[update, listing], CannotTell),
        (&[Replace("README.md", "Fleet", "Our fleet")], Harmless),
    ]);
    assert_eq!(repository.edit(&[update]).report(PLAN)["cannotTell"][0]["unrelated"], "site");
    repository.commit(&[listing]);
    repository.assert_plans(&[(&[update], Harmless)]);
    assert_eq!(server.calls(), 0);
}

#[test]
fn a_remote_chart_that_has_not_changed_loses_its_machines_with_their_namespace() {
    let namespaces = "clusters/management/namespaces.yaml";
    let namespace =
        |name| format!("---\napiVersion: v1\nkind: Namespace\nmetadata: {{name: {name}}}\n");
    let repository = repository_with_a_chart_from(&chart_server(Shape::Stack));
    repository.commit(&[
        Replace(RELEASE, "interval: 10m", "interval: 10m\n  targetNamespace: east"),
        Write(namespaces, &(namespace("east") + &namespace("west"))),
    ]);
    let (east, west) = (namespace("east"), namespace("west"));
    let (lose_east, lose_west) = ([Write(namespaces, &west)], [Write(namespaces, &east)]);
    repository.assert_answers(ONLINE, &[(&lose_east, Wipes(7)), (&lose_west, Harmless)]);
    repository.assert_plans(&[(&lose_east, CannotTell), (&lose_west, CannotTell)]);
    repository.commit(&[Replace(RELEASE, "targetNamespace: east", "values: {namespace: west}")]);
    repository.assert_plans(&[(&lose_west, CannotTell)]);
    repository.commit(&[Write(".nodegate.yaml", "plan: {unrelated: [site]}\n")]);
    repository.assert_plans(&[(&lose_west, Harmless)]);
}

#[test]
fn a_namespace_that_another_cluster_loses_spares_a_release_that_keeps_its_own() {
    let namespace = "apiVersion: v1\nkind: Namespace\nmetadata: {name: east}\n";
    let add_ons = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization
metadata: {name: add-ons, namespace: flux-system}
spec: {path: ./add-ons, prune: true, kubeConfig: {secretRef: {name: edge}},
  sourceRef: {kind: GitRepository, name: flux-system}}";
    let repository = repository_with_a_chart_from(&chart_server(Shape::Stack));
    repository.commit(&[
        Replace(RELEASE, "interval: 10m", "interval: 10m\n  targetNamespace: east"),
        Write("clusters/management/add-ons.yaml", add_ons),
        Write("add-ons/a.yaml", namespace),
    ]);
    let edit = [Replace("add-ons/a.yaml", "east", "west")];
    repository.assert_plans(&[(&edit, CannotTell)]);
    repository.commit(&[Write("clusters/management/namespace.yaml", namespace)]);
    repository.assert_plans(&[(&edit, Harmless)]);
}

#[test]
fn a_remote_chart_rolls_with_a_class_that_its_values_do_not_name() {
    let classes = "clusters/management/classes.yaml";
    let repository = repository_with_a_chart_from(&chart_server(Shape::Topology));
    let near = in_namespace("west", &Shape::Topology.filled(&defaults()));
    repository.commit(&[Write(classes, &(class("hello") + &near))]);
    let edit = [Replace(classes, "hello", "welcome")];
    repository.assert_answers(ONLINE, &[(&edit, Wipes(4))]);
    repository.assert_plans(&[(&edit, CannotTell)]);
    repository.commit(&[Replace(
        RELEASE,
        "interval: 10m",
        "interval: 10m\n  values: {shape: topology}",
    )]);
    repository.assert_answers(ONLINE, &[(&edit, Wipes(8))]);
    repository
        .assert_plans(&[(&edit, CannotTell), (&[Replace(classes, "first", "second")], Harmless)]);
}

#[test]
fn a_chart_is_not_fetched_from_a_host_that_the_change_brings() {
    let (known, new) = (chart_server(Shape::Stack), chart_server(Shape::Stack));
    let repository = repository_with_a_chart_from(&known);
    repository.edit(&[Replace(RELEASE, &known.url(), &new.url_by_name())]);
    assert_eq!((Answer::of(&repository.report(ONLINE)), new.calls()), (CannotTell, 0));
}

#[test]
fn any_file_of_data_may_hold_the_values_of_a_chart_that_nothing_delivers() {
    let data = [("envs/prod.yaml", "workers: 6\n"), ("charts/site/envs/prod.yaml", "workers: 6\n")];
    let json = [("envs/lab.json", r#"{"workers": 6}"#), ("team.json", r#"{"people": 6}"#)];
    Repository::new([chart(), files(&data), files(&json)]).assert_plans(&[
        (&[Replace("envs/prod.yaml", "6", "1")], CannotTell),
        (&[Replace("charts/site/envs/prod.yaml", "6", "1")], CannotTell),
        (&[Replace("envs/lab.json", "6", "1")], CannotTell),
        (&[Replace("team.json", "6", "1")], Harmless),
    ]);
}

#[test]
fn consent_for_a_charts_machines_is_asked_of_the_release() {
    let release = helm_release("east", "workers: 6\n");
    let repository = Repository::new([bootstrap(), chart(), files(&[(RELEASE, &release)])]);
    let plan = repository.edit(&[Replace(RELEASE, "workers: 6", "workers: 5")]).report(PLAN);
    assert_eq!(plan["changes"][0]["consent"]["add"]["to"], "HelmRelease flux-system/east");
}
