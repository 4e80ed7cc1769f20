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
use crate::checks::image::URL_FIELD;
use crate::policy::{
    Access, Answer, Findings, Json, Object, Origin, Path, Request, SPEC, rules, without_credentials,
};

rules! {
    /// Metal3 wipes a provisioned server as soon as its image URL changes, or as soon as it is no
    /// longer marked as externally provisioned. Raising `spec.reprovision` is the consent to that.
    /// It only warns on create and when `spec.reprovision` is lowered, so that a restore and a revert
    /// go through; the server then keeps its image. It also warns in a file whose `spec.reprovision`
    /// is above 0, where a new image may be the correction of a rollout that has halted.
    REPROVISION_REQUIRED = guard "reprovision-required";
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

type Config<'a> = Object<'a, NodeConfigSpec>;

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
    let is_guess = request.caller.origin == Origin::File && matches!(answer, Answer::Unknown);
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
    let review = Review { new, old, host, is_guess };
    review.check_identity(findings);
    review.check_installation(findings);
    if old.is_none() {
        // A restore from git must go through. The controller leaves the host as it is.
        findings.doubt(RULES);
        findings.doubt(&[&ADDRESS_IMMUTABLE, &BOOT_MAC_IMMUTABLE]);
    }
}

/// A NodeConfig that comes to control a host can wipe its server and replace its credentials.
fn check_takeover(request: &Request<'_, NodeConfigSpec>, host: &Host, findings: &mut Findings) {
    let Request { new, old, lookup, .. } = *request;
    let is_own =
        |old: &Config<'_>| !old.at("status.host").is_null() && host.consumer == Consumer::Namesake;
    let is_unchanged = |old: &Config<'_>| {
        old.at("spec") == new.at("spec") && Decision::of(old.raw) == Decision::of(new.raw)
    };
    let is_known = old.is_some_and(|old| is_own(old) || is_unchanged(old));
    if !is_known && host.consumer != Consumer::Other {
        let access = Access::to("patch", HOST, new.namespace(), new.name());
        access::require(&access, Path::root("metadata.name"), lookup, findings);
    }
}

fn belongs_to(host: &Host, config: &Config<'_>) -> bool {
    match host.consumer {
        Consumer::Namesake => true,
        Consumer::Nobody => host.server().has_same_bmc(&Server::of(config.raw)),
        Consumer::Other => false,
    }
}

/// The worst case, for when the host cannot be seen.
fn provisioned_from(old: &Config<'_>) -> Host {
    Host {
        address: old.spec.bmc_address().to_owned(),
        boot_mac: old.text("spec.bmc.bootMACAddress").to_owned(),
        image_url: old.text("spec.image.url").to_owned(),
        state: "provisioned".to_owned(),
        externally_provisioned: old.spec.host.externally_provisioned,
        consumer: Consumer::Namesake,
        ..Host::default()
    }
}

/// A write to a NodeConfig, and the host that it would change.
#[derive(Clone, Copy)]
struct Review<'a> {
    new: &'a Config<'a>,
    old: Option<&'a Config<'a>>,
    host: &'a Host,
    /// Whether `host` is only what the old file suggests. The cluster will judge by the real one.
    is_guess: bool,
}

