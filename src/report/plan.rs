//! What `plan` has found. The types here are the JSON.

mod digest;
mod doubt;
mod markdown;
mod row;
#[cfg(test)]
mod tests;
mod text;
mod wiped;

use serde::Serialize;

use self::doubt::Doubt;
use super::output::{print, print_json, print_styled};
use super::{ExitStatus, Report, from_checkout};
use crate::apis::consent::{ALLOW_DELETE, ALLOW_WIPE};
use crate::effects::sweep::Sweep;
use crate::engine::Identity;
use crate::engine::consent::{Annotation, Consent};
use crate::manifest::{Place, Unseen};
use crate::policy::{Action, Count, Effect, FieldPath, Trigger};
use crate::syntax::envsubst::plain_text;
use crate::syntax::text::machines;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Format {
    /// For people
    Text,
    /// For scripts
    Json,
    /// For a comment on a pull request
    Markdown,
}

/// What fails a plan, beside its findings.
#[derive(Clone, Copy, Default)]
pub(crate) struct Gate {
    pub max_wipes: Option<u64>,
    pub requires_consent: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PlanReport {
    changes: Vec<Planned>,
    cannot_tell: Vec<Doubt>,
    summary: Summary,
    #[serde(flatten)]
    report: Report,
    #[serde(skip)]
    gate: Gate,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Answer {
    Wipes,
    WipesNoMachine,
    CannotTell,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    answer: Answer,
    /// The most that are known to be at risk. A group of unknown size counts as one.
    wiped: u64,
    /// Whether it may be fewer.
    uncertain: bool,
    /// Whether it may be more.
    unbounded: bool,
    lacks_consent: bool,
}

/// The cluster to which an object is applied.
#[derive(Clone, Default, Serialize)]
pub(crate) struct Destination {
    /// It tells clusters apart, even those that have no name.
    #[serde(skip)]
    pub index: usize,
    /// It is `None` unless there are several clusters.
    #[serde(rename = "cluster", skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Planned {
    action: Action,
    kind: String,
    namespace: String,
    name: String,
    #[serde(flatten)]
    destination: Destination,
    /// Null if that cannot be known.
    machines: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    at_most: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    servers: Vec<String>,
    causes: Vec<PlacedCause>,
    #[serde(skip_serializing_if = "String::is_empty")]
    note: String,
    /// Only a wipe has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    consent: Option<PlannedConsent>,
}

#[derive(Serialize)]
struct PlannedConsent {
    given: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    how: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    add: Option<Addition>,
}

/// The line that gives consent when it is added to an object's annotations.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Addition {
    to: String,
    line: String,
    in_earlier_change: bool,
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
        let [_, kind, namespace, name] = identity.parts().map(plain_text);
        let is_whole = effect.causes.is_empty();
        effect.causes.extend(is_whole.then(|| FieldPath::default().into()));
        let cause = |cause: Trigger| {
            let place = if is_whole { Some(place) } else { holder(&cause) };
            let spot = place.map(|place| place.cause_of(&cause.field));
            PlacedCause {
                field: cause.field.to_string(),
                object: cause.object.map(|(kind, name)| format!("{kind} {name}")),
                file: spot.as_ref().map(|spot| from_checkout(&spot.file)),
                line: spot.map(|spot| spot.line),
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
            destination: Destination::default(),
            machines,
            at_most,
            servers: effect.servers,
            causes: effect.causes.into_iter().map(cause).collect(),
            note: effect.note,
            consent: None,
        }
    }

    pub(crate) fn in_cluster(self, destination: Destination) -> Self {
        Self { destination, ..self }
    }

    pub(crate) fn with_consent(self, consent: Option<Consent>) -> Self {
        Self { consent: consent.map(PlannedConsent::from), ..self }
    }

    /// The most machines that it may hit, if that is known.
    fn most(&self) -> Option<u64> {
        self.machines.or(self.at_most)
    }

    fn lacks_consent(&self) -> bool {
        self.most() != Some(0) && self.consent.as_ref().is_some_and(|it| !it.given)
    }

    fn subject(&self) -> String {
        self.destination.locate(&format!("{} {}/{}", self.kind, self.namespace, self.name))
    }
}

impl Destination {
    /// The name of an object, with that of the cluster if there are several.
    fn locate(&self, object: &str) -> String {
        self.name.as_ref().map_or_else(|| object.to_owned(), |name| format!("{object} in {name}"))
    }
}

impl From<Consent> for PlannedConsent {
    fn from(consent: Consent) -> Self {
        let (on, annotation) = match consent {
            Consent::Given(how) => return Self { given: true, how: Some(how), add: None },
            Consent::Missing { on, annotation } => (on, annotation),
        };
        let to = match on.namespace() {
            _ if Sweep::is_kind(on.kind()) => format!("{} {}", on.kind(), on.name()),
            namespace => format!("{} {namespace}/{}", on.kind(), on.name()),
        };
        let line = match annotation {
            Annotation::AllowWipe(number) => format!("{ALLOW_WIPE}: \"{number}\""),
            Annotation::AllowDelete(date) => format!("{ALLOW_DELETE}: \"{date}\""),
        };
        let in_earlier_change = matches!(annotation, Annotation::AllowDelete(_));
        Self { given: false, how: None, add: Some(Addition { to, line, in_earlier_change }) }
    }
}

impl PlanReport {
    pub(crate) fn new<'a>(
        mut changes: Vec<Planned>,
        unseen: impl Iterator<Item = &'a Unseen>,
        report: Report,
        gate: Gate,
    ) -> Self {
        changes.sort_by_key(|change| (change.action, !change.lacks_consent()));
        let cannot_tell = Doubt::all(unseen, &report.errors, &changes);
        let wiped = wiped::count(&changes);
        let answer = match wiped {
            _ if !cannot_tell.is_empty() => Answer::CannotTell,
            0 => Answer::WipesNoMachine,
            _ => Answer::Wipes,
        };
        let summary = Summary {
            answer,
            wiped,
            uncertain: changes.iter().any(|it| it.action.wipes() && it.at_most.is_some()),
            unbounded: answer == Answer::CannotTell,
            lacks_consent: changes.iter().any(Planned::lacks_consent)
                || cannot_tell.iter().any(|doubt| !doubt.has_consent),
        };
        Self { changes, cannot_tell, summary, report, gate }
    }

