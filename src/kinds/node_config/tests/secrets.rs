use super::*;

#[test]
fn no_waiver_opens_another_namespaces_secret() {
    let waiver = json!({"metadata": {"annotations": {"nodegate.io/waive": "host-setting"}}});
    let from = |namespace| {
        merged(
            config(json!({"host": {"networkData": {"name": "net", "namespace": namespace}}})),
            waiver.clone(),
        )
    };
    let expected = [
        "warn host-setting spec.host.networkData.namespace",
        "deny caller-access spec.host.networkData.name",
    ];
    Case::create(from("vault")).finds(&expected[..1]);
    for case in [Case::create(from("vault")), Case::update(from("lab"), from("vault"))] {
        case.access(|access| Some(access.namespace == "lab")).finds(&expected);
    }
}

fn with_secrets(path: &str) -> Value {
    let from = json!({"secret": {"name": "data", "key": "k"}});
    config(json!({
        "files": [{"path": path, "contentFrom": from}],
        "users": [{"name": "ops", "passwdFrom": from, "lockPassword": false, "sshAuthorizedKeysFrom": from}],
        "host": {"networkData": {"name": "data"}, "metaData": {"name": "data"}, "preprovisioningNetworkDataName": "data"},
    }))
}

#[test]
fn the_caller_must_be_able_to_read_each_secret() {
    let every = [
        "deny caller-access spec.bmc.credentialsName",
        "deny caller-access spec.files[0].contentFrom.secret.name",
        "deny caller-access spec.users[0].passwdFrom.secret.name",
        "deny caller-access spec.users[0].sshAuthorizedKeysFrom.secret.name",
        "deny caller-access spec.host.networkData.name",
        "deny caller-access spec.host.metaData.name",
        "deny caller-access spec.host.preprovisioningNetworkDataName",
    ];
    let old = with_secrets("/a");
    Case::create(old.clone()).is_clean();
    Case::create(old.clone()).access(|_| Some(false)).finds(&every);
    Case::create(old.clone()).access(|_| None).finds(&every);

    let edited = |new: Value| Case::update(old.clone(), new).access(|_| Some(false));
    let bmc = |bmc: Value| merged(old.clone(), json!({"spec": {"bmc": bmc}}));
    edited(bmc(json!({"bootMode": "legacy"}))).is_clean();
    edited(bmc(json!({"disableCertificateVerification": true}))).finds(&every[..1]);
    edited(with_secrets("/b")).finds(&every[1..2]);
    edited(bmc(json!({"address": "other"}))).finds(&every);
}

#[test]
fn secret_references() {
    let from = |name: &str, key: &str| {
        create(
            json!({"files": [{"path": "/a", "contentFrom": {"secret": {"name": name, "key": key}}}]}),
        )
    };
    from("a.b", "tls.key").is_clean();
    from("n1", "value").finds(&["deny secret-reference spec.files[0].contentFrom.secret.name"]);
    from("Not A Name", "").finds(&[
        "deny secret-reference spec.files[0].contentFrom.secret.name",
        "deny secret-reference spec.files[0].contentFrom.secret.key",
    ]);
}
