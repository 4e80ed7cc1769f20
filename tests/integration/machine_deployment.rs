//! machine-controller's MachineDeployment, beside Cluster API's kind of the same name.

use serde_json::json;

use crate::harness::{Cluster, example};

#[test]
fn each_kind_is_judged_by_its_own_rules() {
    let ns = Cluster::shared().namespace();
    let [good, mut bad] =
        ["good", "bad"].map(|side| example(&format!("machine-deployment/{side}.yaml")).remove(0));
    let stored = ns.create(&good).admitted().without_warnings().json();
    assert_eq!(stored["spec"], good["spec"]);
    ns.apply(&bad).denied_with(&["[machine-deployment-selector]"]);

    bad["apiVersion"] = json!("cluster.x-k8s.io/v1beta2");
    let denial = ns.create(&bad).denied_with(&["[cluster-api-"]);
    assert!(!denial.stderr.contains("[machine-deployment-"), "{denial}");
}
