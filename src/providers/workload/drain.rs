//! Cordoning, evicting and uncordoning.

use std::collections::BTreeSet;

use futures::{StreamExt, stream};
use k8s_openapi::api::authorization::v1::{ResourceAttributes, SelfSubjectAccessReview};
use k8s_openapi::api::core::v1::Pod;
use kube::Api;
use kube::api::{DeleteParams, EvictParams, ListParams, PostParams, Preconditions};
use serde_json::Value;

use super::{Workload, cluster_wide, fault, in_time};
use crate::cluster::objects::has_code;
use crate::hibernation::drain::{self, CORDONED_BY};
use crate::hibernation::machine::{Fault, Machine};
use crate::hibernation::order::Shutdown;
use crate::hibernation::own_node::NODE;
use crate::policy::{Json, Resource, Write};
use crate::providers::ORDERS_AT_ONCE;
use crate::syntax::names;

const POD: Resource = Resource::new("", "v1", "Pod", "pods");
const MUTATING: Resource =
    webhooks("MutatingWebhookConfiguration", "mutatingwebhookconfigurations");
const VALIDATING: Resource =
    webhooks("ValidatingWebhookConfiguration", "validatingwebhookconfigurations");

const fn webhooks(kind: &'static str, plural: &'static str) -> Resource {
    cluster_wide(Resource::new("admissionregistration.k8s.io", "v1", kind, plural))
}

/// What a drain must be allowed to do, in every namespace.
const PERMISSIONS: [Permission; 7] = [
    Permission::to("list", NODE),
    Permission::to("patch", NODE),
    Permission::to("list", POD),
    Permission::to("delete", POD),
    Permission { subresource: Some("eviction"), ..Permission::to("create", POD) },
    Permission::to("list", MUTATING),
    Permission::to("list", VALIDATING),
];

struct Permission {
    verb: &'static str,
    resource: Resource,
    subresource: Option<&'static str>,
}

impl Permission {
    const fn to(verb: &'static str, resource: Resource) -> Self {
        Self { verb, resource, subresource: None }
    }

    fn review(&self) -> SelfSubjectAccessReview {
        let mut review = SelfSubjectAccessReview::default();
        review.spec.resource_attributes = Some(ResourceAttributes {
            verb: Some(self.verb.to_owned()),
            group: Some(self.resource.group.to_owned()),
            resource: Some(self.resource.plural.to_owned()),
            subresource: self.subresource.map(str::to_owned),
            ..ResourceAttributes::default()
        });
        review
    }

    fn describe(&self) -> String {
        let below = self.subresource.map(|name| format!("/{name}")).unwrap_or_default();
        format!("{} {}{below}", self.verb, self.resource.plural)
    }
}

/// How hard pods are asked to leave.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Force {
    /// Not at all. Only the nodes' roles are noted.
    None,
    Evict,
    /// Whatever their disruption budgets say.
    Delete,
}

/// A pod that must leave its node.
struct LeavingPod {
    namespace: String,
    name: String,
    uid: String,
    is_ending: bool,
}

/// A pod that has been asked to leave.
struct AwaitedPod<'a> {
    pod: &'a LeavingPod,
    /// What refused the eviction or the deletion, if anything did.
    held_by: Option<String>,
}

impl AwaitedPod<'_> {
    fn describe(&self) -> String {
        let LeavingPod { namespace, name, .. } = self.pod;
        match &self.held_by {
            Some(cause) => format!("pod {namespace}/{name} ({cause})"),
            None => format!("pod {namespace}/{name}"),
        }
    }
}

impl Workload {
    /// Asks the cluster whether the kubeconfig may do all that a drain does.
    pub(crate) async fn check_may_drain(&self) -> Result<(), Fault> {
        in_time(async {
            let reviews = Api::<SelfSubjectAccessReview>::all(self.client.clone());
            let mut lacking = Vec::new();
            for permission in &PERMISSIONS {
                let answer = reviews.create(&PostParams::default(), &permission.review()).await;
                if !answer.map_err(fault)?.status.is_some_and(|status| status.allowed) {
                    lacking.push(permission.describe());
                }
            }
            if lacking.is_empty() {
                return Ok(());
            }
            Err(Fault::Forbidden(format!("the kubeconfig may not {}", lacking.join(", "))))
        })
        .await
    }

