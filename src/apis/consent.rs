//! The annotations by which a wipe or a deletion is allowed.

use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{Timestamp, ToSpan};
use serde_json::Value;

use crate::policy::Json;

/// A number. Raising it consents to the wipe that the same update causes.
pub(crate) const ALLOW_WIPE: &str = "nodegate.io/allow-wipe";
/// The object's own uid, so that a copy of it has no consent, or a date, so that the consent lapses.
pub(crate) const ALLOW_DELETE: &str = "nodegate.io/allow-delete";
/// On a held NodeConfig, its own uid: the server may be erased and installed.
pub(crate) const APPROVE: &str = "nodegate.io/approved";
/// On a held NodeConfig, its own uid: the server is running, and is to stay as it is.
pub(crate) const ADOPT: &str = "nodegate.io/adopted";
/// `clusterctl move` sets it just before it deletes the original.
pub(crate) const DELETE_FOR_MOVE: &str = "clusterctl.cluster.x-k8s.io/delete-for-move";

/// A date that lies further ahead would be a standing consent, so it does not count.
pub(crate) const MOST_DAYS_AHEAD: i64 = 30;

/// What an object's `allow-delete` says.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum DeletionConsent {
    /// The annotation is absent, or has a value that consents to nothing.
    #[default]
    None,
    Lasting,
    /// It counts through this day in UTC.
    Through(Date),
}

impl DeletionConsent {
    pub(crate) fn of(object: &Value) -> Self {
        if holds_own_uid(object, ALLOW_DELETE) {
            return Self::Lasting;
        }
        // The parser also takes other forms, such as a date with a time of day.
        let plain_date = |text: &str| text.parse().ok().filter(|it: &Date| it.to_string() == text);
        object.annotation(ALLOW_DELETE).and_then(plain_date).map_or(Self::None, Self::Through)
    }

    pub(crate) fn holds_at(self, now: Timestamp) -> bool {
        match self {
            Self::None => false,
            Self::Lasting => true,
            Self::Through(last) => {
                (day_from(now, 0)..=day_from(now, MOST_DAYS_AHEAD)).contains(&last)
            }
        }
    }

    pub(crate) fn has_lapsed_at(self, now: Timestamp) -> bool {
        matches!(self, Self::Through(last) if last < day_from(now, 0))
    }
}

/// The day in UTC that lies so many days after `now`.
pub(crate) fn day_from(now: Timestamp, days: i64) -> Date {
    Offset::UTC.to_datetime(now).date().saturating_add(days.days())
}

pub(crate) fn wipe_number(object: &Value) -> Option<u64> {
    object.annotation(ALLOW_WIPE)?.trim().parse().ok()
}

/// The lowest number with which an update of `old` consents to a wipe.
pub(crate) fn next_wipe_number(old: &Value) -> u64 {
    wipe_number(old).unwrap_or_default().saturating_add(1)
}

/// Whether the update from `old` to `new` consents to a wipe. For a new object, `old` is null.
pub(crate) fn raises_allow_wipe(old: &Value, new: &Value) -> bool {
    wipe_number(new).is_some_and(|number| number > wipe_number(old).unwrap_or_default())
}

/// Whether annotation `key` holds the object's uid. A manifest seldom has a uid. Without one, any
/// value counts that has the form of a uid.
pub(crate) fn holds_own_uid(object: &Value, key: &str) -> bool {
    object.annotation(key).is_some_and(|value| match object.uid() {
        "" => has_form_of_uid(value),
        uid => value == uid,
    })
}

fn has_form_of_uid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.chars().all(|c| matches!(c, '0'..='9' | 'a'..='f' | '-'))
}
