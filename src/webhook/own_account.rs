//! Tells the writes of nodegate's own controllers from those of anybody else.

use serde_json::json;
use tokio::sync::OnceCell;
use tokio::time::{Instant, timeout_at};
use tracing::warn;

use super::request::ReviewRequest;
use crate::cluster::client::root_cause;
use crate::cluster::objects::{FIELD_MANAGER, Objects};
use crate::policy::{Json, Resource, trust};

const SELF_REVIEW: Resource = Resource {
    namespaced: false,
    ..Resource::new("authentication.k8s.io", "v1", "SelfSubjectReview", "selfsubjectreviews")
};

pub(super) struct OwnAccount {
    objects: Objects,
    username: OnceCell<String>,
}

impl OwnAccount {
    pub(super) fn new(objects: Objects) -> Self {
        Self { objects, username: OnceCell::new() }
    }

    /// Whether nodegate has sent the request. Outside a cluster it shares its user with a person,
    /// so there the request must also name its field manager.
    pub(super) async fn is_behind(&self, request: &ReviewRequest<'_>, deadline: Instant) -> bool {
        let Some(user) = request.user_info.username.as_deref() else { return false };
        if !trust::is_service_account(user) && request.manager() != FIELD_MANAGER {
            return false;
        }
        match timeout_at(deadline, self.username.get_or_try_init(|| self.ask())).await {
            Ok(Ok(own)) => own == user,
            Ok(Err(error)) => {
                warn!(error = root_cause(&error), "cannot find out nodegate's own account");
                false
            }
            Err(_timeout) => false,
        }
    }

    /// Every user may ask the API server who they are.
    async fn ask(&self) -> Result<String, kube::Error> {
        let question = json!({"apiVersion": SELF_REVIEW.api_version(), "kind": SELF_REVIEW.kind});
        let answer = Box::pin(self.objects.create(&SELF_REVIEW, &question)).await?;
        Ok(answer.text("status.userInfo.username").to_owned())
    }
}
