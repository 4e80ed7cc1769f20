//! Keeping Cluster API from replacing the machines that are asleep.
//!
//! What is to be undone is recorded on the objects, so it outlasts the request.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::HELD_BY;
use crate::apis::identity::SKIP_REMEDIATION;
use crate::apis::{ApiVersion, cluster_api};
use crate::cluster::objects::{Objects, has_code};
use crate::hibernation::machine::Fault;
use crate::hibernation::membership::UNDO_ON_RESUME;
use crate::kinds::hibernation_request::spec::Target;
use crate::policy::{Json, Resource, Write};

const MOST_TRIES: usize = 5;

/// Holds and releases Clusters for one HibernationRequest.
pub(crate) struct ClusterHolder<'a> {
    pub objects: &'a Objects,
    pub namespace: &'a str,
    pub request: &'a str,
    /// Only this one may be used, because the author's access was checked for no other objects.
    pub suspension: Suspension,
}

/// A Cluster or a Machine, with the version in which it was read.
struct Suspendable {
    resource: Resource,
    object: Value,
}

impl ClusterHolder<'_> {
    /// To be called before any machine is stopped.
    pub(crate) async fn hold(&self, cluster: &str) -> Result<(), Fault> {
        let missing = || Fault::Refused(format!("Cluster {cluster} does not exist"));
        let found = self.cluster(cluster).await?.ok_or_else(missing)?;
        let held = match self.suspension {
            Suspension::Pause => vec![found],
            Suspension::SkipRemediation => self.machines(cluster).await?,
        };
        self.patch(held, |object| self.suspension.hold(object, self.request)).await
    }

    /// Removes this request from the holders, and with it any that is not among `live_requests`.
    pub(crate) async fn release(
        &self,
        cluster: &str,
        live_requests: &[String],
    ) -> Result<(), Fault> {
        let stays = |name: &str| name != self.request && live_requests.iter().any(|n| n == name);
        let held = match self.suspension {
            Suspension::Pause => Vec::from_iter(self.cluster(cluster).await?),
            Suspension::SkipRemediation => self.machines(cluster).await?,
        };
        self.patch(held, |object| self.suspension.release(object, stays)).await
    }

    async fn cluster(&self, name: &str) -> Result<Option<Suspendable>, Fault> {
        for resource in cluster_api::VERSIONS.map(cluster_api::cluster) {
            if let Some(cluster) = self.objects.get(&resource, self.namespace, name).await? {
                return Ok(Some(Suspendable { resource, object: cluster }));
            }
        }
        Ok(None)
    }

    async fn machines(&self, cluster: &str) -> Result<Vec<Suspendable>, Fault> {
        for resource in cluster_api::VERSIONS.map(cluster_api::machine) {
            if let Some(all) = self.objects.list(&resource, Some(self.namespace)).await? {
                let members = all.into_iter().filter(|m| m.text("spec.clusterName") == cluster);
                return Ok(members.map(|object| Suspendable { resource, object }).collect());
            }
        }
        Ok(Vec::new())
    }

    async fn patch(
        &self,
        objects: Vec<Suspendable>,
        patch_for: impl Fn(&Value) -> Option<Value>,
    ) -> Result<(), Fault> {
        for Suspendable { resource, object } in objects {
            self.patch_one(resource, object, &patch_for).await?;
        }
        Ok(())
    }

    /// Cluster API writes a Cluster as soon as it is unpaused, so a conflict is tried again at once.
    async fn patch_one(
        &self,
        resource: Resource,
        mut object: Value,
        patch_for: &impl Fn(&Value) -> Option<Value>,
    ) -> Result<(), Fault> {
        let mut tries = 1;
        while let Some(patch) = patch_for(&object) {
            match self.objects.write(&Write::merge(resource, &object, patch)).await {
                Err(error) if has_code(&error, 409) && tries < MOST_TRIES => tries += 1,
                written => return Ok(written.map(drop)?),
            }
            let Some(fresh) = self.objects.get(&resource, self.namespace, object.name()).await?
            else {
                break;
            };
            object = fresh;
        }
        Ok(())
    }
}

/// How Cluster API is kept from replacing machines.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Suspension {
    /// The Cluster is paused.
    Pause,
    /// Each Machine is annotated, so that health checks skip it.
    SkipRemediation,
}

impl Suspension {
    /// Pausing a bare-metal Cluster would pause its hosts too, and they would not power off.
    pub(crate) fn of(target: &Target) -> Self {
        if target.bare_metal().is_some() { Self::SkipRemediation } else { Self::Pause }
    }

    /// What it is set on, in the newest version.
    pub(crate) fn resource(self) -> Resource {
        match self {
            Self::Pause => cluster_api::cluster(ApiVersion::V1Beta2),
            Self::SkipRemediation => cluster_api::machine(ApiVersion::V1Beta2),
        }
    }

