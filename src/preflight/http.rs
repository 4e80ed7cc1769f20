//! A GET whose every connection goes to a listed network. The caller sets the deadline.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::percent_decode_str;
use reqwest::header::{AUTHORIZATION, LOCATION, RANGE};
use reqwest::{Client, RequestBuilder, Response};
use url::Url;

use super::{Error, Networks};
use crate::net;

const MOST_REDIRECTS: usize = 5;
const LARGEST_BODY: usize = 1 << 20;

pub(super) struct Get {
    pub url: Url,
    /// Sent only to the origin of `url`.
    pub authorization: Option<String>,
    pub verify_certificate: bool,
    pub may_change_origin: bool,
    /// If not, one byte is asked for and none is read.
    pub reads_body: bool,
}

enum Answer {
    Body(Vec<u8>),
    Redirect(Url),
}

pub(super) fn basic(username: &[u8], password: &[u8]) -> String {
    format!("Basic {}", STANDARD.encode([username, password].join(&b':')))
}

impl Get {
    pub(super) fn new(url: Url) -> Self {
        let [username, password] = [url.username(), url.password().unwrap_or_default()]
            .map(|part| percent_decode_str(part).collect::<Vec<_>>());
        Self {
            authorization: (!username.is_empty()).then(|| basic(&username, &password)),
            url,
            verify_certificate: true,
            may_change_origin: true,
            reads_body: true,
        }
    }

    pub(super) async fn send(&self, networks: &Networks) -> Result<Vec<u8>, Error> {
        let mut url = self.url.clone();
        for redirects in 0..=MOST_REDIRECTS {
            url = match self.ask(&url, networks).await {
                Ok(Answer::Body(body)) => return Ok(body),
                Ok(Answer::Redirect(next)) => next,
                Err(Error::Unlisted) if redirects > 0 => {
                    return Err(Error::Redirect("out of the listed networks"));
                }
                Err(error) => return Err(error),
            };
            if !self.may_change_origin && url.origin() != self.url.origin() {
                return Err(Error::Redirect("to another scheme, host or port"));
            }
        }
        Err(Error::Redirect("too many times"))
    }

    async fn ask(&self, url: &Url, networks: &Networks) -> Result<Answer, Error> {
        let host = url.host_str().unwrap_or_default();
        let peers = networks.resolve(host, url.port_or_known_default().unwrap_or_default()).await?;
        // Plain HTTP needs no CA certificates to be installed.
        let is_unverified = !self.verify_certificate || url.scheme() == "http";
        // A proxy could lead outside the listed networks.
        let client = net::client().no_proxy().resolve_to_addrs(host, &peers);
        let client = client.tls_danger_accept_invalid_certs(is_unverified).build()?;
        self.read(url, self.request(&client, url).send().await?).await
    }

    fn request(&self, client: &Client, url: &Url) -> RequestBuilder {
        let mut anonymous = url.clone();
        // These fail only for a URL without a host.
        let _ = (anonymous.set_username(""), anonymous.set_password(None));
        let mut request = client.get(anonymous);
        if !self.reads_body {
            // Not HEAD, which a signed URL does not allow.
            request = request.header(RANGE, "bytes=0-0");
        }
        if let Some(value) =
            self.authorization.as_ref().filter(|_| url.origin() == self.url.origin())
        {
            request = request.header(AUTHORIZATION, value);
        }
        request
    }

    async fn read(&self, url: &Url, response: Response) -> Result<Answer, Error> {
        let status = response.status();
        if status.is_redirection() {
            let location = response.headers().get(LOCATION);
            let next = location.and_then(|value| url.join(value.to_str().ok()?).ok());
            let next = next.filter(|next| matches!(next.scheme(), "http" | "https"));
            return next.map(Answer::Redirect).ok_or(Error::Redirect("to no HTTP URL"));
        }
        if !status.is_success() {
            return Err(Error::Status(status));
        }
        if !self.reads_body {
            return Ok(Answer::Body(Vec::new()));
        }
        net::body(response, LARGEST_BODY).await?.map(Answer::Body).ok_or(Error::TooLarge)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_go_to_their_own_origin_only() {
        let get = Get::new("https://me:p%40ss@images.example.test/a".parse().unwrap());
        let sent = |url: &str| {
            let request = get.request(&net::client().build().unwrap(), &url.parse().unwrap());
            request.build().unwrap().headers().get(AUTHORIZATION).cloned()
        };
        assert_eq!(sent("https://images.example.test/b").unwrap(), "Basic bWU6cEBzcw==");
        assert_eq!(sent("http://images.example.test/a"), None);
        assert_eq!(sent("https://images.example.test:8443/a"), None);
        assert_eq!(sent("https://mirror.example.test/a"), None);
    }
}
