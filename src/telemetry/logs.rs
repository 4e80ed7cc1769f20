//! Logs, written to standard error.

use std::io::{self, IsTerminal};

use anyhow::Context;
use tracing_subscriber::EnvFilter;

/// kube logs every failed call, which its callers report with more context, and wraps each
/// reconcile in a span that repeats ours.
const BASE_FILTER: &str = "kube_client=off,kube_runtime=warn";

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum LogFormat {
    /// For people
    Text,
    /// One object a line
    Json,
}

/// Starts logging. `filter` is a level, or directives such as `info,nodegate::webhook=debug`.
pub(crate) fn init_logs(format: LogFormat, filter: &str) -> anyhow::Result<()> {
    // The filter would take a misspelt level for a module's name, and log nothing.
    for level in filter.split(',').filter(|directive| !directive.contains('=')) {
        level.parse::<tracing::Level>().ok().with_context(|| {
            format!("log level {level:?} must be error, warn, info, debug or trace")
        })?;
    }
    let filter = EnvFilter::try_new(format!("{BASE_FILTER},{filter}"))
        .with_context(|| format!("cannot read log level {filter:?}"))?;
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(io::stderr);
    let colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    match format {
        LogFormat::Text => logs.with_ansi(colour).with_target(false).try_init(),
        LogFormat::Json => logs.json().flatten_event(true).with_span_list(false).try_init(),
    }
    .map_err(anyhow::Error::from_boxed)
}