    /// The limit, if the change goes over it or may do so.
    fn exceeded_limit(&self) -> Option<u64> {
        self.gate.max_wipes.filter(|limit| self.summary.unbounded || self.summary.wiped > *limit)
    }

    fn fails_gate(&self) -> bool {
        self.exceeded_limit().is_some() || self.gate.requires_consent && self.summary.lacks_consent
    }

    /// Where only a limit decides, advice on consent would mislead.
    fn shows_consent(&self) -> bool {
        self.gate.requires_consent || self.gate.max_wipes.is_none()
    }

    /// The answer, and what the gate makes of it.
    fn headline(&self) -> String {
        let Summary { answer, uncertain, unbounded, lacks_consent, .. } = self.summary;
        let counted = wiped::count(self.changes.iter().filter(|change| change.most().is_some()));
        let wipes = format!("wipes {}{}", if uncertain { "up to " } else { "" }, machines(counted));
        let mut sentences = vec![match answer {
            Answer::Wipes => format!("This change {wipes}."),
            Answer::WipesNoMachine => "This change wipes no machine.".to_owned(),
            Answer::CannotTell => "nodegate cannot tell what this change wipes.".to_owned(),
        }];
        if unbounded && counted > 0 {
            sentences.push(format!("The part that it can follow {wipes}."));
        }
        if let Some(limit) = self.exceeded_limit() {
            let verb = if uncertain || counted <= limit { "may exceed" } else { "exceeds" };
            sentences.push(format!("The change {verb} the limit of {limit}."));
        }
        if self.gate.requires_consent && answer != Answer::WipesNoMachine {
            let state = if lacks_consent { "missing" } else { "given" };
            sentences.push(format!("Consent is {state}."));
        }
        sentences.join(" ")
    }

    pub(crate) fn print(&self, format: Format) -> anyhow::Result<ExitStatus> {
        match format {
            Format::Text => print_styled(self.text())?,
            Format::Json => print_json(self)?,
            Format::Markdown => print(&self.markdown())?,
        }
        Ok(match self.report.outcome() {
            ExitStatus::Admitted if self.fails_gate() => ExitStatus::Denied,
            outcome => outcome,
        })
    }
}
