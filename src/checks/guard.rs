//! What the guards against wiping a server share: consent, and who needs none.

mod command;
pub(crate) mod consumer;
pub(crate) mod creation;
mod deletion;
pub(crate) mod reprovision;
mod sweep;

use serde_json::Value;

use command::RefusedUpdate;
pub(crate) use command::{Target, patch_between};
pub(crate) use deletion::{
    NAMESPACE_VIEW, deletion_verb, is_in_terminating_namespace, refuse_deletion,
    refuse_deletion_unless,
};
pub(crate) use sweep::{SweptMachines, refuse_sweep};

use crate::apis::consent::{
    ALLOW_DELETE, ALLOW_WIPE, APPROVE, DeletionConsent, MOST_DAYS_AHEAD, holds_own_uid,
    next_wipe_number, raises_allow_wipe, wipe_number,
};
use crate::effects::Basis;
use crate::policy::{
    ConsentRecord, ConsentStep, FieldPath, Finding, Findings, Json, Path, Premise, Request,
    Resource, Rule, rules, trust,
};

rules! {
    /// This edit erases or reinstalls a server that is in use, or takes more than half of a group's
    /// machines away. To consent, raise the number in annotation nodegate.io/allow-wipe in the same
    /// update.
    WIPE = guard "wipe-guard";
    /// Deleting this object wipes or switches off servers or machines that are in use. To consent,
    /// first give it annotation nodegate.io/allow-delete with its own uid, or with a date of the
    /// next 30 days. Consent on a Cluster covers its parts, but not its hosts.
    DELETION = guard "deletion-guard";
    /// This annotation does nothing, since its value is not one that counts as consent.
    /// `approved` and `adopted` must hold the object's own uid, `allow-delete` that uid or a date
    /// at most 30 days ahead, and `allow-wipe` a number.
    CONSENT_IGNORED = warn "consent-ignored";
}

/// Whether a denial by this rule keeps a server from being wiped.
pub(crate) fn is_about_wipe(rule: &Rule) -> bool {
    AGAINST_WIPES.contains(&rule)
}

pub(crate) const AGAINST_WIPES: &[&Rule] =
    &[&creation::CREATION, &DELETION, &reprovision::REPROVISION_REQUIRED, &WIPE];

pub(crate) const DELETION_RULES: &[&Rule] = &[&DELETION];
pub(crate) const WIPE_RULES: &[&Rule] = &[&WIPE];
pub(crate) const CONSENT_RULES: &[&Rule] = &[&CONSENT_IGNORED];

/// More names in a denial would not help the reader.
pub(crate) const MOST_NAMED: usize = 5;

const ANNOTATIONS: Path<'static> = Path::root("metadata.annotations");

/// Runs `check`, whose findings are about an effect with this basis.
///
/// Only a manifest leaves a server's state to be assumed. An object that has no status in a cluster
/// is one on which its controller has not yet acted.
pub(crate) fn resting_on(basis: Basis, findings: &mut Findings, check: impl FnOnce(&mut Findings)) {
    for finding in findings.added_by(check) {
        match basis {
            Basis::Known => {}
            Basis::Assumed => _ = finding.assuming(Premise::IsManifest),
            Basis::Unknown => _ = finding.assuming(Premise::IsManifest).doubtful(),
        }
    }
}

/// A guard's denial. Consent is given in one way in git, and in another in a cluster.
struct Denial {
    rule: &'static Rule,
    field: FieldPath,
    message: String,
    hint_for_manifest: String,
    hint_for_cluster: String,
    consent: Option<ConsentRecord>,
}

impl Denial {
    /// Reports it with each hint. The engine keeps the finding whose premise holds.
    fn report<S>(self, request: &Request<'_, S>, findings: &mut Findings) {
        let hint_for_cluster = match request.caller.username() {
            Some(user) if trust::DELIVERING.include(user) => self.hint_for_manifest.clone(),
            Some(user) if trust::may_be_controller(user) => format!(
                "if that is this account's job, list {user} under guard.trustedUsers in \
                 nodegate's config; {}",
                self.hint_for_cluster
            ),
            _ => self.hint_for_cluster,
        };
        for (premise, hint) in [
            (Premise::IsManifest, self.hint_for_manifest),
            (Premise::IsFromCluster, hint_for_cluster),
        ] {
            let finding = findings.forbidden(self.rule, self.field.clone(), self.message.clone());
            finding.hint(hint).assuming(premise);
            if let Some(consent) = &self.consent {
                finding.lifted_by(consent.clone());
            }
        }
    }
}

/// The stored object, or null if there is none.
fn stored<'a, S>(request: &Request<'a, S>) -> &'a Value {
    request.old.map_or(&Value::Null, |old| old.raw)
}

/// The lowest number with which this write would consent to a wipe.
fn next_number<S>(request: &Request<'_, S>) -> u64 {
    next_wipe_number(stored(request))
}

/// The consent to a wipe that this very write gives.
fn raise<S>(request: &Request<'_, S>) -> Option<ConsentRecord> {
    is_raised(request).then(|| record(ConsentStep::Used, ALLOW_WIPE, request.new.raw))
}

