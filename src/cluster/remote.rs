//! The connection to another cluster, from a kubeconfig that a user wrote.
//!
//! A kubeconfig can name programs to run and files to read, such as nodegate's own service account
//! token. So it may hold only inline credentials. Of nodegate's environment, only the proxy applies.

use std::net::IpAddr;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use hyper::Uri;
use kube::config::{AuthInfo, Cluster, Kubeconfig};
use kube::{Client, Config};
use url::Url;

use super::proxy;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const SILENCE_TIMEOUT: Duration = Duration::from_secs(10);

/// The underlying error is dropped, because a parser's message could quote the kubeconfig.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Error {
    #[error("the kubeconfig cannot be parsed")]
    Malformed,
    #[error("the kubeconfig may not use {0}; give a server and inline credentials only")]
    Forbidden(&'static str),
    #[error("the kubeconfig lacks {0}")]
    Missing(&'static str),
    #[error("the kubeconfig's server must be an https URL")]
    Server,
    #[error("the kubeconfig's certificates, key or token cannot be used")]
    Credentials,
}

/// What takes the place of the kubeconfig's own settings. It has no `Debug`, as it holds a token.
#[derive(Clone, Default)]
pub(crate) struct Changes {
    pub server: Option<String>,
    /// Dialled in place of the server's name, which its certificate must still have.
    pub address: Option<IpAddr>,
    pub token: Option<String>,
}

/// A client for the current context. Nothing is sent yet. Its timeouts are too short for watches.
pub(crate) fn connect(kubeconfig: &[u8]) -> Result<Client, Error> {
    connect_with(kubeconfig, &Changes::default())
}

pub(crate) fn connect_with(kubeconfig: &[u8], changes: &Changes) -> Result<Client, Error> {
    let config = changed(configure(kubeconfig)?, changes)?;
    match proxy::from_environment(&config.cluster_url) {
        Some(proxy) => proxy::client(&proxy, &config).map_err(|_| Error::Credentials),
        None => Client::try_from(config).map_err(|_| Error::Credentials),
    }
}

fn changed(mut config: Config, changes: &Changes) -> Result<Config, Error> {
    let own = config.cluster_url.to_string();
    let url = Url::parse(changes.server.as_ref().unwrap_or(&own)).ok();
    let mut url = url.filter(|url| url.scheme() == "https").ok_or(Error::Server)?;
    if let Some(address) = changes.address {
        config.tls_server_name = config.tls_server_name.or(url.domain().map(str::to_owned));
        url.set_ip_host(address).map_err(|()| Error::Server)?;
    }
    config.cluster_url = url.as_str().parse().map_err(|_| Error::Server)?;
    if let Some(token) = &changes.token {
        config.auth_info = AuthInfo { token: Some(token.clone().into()), ..AuthInfo::default() };
    }
    Ok(config)
}

/// kube's own loader is not used, because it reads files and runs programs.
fn configure(kubeconfig: &[u8]) -> Result<Config, Error> {
    let text = crate::syntax::text::decode(kubeconfig).map_err(|_| Error::Malformed)?;
    let file = Kubeconfig::from_yaml(&text).map_err(|_| Error::Malformed)?;
    if let Some(field) = forbidden_field(&file) {
        return Err(Error::Forbidden(field));
    }
    let (cluster, user) = current(&file)?;
    let server = cluster.server.as_ref().and_then(|server| server.parse::<Uri>().ok());
    let server = server.filter(|url| url.scheme_str() == Some("https")).ok_or(Error::Server)?;
    let mut config = Config::new(server);
    config.root_cert = cluster.certificate_authority_data.as_deref().map(roots).transpose()?;
    config.accept_invalid_certs = cluster.insecure_skip_tls_verify.unwrap_or_default();
    config.tls_server_name.clone_from(&cluster.tls_server_name);
    config.auth_info = user.clone();
    config.connect_timeout = Some(CONNECT_TIMEOUT);
    config.read_timeout = Some(SILENCE_TIMEOUT);
    config.write_timeout = Some(SILENCE_TIMEOUT);
    // Controllers try again by themselves, and meanwhile report what is wrong.
    config.default_retry = false;
    Ok(config)
}

fn forbidden_field(file: &Kubeconfig) -> Option<&'static str> {
    let users = file.auth_infos.iter().flat_map(|named| &named.auth_info).flat_map(|user| {
        [
            ("exec", user.exec.is_some()),
            ("auth-provider", user.auth_provider.is_some()),
            ("tokenFile", user.token_file.is_some()),
            ("client-certificate", user.client_certificate.is_some()),
            ("client-key", user.client_key.is_some()),
        ]
    });
    let clusters = file.clusters.iter().flat_map(|named| &named.cluster).flat_map(|cluster| {
        [
            ("certificate-authority", cluster.certificate_authority.is_some()),
            ("proxy-url", cluster.proxy_url.is_some()),
        ]
    });
    users.chain(clusters).find_map(|(field, is_used)| is_used.then_some(field))
}

fn current(file: &Kubeconfig) -> Result<(&Cluster, &AuthInfo), Error> {
    let context = (file.contexts.iter())
        .find(|named| Some(&named.name) == file.current_context.as_ref())
        .and_then(|named| named.context.as_ref())
        .ok_or(Error::Missing("a current context"))?;
    let cluster = (file.clusters.iter())
        .find(|named| named.name == context.cluster)
        .and_then(|named| named.cluster.as_ref())
        .ok_or(Error::Missing("the cluster of its current context"))?;
    let user = (file.auth_infos.iter())
        .find(|named| Some(&named.name) == context.user.as_ref())
        .and_then(|named| named.auth_info.as_ref())
        .ok_or(Error::Missing("the user of its current context"))?;
    Ok((cluster, user))
}

