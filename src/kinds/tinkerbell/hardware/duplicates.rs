//! What no two Hardware may share.

use super::HardwareSpec;
use crate::apis::metal3::Host;
use crate::apis::server::Server;
use crate::apis::tinkerbell::Hardware;
use crate::kinds::node_config::server::{self, Claim, Subject};
use crate::policy::{Finding, Findings, Json, Path, Related, Request, Rule, SPEC, Seen, rules};
use crate::syntax::mac::Mac;

rules! {
    /// Two servers with one agent id take each other's Workflows, and are wiped by them. It is a
    /// warning if the other is in another namespace, which may have a Tinkerbell of its own.
    AGENT = deny "hardware-duplicate-agent" in "hardware-duplicate";
    /// Two servers that boot with one IP address get no metadata. It is a warning for an interface
    /// from which the server does not boot, and if the other server is in another namespace.
    ADDRESS = deny "hardware-duplicate-address" in "hardware-duplicate";
    /// The instance id tells servers apart, so two with the same one may be taken for each other.
    INSTANCE = warn "hardware-duplicate-instance" in "hardware-duplicate";
    /// Two Hardware with one `bmcRef` switch the same server on and off.
    BMC = warn "hardware-duplicate-bmc" in "hardware-duplicate";
}

/// Judges the agent id, the instance id and the BMC.
pub(super) fn check_ids(request: &Request<'_, HardwareSpec>, findings: &mut Findings) {
    let spec = &request.new.spec;
    // Certain: tinkerbell `smee/internal/ipxe/script/ipxe.go` boots both servers with the one
    // agent id in `defaultScript`, and an agent takes every Workflow for its id.
    let key = Hardware::agent_key(&spec.agent_id);
    if let Some(finding) = check_unique(request, &AGENT, &key, SPEC.field("agentID"), findings) {
        finding.irreversible();
    }
    let key = Hardware::instance_key(&spec.metadata.instance_id);
    check_unique(request, &INSTANCE, &key, SPEC.field("metadata.instance.id"), findings);
    let key = Hardware::bmc_key(request.new.namespace(), &spec.bmc_ref.name);
    check_unique(request, &BMC, &key, SPEC.field("bmcRef.name"), findings);
}

/// Reports `field` if other Hardware has the index key `key`. None has that of an empty value.
pub(super) fn check_unique<'f>(
    request: &Request<'_, HardwareSpec>,
    rule: &'static Rule,
    key: &str,
    field: Path<'_>,
    findings: &'f mut Findings,
) -> Option<&'f mut Finding> {
    let other = request.lookup.confirmed_with_key(key, |it| is_another(request, it)).next()?;
    let is_in_same_namespace = other.namespace == request.new.namespace();
    let message = if is_in_same_namespace {
        format!("already belongs to Hardware {:?}", other.name)
    } else {
        "already belongs to Hardware in another namespace".to_owned()
    };
    let related = Related::of(&other, field, "it has the same value");
    // Another namespace may have a Tinkerbell of its own.
    Some(findings.duplicate(rule, field, message).related(related).certain_if(is_in_same_namespace))
}

/// Reports a MAC address that another Hardware, host or NodeConfig has too.
pub(super) fn check_mac(
    request: &Request<'_, HardwareSpec>,
    mac: Mac,
    field: Path<'_>,
    findings: &mut Findings,
) {
    // Certain: tinkerbell `pkg/backend/kube/hardware.go` finds no Hardware for a MAC address
    // that two have, in `FilterHardware`.
    let server = Server { bmc: None, boot_mac: Some(mac) };
    let subject = Subject::Tinkerbell(request.new.raw);
    server::check_duplicates(
        subject,
        &server,
        server::ServerFields { bmc: field, boot_mac: field },
        request.lookup,
        findings,
    );
}

pub(super) fn another_boots_from(request: &Request<'_, HardwareSpec>, mac: Mac) -> bool {
    let lookup = request.lookup;
    let key = mac.index_key();
    let is_boot_mac = |host: &Seen<Host>| Mac::parse(&host.boot_mac) == Some(mac);
    lookup
        .confirmed_with_key(&Hardware::boot_key(mac), |it| is_another(request, it))
        .next()
        .is_some()
        || lookup.confirmed_with_key(&key, is_boot_mac).next().is_some()
        || lookup.confirmed_with_key::<Claim>(&key, |_| true).next().is_some()
}

fn is_another(request: &Request<'_, HardwareSpec>, hardware: &Seen<Hardware>) -> bool {
    hardware.id() != (request.new.namespace(), request.new.name())
}
