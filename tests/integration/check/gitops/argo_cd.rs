//! Argo CD's Applications.

use super::repository::Answer::*;
use super::repository::Edit::*;
use super::repository::Repository;
use super::sites::ORIGIN;
use super::sites::argo_cd::application;
use super::{CONFIG_MAP, files, stack};

const EAST: &str = "apps/east.yaml";
const SITE: &str = "sites/east/site.yaml";

/// An app of apps, of which one delivers a cluster and one a ConfigMap.
fn repository() -> Repository {
    Repository::new([files(&[
        ("root.yaml", &application("argocd", "apps", "")),
        (EAST, &application("east", "sites/east", "")),
        ("apps/motd.yaml", &application("motd", "motd", "")),
        (SITE, &stack()),
        ("sites/east/motd.yaml", CONFIG_MAP),
        ("motd/motd.yaml", CONFIG_MAP),
    ])])
}

#[test]
fn an_application_takes_what_it_delivered_with_it() {
    repository().assert_plans(&[
        (&[Delete(EAST)], Wipes(7)),
        (&[Delete("root.yaml")], Wipes(7)),
        (&[Delete("apps/motd.yaml")], Harmless),
        (&[Replace(EAST, "sites/east", "motd")], Wipes(7)),
        (&[Replace(EAST, "namespace: 'east'", "namespace: 'west'")], Wipes(7)),
        (
            &[Move("sites/east", "sites/orient"), Replace(EAST, "sites/east", "sites/orient")],
            Harmless,
        ),
    ]);
}

#[test]
fn without_the_finalizer_or_pruning_what_is_removed_is_released() {
    let finalizer = "  finalizers: [resources-finalizer.argocd.argoproj.io]\n";
    let repository = repository();
    repository.commit(&[Replace(EAST, finalizer, "")]);
    repository.assert_plans(&[(&[Delete(EAST)], Releases), (&[Delete(SITE)], Wipes(7))]);
    repository.commit(&[Replace(EAST, "prune: true", "prune: false")]);
    repository.assert_plans(&[(&[Delete(SITE)], Releases)]);
}

#[test]
fn what_moves_to_another_application_may_be_pruned_first() {
    let repository = repository();
    repository.commit(&[Replace("apps/motd.yaml", "namespace: 'motd'", "namespace: 'east'")]);
    repository.assert_plans(&[
        (&[Move(SITE, "motd/site.yaml")], UpTo(7)),
        (&[Move(SITE, "sites/east/cluster.yaml")], Harmless),
    ]);
}

#[test]
fn a_pinned_application_is_rendered_at_its_tag_and_another_url_proves_nothing() {
    let repository = repository();
    repository.git(&["tag", "v1"]);
    repository.commit(&[Replace(SITE, "replicas: 4", "replicas: 1"), Replace(EAST, "HEAD", "v1")]);
    repository.assert_plans(&[
        (&[Replace(EAST, "Revision: v1", "Revision: HEAD")], Wipes(3)),
        (&[Replace(SITE, "v1.33.4", "v1.33.5")], Defers),
        (&[Replace(EAST, ORIGIN, "https://git.example.test/others/machines.git")], CannotTell),
    ]);
}
