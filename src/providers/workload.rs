//! The cluster that runs on the machines: how far it has woken, and the help that it needs.

pub(crate) mod drain;

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::certificates::v1::CertificateSigningRequest;
use kube::api::PostParams;
use kube::{Api, Client};
use serde_json::{Value, json};

use crate::apis::event::Event;
use crate::cluster::objects::{Objects, has_code};
use crate::cluster::remote;
use crate::hibernation::certificate_request::{self, ClusterState};
use crate::hibernation::health::{self, Readiness};
use crate::hibernation::machine::{Fault, Health, Machine};
use crate::hibernation::own_node::NODE;
use crate::hibernation::spot;
use crate::policy::{Json, Resource, Verb, Write, redact};

/// For one look at the cluster, or one round of help.
const TIME_LIMIT: Duration = Duration::from_secs(20);

const LEASE: Resource =
    Resource::new("coordination.k8s.io", "v1", "Lease", "leases").without_status();
const SIGNING_REQUEST: Resource = cluster_wide(Resource::new(
    "certificates.k8s.io",
    "v1",
    "CertificateSigningRequest",
    "certificatesigningrequests",
));
const OPERATOR: Resource =
    cluster_wide(Resource::new("config.openshift.io", "v1", "ClusterOperator", "clusteroperators"));
const MACHINE: Resource = Resource::new("machine.openshift.io", "v1beta1", "Machine", "machines");

const fn cluster_wide(resource: Resource) -> Resource {
    Resource { namespaced: false, ..resource }
}

/// In every call, `since` is the start of the resume and `machines` are all of the target's.
pub(crate) struct Workload {
    client: Client,
    objects: Objects,
    awaited_nodes: AwaitedNodes,
}

/// The nodes that must be ready before a resume is over.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum AwaitedNodes {
    All,
    /// Only those on the target's machines.
    OfTarget,
}

/// What a round of help has done. If the round runs out of time, this is what it did until then.
#[derive(Default)]
pub(crate) struct Assistance {
    pub events: Vec<Event>,
    pub first_fault: Option<Fault>,
}

impl Workload {
    pub(crate) fn connect(
        kubeconfig: &str,
        changes: &remote::Changes,
        awaited_nodes: AwaitedNodes,
    ) -> Result<Self, Fault> {
        let client = remote::connect_with(kubeconfig.as_bytes(), changes)
            .map_err(|error| Fault::Credentials(error.to_string()))?;
        Ok(Self { objects: Objects::new(client.clone()), client, awaited_nodes })
    }

    /// False only if the server refuses the credentials, or lets them see nothing.
    pub(crate) async fn is_admitted(&self) -> bool {
        let one = kube::api::ListParams::default().limit(1);
        let answer =
            in_time(async { self.objects.page(&NODE, None, &one).await.map_err(fault) }).await;
        !matches!(answer, Err(Fault::Credentials(_) | Fault::Forbidden(_)))
    }

    pub(crate) async fn health(
        &self,
        since: Timestamp,
        machines: &[Machine],
    ) -> Result<Health, Fault> {
        in_time(async {
            let nodes = self.nodes(since, machines).await?;
            Ok(health::health(nodes, self.list_if_served(&OPERATOR).await?.as_deref()))
        })
        .await
    }

    /// Approves kubelets' certificate requests, and has lost spot instances replaced if asked to.
    /// After a failure with one object, it goes on with the others.
    pub(crate) async fn assist(
        &self,
        since: Timestamp,
        machines: &[Machine],
        replace_spot: bool,
    ) -> Assistance {
        let mut report = Assistance::default();
        let outcome = in_time(async {
            let openshift = self.list_if_served(&MACHINE).await?.unwrap_or_default();
            if replace_spot {
                for machine in spot::lost(&openshift, machines, since) {
                    let note = format!("Deleted Machine {} for its set to replace", machine.name());
                    report.add(self.delete(machine).await, "SpotMachineDeleted", note);
                }
            }
            let mut requests = self.list(&SIGNING_REQUEST, None).await?;
            requests.retain(|request| certificate_request::is_open(request, since));
            if !requests.is_empty() {
                let nodes = &self.nodes(since, machines).await?;
                let evidence = ClusterState { since, nodes, openshift: &openshift, machines };
                self.approve_proven(&requests, &evidence, &mut report).await;
            }
            Ok(())
        })
        .await;
        Assistance { first_fault: report.first_fault.or(outcome.err()), ..report }
    }

