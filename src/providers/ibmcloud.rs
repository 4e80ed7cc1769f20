//! IBM Cloud: the VPC instances of one cluster, in one region.

mod replies;

use std::collections::BTreeSet;

use futures::FutureExt;
use futures::future::BoxFuture;
use serde_json::json;
use url::Url;

use self::replies::{InstanceCollection, VpcInstance};
use super::api::{Call, CloudApi, Expiring, ListPage, Reply, https, no_list, pages, url};
use super::{Actuator, Credentials, order_each};
use crate::apis::identity::MachineIdentity;
use crate::hibernation::machine::{Fault, Machine, Refusal, State};
use crate::kinds::hibernation_request::cloud::ibmcloud as spec;
use crate::policy::Json;

const SECRET_KEY: &str = "ibmcloud_api_key";
const VERSION: [(&str, &str); 2] = [("version", "2023-08-08"), ("generation", "2")];

pub(super) struct IbmCloud {
    api: CloudApi,
    infra_id: String,
    login: Call,
    token: Expiring<String>,
    instances: Url,
}

impl IbmCloud {
    pub(super) fn new(
        target: &spec::IbmCloud,
        credentials: &Credentials,
        endpoint: Option<Url>,
    ) -> Result<Self, Fault> {
        let iam = https("iam.cloud.ibm.com", endpoint.as_ref())?;
        let login = Call::post(url(&iam, &["identity", "token"], &[])).form(&[
            ("grant_type", "urn:ibm:params:oauth:grant-type:apikey"),
            ("apikey", credentials.require(SECRET_KEY)?),
            ("response_type", "cloud_iam"),
        ]);
        let region = https(&format!("{}.iaas.cloud.ibm.com", target.region), endpoint.as_ref())?;
        Ok(Self {
            api: CloudApi::new(diagnose),
            infra_id: target.infra_id.clone(),
            login: login.header("accept", "application/json"),
            token: Expiring::new(),
            instances: url(&region, &["v1", "instances"], &VERSION),
        })
    }

    async fn send(&self, call: Call) -> Result<Reply, Fault> {
        let token = self.token.get(self.api.log_in(self.login.clone())).await?;
        self.api.send(call.bearer(&token)).await
    }

    async fn page(&self, start: Option<String>) -> Result<ListPage<VpcInstance>, Fault> {
        let mut query = vec![("limit", "100")];
        query.extend(start.as_deref().map(|start| ("start", start)));
        let page: InstanceCollection =
            self.send(Call::get(url(&self.instances, &[], &query))).await?.parse()?;
        let start_of = |link: &str| {
            let link = Url::parse(link).ok()?;
            link.query_pairs().find(|(key, _)| key == "start").map(|(_, start)| start.into_owned())
        };
        let broken = || Fault::Refused("IBM Cloud's link to the next page has no start".to_owned());
        let next = page.next.href.map(|link| start_of(&link).ok_or_else(broken));
        Ok(ListPage { items: page.instances.ok_or_else(no_list)?, cursor: next.transpose()? })
    }

    async fn list_machines(&self) -> Result<Vec<Machine>, Fault> {
        let instances = pages(|start| self.page(start)).await?;
        Ok(of_cluster(&self.infra_id, &instances).map(machine).collect())
    }

    async fn order(&self, machine: &Machine, action: &str) -> Result<(), Fault> {
        let actions = url(&self.instances, &[machine.handle.text("id"), "actions"], &[]);
        self.send(Call::post(actions).json(&json!({"type": action}))).await.map(drop)
    }
}

impl Actuator for IbmCloud {
    fn machines(&self) -> BoxFuture<'_, Result<Vec<Machine>, Fault>> {
        self.list_machines().boxed()
    }

    fn stop<'a>(&'a self, machines: &'a [Machine]) -> BoxFuture<'a, Vec<Refusal>> {
        order_each(machines, |machine| self.order(machine, "stop")).boxed()
    }

    fn start<'a>(&'a self, machines: &'a [Machine]) -> BoxFuture<'a, Vec<Refusal>> {
        order_each(machines, async |machine: &Machine| match self.order(machine, "start").await {
            // A failed instance that refuses to start is stopped, so that the next pass can start it.
            Err(Fault::Refused(_)) if machine.provider_state == "failed" => {
                self.order(machine, "stop").await
            }
            outcome => outcome,
        })
        .boxed()
    }
}

