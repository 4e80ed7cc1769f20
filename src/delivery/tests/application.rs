use super::*;

fn application(spec: Value) -> Value {
    let spec = merged(json!({"destination": {"namespace": "lab"}}), spec);
    object("argoproj.io/v1alpha1", "Application", "edge", spec)
}

fn content(source: Value, world: &World) -> Content {
    let source = merged(json!({"repoURL": URL, "path": "./site"}), source);
    only(of(&application(json!({"source": source})), world).unwrap())
}

fn having(files: &[(&str, &str)]) -> World {
    World::default().with_files(files)
}

#[test]
fn the_files_or_the_settings_choose_the_tool() {
    let chart = || having(&[("site/Chart.yaml", "")]);
    let both = chart().with_files(&[("site/kustomization.yml", "")]);
    let plain_build = Build::Kustomize(Overlay::default());
    assert_eq!(
        chart_of(content(json!({"directory": {"recurse": false}}), &chart())).1.name,
        "edge"
    );
    assert_eq!(folder_of(content(json!({"helm": {}}), &both)).2, plain_build);
    assert_eq!(chart_of(content(json!({"helm": {"releaseName": "a"}}), &both)).1.name, "a");
    assert_eq!(
        folder_of(content(json!({}), &World::default())),
        (head(), "site".into(), plain_build)
    );
    for (source, why) in [
        (json!({"plugin": {}}), "a plugin renders it"),
        (json!({"directory": {"recurse": true}}), "it uses Jsonnet"),
        (json!({"repoURL": "https://other.example.test"}), "its repository is not at hand"),
        (json!({"helm": {"valueFiles": ["a.yaml"]}}), "its values file site/a.yaml is missing"),
    ] {
        let world = chart().with_files(&[("site/lib/a.jsonnet", "")]);
        assert_eq!(unknown(content(source, &world)), (why.into(), Some("site".into())));
    }
}

#[test]
fn a_revision_is_read_as_argo_cd_reads_it() {
    let commit = "a".repeat(40);
    for (written, revision) in [
        ("HEAD", Revision::Head),
        ("release-1.x", Revision::Named("release-1.x".into())),
        ("1.2.*", Revision::Range("1.2.*".into())),
        (&commit, Revision::Pinned(commit.clone())),
    ] {
        let (source, ..) =
            folder_of(content(json!({"targetRevision": written}), &World::default()));
        assert_eq!(source.revision, revision);
    }
}

#[test]
fn a_directory_has_the_manifests_that_its_patterns_choose() {
    let world = having(&[
        ("site/a.yaml", ""),
        ("site/b.json", ""),
        ("site/c.md", ""),
        ("site/d.yaml", "# +argocd:skip-file-rendering"),
        ("site/e/f.yaml", ""),
    ]);
    for (settings, expected) in [
        (json!({}), &["a.yaml", "b.json"][..]),
        (json!({"recurse": true, "include": "*.yaml"}), &["a.yaml", "e/f.yaml"]),
        (json!({"recurse": true, "include": "**/*.yaml"}), &["e/f.yaml"]),
        (json!({"recurse": true, "exclude": "{a.yaml,e/*}"}), &["b.json"]),
    ] {
        let files = expected.iter().map(|it| format!("site/{it}")).collect();
        let (.., build) = folder_of(content(json!({"directory": settings}), &world));
        assert_eq!(build, Build::Directory(Directory { files }));
    }
}

#[test]
fn settings_and_override_files_edit_a_kustomization() {
    let world = having(&[
        ("site/.argocd-source.yaml", "kustomize: {namePrefix: all-, nameSuffix: -all}"),
        ("site/.argocd-source-edge.yaml", "kustomize: {namePrefix: edge-}"),
        ("site/.argocd-source-other.yaml", "kustomize: {namePrefix: other-}"),
    ]);
    let settings = json!({
        "images": ["a=example.test:5000/b", "c:1"],
        "replicas": [{"name": "a", "count": "2"}],
        "commonLabels": {"app": "$ARGOCD_APP_NAME"},
    });
    let edits = json!({
        "namePrefix": "edge-",
        "nameSuffix": "-all",
        "images": [{"name": "a", "newName": "example.test:5000/b"}, {"name": "c", "newTag": "1"}],
        "replicas": [{"name": "a", "count": 2}],
        "commonLabels": {"app": "edge"},
    });
    let overlay = Overlay { edits: edits.as_object().unwrap().clone(), ..Overlay::default() };
    assert_eq!(
        folder_of(content(json!({"kustomize": settings}), &world)).2,
        Build::Kustomize(overlay)
    );
}

