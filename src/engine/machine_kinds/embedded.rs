//! Manifests of machines inside other objects, such as a ConfigMap, a Secret or a Policy.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use super::edits::{Edits, MOST_CAUSES};
use super::{groups_in, is_machine_manifest, is_machine_type, table};
use crate::policy::{FieldPath, Json, Path};

/// Fields beside or above a manifest that decide whether and where it is applied, or is deleted.
const SWITCHES: &[&str] = &[
    "complianceType",
    "disabled",
    "generateExisting",
    "managementPolicies",
    "providerConfigRef",
    "remediationAction",
    "resourceApplyMode",
];

/// One embedded manifest.
struct Piece<'a> {
    field: FieldPath,
    switches: Switches<'a>,
    content: Content<'a>,
}

type Switches<'a> = BTreeMap<&'a str, &'a Value>;

enum Content<'a> {
    Object(&'a Value),
    /// One document of a text. It is not parsed, since most such texts are templates.
    Text(String),
}

pub(super) fn has_any(object: &Value) -> bool {
    !pieces(object).is_empty()
}

/// Where `old` embeds a manifest that `new` lacks, or has in a form that may destroy machines.
pub(super) fn edits(old: &Value, new: &Value) -> Vec<FieldPath> {
    let before = pieces(old);
    if before.is_empty() {
        return Vec::new();
    }
    let mut after = HashMap::<_, Vec<_>>::new();
    for piece in pieces(new) {
        after.entry(piece.key()).or_default().push(piece);
    }
    let is_lost = |was: &Piece<'_>| {
        !after.get(&was.key()).into_iter().flatten().any(|is| is.does_no_harm_after(was))
    };
    let mut fields = Vec::from_iter(before.into_iter().filter(is_lost).map(|piece| piece.field));
    fields.dedup();
    fields.truncate(MOST_CAUSES);
    fields
}

impl Piece<'_> {
    fn key(&self) -> String {
        match &self.content {
            Content::Object(it) => [it.text("kind"), it.namespace(), it.name()].join("/"),
            Content::Text(text) => text.clone(),
        }
    }

    fn does_no_harm_after(&self, old: &Self) -> bool {
        let is_edited = match (&old.content, &self.content) {
            (Content::Object(old), Content::Object(new)) => match table::row_for(old) {
                Some(row) => !row.edits_between(old, new).is_empty(),
                None => {
                    !Edits::AllBut(&[]).between(old, new).is_empty()
                        || old.at("metadata.annotations") != new.at("metadata.annotations")
                }
            },
            _ => false,
        };
        !is_edited && self.switches == old.switches
    }
}

/// Annotations often hold a copy or a sample of a manifest, which nothing applies.
fn pieces(object: &Value) -> Vec<Piece<'_>> {
    let mut search = Search { is_encoded: false, found: Vec::new() };
    // What Flux and Argo CD deliver is rendered, and planned as those objects.
    let is_deliverer =
        object.group().ends_with(".toolkit.fluxcd.io") || object.group() == "argoproj.io";
    if is_deliverer || object.text("kind") == "CustomResourceDefinition" {
        return Vec::new();
    }
    for (name, value) in object.as_object().into_iter().flatten() {
        if !["metadata", "status"].contains(&name.as_str()) {
            search.is_encoded =
                name == "binaryData" || (name == "data" && object.text("kind") == "Secret");
            search.value(value, Path::root(name), &Switches::new());
        }
    }
    search.found
}

struct Search<'a> {
    is_encoded: bool,
    found: Vec<Piece<'a>>,
}

impl<'a> Search<'a> {
    fn value(&mut self, value: &'a Value, path: Path<'_>, switches: &Switches<'a>) {
        let piece = |content| Piece { field: path.into(), switches: switches.clone(), content };
        match value {
            Value::Object(_) if is_machine_manifest(value) => {
                self.found.push(piece(Content::Object(value)));
            }
            Value::Object(members) => {
                let mut switches = switches.clone();
                for name in SWITCHES {
                    // In a Policy, what is said further out overrides what is said further in.
                    if let Some(switch) = members.get(*name) {
                        switches.entry(name).or_insert(switch);
                    }
                }
                for (name, member) in members {
                    self.value(member, path.member(name), &switches);
                }
            }
            Value::Array(items) => {
                path.items(items).for_each(|(path, item)| self.value(item, path, switches));
            }
            Value::String(text) => {
                let decoded = self.is_encoded.then(|| STANDARD.decode(text).ok()).flatten();
                let decoded = decoded.as_deref().map(String::from_utf8_lossy);
                let documents = decoded.as_deref().unwrap_or(text).split("\n---");
                let documents = documents.filter(|it| has_machine_type(it));
                self.found.extend(documents.map(|it| piece(Content::Text(it.trim().into()))));
            }
            _ => {}
        }
    }
}

/// Whether a text has the group of a kind that makes machines, and that kind.
fn has_machine_type(text: &str) -> bool {
    if !text.contains("apiVersion") || text.contains("CustomResourceDefinition") {
        return false;
    }
    let groups = BTreeSet::from_iter(groups_in(text));
    let is_machine = |kind: &str| groups.iter().any(|group| is_machine_type(group, kind));
    groups.len() > MOST_GROUPS || kinds_in(text).any(is_machine)
}

/// A document with more API groups than this is not searched, and is taken to make machines.
const MOST_GROUPS: usize = 100;

/// The word after each `kind:`, in YAML or JSON.
fn kinds_in(text: &str) -> impl Iterator<Item = &str> {
    text.split("kind").skip(1).filter_map(|rest| {
        let value = rest.trim_start_matches('"').strip_prefix(':')?;
        let value = value.trim_start_matches([' ', '"', '\'']);
        value.split(|it: char| !it.is_ascii_alphanumeric()).next()
    })
}
