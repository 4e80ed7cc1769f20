use serde_json::json;

use super::*;

fn of_id(id: &str) -> Inputs<'_> {
    Inputs { id, ..Inputs::default() }
}

fn pool_breach(pool: &str) -> Option<String> {
    violation(&Inputs { pool, ..Inputs::default() })
}

#[test]
fn a_clusters_names_and_their_keys() {
    let inputs = Inputs {
        organization: "Acme.Corp",
        operator_version: "4.2.0",
        zone: "example.test",
        customer: "test-org",
        ..of_id("eggs2")
    };
    let expected = json!({
        "certificateEncryptionSecret": "eggs2-certificate-encryption",
        "dnsZone": "eggs2.k8s.example.test",
        "encryptionConfigSecret": "eggs2-encryption-provider-config",
        "firstMasterHostName": "eggs2-master-eggs2-000000",
        "firstWorkerHostName": "eggs2-worker-eggs2-000000",
        "masterAzureMachine": "eggs2-master-0",
        "masterIgnitionBlob": "4.2.0-v7.0.1-master",
        "masterNetworkInterface": "eggs2-master-eggs2-nic",
        "masterScaleSet": "eggs2-master-eggs2",
        "masterSecurityGroup": "eggs2-MasterSecurityGroup",
        "masterSubnet": "eggs2-VirtualNetwork-MasterSubnet",
        "organizationNamespace": "org-acme-corp",
        "organizationTag": "test-org",
        "resourceGroup": "eggs2",
        "routeTable": "eggs2-RouteTable",
        "storageAccount": "gssaeggs2",
        "virtualNetwork": "eggs2-VirtualNetwork",
        "vpnGateway": "eggs2-VPNGateway",
        "vpnGatewayPublicIP": "eggs2-VPNGateway-PublicIP",
        "workerIgnitionBlob": "4.2.0-v7.0.1-worker",
        "workerScaleSet": "eggs2-worker-eggs2",
        "workerSecurityGroup": "eggs2-WorkerSecurityGroup",
        "workerSubnet": "eggs2-VirtualNetwork-WorkerSubnet",
    });
    assert_eq!(json!(of_cluster(&inputs)), expected);
    assert_eq!(of_cluster(&of_id("test-cluster"))["storageAccount"], "gssatestcluster");
}

#[test]
fn a_pools_names_and_their_keys() {
    let pool = json!({"metadata": {"name": "123ab", "labels": {
        CLUSTER_LABEL: "c6fme",
        MACHINE_POOL_LABEL: "123ab",
        OPERATOR_VERSION_LABEL: "4.2.0",
        RELEASE_LABEL: "",
    }}});
    let expected = json!({
        "bootstrapBlob": "c6fme-123ab-4.2.0",
        "deployment": "nodepool-123ab",
        "firstHostName": "nodepool-123ab-000000",
        "kubeletLabels": "giantswarm.io/provider=azure,\
            azure-operator.giantswarm.io/version=4.2.0,giantswarm.io/machine-pool=123ab",
        "resourceGroup": "c6fme",
        "scaleSet": "nodepool-123ab",
        "subnet": "123ab",
        "subnetDeployment": "subnet-123ab",
        "virtualNetwork": "c6fme-VirtualNetwork",
    });
    assert_eq!(json!(of_pool(&pool)), expected);
}

#[test]
fn nothing_is_derived_from_a_missing_input() {
    assert_eq!(of_cluster(&Inputs::default()), Values::new());
    assert_eq!(of_pool(&json!({})), Values::new());
}

#[test]
fn a_cluster_id_is_refused_with_the_name_that_breaks() {
    for good in [&"a".repeat(20), "aaaa-aaaa-aaaa-aaaa-aaaa", "ab-c", "abc", "0"] {
        assert_eq!(violation(&of_id(good)), None, "{good}");
    }
    for (bad, name, limit) in [
        (
            "a".repeat(21).as_str(),
            "storage account \"gssaaaa",
            "25 characters, and the limit is 24",
        ),
        ("aaaa-aaaa-aaaa-aaaa-aa-aa", "host name", "65 characters, and the limit is 64"),
        ("Eggs2", "storage account \"gssaEggs2\"", "lower-case"),
        ("a.b", "storage account", "letters and digits"),
        ("a_b", "storage account", "letters and digits"),
        ("-a", "host name \"-a-master--a-000000\"", "inner hyphens"),
        ("a-", "scale set \"a--master-a-\"", "inner hyphens"),
    ] {
        let message = violation(&of_id(bad)).unwrap();
        assert!(message.contains(name) && message.contains(limit), "{message}");
    }
}

#[test]
fn a_pool_name_must_leave_room_in_the_nodes_label() {
    assert_eq!(pool_breach(&"a".repeat(47)), None);
    let message = pool_breach(&"a".repeat(48)).unwrap();
    assert!(message.starts_with("gives the host name \"nodepool-aaa"), "{message}");
    assert!(message.ends_with("has 64 characters, and the limit is 63"), "{message}");
    assert!(["A", "a.b", "a_b", "-a", "a-"].into_iter().all(|bad| pool_breach(bad).is_some()));
}

#[test]
fn the_limits_add_up_to_what_the_rule_says() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..2000 {
        let alphabet = if random.bool() { "ab01-" } else { "abcdefgh012345---A._é" };
        let alphabet: Vec<char> = alphabet.chars().collect();
        let length = random.usize(1..30);
        let id: String = (0..length).filter_map(|_| random.choice(&alphabet)).collect();
        let is_label = crate::syntax::names::is_subdomain(&id) && !id.contains('.');
        let fits = length <= 24 && id.replace('-', "").len() <= 20;
        assert_eq!(violation(&of_id(&id)).is_none(), is_label && fits, "{id}");
    }
}

#[test]
fn an_organization_becomes_a_dns_label() {
    for (given, label) in [("foo..bar", "foo-bar"), (".foobar", "foobar"), ("a--b_", "a--b")] {
        assert_eq!(as_dns_label(given), label);
    }
    assert_eq!(as_dns_label(&format!("{}.b", "a".repeat(62))), format!("{}-", "a".repeat(62)));
}