#[test]
fn values_are_taken_in_the_order_of_helm() {
    let world = having(&[("site/a.yaml", "a: 1"), ("env/edge.yaml", "b: 1"), ("site/key", "x,y")]);
    let settings = json!({
        "valueFiles": ["a.yaml", "none.yaml", "../env/$ARGOCD_APP_NAME.yaml", "/env/*.yaml"],
        "ignoreMissingValueFiles": true,
        "values": "c: 1",
        "valuesObject": {"d": null},
        "parameters": [
            {"name": "e", "value": "1", "forceString": true},
            {"name": "f", "value": "${ARGOCD_APP_NAMESPACE},$$x$NONE"},
        ],
        "fileParameters": [{"name": "g", "path": "key"}],
    });
    let documents = [json!({"a": 1}), json!({"b": 1}), json!({"b": 1}), json!({"d": null})];
    let mut values = Vec::from(documents.map(Values::Document));
    values.push(Values::Set("f=lab\\,$x".into()));
    values.extend(["e=1", "g=x\\,y"].map(|it| Values::SetString(it.into())));
    assert_eq!(chart_of(content(json!({"helm": settings}), &world)).1.values, values);
}

#[test]
fn a_published_chart_takes_values_from_another_source() {
    let contents = |url: &str| {
        let helm = json!({"valueFiles": ["small.yaml", "$git/env/a.yaml"], "skipCrds": true});
        let chart = json!({"repoURL": "example.test/charts", "chart": "site", "targetRevision": "1.0.0", "helm": helm});
        let spec = json!({"sources": [chart, {"repoURL": url, "ref": "git"}]});
        of(&application(spec), &having(&[("env/a.yaml", "a: 1")])).unwrap()
    };
    let (chart, release) = chart_of(only(contents(URL)));
    assert_eq!(chart, published("oci://example.test/charts", "site", "1.0.0"));
    let in_chart = Values::InChart { path: "small.yaml".into(), is_optional: false };
    assert_eq!(release.values, [in_chart, Values::Document(json!({"a": 1}))]);
    assert!(!release.includes_crds);
    assert_eq!(
        unknown(contents("https://other.example.test").contents.remove(1)).1.unwrap(),
        "env"
    );
}

#[test]
fn a_hydrator_delivers_its_dry_source() {
    let spec = json!({"sourceHydrator": {"drySource": {"repoURL": URL, "path": "dry"}, "syncSource": {"path": "wet"}}});
    assert_eq!(folder_of(only(of(&application(spec), &World::default()).unwrap())).1, "dry");
}

#[test]
fn the_destination_and_the_policy_say_where_and_how() {
    let delivery = |more| of(&merged(application(json!({})), more), &World::default()).unwrap();
    for (destination, cluster) in [
        (json!({"server": "https://kubernetes.default.svc"}), None),
        (json!({"name": "in-cluster"}), None),
        (json!({"server": "https://edge.example.test/"}), Some("https://edge.example.test")),
    ] {
        assert_eq!(
            delivery(json!({"spec": {"destination": destination}})).cluster,
            cluster.map(|it| ClusterKey::Address(it.into()))
        );
    }
    let manual =
        Handling { tool: Tool::ArgoCd, prunes: false, cascades: false, ..Handling::PRESUMED };
    assert_eq!(delivery(json!({})).handling, manual);
    let policy =
        json!({"automated": {"prune": true}, "syncOptions": ["Force=true", "Replace=true"]});
    let metadata = json!({
        "finalizers": ["resources-finalizer.argocd.argoproj.io/background"],
        "annotations": {"argocd.argoproj.io/skip-reconcile": "true"},
    });
    let all = Handling {
        tool: Tool::ArgoCd,
        is_suspended: true,
        recreation: Recreation::Always,
        replaces: true,
        ..Handling::PRESUMED
    };
    assert_eq!(
        delivery(json!({"metadata": metadata, "spec": {"syncPolicy": policy}})).handling,
        all
    );
}

#[test]
fn a_secret_says_that_a_name_and_a_server_are_one_cluster() {
    let secret = |name: &str, server: &str| {
        let labels = json!({"argocd.argoproj.io/secret-type": "cluster"});
        let data = json!({"name": name, "server": server});
        holder("Secret", name, json!({"metadata": {"labels": labels}, "stringData": data}))
    };
    let world = World::default()
        .with(secret("edge", "https://edge.example.test"))
        .with(secret("hub", "https://kubernetes.default.svc"));
    for (destination, cluster) in [
        (json!({"server": "https://edge.example.test/"}), Some(ClusterKey::Name("edge".into()))),
        (json!({"name": "edge"}), Some(ClusterKey::Name("edge".into()))),
        (json!({"name": "hub"}), None),
        (
            json!({"server": "https://far.example.test"}),
            Some(ClusterKey::Address("https://far.example.test".into())),
        ),
    ] {
        let delivery = of(&application(json!({"destination": destination})), &world).unwrap();
        assert_eq!(delivery.cluster, cluster);
    }
}