fn roots(encoded: &str) -> Result<Vec<Vec<u8>>, Error> {
    let encoded: String = encoded.split_whitespace().collect();
    let bundle = BASE64_STANDARD.decode(encoded).map_err(|_| Error::Credentials)?;
    let blocks = pem::parse_many(bundle).map_err(|_| Error::Credentials)?;
    let certificates = blocks.into_iter().filter(|block| block.tag() == "CERTIFICATE");
    let roots: Vec<_> = certificates.map(pem::Pem::into_contents).collect();
    if roots.is_empty() { Err(Error::Credentials) } else { Ok(roots) }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn kubeconfig() -> Value {
        let made = rcgen::generate_simple_self_signed(["api.example.test".to_owned()]).unwrap();
        let certificate = BASE64_STANDARD.encode(made.cert.pem());
        let cluster =
            json!({"server": "https://127.0.0.1:6443", "certificate-authority-data": certificate});
        let user = json!({
            "client-certificate-data": certificate,
            "client-key-data": BASE64_STANDARD.encode(made.signing_key.serialize_pem()),
        });
        json!({
            "current-context": "dev",
            "contexts": [{"name": "dev", "context": {"cluster": "dev", "user": "dev"}}],
            "clusters": [{"name": "unused", "cluster": {}}, {"name": "dev", "cluster": cluster}],
            "users": [{"name": "unused", "user": {}}, {"name": "dev", "user": user}],
        })
    }

    fn error_with(parent: &str, field: &str, value: Value) -> Option<Error> {
        let mut file = kubeconfig();
        file.pointer_mut(parent).unwrap()[field] = value;
        connect(file.to_string().as_bytes()).err()
    }

    #[tokio::test]
    async fn accepts_inline_credentials() {
        assert_eq!(connect(format!("\u{feff}{:#}\r\n", kubeconfig()).as_bytes()).err(), None);
        assert_eq!(error_with("/users/1", "user", json!({"token": "abc"})), None);
    }

    #[test]
    fn another_server_or_address_keeps_the_check_of_its_name() {
        let with = |server: &str, address: &str| {
            let changes = Changes {
                server: Some(server.to_owned()),
                address: address.parse().ok(),
                token: None,
            };
            let config =
                changed(configure(kubeconfig().to_string().as_bytes()).unwrap(), &changes)?;
            Ok(format!("{} {:?}", config.cluster_url, config.tls_server_name))
        };
        let private = "https://private.example.test:6443";
        assert_eq!(with(private, ""), Ok(format!("{private}/ None")));
        assert_eq!(
            with(private, "192.0.2.1").unwrap(),
            r#"https://192.0.2.1:6443/ Some("private.example.test")"#
        );
        assert_eq!(with("http://private.example.test", ""), Err(Error::Server));
    }

    #[test]
    fn uses_short_timeouts() {
        let config = configure(kubeconfig().to_string().as_bytes()).unwrap();
        assert_eq!(config.cluster_url, "https://127.0.0.1:6443");
        assert_eq!((config.proxy_url, config.root_cert_file), (None, None));
        assert_eq!(config.connect_timeout, Some(Duration::from_secs(5)));
        assert_eq!(config.read_timeout, Some(Duration::from_secs(10)));
        assert!(!config.accept_invalid_certs);
    }

    #[tokio::test]
    async fn refuses_programs_files_and_proxies_in_any_entry() {
        let absent = json!("no-such-file");
        for (entry, field, value) in [
            ("user", "exec", json!({"command": absent})),
            ("user", "auth-provider", json!({"name": "oidc", "config": {}})),
            ("user", "tokenFile", absent.clone()),
            ("user", "client-certificate", absent.clone()),
            ("user", "client-key", absent.clone()),
            ("cluster", "certificate-authority", absent.clone()),
            ("cluster", "proxy-url", json!("http://127.0.0.1:3128")),
        ] {
            for index in 0..2 {
                let error = error_with(&format!("/{entry}s/{index}/{entry}"), field, value.clone());
                assert_eq!(error, Some(Error::Forbidden(field)));
            }
        }
    }

    #[tokio::test]
    async fn says_what_is_wrong_without_quoting_it() {
        let (cluster, context) = ("/clusters/1/cluster", "/contexts/0/context");
        for (parent, field, error) in [
            ("", "users", Error::Malformed),
            ("", "current-context", Error::Missing("a current context")),
            (context, "cluster", Error::Missing("the cluster of its current context")),
            (context, "user", Error::Missing("the user of its current context")),
            (cluster, "server", Error::Server),
            (cluster, "certificate-authority-data", Error::Credentials),
            ("/users/1/user", "client-key-data", Error::Credentials),
        ] {
            let found = error_with(parent, field, json!("c2VjcmV0")).unwrap();
            assert!(!format!("{found} {found:?}").contains("c2VjcmV0"));
            assert_eq!(found, error);
        }
        assert_eq!(error_with(cluster, "server", json!("http://127.0.0.1")), Some(Error::Server));
    }
}
