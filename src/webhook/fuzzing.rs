//! From the body of a review to the bodies of both answers, without a cluster.

use serde_json::Value;
use serde_json::value::RawValue;

use super::review::{Outcome, Request, Subject};
use crate::engine::{Change, Circumstances};
use crate::fuzzing::circumstances;
use crate::policy::{Caller, Json};
use crate::syntax::json::Trimmed;

pub(crate) fn review(body: &[u8]) {
    let Ok(request) = Request::parse(body) else { return };
    let read = |raw: Option<&RawValue>| {
        let Trimmed(object) = serde_json::from_str(raw?.get()).ok()?;
        Some(object).filter(Value::is_object)
    };
    let (Some(gate), Some(new)) = (request.gate(), read(request.object)) else { return };
    let old = read(request.old_object);
    let change = Change { new: &new, old: old.as_ref() };
    let outcomes = circumstances(|around| {
        let caller = Caller { sent: request.object.map_or("", RawValue::get), ..around.caller };
        let around = Circumstances { caller, ..around };
        let name = new.name().to_owned();
        let subject = Subject { resource: gate.profile.resource, name, forbid: old.is_some() };
        let judged = Outcome::Judged { verdict: gate.admit(change, around).1, subject };
        [Outcome::Patched(gate.default(change, around).1), judged]
    });
    for outcome in outcomes {
        let answer = serde_json::from_slice::<Value>(&outcome.into_body(&request.uid));
        assert_eq!(answer.expect("the answer is JSON").text("response.uid"), request.uid);
    }
}
