//! The webhooks of the guard of Cluster API's machines. Their rules name whole API groups, so that
//! they cover every provider.

use serde_json::{Value, json};

use super::outage::Waiting;
use super::{CONSENT_CHANGED, Condition, Phase, Webhooks, Writes, untrusted};
use crate::kinds::cluster_api::guard::filter;
use crate::policy::{Resources, trust};

/// With `guard.rollouts: deny`, any edit may be denied. The chart has the same expression.
const SPEC_OR_PAUSE_CHANGED: &str = "request.operation == 'UPDATE' && (object.?spec != oldObject.?spec ||
    object.metadata.?annotations[?'cluster.x-k8s.io/paused'] != oldObject.metadata.?annotations[?'cluster.x-k8s.io/paused'])";

impl Webhooks<'_> {
    pub(super) fn of_machines(&self) -> Vec<Value> {
        let not_generated =
            || Condition::new("not-generated", &filter::is_not_with_its_controller());
        let deletions = Writes {
            conditions: vec![
                Condition::new("guarded", filter::IS_GUARDED_DELETION),
                not_generated(),
            ],
            ..writes("guard.", &["DELETE"], filter::GUARDED)
        };
        let scaling = Writes {
            conditions: vec![Condition::new("guarded", filter::SCALES_DOWN)],
            ..writes("scale.guard.", &["UPDATE"], filter::SCALED)
        };
        let is_seen = format!("({CONSENT_CHANGED}) || ({})", filter::MAY_ROLL);
        // A kind's own webhook may get the same edit, so this one calls another path.
        let edits = Writes {
            phase: Some(Phase::Guard),
            conditions: vec![Condition::new("guarded", &is_seen), not_generated()],
            ..writes(
                "edit.guard.",
                &["CREATE", "UPDATE"],
                &[filter::GUARDED, filter::BLUEPRINTS].concat(),
            )
        };
        let by_person = Condition::new("waits-unless-account", &trust::caller_is_no_account());
        let unmanaged = Condition::new("waits-unless-managed", &filter::is_not_managed_pool());
        [
            self.guarding(deletions, vec![Waiting::unless_consented()]),
            self.guarding(scaling, vec![self.if_harmful(filter::SCALES_BELOW_HALF), by_person]),
            self.guarding(edits, vec![self.if_harmful(&filter::may_take_over_half()), unmanaged]),
        ]
        .concat()
    }

    fn if_harmful(&self, takes_over_half: &str) -> Condition {
        let expression = if self.config.guard.denies_rollouts() {
            SPEC_OR_PAUSE_CHANGED
        } else {
            takes_over_half
        };
        Condition::new("waits-if-harmful", expression)
    }

    fn guarding(&self, mut writes: Writes, mut waits: Vec<Condition>) -> Vec<Value> {
        writes.conditions.extend(untrusted(self.config));
        // The API server does not see a part's Cluster, so it cannot apply a selector.
        let exemptions = self.config.guard.exempt.iter().filter(|it| !it.has_selector());
        let exempt = Vec::from_iter(exemptions.flat_map(|it| it.namespaces.iter().flatten()));
        if !exempt.is_empty() {
            let expression = format!("!(request.?namespace.orValue('') in {})", json!(exempt));
            waits.push(Condition::new("waits-unless-exempt", &expression));
        }
        self.by_failure_policy(writes, Waiting::If(waits))
    }
}

fn writes(prefix: &str, operations: &[&'static str], resources: &[Resources]) -> Writes {
    let rule =
        |it: &Resources| (it.group, it.plurals.iter().map(|&plural| plural.to_owned()).collect());
    Writes {
        prefix: prefix.to_owned(),
        phase: None,
        operations: operations.to_vec(),
        resources: resources.iter().map(rule).collect(),
        conditions: Vec::new(),
    }
}
