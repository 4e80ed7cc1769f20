//! Azure: the virtual machines and scale sets of one resource group.

use std::collections::BTreeMap;

use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, TryStreamExt, stream};
use hyper::StatusCode;
use serde_json::{Value, json};
use url::Url;

use super::api::{Api, Call, Expiring, Reply, https, items, pages, url};
use super::operations::{Operations, Progress};
use super::{Actuator, Credentials, ORDERS_AT_ONCE, order_each};
use crate::apis::identity::Identity;
use crate::hibernation::machine::{Fault, Machine, Refusal, State};
use crate::kinds::hibernation_request::cloud::azure as spec;
use crate::policy::Json;

const SECRET_KEY: &str = "osServicePrincipal.json";
const VERSION: (&str, &str) = ("api-version", "2024-07-01");
const VMS: &str = "virtualMachines";
const SETS: &str = "virtualMachineScaleSets";
/// The code for a machine or scale set that was deleted after it was listed.
const GONE: &str = "ResourceNotFound";

pub(super) struct Azure {
    api: Api,
    login: Call,
    token: Expiring<String>,
    /// The resource group's compute resources.
    compute: Url,
    operations: Operations,
}

impl Azure {
    pub(super) fn new(
        target: &spec::Azure,
        credentials: &Credentials,
        endpoint: Option<Url>,
    ) -> Result<Self, Fault> {
        let (login, management) = match target.cloud_name.as_str() {
            "" | "AzurePublicCloud" => ("login.microsoftonline.com", "management.azure.com"),
            "AzureUSGovernmentCloud" => {
                ("login.microsoftonline.us", "management.usgovcloudapi.net")
            }
            "AzureChinaCloud" => ("login.chinacloudapi.cn", "management.chinacloudapi.cn"),
            "AzureGermanCloud" => ("login.microsoftonline.de", "management.microsoftazure.de"),
            _ => return Err(Fault::Refused("cloudName is not a cloud of Azure".to_owned())),
        };
        let principal = credentials.document(SECRET_KEY)?;
        let field = |name| principal.require_in_any_case(name);
        let tenant = [field("tenantId")?, "oauth2", "v2.0", "token"];
        let login = Call::post(url(&https(login, endpoint.as_ref())?, &tenant, &[])).form(&[
            ("grant_type", "client_credentials"),
            ("client_id", field("clientId")?),
            ("client_secret", field("clientSecret")?),
            ("scope", &format!("https://{management}/.default")),
        ]);
        let subscription = ["subscriptions", field("subscriptionId")?];
        let subscription = url(&https(management, endpoint.as_ref())?, &subscription, &[]);
        let group = ["resourceGroups", &target.resource_group, "providers", "Microsoft.Compute"];
        Ok(Self {
            api: Api::new(diagnose),
            login,
            token: Expiring::new(),
            compute: url(&subscription, &group, &[]),
            operations: Operations::default(),
        })
    }

    fn url(&self, segments: &[&str]) -> Url {
        url(&self.compute, segments, &[VERSION])
    }

    async fn send(&self, call: Call) -> Result<Reply, Fault> {
        // Replies name the URLs of pages and operations, and the token must not follow them out.
        if call.url.origin() != self.compute.origin() {
            return Err(Fault::Refused("Azure's reply points at another host".to_owned()));
        }
        let token = self.token.get(self.api.log_in(self.login.clone())).await?;
        self.api.send(call.bearer(&token)).await
    }

    /// `None` if it has been deleted.
    async fn get(&self, url: Url) -> Result<Option<Value>, Fault> {
        let reply = self.send(Call::get(url)).await?;
        (reply.status != StatusCode::NOT_FOUND).then(|| reply.json()).transpose()
    }

    /// Leaves out what is being deleted.
    async fn list(&self, first: &Url) -> Result<Vec<Value>, Fault> {
        let mut all = pages(|link| async move {
            let link = link.map_or(Ok(first.clone()), |link| Url::parse(&link));
            let link = link.map_err(|_| Fault::Refused("Azure's nextLink is no URL".to_owned()))?;
            let Some(page) = self.get(link).await? else { return Ok((Vec::new(), None)) };
            Ok((items(&page, "value")?, Some(page.text("nextLink").to_owned())))
        })
        .await?;
        all.retain(|item| item.text("properties.provisioningState") != "Deleting");
        Ok(all)
    }

