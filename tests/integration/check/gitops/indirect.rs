//! Changes that reach machines through several steps, while their own files stay as they are.

use super::repository::Answer::*;
use super::repository::Edit::*;
use super::repository::{PLAN, Repository};
use super::sites::ORIGIN;
use super::sites::flux::{bootstrap, git_repository, kustomization};
use super::sites::kustomize::folder;
use super::{CONFIG_MAP, files, stack_in};

const PARENTS: &str = "clusters/management/parents.yaml";
const EAST: &str = "fleet/east.yaml";
const SITE: &str = "sites/east/site.yaml";

fn namespace(name: &str) -> String {
    format!("apiVersion: v1\nkind: Namespace\nmetadata: {{name: {name}}}\n")
}

/// Kustomization `fleet` delivers `east`, which delivers a cluster. `apps` delivers no machines.
fn nested() -> Repository {
    let parents = kustomization("fleet", "fleet", "") + &kustomization("apps", "apps", "");
    Repository::new([
        bootstrap(),
        folder("sites/east", stack_in("east")),
        files(&[
            (PARENTS, &parents),
            (EAST, &kustomization("east", "sites/east", "")),
            ("fleet/motd.yaml", CONFIG_MAP),
            ("apps/east.yaml", &namespace("east")),
            ("apps/tenant.yaml", &namespace("tenant")),
        ]),
    ])
}

#[test]
fn a_deliverer_that_gets_another_parent_may_be_pruned_with_its_machines() {
    let repository = nested();
    let rename = Replace(PARENTS, "name: fleet,", "name: sites,");
    let adopt = Move(EAST, "apps/deliverer.yaml");
    repository.assert_plans(&[
        (&[rename], UpTo(7)),
        (&[adopt], UpTo(7)),
        (&[Move(EAST, "fleet/orient.yaml")], Harmless),
    ]);
    repository.commit(&[Replace(PARENTS, "./fleet\n  prune: true", "./fleet\n  prune: false")]);
    repository.assert_plans(&[(&[rename], Harmless), (&[adopt], Harmless)]);
}

#[test]
fn a_namespace_takes_its_machines_and_its_deliverers_with_it() {
    let repository = nested();
    let delete = Delete("apps/tenant.yaml");
    repository.assert_plans(&[(&[Delete("apps/east.yaml")], Wipes(7)), (&[delete], Harmless)]);
    repository.commit(&[Replace(EAST, "namespace: flux-system", "namespace: tenant")]);
    repository.assert_plans(&[(&[delete], UpTo(7))]);
}

#[test]
fn a_deliverer_that_cannot_be_read_is_not_taken_for_deleted() {
    let plan = nested().edit(&[Replace(EAST, "spec:", "spec: [")]).report(PLAN);
    assert_eq!(plan["summary"]["answer"], "cannot-tell");
    assert_eq!(plan["summary"]["wiped"], 0);
}

#[test]
fn excluding_a_folder_does_not_hide_what_a_deliverer_does_with_it() {
    let repository = nested();
    repository.commit(&[Write(".nodegate.yaml", "exclude: [/sites/]\n")]);
    repository.assert_plans(&[(&[Delete(EAST)], Wipes(7))]);
}

#[test]
fn a_bootstrap_that_is_pinned_rolls_machines_when_its_tag_moves() {
    let sync = "clusters/management/flux-system/gotk-sync.yaml";
    let upgrade = Replace(SITE, "v1.33.4", "v1.33.5");
    let repository = nested();
    repository.commit(&[Replace(sync, "branch: main", "tag: v1")]);
    repository.git(&["tag", "v1"]);
    repository.assert_plans(&[(&[upgrade], Defers)]);
    repository.commit(&[upgrade]);
    repository.git(&["tag", "v2"]);
    repository.assert_plans(&[(&[Replace(sync, "tag: v1", "tag: v2")], Wipes(7))]);
}

#[test]
fn a_cluster_that_goes_to_another_root_may_be_pruned_from_the_first() {
    let repository = Repository::new([
        folder("bases/east", stack_in("east")),
        files(&[
            ("prod/kustomization.yaml", "resources: [../bases/east]\n"),
            ("dev/kustomization.yaml", "resources: [motd.yaml]\n"),
            ("dev/motd.yaml", CONFIG_MAP),
        ]),
    ]);
    let adopt = Replace("dev/kustomization.yaml", "motd.yaml", "motd.yaml, ../bases/east");
    repository.assert_plans(&[
        (&[Delete("prod/kustomization.yaml"), adopt], UpTo(7)),
        (&[Move("prod", "production")], Harmless),
    ]);
}

#[test]
fn a_file_that_a_script_gives_to_helm_cannot_be_followed() {
    let repository = Repository::new([files(&[
        (
            "Makefile",
            "deploy:\n\thelm upgrade edge charts/edge -f envs/prod.yaml -f envs/prod.json\n",
        ),
        ("envs/prod.yaml", "size: 3\n"),
        ("envs/prod.json", "{\"size\": 3}"),
        ("envs/notes.json", "{\"size\": 3}"),
    ])]);
    repository.assert_plans(&[
        (&[Replace("envs/prod.yaml", "3", "1")], CannotTell),
        (&[Replace("envs/prod.json", "3", "1")], CannotTell),
        (&[Replace("envs/notes.json", "3", "1")], Harmless),
    ]);
}

#[test]
fn the_roots_of_other_repositories_are_not_taken_for_this_one() {
    let foreign = |number| {
        let name = format!("crds-{number}");
        let source =
            git_repository(&name, "tag: v1").replace(ORIGIN, "https://git.example.test/crds");
        let deliverer = kustomization(&name, "", "targetNamespace: crds");
        source + &deliverer.replace("name: flux-system}", &format!("name: {name}}}"))
    };
    let repository = nested();
    repository.commit(&[Write("apps/crds.yaml", &String::from_iter((0..12).map(foreign)))]);
    repository.assert_plans(&[(&[Replace(SITE, "v1.33.4", "v1.33.5")], Wipes(7))]);
}
