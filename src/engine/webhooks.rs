//! The two webhook configurations, made from the list of kinds.

mod machines;
mod outage;

use std::collections::HashSet;

use serde::Serialize;
use serde_json::{Value, json};
use url::Url;

use self::outage::{EnforcedAnyway, Waiting};
use super::KINDS;
use crate::checks::access::CALLER_ACCESS;
use crate::checks::guard::{AGAINST_WIPES, DELETION};
use crate::config::Config;
use crate::policy::{Admission, MatchCondition, Profile, Resource, Rule, trust};

/// The name of both configurations.
pub(crate) const NAME: &str = "nodegate";
/// A webhook that fails closed may have a twin that fails open. The twin's name starts with this.
pub(crate) const OPEN_TWIN: &str = "open.";

/// In CEL, whether a create or an update writes an annotation that gives consent.
const CONSENT_CHANGED: &str = "
    ['nodegate.io/allow-delete', 'nodegate.io/allow-wipe', 'nodegate.io/approved'].exists(key,
        object.metadata.?annotations[?key].hasValue() &&
        (oldObject == null || object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Mutate,
    Validate,
    /// The guard of machines and the trail of consent, for a create or an update.
    Guard,
}

impl Phase {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Mutate => "mutate",
            Self::Validate => "validate",
            Self::Guard => "guard",
        }
    }
}

/// How the API server reaches nodegate.
#[derive(Clone, Debug)]
pub(crate) enum Endpoint {
    Url(Url),
    Service { name: String, namespace: String },
}

impl Endpoint {
    fn client_config(&self, phase: Phase) -> Value {
        let path = format!("/{}", phase.word());
        match self {
            Self::Url(base) => {
                json!({"url": format!("{}{path}", base.as_str().trim_end_matches('/'))})
            }
            Self::Service { name, namespace } => {
                json!({"service": {"name": name, "namespace": namespace, "path": path, "port": 443}})
            }
        }
    }
}

/// Both configurations, without `caBundle`: the server fills that in. `reconciled` are the kinds
/// whose controllers run.
pub(crate) fn configurations(
    endpoint: &Endpoint,
    config: &Config,
    reconciled: &[Resource],
) -> [Value; 2] {
    [
        (Phase::Mutate, "MutatingWebhookConfiguration"),
        (Phase::Validate, "ValidatingWebhookConfiguration"),
    ]
    .map(|(phase, kind)| {
        // A webhook matches every version of its kind.
        let mut seen = HashSet::new();
        let kinds = KINDS.iter().filter(|kind| seen.insert(&kind.name));
        let webhooks = kinds.flat_map(|kind| {
            let is_relied_on = reconciled.contains(&kind.profile.resource)
                && kind.rules().any(|rule| *rule == CALLER_ACCESS);
            let (profile, is_guard) = (&kind.profile, kind.is_guard());
            Webhooks { phase, profile, endpoint, config, is_relied_on, is_guard }.all()
        });
        json!({
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": kind,
            "metadata": {"name": NAME},
            "webhooks": webhooks.collect::<Vec<_>>(),
        })
    })
}

/// Each kind has webhooks of its own, so that it can have its own conditions and failure policy.
struct Webhooks<'a> {
    phase: Phase,
    profile: &'a Profile,
    endpoint: &'a Endpoint,
    config: &'a Config,
    /// Whether a controller acts on the kind with privileges that only the review checks.
    is_relied_on: bool,
    /// Whether the kind has a rule against wipes.
    is_guard: bool,
}

/// One of a webhook's `matchConditions`.
#[derive(Clone, Serialize)]
struct Condition {
    name: &'static str,
    expression: String,
}

impl Condition {
    fn new(name: &'static str, expression: &str) -> Self {
        Self { name, expression: Vec::from_iter(expression.split_whitespace()).join(" ") }
    }

    /// Leaves out the operator's trusted users, if there are any.
    fn unless_trusted(name: &'static str, config: &Config) -> Option<Self> {
        let users = &config.guard.trusted_users;
        let expression = format!("!(request.userInfo.username in {})", json!(users));
        (!users.is_empty()).then_some(Self { name, expression })
    }
}

