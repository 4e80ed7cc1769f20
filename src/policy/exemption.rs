//! The clusters that the operator has left unguarded.

use schemars::JsonSchema;
use serde::Deserialize;

use super::selector::{LabelSelector, Labels};

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Exemption {
    /// The namespaces of the clusters. All, if absent.
    pub namespaces: Option<Vec<String>>,
    /// The labels of their Cluster objects.
    pub selector: LabelSelector,
}

impl Exemption {
    pub(crate) fn covers(&self, namespace: &str, labels: &Labels) -> bool {
        let here = |names: &Vec<String>| names.iter().any(|name| name == namespace);
        self.namespaces.as_ref().is_none_or(here) && self.selector.matches(labels)
    }

    pub(crate) fn has_selector(&self) -> bool {
        self.selector != LabelSelector::default()
    }
}
