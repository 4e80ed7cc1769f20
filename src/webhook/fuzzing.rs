//! From the body of a review to the bodies of both answers, without a cluster.

use serde_json::Value;

use super::request::{self, Request};
use super::response::{Outcome, Subject};
use crate::engine::{Change, Circumstances};
use crate::fuzzing::circumstances;
use crate::policy::{Caller, Json};

pub(crate) fn review(body: &[u8]) {
    let Ok(mut request) = Request::parse(body) else { return };
    let (Some([Some(new), old]), Some(gate)) = (request.take_objects(), request.gate()) else {
        return;
    };
    let sent = || request::whole_object(body);
    let change = Change { new: &new, old: old.as_ref() };
    let outcomes = circumstances(|around| {
        let caller = Caller { sent: Some(&sent), ..around.caller };
        let around = Circumstances { caller, ..around };
        let name = new.name().to_owned();
        let subject = Subject { resource: gate.profile.resource, name, forbid: old.is_some() };
        let judged = Outcome::Judged { verdict: gate.admit(change, around).1, subject };
        [Outcome::Patched(gate.default(change, around).into_edits()), judged]
    });
    for outcome in outcomes {
        let answer = serde_json::from_slice::<Value>(&outcome.into_body(&request.uid));
        assert_eq!(answer.expect("the answer is JSON").text("response.uid"), request.uid);
    }
}
