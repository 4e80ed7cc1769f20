//! Rufio's Machine: how Tinkerbell reaches a server's BMC.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::apis::rufio::{MACHINE, RufioMachine};
use crate::apis::secret::{Content, SecretFile};
use crate::checks::login;
use crate::checks::secret::SecretExists;
use crate::kinds::node_config::server::{self, Subject};
use crate::policy::{
    Field, Findings, Json, Kind, Origin, Path, Profile, Project, Request, SPEC, View, ViewType,
    rules,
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

// Certain: tinkerbell `crd/bases/v1alpha1/bmc.tinkerbell.org_machines.yaml` has the limits that the
// `schemars` attributes repeat.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["connection"], "x-complete" = true))]
pub(crate) struct BmcMachineSpec {
    connection: Connection,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["host", "insecureTLS"]))]
struct Connection {
    auth_secret_ref: SecretReference,
    host: String,
    #[serde(rename = "insecureTLS")]
    insecure_tls: bool,
    port: i64,
    provider_options: Value,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct SecretReference {
    name: String,
    namespace: String,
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
        let (machine, connection) = (request.new.raw, &request.new.spec.connection);
        let options = Field::root(machine).get("spec.connection.providerOptions");
        // With these two, the host is only a label.
        if options.get("rpc").is_set() {
            let url = options.get("rpc.consumerURL");
            if absolute_url(url.str(), &["http", "https"]).is_none() {
                // Certain: bmclib `providers/rpc/rpc.go` sends a request to it in `Open`, and Rufio
                // gives the other providers no login beside it.
                findings.invalid(&INCOMPLETE, &url, "must be an http or https URL");
            }
            return;
        }
        let SecretReference { name, namespace } = &connection.auth_secret_ref;
        for (field, value) in [("authSecretRef.name", name), ("authSecretRef.namespace", namespace)]
        {
            if value.is_empty() {
                // Certain: tinkerbell `rufio/internal/controller/kube.go` reads the Secret by exactly
                // this name and namespace in `resolveAuthSecretRef`.
                findings.required(&INCOMPLETE, CONNECTION.field(field), "must be set");
            }
        }
        if !namespace.is_empty() {
            check_login(request, namespace, name, findings);
        }
        if options.get("homeassistant").is_set() {
            return;
        }
        let (host, field) = (connection.host.as_str(), CONNECTION.field("host"));
        let bare = ["https://", "http://"]
            .iter()
            .find_map(|scheme| host.strip_prefix(scheme))
            .unwrap_or(host);
        let is_bracketed = bare.starts_with('[') && bare.ends_with(']');
        if !host.is_empty() && !is_bracketed && (bare.contains(':') || !names::is_host(bare)) {
            let message = "should be a name or an address alone, with IPv6 in brackets";
            findings
                .invalid(&ENDPOINT, field, message)
                .showing(host)
                .hint("give ports under providerOptions");
        }
        let mut ports = options.members().map(|(_, provider)| provider.get("port").int());
        if ![0, 443, 623, 16992].contains(&connection.port)
            && !ports.any(|port| port == Some(connection.port))
        {
            findings
                .invalid(&ENDPOINT, CONNECTION.field("port"), "is not read")
                .hint("set providerOptions.ipmitool.port or providerOptions.redfish.port");
        }
        // The first duplicate is enough, though the BMC has an address for each protocol.
        RufioMachine::read(machine).0.iter().any(|bmc| {
            !machine.is_being_deleted()
                && server::check_duplicates(
                    Subject::Tinkerbell(machine),
                    bmc,
                    [field; 2],
                    request.lookup,
                    findings,
                )
        });
    }
}

fn check_login(
    request: &Request<'_, BmcMachineSpec>,
    namespace: &str,
    name: &str,
    findings: &mut Findings,
) {
    // Certain: tinkerbell `rufio/internal/controller/kube.go` refuses a Secret that lacks either
    // key in `resolveAuthSecretRef`.
    let secret =
        login::NamedSecret { namespace, name, field: CONNECTION.field("authSecretRef.name") };
    login::check(request.lookup, secret, login::EmptyValue::PassedOn, findings);
    if request.caller.origin != Origin::File {
        return;
    }
    // Unlike Metal3, Rufio takes an empty value, and some BMCs have no user name.
    let Some(secret) = request.lookup.get::<SecretFile>(namespace, name).found() else { return };
    let is_there =
        |key| secret.entries.get(key).is_some_and(|it| !matches!(it.content, Content::NotBase64));
    if is_there("username") && is_there("password") {
        findings.doubt(&[&login::SECRET_CONTENT]);
    }
}
