use super::*;

fn helm_release(spec: Value) -> Value {
    let chart = json!({"chart": "site", "sourceRef": {"kind": "HelmRepository", "name": "charts"}});
    let spec = merged(json!({"chart": {"spec": chart}}), spec);
    object("helm.toolkit.fluxcd.io/v2beta1", "HelmRelease", "edge", spec)
}

fn content(spec: Value, world: &World) -> Content {
    only(of(&helm_release(spec), world).unwrap())
}

#[test]
fn the_chart_comes_from_its_source() {
    let in_git =
        json!({"chart": "./charts/site", "sourceRef": {"kind": "GitRepository", "name": "fleet"}});
    let artifact = json!({"url": "oci://example.test/charts/site", "ref": {"tag": "1.0.0"}});
    let world = World::default()
        .with(flux_source("HelmRepository", "charts", json!({"url": "https://example.test"})))
        .with(flux_source("GitRepository", "fleet", json!({"url": URL})))
        .with(flux_source("HelmChart", "site", in_git.clone()))
        .with(flux_source("OCIRepository", "site", artifact));
    let in_source = Chart::InSource { source: head(), path: "charts/site".into() };
    let by_reference = |kind| json!({"chartRef": {"kind": kind, "name": "site"}});
    for (spec, chart) in [
        (
            json!({"chart": {"spec": {"version": "*"}}}),
            published("https://example.test", "site", ""),
        ),
        (json!({"chart": {"spec": in_git}}), in_source.clone()),
        (by_reference("HelmChart"), in_source),
        (by_reference("OCIRepository"), published("oci://example.test/charts", "site", "1.0.0")),
    ] {
        assert_eq!(chart_of(content(spec, &world)).0, chart);
    }
    assert_eq!(chart_of(content(json!({}), &World::default())).0, published("", "site", ""));
    let (why, _) = unknown(content(by_reference("OCIRepository"), &World::default()));
    assert_eq!(why, "its chart comes from OCIRepository ops/site, which is not in view");
}

#[test]
fn values_files_take_the_place_of_the_charts_own() {
    let world = World::default()
        .with(flux_source("GitRepository", "charts", json!({"url": URL})))
        .with_files(&[("site/values.yaml", "{a: {b: 1, c: 1}, d: 1}"), ("edge.yaml", "a: {b: 2}")]);
    let with = |files: Value| {
        let chart = json!({"sourceRef": {"kind": "GitRepository"}, "valuesFiles": files});
        content(json!({"chart": {"spec": chart}}), &world)
    };
    for (files, values) in [
        (json!(["site/values.yaml", "edge.yaml"]), json!({"a": {"b": 2, "c": 1}, "d": 1})),
        (json!(["edge.yaml"]), json!({"a": {"b": 2, "c": null}, "d": null})),
    ] {
        assert_eq!(chart_of(with(files)).1.values, [Values::Document(values)]);
    }
    assert_eq!(unknown(with(json!(["none.yaml"]))).1.unwrap(), "site");
}

#[test]
fn values_are_taken_in_the_order_of_flux() {
    let data = json!({"data": {"values.yaml": "a: 1", "count": "3", "name": "'4'"}});
    let world = World::default()
        .with(flux_source("HelmRepository", "charts", json!({"url": "https://example.test"})))
        .with(holder("ConfigMap", "v", data));
    let from = |more| merged(json!({"kind": "ConfigMap", "name": "v"}), more);
    let spec = json!({"values": {"b": null}, "valuesFrom": [
        from(json!({"valuesKey": "count", "targetPath": "pool.count"})),
        from(json!({"valuesKey": "name", "targetPath": "name"})),
        from(json!({"valuesKey": "none", "optional": true})),
        from(json!({})),
    ]});
    let (_, release) = chart_of(content(spec, &world));
    let values = [
        Values::Document(json!({"a": 1})),
        Values::Document(json!({"b": null})),
        Values::Set("pool.count=3".into()),
        Values::SetString("name=4".into()),
    ];
    assert_eq!((release.values, release.unknown_values), (values.into(), Vec::new()));
}

#[test]
fn encrypted_values_are_unknown_and_not_quoted() {
    let [one, other] = ["hush", "quiet"].map(|it| {
        let data = json!({"stringData": {"values.yaml": format!("ENC[AES256_GCM,data:{it}]")}});
        let spec = json!({"valuesFrom": [{"kind": "Secret", "name": "v"}]});
        chart_of(content(spec, &World::default().with(holder("Secret", "v", data)))).1
    });
    assert_ne!(one.unknown_values, other.unknown_values);
    assert!(one.values.is_empty() && !format!("{one:?}").contains("hush"));
}

#[test]
fn the_release_is_named_as_flux_names_it() {
    let release = |spec| chart_of(content(spec, &World::default())).1;
    for (spec, expected) in [
        (json!({}), "ops/edge"),
        (json!({"targetNamespace": "lab"}), "lab/lab-edge"),
        (json!({"targetNamespace": "lab", "releaseName": "a"}), "lab/a"),
    ] {
        let Release { name, namespace, .. } = release(spec);
        assert_eq!(format!("{namespace}/{name}"), expected);
    }
    assert_eq!(release(json!({"releaseName": "a".repeat(54)})).name.len(), 53);
    let edits = json!({"patches": [{"patch": "a: b"}]});
    assert_eq!(
        json!(release(json!({"postRenderers": [{"kustomize": edits}]})).post_renderers),
        json!([edits])
    );
}

#[test]
fn another_name_or_chart_reinstalls() {
    let other_chart = json!({"chart": {"spec": {"chart": "other"}}});
    let in_place = json!({"upgrade": {"chartNameChangeStrategy": "InPlaceUpdate"}});
    for (spec, expected) in [
        (json!({"releaseName": "edge", "values": {"a": 1}}), false),
        (json!({"releaseName": "other"}), true),
        (json!({"releaseName": "edge", "targetNamespace": "lab"}), true),
        (json!({"storageNamespace": "lab"}), true),
        (other_chart.clone(), true),
        (merged(other_chart, in_place), false),
    ] {
        assert_eq!(
            reinstalls(&helm_release(json!({})), &helm_release(spec.clone())),
            expected,
            "{spec}"
        );
    }
}
