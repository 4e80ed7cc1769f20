use super::*;

const SELECTOR: &str = "spec.target.bareMetalHosts.selector";
const NOT_HELD: &str = "deny cluster-not-held spec.clusterRef";

fn host(name: &str) -> Value {
    let labels = json!({"metadata": {"labels": {"cluster": "dev"}}});
    merged(object("metal3.io/v1alpha1", "BareMetalHost", name), labels)
}

fn consumed(name: &str, cluster: &str) -> Value {
    let patch = json!({
        "metadata": {"labels": {"cluster.x-k8s.io/cluster-name": cluster}},
        "spec": {"consumerRef": {"kind": "Metal3Machine", "namespace": "lab", "name": name}},
    });
    merged(host(name), patch)
}

fn node(name: &str, patch: Value) -> Value {
    merged(json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}}), patch)
}

fn naming(cluster: &str) -> Value {
    json!({"clusterRef": {"name": cluster}})
}

#[test]
fn an_own_node_is_denied_once_it_is_certain_and_sleep_is_asked_for() {
    let own = node("hub-1", json!({"spec": {"providerID": "metal3://lab/a/hub-x7"}}));
    let beside = |case: Case| case.with(host("a")).with(own.clone());
    let [denial, warning] = ["deny", "warn"].map(|verb| format!("{verb} own-node {SELECTOR}"));
    beside(create(nightly())).finds(&[&denial]);
    beside(create(request(json!({})))).finds(&[&warning]);
    beside(edit(request(json!({})), json!({"powerState": "Hibernating"}))).finds(&[&denial]);
    beside(edit(nightly(), json!({"resumeTimeout": "1h"}))).is_clean();
    create(nightly()).with(host("b")).with(own.clone()).is_clean();
    create(nightly()).with(host("a")).with(node("a", json!({}))).finds(&[&warning]);
}

#[test]
fn an_openshift_hub_is_known_by_its_infra_id() {
    let hub = |id: &str| {
        let machine = format!("openshift-machine-api/{id}-master-0");
        annotated(node("hub-1", json!({})), "machine.openshift.io/machine", Some(&machine))
    };
    let spec = json!({"platform": {"aws": {}}, "clusterMetadata": {"infraID": "dev-x7k2p"}});
    let deployment = with_spec(object("hive.openshift.io/v1", "ClusterDeployment", "dev"), spec);
    for (target, field) in [
        (cloud("aws", json!({})), "aws.infraID"),
        (cloud("gcp", json!({})), "gcp.infraID"),
        (cloud("ibmcloud", json!({})), "ibmcloud.infraID"),
        (json!({"clusterDeployment": {"name": "dev"}}), "clusterDeployment.name"),
    ] {
        let asleep = with_spec(aimed_at(target), json!({"powerState": "Hibernating"}));
        let beside = |id| create(asleep.clone()).with(deployment.clone()).with(hub(id));
        beside("dev-x7k2p").finds(&[&format!("deny own-node spec.target.{field}")]);
        beside("dev-x7k2p-2").is_clean();
    }
}

#[test]
fn a_wide_selection_is_counted_by_cluster() {
    let labelled = |name, cluster| merged(consumed(name, cluster), json!({"spec": null}));
    let among = |new| create(new).with(labelled("a", "dev")).with(labelled("b", "dev"));
    let told = format!("warn selected-hosts {SELECTOR}");
    among(nightly()).is_clean();
    among(request(json!({"powerState": "Hibernating"}))).finds(&[&told]);

    let mixed = among(nightly()).with(labelled("c", "prod")).with(host("d"));
    mixed.finds(&[&told]);
    let count = "selects 4 hosts: 2 of cluster dev, 1 of cluster prod, 1 of no known cluster";
    assert!(mixed.messages().contains(count), "{}", mixed.messages());

    let exclusion = json!([{"key": "keep-awake", "operator": "DoesNotExist"}]);
    among(aimed_at(hosts(json!({"matchExpressions": exclusion})))).finds(&[&told]);
}

#[test]
fn the_only_cluster_is_filled_in_and_any_other_is_denied() {
    let beside = |case: Case| case.with(consumed("a", "dev"));
    let filled = beside(create(nightly()));
    filled.is_clean();
    assert_eq!(filled.stored().text("spec.clusterRef.name"), "dev");

    beside(create(with_spec(nightly(), naming("prod")))).finds(&[NOT_HELD]);
    beside(edit(nightly(), naming("prod"))).finds(&[NOT_HELD]);
    let waking = beside(create(request(naming("prod"))));
    waking.finds(&["warn cluster-not-held spec.clusterRef"]);

    let ambiguous = beside(create(nightly())).with(consumed("b", "prod"));
    assert_eq!(*ambiguous.stored().at("spec.clusterRef"), Value::Null);
    ambiguous.finds(&[NOT_HELD, NOT_HELD, &format!("warn selected-hosts {SELECTOR}")]);
}

