//! Judges an object of the model among the other objects of its cluster.
//!
//! At admission objects arrive in any order, and a rule about two objects is written for only one
//! of them. So the objects around the one that arrives are judged again, and it is told what it
//! would make wrong in them.

use std::collections::{HashSet, VecDeque};
use std::sync::LazyLock;

use serde_json::Value;

use super::{Change, ReviewContext, placeholders};
use crate::adapters;
use crate::apis::metal3::Host;
use crate::apis::tinkerbell::Hardware;
use crate::checks::immutability::TOPOLOGY_DRY_RUN;
use crate::kinds::cluster_api;
use crate::model::{AnyPart, Id};
use crate::neighbours::{Arriving, Neighbours, views};
use crate::policy::waiver::Waivers;
use crate::policy::{
    Finding, Findings, Json, MatchCondition, Origin, Profile, Protection, Resource, SPEC, ViewType,
    rules,
};

rules! {
    /// This write does not fit another object of its cluster. `check` reports the same at that
    /// object. It is only a warning, since the other object may be about to change too.
    CONFLICT = warn "stack-conflict";
}

/// The most objects that are judged again with the one that arrives.
const MOST_NEIGHBOURS: usize = 24;

/// What the rules of the model look up in a cluster.
static READS: LazyLock<Vec<ViewType>> = LazyLock::new(|| {
    [&views::WATCHED[..], &[ViewType::of::<Host>(), ViewType::of::<Hardware>()]].concat()
});

const WRITTEN_BY_PEOPLE: &[MatchCondition] = &[
    Profile::EDITED,
    MatchCondition {
        name: "not-generated",
        expression: "!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue() ||
            object.kind == 'Cluster'",
    },
];

/// One for each version of each kind that an adapter wants judged.
pub(super) fn profiles() -> impl Iterator<Item = Profile> {
    let judged = adapters::all().filter_map(|adapter| Some((adapter, adapter.judged?)));
    judged.flat_map(|(adapter, judged)| {
        adapter.resources().map(move |resource| Profile {
            needs_group: judged.needs_group,
            examples: judged.examples,
            secret_fields: judged.secret_fields,
            never_defaulted: &["spec"],
            match_conditions: WRITTEN_BY_PEOPLE,
            ..Profile::advising(judged.project, resource)
        })
    })
}

/// Adds the rules and the look-ups of the model to those that a kind has of its own.
pub(super) fn extended(profile: Profile) -> Profile {
    let Resource { group, kind, .. } = profile.resource;
    let of_role = adapters::adapter_for(group, kind).map(|it| cluster_api::rules_for(it.read));
    let of_guard = super::guard::rules_for(group, kind);
    let rules = [profile.rules, &of_role.unwrap_or_default(), of_guard, &[RULES]].concat();
    // The list of kinds is made once, and lasts as long as the process.
    Profile { rules: rules.leak(), reads: &READS, reads_offline: &[views::FILES], ..profile }
}

/// Judges a new or changed object by the rules of its role, and at admission adds what it would
/// break in its neighbours. `already_found` holds the findings of the kind's rules outside the
/// model.
pub(super) fn findings(
    change: Change<'_>,
    context: ReviewContext<'_>,
    already_found: &[Finding],
) -> Vec<Finding> {
    let caller = context.caller;
    // Neither a dry run of the topology controller nor `clusterctl move` writes anything new.
    let is_trial_by_topology = caller.dry_run && change.new.annotation(TOPOLOGY_DRY_RUN).is_some();
    let is_moved_here = change.old.is_none() && caller.is_moving;
    if is_trial_by_topology || is_moved_here {
        return Vec::new();
    }
    let arriving = Arriving::new(adapters::convert(change.new));
    let old = change.old.map(adapters::convert);
    let stored = Neighbours::new(context.lookup);
    let scene = Scene { before: stored, after: stored.with(&arriving), context };

    let mut findings = scene.judge(&arriving.part, old.as_ref(), scene.after);
    placeholders::drop_findings_at_placeholders(&mut findings, change.new);
    if matches!(caller.origin, Origin::Webhook { .. }) && !arriving.part.meta().is_generated {
        let own =
            HashSet::from_iter(already_found.iter().chain(&findings).map(|it| &*it.rule.name));
        let conflicts = scene.conflicts(&arriving.part, &own);
        findings.extend(conflicts);
    }
    findings
}

