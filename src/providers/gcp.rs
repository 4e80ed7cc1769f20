//! Google Cloud: the Compute Engine instances of one cluster, in every zone of its project.

mod replies;
mod service_account;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use hyper::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::Mutex;
use url::Url;

use self::replies::{ComputeInstance, InstanceList, ListEntry, ZoneOperation};
use self::service_account::KeyFile;
use super::api::{Call, CloudApi, Expiring, ListPage, Reply, Temporary, https, pages, url};
use super::operations::{OperationState, Operations};
use super::own_identity::Environment;
use super::{Actuator, Login, order_each};
use crate::apis::identity::MachineIdentity;
use crate::hibernation::machine::{Fault, Machine, Refusal, State};
use crate::kinds::hibernation_request::cloud::gcp as spec;
use crate::policy::Json;

const SCOPE: &str = "https://www.googleapis.com/auth/compute";
/// Instances come with their user data, so a full page of 500 could be too large a reply.
const PAGE_SIZE: &str = "50";

pub(super) struct Gcp {
    api: Arc<CloudApi>,
    target: spec::Gcp,
    labels: ClusterLabels,
    token_source: TokenSource,
    token_url: Url,
    token: Expiring<String>,
    project_id: String,
    project: Url,
    operations: Operations,
    /// The zones that held machines when every zone last answered.
    zones: Mutex<BTreeSet<String>>,
}

enum TokenSource {
    Secret(KeyFile),
    Own(Environment),
}

/// Where an instance is. It is the machine's handle.
#[derive(Default, Deserialize, Serialize)]
struct InstanceId {
    zone: String,
    name: String,
}

impl Gcp {
    pub(super) fn new(
        target: &spec::Gcp,
        login: &Login,
        own: Environment,
        endpoint: Option<Url>,
    ) -> Result<Self, Fault> {
        let (project_id, token_source) = match login {
            Login::Secret(secret) => {
                let key_file = KeyFile::read(secret)?;
                (key_file.project_id.clone(), TokenSource::Secret(key_file))
            }
            Login::Own { account } => (account.clone(), TokenSource::Own(own)),
        };
        let compute = https("compute.googleapis.com", endpoint.as_ref())?;
        Ok(Self {
            api: Arc::new(CloudApi::new(diagnose)),
            target: target.clone(),
            labels: ClusterLabels::of(&target.infra_id),
            token_source,
            token_url: url(&https("oauth2.googleapis.com", endpoint.as_ref())?, &["token"], &[]),
            token: Expiring::new(),
            project: url(&compute, &["compute", "v1", "projects", &project_id], &[]),
            project_id,
            zones: Mutex::default(),
            operations: Operations::default(),
        })
    }

    async fn log_in(&self) -> Result<Temporary<String>, Fault> {
        match &self.token_source {
            TokenSource::Secret(key_file) => key_file.log_in(&self.api, &self.token_url).await,
            TokenSource::Own(environment) => environment.google(SCOPE).await,
        }
    }

    async fn send(&self, call: Call) -> Result<Reply, Fault> {
        let token = self.token.get(self.log_in()).await?;
        self.api.send(call.bearer(&token)).await
    }

    async fn page(&self, token: Option<String>) -> Result<ListPage<ListEntry>, Fault> {
        let filter = self.labels.filter();
        let mut query = vec![
            ("filter", filter.as_str()),
            ("maxResults", PAGE_SIZE),
            ("returnPartialSuccess", "true"),
        ];
        query.extend(token.as_deref().map(|token| ("pageToken", token)));
        let list = url(&self.project, &["aggregated", "instances"], &query);
        let mut page: InstanceList = self.send(Call::get(list)).await?.parse()?;
        Ok(ListPage { cursor: page.next_page_token.take(), items: page.into_entries() })
    }