fn record(step: ConsentStep, annotation: &'static str, holder: &Value) -> ConsentRecord {
    ConsentRecord {
        step,
        annotation,
        value: holder.annotation(annotation).unwrap_or_default().trim().to_owned(),
        holder: format!("{} {}", holder.text("kind"), holder.name()),
        harm: String::new(),
    }
}

/// Whether this very write consents to a wipe.
pub(crate) fn is_raised<S>(request: &Request<'_, S>) -> bool {
    raises_allow_wipe(stored(request), request.new.raw)
}

/// The consent that this write gives, whether or not it has any use for it.
pub(crate) fn consent_given<S>(request: &Request<'_, S>) -> Vec<ConsentRecord> {
    let object = request.new.raw;
    let counts = [
        (ALLOW_WIPE, request.old.is_some() && is_raised(request)),
        (ALLOW_DELETE, DeletionConsent::of(object).holds_at(request.now)),
        (APPROVE, holds_own_uid(object, APPROVE)),
    ];
    let given =
        counts.into_iter().filter(|(key, counts)| *counts && writes_annotation(request, key));
    given.map(|(key, _)| record(ConsentStep::Given, key, object)).collect()
}

/// Lifts `denial` if this very write consents to a wipe.
pub(crate) fn unless_raised<S>(request: &Request<'_, S>, denial: &mut Finding) {
    if let Some(consent) = raise(request) {
        denial.lifted_by(consent);
    }
}

/// The hint that says how this write can consent to a wipe.
pub(crate) fn how_to_allow_wipe<S>(request: &Request<'_, S>) -> String {
    let next = next_number(request);
    format!("to allow it, set annotation {ALLOW_WIPE} to \"{next}\" in the same edit")
}

/// Denies an update that wipes, unless it consents. `edit` is a merge patch with those of its
/// changes that may be printed.
pub(crate) fn refuse_wipe<S>(
    request: &Request<'_, S>,
    target: impl Into<Target>,
    field: FieldPath,
    message: String,
    edit: Value,
    findings: &mut Findings,
) {
    let command = request.old.and_then(|old| {
        let update =
            RefusedUpdate { target: target.into(), old: old.raw, new: request.new.raw, edit };
        update.command(next_number(request))
    });
    let hint = how_to_allow_wipe(request);
    let hint_for_cluster = command.map_or(hint.clone(), |command| format!("{hint}: {command}"));
    let consent = raise(request);
    Denial { rule: &WIPE, field, message, hint_for_manifest: hint, hint_for_cluster, consent }
        .report(request, findings);
}

/// Warns when a write gives `allow-wipe` or `allow-delete` a value that consents to nothing.
pub(crate) fn check_consent<S>(
    request: &Request<'_, S>,
    target: impl Into<Target>,
    findings: &mut Findings,
) {
    if writes_annotation(request, ALLOW_WIPE) && wipe_number(request.new.raw).is_none() {
        findings
            .invalid(
                &CONSENT_IGNORED,
                ANNOTATIONS.key(ALLOW_WIPE),
                "does nothing unless it is a number",
            )
            .hint(format!(
                "write \"{}\" in the edit that is to wipe the server",
                next_number(request)
            ));
    }
    check_deletion_consent(request, &target.into(), findings);
}

/// A date that has lapsed is no fault, since it may stay in git after its purpose has been served.
fn check_deletion_consent<S>(request: &Request<'_, S>, target: &Target, findings: &mut Findings) {
    let consent = DeletionConsent::of(request.new.raw);
    let is_sound = consent.holds_at(request.now) || consent.has_lapsed_at(request.now);
    if writes_annotation(request, ALLOW_DELETE) && !is_sound {
        let message = format!(
            "does nothing unless it is this object's uid, or a date at most {MOST_DAYS_AHEAD} days ahead"
        );
        let print_uid = command::print_uid(target, request.new.raw);
        findings
            .invalid(&CONSENT_IGNORED, ANNOTATIONS.key(ALLOW_DELETE), message)
            .hint(format!("write a date as YYYY-MM-DD, or write what this prints: {print_uid}"));
    }
}

/// Warns when a write gives annotation `key` a value that is not the object's uid.
pub(crate) fn check_own_uid<S>(
    request: &Request<'_, S>,
    resource: Resource,
    key: &str,
    findings: &mut Findings,
) {
    let object = request.new.raw;
    if writes_annotation(request, key) && !holds_own_uid(object, key) {
        findings
            .invalid(
                &CONSENT_IGNORED,
                ANNOTATIONS.key(key),
                "does nothing unless it is this object's uid",
            )
            .hint(format!(
                "write what this prints: {}",
                command::print_uid(&resource.into(), object)
            ));
    }
}

fn writes_annotation<S>(request: &Request<'_, S>, key: &str) -> bool {
    let value = request.new.annotation(key);
    value.is_some() && value != request.old.and_then(|old| old.annotation(key))
}
