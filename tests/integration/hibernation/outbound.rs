//! nodegate's own identity, its proxy and its CAs. Every endpoint is on loopback.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, mpsc};

use serde_json::{Value, json};

use super::azure::fake::{AZURE, FEDERATED_TOKEN};
use super::every_cloud::assert_says;
use super::fake_cloud::{Account, Phase};
use super::gcp::fake::GCP;
use super::workload::sleeper::Sleeper;
use super::{is_held_up_by, metal3, reaches, request, store_secret};
use crate::harness::fake::{reply, serve};
use crate::harness::{Cluster, Nodegate, cloud_port, free_port};

/// Not yet started. The developer's own identity stays out of it.
pub(super) fn nodegate_with(
    cluster: &Cluster,
    config: &Value,
    variables: &[(&str, &str)],
) -> Nodegate {
    let file = cluster.dir().join("config.json");
    fs::write(&file, config.to_string()).unwrap();
    let mut nodegate =
        Nodegate::new(cluster, &[&format!("--config={}", file.display()), "--shutdown-delay=0s"]);
    let inherited = std::env::vars().map(|(name, _)| name).filter(|name| {
        ["AWS_", "AZURE_", "GOOGLE_"].iter().any(|it| name.starts_with(it))
            || name.to_uppercase().ends_with("_PROXY")
    });
    nodegate.variables.extend(inherited.map(|name| (name, String::new())));
    nodegate
        .variables
        .extend(variables.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())));
    nodegate
}

#[test]
fn our_own_identity_serves_only_the_namespaces_and_clusters_that_are_granted() {
    let cluster = Cluster::start();
    cluster.install_crds_where(|name| name.contains("nodegate") || name.contains("tmax"));
    let (ns, stranger) = (cluster.namespace(), cluster.namespace());
    let [azure, gcp] =
        [&AZURE, &GCP].map(|it| Account::open(it).with_cluster("dev-1", 1).with_cluster("prod", 1));
    let ids = [&azure, &gcp].map(|account| account.books().id.clone());
    let grant = |cloud, id| json!({"namespaces": [ns.name], "cloud": cloud, "clusters": ["dev-*"], "account": id});
    let endpoints = Value::from_iter(
        ["azure", "gcp"].map(|it| (it, format!("http://127.0.0.1:{}", cloud_port(it)))),
    );
    let config = json!({"endpoints": endpoints, "workloadIdentity": [grant("azure", &ids[0]), grant("gcp", &ids[1])]});

    let (metadata_port, token) = (free_port(), format!("from-metadata-{}", ids[1]));
    gcp.books().tokens.push(token.clone());
    serve(metadata_port, move |call| match call.headers.get("metadata-flavor") {
        Some(_) if call.path.ends_with("/default/token") => {
            reply(200, &json!({"access_token": token, "expires_in": 3599}))
        }
        _ => reply(403, &Value::Null),
    });
    let file = cluster.dir().join("token");
    fs::write(&file, FEDERATED_TOKEN).unwrap();
    let variables = [
        ("GCE_METADATA_HOST", &*format!("127.0.0.1:{metadata_port}")),
        ("AZURE_CLIENT_ID", &ids[0]),
        ("AZURE_TENANT_ID", "tenant"),
        ("AZURE_FEDERATED_TOKEN_FILE", file.to_str().unwrap()),
    ];
    let _nodegate = nodegate_with(&cluster, &config, &variables).behind_webhooks();

    for account in [&azure, &gcp] {
        let cloud = account.provider.name;
        let for_cluster = |name| {
            request(
                &format!("{cloud}-{name}"),
                json!({cloud: (account.provider.target)(name)}),
                "Hibernating",
            )
        };
        stranger.create(&for_cluster("dev-1")).denied_with(&["secret-reference"]);
        let mut waived = for_cluster("prod");
        ns.create(&waived).denied_with(&["secret-reference"]);
        waived["metadata"]["annotations"] = json!({"nodegate.io/waive": "secret-reference"});
        ns.create(&waived).admitted();
        is_held_up_by(&ns, &format!("{cloud}-prod"), "InvalidCredentials");
        ns.create(&for_cluster("dev-1")).without_warnings();
        reaches(&ns, &format!("{cloud}-dev-1"), "Hibernating");
        assert_eq!(
            [account.phases("dev-1"), account.phases("prod")],
            [[Phase::Stopped], [Phase::Running]]
        );
    }
}

