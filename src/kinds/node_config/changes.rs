//! Rules for changing a NodeConfig whose host exists.
//!
//! They judge against the host, which may differ from the old NodeConfig: that may have been
//! edited while the webhook was off, or deleted and created again.

use super::NodeConfigSpec;
use super::bmc::{self, ADDRESS_FIELD, BOOT_MAC_FIELD};
use super::hold::{Decision, HELD};
use crate::apis::metal3::{Consumer, HOST, Host};
use crate::apis::server::Server;
use crate::checks::access;
use crate::checks::bmc::{ADDRESS_IMMUTABLE, BOOT_MAC_IMMUTABLE};
use crate::checks::guard::reprovision::REPROVISION_REQUIRED;
use crate::checks::image::URL_FIELD;
use crate::effects::Basis;
use crate::effects::node_config::{Demand, NodeConfigState};
use crate::policy::{
    Access, Answer, Findings, Json, Object, Path, Premise, Request, SPEC, rules,
    without_credentials,
};

rules! {
    /// Raising `spec.reprovision` erases the server's disks and installs it again, in its turn.
    REPROVISION_WIPES = warn "reprovision-wipes";
    /// An external server is never installed, so a raise of `spec.reprovision` is used up and does
    /// nothing unless the same edit drops `spec.host.externallyProvisioned`.
    REPROVISION_IGNORED = warn "reprovision-ignored";
    /// cloud-init runs once, so a server that is already installed does not see the change.
    FIRST_BOOT_CHANGED = warn "first-boot-changed";
}

const REPLACED_MAINBOARD: &str = "after replacing a mainboard, detach the host, delete it and \
    this NodeConfig, and create this again with host.externallyProvisioned";

const REPROVISION_FIELD: Path<'static> = SPEC.field("reprovision");
/// The fields that only cloud-init reads.
const FIRST_BOOT_FIELDS: [&str; 6] = [
    "spec.files",
    "spec.cloudInitCommands",
    "spec.users",
    "spec.ntp",
    "spec.templating",
    "spec.network",
];

type NodeConfig<'a> = Object<'a, NodeConfigSpec>;

pub(super) fn check(request: &Request<'_, NodeConfigSpec>, findings: &mut Findings) {
    let Request { new, old, lookup, .. } = *request;
    let answer = match old {
        Some(old) if old.at("spec") != new.at("spec") => {
            lookup.current(new.namespace(), new.name())
        }
        _ => lookup.get::<Host>(new.namespace(), new.name()),
    };
    if let Answer::Found(host) = &answer {
        check_takeover(request, host, findings);
    }
    let basis = if matches!(answer, Answer::Unknown) { Basis::Assumed } else { Basis::Known };
    let assumed;
    let host = match (&answer, old) {
        (Answer::Found(host), _) if belongs_to(host, old.unwrap_or(new)) => &host.view,
        (Answer::Unknown, Some(old)) => {
            assumed = provisioned_from(old);
            &assumed
        }
        _ => return,
    };
    bmc::check_certificate(&new.spec, host, findings);
    let review = HostChangeReview {
        new,
        old,
        host,
        basis,
        before: NodeConfigState::read(old.unwrap_or(new).raw, Some(host)),
        after: NodeConfigState::read(new.raw, Some(host)),
    };
    review.check_identity(findings);
    review.check_installation(findings);
    if old.is_none() {
        // A restore from git must go through. The controller leaves the host as it is.
        findings.doubt(&[&REPROVISION_REQUIRED, &ADDRESS_IMMUTABLE, &BOOT_MAC_IMMUTABLE]);
    }
}

/// A NodeConfig that comes to control a host can wipe its server and replace its credentials.
fn check_takeover(request: &Request<'_, NodeConfigSpec>, host: &Host, findings: &mut Findings) {
    let Request { new, old, lookup, .. } = *request;
    let is_own = |old: &NodeConfig<'_>| {
        !old.at("status.host").is_null() && host.consumer == Consumer::Namesake
    };
    let is_unchanged = |old: &NodeConfig<'_>| {
        old.at("spec") == new.at("spec") && Decision::of(old.raw) == Decision::of(new.raw)
    };
    let is_known = old.is_some_and(|old| is_own(old) || is_unchanged(old));
    if !is_known && host.consumer != Consumer::Other {
        let access = Access::to("patch", HOST, new.namespace(), new.name());
        access::require(&access, Path::root("metadata.name"), lookup, findings);
    }
}

fn belongs_to(host: &Host, config: &NodeConfig<'_>) -> bool {
    match host.consumer {
        Consumer::Namesake => true,
        Consumer::Nobody => host.server().has_same_bmc(&Server::of(config.raw)),
        Consumer::Other => false,
    }
}

/// The worst case, for when the host cannot be seen.
fn provisioned_from(old: &NodeConfig<'_>) -> Host {
    Host {
        address: old.spec.bmc_address().to_owned(),
        boot_mac: boot_mac(old).to_owned(),
        image_url: NodeConfigState::read(old.raw, None).image_url.to_owned(),
        state: "provisioned".to_owned(),
        externally_provisioned: old.spec.host.externally_provisioned,
        consumer: Consumer::Namesake,
        ..Host::default()
    }
}

fn boot_mac<'a>(config: &'a NodeConfig<'_>) -> &'a str {
    config.spec.bmc.as_ref().map_or("", |bmc| &bmc.boot_mac_address)
}

