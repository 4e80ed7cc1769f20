//! `nodegate certs`: a CA and a serving certificate as files.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, bail};

use crate::engine::webhooks::NAME;
use crate::pki::{Authority, Host};
use crate::syntax::duration;

/// Certificates count in whole seconds, and a renewal needs a few of them.
const MIN_LIFETIME: Duration = Duration::from_secs(5);

/// The modes of the files with keys and of those with certificates.
const PRIVATE: u32 = 0o600;
const PUBLIC: u32 = 0o644;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Where to write ca.crt, ca.key, tls.crt and tls.key
    #[arg(long)]
    dir: PathBuf,
    /// DNS names or IP addresses that the certificate is for
    #[arg(long = "host", value_name = "NAME", required = true, num_args = 1.., value_delimiter = ',', value_parser = parse_host)]
    hosts: Vec<Host>,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    lifetimes: Lifetimes,
}

#[derive(clap::Args)]
pub(super) struct Lifetimes {
    /// How long a serving certificate is valid, as a Go duration
    #[arg(long, env = "NODEGATE_CERT_LIFETIME", value_name = "DURATION", default_value = "8760h", value_parser = parse_lifetime)]
    pub(super) cert_lifetime: Duration,
    /// How long a CA is valid, as a Go duration
    #[arg(long, env = "NODEGATE_CA_LIFETIME", value_name = "DURATION", default_value = "87600h", value_parser = parse_lifetime)]
    pub(super) ca_lifetime: Duration,
}

struct PemFile {
    name: &'static str,
    mode: u32,
    text: String,
}

pub(super) fn run(Args { dir, hosts, force, lifetimes }: Args) -> anyhow::Result<()> {
    let now = SystemTime::now();
    let ca = Authority::generate(NAME, lifetimes.ca_lifetime, now)?;
    let leaf = ca.issue(NAME, &hosts, lifetimes.cert_lifetime, now)?;
    let files = [
        PemFile { name: "ca.key", mode: PRIVATE, text: ca.identity().key_pem().to_owned() },
        PemFile { name: "ca.crt", mode: PUBLIC, text: ca.certificate().pem() },
        PemFile { name: "tls.key", mode: PRIVATE, text: leaf.key_pem().to_owned() },
        PemFile { name: "tls.crt", mode: PUBLIC, text: leaf.chain_pem() },
    ];
    let mut paths = files.iter().map(|file| dir.join(file.name));
    if !force && let Some(path) = paths.find(|path| path.symlink_metadata().is_ok()) {
        bail!("{} exists; pass --force to replace the CA and the certificate", path.display());
    }
    fs::create_dir_all(&dir).with_context(|| format!("cannot create {}", dir.display()))?;
    for PemFile { name, mode, text } in &files {
        let path = dir.join(name);
        write(&path, *mode, text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    eprintln!("wrote ca.crt, ca.key, tls.crt and tls.key to {}", dir.display());
    Ok(())
}

/// Renames a new file into place, so that nobody reads half of it and no wider mode is inherited.
fn write(path: &Path, mode: u32, text: &str) -> io::Result<()> {
    let temporary = path.with_added_extension(format!("{}.tmp", std::process::id()));
    let mut file = OpenOptions::new().write(true).create_new(true).mode(mode).open(&temporary)?;
    file.write_all(text.as_bytes())
        .and_then(|()| fs::rename(&temporary, path))
        .inspect_err(|_| drop(fs::remove_file(&temporary)))
}

pub(super) fn parse_host(text: &str) -> anyhow::Result<Host> {
    let unbracketed = text.strip_prefix('[').and_then(|text| text.strip_suffix(']'));
    Host::try_from(unbracketed.unwrap_or(text).to_owned()).ok().with_context(|| {
        format!("{text:?} must be a DNS name or an IP address, with no scheme, port or wildcard")
    })
}

fn parse_lifetime(text: &str) -> anyhow::Result<Duration> {
    let lifetime = duration::parse(text)?;
    if lifetime < MIN_LIFETIME {
        bail!("must be at least {}", duration::format(MIN_LIFETIME));
    }
    Ok(lifetime)
}