impl From<&MatchCondition> for Condition {
    fn from(condition: &MatchCondition) -> Self {
        Self::new(condition.name, condition.expression)
    }
}

/// The writes that a webhook takes.
#[derive(Clone)]
struct Writes {
    /// What the webhook's name has before that of the kind.
    prefix: String,
    /// The path that it calls, if that is not the usual one of its configuration.
    phase: Option<Phase>,
    operations: Vec<&'static str>,
    /// The resources, by their API group.
    resources: Vec<(&'static str, Vec<String>)>,
    conditions: Vec<Condition>,
}

impl Webhooks<'_> {
    fn all(&self) -> Vec<Value> {
        match (self.profile.admission, self.phase) {
            (Admission::EveryMachine, Phase::Mutate) => Vec::new(),
            (Admission::EveryMachine, _) => self.of_machines(),
            _ => [self.ordinary(), self.guard(), Vec::from_iter(self.trail())].concat(),
        }
    }

    /// Writes of the kind itself.
    fn writes(
        &self,
        prefix: &str,
        operations: Vec<&'static str>,
        conditions: Vec<Condition>,
    ) -> Writes {
        let Resource { group, plural, .. } = self.profile.resource;
        let resources = vec![(group, vec![plural.to_owned()])];
        Writes { prefix: prefix.to_owned(), phase: None, operations, resources, conditions }
    }

    fn ordinary(&self) -> Vec<Value> {
        let admission = self.profile.admission;
        if self.phase == Phase::Mutate && !admission.mutates() {
            return Vec::new();
        }
        let mut operations = Vec::new();
        if admission.reviews_writes() {
            operations.extend(["CREATE", "UPDATE"]);
        }
        if self.phase == Phase::Validate && admission.reviews_deletions_unguarded() {
            operations.push("DELETE");
        }
        let own = self.profile.match_conditions.iter().map(Condition::from);
        // What goes to the guard's webhook is left out here, so that each write is reviewed once.
        let rest = admission
            .harmful_writes()
            .map(|harmful| Condition::new("not-guarded", &format!("!({harmful})")));
        let writes = self.writes("", operations, own.chain(rest).chain(self.advised()).collect());
        self.by_failure_policy(writes, Waiting::for_edits(self.profile, self.config))
    }

    fn guard(&self) -> Vec<Value> {
        let Profile { resource: Resource { group, plural, .. }, admission, .. } = *self.profile;
        let filter = match self.phase {
            Phase::Mutate => admission.held_writes(),
            Phase::Validate | Phase::Guard => admission.harmful_writes(),
        };
        let Some(filter) = filter else { return Vec::new() };
        let conditions = [vec![Condition::new("guarded", filter)], untrusted(self.config)].concat();
        let mut writes = self.writes("guard.", vec!["CREATE", "UPDATE"], conditions);
        if self.phase == Phase::Mutate {
            return self.by_failure_policy(writes, Waiting::If(Vec::new()));
        }
        writes.operations.push("DELETE");
        writes.resources = vec![(group, vec![plural.to_owned(), format!("{plural}/status")])];
        self.by_failure_policy(writes, Waiting::If(vec![Waiting::unless_consented()]))
    }

    /// Sees consent being given, so that it leaves a trail. Nothing waits for it.
    fn trail(&self) -> Option<Value> {
        let conditions = vec![Condition::new("gives-consent", CONSENT_CHANGED)];
        let writes = Writes {
            phase: Some(Phase::Guard),
            ..self.writes("consent.", vec!["CREATE", "UPDATE"], conditions)
        };
        (self.is_guard && self.phase == Phase::Validate).then(|| self.webhook(writes, "Ignore"))
    }

    /// The conditions that keep the projects' own controllers away, if the kind only gets advice.
    fn advised(&self) -> Vec<Condition> {
        if !self.profile.admission.trusts_controllers() {
            return Vec::new();
        }
        keeping_out(&trust::UNADVISED, self.config)
    }

