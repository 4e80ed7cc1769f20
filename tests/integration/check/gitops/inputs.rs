//! Each side has its own variables, submodules and tracked files.

use super::repository::Answer::*;
use super::repository::Edit::*;
use super::repository::{Answer, PLAN, Repository};
use super::sites::kustomize::folder;
use super::{files, sites, stack};

fn with_workers(replicas: &str) -> String {
    stack().replace("replicas: 4", &format!("replicas: {replicas}"))
}

#[test]
fn each_side_has_its_own_env_file() {
    let repository = Repository::new([files(&[
        ("site.yaml", &with_workers("${WORKERS}")),
        ("site.env", "WORKERS=12\nOWNER=ops\n"),
    ])]);
    repository.assert_answers(
        &[PLAN, &["--env-file=site.env"]].concat(),
        &[
            (&[Replace("site.env", "12", "2")], Wipes(10)),
            (&[Replace("site.env", "12", "14")], Harmless),
            (&[Replace("site.env", "ops", "lab")], Harmless),
        ],
    );
}

#[test]
fn a_changed_default_is_harmless_only_if_the_variable_is_known_to_have_a_value() {
    let repository = Repository::new([files(&[("site.yaml", &with_workers("${WORKERS:=12}"))])]);
    let fewer = [Replace("site.yaml", ":=12", ":=2")];
    repository.assert_plans(&[(&fewer, CannotTell)]);
    repository.assert_answers(&[PLAN, &["--var=WORKERS=5"]].concat(), &[(&fewer, Harmless)]);
}

#[test]
fn a_tracked_file_counts_although_gitignore_matches_it() {
    let site = "generated/site.yaml";
    let repository = Repository::new([files(&[(site, &stack()), (".gitignore", "*.log\n")])]);
    let (ignore, fewer) =
        (Write(".gitignore", "generated/\n"), Replace(site, "replicas: 4", "replicas: 1"));
    repository.assert_plans(&[(&[ignore, fewer], Wipes(3)), (&[ignore], Harmless)]);
    repository.commit(&[ignore]);
    repository.assert_plans(&[
        (&[fewer], Wipes(3)),
        (&[Delete(site)], Wipes(7)),
        (&[Replace(site, "first", "second")], Harmless),
    ]);
}

#[test]
fn each_side_has_its_own_commit_of_a_submodule() {
    let bases = Repository::new([folder("stack", stack())]);
    bases.git(&["tag", "v1"]);
    bases.commit(&[Replace("stack/site.yaml", "first", "second")]);
    bases.git(&["tag", "v2"]);
    bases.commit(&[Replace("stack/site.yaml", "replicas: 4", "replicas: 1")]);
    bases.git(&["tag", "v3"]);

    let overlay = "resources: [../bases/stack]";
    let repository = Repository::new([files(&[("east/kustomization.yaml", overlay)])]);
    let url = bases.path().to_str().unwrap();
    repository.git(&["-c", "protocol.file.allow=always", "submodule", "add", url, "bases"]);
    let check_out = |tag| sites::git(&repository.path().join("bases"), &["checkout", tag]);
    check_out("v1");
    repository.git(&["commit", "--all", "--message=Add the bases"]);
    for (tag, expected) in [("v2", Harmless), ("v3", Wipes(3))] {
        check_out(tag);
        assert_eq!(Answer::of(&repository.report(PLAN)), expected, "{tag}");
    }
}

#[test]
fn a_file_that_is_all_commented_out_is_removed_and_no_mystery() {
    let commented = String::from_iter(stack().lines().map(|line| format!("# {line}\n")));
    let commented = format!("---\n{commented}");
    let repository = Repository::new([files(&[("site.yaml", &stack())])]);
    repository.assert_plans(&[(&[Write("site.yaml", &commented)], Wipes(7))]);
    repository.commit(&[Write("site.yaml", &commented)]);
    repository.assert_plans(&[(&[Write("site.yaml", &stack())], Harmless)]);
}

#[test]
fn a_new_source_that_is_not_read_is_a_note_and_a_changed_one_cannot_be_followed() {
    let template = with_workers("{{ workers }}") + "{% include 'more.j2' ignore missing %}\n";
    let program = "import 'site.libsonnet' + {size: 3}";
    let repository = Repository::new([files(&[("east.j2", &template), ("east.jsonnet", program)])]);
    let values =
        "workers: 1\nuses: {apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment}";
    let jsonnet = [Write("west.jsonnet", "{size: 3}")];
    repository.assert_plans(&[
        (&jsonnet, Harmless),
        (&[Write("west.j2", &template)], Harmless),
        (&[Write("more.j2", &stack())], CannotTell),
        (&[Write("lib/site.libsonnet", "{size: 1}")], CannotTell),
        (&[Write("west.yaml", values)], CannotTell),
        (&[Write("west.cue", "size: 3")], CannotTell),
        (&[Replace("east.jsonnet", "3", "1")], CannotTell),
        (&[Move("east.j2", "west.j2")], CannotTell),
    ]);
    let report = repository.edit(&jsonnet).report(PLAN).to_string();
    assert!(report.contains("west.jsonnet is new, and is not checked"), "{report}");
}