    async fn nodes(&self, since: Timestamp, machines: &[Machine]) -> Result<Readiness, Fault> {
        let mut nodes = self.list(&NODE, None).await?;
        if self.awaited_nodes == AwaitedNodes::OfTarget {
            nodes.retain(|node| !health::is_elsewhere(node, machines));
        }
        let leases = self.list(&LEASE, Some("kube-node-lease")).await?;
        Ok(health::readiness(&nodes, &leases, machines, since))
    }

    async fn approve_proven(
        &self,
        requests: &[Value],
        evidence: &ClusterState<'_>,
        report: &mut Assistance,
    ) {
        for request in requests {
            let name = request.name();
            match certificate_request::judge(request, evidence) {
                Ok(node) => {
                    let note = format!("Approved certificate request {name} of node {node}");
                    report.add(self.approve(request).await, "CertificateApproved", note);
                }
                Err(doubt) => tracing::info!(name, %doubt, "left a certificate request pending"),
            }
        }
    }

    /// The request's `resourceVersion` goes along, so only what was judged can be approved.
    async fn approve(&self, request: &Value) -> kube::Result<()> {
        let mut conditions = request.list("status.conditions").to_vec();
        conditions.push(json!({
            "type": "Approved",
            "status": "True",
            "reason": "NodegateResume",
            "message": "Approved by nodegate for a node that woke from hibernation",
        }));
        let mut approved = request.clone();
        json_patch::merge(&mut approved, &json!({"status": {"conditions": conditions}}));
        let api = Api::<CertificateSigningRequest>::all(self.client.clone());
        api.replace_subresource("approval", request.name(), &PostParams::default(), &approved)
            .await
            .map(drop)
    }

    async fn delete(&self, machine: &Value) -> kube::Result<()> {
        // A node whose instance is gone can never be drained.
        let body = json!({"metadata": {
            "name": machine.name(),
            "namespace": machine.namespace(),
            "resourceVersion": machine.text("metadata.resourceVersion"),
            "annotations": {"machine.openshift.io/exclude-node-draining": "true"},
        }});
        let annotate = Write { verb: Verb::Merge, resource: MACHINE, body };
        if let Some(body) = self.objects.write(&annotate).await? {
            self.objects.write(&Write { verb: Verb::Delete, resource: MACHINE, body }).await?;
        }
        Ok(())
    }

    async fn list(
        &self,
        resource: &Resource,
        namespace: Option<&str>,
    ) -> Result<Vec<Value>, Fault> {
        let listed = self.objects.list(resource, namespace).await.map_err(fault)?;
        listed
            .ok_or_else(|| Fault::Refused(format!("the Kubernetes API does not serve {resource}")))
    }

    /// Asks discovery first. Without the permission to list it, a resource that is not served would
    /// be answered with 403 rather than 404.
    async fn list_if_served(&self, resource: &Resource) -> Result<Option<Vec<Value>>, Fault> {
        match self.client.list_api_group_resources(&resource.api_version()).await {
            Ok(group) if group.resources.iter().any(|it| it.name == resource.plural) => {
                self.objects.list(resource, None).await.map_err(fault)
            }
            Err(error) if !has_code(&error, 404) => Err(fault(error)),
            _ => Ok(None),
        }
    }
}

impl Assistance {
    fn add(&mut self, outcome: kube::Result<()>, reason: &str, note: String) {
        match outcome {
            Ok(()) => {
                self.events.push(Event { reason: reason.to_owned(), note, is_warning: false })
            }
            // Someone else was quicker; the next round judges what they left.
            Err(error) if has_code(&error, 404) || has_code(&error, 409) => {}
            Err(error) => _ = self.first_fault.get_or_insert(fault(error)),
        }
    }
}

/// A user chose this server, so its messages are not passed on. The exception is a 403, whose
/// message names the permission that is missing.
fn fault(mut error: kube::Error) -> Fault {
    if let kube::Error::Api(status) = &mut error {
        status.message = match status.reason.as_str() {
            "Forbidden" => redact(&status.message).chars().take(400).collect(),
            _ => format!("the Kubernetes API answered with status {}", status.code),
        };
    }
    error.into()
}

async fn in_time<T>(work: impl Future<Output = Result<T, Fault>>) -> Result<T, Fault> {
    let too_slow = |_| Fault::Unavailable("the Kubernetes API does not answer in time".to_owned());
    tokio::time::timeout(TIME_LIMIT, work).await.map_err(too_slow)?
}