/// The instances that belong to the cluster.
///
/// The list shows no tags, and a name proves little: `dev-2-master-0` and `dev-database` both start
/// with `dev-`. So the VPC or the resource group must be named after the cluster too, and the
/// instance must not be named after another cluster with a longer infraID.
fn of_cluster<'a>(
    infra_id: &'a str,
    all: &'a [VpcInstance],
) -> impl Iterator<Item = &'a VpcInstance> {
    // Each cluster has instances called INFRAID-master-N.
    let infra_id_of = |master: &'a VpcInstance| Some(master.name.rsplit_once("-master-")?.0);
    let known_infra_ids: BTreeSet<_> = all.iter().filter_map(infra_id_of).collect();
    all.iter().filter(move |instance| {
        let vpc = instance.vpc.name.strip_suffix("-vpc").unwrap_or_default();
        let homes = [vpc, &instance.resource_group.name];
        let is_named_after =
            |id: &&str| instance.name.strip_prefix(id).is_some_and(|rest| rest.starts_with('-'));
        let candidates = homes.into_iter().chain(known_infra_ids.iter().copied());
        let best_match = candidates.filter(is_named_after).max_by_key(|id| id.len());
        homes.contains(&infra_id) && best_match == Some(infra_id) && instance.status != "deleting"
    })
}

fn machine(instance: &VpcInstance) -> Machine {
    let VpcInstance { id, name, status, .. } = instance;
    let state = match status.as_str() {
        "running" => State::Running,
        "stopped" => State::Stopped,
        // A start that finds no capacity ends in this state, which only another order changes.
        "failed" => State::Halfway,
        "pending" | "starting" | "restarting" | "stopping" => State::InTransit,
        _ => State::Unknown,
    };
    let reasons: Vec<_> =
        instance.status_reasons.iter().map(|reason| reason.code.as_str()).collect();
    let interfaces = instance.network_interfaces.iter();
    Machine {
        name: name.to_owned(),
        state,
        provider_state: status.to_owned(),
        trouble: (!reasons.is_empty()).then(|| reasons.join(", ")),
        unstoppable: None,
        has_local_disks: !instance.disks.is_empty(),
        identity: MachineIdentity::in_cloud(
            &format!("ibm:///{id}"),
            vec![name.to_owned()],
            interfaces.filter_map(|nic| nic.primary_ip.address.parse().ok()).collect(),
        ),
        handle: json!({"id": id}),
        ..Machine::default()
    }
}

fn diagnose(reply: &Reply) -> Option<Fault> {
    let body = reply.json().unwrap_or_default();
    // The token endpoint has a format of its own.
    let code = body.list("errors").first().map_or(body.text("errorCode"), |e| e.text("code"));
    Some(reply.fault(reply.summary("IBM Cloud", code)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cluster_is_known_by_name_and_by_its_vpc_or_resource_group() {
        let all = [
            ("dev-master-0", "dev-vpc", "shared"),
            ("dev-worker-1-abcde", "company", "dev"),
            ("dev-database", "company", "shared"),
            ("bastion", "dev-vpc", "dev"),
            ("development-0", "dev-vpc", "dev"),
            ("dev-2-master-0", "dev-vpc", "dev"),
            ("dev-2-worker-1-abcde", "dev-vpc", "dev"),
            ("dev-3-worker-1-abcde", "dev-vpc", "dev-3"),
            ("dev-4-worker-1-abcde", "dev-4-vpc", "dev"),
        ]
        .map(|(name, vpc, group)| {
            let instance =
                json!({"name": name, "vpc": {"name": vpc}, "resource_group": {"name": group}});
            serde_json::from_value::<VpcInstance>(instance).unwrap()
        });
        let names = |id| Vec::from_iter(of_cluster(id, &all).map(|found| found.name.as_str()));
        assert_eq!(names("dev"), ["dev-master-0", "dev-worker-1-abcde"]);
        assert_eq!(names("dev-3"), ["dev-3-worker-1-abcde"]);
    }
}
