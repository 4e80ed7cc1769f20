//! NodeConfig: one physical server, from which come Secrets and a Metal3 BareMetalHost.

mod bmc;
mod changes;
mod effects;
mod first_boot;
pub(crate) mod hold;
mod host_settings;
pub(crate) mod import;
mod network;
pub(crate) mod plan;
mod references;
mod render;
mod renewal;
pub(crate) mod rollout;
pub(crate) mod server;
mod spec;
mod status;
mod stored;
#[cfg(test)]
pub(crate) mod tests;
pub(crate) mod user_data;

pub(crate) use server::{Claim, rival};
pub(crate) use spec::NodeConfigSpec;

use serde_json::Value;

use crate::apis::metal3::Host;
use crate::apis::tinkerbell::Hardware;
use crate::checks::{access, confirmation, disks, guard, image, secret};
use crate::effects::node_config::NodeConfigState;
use crate::policy::{
    Admission, Column, Definition, Draft, Findings, Json, Kind, Lookup, MatchCondition, Object,
    Path, Profile, Project, RenderOptions, Rendering, Renewal, Request, Resource, SPEC, Shape,
    ViewType, WhileDown, rules,
};
use crate::syntax::bmc_address::BmcAddress;

pub(crate) const NODE_CONFIG: Resource =
    Resource::new("bootstrap.tmax.io", "v1alpha1", "NodeConfig", "nodeconfigs");

const BMC_SECRET_SUFFIX: &str = "-bmc-secret";
const NETWORK_SECRET_SUFFIX: &str = "-network";
/// Each of its Secrets is named after the NodeConfig, with one of these suffixes.
pub(crate) const SECRET_SUFFIXES: [&str; 3] = ["", BMC_SECRET_SUFFIX, NETWORK_SECRET_SUFFIX];

rules! {
    /// The host and the Secrets take the NodeConfig's name. Metal3 refuses a host named like a
    /// UUID, and Kubernetes a name of over 253 characters. That leaves 242 for the NodeConfig.
    NAME = deny "node-config-name";
    /// `spec.reprovision` counts reinstallations from 0, so it cannot be negative.
    REPROVISION = deny "reprovision";
    /// `spec.deletionPolicy` decides whether deleting the NodeConfig wipes the server, so it must
    /// be exactly Retain or Delete.
    DELETION_POLICY = deny "deletion-policy";
    /// With `deletionPolicy: Delete`, whatever deletes the NodeConfig wipes the server, or switches
    /// it off if it is external: a GitOps prune and `kubectl replace --force` too. It warns when
    /// the policy is set, and on deletion.
    DELETION_WIPES = warn "deletion-wipes";
}

/// Only a deletion that wipes the server reaches nodegate. The others harm nothing, so they go
/// through even while nodegate is down.
const DELETION_WIPES_SERVER: MatchCondition = MatchCondition {
    name: "deletion-wipes",
    expression: "request.operation != 'DELETE' || oldObject.?spec.?deletionPolicy.orValue('') == 'Delete'",
};
const DELETION_POLICY_FIELD: Path<'static> = SPEC.field("deletionPolicy");

