//! machine-controller's MachineDeployment, beside Cluster API's kind of the same name.

use serde_json::json;

use crate::harness::{Cluster, example};

#[test]
fn only_machine_controllers_kind_is_judged() {
    let ns = Cluster::shared().namespace();
    let [good, mut bad] =
        ["good", "bad"].map(|side| example(&format!("machine-deployment/{side}.yaml")).remove(0));
    let stored = ns.create(&good).admitted().without_warnings().json();
    assert_eq!(stored["spec"], good["spec"]);
    ns.apply(&bad).denied_with(&["[machine-deployment-selector]"]);

    bad["apiVersion"] = json!("cluster.x-k8s.io/v1beta2");
    ns.create(&bad).admitted().without_warnings();
}