    async fn list_machines(&self) -> Result<Vec<Machine>, Fault> {
        let sets = self.list(&self.url(&[SETS])).await?;
        let vms = self.list(&self.url(&[VMS])).await?;
        let reads: Vec<_> = vms.iter().map(|vm| self.read_vm(vm, &sets)).collect();
        let read: Vec<_> = stream::iter(reads).buffered(ORDERS_AT_ONCE).try_collect().await?;
        let mut machines: Vec<_> = read.into_iter().flatten().collect();
        for set in &sets {
            // The members of a Flexible set are ordinary virtual machines, listed above.
            if set.text("properties.orchestrationMode") == "Flexible" {
                continue;
            }
            let query = [VERSION, ("$expand", "instanceView")];
            let members = url(&self.compute, &[SETS, set.text("name"), VMS], &query);
            machines.extend(self.list(&members).await?.iter().map(|member| Machine {
                handle: json!({"set": set.at("name"), "instanceId": member.at("instanceId")}),
                ..machine(member, member.at("properties.instanceView"), Some(set))
            }));
        }
        Ok(machines)
    }

    /// A group's list has no power states, and the subscription's spans other people's machines.
    async fn read_vm(&self, vm: &Value, sets: &[Value]) -> Result<Option<Machine>, Fault> {
        let view = self.get(self.url(&[VMS, vm.text("name"), "instanceView"])).await?;
        let set_id = vm.text("properties.virtualMachineScaleSet.id");
        let set = sets.iter().find(|set| set.text("id").eq_ignore_ascii_case(set_id));
        Ok(view.map(|view| machine(vm, &view, set)))
    }

    async fn poll(&self, operation: Url) -> Result<Progress, Fault> {
        let Some(operation) = self.get(operation).await? else { return Ok(Progress::Done) };
        Ok(match operation.text("status") {
            "Succeeded" => Progress::Done,
            "Failed" => Progress::failed(operation.text("error.code")),
            "Canceled" => Progress::failed("Canceled"),
            _ => Progress::Underway,
        })
    }

    async fn order(&self, verb: &str, machines: &[Machine]) -> Vec<Refusal> {
        let mut sets: BTreeMap<&str, Vec<Machine>> = BTreeMap::new();
        for machine in machines {
            sets.entry(machine.handle.text("set")).or_default().push(machine.clone());
        }
        let vms = sets.remove("").unwrap_or_default();
        let mut refusals = order_each(&vms, |vm| {
            self.begin(Call::post(self.url(&[VMS, &vm.name, verb])), std::slice::from_ref(vm))
        })
        .await;
        // One call for each set, because Azure throttles by set. Without IDs it would act on all.
        for (set, members) in sets {
            let ids: Vec<_> = members.iter().map(|member| member.handle.at("instanceId")).collect();
            let call = Call::post(self.url(&[SETS, set, verb])).json(&json!({"instanceIds": ids}));
            if let Err(fault) = self.begin(call, &members).await {
                refusals.extend(Refusal::of_all(members.iter().map(|m| m.name.as_str()), &fault));
            }
        }
        refusals
    }

    async fn begin(&self, order: Call, machines: &[Machine]) -> Result<(), Fault> {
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

fn machine(vm: &Value, view: &Value, set: Option<&Value>) -> Machine {
    let status = |prefix| {
        view.list("statuses").iter().find_map(|status| status.text("code").strip_prefix(prefix))
    };
    let power = status("PowerState/").unwrap_or("unknown");
    let state = match power {
        "running" => State::Running,
        "deallocated" => State::Stopped,
        // It is off, but still billed.
        "stopped" => State::Halfway,
        "starting" | "stopping" | "deallocating" => State::InTransit,
        _ => State::Unknown,
    };
    let unstoppable = if !vm.at("properties.storageProfile.osDisk.diffDiskSettings").is_null() {
        Some("has an ephemeral OS disk, so it cannot be deallocated")
    } else if set.is_some_and(|set| set.flag("properties.automaticRepairsPolicy.enabled")) {
        Some("its scale set has automatic repairs on, which may replace it while it is off")
    } else {
        None
    };
    let names = [vm.text("name"), vm.text("properties.osProfile.computerName")];
    let mut host_names: Vec<_> =
        names.iter().filter(|name| !name.is_empty()).map(|name| name.to_lowercase()).collect();
    host_names.dedup();
    Machine {
        name: vm.text("name").to_owned(),
        state,
        provider_state: power.to_owned(),
        trouble: status("ProvisioningState/failed/").map(|code| format!("failed with {code}")),
        unstoppable: unstoppable.filter(|_| state != State::Stopped).map(str::to_owned),
        identity: Identity::in_cloud(&format!("azure://{}", vm.text("id")), host_names, Vec::new()),
        ..Machine::default()
    }
}

/// Azure's messages hold trace IDs and identities, so only its codes are passed on.
fn diagnose(reply: &Reply) -> Option<Fault> {
    let body = reply.json().unwrap_or_default();
    let code = match body.list("error_codes").first() {
        Some(number) => format!("AADSTS{number}"),
        None => body.text("error.code").to_owned(),
    };
    let is_gone = reply.status == StatusCode::NOT_FOUND && code == GONE;
    (!is_gone).then(|| reply.fault(reply.summary("Azure", &code)))
}
