use serde_json::{Value, json};

use crate::engine::testing::{Case, merged};
use crate::policy::{Caller, Origin};

const NO_HOST: &str = "warn metal3-no-host spec.template.spec.hostSelector";

fn template(version: &str, machine: Value) -> Value {
    let image = json!({"url": "https://example.test/a.img", "checksum": "a".repeat(64)});
    json!({
        "apiVersion": format!("infrastructure.cluster.x-k8s.io/{version}"),
        "kind": "Metal3MachineTemplate",
        "metadata": {"name": "workers", "namespace": "lab"},
        "spec": {"template": {"spec": merged(json!({"image": image}), machine)}},
    })
}

fn selecting(key: &str, operator: &str, values: &[&str]) -> Value {
    let expression = json!({"key": key, "operator": operator, "values": values});
    template("v1beta1", json!({"hostSelector": {"matchExpressions": [expression]}}))
}

fn host(patch: Value) -> Value {
    let host = json!({
        "apiVersion": "metal3.io/v1alpha1",
        "kind": "BareMetalHost",
        "metadata": {"name": "server-7", "namespace": "lab", "labels": {"cores": "16"}},
        "status": {"provisioning": {"state": "available"}},
    });
    merged(host, patch)
}

#[test]
fn an_image_needs_a_url_and_a_checksum() {
    let url = ["deny metal3-image-url spec.template.spec.image.url"];
    let checksum = ["deny metal3-image-checksum spec.template.spec.image.checksum"];
    let digest = ["warn metal3-image-digest spec.template.spec.image.checksum"];
    for (version, format) in [("v1beta1", "format"), ("v1beta2", "diskFormat")] {
        let case = |machine| Case::create(template(version, machine)).offline();
        let image = |image| case(json!({"image": image}));
        image(json!(null)).finds(&url);
        for bad in ["example.test/a.img", "http://a b/c", "http://a:b/c", "http://a/b\n"] {
            image(json!({"url": bad})).finds(&url);
        }
        for good in ["/a.img", "file:///a.img", "http://u:p@[2001:db8::1]/a", "http://a:80/b c"] {
            image(json!({"url": good})).is_clean();
        }
        image(json!({"checksum": null})).finds(&checksum);
        image(json!({"checksum": "http://a b/sums"})).finds(&checksum);
        image(json!({"checksum": "abc"})).finds(&digest);
        image(json!({"checksumType": "md5"})).finds(&digest);
        for unread in [None, Some("unused"), Some("http://a b/sums")] {
            image(json!({"checksum": unread, format: "live-iso"})).is_clean();
        }
        let verdict = if version == "v1beta1" { "warn" } else { "deny" };
        image(json!({"url": "oci://example.test/os:1"}))
            .finds(&[&checksum[0].replace("deny", verdict)]);
        image(json!({"checksum": null, "url": "OCI://example.test/os:1"})).is_clean();
        case(json!({"image": null, "customDeploy": {"method": "install_coreos"}})).is_clean();
    }
}

#[test]
fn the_other_versions_name_for_the_format_is_reported_offline() {
    let caller = Caller::strict(Origin::File);
    let case = |version| {
        Case::create(template(version, json!({"image": {"format": "raw"}}))).caller(caller)
    };
    case("v1beta1").is_clean();
    assert!(case("v1beta2").messages().contains("spec.template.spec.image.format"));
}

#[test]
fn each_operator_takes_its_own_values() {
    let at = "spec.template.spec.hostSelector.matchExpressions[0]";
    let unsuited: [(_, &[&str]); 5] =
        [("in", &[]), ("=", &["a", "b"]), ("!=", &[]), ("lt", &["a"]), ("!", &["a"])];
    for (operator, values) in unsuited {
        Case::create(selecting("cores", operator, values))
            .finds(&[&format!("deny metal3-selector-values {at}.values")]);
    }
    Case::create(selecting("a b", "in", &["c d"])).finds(&[
        &format!("deny selector-label {at}.key"),
        &format!("deny selector-label {at}.values[0]"),
    ]);
}

#[test]
fn a_selector_that_a_class_may_complete_only_warns() {
    let reference = json!({"kind": "Metal3MachineTemplate", "name": "workers"});
    for (patches, verdict) in [(json!([]), "deny"), (json!([{"name": "rack"}]), "warn")] {
        let class = json!({
            "apiVersion": "cluster.x-k8s.io/v1beta1",
            "kind": "ClusterClass",
            "metadata": {"name": "edge", "namespace": "lab"},
            "spec": {"controlPlane": {"machineInfrastructure": {"ref": reference}}, "patches": patches},
        });
        let field = "spec.template.spec.hostSelector.matchExpressions[0].values";
        Case::create(selecting("rack", "in", &[]))
            .in_file()
            .with(class)
            .finds(&[&format!("{verdict} metal3-selector-values {field}")]);
    }
}

