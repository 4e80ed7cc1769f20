use super::*;
use crate::syntax::envsubst::plain_text;

fn delivery(spec: Value, world: &World) -> Delivery {
    let base = json!({"path": "./sites/", "sourceRef": {"kind": "GitRepository", "name": "fleet"}});
    let spec = merged(base, spec);
    of(&object("kustomize.toolkit.fluxcd.io/v1beta2", "Kustomization", "a", spec), world).unwrap()
}

fn with_repository(spec: Value) -> World {
    World::default().with(flux_source("GitRepository", "fleet", merged(json!({"url": URL}), spec)))
}

fn overlay(spec: Value, world: &World) -> Overlay {
    let (.., Build::Kustomize(overlay)) = folder_of(only(delivery(spec, world))) else { panic!() };
    overlay
}

#[test]
fn the_source_gives_the_repository_and_the_revision() {
    for (reference, revision) in [
        (json!(null), Revision::Head),
        (json!({"branch": "main"}), Revision::Branch("main".into())),
        (json!({"branch": "main", "semver": "1.x"}), Revision::Range("1.x".into())),
        (json!({"branch": "main", "tag": 1.5}), Revision::Pinned("1.5".into())),
        (json!({"tag": "v1", "name": "refs/heads/b"}), Revision::Branch("b".into())),
        (json!({"name": "refs/heads/b", "commit": "abc"}), Revision::Pinned("abc".into())),
    ] {
        let world = with_repository(json!({"ref": reference}));
        let (source, path, _) = folder_of(only(delivery(json!({}), &world)));
        assert_eq!((source, &*path), (Source { revision, ..head() }, "sites"));
    }
}

#[test]
fn any_other_source_is_known_by_a_name() {
    let artifact = json!({"url": "oci://example.test/fleet", "ref": {"tag": "v2"}});
    let world = with_repository(json!({"ref": {"tag": "${TAG}"}})).with(flux_source(
        "OCIRepository",
        "fleet",
        artifact,
    ));
    for (reference, name) in [
        (json!({"namespace": "other"}), "GitRepository other/fleet"),
        (json!({"kind": "OCIRepository"}), "OCIRepository ops/fleet oci://example.test/fleet v2"),
        (json!({}), "https://git.example.test/fleet.git at ${TAG}"),
    ] {
        let (source, ..) = folder_of(only(delivery(json!({"sourceRef": reference}), &world)));
        assert_eq!(source, Source { name: name.into(), revision: Revision::Head });
    }
    let (_, folder) = unknown(only(delivery(json!({"path": "./sites/${SITE}/a"}), &world)));
    assert_eq!(folder.unwrap(), "sites");
}

#[test]
fn an_included_folder_comes_from_its_own_repository() {
    let include =
        json!({"repository": {"name": "base"}, "fromPath": "deploy", "toPath": "sites/b"});
    let world = with_repository(json!({"include": [include]}));
    let places = |path: &str, world: &World| {
        let folders = delivery(json!({"path": path}), world).contents.into_iter().map(folder_of);
        Vec::from_iter(folders.map(|(source, path, _)| format!("{} {path}", source.name)))
    };
    assert_eq!(places("sites/b/c", &world), ["GitRepository ops/base deploy/c"]);
    assert_eq!(places("sites/bc", &world), [format!("{URL} sites/bc")]);
    assert_eq!(places("sites", &world), [&format!("{URL} sites"), "GitRepository ops/base deploy"]);
    assert_eq!(places("sites", &world.with_files(&[("sites/kustomization.yaml", "")])).len(), 1);
}

#[test]
fn a_source_can_leave_files_out() {
    let world = with_repository(json!({"ignore": "*.md", "sparseCheckout": ["./sites/a"]}))
        .with_files(&[("sites/a/x.yaml", ""), ("sites/b/x.yaml", "")]);
    assert_eq!(overlay(json!({}), &world).ignored, ["*.md", "/sites/b/x.yaml"]);
}

