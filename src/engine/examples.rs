//! A bad and a good example of each rule, which are both shown to users and run by the tests.

mod file;
#[cfg(test)]
mod tests;

use jiff::Timestamp;
use serde_json::Value;

pub(crate) use file::{Example, File, Operation, Patch, nested};

use super::{Change, ReviewContext, Validator, Verdict, configure, guard};
use crate::config::Config;
use crate::policy::{
    Access, Answer, Caller, Erased, Freshness, InView, Inventory, Json, Lookup, LookupBackend,
    Origin, Query, ViewType,
};

/// When every example takes place: 2027-01-01T12:00:00Z.
const NOW: Timestamp = Timestamp::constant(1_798_804_800, 0);

#[derive(Debug, thiserror::Error)]
#[error("the examples of {kind} cannot be read: {reason}")]
pub(crate) struct Unreadable {
    kind: &'static str,
    reason: String,
}

impl Unreadable {
    fn new(validator: &Validator, reason: String) -> Self {
        Self { kind: validator.profile.resource.kind, reason }
    }
}

pub(crate) fn of(validator: &Validator) -> Result<File, Unreadable> {
    serde_saphyr::from_str(validator.profile.examples)
        .map_err(|error| Unreadable::new(validator, error.to_string()))
}

/// The verdict on one `side` of an example.
pub(crate) fn judge(
    validator: &Validator,
    base: &Value,
    example: &Example,
    side: &Patch,
) -> Result<Verdict, Unreadable> {
    judge_converted(validator, base, example, side, Value::clone)
}

/// Like [`judge`], with each of the example's objects passed through `convert`.
fn judge_converted(
    validator: &Validator,
    base: &Value,
    example: &Example,
    side: &Patch,
    convert: fn(&Value) -> Value,
) -> Result<Verdict, Unreadable> {
    let config = example.config.as_ref().map_or(Ok(Config::default()), |file| configure(file, NOW));
    let config = config.map_err(|problems| {
        Unreadable::new(validator, problems.into_iter().map(|problem| problem.message).collect())
    })?;
    let mut objects = Inventory::default();
    objects.complete = example.with.is_some();
    for other in example.with.iter().flatten() {
        objects.add(&validator.views(), &convert(other));
    }
    let cluster = Cluster { objects, forbidden: example.forbidden.as_deref() };
    let caller = Caller::strict(match example.during {
        Operation::Write | Operation::Check => Origin::File,
        Operation::Audit => Origin::Stored,
        _ => Origin::Webhook { username: Some("ops") },
    });
    let around = ReviewContext { caller, lookup: Lookup(&cluster), config: &config, now: NOW };

    let stored = |new: Value| {
        validator.default(Change { new: &new, old: None }, around).to_object().into_owned()
    };
    let new = convert(&side.apply(base));
    let old = example.old.as_ref().map(|old| stored(convert(&old.apply(base))));
    let change = Change { new: &new, old: old.as_ref() };
    Ok(match example.during {
        Operation::Write | Operation::WebhookWrite | Operation::Check => {
            validator.admit(change, around).1
        }
        Operation::UndefaultedWrite => validator.validate(change, around),
        Operation::Guard => guard::judge_write(change, around),
        Operation::Delete if guard::covers(new.group(), new.text("kind")) => {
            guard::judge_deletion(&new, around)
        }
        Operation::Delete => validator.validate_delete(&new, around),
        Operation::Audit => validator.audit(&stored(new), around),
    })
}

struct Cluster<'a> {
    objects: Inventory,
    forbidden: Option<&'a str>,
}

impl LookupBackend for Cluster<'_> {
    fn named(&self, of: &ViewType, namespace: &str, name: &str, how: Freshness) -> Answer<Erased> {
        self.objects.named(of, namespace, name, how)
    }

    fn listed(&self, source: &ViewType, key: Option<&str>) -> Option<Vec<Erased>> {
        self.objects.listed(source, key)
    }

    fn queried(&self, source: &ViewType, query: &Query, key: Option<&str>) -> InView {
        self.objects.queried(source, query, key)
    }

    fn permits(&self, access: &Access) -> Option<bool> {
        Some(self.forbidden != Some(&access.name))
    }
}
