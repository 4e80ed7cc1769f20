use rcgen::{CertificateParams, DistinguishedName, DnType, KeyPair, SanType};
use serde_json::json;

use super::*;

const NAME: &str = "system:node:worker";

fn params(names: &[&str]) -> CertificateParams {
    let names: Vec<_> = names.iter().map(ToString::to_string).collect();
    let mut params = CertificateParams::new(names).unwrap();
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::OrganizationName, NODES);
    params.distinguished_name.push(DnType::CommonName, NAME);
    params
}

fn der(params: &CertificateParams) -> Vec<u8> {
    params.serialize_request(&KeyPair::generate().unwrap()).unwrap().der().to_vec()
}

fn block(tag: &str, der: &[u8]) -> String {
    pem::encode(&pem::Pem::new(tag, der))
}

fn holding(text: &str) -> Value {
    json!({"spec": {"request": BASE64_STANDARD.encode(text)}})
}

fn asking(params: &CertificateParams) -> Value {
    holding(&block("CERTIFICATE REQUEST", &der(params)))
}

fn with(mut object: Value, change: Value) -> Value {
    json_patch::merge(&mut object, &change);
    object
}

fn serving() -> Value {
    let rest = json!({
        "metadata": {"creationTimestamp": "2027-01-04T07:00:00Z"},
        "spec": {
            "signerName": SERVING_SIGNER,
            "usages": ["digital signature", "server auth"],
            "username": NAME,
            "groups": [NODES, AUTHENTICATED],
        },
    });
    with(asking(&params(&["worker", "192.0.2.1", "2001:db8::1"])), rest)
}

fn renewal() -> Value {
    let spec = json!({"signerName": CLIENT_SIGNER, "usages": ["digital signature", "client auth"]});
    with(with(serving(), asking(&params(&[]))), json!({"spec": spec}))
}

fn bootstrap() -> Value {
    let groups = [BOOTSTRAPPERS, AUTHENTICATED];
    with(renewal(), json!({"spec": {"username": BOOTSTRAPPER, "groups": groups}}))
}

struct World {
    nodes: Readiness,
    openshift: Vec<Value>,
    machines: Vec<Machine>,
}

impl World {
    fn plain() -> Self {
        let machine = |name: &str, addresses: &[&str]| Machine {
            identity: MachineIdentity::in_cloud(
                "",
                vec![name.to_owned()],
                addresses.iter().map(|address| address.parse().unwrap()).collect(),
            ),
            ..Machine::default()
        };
        let machines = vec![
            machine("Worker", &["192.0.2.1", "2001:db8::1"]),
            machine("other", &["192.0.2.2"]),
        ];
        Self { nodes: [("worker".to_owned(), false)].into(), openshift: Vec::new(), machines }
    }

    fn openshift() -> Self {
        let addresses = json!([
            {"type": "InternalDNS", "address": "worker"},
            {"type": "InternalIP", "address": "192.0.2.1"},
            {"type": "ExternalIP", "address": "2001:DB8:0::1"},
        ]);
        let status = json!({"nodeRef": {"name": "worker"}, "addresses": addresses});
        Self { openshift: vec![json!({"status": status})], ..Self::plain() }
    }

    fn doubt(&self, request: &Value) -> Option<DenialReason> {
        let Self { nodes, openshift, machines } = self;
        let since = "2027-01-04T07:00:00.5Z".parse().unwrap();
        let verdict = judge(request, &ClusterState { since, nodes, openshift, machines });
        verdict.map(|node| assert_eq!(node, "worker")).err()
    }
}

#[track_caller]
fn assert_doubt(request: Value, change: Value, expected: Option<DenialReason>) {
    let request = with(request, change);
    for world in [World::plain(), World::openshift()] {
        assert_eq!(world.doubt(&request), expected, "{request:#}");
    }
}

#[track_caller]
fn assert_always(change: &Value, expected: DenialReason) {
    for request in [serving(), renewal(), bootstrap()] {
        assert_doubt(request, change.clone(), Some(expected));
    }
}

#[test]
fn approves_a_kubelets_usages_with_or_without_key_encipherment() {
    let (server, client) = ("server auth", "client auth");
    for (request, auth) in [(serving(), server), (renewal(), client), (bootstrap(), client)] {
        for (usages, doubt) in [
            (json!([auth, "digital signature"]), None),
            (json!([auth, "digital signature", "key encipherment"]), None),
            (json!([auth]), Some(DenialReason::Usages)),
            (json!([server, client, "digital signature"]), Some(DenialReason::Usages)),
        ] {
            assert_doubt(request.clone(), json!({"spec": {"usages": usages}}), doubt);
        }
    }
}

