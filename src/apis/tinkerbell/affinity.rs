//! `hardwareAffinity`, by which a machine of Cluster API chooses its Hardware.

use std::cmp::Reverse;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Hardware;
use crate::policy::selector::LabelSelector;
use crate::policy::{Lookup, Seen};

/// Each term is a pass over the fleet, so an absurd number of them leaves it unchecked.
const MOST_TERMS: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub(crate) struct HardwareAffinity {
    /// Hardware must match one of these, if there are any.
    pub required: Vec<AffinityTerm>,
    /// Hardware is ranked by the weight of the last of these that it matches.
    pub preferred: Vec<WeightedTerm>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct AffinityTerm {
    pub label_selector: LabelSelector,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct WeightedTerm {
    pub weight: i32,
    pub hardware_affinity_term: AffinityTerm,
}

impl HardwareAffinity {
    /// The Hardware that matches, claimed or not, by namespace and name. `None` if that is unknown.
    pub(crate) fn matching(&self, lookup: Lookup<'_>) -> Option<Vec<Arc<Seen<Hardware>>>> {
        if self.required.is_empty() {
            return lookup.all();
        }
        if self.required.len() > MOST_TERMS {
            return None;
        }
        let mut hosts = Vec::new();
        for term in &self.required {
            hosts.extend(term.label_selector.select::<Hardware>(None, lookup)?);
        }
        if self.required.len() > 1 {
            hosts.sort_by(|a, b| a.id().cmp(&b.id()));
            hosts.dedup_by(|a, b| Arc::ptr_eq(a, b));
        }
        Some(hosts)
    }

    /// Like [`Self::matching`], but also `None` if nothing matches, since the Hardware may then be
    /// kept elsewhere.
    pub(crate) fn selected(&self, lookup: Lookup<'_>) -> Option<Vec<Arc<Seen<Hardware>>>> {
        self.matching(lookup).filter(|hosts| !hosts.is_empty())
    }

    /// The weight of the last preferred term that matches. The provider does not add them up.
    pub(crate) fn score(&self, host: &Hardware) -> i32 {
        let mut terms = self.preferred.iter();
        let last =
            terms.rfind(|term| term.hardware_affinity_term.label_selector.matches(&host.labels));
        last.map_or(0, |term| term.weight)
    }

    /// The Hardware that matches, in the order in which the provider picks it.
    pub(crate) fn ranked(&self, lookup: Lookup<'_>) -> Option<Vec<Arc<Seen<Hardware>>>> {
        let mut hosts = self.matching(lookup)?;
        hosts.sort_by_cached_key(|host| (host.is_claimed, Reverse(self.score(host))));
        Some(hosts)
    }
}
