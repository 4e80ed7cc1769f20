//! Rufio's Machine: how Tinkerbell reaches a server's BMC.

#[cfg(test)]
mod tests;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::apis::rufio::{MACHINE, RufioMachine};
use crate::apis::secret::SecretFile;
use crate::checks::login;
use crate::checks::secret::SecretExists;
use crate::kinds::node_config::server::{self, Subject};
use crate::policy::{
    Findings, Json, Kind, Path, Profile, Project, Request, SPEC, View, ViewType, rules,
};
use crate::syntax::checksum::absolute_url;
use crate::syntax::names;

rules! {
    /// Rufio cannot log in to the BMC without this. It gives a Secret's namespace no default.
    INCOMPLETE = deny "bmc-connection";
    /// Rufio adds the scheme and the port to the host itself, and takes the port only from
    /// `providerOptions`. So it would call another address than was meant.
    ENDPOINT = warn "bmc-endpoint";
}

const CONNECTION: Path<'static> = SPEC.field("connection");

/// No port, and the ports on which Rufio calls unasked: those of HTTPS, IPMI and Intel AMT.
const DEFAULT_PORTS: [i64; 4] = [0, 443, 623, 16992];

// Certain: tinkerbell `crd/bases/v1alpha1/bmc.tinkerbell.org_machines.yaml` has the limits that the
// `schemars` attributes repeat.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct BmcMachineSpec {
    connection: Connection,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Connection {
    auth_secret_ref: SecretReference,
    host: String,
    #[serde(rename = "insecureTLS")]
    insecure_tls: bool,
    port: i64,
    #[schemars(with = "Value")]
    provider_options: ProviderOptions,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct SecretReference {
    name: String,
    namespace: String,
}

/// What the rules read of `providerOptions`, which has a block for each way to reach a BMC.
#[derive(Default, Deserialize)]
#[serde(from = "Value")]
struct ProviderOptions {
    /// Present if there is an `rpc` block.
    rpc_consumer_url: Option<String>,
    has_home_assistant: bool,
    /// The `port` of each block that has one.
    ports: Vec<i64>,
}

impl From<Value> for ProviderOptions {
    fn from(options: Value) -> Self {
        let block = |name| options.get(name).filter(|block| !block.is_null());
        let blocks = options.as_object().into_iter().flat_map(|blocks| blocks.values());
        Self {
            rpc_consumer_url: block("rpc").map(|rpc| rpc.text("consumerURL").to_owned()),
            has_home_assistant: block("homeassistant").is_some(),
            ports: blocks.filter_map(|block| block.at("port").as_i64()).collect(),
        }
    }
}

impl Kind for BmcMachineSpec {
    const PROFILE: Profile = Profile {
        needs_group: true,
        rules: &[RULES, login::RULES, server::RULES],
        examples: include_str!("bmc_machine/examples.yaml"),
        reads: &[server::BMC_MACHINES, server::HOSTS, server::NODE_CONFIGS, server::HARDWARE],
        reads_offline: &[ViewType::of::<SecretFile>(), ViewType::of::<SecretExists>()],
        secret_fields: &["spec.connection.providerOptions"],
        ..Profile::advising(Project::Tinkerbell, MACHINE)
    };

    fn validate(request: &Request<'_, Self>, findings: &mut Findings) {
        let connection = &request.new.spec.connection;
        let options = &connection.provider_options;
        // Through RPC or Home Assistant, Rufio never calls the host, which is then only a name.
        if let Some(url) = &options.rpc_consumer_url {
            return check_rpc_url(url, findings);
        }
        check_login(request, findings);
        if !options.has_home_assistant {
            check_host(&connection.host, findings);
            check_port(connection, findings);
            check_duplicates(request, findings);
        }
    }
}

fn check_rpc_url(url: &str, findings: &mut Findings) {
    if absolute_url(url, &["http", "https"]).is_none() {
        let field = CONNECTION.field("providerOptions.rpc.consumerURL");
        // Certain: bmclib `providers/rpc/rpc.go` sends a request to it in `Open`, and Rufio
        // gives the other providers no login beside it.
        findings.invalid(&INCOMPLETE, field, "must be an http or https URL");
    }
}

fn check_login(request: &Request<'_, BmcMachineSpec>, findings: &mut Findings) {
    let SecretReference { name, namespace } = &request.new.spec.connection.auth_secret_ref;
    // Certain: tinkerbell `rufio/internal/controller/kube.go` reads the Secret by exactly this name
    // and namespace, and refuses one that lacks either key, in `resolveAuthSecretRef`.
    if name.is_empty() {
        findings.required(&INCOMPLETE, CONNECTION.field("authSecretRef.name"), "must be set");
    }
    if namespace.is_empty() {
        findings.required(&INCOMPLETE, CONNECTION.field("authSecretRef.namespace"), "must be set");
        return;
    }
    let secret =
        login::NamedSecret { namespace, name, field: CONNECTION.field("authSecretRef.name") };
    login::check(request.lookup, secret, login::EmptyValue::PassedOn, findings);
}

fn check_host(host: &str, findings: &mut Findings) {
    let bare = host.strip_prefix("https://").or(host.strip_prefix("http://")).unwrap_or(host);
    let is_in_brackets = bare.starts_with('[') && bare.ends_with(']');
    let is_name_or_ipv4 = names::is_host(bare) && !bare.contains(':');
    if !host.is_empty() && !is_in_brackets && !is_name_or_ipv4 {
        let message = "should be a name or an address alone, with IPv6 in brackets";
        findings
            .invalid(&ENDPOINT, CONNECTION.field("host"), message)
            .showing(host)
            .hint("give ports under providerOptions");
    }
}

fn check_port(connection: &Connection, findings: &mut Findings) {
    let port = &connection.port;
    if !DEFAULT_PORTS.contains(port) && !connection.provider_options.ports.contains(port) {
        findings
            .invalid(&ENDPOINT, CONNECTION.field("port"), "is not read")
            .hint("set providerOptions.ipmitool.port or providerOptions.redfish.port");
    }
}

fn check_duplicates(request: &Request<'_, BmcMachineSpec>, findings: &mut Findings) {
    let machine = request.new.raw;
    if machine.is_being_deleted() {
        return;
    }
    let field = CONNECTION.field("host");
    // The BMC has an address for each protocol, and it is enough to report the first duplicate.
    for bmc in &RufioMachine::read(machine).0 {
        let subject = Subject::Tinkerbell(machine);
        if server::check_duplicates(
            subject,
            bmc,
            server::ServerFields { bmc: field, boot_mac: field },
            request.lookup,
            findings,
        ) {
            return;
        }
    }
}