#[cfg(feature = "aws-tests")]
pub(super) fn refusing_server() -> (u16, mpsc::Receiver<String>) {
    let (port, _, heads) = refuse(false);
    (port, heads)
}

/// Answers every call over TLS with 401; as a proxy, inside the tunnel that it is asked for. Returns
/// its port, its certificate, and the head of each request.
#[allow(deprecated, reason = "ring lacks post-quantum key exchange, needless on loopback")]
fn refuse(is_proxy: bool) -> (u16, String, mpsc::Receiver<String>) {
    let issued = rcgen::generate_simple_self_signed(["cloud.example.test".to_owned()]).unwrap();
    let key = rustls::pki_types::PrivatePkcs8KeyDer::from(issued.signing_key.serialize_der());
    let tls = rustls::ServerConfig::builder_with_provider(
        rustls::crypto::ring::default_provider().into(),
    );
    let tls = tls.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let tls = Arc::new(tls.with_single_cert(vec![issued.cert.der().clone()], key.into()).unwrap());
    let (listener, (asked, hosts)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let port = listener.local_addr().unwrap().port();
    let head = |stream: &mut dyn Read| {
        Vec::from_iter(
            BufReader::new(stream).lines().map_while(Result::ok).take_while(|it| !it.is_empty()),
        )
    };
    std::thread::spawn(move || {
        for mut socket in listener.incoming().flatten() {
            if is_proxy {
                _ = asked.send(head(&mut socket).join("\n"));
                _ = socket.write_all(b"HTTP/1.1 200 OK\r\n\r\n");
            }
            let mut stream = rustls::StreamOwned::new(
                rustls::ServerConnection::new(tls.clone()).unwrap(),
                socket,
            );
            _ = asked.send(head(&mut stream).join("\n"));
            _ = stream.write_all(
                b"HTTP/1.1 401 Unauthorized\r\nconnection: close\r\ncontent-length: 0\r\n\r\n",
            );
            _ = stream.read_to_end(&mut Vec::new());
        }
    });
    (port, issued.cert.pem(), hosts)
}

#[test]
fn clouds_and_sleeping_clusters_are_called_through_the_proxy_and_with_extra_cas() {
    let Sleeper { cluster, mut kubeconfig } = Sleeper::start();
    cluster.install_crds_where(|name| name.contains("nodegate") || name.contains("baremetalhosts"));
    let (port, certificate, hosts) = refuse(true);
    let (ns, trusted) = (cluster.namespace(), tempfile::tempdir().unwrap());
    let other = rcgen::generate_simple_self_signed(["other.example.test".to_owned()]).unwrap();
    fs::write(trusted.path().join("other.crt"), other.cert.pem()).unwrap();
    let variables = [
        ("HTTPS_PROXY", &*format!("http://127.0.0.1:{port}")),
        ("SSL_CERT_DIR", trusted.path().to_str().unwrap()),
    ];
    let mut nodegate = nodegate_with(
        &cluster,
        &json!({"endpoints": {"ibmcloud": "https://cloud.example.test"}}),
        &variables,
    );
    nodegate.start();

    store_secret(&ns, "cloud", json!({"ibmcloud_api_key": "key"}));
    let target =
        json!({"region": "eu-de", "infraID": "dev", "credentialsSecretRef": {"name": "cloud"}});
    ns.create(&request("cloud", json!({"ibmcloud": target}), "Running")).succeeded();
    assert_says(
        &is_held_up_by(&ns, "cloud", "ProviderUnavailable")["message"],
        "certificate is untrusted",
    );
    fs::write(trusted.path().join("proxy.crt"), certificate).unwrap();
    nodegate.terminate();
    nodegate.start();
    assert_says(&is_held_up_by(&ns, "cloud", "InvalidCredentials")["message"], "answered 401");

    kubeconfig["clusters"][0]["cluster"]["server"] = json!("https://api.example.test:6443");
    store_secret(&ns, "kubeconfig", json!({"value": kubeconfig.to_string()}));
    metal3::add_host(&ns, "a", json!({"dev": "yes"}), true);
    let mut hosted = request("hosts", metal3::target("dev"), "Running");
    hosted["spec"]["kubeconfigSecretRef"] = json!({"name": "kubeconfig"});
    ns.create(&hosted).succeeded();
    is_held_up_by(&ns, "hosts", "APIUnreachable");
    assert!(hosts.try_iter().any(|head| head.starts_with("CONNECT api.example.test:6443")));
}