#[test]
fn each_operator_selects_as_metal3_does() {
    let cases: [(_, _, &[&str], _); 12] = [
        ("cores", "In", &["8", "16"], true),
        ("cores", "==", &["8"], false),
        ("cores", "notin", &["16"], false),
        ("gpu", "!=", &["a"], true),
        ("cores", "Exists", &[], true),
        ("gpu", "exists", &[], false),
        ("cores", "!", &[], false),
        ("gpu", "!", &[], true),
        ("cores", "gt", &["8"], true),
        ("cores", "gt", &["16"], false),
        ("cores", "lt", &["100"], true),
        ("gpu", "lt", &["100"], false),
    ];
    for (key, operator, values, is_selected) in cases {
        let case = Case::create(selecting(key, operator, values)).with(host(json!({})));
        case.finds(if is_selected { &[] } else { &[NO_HOST] });
    }
}

#[test]
fn only_a_free_host_in_the_namespace_counts() {
    for patch in [
        json!({"metadata": {"namespace": "other"}}),
        json!({"metadata": {"deletionTimestamp": "2027-01-01T00:00:00Z"}}),
        json!({"metadata": {"annotations": {"baremetalhost.metal3.io/paused": ""}}}),
        json!({"metadata": {"annotations": {"capm3.metal3.io/unhealthy": ""}}}),
        json!({"spec": {"consumerRef": {"name": "worker-1"}}}),
        json!({"status": {"errorMessage": "no power"}}),
        json!({"status": {"provisioning": {"state": "inspecting"}}}),
    ] {
        Case::create(template("v1beta1", json!({}))).with(host(patch)).finds(&[NO_HOST]);
    }
}

#[test]
fn hosts_are_looked_for_only_when_the_selector_is_new() {
    let old = selecting("cores", "gt", &["8"]);
    Case::update(old.clone(), merged(old.clone(), json!({"spec": {"nodeReuse": true}}))).is_clean();
    let audit = Case::create(old.clone()).caller(Caller::default()).verdict_on_audit();
    assert!(audit.findings.is_empty());
    Case::update(old, selecting("cores", "gt", &["9"])).finds(&[NO_HOST]);
}

#[test]
fn a_site_image_is_given_only_to_a_template_with_no_other() {
    let image = json!({"url": "https://example.test/site.img", "checksum": "b".repeat(64)});
    let spec = json!({"template": {"spec": {"image": image}}});
    let file = json!({"defaults": [{"kind": "Metal3MachineTemplate", "spec": spec}]});
    for version in ["v1beta1", "v1beta2"] {
        let stored = |machine| {
            let stored = Case::create(template(version, machine)).config(&file).stored();
            stored["spec"]["template"]["spec"]["image"].clone()
        };
        assert_eq!(stored(json!({"image": null})), image);
        assert!(stored(json!({"image": {"checksum": null}}))["checksum"].is_null());
        assert!(stored(json!({"image": null, "customDeploy": {"method": "a"}})).is_null());
    }
}

#[test]
fn a_secret_of_another_namespace_needs_the_authors_access() {
    let naming = |name: &str, namespace: &str| {
        template("v1beta1", json!({"userData": {"name": name, "namespace": namespace}}))
    };
    let as_eve = |case: Case| case.offline().access(|access| Some(access.name == "public"));
    let warning = "warn metal3-secret-namespace spec.template.spec.userData.namespace";
    let denial = "deny caller-access spec.template.spec.userData.namespace";
    as_eve(Case::create(naming("key", "lab"))).is_clean();
    as_eve(Case::create(naming("public", "vault"))).finds(&[warning]);
    as_eve(Case::create(naming("key", "vault"))).finds(&[denial, warning]);
    as_eve(Case::update(naming("public", "vault"), naming("key", "vault")))
        .finds(&[denial, warning]);
    as_eve(Case::update(naming("key", "vault"), naming("key", "vault"))).finds(&[warning]);
}

#[test]
fn files_show_that_no_host_is_free_only_if_their_hosts_have_states() {
    let beside = |host| Case::create(template("v1beta1", json!({}))).in_file().with(host);
    beside(host(json!({"status": null}))).is_clean();
    beside(host(json!({"status": {"provisioning": {"state": "provisioned"}}}))).finds(&[NO_HOST]);
}
