//! Which objects are counted apart, and which are judged together.

use super::repository::Answer::*;
use super::repository::Edit::*;
use super::repository::{PLAN, Repository};
use super::sites::Files;
use super::sites::flux::{bootstrap, kustomization};
use super::sites::kustomize::folder;
use super::sites::objects::{Shape, class, defaults, in_namespace};
use super::{files, stack};

const SITE: &str = "site.yaml";

fn host(name: &str, number: u8) -> String {
    format!(
        "---
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata: {{name: {name}, namespace: metal}}
spec:
  online: true
  bootMACAddress: '00:00:5e:00:53:{number:02}'
  bmc: {{address: 'ipmi://192.0.2.{number}', credentialsName: login}}
"
    )
}

/// A folder, and the Flux Kustomization that delivers it. `more` are further lines of its `spec`.
fn delivered(name: &str, manifests: String, more: &str) -> Files {
    let mut files = folder(name, manifests);
    files.insert(format!("clusters/management/{name}.yaml"), kustomization(name, name, more));
    files
}

/// The rules that have findings.
fn rules(repository: &Repository, args: &[&str]) -> Vec<String> {
    let report = repository.report(args);
    let results = report["results"].as_array().unwrap().iter();
    let findings = results.flat_map(|result| result["findings"].as_array().unwrap());
    findings.map(|finding| finding["rule"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn twenty_sites_that_each_reinstall_their_node_0_are_twenty() {
    let image = "  image: {url: 'https://images.example.test/noble.iso', format: live-iso}\n";
    let paths = Vec::from_iter((0..20).map(|number| format!("site-{number}/host.yaml")));
    let hosts = paths.iter().zip(1..).map(|(path, it)| (path.clone(), host("node-0", it) + image));
    let everywhere = |from, to| Vec::from_iter(paths.iter().map(|path| Replace(path, from, to)));
    Repository::new([hosts.collect()]).assert_plans(&[
        (&everywhere(image, ""), Wipes(20)),
        (&everywhere("metal}", "metal, labels: {rack: a}}"), Harmless),
    ]);
}

#[test]
fn a_size_that_the_files_do_not_give_is_not_one() {
    let upgrade = [Replace(SITE, "v1.33.4", "v1.33.5")];
    for replicas in ["  replicas: ${COUNT}\n", ""] {
        let repository =
            Repository::new([files(&[(SITE, &stack().replace("  replicas: 4\n", replicas))])]);
        repository.assert_plans(&[
            (&upgrade, CannotTell),
            (&[Replace(SITE, "first", "second")], Harmless),
        ]);
        if !replicas.is_empty() {
            repository
                .assert_answers(&[PLAN, &["--var=COUNT=9"]].concat(), &[(&upgrade, Wipes(12))]);
        }
    }
}

#[test]
fn a_class_rolls_the_clusters_of_folders_that_have_not_changed() {
    let cluster = |name| in_namespace(name, &Shape::Topology.filled(&defaults()));
    let contents =
        [("classes", class("hello")), ("east", cluster("east")), ("west", cluster("west"))];
    let siblings = contents.clone().map(|(name, manifests)| folder(name, manifests));
    let by_flux = contents.map(|(name, manifests)| delivered(name, manifests, ""));
    for repository in
        [Repository::new(siblings), Repository::new(by_flux.into_iter().chain([bootstrap()]))]
    {
        let labelled = "metadata:\n  labels: {team: ops}\n  namespace";
        repository.assert_plans(&[
            (&[Replace("classes/site.yaml", "hello", "welcome")], Wipes(8)),
            (&[Replace("classes/site.yaml", "metadata:\n  namespace", labelled)], Harmless),
            (&[Replace("east/site.yaml", "noble", "trixie")], Wipes(4)),
        ]);
    }
}

#[test]
fn a_mac_is_a_duplicate_only_among_folders_that_go_to_one_cluster() {
    let elsewhere = "kubeConfig: {secretRef: {name: other-cluster}}";
    let cases = [
        (vec![folder("a", host("a", 1)), folder("b", host("b", 2))], true),
        (
            vec![bootstrap(), delivered("a", host("a", 1), ""), delivered("b", host("b", 2), "")],
            true,
        ),
        (
            vec![
                bootstrap(),
                delivered("a", host("a", 1), elsewhere),
                delivered("b", host("b", 2), ""),
            ],
            false,
        ),
    ];
    for (parts, is_one_cluster) in cases {
        let repository = Repository::new(parts);
        let has_duplicate =
            |args| rules(&repository, args).iter().any(|it| it == "boot-mac-duplicate");
        assert!(!has_duplicate(&["check", ".", "--offline"]));
        repository.edit(&[Replace("b/site.yaml", "53:02", "53:01")]);
        assert_eq!(has_duplicate(&["check", ".", "--offline"]), is_one_cluster);
        assert_eq!(has_duplicate(PLAN), is_one_cluster);
    }
}

#[test]
fn a_lack_of_hosts_is_seen_although_they_are_in_another_folder() {
    let hosts = |count| String::from_iter((1..=count).map(|it| host(&format!("node-{it}"), it)));
    for (count, lacks_hosts) in [(3, true), (9, false)] {
        let repository = Repository::new([
            bootstrap(),
            delivered("hosts", hosts(count), ""),
            delivered("east", in_namespace("metal", &stack()), ""),
        ]);
        let found =
            rules(repository.edit(&[Replace("east/site.yaml", "v1.33.4", "v1.33.5")]), PLAN);
        assert_eq!(found.iter().any(|it| it == "too-few-servers"), lacks_hosts, "{found:?}");
    }
}
