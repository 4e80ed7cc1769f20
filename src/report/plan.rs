//! What `plan` has found. The types here are the JSON.

mod markdown;
mod text;
mod wiped;

use serde::Serialize;

use super::output::{print, print_json, print_styled};
use super::{ExitStatus, Report, count, from_checkout};
use crate::engine::Identity;
use crate::manifest::Place;
use crate::policy::{Action, Count, Effect, FieldPath, Trigger};
use crate::syntax::text::first_few;

const MOST_NAMED: usize = 12;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Format {
    /// For people
    Text,
    /// For scripts
    Json,
    /// For a comment on a pull request
    Markdown,
}

#[derive(Serialize)]
pub(crate) struct PlanReport {
    changes: Vec<Planned>,
    summary: Summary,
    #[serde(flatten)]
    report: Report,
    #[serde(skip)]
    limit: Option<u64>,
}

#[derive(Serialize)]
struct Summary {
    /// The most that are known to be at risk. A group of unknown size counts as one.
    wiped: u64,
    /// Whether it may be fewer.
    uncertain: bool,
    /// Whether it may be more.
    unbounded: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Planned {
    action: Action,
    kind: String,
    namespace: String,
    name: String,
    /// Null if that cannot be known.
    machines: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    at_most: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    servers: Vec<String>,
    causes: Vec<PlacedCause>,
    #[serde(skip_serializing_if = "String::is_empty")]
    note: String,
}

#[derive(Serialize)]
struct PlacedCause {
    /// Empty where an object is created or deleted.
    field: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    object: Option<String>,
    file: Option<String>,
    line: Option<usize>,
}

impl Planned {
    /// `holder` finds the object in which a cause lies.
    pub(crate) fn new<'a>(
        identity: &Identity,
        place: Place<'a>,
        mut effect: Effect,
        holder: impl Fn(&Trigger) -> Option<Place<'a>>,
    ) -> Self {
        let [_, kind, namespace, name] = identity.parts().map(str::to_owned);
        let is_whole = effect.causes.is_empty();
        effect.causes.extend(is_whole.then(|| FieldPath::default().into()));
        let cause = |cause: Trigger| {
            let place = if is_whole { Some(place) } else { holder(&cause) }
                .map(|place| place.of_field(&cause.field));
            PlacedCause {
                field: cause.field.to_string(),
                object: cause.object.map(|(kind, name)| format!("{kind} {name}")),
                file: place.map(|place| from_checkout(&place.file.name)),
                line: place.map(|place| place.manifest.locate_key(&cause.field).line),
            }
        };
        let (machines, at_most) = match effect.machines {
            Count::Exactly(count) => (Some(count), None),
            other => (None, other.most()),
        };
        Self {
            action: effect.action,
            kind,
            namespace,
            name,
            machines,
            at_most,
            servers: effect.servers,
            causes: effect.causes.into_iter().map(cause).collect(),
            note: effect.note,
        }
    }

    fn verb(&self) -> String {
        serde_json::json!(self.action).as_str().unwrap_or_default().to_owned()
    }

    fn subject(&self) -> String {
        format!("{} {}/{}", self.kind, self.namespace, self.name)
    }

    fn size(&self) -> String {
        let machines = |number: u64| count(number.try_into().unwrap_or(usize::MAX), "machine");
        match (self.machines, self.at_most) {
            _ if self.action == Action::Deferred => "nothing happens now".to_owned(),
            (Some(number), _) => machines(number),
            (None, Some(most)) => format!("up to {}", machines(most)),
            (None, None) => "an unknown number of machines".to_owned(),
        }
    }

    /// The names of the servers, unless the object is itself the only one.
    fn servers(&self) -> Option<String> {
        let is_named = !self.servers.is_empty() && self.servers != [&*self.name];
        let among = if self.machines == Some(self.servers.len() as u64) { "" } else { "among " };
        is_named.then(|| format!("{among}{}", first_few(&self.servers, MOST_NAMED)))
    }

    fn causes(&self) -> impl Iterator<Item = String> {
        self.causes.iter().map(|cause| {
            let what = self.describe(cause);
            match cause.file.as_ref().zip(cause.line) {
                Some((file, line)) => format!("{what} ({file}:{line})"),
                None => what,
            }
        })
    }

    fn describe(&self, PlacedCause { field, object, .. }: &PlacedCause) -> String {
        let follows_from_creation = matches!(self.action, Action::Install | Action::Reinstall)
            || self.action == Action::PowerOff && self.kind == "HibernationRequest";
        match (object, field.as_str()) {
            (Some(object), "metadata.name") => format!("{object} is deleted"),
            (Some(object), _) => format!("{field} of {object}"),
            (None, "") if follows_from_creation => "it is new".to_owned(),
            (None, "") => "it is deleted".to_owned(),
            (None, _) => field.clone(),
        }
    }
}

impl PlanReport {
    /// `is_incomplete` if some of the objects are not known as they would be applied.
    pub(crate) fn new(
        mut changes: Vec<Planned>,
        report: Report,
        is_incomplete: bool,
        limit: Option<u64>,
    ) -> Self {
        changes.sort_by_key(|change| change.action);
        let wiping = || changes.iter().filter(|change| change.action.wipes());
        let unbounded =
            is_incomplete || wiping().any(|change| change.machines.or(change.at_most).is_none());
        let summary = Summary {
            wiped: wiped::count(&changes),
            uncertain: wiping().any(|change| change.at_most.is_some()),
            unbounded,
        };
        Self { changes, summary, report, limit }
    }

    fn is_over_limit(&self) -> bool {
        self.limit.is_some_and(|limit| self.summary.unbounded || self.summary.wiped > limit)
    }

    fn headline(&self) -> String {
        let Summary { wiped, uncertain, unbounded } = self.summary;
        let machines = count(wiped.try_into().unwrap_or(usize::MAX), "machine");
        let wipes = if !self.report.errors.is_empty() {
            "The plan is incomplete: some of the input cannot be read".to_owned()
        } else if unbounded {
            "This change may wipe an unknown number of machines".to_owned()
        } else if wiped == 0 {
            "This change wipes no machine".to_owned()
        } else if uncertain {
            format!("This change wipes up to {machines}")
        } else {
            format!("This change wipes {machines}")
        };
        let limit = self
            .limit
            .filter(|_| self.is_over_limit())
            .map(|limit| format!(", and at most {limit} may be"));
        format!("{wipes}{}.", limit.unwrap_or_default())
    }

    pub(crate) fn print(&self, format: Format) -> anyhow::Result<ExitStatus> {
        match format {
            Format::Text => print_styled(self.text())?,
            Format::Json => print_json(self)?,
            Format::Markdown => print(&self.markdown())?,
        }
        Ok(match self.report.outcome() {
            ExitStatus::Admitted if self.is_over_limit() => ExitStatus::Denied,
            outcome => outcome,
        })
    }
}