/// A write to a NodeConfig, and the host that it would change.
struct HostChangeReview<'a> {
    new: &'a NodeConfig<'a>,
    old: Option<&'a NodeConfig<'a>>,
    host: &'a Host,
    /// Whether `host` has been seen, or is only what the old NodeConfig suggests.
    basis: Basis,
    /// For a new NodeConfig, this is the same as `after`.
    before: NodeConfigState<'a>,
    after: NodeConfigState<'a>,
}

impl HostChangeReview<'_> {
    fn check_identity(&self, findings: &mut Findings) {
        let host = self.host;
        // Certain: baremetal-operator `internal/webhooks/metal3.io/v1alpha1/baremetalhost_validation.go`
        // refuses both of these changes in `validateChanges`.
        if !host.has_address(self.new.spec.bmc_address()) && !host.may_move() {
            let message = "may change only while the host is registering or detached";
            let finding = findings
                .forbidden(&ADDRESS_IMMUTABLE, ADDRESS_FIELD, message)
                .hint(REPLACED_MAINBOARD);
            if self.basis == Basis::Assumed {
                // A host with a mistyped address is still registering, which no file shows.
                finding.certain_assuming(Premise::IsFromCluster);
            }
        }
        let wanted = boot_mac(self.new);
        let ever_given =
            !wanted.is_empty() || self.old.is_some_and(|old| !boot_mac(old).is_empty());
        if ever_given && !host.boot_mac.is_empty() && !wanted.eq_ignore_ascii_case(&host.boot_mac) {
            let message = format!("must stay {}, as the host has it", host.boot_mac);
            findings
                .forbidden(&BOOT_MAC_IMMUTABLE, BOOT_MAC_FIELD, message)
                .hint(REPLACED_MAINBOARD);
        }
    }

    fn check_installation(&self, findings: &mut Findings) {
        // A hold gives its own advice.
        let is_held = self.old.is_none() && self.new.annotation(HELD).is_some();
        match self.after.demand(&self.before) {
            Demand::NothingToLose => return,
            Demand::Reinstallation => return self.announce_wipe(findings),
            Demand::StaysExternal => self.check_ignored_raise(findings),
            Demand::UnconsentedTakeover if !is_held => self.refuse_takeover(findings),
            Demand::UnconsentedImage if !is_held => self.refuse_image(findings),
            Demand::UnconsentedTakeover | Demand::UnconsentedImage | Demand::Nothing => {}
        }
        self.check_first_boot(findings);
    }

    fn announce_wipe(&self, findings: &mut Findings) {
        let name = self.new.name();
        let image = without_credentials(self.after.image_url);
        let message =
            format!("is raised, so server {name} will be wiped and installed with {image}");
        findings.invalid(&REPROVISION_WIPES, REPROVISION_FIELD, message);
    }

    fn check_ignored_raise(&self, findings: &mut Findings) {
        if self.old.is_some() && self.after.is_raised_over(&self.before) {
            let message = "does nothing on an external server";
            findings.invalid(&REPROVISION_IGNORED, REPROVISION_FIELD, message).hint(
                "to reinstall it, raise this and drop spec.host.externallyProvisioned in one edit",
            );
        }
    }

    fn how_to_consent(&self) -> String {
        let next = self.before.acted_on().saturating_add(1);
        format!("to wipe and reinstall it, also set spec.reprovision to {next}")
    }

    fn refuse_takeover(&self, findings: &mut Findings) {
        // Certain: baremetal-operator `internal/controller/metal3.io/host_state_machine.go` can give a
        // running server another system only by deprovisioning it, in `handleProvisioned`.
        let message = "must stay true, or Metal3 would reinstall the running server";
        findings
            .forbidden(&REPROVISION_REQUIRED, SPEC.field("host.externallyProvisioned"), message)
            .hint(self.how_to_consent());
    }

    fn refuse_image(&self, findings: &mut Findings) {
        let hint = self.how_to_consent();
        if self.after.reprovision < self.before.reprovision {
            let message =
                "is reverted, but a server that has finished its reinstallation keeps its image";
            findings.forbidden(&REPROVISION_REQUIRED, URL_FIELD, message).hint(hint).doubtful();
            return;
        }
        // Certain: baremetal-operator `internal/controller/metal3.io/host_state_machine.go` can give a
        // running server another system only by deprovisioning it, in `handleProvisioned`.
        let message = "must stay the host's image, or Metal3 would wipe the server";
        let denial = findings.forbidden(&REPROVISION_REQUIRED, URL_FIELD, message).hint(&hint);
        let may_correct_rollout = self.basis == Basis::Assumed && self.before.reprovision > 0;
        if may_correct_rollout {
            denial.assuming(Premise::IsFromCluster);
            let message = "may change without a raise only while the server is queued or has failed, \
                           which the files do not show";
            findings
                .forbidden(&REPROVISION_REQUIRED, URL_FIELD, message)
                .hint(hint)
                .doubtful()
                .assuming(Premise::IsManifest);
        }
    }

    fn check_first_boot(&self, findings: &mut Findings) {
        let Some(old) = self.old else { return };
        for field in FIRST_BOOT_FIELDS.into_iter().filter(|it| old.at(it) != self.new.at(it)) {
            let message = "takes effect only when the server is next installed";
            findings.invalid(&FIRST_BOOT_CHANGED, Path::root(field), message);
        }
    }
}
