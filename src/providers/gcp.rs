//! Google Cloud: the Compute Engine instances of one cluster, in every zone of its project.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use futures::FutureExt;
use futures::future::BoxFuture;
use hyper::StatusCode;
use jiff::Timestamp;
use ring::rand::SystemRandom;
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use serde_json::{Value, json};
use tokio::sync::Mutex;
use url::Url;

use super::api::{Api, Call, Expiring, Reply, https, pages, url};
use super::operations::{Operations, Progress};
use super::own_identity::Environment;
use super::{Actuator, Credentials, Login, order_each};
use crate::apis::identity::MachineIdentity;
use crate::hibernation::machine::{Fault, Machine, Refusal, State};
use crate::kinds::hibernation_request::cloud::gcp as spec;
use crate::policy::Json;

const SECRET_KEY: &str = "osServiceAccount.json";
const AUDIENCE: &str = "https://oauth2.googleapis.com/token";
const SCOPE: &str = "https://www.googleapis.com/auth/compute";
const ASSERTION_SECONDS: i64 = 3600;
/// Instances come with their user data, so a full page of 500 could be too large a reply.
const PAGE_SIZE: &str = "50";

pub(super) struct Gcp {
    api: Api,
    target: spec::Gcp,
    proof: Proof,
    /// Never the Secret's `token_uri`, which would let a Secret choose whom we call.
    login: Url,
    token: Expiring<String>,
    project_id: String,
    project: Url,
    operations: Operations,
    /// Where the machines were when every zone last answered.
    zones: Mutex<BTreeSet<String>>,
}

enum Proof {
    Key { email: String, key: Box<RsaKeyPair> },
    Own(Environment),
}

impl Proof {
    /// With the project.
    fn of(secret: &Credentials) -> Result<(Self, String), Fault> {
        let account = secret.document(SECRET_KEY)?;
        // The other types tell their reader to fetch URLs, read files or run programs.
        if account.require("type")? != "service_account" {
            return Err(account.fault("must be of type service_account"));
        }
        let key = pem::parse(account.require("private_key")?).ok();
        let key = key.and_then(|key| RsaKeyPair::from_pkcs8(key.contents()).ok());
        let key =
            key.ok_or_else(|| account.fault("has a private_key that is no PKCS #8 RSA key"))?;
        let email = account.require("client_email")?.to_owned();
        Ok((Self::Key { email, key: Box::new(key) }, account.require("project_id")?.to_owned()))
    }
}

/// What a page of the list holds.
enum Found {
    Instance(Value),
    UnreachableZone(String),
}

impl Gcp {
    pub(super) fn new(
        target: &spec::Gcp,
        login: &Login,
        own: Environment,
        endpoint: Option<Url>,
    ) -> Result<Self, Fault> {
        let (proof, project_id) = match login {
            Login::Secret(secret) => Proof::of(secret)?,
            Login::Own { account } => (Proof::Own(own), account.clone()),
        };
        let compute = https("compute.googleapis.com", endpoint.as_ref())?;
        Ok(Self {
            api: Api::new(diagnose),
            target: target.clone(),
            proof,
            login: url(&https("oauth2.googleapis.com", endpoint.as_ref())?, &["token"], &[]),
            token: Expiring::new(),
            project: url(&compute, &["compute", "v1", "projects", &project_id], &[]),
            project_id,
            zones: Mutex::default(),
            operations: Operations::default(),
        })
    }

