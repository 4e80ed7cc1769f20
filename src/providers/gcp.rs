//! Google Cloud: the Compute Engine instances of one cluster, in every zone of its project.

use std::collections::BTreeMap;
use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use futures::FutureExt;
use futures::future::BoxFuture;
use hyper::StatusCode;
use jiff::Timestamp;
use ring::rand::SystemRandom;
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use serde_json::{Value, json};
use url::Url;

use super::api::{Api, Call, Expiring, Reply, https, pages, url};
use super::operations::{Operations, Progress};
use super::{Actuator, Credentials, order_each};
use crate::apis::identity::Identity;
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
    email: String,
    key: RsaKeyPair,
    /// Never the Secret's `token_uri`, which would let a Secret choose whom we call.
    login: Url,
    token: Expiring<String>,
    project_id: String,
    project: Url,
    operations: Operations,
}

impl Gcp {
    pub(super) fn new(
        target: &spec::Gcp,
        credentials: &Credentials,
        endpoint: Option<Url>,
    ) -> Result<Self, Fault> {
        let account = credentials.document(SECRET_KEY)?;
        // The other types tell their reader to fetch URLs, read files or run programs.
        if account.require("type")? != "service_account" {
            return Err(account.fault("must be of type service_account"));
        }
        let key = pem::parse(account.require("private_key")?).ok();
        let key = key.and_then(|key| RsaKeyPair::from_pkcs8(key.contents()).ok());
        let project_id = account.require("project_id")?;
        let compute = https("compute.googleapis.com", endpoint.as_ref())?;
        Ok(Self {
            api: Api::new(diagnose),
            target: target.clone(),
            email: account.require("client_email")?.to_owned(),
            key: key
                .ok_or_else(|| account.fault("has a private_key that is no PKCS #8 RSA key"))?,
            login: url(&https("oauth2.googleapis.com", endpoint.as_ref())?, &["token"], &[]),
            token: Expiring::new(),
            project_id: project_id.to_owned(),
            project: url(&compute, &["compute", "v1", "projects", project_id], &[]),
            operations: Operations::default(),
        })
    }

    async fn log_in(&self) -> Result<(String, Duration), Fault> {
        let now = Timestamp::now().as_second();
        let expiry = now + ASSERTION_SECONDS;
        let claims =
            json!({"iss": self.email, "scope": SCOPE, "aud": AUDIENCE, "iat": now, "exp": expiry});
        let signed = [json!({"alg": "RS256", "typ": "JWT"}), claims]
            .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()))
            .join(".");
        let mut signature = vec![0; self.key.public().modulus_len()];
        self.key
            .sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), signed.as_bytes(), &mut signature)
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

    async fn page(&self, token: Option<String>) -> Result<(Vec<Value>, Option<String>), Fault> {
        let filter = name_filter(&self.target.infra_id);
        let mut query = vec![("filter", filter.as_str()), ("maxResults", PAGE_SIZE)];
        query.extend(token.as_deref().map(|token| ("pageToken", token)));
        let list = url(&self.project, &["aggregated", "instances"], &query);
        let page = self.send(Call::get(list)).await?.json()?;
        let mut instances = Vec::new();
        for (zone, found) in page.at("items").as_object().into_iter().flatten() {
            if found.text("warning.code") == "UNREACHABLE" {
                return Err(Fault::Unavailable(format!("Google Cloud cannot list {zone}")));
            }
            instances.extend_from_slice(found.list("instances"));
        }
        Ok((instances, Some(page.text("nextPageToken").to_owned())))
    }

    async fn list_machines(&self) -> Result<Vec<Machine>, Fault> {
        let mut instances = pages(|token| self.page(token)).await?;
        // By name alone, `dev` would catch the machines of `dev-2`.
        let label = format!("kubernetes-io-cluster-{}", self.target.infra_id);
        instances.retain(|found| found.at("labels").get(&label).is_some_and(|is| is == "owned"));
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
        Ok(instances.iter().map(machine).collect())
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
            identity: Identity::in_cloud(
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

/// The filter is an RE2 expression, in which the infraID must stand for itself.
fn name_filter(infra_id: &str) -> String {
    let literal = |c: char| match c {
        'a'..='z' | '0'..='9' | '-' => c.to_string(),
        _ => format!("\\x{{{:x}}}", u32::from(c)),
    };
    format!("name eq \"{}-.*\"", infra_id.chars().map(literal).collect::<String>())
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
        assert_eq!(name_filter("dev-2"), r#"name eq "dev-2-.*""#);
        assert_eq!(name_filter(".*\""), r#"name eq "\x{2e}\x{2a}\x{22}-.*""#);
    }
}