    async fn list_machines(&self) -> Result<Vec<Machine>, Fault> {
        let mut instances = Vec::new();
        let mut unreachable = BTreeSet::new();
        for entry in pages(|token| self.page(token)).await? {
            match entry {
                ListEntry::Instance(instance) => instances.push(*instance),
                ListEntry::UnreachableZone(zone) => _ = unreachable.insert(zone),
            }
        }
        instances.retain(|instance| self.is_of_cluster(instance));
        let mut namesakes: BTreeMap<&str, usize> = BTreeMap::new();
        for instance in &instances {
            *namesakes.entry(&instance.name).or_default() += 1;
        }
        let mut machines = Vec::new();
        for instance in &instances {
            let mut machine = self.machine(instance);
            // A name is unique only in its zone.
            if namesakes.get(instance.name.as_str()).is_some_and(|&count| count > 1) {
                machine.name = format!("{}/{}", instance.zone(), instance.name);
            }
            machines.push(machine);
        }
        machines.extend(self.stand_ins(unreachable, &instances).await);
        Ok(machines)
    }

    fn is_of_cluster(&self, instance: &ComputeInstance) -> bool {
        let is_named_after_it = instance.name.starts_with(&format!("{}-", self.target.infra_id));
        instance.is_labelled_owned(&self.labels.cluster_api)
            || (instance.is_labelled_owned(&self.labels.openshift) && is_named_after_it)
    }

    /// A stand-in for each zone that does not answer and may hold machines of ours. It keeps the
    /// cluster from being half put to sleep, and lets the machines in other zones start.
    async fn stand_ins(
        &self,
        unreachable: BTreeSet<String>,
        listed: &[ComputeInstance],
    ) -> Vec<Machine> {
        let mut known_zones = self.zones.lock().await;
        if unreachable.is_empty() {
            *known_zones = listed.iter().map(|instance| instance.zone().to_owned()).collect();
            return Vec::new();
        }
        let regions = BTreeSet::from_iter(listed.iter().map(|instance| region_of(instance.zone())));
        let may_hold_machines = |zone: &String| {
            if known_zones.is_empty() {
                // No list has been complete yet, so the region is all that there is to go by.
                regions.is_empty() || regions.contains(region_of(zone))
            } else {
                known_zones.contains(zone)
            }
        };
        let why = Some("Google Cloud cannot list it".to_owned());
        let stand_in = |zone| Machine {
            name: format!("zone {zone}"),
            provider_state: "UNREACHABLE".to_owned(),
            trouble: why.clone(),
            unstoppable: why.clone(),
            ..Machine::default()
        };
        unreachable.into_iter().filter(may_hold_machines).map(stand_in).collect()
    }

    fn machine(&self, instance: &ComputeInstance) -> Machine {
        let name = &instance.name;
        let zone = instance.zone();
        let state = match instance.status.as_str() {
            "RUNNING" => State::Running,
            "TERMINATED" | "STOPPED" | "SUSPENDED" => State::Stopped,
            "PENDING" | "PROVISIONING" | "STAGING" | "PENDING_STOP" | "STOPPING" | "SUSPENDING"
            | "DEPROVISIONING" | "REPAIRING" => State::InTransit,
            _ => State::Unknown,
        };
        let domain = format!("c.{}.internal", self.project_id);
        let mut host_names =
            vec![name.clone(), format!("{name}.{domain}"), format!("{name}.{zone}.{domain}")];
        host_names.extend(instance.hostname.clone());
        let obstacle = self.obstacle(instance).filter(|_| state != State::Stopped);
        Machine {
            name: name.clone(),
            state,
            provider_state: instance.status.clone(),
            trouble: None,
            unstoppable: obstacle.map(str::to_owned),
            identity: MachineIdentity::in_cloud(
                &format!("gce://{}/{zone}/{name}", self.project_id),
                host_names,
                instance.addresses(),
            ),
            handle: json!(InstanceId { zone: zone.to_owned(), name: name.clone() }),
            ..Machine::default()
        }
    }