#[test]
fn its_settings_edit_the_kustomization() {
    let world = with_repository(json!({})).with_files(&[("parts/a/kustomization.yaml", "")]);
    assert_eq!(
        overlay(json!({"patches": null}), &world),
        Overlay { generates: true, ..Overlay::default() }
    );
    let spec = json!({
        "targetNamespace": "lab",
        "namePrefix": "x-",
        "patches": [{"patch": "a: b"}],
        "patchesStrategicMerge": [{"a": null}],
        "patchesJson6902": [{"target": {"kind": "A"}, "patch": [{"op": "remove"}]}],
        "components": ["../parts/a", "../parts/b"],
        "ignoreMissingComponents": true,
        "commonMetadata": {"labels": {"a": ""}},
    });
    let edits = json!({
        "namespace": "lab",
        "namePrefix": "x-",
        "patches": [{"patch": "a: b"}],
        "patchesStrategicMerge": [r#"{"a":null}"#],
        "patchesJson6902": [{"target": {"kind": "A"}, "patch": r#"[{"op":"remove"}]"#}],
        "components": ["../parts/a"],
        "labels": [{"pairs": {"a": ""}}],
    });
    assert_eq!(Value::from(overlay(spec, &world).edits), edits);
}

#[test]
fn prune_and_the_deletion_policy_say_what_is_deleted() {
    for (spec, expected) in [
        (json!({"prune": true}), (true, true)),
        (json!({"prune": "${PRUNE}"}), (true, true)),
        (json!({"prune": false}), (false, false)),
        (json!({"prune": false, "deletionPolicy": "WaitForTermination"}), (false, true)),
        (json!({"prune": true, "deletionPolicy": "Orphan"}), (true, false)),
        (json!({"prune": true, "suspend": true}), (true, false)),
    ] {
        let handling = delivery(spec.clone(), &World::default()).handling;
        assert_eq!((handling.prunes, handling.cascades), expected, "{spec}");
    }
    let spec = json!({"force": true, "kubeConfig": {"secretRef": {"name": "edge"}}});
    let remote = delivery(spec, &World::default());
    assert_eq!(remote.cluster, Some(ClusterKey::KubeConfig("ops/edge".into())));
    assert_eq!(remote.handling.recreation, Recreation::IfRefused);
}

/// What `text` becomes with the ConfigMap and the Secret `vars`, and `C` set inline.
fn filled(text: &str, world: &World) -> String {
    let from = json!([{"kind": "ConfigMap", "name": "vars"}, {"kind": "Secret", "name": "vars"}]);
    let spec = json!({"postBuild": {"substituteFrom": from, "substitute": {"C": "inline"}}});
    let object = delivery(spec, world).substitution.unwrap().apply(json!({"a": text})).unwrap();
    object["a"].as_str().unwrap().to_owned()
}

fn with_config_map() -> World {
    let data = json!({"data": {"A": "map\n", "B": "map", "C": "map"}});
    World::default().with(holder("ConfigMap", "vars", data))
}

#[test]
fn later_variables_override_earlier_ones() {
    let world =
        with_config_map().with(holder("Secret", "vars", json!({"data": {"B": "c2VjcmV0"}})));
    assert_eq!(filled("${A} ${B} ${C} ${D:=d}${E}", &world), "map secret inline d");
    assert_eq!(plain_text(&filled("${A} ${D:=d}", &with_config_map())), "map ${D:=d}");
    assert_eq!(delivery(json!({"postBuild": {}}), &world).substitution, None);
}

#[test]
fn a_hidden_value_is_unknown_and_differs_when_its_origin_does() {
    let sops = |it: &str| {
        holder("Secret", "vars", json!({"stringData": {"D": format!("ENC[AES256_GCM,data:{it}]")}}))
    };
    let sealed = |it: &str| {
        object("bitnami.com/v1alpha1", "SealedSecret", "vars", json!({"encryptedData": {"D": it}}))
    };
    let external = |spec| {
        let spec = merged(json!({"target": {"name": "vars"}}), spec);
        object("external-secrets.io/v1", "ExternalSecret", "other-name", spec)
    };
    let by_key =
        |it: &str| external(json!({"data": [{"secretKey": "D", "remoteRef": {"key": it}}]}));
    let in_bulk = |it: &str| external(json!({"dataFrom": [{"extract": {"key": it}}]}));
    for secret in [&sops as &dyn Fn(&str) -> Value, &sealed, &by_key, &in_bulk] {
        for text in ["${D}", "${D#v}"] {
            let [one, same, other] =
                ["a", "a", "b"].map(|it| filled(text, &with_config_map().with(secret(it))));
            assert!(one == same && one != other, "{one} {other}");
            assert_eq!(plain_text(&one), text);
        }
    }
}