    /// One round. Returns what is still waited for, beginning with the pods that are held back.
    pub(crate) async fn drain(
        &self,
        machines: &[Machine],
        request: &str,
        force: Force,
        shutdown: &mut Shutdown,
    ) -> Result<Vec<String>, Fault> {
        in_time(async {
            let nodes = self.list(&NODE, None).await?;
            shutdown.note_roles(&nodes, machines);
            if force == Force::None {
                return Ok(Vec::new());
            }
            // The pods are listed before any cordon, so that a kubeconfig which may not list them
            // changes nothing.
            let pods = self.pods_to_leave(&drain::nodes_to_empty(&nodes, machines)).await?;
            let cordons = Vec::from_iter(nodes.iter().filter_map(|node| {
                Some(Write::merge(NODE, node, drain::cordon(node, machines, request)?))
            }));
            shutdown.cordoned |=
                nodes.iter().any(|node| node.annotation(CORDONED_BY) == Some(request));
            if !cordons.is_empty() {
                let outcomes = self.write_all(&cordons).await;
                shutdown.cordoned |= outcomes.iter().any(Result::is_ok);
                outcomes.into_iter().collect::<Result<(), _>>()?;
                // A pod may have been placed since the list, so evictions begin in the next round.
                return Ok(vec!["the nodes to be cordoned".to_owned()]);
            }
            let asked = Vec::from_iter(pods.iter().map(|pod| self.ask_to_leave(pod, force)));
            let answers: Vec<_> = stream::iter(asked).buffered(ORDERS_AT_ONCE).collect().await;
            let mut awaited = answers.into_iter().collect::<Result<Vec<_>, _>>()?;
            awaited.sort_by_key(|pod| pod.held_by.is_none());
            Ok(awaited.iter().map(AwaitedPod::describe).collect())
        })
        .await
    }

    /// Tries every node, even if the write to one of them fails.
    pub(crate) async fn uncordon(&self, machines: &[Machine], request: &str) -> Result<(), Fault> {
        in_time(async {
            let nodes = self.list(&NODE, None).await?;
            let writes = Vec::from_iter(nodes.iter().filter_map(|node| {
                Some(Write::merge(NODE, node, drain::uncordon(node, machines, request)?))
            }));
            self.write_all(&writes).await.into_iter().collect()
        })
        .await
    }

    async fn write_all(&self, writes: &[Write]) -> Vec<Result<(), Fault>> {
        let sent = Vec::from_iter(writes.iter().map(|write| self.objects.write(write)));
        let outcomes = stream::iter(sent).buffered(ORDERS_AT_ONCE);
        outcomes.map(|outcome| outcome.map(drop).map_err(fault)).collect().await
    }

    /// The pods that must leave these nodes.
    async fn pods_to_leave(&self, nodes: &BTreeSet<&str>) -> Result<Vec<LeavingPod>, Fault> {
        let mut configurations = Vec::new();
        for resource in &[MUTATING, VALIDATING] {
            configurations.extend(self.list(resource, None).await?);
        }
        let spared = drain::needed_to_uncordon(&configurations);
        let must_leave = |pod: &&Value| {
            nodes.contains(pod.text("spec.nodeName")) && drain::must_leave(pod, &spared)
        };
        let mut pods = Vec::new();
        let mut pages = self.objects.pages(&POD, None, ListParams::default().limit(500));
        while let Some(page) = pages.next().await.map_err(fault)? {
            pods.extend(page.items.iter().filter(must_leave).map(|pod| LeavingPod {
                namespace: pod.namespace().to_owned(),
                name: pod.name().to_owned(),
                uid: pod.uid().to_owned(),
                is_ending: pod.is_being_deleted(),
            }));
        }
        Ok(pods)
    }

    async fn ask_to_leave<'a>(
        &self,
        pod: &'a LeavingPod,
        force: Force,
    ) -> Result<AwaitedPod<'a>, Fault> {
        let LeavingPod { namespace, name, uid, is_ending } = pod;
        let pods = Api::<Pod>::namespaced(self.client.clone(), namespace);
        // A StatefulSet's next pod has the same name, and may be on a node that stays awake.
        let same = DeleteParams::default()
            .preconditions(Preconditions { uid: Some(uid.clone()), resource_version: None });
        let outcome = match force {
            _ if *is_ending => Ok(()),
            Force::Delete => pods.delete(name, &same).await.map(drop),
            _ => {
                let eviction = EvictParams { delete_options: Some(same), ..EvictParams::default() };
                pods.evict(name, &eviction).await.map(drop)
            }
        };
        let held_by = match outcome {
            Ok(()) => None,
            Err(error) if has_code(&error, 404) || has_code(&error, 409) => None,
            Err(kube::Error::Api(status)) if status.code != 401 => Some(refuser(&status)),
            Err(error) => return Err(fault(error)),
        };
        Ok(AwaitedPod { pod, held_by })
    }
}

/// What has refused to let a pod go. Of the server's words, only a budget's name is passed on.
fn refuser(status: &kube::core::Status) -> String {
    let causes = status.details.iter().flat_map(|details| &details.causes);
    // Kubernetes names the budget nowhere but in this sentence.
    let mut budgets = causes.filter_map(|cause| {
        cause.message.strip_prefix("The disruption budget ")?.split(' ').next()
    });
    match budgets.find(|name| names::is_subdomain(name)) {
        Some(budget) => format!("PodDisruptionBudget {budget}"),
        None => format!("refused with status {}", status.code),
    }
}
