//! The URLs of git repositories.

use std::net::Ipv6Addr;

/// Hosts offer the same repositories under these names too.
const HOST_PREFIXES: [&str; 3] = ["ssh.", "altssh.", "www."];

/// The parts of a URL, as they are written.
struct Parts<'a> {
    scheme: &'a str,
    credentials: &'a str,
    host: &'a str,
    port: &'a str,
    path: &'a str,
}

impl<'a> Parts<'a> {
    /// It is `None` for a local path. Git's `parse_connect_url` in connect.c has these forms.
    fn of(url: &'a str) -> Option<Self> {
        let (scheme, (authority, path)) = match url.split_once("://") {
            Some((scheme, rest)) => (scheme, rest.split_once('/').unwrap_or((rest, ""))),
            None => ("ssh", url.split_once(':').filter(|(start, _)| !start.contains('/'))?),
        };
        let (credentials, server) = authority.rsplit_once('@').unwrap_or(("", authority));
        let with_port = server.rsplit_once(':').filter(|_| !server.ends_with(']'));
        let (host, port) = with_port.unwrap_or((server, ""));
        Some(Self { scheme, credentials, host, port, path })
    }

    /// Whether git, curl and ssh are certain to read the same host from it as we do, and no option.
    fn is_plain(&self) -> bool {
        let consists_of = |text: &str, marks: &str| {
            text.chars().all(|it| it.is_ascii_alphanumeric() || marks.contains(it))
        };
        let address = self.host.strip_prefix('[').and_then(|it| it.strip_suffix(']'));
        let is_host = address.is_some_and(|it| it.parse::<Ipv6Addr>().is_ok())
            || !self.host.is_empty() && consists_of(self.host, ".-_");
        // Git decodes an ssh URL before it looks for the host.
        let in_credentials = if self.scheme == "ssh" { ".-_+" } else { ".-_+~:=%" };
        is_host
            && consists_of(self.credentials, in_credentials)
            && self.port.chars().all(|it| it.is_ascii_digit())
            && consists_of(self.path, "/.-_+~%")
            && !self.path.to_ascii_lowercase().contains("%5b")
            && ![self.credentials, self.host, self.path].iter().any(|it| it.starts_with('-'))
    }
}

/// The host, in lower case and without its port, if this is a URL from which `fetch` would fetch.
pub(in crate::manifest) fn host_of(url: &str) -> Option<String> {
    let parts = Parts::of(url)?;
    let is_allowed = matches!(parts.scheme, "http" | "https" | "ssh") && parts.is_plain();
    is_allowed.then(|| parts.host.to_ascii_lowercase())
}

/// What the URLs of one repository have in common.
#[derive(PartialEq, Eq)]
pub(super) struct Address {
    /// It is empty for a local path.
    pub host: String,
    segments: Vec<String>,
}

impl Address {
    pub(super) fn of(url: &str) -> Self {
        let url = url.trim().to_lowercase();
        let (host, path) = Parts::of(&url).map_or(("", &*url), |parts| (parts.host, parts.path));
        let host = HOST_PREFIXES.iter().find_map(|it| host.strip_prefix(it)).unwrap_or(host);
        let path = path.split(['?', '#']).next().unwrap_or_default().trim_matches('/');
        let path = path.strip_suffix(".git").unwrap_or(path);
        // Azure DevOps and Bitbucket Server have these segments under only one of their protocols.
        let path = ["v3/", "scm/"].iter().find_map(|it| path.strip_prefix(it)).unwrap_or(path);
        let segments = path.split('/').filter(|it| !matches!(*it, "" | "_git"));
        Self { host: host.to_owned(), segments: segments.map(str::to_owned).collect() }
    }

    /// The last segment of the path, which a fork or a mirror keeps.
    pub(super) fn name(&self) -> Option<&str> {
        self.segments.last().map(String::as_str)
    }
}
