//! The causes for which a plan's answer is "cannot tell".

use std::collections::HashSet;

use serde::Serialize;

use super::Planned;
use crate::manifest::Unseen;
use crate::policy::redact;
use crate::report::{Unreadable, from_checkout};

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Doubt {
    pub cause: Cause,
    /// A file or an object.
    pub subject: String,
    pub why: String,
    pub way_out: String,
    /// The entry of `plan.unrelated` that would say that it holds no machines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unrelated: Option<String>,
    pub has_consent: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Cause {
    /// A file or a source has changed, and nodegate cannot follow it to its objects.
    NotFollowed,
    Unreadable,
    /// A change wipes machines, and their number is not known.
    NotCounted,
}

impl Doubt {
    /// Each cause is listed once, even if both sides have it. Those that lack consent come first.
    pub(super) fn all<'a>(
        unseen: impl Iterator<Item = &'a Unseen>,
        errors: &[Unreadable],
        changes: &[Planned],
    ) -> Vec<Self> {
        let uncounted = changes.iter().filter(|it| it.action.wipes() && it.most().is_none());
        let mut all = Vec::from_iter(errors.iter().map(Self::unreadable));
        all.extend(unseen.map(Self::not_followed));
        all.extend(uncounted.map(Self::not_counted));
        let mut seen = HashSet::new();
        all.retain(|doubt| seen.insert(doubt.clone()));
        all.sort_by_key(|doubt| doubt.has_consent);
        all
    }

    fn not_followed(unseen: &Unseen) -> Self {
        Self {
            cause: Cause::NotFollowed,
            subject: redact(&unseen.subject),
            why: redact(&unseen.why),
            way_out: redact(&unseen.way_out),
            unrelated: unseen.unrelated.as_deref().map(redact),
            has_consent: unseen.has_consent,
        }
    }

    fn unreadable(error: &Unreadable) -> Self {
        Self {
            cause: Cause::Unreadable,
            subject: error.file.as_deref().map_or_else(|| "the input".to_owned(), from_checkout),
            why: "it cannot be read".to_owned(),
            way_out: "mend the error that is reported for it".to_owned(),
            unrelated: None,
            has_consent: false,
        }
    }

    fn not_counted(change: &Planned) -> Self {
        Self {
            cause: Cause::NotCounted,
            subject: change.subject(),
            why: "the files do not show how many machines it wipes".to_owned(),
            way_out: "review the change and consent to it, unless its note names something that \
                      you can supply"
                .to_owned(),
            unrelated: None,
            has_consent: !change.lacks_consent(),
        }
    }
}
