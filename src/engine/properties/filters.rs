//! The CEL in the webhooks' `matchConditions` only filters: it lets no denied write go by.

mod machines;
mod routing;
mod writes;

use std::cell::Cell;
use std::collections::BTreeSet;

use fastrand::Rng;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::Deserialize;
use serde_json::{Value, json};

use self::routing::{AdmissionRequest, Operation, Route, Router};
use self::writes::{Generator, TRUSTED_USER, generators};
use super::mutation::rounds;
use super::{Sample, for_samples, surround};
use crate::apis::hold::Decision;
use crate::apis::metal3::PAUSED;
use crate::apis::tinkerbell::OWNER;
use crate::checks::guard::is_about_wipe;
use crate::checks::moves::MOVED_AT;
use crate::engine::testing::{Case, merged};
use crate::engine::webhooks::Phase;
use crate::engine::{Verdict, validator_for};
use crate::kinds::node_config::tests::host;
use crate::policy::{Caller, Json, Origin};

const NAMESPACE_CONTROLLER: &str = "system:serviceaccount:kube-system:namespace-controller";

fn operators_file() -> Value {
    json!({"guard": {"trustedUsers": [TRUSTED_USER]}})
}

/// The request as the webhook would see it, with `others` in the cluster.
fn case_of(request: &AdmissionRequest, others: &[Value]) -> Case {
    let case = match request.operation {
        Operation::Create => Case::create(request.new.clone()),
        Operation::Delete => Case::create(request.old.clone()),
        Operation::Update | Operation::UpdateStatus | Operation::Scale => {
            Case::update(request.old.clone(), request.new.clone())
        }
    };
    let managers = request.new.list("metadata.managedFields");
    let caller = Caller {
        is_moving: managers.iter().any(|entry| entry.text("manager") == "clusterctl"),
        ..Caller::strict(Origin::Webhook { username: Some(request.user) })
    };
    let case = others.iter().cloned().fold(case, Case::with);
    case.caller(caller).config(&operators_file())
}

fn is_guarded(object: &Value) -> bool {
    validator_for(object).is_some_and(|it| it.profile.admission.is_guarded())
}

/// A guarded kind is judged as if its hold were missing, since the denial stands in for that.
fn judge(request: &AdmissionRequest, others: &[Value]) -> Verdict {
    let case = case_of(request, others);
    match request.operation {
        Operation::Delete => case.verdict_on_delete(),
        _ if is_guarded(&request.new) => case.verdict_without_defaults(),
        _ => case.verdict(),
    }
}

/// Whether the servers are safe from a write that a guard denies, even while nodegate is down.
fn is_held_up(router: &Router, request: &AdmissionRequest, others: &[Value]) -> bool {
    let route = router.route(request);
    if request.old.text("kind") != "Namespace" {
        return route == Route::FailsClosed;
    }
    // A Namespace does not wait, so that an outage blocks no other team. Its servers do.
    let is_deletion_held_up = |server: &Value| {
        let deletion = AdmissionRequest {
            operation: Operation::Delete,
            old: server.clone(),
            new: Value::Null,
            user: NAMESPACE_CONTROLLER,
        };
        router.route(&deletion) == Route::FailsClosed
    };
    let is_at_risk = |server: &&Value| !judge(request, std::slice::from_ref(server)).allowed();
    route != Route::Unreviewed && others.iter().filter(is_at_risk).all(is_deletion_held_up)
}

/// Tries the generator's writes, and returns the operation of each that a guard denies.
fn guarded_writes(router: &Router, generator: &Generator, tries: u64) -> Vec<Operation> {
    let mut guarded = Vec::new();
    for seed in 0..tries {
        let rng = &mut Rng::with_seed(seed);
        let request = generator.request(rng);
        let others = generator.others(rng);
        let verdict = judge(&request, &others);
        if let Some(denial) = verdict.errors().find(|finding| is_about_wipe(&finding.rule)) {
            let is_safe = is_held_up(router, &request, &others);
            assert!(is_safe, "seed {seed} need not wait, despite {denial}\n{request}");
            guarded.push(request.operation);
        } else if let Some(denial) = verdict.errors().next() {
            let is_reviewed = router.route(&request) != Route::Unreviewed;
            assert!(is_reviewed, "seed {seed} is not reviewed, despite {denial}\n{request}");
        }
    }
    guarded
}

#[test]
fn a_write_that_a_guard_denies_waits_while_nodegate_is_down() {
    let router = Router::new(&operators_file());
    for generator in generators() {
        let tries = rounds(generator.usual_tries);
        let guarded = guarded_writes(&router, &generator, tries);
        let kind = generator.kind();
        assert!(guarded.len() as u64 >= tries / 10, "{kind}: {} of {tries} denied", guarded.len());
        for operation in generator.guarded_operations {
            assert!(guarded.contains(operation), "{kind}: no {operation:?} is denied");
        }
    }
}

