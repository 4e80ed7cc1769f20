//! Logs, written to standard error.

use std::io::{self, IsTerminal, Write};

use anyhow::Context;
use serde_json::Value;
use tracing_subscriber::EnvFilter;

use crate::policy::redact;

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
    let logs =
        tracing_subscriber::fmt().with_env_filter(filter).with_writer(move || Masked(format));
    let colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    match format {
        LogFormat::Text => logs.with_ansi(colour).with_target(false).try_init(),
        LogFormat::Json => logs.json().flatten_event(true).with_span_list(false).try_init(),
    }
    .map_err(anyhow::Error::from_boxed)
}

/// Standard error, without credentials. Each write is one whole entry.
struct Masked(LogFormat);

impl Write for Masked {
    fn write(&mut self, entry: &[u8]) -> io::Result<usize> {
        io::stderr().write_all(masked(self.0, &String::from_utf8_lossy(entry)).as_bytes())?;
        Ok(entry.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}

fn masked(format: LogFormat, entry: &str) -> String {
    let masked = redact(entry);
    if masked == entry || matches!(format, LogFormat::Text) {
        return masked;
    }
    // Masking the line as a whole could break its quotes.
    let Ok(mut fields) = serde_json::from_str(entry) else { return masked };
    mask_texts(&mut fields);
    format!("{fields}\n")
}

fn mask_texts(value: &mut Value) {
    match value {
        Value::String(text) => *text = redact(text),
        Value::Object(fields) => {
            // The user is left as it is: `oidc:alice@example.test` would be taken for a password.
            let others = fields.iter_mut().filter(|(name, _)| *name != "user");
            others.for_each(|(_, field)| mask_texts(field));
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_entry_loses_its_credentials_and_keeps_its_form() {
        let entry = |url: &str| {
            let error = format!("Get \"{url}\":\nrefused");
            json!({"error": error, "span": {"url": url}, "user": "oidc:al@example.test"})
        };
        let (given, shown) = ("https://ci:hunter2@h/a?sig=hunter2", "https://***@h/a?***");
        assert_eq!(
            masked(LogFormat::Json, &entry(given).to_string()),
            format!("{}\n", entry(shown))
        );
        let line = |url: &str| format!("WARN failed url={url:?} user=\"oidc:al@example.test\"\n");
        assert_eq!(masked(LogFormat::Text, &line(given)), line(shown));
    }
}
