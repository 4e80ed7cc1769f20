use super::*;

fn waiving(object: Value, rule: &str) -> Value {
    annotated(object, "nodegate.io/waive", Some(rule))
}

#[test]
fn needs_exactly_one_target() {
    create(request(json!({}))).is_clean();
    create(aimed_at(json!({}))).finds(&["deny one-target spec.target"]);
    create(request(json!({"target": cloud("gcp", json!({}))})))
        .finds(&["deny one-target spec.target"]);
}

#[test]
fn the_target_cannot_change_even_with_a_waiver() {
    let old = waiving(request(json!({})), "target-immutable");
    edit(old.clone(), json!({"powerState": "Hibernating"})).is_clean();
    edit(old, json!({"target": hosts(json!({"matchLabels": {"cluster": "prod"}}))}))
        .finds(&["deny target-immutable spec.target"]);
}

#[test]
fn filling_a_default_is_no_change_of_target() {
    edit(aimed_at(cloud("aws", json!({}))), json!({"suspend": true})).is_clean();
}

#[test]
fn an_empty_selector_is_denied_even_with_a_waiver() {
    for name in ["bareMetalHosts", "tinkerbellHardware"] {
        for member in [json!({}), json!({"selector": {"matchLabels": {}, "matchExpressions": []}})]
        {
            Case::create(waiving(aimed_at(json!({name: member})), "empty-selector"))
                .finds(&[&format!("deny empty-selector spec.target.{name}.selector")]);
        }
    }
    create(aimed_at(hosts(json!({"cluster": "dev"})))).finds(&[
        "deny empty-selector spec.target.bareMetalHosts.selector",
        "deny unknown-field spec.target.bareMetalHosts.selector.cluster",
    ]);
}

#[test]
fn a_malformed_selector_is_denied() {
    Case::create(aimed_at(hosts(json!({"matchExpressions": [{"key": "a", "operator": "In"}]}))))
        .finds(&[
            "deny selector-values spec.target.bareMetalHosts.selector.matchExpressions[0].values",
        ]);
}

#[test]
fn accepts_what_the_clouds_use() {
    let role = json!({"roleARN": "arn:aws-us-gov:iam::123456789012:role/a/b", "externalID": "x"});
    for (name, patch) in [
        ("aws", json!({"infraID": "Dev_1.example.test", "spot": "Terminate"})),
        ("aws", json!({"region": "us-gov-west-1", "assumeRole": role})),
        ("azure", json!({"resourceGroup": "MC_dév.(1)", "cloudName": "AzureChinaCloud"})),
        ("gcp", json!({"discardLocalSsd": false})),
        ("ibmcloud", json!({"region": "us-south"})),
    ] {
        create(aimed_at(cloud(name, patch))).is_clean();
    }
}

#[test]
fn denies_malformed_cloud_settings() {
    for (name, field, value, rule) in [
        ("aws", "infraID", "dev-*", "infra-id"),
        ("gcp", "infraID", "dev.x", "infra-id"),
        ("ibmcloud", "infraID", "", "infra-id"),
        ("aws", "region", "", "cloud-region"),
        ("aws", "region", "example.test/eu-west-1", "cloud-region"),
        ("aws", "region", "eu-west-1a", "target-zone"),
        ("ibmcloud", "region", "EU-DE", "cloud-region"),
        ("ibmcloud", "region", "eu-de-1", "target-zone"),
        ("aws", "spot", "Stop", "target-spot"),
        ("azure", "resourceGroup", "", "target-resource-group"),
        ("azure", "resourceGroup", "a/b", "target-resource-group"),
        ("azure", "cloudName", "Public", "target-cloud-name"),
    ] {
        create(aimed_at(cloud(name, json!({field: value}))))
            .finds(&[&format!("deny {rule} spec.target.{name}.{field}")]);
    }
    let user = json!({"assumeRole": {"roleARN": "arn:aws:iam::123456789012:user/a"}});
    create(aimed_at(cloud("aws", user)))
        .finds(&["deny target-role spec.target.aws.assumeRole.roleARN"]);
}

fn rival(target: Value, metadata: Value) -> Value {
    merged(aimed_at(target), json!({"metadata": merged(json!({"name": "first"}), metadata)}))
}

