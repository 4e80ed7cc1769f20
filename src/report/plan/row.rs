//! The words for changes that are alike, or for causes of "cannot tell" that are. Text shows them as
//! a paragraph, and Markdown as a row.

use std::collections::HashSet;

use super::digest::alike;
use super::doubt::{Cause, Doubt};
use super::{Addition, PlacedCause, Planned, machines, wiped};
use crate::apis::consent::ALLOW_WIPE;
use crate::policy::Action;
use crate::report::count;
use crate::syntax::text::first_few;

const MOST_SERVERS_NAMED: usize = 12;
const MOST_OBJECTS_NAMED: usize = 6;
const MOST_CAUSES: usize = 8;
const MOST_ADDITIONS: usize = 4;

#[derive(Default)]
pub(super) struct Row {
    pub label: String,
    pub is_harmful: bool,
    /// The object, or the number of objects.
    pub subject: String,
    /// The names of the objects, if there are several.
    pub objects: Option<String>,
    pub size: Option<String>,
    pub servers: Option<String>,
    pub causes: Vec<String>,
    pub note: Option<String>,
    pub way_out: Option<String>,
    pub consent: Vec<ConsentAdvice>,
}

pub(super) struct ConsentAdvice {
    pub text: String,
    /// The line to add, which follows the text.
    pub line: Option<String>,
}

impl ConsentAdvice {
    fn plain(text: String) -> Self {
        Self { text, line: None }
    }
}

impl Row {
    pub(super) fn of_doubts(doubts: &[&Doubt]) -> Option<Self> {
        let (first, rest) = doubts.split_first()?;
        let subjects = Vec::from_iter(doubts.iter().map(|doubt| &doubt.subject));
        let consent = match first.cause {
            Cause::NotFollowed if first.has_consent => {
                Some("given; allow-wipe is raised on the object that delivers it".to_owned())
            }
            Cause::NotFollowed => Some(format!(
                "missing; raise {ALLOW_WIPE}, a quoted number, on this object of Flux or Argo CD \
                 or on one that delivers it"
            )),
            // Nothing excuses the first, and the second has a row of its own among the changes.
            Cause::Unreadable | Cause::NotCounted => None,
        };
        Some(Self {
            label: "cannot tell".to_owned(),
            is_harmful: true,
            subject: match rest {
                [] => first.subject.clone(),
                _ => format!("{} files or objects", doubts.len()),
            },
            objects: (!rest.is_empty()).then(|| first_few(&subjects, MOST_OBJECTS_NAMED)),
            causes: vec![first.why.clone()],
            way_out: Some(first.way_out.clone()),
            consent: Vec::from_iter(consent.map(ConsentAdvice::plain)),
            ..Self::default()
        })
    }

    pub(super) fn of_changes(changes: &[&Planned]) -> Option<Self> {
        let (first, rest) = changes.split_first()?;
        let name = |it: &&Planned| it.destination.locate(&format!("{}/{}", it.namespace, it.name));
        let names = Vec::from_iter(changes.iter().map(name));
        Some(Self {
            label: serde_json::json!(first.action).as_str().unwrap_or_default().to_owned(),
            is_harmful: first.action.wipes(),
            subject: match rest {
                [] => first.subject(),
                _ => format!("{} {} objects", changes.len(), first.kind),
            },
            objects: (!rest.is_empty()).then(|| first_few(&names, MOST_OBJECTS_NAMED)),
            size: Some(size(first.action, changes)),
            servers: servers(changes),
            causes: causes(first, changes),
            note: (!first.note.is_empty()).then(|| first.note.clone()),
            way_out: None,
            consent: consent(first, changes),
        })
    }
}

fn size(action: Action, changes: &[&Planned]) -> String {
    let sum = match changes.iter().map(|change| change.most()).sum::<Option<u64>>() {
        _ if action == Action::Deferred => return "nothing happens now".to_owned(),
        None => return "an unknown number of machines".to_owned(),
        Some(_) if action.wipes() => wiped::count(changes.iter().copied()),
        Some(sum) => sum,
    };
    let is_exact = changes.iter().all(|change| change.machines.is_some());
    format!("{}{}", if is_exact { "" } else { "up to " }, machines(sum))
}