impl Kind for NodeConfigSpec {
    const PROFILE: Profile = Profile {
        definition: Some(Definition {
            description: "One physical server: its BMC, its operating system and its first boot.",
            short_names: &[],
            status: Shape::of::<status::Status>,
            columns: &[
                Column::text("Ready", r#".status.conditions[?(@.type=="Ready")].status"#),
                Column::text("Reason", r#".status.conditions[?(@.type=="Synced")].reason"#),
                Column::text("Host state", ".status.host.state"),
                Column::text("Error", ".status.host.error"),
                Column::text("BMC", ".spec.bmc.address"),
            ],
        }),
        rules: &[
            RULES,
            bmc::RULES,
            crate::checks::bmc::RULES,
            image::RULES,
            first_boot::RULES,
            crate::checks::first_boot::RULES,
            crate::checks::first_boot::files::RULES,
            crate::checks::first_boot::users::RULES,
            network::links::RULES,
            network::addresses::RULES,
            network::fleet::RULES,
            disks::RULES,
            secret::RULES,
            access::RULES,
            server::RULES,
            guard::reprovision::RULES,
            changes::RULES,
            crate::checks::guard::creation::HELD_RULES,
            guard::CONSENT_RULES,
            guard::DELETION_RULES,
        ],
        plan: Some(effects::plan),
        examples: include_str!("node_config/examples.yaml"),
        reads: &[
            ViewType::of::<Claim>(),
            ViewType::of::<Host>(),
            ViewType::of::<confirmation::Confirmation>(),
            ViewType::of::<Hardware>(),
            server::BMC_MACHINES,
            guard::NAMESPACE_VIEW,
        ],
        reads_offline: &[ViewType::of::<render::SecretData>()],
        secret_fields: &[
            "spec.bmc.password",
            "spec.cloudInitCommands",
            "spec.files.content",
            "spec.users.passwd",
            // A private key may have been pasted here.
            "spec.users.sshAuthorizedKeys",
        ],
        default_groups: &[
            renewal::IMAGE_FIELDS,
            &["spec.bmc.credentialsName", "spec.bmc.username", "spec.bmc.password"],
        ],
        alternatives: &[["spec.network", "spec.host.networkData"]],
        never_defaulted: &[
            "spec.bmc.address",
            "spec.bmc.bootMACAddress",
            "spec.reprovision",
            "spec.deletionPolicy",
        ],
        deletion_harms: true,
        admission: Admission::Enforced { deletions: Some(WhileDown::Waits) },
        match_conditions: &[DELETION_WIPES_SERVER],
        ..Profile::of(Project::NodeConfig, NODE_CONFIG)
    };

    fn apply_defaults(request: &Request<'_, Self>, draft: &mut Draft<'_>) {
        let spec = &request.new.spec;
        if spec.bmc.is_some() {
            draft.fill(bmc::BOOT_MODE_FIELD, "UEFI");
        }
        if let Some(image) = &spec.image {
            draft.follow(image::CHECKSUM_TYPE_FIELD, image.implied_checksum_type());
        }
        draft.fill(DELETION_POLICY_FIELD, "Retain");
        // An exported manifest still lists this field as a default after its author has changed it
        // to Delete. If it stayed on that list, removing the line later would bring Delete back.
        if spec.deletes_host() {
            draft.disown(DELETION_POLICY_FIELD);
        }
        hold::mark(request, draft);
    }

    fn renewal(new: &Value, old: &Value, lookup: Lookup<'_>) -> Option<Renewal> {
        renewal::renewal(new, old, lookup)
    }

    fn validate(request: &Request<'_, Self>, findings: &mut Findings) {
        let spec = &request.new.spec;
        check_name(request.new.name(), findings);
        let address = bmc::check(spec.bmc.as_ref(), findings);
        let speaks_ipmi = address.as_ref().is_some_and(BmcAddress::speaks_ipmi);
        match &spec.image {
            Some(given) => image::check(given, given.deployment(), address.as_ref(), findings),
            None => {
                let message = "must give the image's URL and checksum";
                findings.required(&image::URL, image::IMAGE, message);
            }
        }
        first_boot::check(request.new, findings);
        host_settings::check(spec, request.new.namespace(), speaks_ipmi, findings);
        network::check(request, findings);
        check_lifecycle(request, findings);
        references::check(request, findings);
        server::check(request, address.as_ref(), findings);
        changes::check(request, findings);
        hold::check(request, findings);
    }

    fn validate_delete(request: &Request<'_, Self>, findings: &mut Findings) {
        let config = request.new;
        let host = request.lookup.get::<Host>(config.namespace(), config.name()).found();
        // nodegate never deletes a host that it did not create.
        if !config.spec.deletes_host() || host.as_ref().is_some_and(|host| host.keeps_own_settings)
        {
            return;
        }
        let (name, fate) = (config.name(), fate_on_deletion(config));
        // The policy is consent to deleting this one object, and not to losing the whole Namespace.
        let is_at_risk =
            |host: &Host| host.is_running() && !host.deletion_consent.holds_at(request.now);
        if host.is_some_and(|host| is_at_risk(&host)) && guard::is_in_terminating_namespace(request)
        {
            let message =
                format!("its Namespace is being deleted, and server {name} would be {fate}");
            return guard::refuse_deletion(request, NODE_CONFIG, message, findings);
        }
        let message = format!("is Delete, so server {name} will be {fate} in its turn");
        findings
            .invalid(&DELETION_WIPES, DELETION_POLICY_FIELD, message)
            .hint("until then, setting Retain keeps it");
    }

    fn render(request: &Request<'_, Self>, options: &RenderOptions) -> Result<Rendering, String> {
        render::render(request, options)
    }
}

fn bmc_secret_name(name: &str) -> String {
    format!("{name}{BMC_SECRET_SUFFIX}")
}

fn check_name(name: &str, findings: &mut Findings) {
    const LONGEST: usize = 253 - BMC_SECRET_SUFFIX.len();
    let field = Path::root("metadata.name");
    if name.len() > LONGEST {
        let message = format!("must have at most {LONGEST} characters");
        findings.too_long(&NAME, field, message);
    }
    if crate::syntax::names::is_uuid(name) {
        findings.invalid(&NAME, field, "may not be a UUID").showing(name);
    }
}

fn check_lifecycle(request: &Request<'_, NodeConfigSpec>, findings: &mut Findings) {
    let spec = &request.new.spec;
    if spec.reprovision < 0 {
        findings.invalid(&REPROVISION, SPEC.field("reprovision"), "must not be negative");
    }
    if let Some(policy) = &spec.deletion_policy {
        findings.one_of(&DELETION_POLICY, DELETION_POLICY_FIELD, policy, &["Retain", "Delete"]);
    }
    if spec.deletes_host() && !request.old.is_some_and(|old| old.spec.deletes_host()) {
        let name = request.new.name();
        let fate = fate_on_deletion(request.new);
        let message = format!("is Delete, so server {name} is {fate} when this is deleted");
        findings.invalid(&DELETION_WIPES, DELETION_POLICY_FIELD, message);
    }
}

fn fate_on_deletion(config: &Object<'_, NodeConfigSpec>) -> &'static str {
    let is_external = NodeConfigState::read(config.raw, None).is_only_switched_off();
    if is_external { "switched off" } else { "wiped" }
}
