//! Making, publishing, renewing and repairing the serving certificate.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::harness::{Cluster, Nodegate, TlsClient, cli, consistently, decode, eventually};

const SECRET: &str = "secret/nodegate-tls";
const CONFIGURATIONS: [&str; 2] =
    ["mutatingwebhookconfiguration/nodegate", "validatingwebhookconfiguration/nodegate"];

/// Writes a new CA and certificate to `dir`, and returns the CA.
fn write_certificates(dir: &Path) -> String {
    cli(&["certs", "--force", "--host=127.0.0.1", "--dir", dir.to_str().unwrap()]).succeeded();
    fs::read_to_string(dir.join("ca.crt")).unwrap()
}

fn wait_for_bundle(cluster: &Cluster, is_wanted: impl Fn(&str) -> bool) {
    for name in CONFIGURATIONS {
        eventually("the caBundle", || {
            let configuration = cluster.get(name);
            configuration["webhooks"].as_array().unwrap().iter().all(|webhook| {
                webhook.pointer("/clientConfig/caBundle").is_some_and(|pem| is_wanted(&decode(pem)))
            })
        });
    }
}

fn set_bundle(cluster: &Cluster, pem: &str) {
    let path = "/webhooks/0/clientConfig/caBundle";
    let patch = json!([{"op": "add", "path": path, "value": BASE64_STANDARD.encode(pem)}]);
    for name in CONFIGURATIONS {
        cluster.kubectl(&["patch", name, "--type=json", "-p", &patch.to_string()]).succeeded();
    }
}

fn wait_until_served_under(replica: &Nodegate, ca: &str) {
    let client = TlsClient::new(replica.port, ca);
    eventually("a certificate signed by the CA", || client.served_certificate());
}

/// Two ready replicas that were started at the same moment.
fn start_pair(cluster: &Cluster, args: &[&str]) -> [Nodegate; 2] {
    let first = Nodegate::new(cluster, args);
    cluster.install_webhooks(&first.url);
    let second = first.replica();
    let mut replicas = [first, second];
    replicas.iter_mut().for_each(Nodegate::spawn);
    replicas.iter_mut().for_each(Nodegate::wait_until_ready);
    replicas
}