impl Review<'_> {
    fn check_identity(self, findings: &mut Findings) {
        let Self { new, old, host, is_guess } = self;
        // Certain: baremetal-operator `internal/webhooks/metal3.io/v1alpha1/baremetalhost_validation.go`
        // refuses both of these changes in `validateChanges`.
        if !host.has_address(new.spec.bmc_address()) && !host.may_move() {
            let message = "may change only while the host is registering or detached";
            findings
                .forbidden(&ADDRESS_IMMUTABLE, ADDRESS_FIELD, message)
                .hint(REPLACED_MAINBOARD)
                // A host with a mistyped address is still registering, which no file shows.
                .certain_if(!is_guess);
        }
        let boot_mac = new.text("spec.bmc.bootMACAddress");
        let ever_given = !boot_mac.is_empty()
            || old.is_some_and(|old| !old.text("spec.bmc.bootMACAddress").is_empty());
        if ever_given && !host.boot_mac.is_empty() && !boot_mac.eq_ignore_ascii_case(&host.boot_mac)
        {
            let message = format!("must stay {}, as the host has it", host.boot_mac);
            findings
                .forbidden(&BOOT_MAC_IMMUTABLE, BOOT_MAC_FIELD, message)
                .hint(REPLACED_MAINBOARD);
        }
    }

    /// The highest `spec.reprovision` that is no longer consent.
    fn acted_on(self) -> i64 {
        self.host.reprovision.unwrap_or(self.old.unwrap_or(self.new).spec.reprovision)
    }

    fn check_installation(self, findings: &mut Findings) {
        let Self { new, old, host, .. } = self;
        if host.is_erased() {
            return;
        }
        let is_raised = new.spec.reprovision > self.acted_on();
        let stays_external = new.spec.host.externally_provisioned;
        if is_raised && !stays_external {
            let (name, image) = (new.name(), without_credentials(new.text("spec.image.url")));
            let message =
                format!("is raised, so server {name} will be wiped and installed with {image}");
            findings.invalid(&REPROVISION_WIPES, SPEC.field("reprovision"), message);
            return;
        }
        if is_raised && old.is_some() {
            findings
                .invalid(
                    &REPROVISION_IGNORED,
                    SPEC.field("reprovision"),
                    "does nothing on an external server",
                )
                .hint(
                    "to reinstall it, raise this and drop spec.host.externallyProvisioned in one edit",
                );
        }
        // An external server is not installed, so its image is free. A hold gives its own advice.
        let is_held = old.is_none() && new.annotation(HELD).is_some();
        if !stays_external && !is_held {
            self.check_system_is_kept(findings);
        }
        self.check_first_boot(findings);
    }

    fn check_system_is_kept(self, findings: &mut Findings) {
        let Self { new, old, host, is_guess } = self;
        let next = self.acted_on().saturating_add(1);
        let mut report = |field, message: &str, is_refused| {
            findings
                .forbidden(&REPROVISION_REQUIRED, field, message)
                .hint(format!("to wipe and reinstall it, also set spec.reprovision to {next}"))
                .certain_if(is_refused);
        };
        // Certain: baremetal-operator `internal/controller/metal3.io/host_state_machine.go` can give a
        // running server another system only by deprovisioning it, in `handleProvisioned`.
        if host.externally_provisioned && host.adopted_url.is_none() {
            let field = SPEC.field("host.externallyProvisioned");
            return report(
                field,
                "must stay true, or Metal3 would reinstall the running server",
                true,
            );
        }
        let image = host.adopted_url.as_ref().unwrap_or(&host.image_url);
        if image.is_empty() || new.text("spec.image.url") == image {
            return;
        }
        let before = old.unwrap_or(new).spec.reprovision;
        if new.spec.reprovision < before {
            let message =
                "is reverted, but a server that has finished its reinstallation keeps its image";
            report(URL_FIELD, message, false);
        } else if is_guess && before > 0 {
            let message = "may change without a raise only while the server is queued or has failed, \
                           which the files do not show";
            report(URL_FIELD, message, false);
        } else {
            report(URL_FIELD, "must stay the host's image, or Metal3 would wipe the server", true);
        }
    }

    fn check_first_boot(self, findings: &mut Findings) {
        for field in [
            "spec.files",
            "spec.cloudInitCommands",
            "spec.users",
            "spec.ntp",
            "spec.templating",
            "spec.network",
        ] {
            if self.old.is_some_and(|old| old.at(field) != self.new.at(field)) {
                let message = "takes effect only when the server is next installed";
                findings.invalid(&FIRST_BOOT_CHANGED, Path::root(field), message);
            }
        }
    }
}
