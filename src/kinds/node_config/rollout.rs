//! Which servers take turns together, and whose turn it is.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::server::Claim;
use crate::apis::metal3::{Host, TURN};
use crate::config::Rollout;
use crate::policy::selector::Labels;
use crate::policy::{Json, Lookup, Seen};

/// The turns of one NodeConfig's group.
#[derive(Clone)]
pub(crate) struct Turns {
    /// The other servers that hold a turn. One in another namespace is named `NAMESPACE/NAME`.
    pub holders: Vec<String>,
    pub limit: usize,
    /// Whether the API server listed them after the host was last read or written.
    pub is_current: bool,
}

impl Turns {
    pub(super) fn are_all_held(&self) -> bool {
        self.holders.len() >= self.limit
    }
}

#[derive(PartialEq, Eq)]
enum Group<'a> {
    /// An index into the config's `rollouts`.
    Configured(usize),
    Namespace(&'a str),
}

fn group<'a>(rollouts: &[Rollout], namespace: &'a str, labels: &Labels) -> Group<'a> {
    let first = rollouts.iter().position(|rollout| rollout.selects(namespace, labels));
    first.map_or(Group::Namespace(namespace), Group::Configured)
}

/// Counts the turns among `listed`, the hosts with label [`TURN`], or else among the cached ones.
pub(crate) fn count_turns(
    config: &Value,
    rollouts: &[Rollout],
    listed: Option<&[Value]>,
    lookup: Lookup<'_>,
) -> Turns {
    let labels = Labels::deserialize(config.at("metadata.labels")).unwrap_or_default();
    let own = group(rollouts, config.namespace(), &labels);
    let is_member = |namespace: &str, labels: &Labels| group(rollouts, namespace, labels) == own;
    let counts = |host: &Arc<Seen<Host>>| {
        // A host counts by its own labels or by those of its NodeConfig. The NodeConfig may be
        // gone, and the cached host may not have the NodeConfig's new labels yet.
        let claim = || lookup.get::<Claim>(&host.namespace, &host.name).found();
        host.holds_turn()
            && host.id() != (config.namespace(), config.name())
            && (is_member(&host.namespace, &host.labels)
                || claim().is_some_and(|claim| is_member(&claim.namespace, &claim.labels)))
    };
    let name = |host: Arc<Seen<Host>>| match host.id() {
        (namespace, name) if namespace == config.namespace() => name.to_owned(),
        (namespace, name) => format!("{namespace}/{name}"),
    };
    let hosts = match listed {
        Some(listed) => listed.iter().map(|host| Arc::new(Seen::of(host))).collect(),
        None => lookup.with_key::<Host>(TURN).unwrap_or_default(),
    };
    let size = || {
        let claims = lookup.all::<Claim>().unwrap_or_default();
        claims.iter().filter(|claim| is_member(&claim.namespace, &claim.labels)).count()
    };
    let rollout = match own {
        Group::Configured(index) => rollouts.get(index),
        Group::Namespace(_) => None,
    };
    Turns {
        holders: hosts.into_iter().filter(counts).map(name).collect(),
        limit: rollout.and_then(|rollout| rollout.limit(size)).unwrap_or(1),
        is_current: listed.is_some(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::engine::testing::merged;
    use crate::kinds::node_config::tests::{config, host};
    use crate::policy::{Inventory, ViewType};

    fn placed(object: Value, namespace: &str, name: &str, rack: &str) -> Value {
        let metadata = json!({"namespace": namespace, "name": name, "labels": {"rack": rack}});
        merged(object, json!({"metadata": metadata}))
    }

    /// For `lab/n1` in rack a, beside 29 more there and a server being wiped in each of three places.
    fn turns(rollouts: Value) -> (Vec<String>, usize) {
        let mut cluster = Inventory::default();
        let sources = [ViewType::of::<Claim>(), ViewType::of::<Host>()];
        for index in 1..=30 {
            cluster.add(&sources, &placed(config(json!({})), "lab", &format!("n{index}"), "a"));
        }
        let taken = |state| merged(host(state), json!({"metadata": {"labels": {TURN: "taken"}}}));
        for (namespace, name, rack, state) in [
            ("lab", "n1", "a", "deprovisioning"),
            ("lab", "n2", "a", "deprovisioning"),
            ("lab", "n3", "a", "provisioned"),
            ("lab", "other-rack", "b", "provisioning"),
            ("shop", "far", "a", "available"),
        ] {
            cluster.add(&sources, &placed(taken(state), namespace, name, rack));
        }
        let rollouts = Vec::<Rollout>::deserialize(rollouts).unwrap();
        let own = placed(config(json!({})), "lab", "n1", "a");
        let turns = count_turns(&own, &rollouts, None, Lookup(&cluster));
        (turns.holders, turns.limit)
    }

    #[test]
    fn a_namespace_is_a_group_with_one_turn() {
        let expected = (vec!["n2".to_owned(), "other-rack".to_owned()], 1);
        assert_eq!(turns(json!([])), expected);
        assert_eq!(turns(json!([{"namespaces": ["shop"], "maxUnavailable": 5}])), expected);
    }

    #[test]
    fn the_first_entry_that_matches_is_the_group() {
        let rack = json!({"selector": {"matchLabels": {"rack": "a"}}, "maxUnavailable": 3});
        let (holders, limit) = turns(json!([rack, {"maxUnavailable": 9}]));
        assert_eq!((holders.join(" "), limit), ("n2 shop/far".to_owned(), 3));
    }

    #[test]
    fn a_percentage_is_rounded_down_but_never_to_none() {
        for (share, limit) in [("10%", 3), ("19%", 5), ("1%", 1), ("100%", 30)] {
            assert_eq!(turns(json!([{"maxUnavailable": share}])).1, limit);
        }
    }
}