#[test]
fn certs_writes_private_keys_and_replaces_nothing_unasked() {
    let temporary = tempfile::tempdir().unwrap();
    let dir = temporary.path().join("new");
    let certs = |host| cli(&["certs", "--dir", dir.to_str().unwrap(), "--host", "::1", host]);
    certs("https://example.test").failed_with(&["must be a DNS name or an IP address"]);
    certs("example.test").succeeded();
    let ca = fs::read_to_string(dir.join("ca.crt")).unwrap();
    certs("example.test").failed_with(&["exists", "--force"]);
    assert_eq!(fs::read_to_string(dir.join("ca.crt")).unwrap(), ca);

    fs::set_permissions(dir.join("tls.key"), fs::Permissions::from_mode(0o644)).unwrap();
    assert_ne!(write_certificates(&dir), ca);
    for key in ["ca.key", "tls.key"] {
        assert_eq!(fs::metadata(dir.join(key)).unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn replicas_share_one_secret_and_repair_it() {
    let cluster = Cluster::start();
    let mut replicas = start_pair(&cluster, &[]);
    let home = replicas[0].home();
    let original = home.get(SECRET);
    let ca = decode(&original["data"]["ca.crt"]);
    assert_eq!(original["type"], "kubernetes.io/tls");
    let served =
        |replica: &Nodegate| TlsClient::new(replica.port, &ca).served_certificate().unwrap();
    let leaf = served(&replicas[0]);
    assert_eq!(served(&replicas[1]), leaf);

    // A wrong bundle is put right, and the rest of the configuration is left as it is.
    let before = cluster.get(CONFIGURATIONS[0]);
    let stranger = write_certificates(&cluster.dir().join("stranger"));
    for wrong in ["", "junk", &stranger] {
        set_bundle(&cluster, wrong);
        wait_for_bundle(&cluster, |bundle| bundle == ca);
    }
    assert_eq!(cluster.get(CONFIGURATIONS[0])["webhooks"], before["webhooks"]);

    // Running replicas put back what they hold, so clients notice nothing.
    let junk = BASE64_STANDARD.encode("junk");
    let damages = [
        json!({"tls.crt": junk}),
        json!({"tls.key": original["data"]["ca.key"]}),
        json!({"ca.crt": BASE64_STANDARD.encode(&stranger)}),
        json!({"ca.key": null, "next-ca.crt": junk, "previous-ca.crt": junk}),
        json!({"tls.crt": "", "tls.key": "", "ca.crt": "", "ca.key": ""}),
    ];
    for damage in &damages {
        let patch = json!({"metadata": {"annotations": null, "labels": null}, "data": damage});
        home.patch(SECRET, &patch).succeeded();
        home.wait_for(SECRET, |secret| secret["data"] == original["data"]);
    }
    home.delete(SECRET).succeeded();
    home.wait_for(SECRET, |secret| secret["data"] == original["data"]);
    assert!(replicas.iter().all(|replica| served(replica) == leaf));

    // With nobody left who holds them, lost parts are made anew, and the old CA stays trusted.
    replicas[1].kill();
    for (damage, keeps_ca) in [(&damages[0], true), (&damages[3], false)] {
        replicas[0].kill();
        home.patch(SECRET, &json!({"data": damage})).succeeded();
        replicas[0].start();
        assert_eq!(home.secret_value("nodegate-tls", "ca.crt") == ca, keeps_ca);
        assert_ne!(replicas[0].client().served_certificate().unwrap(), leaf);
        assert!(cluster.ca_bundle().contains(&ca));
    }

    // The operator asks for a new CA.
    let rotate = json!({"metadata": {"annotations": {"nodegate.io/rotate-ca": "true"}}});
    home.patch(SECRET, &rotate).succeeded();
    let secret = home.wait_for(SECRET, |secret| secret["data"]["next-ca.crt"].is_string());
    assert_eq!(secret["metadata"]["annotations"]["nodegate.io/rotate-ca"], Value::Null);
    wait_for_bundle(&cluster, |bundle| bundle.contains(&decode(&secret["data"]["next-ca.crt"])));
    assert!(!replicas[0].logs().contains("PRIVATE KEY"));
}

#[test]
fn no_review_fails_through_leaf_renewals_and_a_ca_rotation() {
    let cluster = Cluster::start();
    cluster.install_crds_where(|name| name.starts_with("nodeconfigs."));
    let args = ["--controllers=none", "--cert-lifetime=10s", "--ca-lifetime=30s"];
    let replicas = start_pair(&cluster, &args);
    replicas[0].wait_until_called();
    let first_ca = cluster.ca_bundle();
    let invalid = json!({
        "apiVersion": "bootstrap.tmax.io/v1alpha1",
        "kind": "NodeConfig",
        "metadata": {"name": "probe"},
        "spec": {},
    });

    let mut leaves = BTreeSet::new();
    eventually("the first CA to be dropped", || {
        replicas[0].home().create(&invalid).denied_with(&["spec.bmc"]);
        // The API server keeps its connections, so only fresh ones prove the certificate.
        let bundle = cluster.ca_bundle();
        for replica in &replicas {
            leaves.insert(TlsClient::new(replica.port, &bundle).served_certificate().unwrap());
        }
        !bundle.contains(&first_ca)
    });
    assert!(leaves.len() >= 3, "saw {} certificates", leaves.len());
}

#[test]
fn serves_what_someone_else_manages() {
    let cluster = Cluster::start();
    let dir = cluster.dir().join("certificates");
    let mut nodegate = Nodegate::new(&cluster, &[]);
    cluster.install_webhooks(&nodegate.url);
    let home = nodegate.home();

    // A foreign Secret is never written, whether it is usable or not.
    let annotations = json!({"cert-manager.io/certificate-name": "nodegate"});
    let metadata = json!({"name": "nodegate-tls", "annotations": annotations});
    home.create(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata})).succeeded();
    nodegate.spawn();
    eventually("the reason", || nodegate.logs().contains("cert-manager manages it"));
    assert_eq!(nodegate.health("/readyz").status, 503);
    let first_ca = write_certificates(&dir);
    let read = |name| fs::read_to_string(dir.join(name)).unwrap();
    let data = json!({"tls.crt": read("tls.crt"), "tls.key": read("tls.key"), "ca.crt": first_ca});
    let filled = home.patch(SECRET, &json!({"stringData": data})).succeeded().json();
    nodegate.wait_until_ready();
    nodegate.client().served_certificate().unwrap();
    assert_eq!(
        home.get(SECRET)["metadata"]["resourceVersion"],
        filled["metadata"]["resourceVersion"]
    );

    // A directory is reloaded, and its CA joins the bundle.
    nodegate.kill();
    home.delete(SECRET).succeeded();
    nodegate.args.push(format!("--cert-dir={}", dir.display()));
    nodegate.start();
    let second_ca = write_certificates(&dir);
    wait_until_served_under(&nodegate, &second_ca);
    wait_for_bundle(&cluster, |bundle| bundle.contains(&first_ca) && bundle.contains(&second_ca));
    fs::write(dir.join("tls.key"), "junk").unwrap();
    eventually("the warning", || nodegate.logs().contains("keeping the last good certificate"));
    TlsClient::new(nodegate.port, &second_ca).served_certificate().unwrap();
    assert_eq!(home.try_get(SECRET), None);

    // A bundle that cert-manager injects is left to it.
    for name in CONFIGURATIONS {
        cluster.kubectl(&["annotate", name, "cert-manager.io/inject-ca-from=a/b"]).succeeded();
    }
    let bundle = cluster.ca_bundle();
    wait_until_served_under(&nodegate, &write_certificates(&dir));
    consistently("the same bundle", Duration::from_secs(1), || cluster.ca_bundle() == bundle);
}