    /// The name of the Cluster that an object of [`Self::resource`] is, or belongs to.
    pub(crate) fn cluster_of(self, object: &Value) -> &str {
        match self {
            Self::Pause => object.name(),
            Self::SkipRemediation => object.text("spec.clusterName"),
        }
    }

    pub(crate) fn is_held_by(self, object: &Value, request: &str) -> bool {
        self.hold(object, request).is_none()
    }

    /// The merge patch, if `object` needs one.
    fn hold(self, object: &Value, request: &str) -> Option<Value> {
        let mut holders = holders(object);
        let is_new = holders.insert(request);
        let mut patch = json!({"metadata": {"annotations": {HELD_BY: joined(holders)}}});
        if self.is_set(object) {
            return is_new.then_some(patch);
        }
        json_patch::merge(&mut patch, &self.setting());
        Some(patch)
    }

    /// The merge patch that leaves only the holders that stay, if `object` needs one.
    fn release(self, object: &Value, stays: impl Fn(&str) -> bool) -> Option<Value> {
        let (staying, leaving): (BTreeSet<_>, BTreeSet<_>) =
            holders(object).into_iter().partition(|holder| stays(holder));
        let is_undone = staying.is_empty() && object.annotation(UNDO_ON_RESUME).is_some();
        if is_undone {
            return Some(self.undoing());
        }
        (!leaving.is_empty())
            .then(|| json!({"metadata": {"annotations": {HELD_BY: joined(staying)}}}))
    }

    fn is_set(self, object: &Value) -> bool {
        match self {
            Self::Pause => object.flag("spec.paused"),
            Self::SkipRemediation => object.annotation(SKIP_REMEDIATION).is_some(),
        }
    }

    /// The merge patch that sets the suspension, and records that nodegate did.
    fn setting(self) -> Value {
        match self {
            Self::Pause => json!({
                "metadata": {"annotations": {UNDO_ON_RESUME: "spec.paused"}},
                "spec": {"paused": true},
            }),
            Self::SkipRemediation => json!({
                "metadata": {"annotations": {UNDO_ON_RESUME: SKIP_REMEDIATION, SKIP_REMEDIATION: ""}},
            }),
        }
    }

    /// The merge patch that removes the suspension, its record and the list of holders.
    fn undoing(self) -> Value {
        match self {
            Self::Pause => json!({
                "metadata": {"annotations": {HELD_BY: null, UNDO_ON_RESUME: null}},
                "spec": {"paused": null},
            }),
            Self::SkipRemediation => json!({
                "metadata": {"annotations": {HELD_BY: null, UNDO_ON_RESUME: null, SKIP_REMEDIATION: null}},
            }),
        }
    }
}

fn holders(object: &Value) -> BTreeSet<&str> {
    let names = object.annotation(HELD_BY).unwrap_or_default().split(',');
    names.filter(|name| !name.is_empty()).collect()
}

fn joined(holders: BTreeSet<&str>) -> Option<String> {
    (!holders.is_empty()).then(|| Vec::from_iter(holders).join(","))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn apply(object: &mut Value, patch: impl Fn(&Value) -> Option<Value>) {
        let first = patch(object).unwrap();
        json_patch::merge(object, &first);
        assert_eq!(patch(object), None, "a second pass writes nothing");
    }

    #[test]
    fn the_last_holder_undoes_only_what_nodegate_set() {
        let plain = json!({"metadata": {"annotations": {}}, "spec": {}});
        let suspended =
            json!({"metadata": {"annotations": {SKIP_REMEDIATION: "x"}}, "spec": {"paused": true}});
        for suspension in [Suspension::Pause, Suspension::SkipRemediation] {
            for original in [&plain, &suspended] {
                let mut object = original.clone();
                assert_eq!(suspension.release(&object, |_| false), None);
                for request in ["dev", "gone", "dev-2"] {
                    apply(&mut object, |object| suspension.hold(object, request));
                }
                apply(&mut object, |object| suspension.release(object, |name| name == "dev-2"));
                assert!(suspension.is_set(&object));
                assert_eq!(object.annotation(HELD_BY), Some("dev-2"));
                apply(&mut object, |object| suspension.release(object, |_| false));
                assert_eq!(&object, original);
            }
        }
    }

    #[test]
    fn stored_brakes_are_released_by_their_last_holder() {
        let [mut cluster, mut machine] = ["cluster", "machine"].map(crate::compatibility::stored);
        apply(&mut cluster, |cluster| Suspension::Pause.release(cluster, |name| name == "west"));
        assert!(cluster.flag("spec.paused"));
        apply(&mut cluster, |cluster| Suspension::Pause.release(cluster, |_| false));
        assert_eq!(cluster["spec"], json!({}));
        apply(&mut machine, |machine| Suspension::SkipRemediation.release(machine, |_| false));
        assert_eq!(machine["metadata"]["annotations"], json!({}));
    }
}