/// The names of the servers, unless each object is itself the only one.
fn servers(changes: &[&Planned]) -> Option<String> {
    let is_named = changes.iter().any(|it| !it.servers.is_empty() && it.servers != [&*it.name]);
    let is_whole = changes.iter().all(|it| it.machines == Some(it.servers.len() as u64));
    let names = Vec::from_iter(changes.iter().flat_map(|change| &change.servers));
    let among = if is_whole { "" } else { "among " };
    is_named.then(|| format!("{among}{}", first_few(&names, MOST_SERVERS_NAMED)))
}

/// The causes of `first`, each with the number of other places at which the others have it.
fn causes(first: &Planned, changes: &[&Planned]) -> Vec<String> {
    let with_place = |(index, cause): (usize, &PlacedCause)| {
        let what = describe(first, cause);
        let Some((file, line)) = cause.file.as_ref().zip(cause.line) else { return what };
        let same_cause = changes.iter().filter_map(|change| change.causes.get(index));
        let places: HashSet<_> = same_cause.map(|it| (&it.file, it.line)).collect();
        match places.len().saturating_sub(1) {
            0 => format!("{what} ({file}:{line})"),
            others => format!("{what} ({file}:{line} and {})", count(others, "more place")),
        }
    };
    let mut lines =
        Vec::from_iter(first.causes.iter().enumerate().take(MOST_CAUSES).map(with_place));
    let more = first.causes.len().saturating_sub(MOST_CAUSES);
    lines.extend((more > 0).then(|| count(more, "more field")));
    lines
}

fn describe(change: &Planned, PlacedCause { field, object, .. }: &PlacedCause) -> String {
    let follows_from_creation = matches!(change.action, Action::Install | Action::Reinstall)
        || change.action == Action::PowerOff && change.kind == "HibernationRequest";
    match (object, field.as_str()) {
        (Some(object), "metadata.name") => format!("{object} is deleted"),
        (Some(object), _) => format!("{field} of {object}"),
        (None, "") if follows_from_creation => "it is new".to_owned(),
        (None, "") => "it is deleted".to_owned(),
        (None, _) => field.clone(),
    }
}

/// Objects that need another line, because their numbers differ, get advice of their own.
fn consent(first: &Planned, changes: &[&Planned]) -> Vec<ConsentAdvice> {
    if let Some(how) = first.consent.as_ref().and_then(|consent| consent.how) {
        return vec![ConsentAdvice::plain(format!("given; {how}"))];
    }
    let additions = changes.iter().filter_map(|it| Some((*it, it.consent.as_ref()?.add.as_ref()?)));
    let by_line = alike(additions, |&(_, addition)| &addition.line);
    let mut advice = Vec::from_iter(
        by_line.iter().take(MOST_ADDITIONS).filter_map(|it| to_add(it, changes.len())),
    );
    let more: usize = by_line.iter().skip(MOST_ADDITIONS).map(Vec::len).sum();
    advice.extend((more > 0).then(|| {
        ConsentAdvice::plain(format!("missing for {more} more; --output json has their lines"))
    }));
    advice
}

/// `additions` all have the same line. `in_row` is the number of changes in their row.
fn to_add(additions: &[(&Planned, &Addition)], in_row: usize) -> Option<ConsentAdvice> {
    let (_, first) = additions.first()?;
    let target =
        |(change, addition): &(&Planned, &Addition)| change.destination.locate(&addition.to);
    let are_the_rows_own =
        additions.len() == in_row && additions.iter().all(|it| target(it) == it.0.subject());
    let mut seen = HashSet::new();
    let targets = Vec::from_iter(additions.iter().map(target).filter(|it| seen.insert(it.clone())));
    let whom = match in_row {
        1 if are_the_rows_own => "it".to_owned(),
        _ if are_the_rows_own => "each of them".to_owned(),
        _ => first_few(&targets, MOST_OBJECTS_NAMED),
    };
    let text = if first.in_earlier_change {
        format!("missing; before the deletion, merge a change that adds this annotation to {whom}:")
    } else {
        format!("missing; in this change, add this annotation to {whom}:")
    };
    Some(ConsentAdvice { text, line: Some(first.line.clone()) })
}
