//! Reaching the API server through a proxy, as kubectl does.
//!
//! kube's own support reads `NO_PROXY` differently: a domain does not cover its subdomains,
//! loopback is not exempt, and an empty entry is an error. Its connectors differ too: they send no
//! login to a SOCKS proxy, and reach an https proxy with the cluster's CA and client certificate.

use std::net::IpAddr;
use std::sync::Arc;

use anyhow::{Context, bail};
use hyper::Uri;
use hyper_rustls::HttpsConnectorBuilder;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::legacy::connect::{Connection, HttpConnector};
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use ipnet::IpNet;
use kube::client::retry::RetryPolicy;
use kube::client::{Body, ConfigExt};
use kube::{Client, Config};
use rustls_platform_verifier::BuilderVerifierExt;
use tower::retry::RetryLayer;
use tower::{BoxError, Service, ServiceBuilder};

use crate::pki::provider;

fn variable(name: &str) -> Option<String> {
    let values = [name.to_owned(), name.to_lowercase()].map(std::env::var);
    values.into_iter().flatten().find(|it| !it.is_empty())
}

/// The proxy that the environment names for this cluster.
pub(super) fn from_environment(cluster: &Uri) -> Option<Uri> {
    let is_direct = is_exempt(cluster, &variable("NO_PROXY").unwrap_or_default());
    variable("HTTPS_PROXY")?.parse().ok().filter(|_| !is_direct)
}

/// Takes the proxy out of `config`, and returns it unless the cluster is exempt.
pub(super) fn take(config: &mut Config) -> Option<Uri> {
    let proxy = config.proxy_url.take()?;
    // kube puts either `proxy-url` or `HTTPS_PROXY` there, and `NO_PROXY` applies only to the latter.
    let is_from_kubeconfig =
        variable("HTTPS_PROXY").and_then(|it| it.parse().ok()).as_ref() != Some(&proxy);
    if is_from_kubeconfig { Some(proxy) } else { from_environment(&config.cluster_url) }
}

/// Whether the cluster is reached directly, although the environment names a proxy.
fn is_exempt(cluster: &Uri, no_proxy: &str) -> bool {
    let host = cluster.host().unwrap_or_default().trim_matches(['[', ']']).to_ascii_lowercase();
    let address = host.parse::<IpAddr>().ok();
    let port = format!(":{}", cluster.port_u16().unwrap_or(443));
    let covers = |entry: &str| {
        let name = entry.strip_suffix(&port).unwrap_or(entry).trim_matches(['[', ']']);
        let domain = name.trim_start_matches(['*', '.']);
        match address {
            _ if entry == "*" => true,
            Some(address) => {
                name.parse() == Ok(address)
                    || name.parse::<IpNet>().is_ok_and(|network| network.contains(&address))
            }
            None => host == name || !domain.is_empty() && host.ends_with(&format!(".{domain}")),
        }
    };
    let is_loopback = host == "localhost" || address.is_some_and(|address| address.is_loopback());
    cluster.scheme_str() != Some("https")
        || is_loopback
        || no_proxy.to_ascii_lowercase().split(',').map(str::trim).any(covers)
}

pub(super) fn client(proxy: &Uri, config: &Config) -> anyhow::Result<Client> {
    let proxy = Matcher::builder().all(proxy.to_string()).build().intercept(&config.cluster_url);
    let proxy = proxy.context("the proxy must be an http, https or socks5 URL")?;
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_connect_timeout(config.connect_timeout);
    match proxy.uri().scheme_str() {
        Some("http" | "https") => {
            let tls = rustls::ClientConfig::builder_with_provider(Arc::new(provider()))
                .with_safe_default_protocol_versions()?
                .with_platform_verifier()?
                .with_no_client_auth();
            let connector = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http();
            let tunnel =
                Tunnel::new(proxy.uri().clone(), connector.enable_http1().wrap_connector(tcp));
            match proxy.basic_auth() {
                Some(login) => through(tunnel.with_auth(login.clone()), config),
                None => through(tunnel, config),
            }
        }
        Some("socks5" | "socks5h") => {
            let socks = SocksV5::new(proxy.uri().clone(), tcp);
            match proxy.raw_auth() {
                Some((user, password)) => {
                    through(socks.with_auth(user.into(), password.into()), config)
                }
                None => through(socks, config),
            }
        }
        _ => bail!("the proxy must be an http, https or socks5 URL"),
    }
}

/// A client with the layers that kube would give it, whose connections `connector` makes.
fn through<C>(connector: C, config: &Config) -> anyhow::Result<Client>
where
    C: Service<Uri, Future: Send, Error: Into<BoxError>> + Clone + Send + Sync + 'static,
    C::Response: Connection + hyper::rt::Read + hyper::rt::Write + Send + Unpin,
{
    let http = hyper_util::client::legacy::Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .build::<_, Body>(config.rustls_https_connector_with_connector(connector)?);
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.default_retry.then(|| RetryLayer::new(RetryPolicy::server_retry())))
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(http);
    Ok(Client::new(service, &config.default_namespace))
}

#[cfg(test)]
mod tests {
    use super::is_exempt;

    #[test]
    fn no_proxy_is_read_as_kubectl_reads_it() {
        for (cluster, no_proxy, is_direct) in [
            ("https://api.example.test:6443", "", false),
            ("https://api.example.test:6443", ",other.test, Example.test,", true),
            ("https://api.example.test:6443", "ample.test,,", false),
            ("https://api.example.test:6443", "*.example.test:6443", true),
            ("https://api.example.test:6443", "api.example.test:443", false),
            ("https://example.test", "example.test:443", true),
            ("https://example.test", ".example.test", false),
            ("https://192.0.2.1", "192.0.2.0/24", true),
            ("https://192.0.2.1", "2.1,192.0.2.10", false),
            ("https://192.0.2.1", "*", true),
            ("https://[2001:db8::1]:6443", "[2001:db8::1]:6443", true),
            ("https://127.0.0.1:6443", "", true),
            ("https://localhost:6443", "", true),
        ] {
            let found = is_exempt(&cluster.parse().unwrap(), no_proxy);
            assert_eq!(found, is_direct, "{cluster} with {no_proxy}");
        }
    }
}
