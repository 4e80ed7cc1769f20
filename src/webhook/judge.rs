//! Which part of the engine answers a review.

use serde_json::Value;

use super::request::{GroupVersionKind, Operation, ReviewRequest};
use super::response::{Denial, Response, Subject};
use crate::engine::webhooks::Phase;
use crate::engine::{Change, ReviewContext, Validator, Verdict, guard};
use crate::policy::Json;

#[derive(Clone, Copy)]
pub(super) enum Judge {
    Defaults(&'static Validator),
    Write(&'static Validator),
    Deletion(&'static Validator),
    /// The guard of machines, which needs no validator.
    GuardedWrite,
    GuardedDeletion,
}

impl Judge {
    /// The error is the answer to a request that nothing judges.
    pub(super) fn of(phase: Phase, request: &ReviewRequest<'_>) -> Result<Self, Box<Response>> {
        let GroupVersionKind { group, version, kind } = &request.kind;
        let is_deletion = request.operation == Operation::Delete;
        if phase == Phase::Guard || (phase == Phase::Validate && request.sub_resource == "scale") {
            return Ok(Self::GuardedWrite);
        }
        if is_deletion && guard::covers(group, kind) {
            return Ok(Self::GuardedDeletion);
        }
        let Some(validator) = request.validator() else {
            let name = format!("{group}/{version} {kind}");
            let name = name.trim_start_matches('/').escape_debug();
            return Err(
                Response::Unchecked(format!("nodegate does not know {name}: not checked")).into()
            );
        };
        let is_guarded_status =
            request.sub_resource == "status" && validator.profile.admission.is_guarded();
        match phase {
            _ if !request.sub_resource.is_empty() && !is_guarded_status => {
                Err(Response::Patched(Vec::new()).into())
            }
            Phase::Mutate => Ok(Self::Defaults(validator)),
            _ if is_deletion => Ok(Self::Deletion(validator)),
            _ => Ok(Self::Write(validator)),
        }
    }

    /// For a deletion, `change.new` is the object that is to go.
    pub(super) fn run(self, change: Change<'_>, context: ReviewContext<'_>) -> Response {
        let forbidden = |verdict| judged(verdict, change.new, Denial::Forbidden);
        match self {
            Self::Defaults(validator) => defaults(validator, change, context),
            Self::Write(validator) => {
                judged(validator.validate(change, context), change.new, denial(validator, change))
            }
            Self::Deletion(validator) => forbidden(validator.validate_delete(change.new, context)),
            Self::GuardedWrite => forbidden(guard::judge_write(change, context)),
            Self::GuardedDeletion => forbidden(guard::judge_deletion(change.new, context)),
        }
    }
}

fn denial(validator: &Validator, change: Change<'_>) -> Denial {
    let must_not_be_deleted = validator.profile.deletion_harms && change.old.is_some();
    if must_not_be_deleted { Denial::Forbidden } else { Denial::Invalid }
}

fn defaults(validator: &Validator, change: Change<'_>, context: ReviewContext<'_>) -> Response {
    // The API server checks the schema before it calls /validate, and answers a wrong type with 422.
    // So such an object is denied here, with 403.
    if denial(validator, change) == Denial::Forbidden
        && validator.profile.definition.is_some()
        && validator.is_ill_typed(change.new)
    {
        let (_, verdict) = validator.admit(change, context);
        if !verdict.allowed() {
            return judged(verdict, change.new, Denial::Forbidden);
        }
    }
    Response::Patched(validator.default(change, context).into_edits())
}

fn judged(verdict: Verdict, object: &Value, denial: Denial) -> Response {
    let [group, kind, name] =
        [object.group(), object.text("kind"), object.name()].map(str::to_owned);
    Response::Judged { verdict, subject: Subject { group, kind, name, denial } }
}
