//! How an object of the stack is judged among the others.
//!
//! At admission objects arrive in any order. So an absent one is never reported there, a conflict
//! between two is only a warning, and whichever of the two comes second is told of it.

use std::collections::HashSet;

use serde_json::Value;

use super::{class, cluster, config, control_plane, deployment, health_check, ip_pool, outline};
use crate::apis::metal3::Host;
use crate::apis::stack::{self, Object, Stack};
use crate::apis::tinkerbell::Hardware;
use crate::checks::first_boot::JINJA_SYNTAX;
use crate::checks::immutability::is_topology_dry_run;
use crate::kinds::metal3;
use crate::policy::waiver::Waivers;
use crate::policy::{
    Field, FieldPath, Finding, Findings, Json, MatchCondition, Origin, Profile, Project,
    Protection, Request, Resource, Rule, SPEC, Settings, ViewType, rules,
};

rules! {
    /// This write does not fit another object of its cluster. `check` reports the same at that
    /// object. It is only a warning, since the other object may be about to change too.
    CONFLICT = warn "stack-conflict";
}

/// The most objects that are judged again with the one that arrives.
const MOST_NEIGHBOURS: usize = 24;

pub(crate) const READS: &[ViewType] = &{
    let mut views = [ViewType::of::<Host>(); stack::VIEWS.len() + 2];
    let (of_stack, servers) = views.split_at_mut(stack::VIEWS.len());
    of_stack.copy_from_slice(stack::VIEWS);
    servers.copy_from_slice(&[ViewType::of::<Host>(), ViewType::of::<Hardware>()]);
    views
};

const WRITTEN: &[MatchCondition] = &[
    Profile::EDITED,
    MatchCondition {
        name: "not-generated",
        expression: "!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue() || object.kind == 'Cluster'",
    },
];

pub(crate) const fn profile(resource: Resource) -> Profile {
    Profile {
        reads: READS,
        reads_offline: &[stack::IN_FILES],
        never_defaulted: &["spec"],
        match_conditions: WRITTEN,
        ..Profile::advising(Project::ClusterApi, resource)
    }
}

pub(crate) struct Review<'a> {
    pub object: Field<'a>,
    pub spec: Field<'a>,
    pub old: Option<&'a Value>,
    pub stack: &'a Stack<'a>,
}

