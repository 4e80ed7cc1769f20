//! What `helm template` gives, with no cluster.

use std::path::Path;

use serde_json::{Value, json};

use super::helm::{every_kind, helm, merged, of_kind, only, render, template, variants};
use super::{chart_file, items, printed, printed_webhooks, switches, text};
use crate::harness::{HOME_NAMESPACE, documents, project_path};

fn args(objects: &[Value]) -> Vec<&str> {
    let pod = &of_kind(objects, "Deployment")[0]["spec"]["template"]["spec"];
    items(&pod["containers"][0]["args"]).iter().map(text).collect()
}

fn validators(objects: &[Value]) -> &[Value] {
    items(&of_kind(objects, "ValidatingWebhookConfiguration")[0]["webhooks"])
}

#[test]
fn the_chart_passes_lint() {
    helm(Path::new("/dev/null"), &["lint", "--strict", "./nodegate"], "").succeeded();
}

#[test]
fn rendering_is_repeatable_and_holds_no_certificate() {
    for values in variants() {
        let rendered = template(&values, &[]).succeeded().stdout;
        assert!(rendered == template(&values, &["--is-upgrade"]).succeeded().stdout, "{values}");
        assert!(!rendered.contains("caBundle:"), "{values}");
        assert!(of_kind(&documents(&rendered), "Secret").is_empty(), "{values}");
    }
}

#[test]
fn all_kinds_give_the_binarys_crds_and_webhooks() {
    let objects = render(&every_kind());
    for mut expected in [printed(&["crds"]), printed_webhooks()].concat() {
        let same_kind = of_kind(&objects, text(&expected["kind"]));
        let name = &expected["metadata"]["name"];
        let found = same_kind.iter().find(|object| object["metadata"]["name"] == *name);
        let found = found.unwrap_or_else(|| panic!("the chart lacks {name}"));
        expected["metadata"] = found["metadata"].clone();
        assert_eq!(**found, expected);
    }
}

#[test]
fn each_kind_has_its_own_switch() {
    for kind in switches("kinds") {
        let (objects, name) = (render(&only(&[&kind], &[])), kind.to_lowercase());
        assert!(!validators(&objects).is_empty(), "{kind} has no webhook");
        for webhook in validators(&objects) {
            let rules = items(&webhook["rules"]).iter();
            let mut plurals = rules.flat_map(|rule| items(&rule["resources"])).map(text);
            let is_own = |plural: &str| name.contains(plural.trim_end_matches(['e', 's']));
            let is_for_scaling = kind == "machine" && text(&webhook["name"]).contains("scale.");
            assert!(is_for_scaling || plurals.any(is_own), "{kind} has {}", webhook["name"]);
        }
        assert!(
            args(&objects).iter().any(|arg| arg.replace('.', "-") == format!("--kinds={name}"))
        );
        assert!(args(&objects).contains(&"--controllers=none"));
    }
}

#[test]
fn a_controller_runs_without_its_kind_unless_that_checks_access() {
    let features = chart_file("files/kinds.yaml").remove(0);
    for controller in switches("controllers") {
        let values = only(&[], &[&controller]);
        if features[&controller]["rules"].to_string().contains("subjectaccessreviews") {
            template(&values, &[]).failed_with(&[&format!("needs kinds.{controller}")]);
        } else {
            let objects = render(&values);
            assert!(validators(&objects).is_empty());
            assert!(args(&objects).contains(&"--kinds=none"));
        }
    }
}

#[test]
fn webhook_settings_reach_every_webhook_and_a_kind_can_differ() {
    let selector = json!({"matchLabels": {"gated": "yes"}});
    let objects = render(&merged(
        every_kind(),
        &json!({
            "webhook": {"failurePolicy": "Ignore", "timeoutSeconds": 5, "namespaceSelector": selector},
            "kinds": {"machinePool": {"failurePolicy": "Fail"}},
            "controllers": {"hibernationRequest": {"enabled": false}},
        }),
    ));
    assert!(args(&objects).contains(&format!("--namespace-selector={selector}").as_str()));
    // The NodeConfig controller relies on the review.
    let failing = ["machinepools.nodegate.io", "nodeconfigs.nodegate.io"];
    let webhooks = Vec::from_iter(objects.iter().flat_map(|object| items(&object["webhooks"])));
    assert!(webhooks.len() > switches("kinds").len());
    for webhook in webhooks {
        let policy = if failing.contains(&text(&webhook["name"])) { "Fail" } else { "Ignore" };
        assert_eq!(webhook["failurePolicy"], policy);
        assert_eq!(webhook["timeoutSeconds"], 5);
        assert_eq!(webhook["namespaceSelector"], selector);
    }
}

