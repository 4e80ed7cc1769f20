//! From the body of a review to the bodies of both answers, without a cluster.

use serde_json::Value;

use super::request::{self, ReviewRequest};
use super::response::{Denial, Response, Subject};
use crate::engine::{Change, ReviewContext};
use crate::fuzzing::context;
use crate::policy::{Caller, Json};

pub(crate) fn review(body: &[u8]) {
    let Ok(mut request) = ReviewRequest::parse(body) else { return };
    let (Some([Some(new), old]), Some(validator)) = (request.take_objects(), request.validator())
    else {
        return;
    };
    let sent = || request::whole_object(body);
    let change = Change { new: &new, old: old.as_ref() };
    let outcomes = context(|around| {
        let caller = Caller { sent: Some(&sent), ..around.caller };
        let around = ReviewContext { caller, ..around };
        let name = new.name().to_owned();
        let denial = if old.is_some() { Denial::Forbidden } else { Denial::Invalid };
        let subject = Subject { resource: validator.profile.resource, name, denial };
        let judged = Response::Judged { verdict: validator.admit(change, around).1, subject };
        [Response::Patched(validator.default(change, around).into_edits()), judged]
    });
    for outcome in outcomes {
        let answer = serde_json::from_slice::<Value>(&outcome.into_body(&request.uid));
        assert_eq!(answer.expect("the answer is JSON").text("response.uid"), request.uid);
    }
}