#[test]
fn the_cluster_of_tinkerbell_hardware_is_that_of_its_owners_machine() {
    let target = json!({"tinkerbellHardware": {"selector": {"matchLabels": {"cluster": "dev"}}}});
    let mut new = nightly();
    new["spec"]["target"] = target;
    let owned_from = |namespace: &str| {
        let labels = json!({
            "cluster": "dev",
            "v1alpha1.tinkerbell.org/ownerName": "tm",
            "v1alpha1.tinkerbell.org/ownerNamespace": namespace,
        });
        let hardware = object("tinkerbell.org/v1alpha1", "Hardware", "a");
        let owner = json!({"kind": "TinkerbellMachine", "name": "tm"});
        let machine = json!({
            "metadata": {"namespace": namespace},
            "spec": {"clusterName": "dev", "infrastructureRef": owner},
        });
        create(new.clone())
            .with(merged(hardware, json!({"metadata": {"labels": labels}})))
            .with(merged(object("cluster.x-k8s.io/v1beta1", "Machine", "m"), machine))
    };
    assert_eq!(owned_from("lab").stored().text("spec.clusterRef.name"), "dev");
    owned_from("lab").is_clean();
    owned_from("other").finds(&[NOT_HELD]);
}

#[test]
fn nothing_is_filled_that_the_caller_may_not_use() {
    let without = |case: Case, plural: &'static str| {
        case.with(consumed("a", "dev")).access(move |access| Some(access.resource.plural != plural))
    };
    for plural in ["clusters", "machines"] {
        without(create(nightly()), plural).finds(&[NOT_HELD]);
        let edited = without(edit(nightly(), json!({"resumeTimeout": "1h"})), plural);
        edited.is_clean();
        assert_eq!(*edited.stored().at("spec.clusterRef"), Value::Null);
    }
    let blind = without(create(nightly()), "secrets");
    blind.is_clean();
    assert_eq!(*blind.stored().at("spec.kubeconfigSecretRef"), Value::Null);

    let stored = with_spec(nightly(), naming("dev"));
    let (defaulted, _) =
        crate::engine::revalidate(&stored, &Default::default(), jiff::Timestamp::UNIX_EPOCH);
    assert_eq!(*defaulted.at("spec.kubeconfigSecretRef"), Value::Null);
}

#[test]
fn the_default_kubeconfig_follows_the_cluster_and_a_given_one_stays() {
    let kubeconfig = |case: Case| case.stored().at("spec.kubeconfigSecretRef").clone();
    let created = Case::create(request(naming("dev"))).with(host("a"));
    created.is_clean();
    let stored = created.stored();
    assert_eq!(kubeconfig(created), json!({"name": "dev-kubeconfig", "key": "value"}));
    assert_eq!(Case::update(stored.clone(), request(naming("dev"))).stored(), stored);
    assert_eq!(kubeconfig(edit(stored.clone(), naming("prod")))["name"], "prod-kubeconfig");
    assert_eq!(kubeconfig(edit(stored.clone(), json!({"clusterRef": null}))), Value::Null);

    let own = edit(stored, json!({"kubeconfigSecretRef": {"name": "mine"}})).stored();
    assert_eq!(kubeconfig(edit(own, naming("prod")))["name"], "mine");
}

#[test]
fn an_audit_counts_only_a_wide_selection() {
    let asleep = || create(request(json!({"powerState": "Hibernating"}))).with(host("a"));
    let told = format!("warn selected-hosts {SELECTOR}");
    asleep().in_file().finds(&[&told]);
    asleep().caller(Caller::strict(Origin::Stored)).is_clean();
    let of_other_cluster = merged(consumed("b", "prod"), json!({"spec": null}));
    asleep().with(of_other_cluster).caller(Caller::strict(Origin::Stored)).finds(&[&told]);
}

#[test]
fn a_cluster_that_files_do_not_name_is_only_a_warning() {
    let no_label = json!({"metadata": {"labels": {"cluster.x-k8s.io/cluster-name": null}}});
    let case = || create(nightly()).with(merged(consumed("a", "dev"), no_label.clone()));
    case().finds(&[NOT_HELD]);
    case().in_file().finds(&["warn cluster-not-held spec.clusterRef"]);
}

#[test]
fn a_machine_of_either_version_names_the_cluster() {
    for api_version in ["cluster.x-k8s.io/v1beta1", "cluster.x-k8s.io/v1beta2"] {
        let spec = json!({"clusterName": "dev", "providerID": "metal3://lab/a/m"});
        let machine = with_spec(object(api_version, "Machine", "m"), spec);
        let stored = create(nightly()).with(host("a")).with(machine).stored();
        assert_eq!(stored.text("spec.clusterRef.name"), "dev");
    }
}

#[test]
fn a_controller_uses_no_default_kubeconfig_of_another_cluster() {
    let kubeconfig = |stored: &Value| {
        let (defaulted, _) =
            crate::engine::revalidate(stored, &Default::default(), jiff::Timestamp::UNIX_EPOCH);
        defaulted.at("spec.kubeconfigSecretRef.name").clone()
    };
    let stored = create(request(naming("dev"))).stored();
    assert_eq!(kubeconfig(&stored), "dev-kubeconfig");
    assert_eq!(kubeconfig(&with_spec(stored, naming("prod"))), Value::Null);
}