#[test]
fn any_namespace_will_do() {
    let values = variants().pop().unwrap();
    for values in [values, json!({"certificates": {"mode": "certManager"}})] {
        // YAML would read this name as a boolean.
        let rendered = template(&values, &["--namespace=on"]).succeeded().stdout;
        let objects = documents(&rendered);
        assert!(!rendered.contains("namespace: on\n"));
        assert_eq!(validators(&objects)[0]["clientConfig"]["service"]["namespace"], "on");
        assert!(!rendered.contains(HOME_NAMESPACE));
    }
}

#[test]
fn cert_manager_issues_what_the_pods_mount_and_the_webhooks_trust() {
    let objects = render(&json!({"certificates": {"mode": "certManager", "lifetime": "48h"}}));
    let certificates = of_kind(&objects, "Certificate");
    let serving = certificates.iter().find(|found| found["spec"]["isCA"].is_null()).unwrap();
    assert_eq!(serving["spec"]["dnsNames"], json!(["nodegate.nodegate-system.svc"]));
    assert_eq!(serving["spec"]["duration"], "48h");

    let pod = &of_kind(&objects, "Deployment")[0]["spec"]["template"]["spec"];
    assert_eq!(pod["volumes"][1]["secret"]["secretName"], serving["spec"]["secretName"]);
    let dir = text(&pod["containers"][0]["volumeMounts"][1]["mountPath"]);
    assert!(args(&objects).contains(&format!("--cert-dir={dir}").as_str()));

    let source = format!("{HOME_NAMESPACE}/{}", text(&serving["metadata"]["name"]));
    for kind in ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"] {
        let annotations = &of_kind(&objects, kind)[0]["metadata"]["annotations"];
        assert_eq!(annotations["cert-manager.io/inject-ca-from"], source);
    }
}

#[test]
fn alerts_and_the_dashboard_pass_through_unchanged() {
    let objects = render(&variants().pop().unwrap());
    assert_eq!(of_kind(&objects, "PrometheusRule")[0]["spec"], chart_file("files/alerts.yaml")[0]);
    let maps = of_kind(&objects, "ConfigMap");
    let dashboard = maps.iter().find_map(|map| map["data"]["nodegate.json"].as_str()).unwrap();
    assert_eq!(documents(dashboard), chart_file("files/dashboard.json"));
}

#[test]
fn the_config_file_passes_through_unchanged() {
    let config = crate::harness::example("config.yaml").remove(0);
    let objects = render(&json!({"config": config}));
    assert_eq!(
        documents(text(&of_kind(&objects, "ConfigMap")[0]["data"]["config.yaml"])),
        [config]
    );
}

#[test]
fn the_pods_leave_their_user_to_the_image_or_to_openshift() {
    let objects = render(&json!({"policyReports": {"enabled": true}}));
    for kind in ["Deployment", "CronJob"] {
        let workload = of_kind(&objects, kind)[0].to_string();
        assert!(workload.contains(r#""runAsNonRoot":true"#), "{workload}");
        for id in ["runAsUser", "runAsGroup", "fsGroup"] {
            assert!(!workload.contains(id), "the {kind} sets {id}");
        }
    }
    // Under runAsNonRoot, the kubelet starts only an image whose user is a number other than 0.
    let dockerfile = std::fs::read_to_string(project_path("Dockerfile")).unwrap();
    assert!(dockerfile.contains("\nUSER 65532:65532\n"));
}

#[test]
fn wrong_values_are_refused_by_name() {
    for (values, named) in [
        (json!({"replicas": 3}), "replicas"),
        (json!({"replicaCount": 0}), "replicaCount"),
        (json!({"image": {"tag": 1.10}}), "tag"),
        (json!({"holdProvisioning": "false"}), "holdProvisioning"),
        (json!({"webhook": {"failurePolicy": "fail"}}), "failurePolicy"),
        (json!({"webhook": {"timeoutSeconds": 31}}), "timeoutSeconds"),
        (json!({"webhook": {"namespaceSelector": {"gated": "yes"}}}), "gated"),
        (json!({"certificates": {"mode": "cert-manager"}}), "mode"),
        (json!({"certificates": {"lifetime": "365d"}}), "lifetime"),
        (json!({"certificates": {"issuerRef": {"kind": "Issuer"}}}), "issuerRef"),
        (json!({"kinds": {"nodeConfig": {"enabled": "no"}}}), "enabled"),
        (json!({"kinds": {"nodeConfig": {"failurePolicy": "Warn"}}}), "failurePolicy"),
        (json!({"kinds": {"nodeConfig": {"failurePolicy": "Ignore"}}}), "failurePolicy to be Fail"),
        (json!({"kinds": {"nodeconfig": {"enabled": false}}}), "kinds.nodeconfig is unknown"),
        (json!({"controllers": {"x": {"enabled": true}}}), "controllers.x is unknown"),
        (json!({"podAnnotations": {"scrape": true}}), "scrape"),
        (json!({"log": {"level": "verbose"}}), "level"),
    ] {
        template(&values, &[]).failed_with(&[named]);
    }
}
