//! Generated kustomizations and edits, held against `flux build kustomization`.

use std::process::Command;

use super::*;

#[track_caller]
fn assert_builds_as_flux_does(checkout: &Checkout, spec: Value, edits: Value) -> Vec<Value> {
    let mut object = json!({
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
        "kind": "Kustomization",
        "metadata": {"name": "site", "namespace": "flux-system"},
        "spec": spec,
    });
    object["spec"]["sourceRef"] = json!({"kind": "GitRepository", "name": "fleet"});
    checkout.write("../flux.yaml", &object.to_string());
    let recipe = checkout.kustomization("site", Some(&flux_overlay(edits)));
    let mut ours = checkout.render(&*recipe, &Network::Offline).unwrap();

    let mut flux = Command::new(std::env::var("NODEGATE_TEST_FLUX").unwrap_or("flux".into()));
    flux.args(["build", "kustomization", "site", "--dry-run", "--path=./site"]);
    flux.arg("--kustomization-file=../flux.yaml").env("KUBECONFIG", "/dev/null");
    let mut theirs = objects(&output_of(flux.current_dir(checkout.path(""))));
    for object in &mut theirs {
        object["metadata"].as_object_mut().unwrap().remove("labels");
    }
    ours.sort_by_key(Value::to_string);
    theirs.sort_by_key(Value::to_string);
    assert_eq!(ours, theirs);
    ours
}

#[test]
fn a_folder_without_a_kustomization_gets_one() {
    let checkout = Checkout::with(&[
        ("site/a.yaml", &object("a")),
        ("site/empty.yaml", "# Nothing yet.\n"),
        ("site/b.json", &object("json")),
        ("site/.hidden/deep/c.yml", &object("c")),
        ("site/own/kustomization.yaml", "namePrefix: x-\nresources: [d.yaml]"),
        ("site/own/d.yaml", &object("d")),
        ("site/own/unlisted.yaml", &object("unlisted")),
    ]);
    let built = assert_builds_as_flux_does(
        &checkout,
        json!({"targetNamespace": "n"}),
        json!({"namespace": "n"}),
    );
    assert_eq!(built.len(), 3);
}

#[test]
fn edits_go_into_the_folders_own_kustomization() {
    let own =
        "namePrefix: own-\nresources: [../pod.yaml]\nimages: [{name: a, newName: b, newTag: '1'}]
patches: [{path: ../patch.yaml}]";
    let pod = |more| format!("apiVersion: v1\nkind: Pod\nmetadata: {{name: a}}\nspec: {more}\n");
    let checkout = Checkout::with(&[
        ("site/kustomization.yaml", own),
        ("pod.yaml", &pod("{containers: [{name: a, image: a}]}")),
        ("patch.yaml", &pod("{hostname: own, subdomain: own}")),
        (
            "more/kustomization.yaml",
            "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [b.yaml]",
        ),
        ("more/b.yaml", &object("b")),
    ]);
    let edits = json!({
        "namePrefix": "flux-",
        "components": ["../more"],
        "images": [{"name": "a", "newName": "c", "newTag": "2"}],
        "patches": [{"patch": pod("{hostname: flux}")}],
    });
    assert_eq!(assert_builds_as_flux_does(&checkout, edits.clone(), edits).len(), 2);
}

#[test]
fn a_folder_without_resources_builds_to_nothing() {
    for file in ["site/README", "site/kustomization.yaml"] {
        let checkout = Checkout::with(&[(file, "resources:\n")]);
        assert!(assert_builds_as_flux_does(&checkout, json!({}), json!({})).is_empty());
    }
}
