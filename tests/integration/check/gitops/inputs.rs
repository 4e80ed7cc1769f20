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
