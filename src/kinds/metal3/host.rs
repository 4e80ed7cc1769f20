//! BareMetalHost: one physical server, as Metal3 manages it.

pub(crate) mod adoption;
mod annotations;
mod effects;
mod filters;
mod guard;
mod hold;
mod inventory;
mod moves;
mod secrets;
mod settings;
mod spec;
#[cfg(test)]
mod tests;

pub(crate) use spec::HostSpec;

use crate::apis::metal3::{HOST, Host, Pause};
use crate::apis::secret::SecretFile;
use crate::apis::server::Server;
use crate::checks::guard::{self as shared_guard, consumer};
use crate::checks::secret::SecretExists;
use crate::checks::{bmc, confirmation::Confirmation, disks, image, login};
use crate::kinds::node_config::server::{self, Subject};
use crate::policy::{
    Admission, Draft, Findings, Json, Kind, Path, Profile, Project, Request, SPEC, View, ViewType,
    rules,
};
use crate::syntax::bmc_address::{self, BmcAddress, Driver};
use crate::syntax::names;

rules! {
    /// Metal3 refuses a host that is named like a UUID.
    NAME = deny "host-name";
}

const ADDRESS: Path<'static> = SPEC.field("bmc.address");
const BOOT_MAC: Path<'static> = SPEC.field("bootMACAddress");

/// A create or an update of a host, with the host's state on each side.
#[derive(Clone, Copy)]
struct HostReview<'a> {
    request: &'a Request<'a, HostSpec>,
    old: Option<&'a Host>,
    new: &'a Host,
}

impl Kind for HostSpec {
    const PROFILE: Profile = Profile {
        rules: &[
            RULES,
            shared_guard::RULES,
            shared_guard::creation::RULES,
            guard::RULES,
            settings::RULES,
            annotations::RULES,
            inventory::RULES,
            secrets::RULES,
            crate::checks::network_data::RULES,
            login::RULES,
            bmc::RULES,
            image::RULES,
            disks::RULES,
            server::RULES,
        ],
        plan: Some(effects::plan),
        examples: include_str!("host/examples.yaml"),
        reads: &[
            ViewType::of::<Host>(),
            ViewType::of::<Confirmation>(),
            server::NODE_CONFIGS,
            server::HARDWARE,
            server::BMC_MACHINES,
            shared_guard::NAMESPACE_VIEW,
            consumer::METAL3_MACHINE,
            consumer::METAL3_MACHINE_V1BETA1,
            consumer::OPENSHIFT_MACHINE,
            consumer::NODE_CONFIG,
        ],
        reads_offline: &[
            ViewType::of::<SecretFile>(),
            ViewType::of::<SecretExists>(),
            ViewType::of::<inventory::HardwareData>(),
        ],
        admission: Admission::Guarded {
            harmful_writes: filters::HARMFUL_WRITES,
            held_writes: Some(filters::HELD_WRITES),
        },
        ..Profile::advising(Project::Metal3, HOST)
    };

    fn apply_defaults(request: &Request<'_, Self>, draft: &mut Draft<'_>) {
        // Only the webhook sees a move, and knows whether a host is new to its cluster.
        if request.caller.username().is_none() {
            return;
        }
        let old = request.old.map(|old| Host::read(old.raw));
        let review = HostReview { request, old: old.as_ref(), new: &Host::read(request.new.raw) };
        if request.settings.holds_servers {
            hold::apply(&review, draft);
        }
        moves::keep_paused(&review, draft);
    }

    fn validate(request: &Request<'_, Self>, findings: &mut Findings) {
        let spec = &request.new.spec;
        let old = request.old.map(|old| Host::read(old.raw));
        let review = HostReview { request, old: old.as_ref(), new: &Host::read(request.new.raw) };
        // Certain: baremetal-operator `internal/webhooks/metal3.io/v1alpha1/baremetalhost_validation.go`
        // refuses a UUID in `validateBMHName`.
        if names::is_uuid(request.new.name()) {
            findings.invalid(&NAME, Path::root("metadata.name"), "may not be a UUID");
        }
        let address = check_bmc(&review, findings);
        if let Some(given) = &spec.image {
            image::check(&given.image, spec.deployment(), address.as_ref(), findings);
        }
        let speaks_ipmi = address.as_ref().is_some_and(BmcAddress::speaks_ipmi);
        disks::check(
            spec.root_device_hints.as_ref(),
            spec.raid.as_ref(),
            speaks_ipmi,
            spec.deployment(),
            SPEC,
            findings,
        );
        settings::check(&review, address.as_ref(), findings);
        annotations::check(&review, findings);
        let inspection = inventory::Inspection::of(request);
        inventory::check(&review, &inspection, address.as_ref(), findings);
        secrets::check(request, &inspection.macs, findings);
        guard::check(&review, findings);
        hold::check(&review, findings);
    }

