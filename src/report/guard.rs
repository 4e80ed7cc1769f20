//! What `audit` and `status` say of the guard: the clusters that it covers, and consent that stands.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::output::print_styled;
use super::printable;
use super::text::{STRONG, paint};
use crate::apis::consent::DeletionConsent;
use crate::kinds::cluster_api::guard::sweep::{Protection, Standing};
use crate::policy::Json;
use crate::syntax::text::machines;

#[derive(Serialize)]
pub(crate) struct GuardedCluster {
    namespace: String,
    name: String,
    /// `guarded`, `not-in-use`, `exempt` or `unknown`.
    state: &'static str,
    /// How many of its machines are in use.
    #[serde(skip_serializing_if = "Option::is_none")]
    machines: Option<u64>,
    #[serde(skip)]
    description: String,
}

impl From<Standing> for GuardedCluster {
    fn from(Standing { cluster, protection }: Standing) -> Self {
        let (state, description) = match protection {
            Protection::Guarded(0) => ("guarded", "guarded: its control plane runs".to_owned()),
            Protection::Guarded(count) => {
                ("guarded", format!("guarded: {} in use", machines(count)))
            }
            Protection::NotInUse => ("not-in-use", "not guarded: nothing is in use".to_owned()),
            Protection::Exempt => ("exempt", "not guarded: guard.exempt covers it".to_owned()),
            Protection::Unknown => ("unknown", "its machines could not be read".to_owned()),
        };
        let machines = if let Protection::Guarded(count) = protection { Some(count) } else { None };
        Self { namespace: cluster.namespace, name: cluster.name, state, machines, description }
    }
}

/// An object that may be deleted now, whatever runs on it.
#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct StandingConsent {
    #[serde(skip_serializing_if = "String::is_empty")]
    namespace: String,
    kind: String,
    name: String,
    /// The last day on which it counts. It is absent for a uid, which never lapses.
    #[serde(skip_serializing_if = "Option::is_none")]
    through: Option<String>,
}

impl StandingConsent {
    pub(crate) fn on(kind: &str, object: &Value, now: Timestamp) -> Option<Self> {
        let consent = Some(DeletionConsent::of(object)).filter(|it| it.holds_at(now))?;
        let through =
            if let DeletionConsent::Through(day) = consent { Some(day.to_string()) } else { None };
        let (namespace, name) = (object.namespace().to_owned(), object.name().to_owned());
        Some(Self { namespace, kind: kind.to_owned(), name, through })
    }

    fn line(&self) -> String {
        let Self { namespace, kind, name, through } = self;
        let until = through
            .as_ref()
            .map_or("until the annotation is removed".to_owned(), |day| format!("through {day}"));
        format!("{kind} {} {until}", format!("{namespace}/{name}").trim_start_matches('/'))
    }
}

pub(super) fn clusters_paragraph(clusters: &[GuardedCluster]) -> Option<Vec<String>> {
    let line = |it: &GuardedCluster| format!("{}/{}  {}", it.namespace, it.name, it.description);
    paragraph(
        "Clusters, and whether losing their machines needs consent:",
        clusters.iter().map(line),
    )
}

pub(crate) fn print_consents(consents: &[StandingConsent]) -> anyhow::Result<()> {
    print_styled(consents_paragraph(consents).map(|lines| format!("\n{}\n", lines.join("\n"))))
}

pub(super) fn consents_paragraph(consents: &[StandingConsent]) -> Option<Vec<String>> {
    paragraph(
        "These may be deleted, by nodegate.io/allow-delete:",
        consents.iter().map(StandingConsent::line),
    )
}

fn paragraph(heading: &str, lines: impl ExactSizeIterator<Item = String>) -> Option<Vec<String>> {
    let heading = (lines.len() > 0).then(|| paint(STRONG, heading))?;
    Some([heading].into_iter().chain(lines.map(|line| format!("  {}", printable(&line)))).collect())
}