    async fn log_in(&self) -> Result<(String, Duration), Fault> {
        let (email, key) = match &self.proof {
            Proof::Key { email, key } => (email, key),
            Proof::Own(environment) => return environment.google(SCOPE).await,
        };
        let now = Timestamp::now().as_second();
        let expiry = now + ASSERTION_SECONDS;
        let claims =
            json!({"iss": email, "scope": SCOPE, "aud": AUDIENCE, "iat": now, "exp": expiry});
        let signed = [json!({"alg": "RS256", "typ": "JWT"}), claims]
            .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()))
            .join(".");
        let mut signature = vec![0; key.public().modulus_len()];
        key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), signed.as_bytes(), &mut signature)
            .map_err(|_| Fault::Credentials("the private_key cannot sign".to_owned()))?;
        let call = Call::post(self.login.clone()).form(&[
            ("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"),
            ("assertion", &format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature))),
        ]);
        self.api.log_in(call).await
    }

    async fn send(&self, call: Call) -> Result<Reply, Fault> {
        let token = self.token.get(self.log_in()).await?;
        self.api.send(call.bearer(&token)).await
    }

    async fn page(&self, token: Option<String>) -> Result<(Vec<Found>, Option<String>), Fault> {
        let filter = labels(&self.target.infra_id)
            .map(|label| format!("(labels.{label} = \"owned\")"))
            .join(" OR ");
        let mut query = vec![
            ("filter", filter.as_str()),
            ("maxResults", PAGE_SIZE),
            ("returnPartialSuccess", "true"),
        ];
        query.extend(token.as_deref().map(|token| ("pageToken", token)));
        let list = url(&self.project, &["aggregated", "instances"], &query);
        let page = self.send(Call::get(list)).await?.json()?;
        let zone = |scope: &str| {
            Found::UnreachableZone(scope.rsplit('/').next().unwrap_or_default().to_owned())
        };
        let mut all =
            Vec::from_iter(page.list("unreachables").iter().filter_map(Value::as_str).map(zone));
        for (scope, found) in page.at("items").as_object().into_iter().flatten() {
            all.extend((found.text("warning.code") == "UNREACHABLE").then(|| zone(scope)));
            all.extend(found.list("instances").iter().cloned().map(Found::Instance));
        }
        Ok((all, Some(page.text("nextPageToken").to_owned())))
    }

    /// A stand-in for each zone that does not answer and may hold machines of ours. It keeps the
    /// cluster from being half put to sleep, and lets the others start.
    async fn hidden(&self, unreachable: BTreeSet<String>, machines: &[Machine]) -> Vec<Machine> {
        let seen = machines.iter().map(|machine| machine.handle.text("zone").to_owned());
        let mut known = self.zones.lock().await;
        if unreachable.is_empty() {
            *known = seen.collect();
            return Vec::new();
        }
        let region = |zone: &str| zone.rsplit_once('-').unwrap_or_default().0.to_owned();
        let regions = BTreeSet::from_iter(seen.map(|zone| region(&zone)));
        let matters = |zone: &String| match known.is_empty() {
            true => regions.is_empty() || regions.contains(&region(zone)),
            false => known.contains(zone),
        };
        let why = Some("Google Cloud cannot list it".to_owned());
        let stand_in = |zone| Machine {
            name: format!("zone {zone}"),
            provider_state: "UNREACHABLE".to_owned(),
            trouble: why.clone(),
            unstoppable: why.clone(),
            ..Machine::default()
        };
        unreachable.into_iter().filter(matters).map(stand_in).collect()
    }

    async fn list_machines(&self) -> Result<Vec<Machine>, Fault> {
        let (mut instances, mut unreachable) = (Vec::new(), BTreeSet::new());
        for found in pages(|token| self.page(token)).await? {
            match found {
                Found::Instance(instance) => instances.push(instance),
                Found::UnreachableZone(zone) => _ = unreachable.insert(zone),
            }
        }
        let infra_id = &self.target.infra_id;
        let [openshift, cluster_api] = labels(infra_id);
        instances.retain(|found| {
            let has = |label| found.at("labels").get(label).is_some_and(|is| is == "owned");
            has(&cluster_api)
                || has(&openshift) && found.text("name").starts_with(&format!("{infra_id}-"))
        });
        let mut namesakes: BTreeMap<&str, usize> = BTreeMap::new();
        for instance in &instances {
            *namesakes.entry(instance.text("name")).or_default() += 1;
        }
        let machine = |instance: &Value| {
            let mut machine = self.machine(instance);
            // A name is unique only in its zone.
            if namesakes.get(instance.text("name")) > Some(&1) {
                machine.name = format!("{}/{}", machine.handle.text("zone"), machine.name);
            }
            machine
        };
        let mut machines = Vec::from_iter(instances.iter().map(machine));
        machines.extend(self.hidden(unreachable, &machines).await);
        Ok(machines)
    }

    fn machine(&self, instance: &Value) -> Machine {
        let (name, status) = (instance.text("name"), instance.text("status"));
        let zone = instance.text("zone").rsplit('/').next().unwrap_or_default();
        let state = match status {
            "RUNNING" => State::Running,
            "TERMINATED" | "STOPPED" | "SUSPENDED" => State::Stopped,
            "PENDING" | "PROVISIONING" | "STAGING" | "PENDING_STOP" | "STOPPING" | "SUSPENDING"
            | "DEPROVISIONING" | "REPAIRING" => State::InTransit,
            _ => State::Unknown,
        };
        let domain = format!("c.{}.internal", self.project_id);
        let mut host_names =
            vec![name.to_owned(), format!("{name}.{domain}"), format!("{name}.{zone}.{domain}")];
        host_names.extend(instance.at("hostname").as_str().map(str::to_owned));
        let addresses = instance.list("networkInterfaces").iter().flat_map(|nic| {
            let external = nic.list("accessConfigs").iter().map(|access| access.text("natIP"));
            [nic.text("networkIP"), nic.text("ipv6Address")].into_iter().chain(external)
        });
        let obstacle = self.obstacle(instance).filter(|_| state != State::Stopped);
        Machine {
            name: name.to_owned(),
            state,
            provider_state: status.to_owned(),
            trouble: None,
            unstoppable: obstacle.map(str::to_owned),
            identity: MachineIdentity::in_cloud(
                &format!("gce://{}/{zone}/{name}", self.project_id),
                host_names,
                addresses.filter_map(|address| address.parse().ok()).collect(),
            ),
            handle: json!({"zone": zone, "name": name}),
            ..Machine::default()
        }
    }

    fn obstacle(&self, instance: &Value) -> Option<&'static str> {
        let is_managed = instance.list("metadata.items").iter().any(|item| {
            item.text("key") == "created-by"
                && item.text("value").contains("/instanceGroupManagers/")
        });
        let has_ssd = instance.list("disks").iter().any(|disk| disk.text("type") == "SCRATCH");
        if is_managed {
            Some("belongs to a managed instance group, which would recreate it")
        } else if has_ssd && self.target.discard_local_ssd.is_none() {
            Some("has a local SSD: set discardLocalSsd to say whether its contents may be lost")
        } else {
            None
        }
    }

    async fn poll(&self, operation: Url) -> Result<Progress, Fault> {
        let operation = self.send(Call::get(operation)).await?.json()?;
        Ok(match (operation.text("status"), operation.list("error.errors").first()) {
            ("DONE", Some(error)) => Progress::failed(error.text("code")),
            ("DONE", None) => Progress::Done,
            _ => Progress::Underway,
        })
    }

    async fn order(
        &self,
        machine: &Machine,
        verb: &str,
        query: Option<(&str, &str)>,
    ) -> Result<(), Fault> {
        let zone = url(&self.project, &["zones", machine.handle.text("zone")], &[]);
        let order = url(&zone, &["instances", machine.handle.text("name"), verb], query.as_slice());
        let reply = self.send(Call::post(order)).await?;
        if reply.status != StatusCode::NOT_MODIFIED {
            let operation = url(&zone, &["operations", reply.json()?.text("name")], &[]);
            self.operations.begin(machine, operation).await;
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

/// OpenShift's and Cluster API's. They go into a filter, where no other character may stand.
fn labels(infra_id: &str) -> [String; 2] {
    let plain = infra_id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    ["kubernetes-io-cluster", "capg-cluster"].map(|start| format!("{start}-{plain}"))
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
        assert_eq!(labels("dev-2"), ["kubernetes-io-cluster-dev-2", "capg-cluster-dev-2"]);
        assert_eq!(labels("a*) OR")[1], "capg-cluster-a___OR");
    }
}
