//! Certificates that someone else manages, in a directory or a Secret.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, ensure};

use super::secret::{CA_CERT, TLS_CERT, TLS_KEY};
use crate::pki::{Bundle, Host, KeyedCertificate};

#[derive(PartialEq)]
pub(super) struct External {
    pub(super) leaf: KeyedCertificate,
    /// Empty if there is no `ca.crt`, as with a public CA.
    pub(super) cas: Bundle,
}

impl External {
    pub(super) fn read(
        file: impl Fn(&str) -> io::Result<Vec<u8>>,
        hosts: &[Host],
        now: SystemTime,
    ) -> anyhow::Result<Self> {
        let required = |name| file(name).with_context(|| format!("cannot read {name}"));
        let leaf = KeyedCertificate::parse(&required(TLS_CERT)?, &required(TLS_KEY)?)
            .and_then(|leaf| leaf.certificate().check(hosts, now).map(|()| leaf))
            .with_context(|| format!("cannot serve {TLS_CERT} and {TLS_KEY}"))?;
        let text = match file(CA_CERT) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            text => text.with_context(|| format!("cannot read {CA_CERT}"))?,
        };
        let cas = Bundle::parse(&text);
        let is_blank = text.trim_ascii().is_empty();
        ensure!(is_blank || !cas.is_empty(), "{CA_CERT} holds no valid PEM certificate");
        Ok(Self { leaf, cas })
    }
}

/// The last good content of `--cert-dir`.
///
/// It is polled, because the kubelet swaps a symbolic link, which file watches easily miss.
pub(crate) struct Directory {
    path: PathBuf,
    hosts: Vec<Host>,
    current: External,
    is_broken: bool,
}

impl Directory {
    pub(crate) fn open(path: PathBuf, hosts: Vec<Host>) -> anyhow::Result<Self> {
        Ok(Self { current: read(&path, &hosts)?, path, hosts, is_broken: false })
    }

    pub(super) fn current(&self) -> &External {
        &self.current
    }

    /// Returns whether there is something new to serve.
    pub(super) fn reload(&mut self) -> bool {
        let outcome = read(&self.path, &self.hosts);
        let was_broken = std::mem::replace(&mut self.is_broken, outcome.is_err());
        match outcome {
            Ok(found) => std::mem::replace(&mut self.current, found) != self.current,
            Err(error) => {
                if !was_broken {
                    tracing::warn!(
                        error = format!("{error:#}"),
                        "keeping the last good certificate"
                    );
                }
                false
            }
        }
    }
}

fn read(path: &Path, hosts: &[Host]) -> anyhow::Result<External> {
    External::read(|name| std::fs::read(path.join(name)), hosts, SystemTime::now())
        .with_context(|| format!("in {}", path.display()))
}