/// The other objects, without and with the one that arrives.
struct Scene<'a> {
    before: Neighbours<'a>,
    after: Neighbours<'a>,
    context: ReviewContext<'a>,
}

impl Scene<'_> {
    fn judge(&self, part: &AnyPart, old: Option<&AnyPart>, among: Neighbours<'_>) -> Vec<Finding> {
        let mut findings = Findings::default();
        cluster_api::check(part, old, among, &mut findings);
        let mut findings = findings.into_vec();
        findings.retain_mut(|finding| finding.test_premises(self.context.caller.origin));
        // A template is judged once for each group that uses it, and the worst verdict counts.
        findings.sort_by_key(|finding| finding.severity);
        let mut seen = HashSet::new();
        findings.retain(|finding| seen.insert((finding.field.clone(), finding.message.clone())));
        findings
    }

    /// Warns of each finding that the objects around `arriving` get with it, and did not get
    /// without it. `own_rules` have already reported on `arriving` itself. They are skipped, since
    /// they would report the same conflict from the other side.
    fn conflicts(&self, arriving: &AnyPart, own_rules: &HashSet<&str>) -> Vec<Finding> {
        let mut conflicts = Findings::default();
        for neighbour in nearest(arriving, self.after).iter().filter(|it| it.meta().is_judged) {
            let mut found = self.judge(neighbour, None, self.after);
            found.retain(|finding| !own_rules.contains(&*finding.rule.name));
            if found.is_empty() {
                continue;
            }
            self.keep_what_counts(&mut found, &neighbour.meta().document.unpack());
            let before = self.judge(neighbour, None, self.before);
            let before = HashSet::<_>::from_iter(before.iter().map(Finding::subject));
            let Id { kind, name, .. } = &neighbour.meta().id;
            for finding in found.iter().filter(|finding| !before.contains(&finding.subject())) {
                let Finding { field, message, rule, .. } = finding;
                let message = format!("in {kind} {name}, {field} {message} ({})", rule.name);
                conflicts.invalid(&CONFLICT, SPEC, message);
            }
        }
        conflicts.into_vec()
    }

    /// Drops the findings about `object` that its placeholders, its waivers or the operator set aside.
    fn keep_what_counts(&self, findings: &mut Vec<Finding>, object: &Value) {
        placeholders::drop_findings_at_placeholders(findings, object);
        let config = self.context.config;
        let waivers = Waivers::of(object, config.settings());
        findings.retain(|Finding { rule, severity, .. }| {
            let is_waived = rule.protection == Protection::Waivable && waivers.names(rule);
            !is_waived && config.severity(rule, *severity).is_some()
        });
    }
}

/// The nearest objects that references lead to from `start`, in either direction. The search stays
/// in its namespace, because the caller may have no right to hear of objects in others.
fn nearest(start: &AnyPart, neighbours: Neighbours<'_>) -> Vec<AnyPart> {
    let namespace = &start.meta().id.namespace;
    let mut seen = HashSet::from([start.meta().id.clone()]);
    let mut waiting = VecDeque::from([start.clone()]);
    let mut found = Vec::new();
    while let Some(part) = waiting.pop_front() {
        let named = part.targets().into_iter().filter_map(|target| neighbours.get(&target));
        for next in named.chain(neighbours.all_naming(&part.meta().id)) {
            let meta = next.meta();
            if meta.is_generated || meta.id.namespace != *namespace || !seen.insert(meta.id.clone())
            {
                continue;
            }
            waiting.push_back(next.clone());
            found.push(next);
            if found.len() == MOST_NEIGHBOURS {
                return found;
            }
        }
    }
    found
}
