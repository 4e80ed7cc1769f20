//! Azure: the virtual machines and scale sets of one resource group.

mod login;
mod replies;

use std::collections::BTreeMap;

use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, TryStreamExt, stream};
use hyper::StatusCode;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;

use self::login::{CloudHosts, Principal};
use self::replies::{AsyncOperation, InstanceView, ResourceList, ScaleSet, VirtualMachine};
use super::api::{
    Call, CloudApi, Expiring, ListPage, Reply, Temporary, https, no_list, pages, url,
};
use super::operations::{OperationState, Operations};
use super::own_identity::Environment;
use super::{Actuator, Login, ORDERS_AT_ONCE, order_each};
use crate::apis::identity::MachineIdentity;
use crate::hibernation::machine::{Fault, Machine, Refusal, State};
use crate::kinds::hibernation_request::cloud::azure as spec;
use crate::policy::Json;

const VERSION: (&str, &str) = ("api-version", "2024-07-01");
const VMS: &str = "virtualMachines";
const SETS: &str = "virtualMachineScaleSets";
/// The codes for a machine or scale set that was deleted after it was listed.
const GONE: [&str; 3] = ["ResourceNotFound", "ParentResourceNotFound", "NotFound"];
/// The provisioning state of what is being deleted, which is left out.
const DELETING: &str = "Deleting";

pub(super) struct Azure {
    api: CloudApi,
    hosts: CloudHosts,
    /// What the operator has given in place of both hosts.
    endpoint: Option<Url>,
    principal: Principal,
    token: Expiring<String>,
    /// The resource group's compute resources.
    compute: Url,
    operations: Operations,
}

/// The handle of a machine in a Uniform scale set, which takes orders only through its set.
#[derive(Deserialize, Serialize)]
struct SetMember {
    set: String,
    instance_id: String,
}

/// The machines of one scale set that get an order together.
#[derive(Default)]
struct SetOrder<'a> {
    machines: Vec<&'a Machine>,
    instance_ids: Vec<String>,
}

impl Azure {
    pub(super) fn new(
        target: &spec::Azure,
        login: &Login,
        own: Environment,
        endpoint: Option<Url>,
    ) -> Result<Self, Fault> {
        let hosts = CloudHosts::of(&target.cloud_name)?;
        let principal = Principal::of(login, own)?;
        let management = https(hosts.management, endpoint.as_ref())?;
        let subscription = url(&management, &["subscriptions", &principal.subscription], &[]);
        let group = ["resourceGroups", &target.resource_group, "providers", "Microsoft.Compute"];
        Ok(Self {
            api: CloudApi::new(diagnose),
            hosts,
            endpoint,
            principal,
            token: Expiring::new(),
            compute: url(&subscription, &group, &[]),
            operations: Operations::default(),
        })
    }

    fn url(&self, segments: &[&str]) -> Url {
        url(&self.compute, segments, &[VERSION])
    }

    async fn log_in(&self) -> Result<Temporary<String>, Fault> {
        self.api.log_in(self.principal.token_request(&self.hosts, self.endpoint.as_ref())?).await
    }

    async fn send(&self, call: Call) -> Result<Reply, Fault> {
        // The URLs of pages and operations come from replies, and no other host may get the token.
        if call.url.origin() != self.compute.origin() {
            return Err(Fault::Refused("Azure's reply points at another host".to_owned()));
        }
        let token = self.token.get(self.log_in()).await?;
        self.api.send(call.bearer(&token)).await
    }

    /// `None` if it has been deleted.
    async fn get<T: DeserializeOwned>(&self, url: Url) -> Result<Option<T>, Fault> {
        let reply = self.send(Call::get(url)).await?;
        (reply.status != StatusCode::NOT_FOUND).then(|| reply.parse()).transpose()
    }

    async fn list<T: DeserializeOwned>(&self, first: &Url) -> Result<Vec<T>, Fault> {
        pages(|link| async move {
            let link = link.map_or(Ok(first.clone()), |link| Url::parse(&link));
            let link = link.map_err(|_| Fault::Refused("Azure's nextLink is no URL".to_owned()))?;
            Ok(match self.get::<ResourceList<T>>(link).await? {
                Some(page) => {
                    ListPage { items: page.value.ok_or_else(no_list)?, cursor: page.next_link }
                }
                None => ListPage { items: Vec::new(), cursor: None },
            })
        })
        .await
    }

    async fn list_vms(&self, first: &Url) -> Result<Vec<VirtualMachine>, Fault> {
        let mut vms: Vec<VirtualMachine> = self.list(first).await?;
        vms.retain(|vm| vm.properties.provisioning_state != DELETING);
        Ok(vms)
    }

