//! Argo CD's Applications.

use super::repository::Answer::*;
use super::repository::Edit::*;
use super::repository::{PLAN, Repository};
use super::sites::ORIGIN;
use super::sites::argo_cd::application;
use super::sites::objects::{Shape, class, defaults, in_namespace};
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
fn values_in_a_folder_that_is_applied_are_not_read_with_its_manifests() {
    let repository = repository();
    for (file, answer) in [
        ("apps/infra-values.yaml", CannotTell),
        ("motd/infra-values.yaml", CannotTell),
        ("apps/team.yaml", CannotTell),
        ("apps/team.txt", Harmless),
    ] {
        repository.commit(&[Write(file, "size: 6\n")]);
        repository.assert_plans(&[(&[Replace(file, "6", "1")], answer)]);
    }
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

const OWN_SERVER: &str = "server: 'https://kubernetes.default.svc'";
const FAR_SERVER: &str = "server: 'https://hub.example.test'";

#[test]
fn a_namespace_is_held_against_the_machines_of_a_destination_that_may_be_its_own() {
    let namespace = "apiVersion: v1\nkind: Namespace\nmetadata: {name: east}\n";
    for (of_namespace, of_machines, answer) in [
        ("name: hub", "name: hub", Wipes(7)),
        ("name: hub", FAR_SERVER, UpTo(7)),
        ("name: hub", OWN_SERVER, UpTo(7)),
        (OWN_SERVER, "name: hub", UpTo(7)),
        ("name: hub", "name: lab", Harmless),
    ] {
        let repository = repository();
        repository.commit(&[
            Write("motd/namespace.yaml", namespace),
            Replace("apps/motd.yaml", OWN_SERVER, of_namespace),
            Replace(EAST, OWN_SERVER, of_machines),
        ]);
        let delete = [Delete("motd/namespace.yaml")];
        repository.assert_plans(&[(&delete, answer)]);
        repository.commit(&[Replace("apps/motd.yaml", "prune: true", "prune: false")]);
        assert_eq!(repository.edit(&delete).report(PLAN)["summary"]["wiped"], 0);
    }
}

#[test]
fn a_class_rolls_with_a_template_that_is_sent_to_another_name_of_its_cluster() {
    let class = class("hello");
    let (edited, others): (Vec<_>, Vec<_>) =
        class.split("---\n").partition(|it| it.contains("hello"));
    let to_hub = application("templates", "templates", "").replace(OWN_SERVER, "name: hub");
    let repository = Repository::new([files(&[
        ("root.yaml", &application("argocd", "apps", "")),
        ("apps/templates.yaml", &to_hub),
        (EAST, &application("east", "sites/east", "")),
        ("templates/a.yaml", &edited.join("---\n")),
        ("sites/east/class.yaml", &others.join("---\n")),
        (SITE, &in_namespace("east", &Shape::Topology.filled(&defaults()))),
    ])]);
    let plan = repository.edit(&[Replace("templates/a.yaml", "hello", "welcome")]).report(PLAN);
    assert_eq!(plan["summary"]["wiped"], 4);
}

#[test]
fn an_edit_of_a_template_is_not_hidden_by_its_namesake_in_another_destination() {
    let class = class("hello");
    let (templates, classes): (Vec<_>, Vec<_>) =
        class.split("---\n").partition(|it| !it.contains("kind: ClusterClass"));
    let templates = templates.join("---\n");
    let to = |name| application(name, name, "").replace(OWN_SERVER, &format!("name: {name}"));
    let repository = Repository::new([files(&[
        ("root.yaml", &application("argocd", "apps", "")),
        ("apps/first.yaml", &to("first")),
        ("apps/second.yaml", &to("second")),
        (EAST, &application("east", "sites/east", "")),
        ("first/a.yaml", &templates),
        ("second/a.yaml", &templates),
        ("sites/east/class.yaml", &classes.join("---\n")),
        (SITE, &in_namespace("east", &Shape::Topology.filled(&defaults()))),
    ])]);
    let rolling = Replace("second/a.yaml", "echo joined", "echo up");
    let edit_first = |old, new| Replace("first/a.yaml", old, new);
    let of_another = edit_first("cloudProviderEnabled: false", "cloudProviderEnabled: true");
    let with_timeout = "machineTemplate: {spec: {deletion: {nodeDrainTimeoutSeconds: 60}}}
      kubeadmConfigSpec:";
    let of_the_same = edit_first("kubeadmConfigSpec:", with_timeout);
    repository.assert_plans(&[
        (&[rolling], UpTo(3)),
        (&[of_another], Defers),
        (&[of_the_same], Defers),
        (&[rolling, of_another], UpTo(3)),
        (&[rolling, edit_first("echo joined", "echo up")], UpTo(3)),
        (&[rolling, of_the_same], CannotTell),
    ]);
}

#[test]
fn a_cluster_without_a_class_of_its_own_rolls_with_that_of_another_destination() {
    let cluster = |name| in_namespace(name, &Shape::Topology.filled(&defaults()));
    let to_hub = application("east", "sites/east", "").replace(OWN_SERVER, "name: hub");
    let repository = Repository::new([files(&[
        ("root.yaml", &application("argocd", "apps", "")),
        ("apps/classes.yaml", &application("classes", "classes", "")),
        (EAST, &to_hub),
        ("classes/class.yaml", &class("hello")),
        ("classes/west.yaml", &cluster("west")),
        (SITE, &cluster("east")),
    ])]);
    let edit = [Replace("classes/class.yaml", "hello", "welcome")];
    repository.assert_plans(&[(&edit, UpTo(8))]);

    // A third destination has a class of the same name, whose edit must not hide this one.
    let to_lab = application("lab", "a-lab", "").replace(OWN_SERVER, "name: a-lab");
    repository
        .commit(&[Write("apps/lab.yaml", &to_lab), Write("a-lab/class.yaml", &class("hello"))]);
    let labelled = "kind: ClusterClass\nmetadata:\n  labels: {a: b}";
    let label = Replace("a-lab/class.yaml", "kind: ClusterClass\nmetadata:", labelled);
    let rival = Replace("a-lab/class.yaml", "hello", "goodbye");
    repository.assert_plans(&[(&[edit[0], label], UpTo(8)), (&[edit[0], rival], CannotTell)]);

    repository.commit(&[Write("sites/east/class.yaml", &class("hello"))]);
    repository.assert_plans(&[(&edit, Wipes(4))]);
}
