//! Access that the API server has just granted. Asking costs more than the rest of a review, and a
//! GitOps sync asks the same for hundreds of objects.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use k8s_openapi::api::authentication::v1::UserInfo;
use tokio::time::Instant;

use crate::policy::Access;

/// As long as Kubernetes' own aggregated API servers keep such an answer.
const LIFETIME: Duration = Duration::from_secs(10);
const MOST_ACCESSES: usize = 1024;
const MOST_USERS_EACH: usize = 8;

/// A refusal is never kept, so a new permission works at once.
#[derive(Default)]
pub(crate) struct Grants(Mutex<HashMap<Access, Vec<(UserInfo, Instant)>>>);

impl Grants {
    fn held(&self) -> MutexGuard<'_, HashMap<Access, Vec<(UserInfo, Instant)>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn has(&self, user: &UserInfo, access: &Access, now: Instant) -> bool {
        let is_theirs = |(to, at): &(UserInfo, Instant)| to == user && now < *at + LIFETIME;
        self.held().get(access).is_some_and(|grants| grants.iter().any(is_theirs))
    }

    pub(super) fn add(&self, user: &UserInfo, access: &Access, asked_at: Instant) {
        let mut held = self.held();
        if held.len() >= MOST_ACCESSES {
            held.clear();
        }
        let grants = held.entry(access.clone()).or_default();
        grants.retain(|(to, _)| to != user);
        grants.truncate(MOST_USERS_EACH - 1);
        grants.reserve_exact(1);
        grants.insert(0, (user.clone(), asked_at));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::Resource;

    #[test]
    fn a_grant_holds_for_the_same_user_groups_and_object_and_not_for_long() {
        let user = |group: &str| UserInfo {
            username: Some("eve".into()),
            groups: Some(vec![group.into()]),
            ..UserInfo::default()
        };
        let secret = |name| Access::to("get", Resource::SECRET, "lab", name);
        let (grants, now) = (Grants::default(), Instant::now());
        grants.add(&user("admins"), &secret("a"), now);
        assert!(grants.has(&user("admins"), &secret("a"), now + LIFETIME / 2));
        assert!(!grants.has(&user("admins"), &secret("a"), now + LIFETIME));
        assert!(!grants.has(&user("admins"), &secret("b"), now));
        assert!(!grants.has(&user("guests"), &secret("a"), now));
    }
}
