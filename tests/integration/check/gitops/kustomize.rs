//! What a kustomization reaches is applied, and nothing else.

use super::repository::Answer::*;
use super::repository::Edit::*;
use super::repository::Repository;
use super::sites::kustomize::folder;
use super::{CONFIG_MAP, files, stack, stack_in};

#[test]
fn what_is_taken_out_of_the_resources_is_deleted_although_it_stays_in_git() {
    let list = "kustomization.yaml";
    let repository = Repository::new([
        folder("west", stack_in("west")),
        files(&[
            (list, "resources:\n- east.yaml\n- west\n- motd.yaml\n"),
            ("east.yaml", &stack_in("east")),
            ("motd.yaml", CONFIG_MAP),
        ]),
    ]);
    repository.assert_plans(&[
        (&[Replace(list, "- east.yaml", "# - east.yaml")], Wipes(7)),
        (&[Replace(list, "- west\n", "")], Wipes(7)),
        (&[Replace(list, "- motd.yaml\n", "")], Harmless),
        (&[Move("east.yaml", "orient.yaml"), Replace(list, "east", "orient")], Harmless),
    ]);
}

#[test]
fn roots_that_use_the_same_names_are_different_clusters() {
    let repository =
        Repository::new([folder("clusters/prod", stack()), folder("clusters/staging", stack())]);
    let fewer = stack().replace("replicas: 4", "replicas: 1").replace("v1.33.4", "v1.33.5");
    let list = "resources: [site.yaml]";
    repository.assert_plans(&[
        (&[Delete("clusters/prod")], Wipes(7)),
        (&[Replace("clusters/prod/site.yaml", "replicas: 4", "replicas: 3")], Wipes(1)),
        (&[Replace("clusters/prod/site.yaml", "first", "second")], Harmless),
        (
            &[
                Write("clusters/lab/site.yaml", &fewer),
                Write("clusters/lab/kustomization.yaml", list),
            ],
            Harmless,
        ),
    ]);
}

#[test]
fn loose_folders_that_use_the_same_names_are_different_clusters() {
    let repository =
        Repository::new([files(&[("prod/site.yaml", &stack()), ("staging/site.yaml", &stack())])]);
    let other = stack().replace("v1.33.4", "v1.33.5");
    repository.assert_plans(&[
        (&[Delete("prod")], Wipes(7)),
        (&[Write("lab/site.yaml", &other)], Harmless),
        (&[Move("prod/site.yaml", "prod/cluster.yaml")], Harmless),
    ]);
}

/// Nothing says that the two roots go to one cluster, or to two.
#[test]
fn a_cluster_that_moves_to_another_root_may_be_wiped() {
    let (prod, staging) = ("prod/kustomization.yaml", "staging/kustomization.yaml");
    let repository = Repository::new([files(&[
        (prod, "resources: [east.yaml, west.yaml]"),
        ("prod/east.yaml", &stack_in("east")),
        ("prod/west.yaml", &stack_in("west")),
        (staging, "resources: [north.yaml]"),
        ("staging/north.yaml", &stack_in("north")),
    ])]);
    let moved = [
        Move("prod/west.yaml", "staging/west.yaml"),
        Replace(prod, ", west.yaml", ""),
        Replace(staging, "]", ", west.yaml]"),
    ];
    let within = [Move("prod/west.yaml", "prod/old/west.yaml"), Replace(prod, "west", "old/west")];
    repository.assert_plans(&[(&moved, UpTo(7)), (&within, Harmless)]);
}

#[test]
fn a_root_counts_although_another_overlay_includes_it() {
    let recovery = "resources: [../prod]
patches:
  - target: {kind: MachineDeployment}
    patch: '- {op: replace, path: /spec/replicas, value: 0}'
";
    let repository = Repository::new([
        folder("prod", stack()),
        files(&[("recovery/kustomization.yaml", recovery)]),
    ]);
    repository.assert_plans(&[
        (&[Replace("prod/site.yaml", "replicas: 4", "replicas: 1")], UpTo(3)),
        (&[Replace("prod/site.yaml", "replicas: 4", "replicas: 6")], Harmless),
    ]);
}
