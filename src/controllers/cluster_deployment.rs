//! Hibernates ClusterDeployments, on hubs where Hive's own controller for that is turned off.

use std::time::Duration;

use futures::stream::{self, BoxStream, StreamExt};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Context;
use super::driver::{ObjectId, Reconciler, changes};
use super::hibernation::{Hibernator, Job, PASS_TIMEOUT, time_until};
use crate::cluster::remote;
use crate::engine;
use crate::hibernation::phase::Phase;
use crate::hibernation::reason::Reason;
use crate::hibernation::safeguards::Safeguards;
use crate::hibernation::transition::{DRIFT_CHECK, Intent, PassResult, PowerStatus};
use crate::kinds::hibernation_request::{HIBERNATION_REQUEST, HibernationRequestSpec};
use crate::kinds::hive::cluster_deployment::CLUSTER_DEPLOYMENT;
use crate::kinds::hive::cluster_deployment::driving::{self, Action, CLUSTER_SYNC};
use crate::kinds::hive::cluster_deployment::report::{self, Report};
use crate::policy::Resource;

pub(super) struct Deployments(Hibernator);

impl Deployments {
    async fn drive(
        &self,
        deployment: &Value,
        intent: &Intent,
        spec: Value,
        now: Timestamp,
    ) -> Result<Option<PassResult>, kube::Error> {
        let last = report::progress(deployment, now);
        let typed = HibernationRequestSpec::deserialize(&spec).unwrap_or_default();
        if let Some(why) = self.refusal(spec, &typed, now) {
            let message = format!("as a HibernationRequest, it would be refused: {why}");
            let power = PowerStatus::new(Phase::Unknown, Reason::InvalidSpec, message);
            return Ok(Some(last.advance(intent, power, now)));
        }
        let driving::ApiOverride { url, address } = driving::api_override(deployment);
        let job = Job {
            resource: Self::RESOURCE,
            object: deployment,
            target: &typed.target,
            server: remote::Changes { server: url.map(str::to_owned), address, token: None },
            drain_timeout: None,
            kubeconfig: typed.kubeconfig_secret_ref.as_ref(),
            is_kubeconfig_optional: false,
            safeguards: Safeguards {
                discards_local_disks: typed.discard_local_disks,
                ..Safeguards::default()
            },
            held_clusters: &[],
            peers: &[],
        };
        let mut found = self.0.find(&job, now).await;
        self.0.drive(&job, intent, &mut found, &last, &mut Default::default(), now).await
    }

    /// Why our rules would deny a HibernationRequest with this spec, if they would. Hive itself admits
    /// an empty `infraID`, or any text for a region.
    fn refusal(
        &self,
        spec: Value,
        typed: &HibernationRequestSpec,
        now: Timestamp,
    ) -> Option<String> {
        let mut request = json!({
            "apiVersion": HIBERNATION_REQUEST.api_version(),
            "kind": HIBERNATION_REQUEST.kind,
            "metadata": {"name": "stand-in"},
            "spec": spec,
        });
        // Unlike a request, a ClusterDeployment on AWS may do without a Secret.
        if typed.target.aws.is_some() && typed.target.secret().is_none() {
            let aws = json!({"credentialsSecretRef": {"name": "none"}});
            json_patch::merge(&mut request, &json!({"spec": {"target": {"aws": aws}}}));
        }
        engine::revalidate(&request, &self.0.context.config.borrow(), now).1
    }
}

impl Reconciler for Deployments {
    const RESOURCE: Resource = CLUSTER_DEPLOYMENT;
    const CONCURRENCY: u16 = 0;
    const TIMEOUT: Duration = PASS_TIMEOUT;

    fn new(context: &Context) -> Self {
        Self(Hibernator::new(context))
    }

    /// Hive gives each cluster a namespace of its own, so any Secret there may be its.
    fn triggers(&self) -> BoxStream<'static, ObjectId> {
        let pacing = self.0.pacing.clone();
        changes(self.0.context.client.clone(), Resource::SECRET)
            .flat_map(move |secret| stream::iter(pacing.forget_namespace(&secret.namespace)))
            .boxed()
    }

    async fn reconcile(
        &self,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Duration>, kube::Error> {
        let Hibernator { objects, pacing, .. } = &self.0;
        let Some(deployment) = objects.get(&Self::RESOURCE, namespace, name).await? else {
            return Ok(None);
        };
        if let Err(wait) = pacing.begin(&deployment) {
            return Ok(Some(wait));
        }
        let sync = objects.get(&CLUSTER_SYNC, namespace, name).await?;
        let now = Timestamp::now();
        let (report, next_check, outcome) =
            match driving::next_action(&deployment, sync.as_ref(), now) {
                Action::LeaveAlone => return Ok(None),
                Action::PutToSleep(write) => return objects.write(&write).await.map(|_| None),
                Action::Report(report, wait) => (report, wait.unwrap_or(DRIFT_CHECK), None),
                Action::Drive(intent, spec) => {
                    let Some(outcome) = self.drive(&deployment, &intent, spec, now).await? else {
                        return Ok(None);
                    };
                    (Report::of(&outcome.power), outcome.next_check, Some(outcome))
                }
            };
        let mut written = None;
        if let Some(write) = report.write(&deployment, now) {
            written = objects.write(&write).await?;
            if let Some(outcome) = &outcome {
                let (last, said) = report::stated(&deployment);
                self.0.announce(&deployment, outcome, last, said).await;
            }
        }
        let current = written.as_ref().unwrap_or(&deployment);
        // If the timer has run out and no machine was driven, something else holds the sleep back.
        // To wait for that timer would be a busy loop.
        let due = driving::timer(current, now).filter(|due| outcome.is_some() || *due > now);
        Ok(Some(pacing.rest(current, time_until(due).min(next_check))))
    }

    fn forget(&self, namespace: &str, name: &str) {
        self.0.forget(&ObjectId::new(namespace, name));
    }
}