pub(crate) type Check = fn(&Review<'_>, &mut Findings);

impl<'a> Review<'a> {
    pub(crate) fn name(&self) -> &'a str {
        self.object.value.name()
    }

    /// Whether the other objects are all there, and as they are meant to be.
    pub(crate) fn is_settled(&self) -> bool {
        !matches!(self.stack.origin, Origin::Webhook { .. })
    }

    /// What `field` was before this update, if it has changed.
    pub(crate) fn changed_from(&self, field: &Field<'_>) -> Option<&'a Value> {
        let old = self.old?;
        let before = FieldPath::from(field).find(old).unwrap_or(&Value::Null);
        (before != field.value).then_some(before)
    }

    /// Whether a ClusterClass may patch this template before it is used.
    pub(crate) fn is_patched(&self) -> bool {
        let classes = self.stack.referring("ClusterClass", self.object.value);
        classes.iter().any(|class| !class.list("spec.patches").is_empty())
    }
}

pub(crate) use crate::syntax::placeholder::has_placeholder;

/// Whether one of Cluster API's controllers wrote it, from an object that has been judged.
pub(crate) fn is_generated(object: &Value) -> bool {
    match object.text("kind") {
        "Cluster" => false,
        "MachineSet"
            if object.owners().iter().any(|owner| owner.text("kind") == "MachineDeployment") =>
        {
            true
        }
        "KubeadmConfig"
            if object.owners().iter().any(|owner| owner.text("kind") != "MachinePool") =>
        {
            true
        }
        _ => object.label("topology.cluster.x-k8s.io/owned").is_some(),
    }
}

pub(crate) fn run<S>(request: &Request<'_, S>, check: Check, findings: &mut Findings) {
    let (object, origin) = (request.new.raw, request.caller.origin);
    let is_followed =
        object.text("kind") == "MachineSet" && !matches!(origin, Origin::Webhook { .. });
    if is_generated(object) && !is_followed
        || is_topology_dry_run(request)
        || request.old.is_none() && request.caller.is_moving
    {
        return;
    }
    let stored = Stack::new(request.lookup, origin, object.namespace());
    let stack = stored.with(object);
    for finding in judge(object, request.old.map(|old| old.raw), &stack, check) {
        findings.push(finding);
    }
    match origin {
        Origin::File => outline::check(&Field::root(object), findings),
        Origin::Webhook { .. } => {
            check_neighbours(object, &stored, &stack, request.settings, findings)
        }
        Origin::Stored => {}
    }
}

fn judge(object: &Value, old: Option<&Value>, stack: &Stack<'_>, check: Check) -> Vec<Finding> {
    let (root, mut findings) = (Field::root(object), Findings::default());
    check(&Review { spec: root.get("spec"), object: root, old, stack }, &mut findings);
    let mut findings = findings.into_vec();
    findings.retain(|finding| {
        let text = finding.field.find(object).and_then(Value::as_str).unwrap_or_default();
        *finding.rule == JINJA_SYNTAX
            || finding.allows_for_placeholders
            || super::bootstrap::reads_placeholders(finding)
            || !has_placeholder(text)
    });
    findings
}

fn check_of(kind: &str) -> Option<Check> {
    Some(match kind {
        "Cluster" => cluster::check,
        "ClusterClass" => class::check,
        "KubeadmControlPlane" => control_plane::check,
        "KubeadmControlPlaneTemplate" => control_plane::check_template,
        "KubeadmConfigTemplate" => config::check_template,
        "MachineDeployment" => deployment::check,
        "MachineHealthCheck" => health_check::check,
        "InClusterIPPool" => ip_pool::check,
        "Metal3Cluster" => metal3::cluster::check,
        "Metal3DataTemplate" => metal3::data_template::check,
        "IPPool" => metal3::ip_pool::check,
        _ => return None,
    })
}

/// The nearest objects that references lead to, in either direction.
fn neighbours(object: &Value, stack: &Stack<'_>) -> Vec<Object> {
    let mut seen = HashSet::from([(object.text("kind").to_owned(), object.name().to_owned())]);
    let mut around = |object: &Value| {
        let named =
            stack::references(object).into_iter().filter_map(|(kind, name)| stack.get(kind, name));
        let is_new = |it: &Object| {
            !is_generated(it) && seen.insert((it.text("kind").to_owned(), it.name().to_owned()))
        };
        Vec::from_iter(
            named.chain(stack.all_referring(object)).filter(is_new).take(MOST_NEIGHBOURS),
        )
    };
    let (mut found, mut next) = (around(object), 0);
    while let Some(neighbour) = found.get(next).cloned().filter(|_| found.len() < MOST_NEIGHBOURS) {
        found.extend(around(&neighbour));
        next += 1;
    }
    found.truncate(MOST_NEIGHBOURS);
    found
}

/// Reports what the arriving object newly makes wrong in the others.
fn check_neighbours(
    object: &Value,
    stored: &Stack<'_>,
    stack: &Stack<'_>,
    settings: Settings<'_>,
    findings: &mut Findings,
) {
    for neighbour in neighbours(object, stack) {
        let Some(check) = check_of(neighbour.text("kind")) else { continue };
        let mut new = judge(&neighbour, None, stack, check);
        let waivers = Waivers::of(&neighbour, settings);
        let is_set_aside = |rule: &Rule| {
            settings.is_off(rule) || rule.protection == Protection::Waivable && waivers.names(rule)
        };
        new.retain(|finding| !is_set_aside(&finding.rule) && !findings.has(&finding.rule));
        if new.is_empty() {
            continue;
        }
        let before = judge(&neighbour, None, stored, check);
        for finding in new.iter().filter(|new| {
            !before.iter().any(|old| (&old.field, &*old.rule) == (&new.field, &*new.rule))
        }) {
            let Finding { field, message, rule, .. } = finding;
            let message = format!(
                "in {} {}, {field} {message} ({})",
                neighbour.text("kind"),
                neighbour.name(),
                rule.name
            );
            findings.invalid(&CONFLICT, SPEC, message);
        }
    }
}