    /// Gives one webhook if all of `writes` wait or none does, and otherwise one for each sort.
    fn by_failure_policy(&self, mut writes: Writes, waiting: Waiting) -> Vec<Value> {
        match waiting.unless_warning(self.config, self.enforced_anyway(&writes)) {
            Waiting::Never => vec![self.webhook(writes, "Ignore")],
            Waiting::If(waits) if waits.is_empty() => vec![self.webhook(writes, "Fail")],
            Waiting::If(waits) => {
                let mut others = writes.clone();
                others.prefix.insert_str(0, OPEN_TWIN);
                others.conditions.push(outage::does_not_wait(&waits));
                writes.conditions.extend(waits);
                vec![self.webhook(writes, "Fail"), self.webhook(others, "Ignore")]
            }
        }
    }

    /// A guard that is set to `deny` is enforced in every mode. So is the review that a controller
    /// relies on, or an object's author could borrow nodegate's privileges.
    fn enforced_anyway(&self, writes: &Writes) -> EnforcedAnyway {
        let insists = |rule: &Rule| self.is_guard && self.config.insists_on(rule);
        let on_edits = self.is_relied_on
            || AGAINST_WIPES.iter().any(|rule| **rule != DELETION && insists(rule));
        let is_enforced =
            |operation: &&str| if *operation == "DELETE" { insists(&DELETION) } else { on_edits };
        match writes.operations.iter().copied().filter(is_enforced).collect::<Vec<_>>()[..] {
            [] => EnforcedAnyway::Nothing,
            ref enforced if enforced == writes.operations => EnforcedAnyway::Everything,
            ["DELETE"] => EnforcedAnyway::Deletions,
            _ => EnforcedAnyway::Edits,
        }
    }

    fn webhook(&self, writes: Writes, failure_policy: &str) -> Value {
        let Writes { prefix, phase, operations, resources, conditions } = writes;
        let rule = |(group, resources): &(&str, Vec<String>)| {
            json!({
                "apiGroups": [group],
                // Every version, so that one we do not know gets a warning rather than silence.
                "apiVersions": ["*"],
                "resources": resources,
                "operations": operations,
                "scope": if self.profile.resource.namespaced { "Namespaced" } else { "Cluster" },
            })
        };
        // Consent leaves an event, except in a dry run.
        let has_events = self.is_guard && self.phase == Phase::Validate;
        let mut webhook = json!({
            "name": prefix + &webhook_name(self.profile),
            "admissionReviewVersions": ["v1"],
            "clientConfig": self.endpoint.client_config(phase.unwrap_or(self.phase)),
            "failurePolicy": failure_policy,
            "matchPolicy": "Equivalent",
            "sideEffects": if has_events { "NoneOnDryRun" } else { "None" },
            "timeoutSeconds": 10,
            "rules": Vec::from_iter(resources.iter().map(rule)),
        });
        let optional = json!({
            "matchConditions": (!conditions.is_empty()).then_some(conditions),
            "reinvocationPolicy": (self.phase == Phase::Mutate).then_some("IfNeeded"),
        });
        json_patch::merge(&mut webhook, &optional);
        webhook
    }
}

/// What the names of a kind's webhooks end in.
pub(super) fn webhook_name(profile: &Profile) -> String {
    let Profile { resource, needs_group, .. } = profile;
    let name = if *needs_group { resource.to_string() } else { resource.plural.to_owned() };
    format!("{name}.nodegate.io")
}

/// The conditions that keep away those who pass every guard.
fn untrusted(config: &Config) -> Vec<Condition> {
    keeping_out(&trust::TRUSTED, config)
}

/// The chart adds the condition for the operator's trusted users wherever it finds the first.
fn keeping_out(controllers: &trust::Users, config: &Config) -> Vec<Condition> {
    let mut conditions = vec![Condition::new("not-a-controller", &controllers.exclude_caller())];
    conditions.extend(Condition::unless_trusted("not-a-trusted-user", config));
    conditions
}
