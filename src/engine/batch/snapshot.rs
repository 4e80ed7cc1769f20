//! The objects on one side of a change, divided into sets.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::engine::Member;
use crate::policy::Json;

/// Says which objects are applied together. A set has the same key before and after a change.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum SetKey {
    /// The files that nothing renders. The CRDs and policies among them apply to every set.
    Loose,
    /// What is rendered from the file with this name, such as a kustomization.
    RenderedFrom(String),
}

pub(super) type Sets<P> = BTreeMap<SetKey, Vec<Member<P>>>;

/// The objects as they are written, without their defaults.
pub(crate) struct Snapshot<P> {
    pub(super) sets: Sets<P>,
    /// How many documents are no Kubernetes objects.
    pub(super) untyped_documents: usize,
}

impl<P> Default for Snapshot<P> {
    fn default() -> Self {
        Self { sets: Sets::new(), untyped_documents: 0 }
    }
}

impl<P> Snapshot<P> {
    /// Adds documents to a set, which several sources may feed. An object that names no namespace
    /// gets `namespace`.
    pub(crate) fn add(
        &mut self,
        key: SetKey,
        namespace: &str,
        documents: impl IntoIterator<Item = (P, Value)>,
    ) {
        let members = self.sets.entry(key).or_default();
        for (place, document) in documents {
            if document.text("apiVersion").is_empty() || document.text("kind").is_empty() {
                self.untyped_documents += 1;
            } else {
                members.push(Member::new(place, &in_namespace(document, namespace)));
            }
        }
    }

    pub(super) fn into_members(self) -> impl Iterator<Item = Member<P>> {
        self.sets.into_values().flatten()
    }
}

/// Puts `object` in `namespace`, unless it names its own.
pub(crate) fn in_namespace(mut object: Value, namespace: &str) -> Value {
    let metadata = object.at("metadata");
    let own = metadata.at("namespace");
    // Metadata of the wrong type is left for the rules to report.
    let is_well_typed = metadata.is_null() || metadata.is_object();
    if is_well_typed && (own.is_null() || own == "") {
        json_patch::merge(&mut object, &json!({"metadata": {"namespace": namespace}}));
    }
    object
}
