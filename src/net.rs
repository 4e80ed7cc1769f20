//! Outbound HTTP, other than to Kubernetes.

use reqwest::{ClientBuilder, Response, redirect};

/// It trusts the system's CAs, and uses the proxy that the environment names. It follows no
/// redirect, so credentials go only where they are sent.
pub(crate) fn client() -> ClientBuilder {
    // The only error is that a provider is installed already.
    let _ = crate::pki::provider().install_default();
    let agent = concat!("nodegate/", env!("CARGO_PKG_VERSION"));
    ClientBuilder::new().user_agent(agent).redirect(redirect::Policy::none())
}

/// `None` if the body is longer than `limit`.
pub(crate) async fn body(mut response: Response, limit: usize) -> reqwest::Result<Option<Vec<u8>>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > limit {
            return Ok(None);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(Some(body))
}

/// Why a call failed, in words that quote no URL and do not change from one try to the next.
pub(crate) fn cause(error: &reqwest::Error) -> String {
    let mut innermost: &(dyn std::error::Error + 'static) = error;
    // `io::Error` hides the error that it wraps from `source`.
    while let Some(next) = match innermost.downcast_ref::<std::io::Error>() {
        Some(io) => io.get_ref().map(|inner| inner as _),
        None => innermost.source(),
    } {
        innermost = next;
    }
    match innermost.downcast_ref() {
        _ if error.is_timeout() => "did not answer in time".to_owned(),
        Some(rustls::Error::InvalidCertificate(_)) => {
            "failed the TLS handshake: its certificate is untrusted, expired or for another name"
                .to_owned()
        }
        Some(_) => {
            "failed the TLS handshake: it offers no TLS 1.2 or 1.3 with a modern cipher".to_owned()
        }
        None if error.is_connect() => format!("cannot be reached: {innermost}"),
        None => "gave no valid HTTP answer".to_owned(),
    }
}