    fn obstacle(&self, instance: &ComputeInstance) -> Option<&'static str> {
        if instance.is_in_managed_group() {
            Some("belongs to a managed instance group, which would recreate it")
        } else if instance.has_local_ssd() && self.target.discard_local_ssd.is_none() {
            Some("has a local SSD: set discardLocalSsd to say whether its contents may be lost")
        } else {
            None
        }
    }

    async fn poll(&self, operation: Url) -> Result<OperationState, Fault> {
        let operation: ZoneOperation = self.send(Call::get(operation)).await?.parse()?;
        Ok(match (operation.status.as_str(), operation.error.errors.first()) {
            ("DONE", Some(error)) => OperationState::failed(&error.code),
            ("DONE", None) => OperationState::Done,
            _ => OperationState::Underway,
        })
    }

    async fn order(
        &self,
        machine: &Machine,
        verb: &str,
        query: Option<(&str, &str)>,
    ) -> Result<(), Fault> {
        let instance = InstanceId::deserialize(&machine.handle).unwrap_or_default();
        let zone = url(&self.project, &["zones", &instance.zone], &[]);
        let order = url(&zone, &["instances", &instance.name, verb], query.as_slice());
        let reply = self.send(Call::post(order)).await?;
        if reply.status != StatusCode::NOT_MODIFIED {
            let operation: ZoneOperation = reply.parse()?;
            self.operations.begin(machine, url(&zone, &["operations", &operation.name], &[])).await;
        }
        Ok(())
    }
}

impl Actuator for Gcp {
    fn machines(&self) -> BoxFuture<'_, Result<Vec<Machine>, Fault>> {
        self.operations.follow(|operation| self.poll(operation), self.list_machines()).boxed()
    }

    fn stop<'a>(&'a self, machines: &'a [Machine]) -> BoxFuture<'a, Vec<Refusal>> {
        let flag = |discard| ("discardLocalSsd", if discard { "true" } else { "false" });
        let query = self.target.discard_local_ssd.map(flag);
        order_each(machines, move |machine| self.order(machine, "stop", query)).boxed()
    }

    fn start<'a>(&'a self, machines: &'a [Machine]) -> BoxFuture<'a, Vec<Refusal>> {
        order_each(machines, |machine| {
            let verb = if machine.provider_state == "SUSPENDED" { "resume" } else { "start" };
            self.order(machine, verb, None)
        })
        .boxed()
    }
}

/// The labels by which each installer marks a cluster's instances.
struct ClusterLabels {
    openshift: String,
    cluster_api: String,
}

impl ClusterLabels {
    fn of(infra_id: &str) -> Self {
        // The labels go into a filter, where any other character could change its meaning.
        let plain = infra_id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        Self {
            openshift: format!("kubernetes-io-cluster-{plain}"),
            cluster_api: format!("capg-cluster-{plain}"),
        }
    }

    /// Selects the instances that have either label.
    fn filter(&self) -> String {
        let Self { openshift, cluster_api } = self;
        format!(r#"(labels.{openshift} = "owned") OR (labels.{cluster_api} = "owned")"#)
    }
}

/// Zone `europe-west1-b` is in region `europe-west1`.
fn region_of(zone: &str) -> &str {
    zone.rsplit_once('-').map_or("", |(region, _)| region)
}

fn diagnose(reply: &Reply) -> Option<Fault> {
    let body = reply.json().unwrap_or_default();
    // The token endpoint's `error` is a plain string.
    let error = body.list("error.errors").first();
    let reason = error.map_or(body.text("error"), |error| error.text("reason"));
    let message = reply.summary("Google Cloud", reason);
    match (reply.status.as_u16(), reason) {
        // The instance is in that state already.
        (304, _) => None,
        (403, "rateLimitExceeded" | "userRateLimitExceeded") => Some(Fault::Unavailable(message)),
        _ => Some(reply.fault(message)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_infra_id_is_no_pattern() {
        assert_eq!(ClusterLabels::of("dev-2").openshift, "kubernetes-io-cluster-dev-2");
        assert_eq!(ClusterLabels::of("dev-2").cluster_api, "capg-cluster-dev-2");
        assert_eq!(ClusterLabels::of("a*) OR").cluster_api, "capg-cluster-a___OR");
    }
}
