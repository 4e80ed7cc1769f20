//! Pinning and site defaults, beside a check that refuses any change to a template's spec.

use serde_json::{Value, json};

use super::{WORKERS, cluster_owner, counted, replace, template};
use crate::harness::{Cluster, Namespace, Nodegate, eventually};

/// Stricter than the provider's webhook: even an empty field that appears is a change.
const IMMUTABLE: &str = "
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: immutable}
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: ['*'], operations: [UPDATE], resources: [tinkerbellmachinetemplates]}
  validations: [{expression: object.spec == oldObject.spec, message: the provider refuses}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: immutable}
spec: {policyName: immutable, validationActions: [Deny]}
";

fn with_cluster(cluster: &Cluster) -> Namespace {
    let ns = cluster.namespace();
    let object = |api_version: &str, kind: &str, spec: Value| {
        let object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "dev"}, "spec": spec});
        ns.create(&object).succeeded();
    };
    object(
        "cluster.x-k8s.io/v1beta2",
        "Cluster",
        json!({"infrastructureRef": {"kind": "TinkerbellCluster", "name": "dev"}}),
    );
    object(
        "infrastructure.cluster.x-k8s.io/v1beta1",
        "TinkerbellCluster",
        json!({"imageLookupOSVersion": "24.04"}),
    );
    ns
}

#[test]
fn no_default_ever_changes_a_stored_template() {
    let cluster = Cluster::start();
    cluster.install_crds();
    cluster.install(IMMUTABLE);
    let mut manifest = template(json!({"hardwareAffinity": {}}));
    manifest["metadata"]["labels"] = json!({"cluster.x-k8s.io/cluster-name": "dev"});
    manifest["metadata"]["annotations"] = json!({"nodegate.io/pin-image": "true"});
    let (earlier, later) = (with_cluster(&cluster), with_cluster(&cluster));
    let unpinned = earlier.apply(&manifest).succeeded().json()["spec"].take();
    let edit = json!({"spec": {"template": {"spec": {"imageLookupOSVersion": "1"}}}});
    eventually("the policy", || {
        earlier
            .with(&["--dry-run=server"])
            .patch(WORKERS, &edit)
            .stderr
            .contains("the provider refuses")
    });

    let file = cluster.dir().join("config.yaml");
    let site = json!({"template": {"spec": {"imageLookupBaseRegistry": "images.example.test/os"}}});
    std::fs::write(
        &file,
        json!({"defaults": [{"kind": "TinkerbellMachineTemplate", "spec": site}]}).to_string(),
    )
    .unwrap();
    let _nodegate = Nodegate::serve(&cluster, &["--config", file.to_str().unwrap()]);
    let pinned = later.apply(&manifest).admitted().json()["spec"].take();
    assert_eq!(pinned["template"]["spec"]["imageLookupOSVersion"], "24.04");
    assert_eq!(pinned["template"]["spec"]["imageLookupBaseRegistry"], "images.example.test/os");

    for (ns, spec) in [(earlier, unpinned), (later, pinned)] {
        ns.patch("tinkerbellcluster/dev", &json!({"spec": {"imageLookupOSVersion": "26.04"}}))
            .succeeded();
        let annotations = counted(&ns)["metadata"]["annotations"].take();
        let adoption = json!({"metadata": {"ownerReferences": cluster_owner()}});
        let adopted = ns.patch(WORKERS, &adoption).without_warnings().json();
        assert_eq!(adopted["metadata"]["annotations"], annotations);
        ns.apply(&manifest).without_warnings();
        let replaced = replace(&ns, &manifest).without_warnings().json();
        assert_eq!((&replaced["spec"], &replaced["metadata"]["generation"]), (&spec, &json!(1)));
    }
}
