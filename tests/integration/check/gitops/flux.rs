//! Flux's Kustomizations and their sources.

use super::repository::Answer::*;
use super::repository::Edit::*;
use super::repository::{Edit, Repository};
use super::sites::flux::{bootstrap, git_repository, kustomization, template};
use super::sites::kustomize::folder;
use super::sites::objects::{Shape, defaults};
use super::sites::{Files, ORIGIN};
use super::{CONFIG_MAP, files, stack_in};

const EAST: &str = "clusters/management/east.yaml";
const MOTD: &str = "clusters/management/motd.yaml";
const SITE: &str = "sites/east/site.yaml";
const UPGRADE: Edit<'_> = Replace(SITE, "v1.33.4", "v1.33.5");

/// One Kustomization delivers a cluster, and another a ConfigMap.
fn repository() -> Repository {
    Repository::new([
        bootstrap(),
        folder("sites/east", stack_in("east")),
        folder("apps/motd", CONFIG_MAP.to_owned()),
        files(&[
            (EAST, &kustomization("east", "sites/east", "")),
            (MOTD, &kustomization("motd", "apps/motd", "")),
        ]),
    ])
}

/// `EAST` fills in the variables of `blueprints/stack`, and asks for six workers.
pub(super) fn with_variables() -> [Files; 3] {
    let more = "targetNamespace: east
postBuild:
  substitute:
    site: east
    workers: '6'
    note: first
";
    let deliverer = kustomization("east", "blueprints/stack", more);
    [bootstrap(), template(Shape::Stack, &defaults()), files(&[(EAST, &deliverer)])]
}

#[test]
fn a_kustomization_takes_what_it_delivered_with_it() {
    let rows = [
        (&[Delete(EAST)][..], Wipes(7)),
        (&[Delete(MOTD)], Harmless),
        (&[Replace(EAST, "./sites/east", "./apps/motd")], Wipes(7)),
        (
            &[Move("sites/east", "sites/orient"), Replace(EAST, "sites/east", "sites/orient")],
            Harmless,
        ),
        (&[UPGRADE], Wipes(7)),
    ];
    let repository = repository();
    repository.assert_plans(&rows);
    repository.assert_answers(&["plan", "clusters", "--base=HEAD", "--offline"], &rows);
}

#[test]
fn variables_count_even_if_their_kustomization_is_outside_the_folder_that_is_named() {
    let blueprint = "blueprints/stack/site.yaml";
    let rows = [
        (&[Replace(EAST, "'6'", "'2'")][..], Wipes(4)),
        (&[Replace(EAST, "      workers: '6'\n", "")], Wipes(2)),
        (&[Replace(EAST, "first", "second")], Harmless),
        (&[Replace(blueprint, "v1.33.4", "v1.33.5")], Wipes(9)),
        (&[Replace(blueprint, "workers:=4", "workers:=1")], Harmless),
    ];
    let repository = Repository::new(with_variables());
    repository.assert_plans(&rows);
    repository.assert_answers(&["plan", "blueprints", "--base=HEAD", "--offline"], &rows);
}

#[test]
fn the_default_of_a_variable_that_flux_does_not_set_counts() {
    let repository = Repository::new(with_variables());
    repository.commit(&[Replace(EAST, "workers:", "unused:")]);
    repository.assert_plans(&[
        (&[Replace("blueprints/stack/site.yaml", "workers:=4", "workers:=1")], Wipes(3)),
        (&[Replace(EAST, "unused: '6'", "unused: '1'")], Harmless),
    ]);
}

#[test]
fn without_pruning_what_is_removed_is_released() {
    let repository = repository();
    repository.commit(&[Replace(EAST, "prune: true", "prune: false")]);
    let emptied = Write(SITE, CONFIG_MAP);
    repository.assert_plans(&[
        (&[Delete(EAST)], Releases),
        (&[emptied], Releases),
        (&[emptied, Replace(EAST, "prune: false", "prune: true")], Wipes(7)),
        (&[UPGRADE], Wipes(7)),
    ]);
}

#[test]
fn a_suspended_kustomization_defers_and_nobody_knows_what_resuming_applies() {
    let repository = repository();
    let suspend = |file| Replace(file, "  prune:", "  suspend: true\n  prune:");
    let resume = |file| Replace(file, "  suspend: true\n", "");
    repository.assert_plans(&[(&[suspend(EAST)], Harmless)]);
    repository.commit(&[suspend(EAST), suspend(MOTD)]);
    repository.assert_plans(&[
        (&[UPGRADE], Defers),
        (&[resume(EAST)], CannotTell),
        (&[resume(MOTD)], Harmless),
    ]);
}

#[test]
fn what_moves_to_another_kustomization_may_be_pruned_first() {
    let to_motd = [
        Move(SITE, "apps/motd/east.yaml"),
        Write("sites/east/kustomization.yaml", "resources: []"),
        Replace("apps/motd/kustomization.yaml", "  - site.yaml", "  - site.yaml\n  - east.yaml"),
    ];
    repository().assert_plans(&[
        (&to_motd, UpTo(7)),
        (&[Replace(EAST, "name: east,", "name: orient,")], UpTo(7)),
        (&[Move(EAST, "clusters/management/sites/east.yaml")], Harmless),
    ]);
}

#[test]
fn a_file_that_is_not_listed_may_be_applied_by_hand_unless_it_is_commented_out() {
    let (spare, list) = ("sites/east/spare.yaml", "sites/east/kustomization.yaml");
    let upgrade = Replace(spare, "v1.33.4", "v1.33.5");
    let repository = repository();
    repository.commit(&[Write(spare, &stack_in("spare"))]);
    repository.assert_plans(&[(&[upgrade], UpTo(7)), (&[Delete(spare)], Releases)]);
    repository.commit(&[Write(list, "resources:\n- site.yaml\n# - spare.yaml\n")]);
    repository.assert_plans(&[(&[upgrade], Defers), (&[Delete(spare)], Harmless)]);
    repository.commit(&[Write(list, "resources: [site.yaml, spare.yaml]")]);
    repository.assert_plans(&[(&[upgrade], Wipes(7))]);
}

#[test]
fn a_pinned_source_is_rendered_at_its_tag() {
    let source = "clusters/management/releases.yaml";
    let repository = repository();
    repository.git(&["tag", "v1"]);
    repository.commit(&[Replace(SITE, "first", "second")]);
    repository.git(&["tag", "v2"]);
    repository.commit(&[Replace(SITE, "replicas: 4", "replicas: 1")]);
    repository.git(&["tag", "v3"]);
    repository.commit(&[
        Replace(SITE, "replicas: 1", "replicas: 9"),
        Write(source, &git_repository("releases", "tag: v1")),
        Replace(EAST, "name: flux-system}", "name: releases}"),
    ]);
    repository.assert_plans(&[
        (&[Replace(source, "tag: v1", "tag: v2")], Harmless),
        (&[Replace(source, "tag: v1", "tag: v3")], Wipes(3)),
        (&[Replace(source, "tag: v1", "tag: absent")], CannotTell),
        (&[UPGRADE], Defers),
    ]);
}

#[test]
fn the_same_path_at_another_url_proves_nothing() {
    let source = "clusters/management/flux-system/gotk-sync.yaml";
    repository().assert_plans(&[
        (&[Replace(source, ORIGIN, "https://git.example.test/others/machines.git")], CannotTell),
        (&[Replace(source, ORIGIN, "ssh://git@git.example.test/team/fleet")], Harmless),
        (&[Replace(source, "interval: 1m", "interval: 5m")], Harmless),
    ]);
}
