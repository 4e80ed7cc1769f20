//! Azure: the virtual machines and scale sets of one resource group.

use std::collections::BTreeMap;

use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, TryStreamExt, stream};
use hyper::StatusCode;
use serde_json::{Value, json};
use url::Url;

use super::api::{Api, Call, Expiring, Reply, https, items, pages, url};
use super::operations::{Operations, Progress};
use super::own_identity::Environment;
use super::{Actuator, Login, ORDERS_AT_ONCE, order_each};
use crate::apis::identity::MachineIdentity;
use crate::hibernation::machine::{Fault, Machine, Refusal, State};
use crate::kinds::hibernation_request::cloud::azure as spec;
use crate::policy::Json;

const SECRET_KEY: &str = "osServicePrincipal.json";
const VERSION: (&str, &str) = ("api-version", "2024-07-01");
const VMS: &str = "virtualMachines";
const SETS: &str = "virtualMachineScaleSets";
/// The codes for a machine or scale set that was deleted after it was listed.
const GONE: [&str; 3] = ["ResourceNotFound", "ParentResourceNotFound", "NotFound"];
const ASSERTION_TYPE: &str = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";

pub(super) struct Azure {
    api: Api,
    login: Url,
    /// All of the login's form but what `federation` adds.
    form: Vec<(&'static str, String)>,
    /// For workload identity, whose token takes the place of a client secret.
    federation: Option<Environment>,
    token: Expiring<String>,
    /// The resource group's compute resources.
    compute: Url,
    operations: Operations,
}

impl Azure {
    pub(super) fn new(
        target: &spec::Azure,
        credentials: &Login,
        own: Environment,
        endpoint: Option<Url>,
    ) -> Result<Self, Fault> {
        let (login, management) = match target.cloud_name.as_str() {
            "" | "AzurePublicCloud" => ("login.microsoftonline.com", "management.azure.com"),
            "AzureUSGovernmentCloud" => {
                ("login.microsoftonline.us", "management.usgovcloudapi.net")
            }
            "AzureChinaCloud" => ("login.chinacloudapi.cn", "management.chinacloudapi.cn"),
            _ => return Err(Fault::Refused("cloudName is not a cloud of Azure".to_owned())),
        };
        let mut form = vec![
            ("grant_type", "client_credentials".to_owned()),
            ("scope", format!("https://{management}/.default")),
        ];
        let (tenant, subscription, federation) = match credentials {
            Login::Secret(secret) => {
                let principal = secret.document(SECRET_KEY)?;
                let field = |name| principal.require_in_any_case(name).map(str::to_owned);
                form.extend([
                    ("client_id", field("clientId")?),
                    ("client_secret", field("clientSecret")?),
                ]);
                (field("tenantId")?, field("subscriptionId")?, None)
            }
            Login::Own { account } => {
                form.push(("client_id", own.require("AZURE_CLIENT_ID")?.to_owned()));
                (own.require("AZURE_TENANT_ID")?.to_owned(), account.clone(), Some(own))
            }
        };
        let login =
            url(&https(login, endpoint.as_ref())?, &[&tenant, "oauth2", "v2.0", "token"], &[]);
        let subscription = ["subscriptions", &subscription];
        let subscription = url(&https(management, endpoint.as_ref())?, &subscription, &[]);
        let group = ["resourceGroups", &target.resource_group, "providers", "Microsoft.Compute"];
        Ok(Self {
            api: Api::new(diagnose),
            login,
            form,
            federation,
            token: Expiring::new(),
            compute: url(&subscription, &group, &[]),
            operations: Operations::default(),
        })
    }

    fn url(&self, segments: &[&str]) -> Url {
        url(&self.compute, segments, &[VERSION])
    }

    async fn log_in(&self) -> Result<(String, std::time::Duration), Fault> {
        let mut form = self.form.clone();
        if let Some(own) = &self.federation {
            let assertion = own.token_in("AZURE_FEDERATED_TOKEN_FILE")?;
            form.extend([
                ("client_assertion_type", ASSERTION_TYPE.to_owned()),
                ("client_assertion", assertion),
            ]);
        }
        self.api.log_in(Call::post(self.login.clone()).form(&form)).await
    }

    async fn send(&self, call: Call) -> Result<Reply, Fault> {
        // Replies name the URLs of pages and operations, and the token must not follow them out.
        if call.url.origin() != self.compute.origin() {
            return Err(Fault::Refused("Azure's reply points at another host".to_owned()));
        }
        let token = self.token.get(self.log_in()).await?;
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
        let view = self.get(self.url(&[VMS, vm.text("name"), "instanceView"])).await;
        let set_id = vm.text("properties.virtualMachineScaleSet.id");
        let set = sets.iter().find(|set| set.text("id").eq_ignore_ascii_case(set_id));
        match view {
            // Azure throttles each machine by itself, and the others need not wait for this one.
            Err(Fault::Unavailable(why)) => Ok(Some(Machine {
                state: State::Unknown,
                trouble: Some(why),
                ..machine(vm, &Value::Null, set)
            })),
            view => Ok(view?.map(|view| machine(vm, &view, set))),
        }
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
        "unknown" if matches!(status("ProvisioningState/"), Some("creating" | "updating")) => {
            State::InTransit
        }
        // After a failed operation, only another gives the machine a power state again.
        "unknown" => State::Halfway,
        "running" => State::Running,
        "deallocated" => State::Stopped,
        // It is off, but still billed.
        "stopped" => State::Halfway,
        "starting" | "stopping" | "deallocating" => State::InTransit,
        _ => State::Unknown,
    };
    let tags = set.unwrap_or(vm).at("tags").as_object();
    let unstoppable =
        if tags.is_some_and(|tags| tags.keys().any(|key| key.starts_with("aks-managed-"))) {
            Some("belongs to AKS, which would repair it; use `az aks stop`")
        } else if !vm.at("properties.storageProfile.osDisk.diffDiskSettings").is_null() {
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
        identity: MachineIdentity::in_cloud(
            &format!("azure://{}", vm.text("id")),
            host_names,
            Vec::new(),
        ),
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
    let is_gone = reply.status == StatusCode::NOT_FOUND && GONE.contains(&code.as_str());
    (!is_gone).then(|| reply.fault(reply.summary("Azure", &code)))
}
