//! A GET whose every connection goes to a listed network. The caller sets the deadline.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http_body_util::{BodyExt, Empty, LengthLimitError, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{AUTHORIZATION, HOST, LOCATION, RANGE, USER_AGENT};
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use percent_encoding::percent_decode_str;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_util::task::AbortOnDropHandle;
use url::{Position, Url};

use super::{Error, Networks, tls};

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
    Body(Bytes),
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

    pub(super) async fn send(&self, networks: &Networks) -> Result<Bytes, Error> {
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
        let stream = TcpStream::connect(&*peers).await.map_err(|e| Error::Connect(e.kind()))?;
        if url.scheme() == "https" {
            self.exchange(url, tls::connect(stream, host, self.verify_certificate).await?).await
        } else {
            self.exchange(url, stream).await
        }
    }

    async fn exchange(
        &self,
        url: &Url,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    ) -> Result<Answer, Error> {
        let handshake = hyper::client::conn::http1::handshake(TokioIo::new(stream));
        let (mut sender, connection) = handshake.await.map_err(|_| Error::Http)?;
        let _connection = AbortOnDropHandle::new(tokio::spawn(connection));
        let response = sender.send_request(self.request(url)?).await.map_err(|_| Error::Http)?;
        self.read(url, response).await
    }

    fn request(&self, url: &Url) -> Result<Request<Empty<Bytes>>, Error> {
        let mut request = Request::get(&url[Position::BeforePath..Position::AfterQuery])
            .header(HOST, &url[Position::BeforeHost..Position::AfterPort])
            .header(USER_AGENT, concat!("nodegate/", env!("CARGO_PKG_VERSION")));
        if !self.reads_body {
            // Not HEAD, which a signed URL does not allow.
            request = request.header(RANGE, "bytes=0-0");
        }
        if let Some(value) =
            self.authorization.as_ref().filter(|_| url.origin() == self.url.origin())
        {
            request = request.header(AUTHORIZATION, value);
        }
        request.body(Empty::new()).map_err(|_| Error::Unsupported)
    }

    async fn read(&self, url: &Url, response: Response<Incoming>) -> Result<Answer, Error> {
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
            return Ok(Answer::Body(Bytes::new()));
        }
        match Limited::new(response.into_body(), LARGEST_BODY).collect().await {
            Ok(body) => Ok(Answer::Body(body.to_bytes())),
            Err(error) if error.is::<LengthLimitError>() => Err(Error::TooLarge),
            Err(_) => Err(Error::Http),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_go_to_their_own_origin_only() {
        let get = Get::new("https://me:p%40ss@images.example.test/a".parse().unwrap());
        let sent = |url: &str| {
            get.request(&url.parse().unwrap()).unwrap().headers().get(AUTHORIZATION).cloned()
        };
        assert_eq!(sent("https://images.example.test/b").unwrap(), "Basic bWU6cEBzcw==");
        assert_eq!(sent("http://images.example.test/a"), None);
        assert_eq!(sent("https://images.example.test:8443/a"), None);
        assert_eq!(sent("https://mirror.example.test/a"), None);
    }
}
