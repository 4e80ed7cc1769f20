//! The API server's recent answers to access reviews. Asking costs more than the rest of a review, and a
//! GitOps sync asks the same for hundreds of objects.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use super::user::User;
use crate::policy::Access;

/// As long as Kubernetes' own aggregated API servers keep such an answer.
const LIFETIME: Duration = Duration::from_secs(10);
/// Only what is asked often gains from being kept, and each entry takes about a kilobyte.
const MOST_ACCESSES: usize = 256;
const MOST_USERS_EACH: usize = 8;

#[derive(Default)]
pub(crate) struct AccessCache(Mutex<HashMap<Access, Vec<AccessDecision>>>);

struct AccessDecision {
    /// The [`User::identity`] that was asked about.
    to: [String; 4],
    at: Instant,
    is_allowed: bool,
}

impl AccessCache {
    fn held(&self) -> MutexGuard<'_, HashMap<Access, Vec<AccessDecision>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn get(&self, user: &User<'_>, access: &Access, now: Instant) -> Option<bool> {
        let is_theirs = |it: &&AccessDecision| it.to == user.identity() && now < it.at + LIFETIME;
        Some(self.held().get(access)?.iter().find(is_theirs)?.is_allowed)
    }

    pub(super) fn add(&self, user: &User<'_>, access: &Access, is_allowed: bool, at: Instant) {
        let mut held = self.held();
        if held.len() >= MOST_ACCESSES {
            held.clear();
        }
        let answers = held.entry(access.clone()).or_default();
        answers.retain(|answer| answer.to != user.identity());
        answers.truncate(MOST_USERS_EACH - 1);
        answers.reserve_exact(1);
        answers
            .insert(0, AccessDecision { to: user.identity().map(str::to_owned), at, is_allowed });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::Resource;

    #[test]
    fn a_grant_holds_for_the_same_user_groups_and_object_and_not_for_long() {
        let user = |text| serde_json::from_str::<User<'_>>(text).unwrap();
        let admin = user(r#"{"username": "eve", "groups": ["admins"]}"#);
        let secret = |name| Access::to("get", Resource::SECRET, "lab", name);
        let (access_cache, now) = (AccessCache::default(), Instant::now());
        access_cache.add(&admin, &secret("a"), true, now);
        let has = |user, access, at| access_cache.get(user, &access, at) == Some(true);
        assert!(has(&admin, secret("a"), now + LIFETIME / 2));
        assert!(!has(&admin, secret("a"), now + LIFETIME));
        assert!(!has(&admin, secret("b"), now));
        for other in [
            r#"{"username": "bob", "groups": ["admins"]}"#,
            r#"{"username": "eve", "groups": ["guests"]}"#,
            r#"{"username": "eve", "groups": ["admins"], "uid": "2"}"#,
            r#"{"username": "eve", "groups": ["admins"], "extra": {"scopes": ["none"]}}"#,
        ] {
            assert_eq!(access_cache.get(&user(other), &secret("a"), now), None, "{other}");
        }
    }
}
