//! A step of [`super::release`]: the CronJob's command, under its own account.

use serde_json::{Value, json};

use super::release::{Release, schemaless_crd};
use super::{items, text};
use crate::harness::{Namespace, binary, documents, example, real_crd, run};

/// `ns` holds the good examples, and nodegate is running.
pub(super) fn are_published(release: &Release, ns: &Namespace) {
    let Release { cluster, home } = release;
    let pod =
        &home.get("cronjob/nodegate-audit")["spec"]["jobTemplate"]["spec"]["template"]["spec"];
    let kubeconfig = release.kubeconfig_of(text(&pod["serviceAccountName"]));
    let args = items(&pod["containers"][0]["args"]).iter().map(text);
    let args = Vec::from_iter(args.filter(|arg| !arg.starts_with("--config=")));
    let job = || run(binary().env("KUBECONFIG", &kubeconfig).args(&args), "");
    job().failed_with(&["has no CRD for policyreports"]);

    for kind in ["PolicyReport", "ClusterPolicyReport"] {
        let mut crd = schemaless_crd("wgpolicyk8s.io", kind);
        crd["spec"]["versions"][0]["name"] = json!("v1alpha2");
        crd["spec"]["scope"] = json!(if kind == "PolicyReport" { "Namespaced" } else { "Cluster" });
        cluster.install(&real_crd(text(&crd["metadata"]["name"])).unwrap_or(crd.to_string()));
    }
    cluster.wait_for_crds();
    let other = cluster.namespace();
    let mut bad = example("node-config/bad.yaml").remove(0);
    bad["spec"] = json!({
        "bmc": {"address": "audited.example.test", "credentialsName": "login", "bootMACAddress": "1"},
        "image": {"url": "https://images.example.test/a.qcow2", "checksum": "a".repeat(64)},
    });
    bad["metadata"]["annotations"] = json!({"nodegate.io/waive": "boot-mac"});
    let uid = other.create(&bad).succeeded().json()["metadata"]["uid"].take();
    other.kubectl(&["annotate", "nodeconfigs", "--all", "nodegate.io/waive-"]).succeeded();

    job().succeeded();
    let report = other.get("policyreport/nodegate-1");
    let is_mac = |result: &&Value| result["policy"] == "boot-mac";
    let result = items(&report["results"]).iter().find(is_mac).unwrap();
    assert_eq!((&result["result"], &result["resources"][0]["uid"]), (&json!("fail"), &uid));
    assert!(ns.get("policyreport/nodegate-1")["summary"]["pass"].as_u64() > Some(0));

    let printed = cluster.nodegate(&["audit", "-opolicyreport", "-n", &other.name], "").stdout;
    assert_eq!(documents(&printed)[0]["results"], report["results"]);
    other
        .kubectl_with_input(&["apply", "--validate=strict", "--dry-run=server", "-f-"], &printed)
        .succeeded();

    other.kubectl(&["delete", "nodeconfigs", "--all"]).succeeded();
    job().succeeded();
    assert!(other.list("policyreports").is_empty());
}
