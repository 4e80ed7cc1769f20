//! Fetching a chart from an HTTP repository or an OCI registry.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde_json::Value;
use url::Url;

use super::program::{self, TOOLS};
use crate::manifest::program::Complaint;
use crate::manifest::renderer::{Failure, Network, Remote, Session, Workshop};
use crate::policy::Json;

type Outcome = Result<Arc<[u8]>, Failure>;

/// Each chart that this process has asked for. Both sides of a change so get the same one for a
/// range of versions.
static FETCHED: Mutex<BTreeMap<Address, Arc<OnceLock<Outcome>>>> = Mutex::new(BTreeMap::new());

/// Phrases of helm's errors, each with what it says about the host.
const CAUSES: &[(&[&str], &str)] = &[
    (&["dial tcp", "connection re"], "cannot be reached"),
    (&["x509", "tls:", "HTTP response to HTTPS"], "has no certificate that helm trusts"),
    (
        &["401 Unauth", "403 Forbidden", "code 401", "code 403", "unauthorized", "credential not"],
        "asks for a login that helm does not have",
    ),
    (&["not a valid chart repository"], "has no chart repository at that URL"),
    (
        &[
            "not found",
            "Not Found",
            "no chart version",
            "no chart name",
            "matching provided version",
        ],
        "does not have that chart in that version",
    ),
];

pub(super) struct Published {
    pub remote: Remote,
    address: Result<Address, Failure>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Address {
    /// helm gets it as it has been parsed, so that it cannot find another host in it.
    repository: Url,
    name: String,
    version: String,
}

impl Published {
    pub(super) fn new(url: &str, name: &str, version: &str) -> Self {
        let address = Address::new(url, name, version);
        let host = address.as_ref().ok().and_then(|address| address.repository.host_str());
        let host = host.unwrap_or_default().to_ascii_lowercase();
        Self { remote: Remote { host, name: name.to_owned() }, address }
    }

    /// Why it cannot be fetched, if that is known beforehand.
    pub(super) fn fault(&self) -> Option<&Failure> {
        self.address.as_ref().err()
    }

    /// The chart's archive. The caller has asked the network for leave.
    pub(super) fn fetch(&self, workshop: &Workshop<'_>) -> Outcome {
        let address = self.address.clone()?;
        let mut all = FETCHED.lock().unwrap_or_else(PoisonError::into_inner);
        let outcome = all.entry(address.clone()).or_default().clone();
        drop(all);
        let pull = || self.pull(&address, &workshop.open(TOOLS)?);
        outcome.get_or_init(|| Network::unless_silent(&[&self.remote], pull)).clone()
    }

    fn pull(&self, address: &Address, session: &Session) -> Outcome {
        let Address { repository, name, version } = address;
        let url = repository.as_str().trim_end_matches('/');
        let folder = session.scratch.place_of(Path::new("pulled"))?;
        fs::create_dir(&folder)?;
        let mut arguments =
            vec!["pull".into(), program::path_option("destination", folder.clone())];
        let is_digest = version.starts_with("sha256:");
        if !version.is_empty() && !is_digest {
            arguments.push(format!("--version={version}").into());
        }
        let chart = if repository.scheme() == "oci" {
            if is_digest { format!("{url}/{name}@{version}") } else { format!("{url}/{name}") }
        } else if let Some(alias) = alias_of(url, session) {
            // helm uses the credentials of a repository only if it is called by its name.
            let update = ["repo", "update", "--", &alias].map(OsString::from);
            program::run(session, &update, |complaint| self.cause(complaint))?;
            format!("{alias}/{name}")
        } else {
            arguments.push(format!("--repo={url}").into());
            name.clone()
        };
        arguments.extend(["--".into(), chart.into()]);
        program::run(session, &arguments, |complaint| self.cause(complaint))?;
        let archive = fs::read_dir(folder)?.next().transpose()?;
        let archive = archive.ok_or(Failure::Unusable("helm has fetched no chart"))?;
        let bytes = crate::manifest::input::read(fs::File::open(archive.path()));
        bytes.map(Arc::from).map_err(|_| Failure::Unsupported("a chart's archive is over 64 MiB"))
    }

    fn cause(&self, complaint: &Complaint) -> Failure {
        if complaint.is_about_silence() {
            return Failure::NoAnswer;
        }
        let why = complaint.meaning(CAUSES).unwrap_or("does not give helm the chart");
        Failure::NotFetched { host: self.remote.host.clone(), why }
    }
}

impl Address {
    fn new(url: &str, name: &str, version: &str) -> Result<Self, Failure> {
        if url.is_empty() || url.starts_with('@') || url.starts_with("alias:") {
            return Err(Failure::Unsupported("the chart's repository is not in view"));
        }
        // Argo CD writes the URL of a registry without a scheme.
        let url = if url.contains("://") { url.to_owned() } else { format!("oci://{url}") };
        let is_usable =
            |url: &Url| ["http", "https", "oci"].contains(&url.scheme()) && url.has_host();
        let Some(repository) = Url::parse(&url).ok().filter(is_usable) else {
            return Err(Failure::Unsupported("the chart's repository has no HTTP or OCI URL"));
        };
        let is_word = |part: &str| {
            part.starts_with(|it: char| it.is_ascii_alphanumeric())
                && part.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it))
        };
        if !name.split('/').all(is_word) {
            return Err(Failure::Unusable("the chart's name is not valid"));
        }
        Ok(Self { repository, name: name.to_owned(), version: version.to_owned() })
    }
}

/// The name under which the user has added the repository at `url` to helm.
fn alias_of(url: &str, session: &Session) -> Option<String> {
    let list = ["repo", "list", "--output=json"].map(OsString::from);
    let printed = program::run(session, &list, |_| Failure::Unusable("helm has no repositories"));
    let repositories: Vec<Value> = serde_json::from_str(&printed.ok()?).ok()?;
    let added = repositories.iter().find(|it| it.text("url").trim_end_matches('/') == url)?;
    Some(added.text("name").to_owned())
}
