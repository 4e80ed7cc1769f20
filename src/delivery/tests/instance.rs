use super::*;

fn instance(patches: Value) -> Value {
    let sync = json!({"kind": "GitRepository", "url": URL, "ref": "refs/heads/b", "path": "./hub"});
    let spec = json!({"sync": sync, "kustomize": {"patches": patches}});
    object("fluxcd.controlplane.io/v1", "FluxInstance", "flux", spec)
}

fn delivery(instance: Value) -> Delivery {
    of(&instance, &World::default().with(instance.clone())).unwrap()
}

#[test]
fn an_instance_delivers_its_path_and_is_a_source_for_others() {
    let branch = Source { revision: Revision::Branch("b".into()), ..head() };
    let own = delivery(instance(json!([])));
    assert!(own.handling.prunes);
    let (source, path, _) = folder_of(only(own));
    assert_eq!((&source, &*path), (&branch, "hub"));

    let world = World::default().with(instance(json!([])));
    for (name, is_its_source) in [("ops", true), ("other", false)] {
        let spec = json!({"sourceRef": {"kind": "GitRepository", "name": name}});
        let user = object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "a", spec);
        assert_eq!(folder_of(only(of(&user, &world).unwrap())).0 == branch, is_its_source);
    }
    assert_eq!(delivery(merged(instance(json!([])), json!({"spec": {"sync": null}}))).contents, []);
}

#[test]
fn its_patches_reach_what_it_syncs() {
    let operations = "[{op: replace, path: /spec/prune, value: false}]";
    let merge = "{kind: Kustomization, metadata: {name: ops}, spec: {prune: false}}";
    for (patch, prunes) in [
        (json!({"patch": operations, "target": {"kind": "Kustomization"}}), false),
        (
            json!({"patch": operations, "target": {"kind": "Kustomization", "name": "(a|ops)"}}),
            false,
        ),
        (json!({"patch": operations, "target": {"kind": "Deployment"}}), true),
        (json!({"patch": merge}), false),
    ] {
        assert_eq!(delivery(instance(json!([patch]))).handling.prunes, prunes, "{patch}");
    }
    let selected = json!([{"patch": operations, "target": {"labelSelector": "a=b"}}]);
    assert_eq!(unknown(only(delivery(instance(selected)))).1.as_deref(), Some("hub"));
}