#[test]
fn leaves_what_is_decided_old_or_for_another_signer() {
    for decision in ["Approved", "Denied", "Failed"] {
        assert_always(
            &json!({"status": {"conditions": [{"type": decision}]}}),
            DenialReason::Decided,
        );
    }
    assert_always(
        &json!({"metadata": {"creationTimestamp": "2027-01-04T06:59:59Z"}}),
        DenialReason::Old,
    );
    let signer = "kubernetes.io/kube-apiserver-client";
    assert_always(&json!({"spec": {"signerName": signer}}), DenialReason::Signer);
}

#[test]
fn needs_one_request_signed_by_its_own_key() {
    let good = der(&params(&[]));
    let mut forged = good.clone();
    *forged.last_mut().unwrap() ^= 1;
    for text in [
        "not PEM".to_owned(),
        block("CERTIFICATE", &good),
        block("CERTIFICATE REQUEST", b"not DER"),
        block("CERTIFICATE REQUEST", &forged),
        block("CERTIFICATE REQUEST", &[good.as_slice(), &[0]].concat()),
        block("CERTIFICATE REQUEST", &good).repeat(2),
    ] {
        assert_always(&holding(&text), DenialReason::Malformed);
    }
}

#[test]
fn needs_the_subject_of_a_node_and_no_other() {
    for (part, value) in [
        (DnType::OrganizationName, "system:masters"),
        (DnType::CommonName, "admin"),
        (DnType::CommonName, NODE_PREFIX),
        // A second organization, and a second common name.
        (DnType::CustomDnType(vec![2, 5, 4, 10]), "system:masters"),
        (DnType::CustomDnType(vec![2, 5, 4, 3]), "system:node:other"),
    ] {
        let mut params = params(&[]);
        params.distinguished_name.push(part, value);
        assert_always(&asking(&params), DenialReason::Subject);
    }
}

#[test]
fn refuses_other_kinds_of_name_and_other_extensions() {
    let mut all = [(); 3].map(|()| params(&["worker"]));
    all[0].subject_alt_names.push(SanType::URI("spiffe://example.test".try_into().unwrap()));
    all[1].subject_alt_names.push(SanType::Rfc822Name("a@example.test".try_into().unwrap()));
    all[2].key_usages.push(rcgen::KeyUsagePurpose::KeyCertSign);
    for params in all {
        assert_always(&asking(&params), DenialReason::Extension);
    }
}

#[test]
fn a_serving_certificate_names_only_its_own_machine() {
    assert_doubt(serving(), asking(&params(&["192.0.2.1"])), None);
    for names in [&["worker", "other"][..], &["worker", "192.0.2.2"], &["*"], &[]] {
        assert_doubt(serving(), asking(&params(names)), Some(DenialReason::Names));
    }
}

#[test]
fn a_client_certificate_has_no_alternative_names() {
    assert_doubt(renewal(), asking(&params(&["worker"])), Some(DenialReason::Names));
    assert_doubt(bootstrap(), asking(&params(&["192.0.2.1"])), Some(DenialReason::Names));
}

#[test]
fn needs_a_sender_that_speaks_for_the_node() {
    for sender in [
        json!({"username": "system:node:other"}),
        json!({"groups": [AUTHENTICATED]}),
        json!({"groups": [NODES]}),
        json!({"username": "system:bootstrap:abcdef", "groups": ["system:bootstrappers", AUTHENTICATED]}),
    ] {
        assert_always(&json!({"spec": sender}), DenialReason::Sender);
    }
    let also = |group| json!({"spec": {"username": BOOTSTRAPPER, "groups": [BOOTSTRAPPERS, AUTHENTICATED, group]}});
    assert_doubt(bootstrap(), also("system:serviceaccounts"), None);
    assert_doubt(bootstrap(), also(NODES), Some(DenialReason::Sender));
    assert_doubt(serving(), also("system:serviceaccounts"), Some(DenialReason::Sender));
}

#[test]
fn a_client_needs_its_node_and_a_working_node_needs_no_bootstrap() {
    let doubts = |nodes| {
        let world = World { nodes, ..World::openshift() };
        [serving(), renewal(), bootstrap()].map(|request| world.doubt(&request))
    };
    assert_eq!(
        doubts(Readiness::new()),
        [None, Some(DenialReason::NoNode), Some(DenialReason::NoNode)]
    );
    assert_eq!(
        doubts([("worker".to_owned(), true)].into()),
        [None, None, Some(DenialReason::Sender)]
    );
}

#[test]
fn needs_exactly_one_machine() {
    let mut worlds = [World::plain(), World::plain(), World::openshift(), World::openshift()];
    worlds[0].machines.remove(0);
    worlds[1].machines.extend(World::plain().machines);
    // The target's own machines would do, but OpenShift's come first.
    worlds[2].openshift = vec![json!({"status": {"nodeRef": {"name": "other"}}})];
    worlds[3].openshift.extend(World::openshift().openshift);
    for world in worlds {
        for request in [serving(), renewal(), bootstrap()] {
            assert_eq!(world.doubt(&request), Some(DenialReason::NoMachine));
        }
    }
}
