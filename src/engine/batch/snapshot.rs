//! The objects on one side of a change.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::engine::{Bundle, Member};
use crate::policy::Json;

/// The objects as they are written, without their defaults.
pub(crate) struct Snapshot<P> {
    pub(super) members: Vec<Member<P>>,
    /// Every bundle by its number, even one without objects.
    pub(super) bundles: HashMap<usize, Arc<Bundle>>,
    /// How many documents are no Kubernetes objects.
    pub(super) untyped_documents: usize,
}

impl<P> Default for Snapshot<P> {
    fn default() -> Self {
        Self { members: Vec::new(), bundles: HashMap::new(), untyped_documents: 0 }
    }
}

impl<P> Snapshot<P> {
    /// Adds the documents of a bundle. An object that names no namespace gets `namespace`.
    pub(crate) fn add(
        &mut self,
        bundle: Arc<Bundle>,
        namespace: &str,
        documents: impl IntoIterator<Item = (P, Value)>,
    ) {
        for (place, document) in documents {
            if document.text("apiVersion").is_empty() || document.text("kind").is_empty() {
                self.untyped_documents += 1;
            } else {
                let mut member = Member::new(place, &in_namespace(document, namespace));
                member.bundle = bundle.clone();
                self.members.push(member);
            }
        }
        self.bundles.insert(bundle.id, bundle);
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
