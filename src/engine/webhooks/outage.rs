//! Which writes wait for nodegate while it is down.
//!
//! A webhook has one failure policy. So a webhook that fails closed takes only the writes that must
//! wait, and a twin that fails open takes the rest. While nodegate is up, both give the same review.
//! The chart's `templates/webhooks.yaml` does the same with its values, and a test compares the two.

use serde_json::json;

use super::Condition;
use crate::apis::cluster_api;
use crate::config::Config;
use crate::policy::{Admission, Profile, WhileDown, trust};

/// Finalizers, owners, labels and other projects' annotations are not worth waiting for.
const IS_EDITED: &str = "request.operation != 'UPDATE' || object.?spec != oldObject.?spec ||
    [object, oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key,
        key.startsWith('nodegate.io/') &&
        object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))";

/// The topology controller's writes and dry runs have this label, whichever account it runs under.
const IS_NOT_GENERATED: &str =
    "!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue()";

/// Patterns for the controllers that write other projects' kinds, but may not wipe servers.
const OTHER_CONTROLLERS: &[&str] = &[
    "azure-operator(-.*)?",
    "capz-manager",
    "cluster-autoscaler",
    "cluster-operator(-.*)?",
    "generic-garbage-collector",
    "hive-controllers",
    "machine-controller",
    "operating-system-manager",
    "system:kube-controller-manager",
];

/// Of the writes that reach a webhook that fails closed, the ones that wait.
pub(super) enum Waiting {
    Never,
    /// Those that meet all of these conditions. The chart knows them by their names' prefix.
    If(Vec<Condition>),
}

/// Which of a webhook's operations are enforced in warn mode too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EnforcedAnyway {
    Nothing,
    /// Creates and updates.
    Edits,
    Deletions,
    Everything,
}

impl Waiting {
    /// The API server can tell that a uid is consent, but it has no clock by which to judge a date.
    pub(super) fn unless_consented() -> Condition {
        let lacks_consent = "request.operation != 'DELETE' ||
            oldObject.metadata.?annotations[?'nodegate.io/allow-delete'].orValue('') != oldObject.metadata.uid";
        Condition::new("waits-unless-consented", lacks_consent)
    }

    /// The edits of a kind. Anyone can choose an account's name or a label, so neither exempts a
    /// write to one of nodegate's own kinds, whose review checks the caller's access.
    pub(super) fn for_edits(profile: &Profile, config: &Config) -> Self {
        let deletions = match profile.admission {
            // A guarded kind's harmful writes are not among these. They have their own webhook.
            Admission::Advised
            | Admission::Guarded { .. }
            | Admission::EveryMachine
            | Admission::DeletionsOnly(WhileDown::Passes) => return Self::Never,
            Admission::DeletionsOnly(WhileDown::Waits) => {
                return Self::If(vec![Self::unless_consented()]);
            }
            Admission::Enforced { deletions } => deletions,
        };
        let mut conditions = Vec::new();
        if deletions == Some(WhileDown::Passes) {
            conditions
                .push(Condition::new("waits-unless-deleted", "request.operation != 'DELETE'"));
        }
        conditions.push(Condition::new("waits-if-edited", IS_EDITED));
        if profile.definition.is_none() {
            if cluster_api::has_group(profile.resource.group) {
                conditions.push(Condition::new("waits-unless-generated", IS_NOT_GENERATED));
            }
            conditions.push(Condition::new("waits-unless-controller", &is_no_controller()));
            conditions.extend(Condition::unless_trusted("waits-unless-trusted", config));
        }
        Self::If(conditions)
    }

    /// Exempts the namespaces that are in warn mode, but for what is enforced `anyway`.
    pub(super) fn unless_warning(self, config: &Config, anyway: EnforcedAnyway) -> Self {
        let Self::If(mut conditions) = self else { return self };
        let prefix = match anyway {
            EnforcedAnyway::Nothing => "",
            EnforcedAnyway::Edits => "request.operation != 'DELETE' || ",
            EnforcedAnyway::Deletions => "request.operation == 'DELETE' || ",
            EnforcedAnyway::Everything => return Self::If(conditions),
        };
        let warns_by_default = config.only_warns("");
        let names = config.namespace_modes.keys();
        let exceptions =
            Vec::from_iter(names.filter(|it| config.only_warns(it) != warns_by_default));
        let is_exception = format!("request.?namespace.orValue('') in {}", json!(exceptions));
        let expression = match (warns_by_default, exceptions.is_empty()) {
            (false, true) => return Self::If(conditions),
            (false, false) => format!("!({is_exception})"),
            (true, true) if anyway == EnforcedAnyway::Nothing => return Self::Never,
            (true, _) => is_exception,
        };
        conditions.push(Condition::new("waits-if-enforced", &format!("{prefix}{expression}")));
        Self::If(conditions)
    }
}

/// The condition of the twin that fails open: at least one of `waits` does not hold.
pub(super) fn does_not_wait(waits: &[Condition]) -> Condition {
    let each = Vec::from_iter(waits.iter().map(|condition| format!("({})", condition.expression)));
    Condition { name: "does-not-wait", expression: format!("!({})", each.join(" && ")) }
}

/// machine-controller and kube-controller-manager can have a user name in place of an account.
fn is_no_controller() -> String {
    let names = OTHER_CONTROLLERS.join("|");
    let pattern = format!("^(system:serviceaccount:[^:]+:(.*-)?)?({names})$");
    let is_none_of_ours = trust::UNADVISED.exclude_caller();
    format!("{is_none_of_ours} && !request.userInfo.username.matches('{pattern}')")
}
