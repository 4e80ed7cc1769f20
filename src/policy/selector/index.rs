//! Finding what a selector matches without reading the whole fleet.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{LabelSelector, Labels, Test};
use crate::policy::{Lookup, Seen, View};

/// A view that has [`keys`] among its own.
pub(crate) trait Labelled: View {
    fn labels(&self) -> &Labels;
}

/// The keys of an object with these labels, for selectors that reach as far as `namespace`, or
/// everywhere. An object that is selected within its namespace needs that as a key too.
pub(crate) fn keys(namespace: Option<&str>, labels: &Labels) -> impl Iterator<Item = String> {
    labels.iter().map(move |(label, value)| key(namespace, label, value))
}

pub(crate) fn key(namespace: Option<&str>, label: &str, value: &str) -> String {
    [namespace.unwrap_or_default(), " ", label, "=", value].concat()
}

impl LabelSelector {
    /// The objects that match, by namespace and name. `None` if that is unknown.
    ///
    /// It reads only those that have the rarest of the labels that the selector asks for.
    pub(crate) fn select<V: Labelled>(
        &self,
        namespace: Option<&str>,
        lookup: Lookup<'_>,
    ) -> Option<Vec<Arc<Seen<V>>>> {
        let keys_of = |test| match test {
            Some((label, Test::In(values))) => {
                Some(BTreeSet::from_iter(values.iter().map(|value| key(namespace, label, value))))
            }
            _ => None,
        };
        let holders = |keys: &BTreeSet<String>| keys.iter().map(|key| lookup.count::<V>(key)).sum();
        let mut found = Vec::new();
        match self.tests().filter_map(keys_of).min_by_key::<usize, _>(holders) {
            Some(keys) => {
                for key in &keys {
                    found.extend(lookup.with_key::<V>(key)?);
                }
                if keys.len() > 1 {
                    found.sort_by(|a, b| a.id().cmp(&b.id()));
                }
                if self.match_labels.len() + self.match_expressions.len() == 1 {
                    return Some(found);
                }
            }
            None => found = namespace.map_or_else(|| lookup.all(), |key| lookup.with_key(key))?,
        }
        let matches = self.matcher();
        found.retain(|object| matches(object.labels()));
        Some(found)
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;
    use serde_json::{Value, json};

    use super::*;
    use crate::apis::tinkerbell::Hardware;
    use crate::policy::{Inventory, ViewType};

    #[test]
    fn selects_what_a_scan_would() {
        let rng = &mut fastrand::Rng::with_seed(1);
        let word = |rng: &mut fastrand::Rng| rng.choice(["a", "b", "c"]).unwrap();
        let labels = |rng: &mut fastrand::Rng| -> Value {
            (0..rng.u8(..3)).map(|_| (word(rng), word(rng))).collect()
        };
        let mut fleet = Inventory::default();
        for number in 0..50 {
            let metadata = json!({"name": number.to_string(), "labels": labels(rng)});
            let kind = Hardware::RESOURCE;
            let host =
                json!({"apiVersion": kind.api_version(), "kind": kind.kind, "metadata": metadata});
            fleet.add(&[ViewType::of::<Hardware>()], &host);
        }
        let lookup = Lookup(&fleet);
        for _ in 0..500 {
            let expressions = Vec::from_iter((0..rng.u8(..3)).map(|_| {
                let values = Vec::from_iter((0..rng.u8(..3)).map(|_| word(rng)));
                let operator = rng.choice(["In", "In", "NotIn", "Exists"]);
                json!({"key": word(rng), "operator": operator, "values": values})
            }));
            let written = json!({"matchLabels": labels(rng), "matchExpressions": expressions});
            let selector = LabelSelector::deserialize(&written).unwrap();
            let mut scanned = lookup.all::<Hardware>().unwrap();
            scanned.retain(|host| selector.matches(&host.labels));
            let selected = selector.select::<Hardware>(None, lookup).unwrap();
            assert!(
                selected.iter().map(|h| h.id()).eq(scanned.iter().map(|h| h.id())),
                "{written}"
            );
        }
    }
}