#[test]
fn a_second_request_for_the_same_selection_is_denied() {
    let in_rack =
        |rack| json!({"matchExpressions": [{"key": "rack", "operator": "In", "values": [rack]}]});
    let beside = |other| {
        let host = json!({"metadata": {"labels": {"rack": "a"}}});
        Case::create(aimed_at(hosts(json!({"matchLabels": {"rack": "a"}}))))
            .with(merged(object("metal3.io/v1alpha1", "BareMetalHost", "h"), host))
            .with(other)
    };
    let second = beside(rival(hosts(in_rack("a")), json!({})));
    assert!(second.messages().contains("\"first\""));
    second.finds_once_settled(&["deny duplicate-target spec.target.bareMetalHosts"]);

    beside(rival(hosts(in_rack("b")), json!({}))).is_clean();
    beside(rival(json!({"tinkerbellHardware": {"selector": in_rack("a")}}), json!({}))).is_clean();
    for metadata in [
        json!({"namespace": "other"}),
        json!({"name": "dev"}),
        json!({"deletionTimestamp": "2027-01-01T00:00:00Z"}),
    ] {
        beside(rival(hosts(in_rack("a")), metadata)).is_clean();
    }
}

#[test]
fn a_cloud_target_is_certainly_the_same_only_with_the_same_credentials() {
    for name in ["aws", "azure", "gcp", "ibmcloud"] {
        let beside = |patch, metadata| {
            create(aimed_at(cloud(name, json!({})))).with(rival(cloud(name, patch), metadata))
        };
        let finding = |verb| format!("{verb} duplicate-target spec.target.{name}");
        beside(json!({}), json!({})).finds_once_settled(&[&finding("deny")]);
        beside(json!({"credentialsSecretRef": {"name": "b"}}), json!({}))
            .finds_once_settled(&[&finding("warn")]);
        beside(json!({"infraID": "prod", "resourceGroup": "prod"}), json!({})).is_clean();

        let foreign = beside(json!({}), json!({"namespace": "team-b"}));
        foreign.finds(&[&finding("warn")]);
        assert!(!foreign.messages().contains("team-b") && !foreign.messages().contains("first"));
    }
}

#[test]
fn a_stored_duplicate_can_still_be_edited() {
    let target = cloud("gcp", json!({}));
    edit(aimed_at(target.clone()), json!({"suspend": true}))
        .with(rival(target, json!({})))
        .is_clean();
}

#[test]
fn closed_and_managed_clouds_are_named_at_admission() {
    let azure = |patch| create(aimed_at(cloud("azure", patch)));
    azure(json!({"cloudName": "AzureGermanCloud"}))
        .finds(&["deny target-cloud-name spec.target.azure.cloudName"]);
    azure(json!({"resourceGroup": "mc_dev"})).is_clean();
    create(aimed_at(cloud("gcp", json!({"infraID": "gke-dev"}))))
        .finds(&["warn managed-cluster spec.target.gcp.infraID"]);
}

#[test]
fn a_grant_covers_only_its_cloud_its_clusters_and_its_roles() {
    const ROLE: &str = "arn:aws:iam::123456789012:role/hibernate";
    let is_admitted = |grant: serde_json::Value, role: Option<&str>| {
        let grant =
            merged(json!({"namespaces": ["lab"], "cloud": "aws", "clusters": ["dev-*"]}), grant);
        let target = json!({"credentialsSecretRef": null, "assumeRole": role.map(|it| json!({"roleARN": it}))});
        create(aimed_at(cloud("aws", target)))
            .config(&json!({"workloadIdentity": [grant]}))
            .verdict()
            .allowed()
    };
    assert!(is_admitted(json!({}), None) && is_admitted(json!({"roleARNs": [ROLE]}), Some(ROLE)));
    assert!(!is_admitted(json!({}), Some(ROLE)) && !is_admitted(json!({"roleARNs": [ROLE]}), None));
    for other in [
        json!({"namespaces": ["other"]}),
        json!({"clusters": ["dev"]}),
        json!({"cloud": "gcp", "account": "p"}),
    ] {
        assert!(!is_admitted(other, None));
    }
}

#[test]
fn the_released_name_waives_each_cloud_setting_and_a_narrow_name_only_one() {
    let faulty = aimed_at(cloud("aws", json!({"region": "eu-west-1a", "spot": "Stop"})));
    let waiving = |name| create(annotated(faulty.clone(), "nodegate.io/waive", Some(name)));
    let zone = "warn target-zone spec.target.aws.region";
    waiving("cloud-setting").finds(&[zone, "warn target-spot spec.target.aws.spot"]);
    waiving("target-zone").finds(&[zone, "deny target-spot spec.target.aws.spot"]);
}

#[test]
fn a_cluster_of_aks_or_gke_is_recognised_by_its_name() {
    let target = |name, patch| create(aimed_at(cloud(name, patch)));
    target("azure", json!({"resourceGroup": "MC_lab_dev_westeurope"}))
        .finds(&["warn managed-cluster spec.target.azure.resourceGroup"]);
    target("azure", json!({"resourceGroup": "mc_lab"})).is_clean();
    target("gcp", json!({"infraID": "gke-dev"}))
        .finds(&["warn managed-cluster spec.target.gcp.infraID"]);
    target("gcp", json!({"infraID": "dev-gke"})).is_clean();
}
