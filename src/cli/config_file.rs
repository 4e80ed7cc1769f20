//! `--config`: reading the operator's file, and reading it again when it changes.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use jiff::Timestamp;
use tokio::sync::watch;
use tracing::{error, info};

use crate::config::Config;
use crate::engine::{self, Problem};
use crate::syntax::document;
use crate::telemetry::METRICS;

/// Polling also sees the swap of symbolic links by which the kubelet updates a ConfigMap.
const POLL: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub(super) struct ConfigFile {
    /// The operator's file: severities, waivers and site defaults
    #[arg(long = "config", env = "NODEGATE_CONFIG", value_name = "FILE")]
    path: Option<PathBuf>,
}

impl ConfigFile {
    pub(super) fn is_given(&self) -> bool {
        self.path.is_some()
    }

    pub(super) fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub(super) fn load(&self) -> anyhow::Result<Config> {
        self.path.as_deref().map_or_else(|| Ok(Config::default()), |path| parse(path, &read(path)?))
    }

    /// Loads the file now, and from then on keeps the last good version in the returned channel.
    pub(super) fn follow(&self) -> anyhow::Result<watch::Receiver<Arc<Config>>> {
        let (sender, receiver) = watch::channel(Arc::new(self.load()?));
        METRICS.config_is_current(true);
        if let Some(path) = self.path.clone() {
            std::thread::spawn(move || reload(&path, &sender));
        }
        Ok(receiver)
    }
}

fn reload(path: &Path, sender: &watch::Sender<Arc<Config>>) {
    let mut previous = None;
    let mut handled = None;
    while !sender.is_closed() {
        std::thread::sleep(POLL);
        let content = Some(read(path).map_err(|error| format!("{error:#}")));
        // An editor may be halfway through writing, and half a file can be a valid one.
        let is_steady = std::mem::replace(&mut previous, content.clone()) == content;
        if !is_steady || handled == content {
            continue;
        }
        handled.clone_from(&content);
        let Some(content) = content else { continue };
        let config = content.map_err(|why| anyhow!(why)).and_then(|bytes| parse(path, &bytes));
        METRICS.config_is_current(config.is_ok());
        match config {
            Ok(config) if config == **sender.borrow() => {}
            Ok(config) => {
                sender.send_replace(Arc::new(config));
                info!("reloaded the configuration");
            }
            Err(error) => error!(error = error.to_string(), "keeping the last good configuration"),
        }
    }
}

pub(super) fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    crate::manifest::check_named(path).with_context(|| path.display().to_string())?;
    std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

pub(super) fn parse(path: &Path, bytes: &[u8]) -> anyhow::Result<Config> {
    let name = path.display();
    let unreadable = |error: document::Error| {
        let hint = error.hint.map(|hint| format!("; {hint}")).unwrap_or_default();
        anyhow!("{name}:{}:{}: {}{hint}", error.line, error.column, error.message)
    };
    let text = document::decode(bytes).map_err(unreadable)?;
    let documents: Result<Vec<_>, _> = document::parse(&text).into_iter().collect();
    let document = match <[_; 1]>::try_from(documents.map_err(unreadable)?) {
        Ok([document]) => document,
        Err(none) if none.is_empty() => return Ok(Config::default()),
        Err(_) => bail!("{name}: must hold one YAML document"),
    };
    engine::configure(&document.value, Timestamp::now()).map_err(|problems| {
        let line = |Problem { field, message }: &Problem| {
            let at = document.locate_key(field.segments());
            format!("{name}:{}:{}: {field}: {message}", at.line, at.column)
        };
        anyhow!(
            "the configuration is invalid\n{}",
            problems.iter().map(line).collect::<Vec<_>>().join("\n")
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn broken_yaml_is_refused_with_its_place_and_its_fix() {
        let pasted = "mode:\u{a0}warn\nwaivers: true\n";
        let error = parse(Path::new("a.yaml"), pasted.as_bytes()).err().unwrap().to_string();
        assert!(error.starts_with("a.yaml:2:") && error.contains("no-break space"), "{error}");
    }
}