    fn validate_delete(request: &Request<'_, Self>, findings: &mut Findings) {
        guard::check_deletion(request, findings);
    }
}

/// Returns the address, if it is well formed. A host without one is not managed.
fn check_bmc(review: &HostReview<'_>, findings: &mut Findings) -> Option<BmcAddress> {
    let request = review.request;
    let spec = &request.new.spec;
    let text = spec.bmc.address.as_str();
    let mac = spec.boot_mac_address.as_str();
    if text.is_empty() && spec.bmc.credentials_name.is_empty() {
        bmc::check_boot_mac(mac, BOOT_MAC, findings);
        return None;
    }
    let address = check_address(text, findings);
    bmc::check_boot_mac(mac, BOOT_MAC, findings);
    if let Some(BmcAddress { driver, .. }) = address
        && mac.is_empty()
        && (driver == Driver::Libvirt || review.new.marks.skips_inspection)
    {
        // Certain: baremetal-operator `internal/webhooks/metal3.io/v1alpha1/baremetalhost_validation.go`
        // requires it in `validateBMCAccess`. Before v0.12, it does so for Redfish always and for
        // IPMI never.
        let message = "must be given with libvirt, or without inspection";
        findings
            .required(&bmc::BOOT_MAC, BOOT_MAC, message)
            .certain_if(matches!(driver, Driver::Libvirt | Driver::Redfish));
    }
    if let Some(mode) = &spec.boot_mode {
        bmc::check_boot_mode(mode, address.as_ref(), SPEC.field("bootMode"), findings);
    }
    if let Some(old) = review.old {
        check_identity_is_kept(old, review.new, findings);
    }
    // A host that is being moved exists twice for a while.
    if !review.new.is_stopped() || review.new.marks.pause == Some(Pause::Held) {
        let server = Server { bmc: address.clone(), ..Server::new("", mac) };
        server::check_duplicates(
            Subject::Host(request.new.raw),
            &server,
            server::ServerFields { bmc: ADDRESS, boot_mac: BOOT_MAC },
            request.lookup,
            findings,
        );
    }
    address
}

fn check_identity_is_kept(old: &Host, new: &Host, findings: &mut Findings) {
    // Certain: baremetal-operator `internal/webhooks/metal3.io/v1alpha1/baremetalhost_validation.go`
    // refuses both changes in `validateChanges`.
    if old.address != new.address && !old.may_move() && !old.is_released {
        let message = "may change only while the host is registering or detached";
        findings
            .forbidden(&bmc::ADDRESS_IMMUTABLE, ADDRESS, message)
            // Without a status, the host may be stuck on the very address that is being corrected.
            .certain_if(!old.state.is_empty());
    }
    if !old.boot_mac.is_empty() && !old.boot_mac.eq_ignore_ascii_case(&new.boot_mac) {
        findings.forbidden(&bmc::BOOT_MAC_IMMUTABLE, BOOT_MAC, "may not change once it is set");
    }
}

fn check_address(text: &str, findings: &mut Findings) -> Option<BmcAddress> {
    let address = bmc::check_address(&bmc_address::from_metal3(text), ADDRESS, findings)?;
    if bmc_address::needs_scheme(text) {
        // Certain: baremetal-operator `pkg/hardwareutils/bmc/access.go` takes the name before a
        // colon for the scheme in `GetParsedURL`.
        let message = "must start with a scheme, as Metal3 takes the name for one";
        findings.invalid(&bmc::ADDRESS, ADDRESS, message).hint("start it with ipmi://");
    } else if BmcAddress::parse(text) == Err(bmc_address::Error::Credentials) {
        let message = "holds credentials, which Metal3 ignores and every reader of the host sees";
        findings.invalid(&bmc::ADDRESS, ADDRESS, message).doubtful();
    }
    Some(address)
}
