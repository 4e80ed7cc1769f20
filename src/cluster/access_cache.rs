//! Access that the API server has just granted. Asking costs more than the rest of a review, and a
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

/// A refusal is never kept, so a new permission works at once.
#[derive(Default)]
pub(crate) struct AccessCache(Mutex<HashMap<Access, Vec<Grant>>>);

struct Grant {
    to: [String; 4],
    at: Instant,
}

impl AccessCache {
    fn held(&self) -> MutexGuard<'_, HashMap<Access, Vec<Grant>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn has(&self, user: &User<'_>, access: &Access, now: Instant) -> bool {
        let is_theirs = |grant: &Grant| grant.to == user.identity() && now < grant.at + LIFETIME;
        self.held().get(access).is_some_and(|access_cache| access_cache.iter().any(is_theirs))
    }

    pub(super) fn add(&self, user: &User<'_>, access: &Access, asked_at: Instant) {
        let mut held = self.held();
        if held.len() >= MOST_ACCESSES {
            held.clear();
        }
        let access_cache = held.entry(access.clone()).or_default();
        access_cache.retain(|grant| grant.to != user.identity());
        access_cache.truncate(MOST_USERS_EACH - 1);
        access_cache.reserve_exact(1);
        access_cache.insert(0, Grant { to: user.identity().map(str::to_owned), at: asked_at });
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
        access_cache.add(&admin, &secret("a"), now);
        assert!(access_cache.has(&admin, &secret("a"), now + LIFETIME / 2));
        assert!(!access_cache.has(&admin, &secret("a"), now + LIFETIME));
        assert!(!access_cache.has(&admin, &secret("b"), now));
        for other in [
            r#"{"username": "bob", "groups": ["admins"]}"#,
            r#"{"username": "eve", "groups": ["guests"]}"#,
            r#"{"username": "eve", "groups": ["admins"], "uid": "2"}"#,
            r#"{"username": "eve", "groups": ["admins"], "extra": {"scopes": ["none"]}}"#,
        ] {
            assert!(!access_cache.has(&user(other), &secret("a"), now), "{other}");
        }
    }
}