    async fn list_machines(&self) -> Result<Vec<Machine>, Fault> {
        let mut sets: Vec<ScaleSet> = self.list(&self.url(&[SETS])).await?;
        sets.retain(|set| set.properties.provisioning_state != DELETING);
        let vms = self.list_vms(&self.url(&[VMS])).await?;
        let reads: Vec<_> = vms.iter().map(|vm| self.read_vm(vm, &sets)).collect();
        let read: Vec<_> = stream::iter(reads).buffered(ORDERS_AT_ONCE).try_collect().await?;
        let mut machines: Vec<_> = read.into_iter().flatten().collect();
        for set in &sets {
            // The members of a Flexible set are ordinary virtual machines, listed above.
            if set.properties.orchestration_mode != "Flexible" {
                machines.extend(self.list_members(set).await?);
            }
        }
        Ok(machines)
    }

    async fn list_members(&self, set: &ScaleSet) -> Result<Vec<Machine>, Fault> {
        let query = [VERSION, ("$expand", "instanceView")];
        let members = self.list_vms(&url(&self.compute, &[SETS, &set.name, VMS], &query)).await?;
        let describe = |vm: &VirtualMachine| Machine {
            handle: json!(SetMember { set: set.name.clone(), instance_id: vm.instance_id.clone() }),
            ..machine(vm, &vm.properties.instance_view, Some(set))
        };
        Ok(members.iter().map(describe).collect())
    }

    /// Asks for one machine's power state. The resource group's list does not have it, and the
    /// subscription's list, which does, holds other people's machines too.
    async fn read_vm(
        &self,
        vm: &VirtualMachine,
        sets: &[ScaleSet],
    ) -> Result<Option<Machine>, Fault> {
        let view = self.get::<InstanceView>(self.url(&[VMS, &vm.name, "instanceView"])).await;
        let set_id = &vm.properties.virtual_machine_scale_set.id;
        let set = sets.iter().find(|set| set.id.eq_ignore_ascii_case(set_id));
        match view {
            // Azure throttles each machine by itself, and the others need not wait for this one.
            Err(Fault::Unavailable(why)) => Ok(Some(Machine {
                state: State::Unknown,
                trouble: Some(why),
                ..machine(vm, &InstanceView::default(), set)
            })),
            view => Ok(view?.map(|view| machine(vm, &view, set))),
        }
    }

    async fn poll(&self, operation: Url) -> Result<OperationState, Fault> {
        let Some(operation) = self.get::<AsyncOperation>(operation).await? else {
            return Ok(OperationState::Done);
        };
        Ok(match operation.status.as_str() {
            "Succeeded" => OperationState::Done,
            "Failed" => OperationState::failed(&operation.error.code),
            "Canceled" => OperationState::failed("Canceled"),
            _ => OperationState::Underway,
        })
    }

    async fn order(&self, verb: &str, machines: &[Machine]) -> Vec<Refusal> {
        let mut single_vms = Vec::new();
        let mut sets: BTreeMap<String, SetOrder<'_>> = BTreeMap::new();
        for machine in machines {
            let Ok(member) = SetMember::deserialize(&machine.handle) else {
                single_vms.push(machine.clone());
                continue;
            };
            let order = sets.entry(member.set).or_default();
            order.machines.push(machine);
            order.instance_ids.push(member.instance_id);
        }
        let mut refusals = order_each(&single_vms, async |vm: &Machine| {
            self.begin(Call::post(self.url(&[VMS, &vm.name, verb])), &[vm]).await
        })
        .await;
        // Each set gets one call, because Azure throttles by set.
        for (set, SetOrder { machines, instance_ids }) in sets {
            // A call without these IDs would act on every member.
            let body = json!({"instanceIds": instance_ids});
            let call = Call::post(self.url(&[SETS, &set, verb])).json(&body);
            if let Err(fault) = self.begin(call, &machines).await {
                refusals.extend(Refusal::of_all(machines.iter().map(|m| m.name.as_str()), &fault));
            }
        }
        refusals
    }

    /// Sends an order, and notes where to ask how it ends.
    async fn begin(&self, order: Call, machines: &[&Machine]) -> Result<(), Fault> {
        let reply = self.send(order).await?;
        if let Some(Ok(operation)) = reply.header("azure-asyncoperation").map(Url::parse) {
            for machine in machines {
                self.operations.begin(machine, operation.clone()).await;
            }
        }
        Ok(())
    }
}

impl Actuator for Azure {
    fn machines(&self) -> BoxFuture<'_, Result<Vec<Machine>, Fault>> {
        self.operations.follow(|operation| self.poll(operation), self.list_machines()).boxed()
    }

    fn stop<'a>(&'a self, machines: &'a [Machine]) -> BoxFuture<'a, Vec<Refusal>> {
        self.order("deallocate", machines).boxed()
    }

    fn start<'a>(&'a self, machines: &'a [Machine]) -> BoxFuture<'a, Vec<Refusal>> {
        self.order("start", machines).boxed()
    }
}

