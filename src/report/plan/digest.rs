//! What people are shown of a plan. Things that are alike are told once, and each list has a limit,
//! so that it fits a screen. The JSON has everything.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::Hash;

use super::row::Row;
use super::{PlanReport, Planned};
use crate::report::{ObjectResult, ReportedFinding, Unreadable, count, printable};
use crate::syntax::text::first_few;

const MOST_CHANGES: usize = 15;
/// The limit of each of the other lists.
const MOST_OF_A_SORT: usize = 8;
const MOST_UNRELATED: usize = 50;
const MOST_OBJECTS_NAMED: usize = 4;

pub(super) const UNRELATED_ADVICE: &str = "If these hold no machines, list them in .nodegate.yaml. \
    With --base, merge that first. To let only this change through, take them out again in it.";

pub(super) struct Digest<'a> {
    /// What cannot be told comes first, and then the changes.
    pub rows: Vec<Row>,
    /// The YAML that lists what cannot be followed as unrelated.
    pub unrelated: Option<String>,
    pub findings: Vec<AlikeFindings<'a>>,
    pub errors: Vec<&'a Unreadable>,
    pub unchecked: Vec<&'a String>,
    /// A sentence that counts what the limits have left out.
    pub left_out: Option<String>,
}

/// The findings of one rule about the same field of several objects.
pub(super) struct AlikeFindings<'a> {
    pub object: &'a ObjectResult,
    pub first: &'a ReportedFinding,
    /// A clause that names the other objects.
    pub others: Option<String>,
}

/// Cuts lists short, and remembers by how much.
#[derive(Default)]
struct Cuts(Vec<String>);

impl Cuts {
    fn groups<T>(&mut self, mut groups: Vec<Vec<T>>, most: usize, noun: &str) -> Vec<Vec<T>> {
        self.note(groups.iter().skip(most).map(Vec::len).sum(), noun);
        groups.truncate(most);
        groups
    }

    fn items<T>(&mut self, items: impl IntoIterator<Item = T>, noun: &str) -> Vec<T> {
        let mut items = items.into_iter();
        let shown = items.by_ref().take(MOST_OF_A_SORT).collect();
        self.note(items.count(), noun);
        shown
    }

    fn note(&mut self, number: usize, noun: &str) {
        self.0.extend((number > 0).then(|| count(number, &format!("more {noun}"))));
    }

    fn sentence(self) -> Option<String> {
        let all = self.0.join(", ");
        (!all.is_empty()).then(|| format!("This leaves out {all}; --output json has everything."))
    }
}

impl PlanReport {
    pub(super) fn digest(&self) -> Digest<'_> {
        let mut cuts = Cuts::default();
        let doubts = alike(&self.cannot_tell, |it| (&it.why, &it.way_out, it.has_consent));
        let doubts = cuts.groups(doubts, MOST_OF_A_SORT, "cause");
        let changes = cuts.groups(alike(&self.changes, likeness), MOST_CHANGES, "change");
        let mut rows = Vec::from_iter(doubts.iter().filter_map(|group| Row::of_doubts(group)));
        rows.extend(changes.iter().filter_map(|group| Row::of_changes(group)));
        if !self.shows_consent() {
            rows.iter_mut().for_each(|row| row.consent.clear());
        }
        let findings = cuts.groups(self.alike_findings(), MOST_OF_A_SORT, "finding");
        Digest {
            rows,
            unrelated: self.unrelated_yaml(),
            findings: findings.iter().filter_map(|group| AlikeFindings::new(group)).collect(),
            errors: cuts.items(&self.report.errors, "error"),
            unchecked: cuts.items(self.further_notes(), "note"),
            left_out: cuts.sentence(),
        }
    }

    /// Errors come first.
    fn alike_findings(&self) -> Vec<Vec<(&ObjectResult, &ReportedFinding)>> {
        let mut findings = Vec::from_iter(self.report.findings());
        findings.sort_by_key(|(_, finding)| finding.severity);
        alike(findings, |&(object, finding)| {
            let ReportedFinding { severity, rule, field, is_waived, .. } = finding;
            (severity.word(), &rule.name, field, is_waived, &object.kind, object.deleted)
        })
    }

    /// The notes, without those about a file that already has a row.
    fn further_notes(&self) -> impl Iterator<Item = &String> {
        let told: HashSet<_> = self.cannot_tell.iter().map(|it| it.subject.as_str()).collect();
        let is_told = move |note: &str| note.split(' ').next().is_some_and(|it| told.contains(it));
        self.report.unchecked.iter().filter(move |note| !is_told(note))
    }

    fn unrelated_yaml(&self) -> Option<String> {
        let open = self.cannot_tell.iter().filter(|it| !(it.has_consent && self.shows_consent()));
        let entries: BTreeSet<_> = open.filter_map(|doubt| doubt.unrelated.as_deref()).collect();
        let mut yaml = "plan:\n  unrelated:\n".to_owned();
        for entry in entries.iter().take(MOST_UNRELATED) {
            // JSON's quoting is YAML's too, and keeps the entry on one line.
            yaml += &format!("    - {}\n", printable(&serde_json::json!(entry).to_string()));
        }
        if entries.len() > MOST_UNRELATED {
            yaml += &format!("    # and {} more\n", entries.len() - MOST_UNRELATED);
        }
        (!entries.is_empty()).then_some(yaml)
    }
}

impl<'a> AlikeFindings<'a> {
    fn new(group: &[(&'a ObjectResult, &'a ReportedFinding)]) -> Option<Self> {
        let (&(object, first), rest) = group.split_first()?;
        let names =
            Vec::from_iter(rest.iter().map(|(it, _)| format!("{}/{}", it.namespace, it.name)));
        let others = (!rest.is_empty()).then(|| {
            let more = count(rest.len(), "more finding");
            format!("{more} like it, for {}", first_few(&names, MOST_OBJECTS_NAMED))
        });
        Some(Self { object, first, others })
    }
}

/// Changes are alike if they do the same to objects of one kind, for the same fields.
fn likeness<'a>(change: &&'a Planned) -> impl Hash + Eq + use<'a> {
    let causes = change.causes.iter().map(|cause| {
        let kind = cause.object.as_deref().and_then(|object| object.split(' ').next());
        (cause.field.as_str(), kind)
    });
    let consent = change.consent.as_ref().map(|consent| consent.how);
    let is_counted = change.most().is_some();
    (change.action as u8, &change.kind, Vec::from_iter(causes), &change.note, consent, is_counted)
}

/// Gathers the items that have the same key, in the order in which each key first appears.
pub(super) fn alike<T, K: Hash + Eq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let mut places = HashMap::new();
    let mut groups = Vec::<Vec<T>>::new();
    for item in items {
        let place = *places.entry(key(&item)).or_insert(groups.len());
        match groups.get_mut(place) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}
