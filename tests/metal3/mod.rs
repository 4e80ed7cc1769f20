//! A model of Metal3's baremetal-operator, written from its source, for the unit and the
//! integration tests. It shares no code with nodegate, so that it can disagree with it.

mod operator;
mod webhook;

pub(crate) use operator::reconcile;
pub(crate) use webhook::refusal;

pub(crate) const PAUSED: &str = "baremetalhost.metal3.io/paused";
pub(crate) const DETACHED: &str = "baremetalhost.metal3.io/detached";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Release {
    #[default]
    Current,
    /// Its webhook never lets `externallyProvisioned` be turned off, it retries a failed image for
    /// ever, and a deletion spares the server only if the status says detached.
    BeforeMay2026,
}

/// The physical server behind a host. An image whose URL holds `broken` fails to install.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Server {
    /// The image that it runs.
    pub system: Option<String>,
    /// How often a running system was erased.
    pub wipes: i64,
    /// How often a running system was stopped, for an inspection or a deletion.
    pub stops: i64,
    /// The image that Ironic is writing.
    writing: String,
}

impl Server {
    pub(crate) fn running(image: &str) -> Self {
        Self { system: Some(image.to_owned()), ..Self::default() }
    }

    fn erase(&mut self) {
        self.wipes += i64::from(self.system.take().is_some());
    }

    fn stop(&mut self) {
        self.stops += i64::from(self.system.is_some());
    }
}

fn text<'a>(host: &'a serde_json::Value, pointer: &str) -> &'a str {
    host.pointer(pointer).and_then(serde_json::Value::as_str).unwrap_or_default()
}