#[test]
fn a_write_in_which_a_server_is_held_reaches_the_mutating_webhook() {
    let router = Router::of_phase(&operators_file(), Phase::Mutate);
    let protection = |object: &Value| {
        let annotations = [PAUSED, MOVED_AT].map(|key| object.annotation(key));
        json!([annotations, object.label(OWNER), object.at("spec.disabled")])
    };
    let mut held = 0;
    for generator in generators() {
        for seed in 0..rounds(generator.usual_tries / 2) {
            let rng = &mut Rng::with_seed(seed);
            let request = generator.request(rng);
            let is_written = matches!(request.operation, Operation::Create | Operation::Update);
            if !is_written || !is_guarded(&request.new) {
                continue;
            }
            let stored = case_of(&request, &generator.others(rng)).stored();
            // A decision that is stored already may wait for the next write that is reviewed.
            let is_decided = Decision::of(&request.old).is_some();
            if protection(&stored) != protection(&request.new) && !is_decided {
                assert_eq!(router.route(&request), Route::FailsClosed, "seed {seed}\n{request}");
                held += 1;
            }
        }
    }
    assert!(held > 100, "only {held} writes are held");
}

/// The tests around this one would also pass if the conditions held for everything.
#[test]
fn a_routine_write_to_a_host_in_use_does_not_wait() {
    let router = Router::new(&operators_file());
    let host = merged(host("provisioned"), json!({"spec": {"customDeploy": {"method": "a"}}}));
    let route = |user, operation, change: Value| {
        let new = merged(host.clone(), change);
        router.route(&AdmissionRequest { operation, old: host.clone(), new, user })
    };
    let wipe = || json!({"spec": {"image": null}});
    assert_eq!(route("alice", Operation::Update, wipe()), Route::FailsClosed);
    assert_eq!(route(TRUSTED_USER, Operation::Update, wipe()), Route::Unreviewed);
    let description = json!({"spec": {"description": "a"}});
    assert_eq!(route("alice", Operation::Update, description), Route::FailsOpen);
    let label = json!({"metadata": {"labels": {"rack": "1"}}});
    assert_eq!(route("alice", Operation::Update, label), Route::Unreviewed);
    let progress = json!({"status": {"provisioning": {"state": "deprovisioning"}}});
    assert_eq!(route("alice", Operation::UpdateStatus, progress.clone()), Route::FailsClosed);
    let old = merged(host.clone(), json!({"spec": {"image": null, "customDeploy": null}}));
    let new = merged(old.clone(), progress);
    let ordered = AdmissionRequest { operation: Operation::UpdateStatus, old, new, user: "alice" };
    assert_eq!(router.route(&ordered), Route::Unreviewed);
}

/// Makes the sample one that an API server could send, or returns `None`.
fn as_request(sample: &Sample<'_>) -> Option<AdmissionRequest> {
    let mut new = sample.case().stored();
    let old = sample.old.clone().unwrap_or_default();
    let has_sound_metadata =
        |object: &Value| object.is_null() || ObjectMeta::deserialize(object.at("metadata")).is_ok();
    let is_renamed =
        !old.is_null() && (old.name(), old.namespace()) != (new.name(), new.namespace());
    let is_ill_typed = |object: &Value| sample.validator.is_ill_typed(object);
    if is_renamed
        || is_ill_typed(&old)
        || is_ill_typed(&new)
        || !has_sound_metadata(&old)
        || !has_sound_metadata(&new)
    {
        return None;
    }
    new["status"] = old.at("status").clone();
    let operation = if old.is_null() { Operation::Create } else { Operation::Update };
    Some(AdmissionRequest { operation, old, new, user: "alice" })
}

/// Each denial as its rule and its field.
fn denials(sample: &Sample<'_>, new: &Value) -> BTreeSet<String> {
    let verdict =
        surround(sample.example, sample.old.clone(), new.clone()).in_this_version_only().verdict();
    verdict.errors().map(|finding| format!("{} {}", finding.rule.name, finding.field)).collect()
}

#[test]
fn a_write_of_any_kind_that_is_newly_denied_reaches_a_webhook() {
    let router = Router::new(&json!({}));
    let tried = Cell::new(0);
    let denied = Cell::new(0);
    for_samples(
        |validator| validator.profile.admission.reviews_writes(),
        |_, sample| {
            let Some(request) = as_request(sample) else { return };
            tried.set(tried.get() + 1);
            let mut new_denials = denials(sample, &request.new);
            if let Some(old) = sample.old.as_ref().filter(|_| !new_denials.is_empty()) {
                new_denials = &new_denials - &denials(sample, old);
            }
            if !new_denials.is_empty() {
                denied.set(denied.get() + 1);
                assert_ne!(router.route(&request), Route::Unreviewed, "{new_denials:?}");
            }
        },
    );
    assert!(denied.get() > tried.get() / 10, "{denied:?} of {tried:?} are denied");
}