fn machine(vm: &VirtualMachine, view: &InstanceView, set: Option<&ScaleSet>) -> Machine {
    let power = view.code_after("PowerState/").unwrap_or("unknown");
    let state = state(power, view.code_after("ProvisioningState/"));
    let names = [&vm.name, &vm.properties.os_profile.computer_name];
    let mut host_names: Vec<_> =
        names.iter().filter(|name| !name.is_empty()).map(|name| name.to_lowercase()).collect();
    host_names.dedup();
    let failure = view.code_after("ProvisioningState/failed/");
    Machine {
        name: vm.name.clone(),
        state,
        provider_state: power.to_owned(),
        trouble: failure.map(|code| format!("failed with {code}")),
        unstoppable: obstacle(vm, set).filter(|_| state != State::Stopped).map(str::to_owned),
        identity: MachineIdentity::in_cloud(&format!("azure://{}", vm.id), host_names, Vec::new()),
        ..Machine::default()
    }
}

fn state(power: &str, provisioning: Option<&str>) -> State {
    match power {
        "unknown" if matches!(provisioning, Some("creating" | "updating")) => State::InTransit,
        // After a failed operation, only another gives the machine a power state again.
        "unknown" => State::Halfway,
        "running" => State::Running,
        "deallocated" => State::Stopped,
        // It is off, but still billed.
        "stopped" => State::Halfway,
        "starting" | "stopping" | "deallocating" => State::InTransit,
        _ => State::Unknown,
    }
}

/// Why the machine may not be deallocated, if it may not.
fn obstacle(vm: &VirtualMachine, set: Option<&ScaleSet>) -> Option<&'static str> {
    let tags = set.map_or(&vm.tags, |set| &set.tags);
    if tags.keys().any(|key| key.starts_with("aks-managed-")) {
        Some("belongs to AKS, which would repair it; use `az aks stop`")
    } else if vm.has_ephemeral_os_disk() {
        Some("has an ephemeral OS disk, so it cannot be deallocated")
    } else if set.is_some_and(|set| set.properties.automatic_repairs_policy.enabled) {
        Some("its scale set has automatic repairs on, which may replace it while it is off")
    } else {
        None
    }
}

/// Azure's messages hold trace IDs and identities, so only its codes are passed on.
fn diagnose(reply: &Reply) -> Option<Fault> {
    let body = reply.json().unwrap_or_default();
    let code = match body.list("error_codes").first() {
        Some(number) => format!("AADSTS{number}"),
        None => body.text("error.code").to_owned(),
    };
    let is_gone = reply.status == StatusCode::NOT_FOUND && GONE.contains(&code.as_str());
    (!is_gone).then(|| reply.fault(reply.summary("Azure", &code)))
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn describe(vm: Value, set: Option<Value>) -> Machine {
        let vm = VirtualMachine::deserialize(vm).unwrap();
        let set = set.map(|set| ScaleSet::deserialize(set).unwrap());
        machine(&vm, &vm.properties.instance_view, set.as_ref())
    }

    #[test]
    fn a_machine_is_read_with_its_names_and_states() {
        let codes = ["ProvisioningState/failed/AllocationFailed", "PowerState/deallocated"];
        let properties = json!({
            "osProfile": {"computerName": "Dev-0"},
            "instanceView": {"statuses": codes.map(|code| json!({"code": code}))},
        });
        let machine = describe(json!({"id": "/a/b", "name": "vm", "properties": properties}), None);
        assert_eq!(machine.state, State::Stopped);
        assert_eq!(machine.trouble.as_deref(), Some("failed with AllocationFailed"));
        let names = vec!["vm".to_owned(), "dev-0".to_owned()];
        assert_eq!(machine.identity, MachineIdentity::in_cloud("azure:///a/b", names, Vec::new()));
    }

    #[test]
    fn what_would_be_lost_or_replaced_may_not_be_stopped() {
        let of_aks = json!({"tags": {"aks-managed-poolName": "a"}});
        let disk = json!({"osDisk": {"diffDiskSettings": {"option": "Local"}}});
        let repairing = json!({"properties": {"automaticRepairsPolicy": {"enabled": true}}});
        for (vm, set, cause) in [
            (of_aks.clone(), None, "AKS"),
            (json!({}), Some(of_aks), "AKS"),
            (json!({"properties": {"storageProfile": disk}}), None, "ephemeral OS disk"),
            (json!({}), Some(repairing), "automatic repairs"),
        ] {
            assert!(describe(vm, set).unstoppable.unwrap().contains(cause), "{cause}");
        }
        assert_eq!(describe(json!({}), Some(json!({}))).unstoppable, None);
    }
}
