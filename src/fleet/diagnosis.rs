//! Why one server is not ready, and what to do about it.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use serde_json::Value;

use super::metal3::PENDING;
use super::tinkerbell::{Run, actions, failed_contact};
use super::{Fleet, Server};
use crate::apis::consent::DELETE_FOR_MOVE;
use crate::apis::hold::HoldReason;
use crate::apis::identity::HELD_BY;
use crate::apis::metal3::{DETACHED, HOST, Host, PAUSED};
use crate::apis::rufio::MACHINE;
use crate::apis::tinkerbell::{HARDWARE, WORKFLOW};
use crate::checks::guard::creation::how_to_release;
use crate::effects::hardware::HardwareState;
use crate::effects::host::may_be_erased_next;
use crate::kinds::metal3::host::adoption;
use crate::kinds::node_config::NODE_CONFIG;
use crate::kinds::node_config::plan::{QUEUED, RETRY, is_login_refused, synced};
use crate::policy::{Json, View, redact};
use crate::syntax::{names, shell};

/// The objects of one name, and what they refer to. What is absent is null.
#[derive(Default)]
pub(crate) struct Objects {
    pub config: Value,
    pub host: Value,
    pub hardware: Value,
    pub machine: Value,
    /// All the Workflows of the namespace.
    pub workflows: Vec<Value>,
    /// Those of [`Self::secret_names`] that the user may read.
    pub secrets: BTreeMap<String, Value>,
    /// The flags that chose the cluster, each after a space. Every printed command ends with them.
    pub cluster_flags: String,
}

#[derive(Serialize)]
pub(crate) struct Diagnosis {
    pub servers: Vec<Server>,
    pub causes: Vec<Obstacle>,
}

/// One reason why a server is not ready.
#[derive(Serialize)]
pub(crate) struct Obstacle {
    pub why: String,
    /// What to do. It is empty if `why` says that already, or if nothing is to be done.
    pub fix: String,
}

const HOST_SECRETS: [&str; 5] = [
    "spec.bmc.credentialsName",
    "spec.userData.name",
    "spec.networkData.name",
    "spec.metaData.name",
    "spec.preprovisioningNetworkDataName",
];
const LONGEST_QUOTE: usize = 500;

/// Whether the server is meant to run an operating system.
fn is_wanted(host: &Host) -> bool {
    host.names_system() || host.externally_provisioned
}

impl Objects {
    pub(crate) fn secret_names(&self) -> Vec<String> {
        let is_local = |field: &&str| {
            let namespace =
                field.strip_suffix(".name").map_or("", |it| self.host.at(it).text("namespace"));
            ["", self.host.namespace()].contains(&namespace)
        };
        let names = HOST_SECRETS.into_iter().filter(is_local).map(|field| self.host.text(field));
        names.filter(|name| !name.is_empty()).map(str::to_owned).collect()
    }

    pub(crate) fn diagnose(&self) -> Diagnosis {
        let mut fleet = Fleet::default();
        let own = [
            (NODE_CONFIG, &self.config),
            (HOST, &self.host),
            (HARDWARE, &self.hardware),
            (MACHINE, &self.machine),
        ];
        let all = own.into_iter().chain(self.workflows.iter().map(|it| (WORKFLOW, it)));
        all.filter(|(_, it)| !it.is_null()).for_each(|(resource, it)| fleet.add(resource, it));
        let servers = fleet.servers();

        let mut causes = Vec::new();
        let mut add = |why: String, fix: String| causes.push(Obstacle { why, fix });
        if !self.host.is_null() {
            self.of_host(&mut add);
        }
        if let Some(config) = fleet.configs.values().next().filter(|it| !it.reason.is_empty()) {
            self.of_config(&config.reason, &mut add);
        }
        self.of_hardware(&mut add);
        for object in [&self.host, &self.hardware] {
            if let Some(request) = object.annotation(HELD_BY).filter(|it| names::is_subdomain(it)) {
                let target = shell::target(object.namespace(), request);
                let resume = self.command(&format!("nodegate resume {target}"));
                let fix = format!("to wake all of that request's machines: {resume}");
                add(format!("HibernationRequest {request} holds it asleep"), fix);
            }
        }
        Diagnosis { servers, causes }
    }

    fn command(&self, command: &str) -> String {
        format!("{command}{}", self.cluster_flags)
    }

    /// The controller's message, in which each command is for the cluster that was asked about.
    fn with_own_commands(&self, message: &str) -> String {
        let piece = |(index, text): (usize, &str)| {
            // Every second piece stands between backticks.
            let is_command = index % 2 == 1 && text.starts_with("nodegate ");
            if is_command { self.command(text) } else { text.to_owned() }
        };
        Vec::from_iter(message.split('`').enumerate().map(piece)).join("`")
    }

    /// Another program's message, without the BMC's password.
    fn quoted(&self, message: &str) -> String {
        let login = self.secrets.get(self.host.text("spec.bmc.credentialsName"));
        let stored = login.and_then(|it| BASE64_STANDARD.decode(it.text("data.password")).ok());
        let password = String::from_utf8_lossy(stored.as_deref().unwrap_or_default());
        let masked = match password.trim() {
            "" => message.to_owned(),
            password => message.replace(password, "***"),
        };
        redact(&masked).chars().take(LONGEST_QUOTE).collect()
    }

    fn of_host(&self, add: &mut impl FnMut(String, String)) {
        let host = &self.host;
        let view = Host::read(host);
        if !view.error.is_empty() {
            let why = format!(
                "Metal3 reports {}: {}",
                view.error,
                self.quoted(host.text("status.errorMessage"))
            );
            add(why, self.fix_for(&view.error));
            if view.holds_turn() {
                let command = self.on_host("label", "nodegate.io/turn-");
                let fix = format!("to go on without it: {command}");
                add("it keeps its turn, so the rollout waits for it".into(), fix);
            }
        }
        self.of_host_secrets(add);
        if let Some(reason) = view.hold() {
            let way_out = adoption::way_out(host, &self.cluster_flags);
            return add(adoption::why_held(host, reason), way_out);
        }
        self.of_host_switches(&view, add);
        self.of_host_state(&view, add);
    }

    fn on_host(&self, verb: &str, arguments: &str) -> String {
        let target = shell::target(self.host.namespace(), self.host.name());
        self.command(&format!("kubectl {verb} baremetalhost {target} {arguments}"))
    }

    fn of_host_secrets(&self, add: &mut impl FnMut(String, String)) {
        let host = &self.host;
        for (name, _) in self.secrets.iter().filter(|(_, secret)| secret.is_null()) {
            add(format!("the host names Secret {name}, which does not exist"), "create it".into());
        }
        let login =
            self.secrets.get(host.text("spec.bmc.credentialsName")).filter(|it| !it.is_null());
        for key in ["username", "password"] {
            if let Some(login) = login.filter(|login| login.at("data").text(key).is_empty()) {
                add(format!("Secret {} has no {key}", login.name()), "add that key".into());
            }
        }
    }

    /// What keeps Metal3 from acting. Whoever ends it is told what Metal3 may do next.
    fn of_host_switches(&self, view: &Host, add: &mut impl FnMut(String, String)) {
        let host = &self.host;
        if view.is_paused && view.marks.is_deleted {
            let patch = r#"--type merge -p '{"metadata":{"finalizers":null}}'"#;
            let why = match host.annotation(DELETE_FOR_MOVE) {
                Some(_) => "clusterctl move has stopped before the host was gone",
                None => "the host is being deleted, and is paused",
            };
            let fix = "to spare its server, keep it paused, and remove its finalizers";
            return add(why.into(), format!("{fix}: {}", self.on_host("patch", patch)));
        }
        let risk =
            if may_be_erased_next(view) { ", after which Metal3 may erase its disks" } else { "" };
        for (annotation, state) in [(PAUSED, "paused"), (DETACHED, "detached")] {
            if host.annotation(annotation).is_some() {
                let command = self.on_host("annotate", &format!("{annotation}-"));
                let fix = format!("to end that{risk}: {command}");
                add(format!("the host is {state}, so Metal3 leaves it alone"), fix);
            }
        }
        if is_wanted(view) && !view.is_online {
            let command = self.on_host("patch", r#"--type merge -p '{"spec":{"online":true}}'"#);
            add("the host is set to be off".into(), format!("to switch it on{risk}: {command}"));
        }
    }

    fn of_host_state(&self, view: &Host, add: &mut impl FnMut(String, String)) {
        let host = &self.host;
        match view.state.as_str() {
            _ if view.is_stopped() || !view.error.is_empty() => {}
            "" => add(
                "Metal3 has not taken up the host".into(),
                "see that baremetal-operator runs and watches this namespace".into(),
            ),
            "unmanaged" => add(
                "the host has no BMC, so Metal3 does not manage it".into(),
                "give spec.bmc".into(),
            ),
            _ if view.is_ready() => {}
            _ if view.is_available() && !is_wanted(view) => add(
                "the host is available: nothing has asked for an image on it".into(),
                String::new(),
            ),
            "provisioned" => add("Metal3 is about to erase the server".into(), String::new()),
            state => add(
                format!("Metal3 is at work: the host is {state}"),
                format!(
                    "wait, or follow it: {}",
                    self.command(&format!(
                        "nodegate status --watch -n {}",
                        shell::word(host.namespace())
                    ))
                ),
            ),
        }
    }

    /// Where the user has put the BMC's login. The host of a NodeConfig has only a copy.
    fn place_of_login(&self) -> String {
        match self.config.at("spec.bmc.credentialsName").as_str() {
            None if !self.config.is_null() => "the NodeConfig".to_owned(),
            name => {
                format!("Secret {}", name.unwrap_or(self.host.text("spec.bmc.credentialsName")))
            }
        }
    }

    fn fix_for(&self, error: &str) -> String {
        let login = self.place_of_login();
        match error {
            "registration error" | "provisioned registration error" | "power management error" => {
                return format!("check the user name and password in {login}, then the BMC's address and certificate");
            }
            "inspection error" => "check the boot MAC address and boot mode, and watch the server's console",
            "preparation error" => "check the RAID and firmware settings against the server",
            "provisioning error" => "check the image's URL and checksum, and the root device hints",
            _ => "see the logs of baremetal-operator and Ironic",
        }
        .to_owned()
    }

    fn of_config(&self, reason: &str, add: &mut impl FnMut(String, String)) {
        let fix = match reason {
            PENDING => {
                let fix = "if this lasts, see that nodegate runs with its NodeConfig controller";
                return add("nodegate has not yet acted on this spec".into(), fix.into());
            }
            QUEUED => &format!(
                "reverting the change withdraws it; to see who has the turn: {}",
                self.command("nodegate status -A")
            ),
            "InvalidSpec" => "correct the NodeConfig",
            "SecretMissing" | "SecretInvalid" => "create or correct that Secret",
            "BmcConflict" => "correct the address, or delete the other object",
            "PreflightFailed" if is_login_refused(&self.config) => &self.fix_for_refused_login(),
            "PreflightFailed" => "correct what failed; the check is repeated",
            _ => "",
        };
        let message = self.with_own_commands(synced(&self.config).text("message"));
        add(format!("{reason}: {message}"), fix.into());
    }

    fn fix_for_refused_login(&self) -> String {
        let target = shell::target(self.config.namespace(), self.config.name());
        // The annotation cannot hold the present version yet, so this is always a change.
        let value = shell::word(self.config.text("metadata.resourceVersion"));
        let retry = format!("kubectl annotate nodeconfig {target} --overwrite {RETRY}={value}");
        format!(
            "this login is not tried again, since BMCs lock accounts; correct the user name and \
             password in {}, or try the same ones once more: {}",
            self.place_of_login(),
            self.command(&retry)
        )
    }

    fn of_hardware(&self, add: &mut impl FnMut(String, String)) {
        if HardwareState::read(&self.hardware).is_held {
            let why =
                format!("the Hardware is held, as {}", HoldReason::UnconfirmedCluster.clause());
            add(why, how_to_release(&self.hardware, &self.cluster_flags));
        }
        if let Some(condition) = failed_contact(&self.machine) {
            let login = self.machine.text("spec.connection.authSecretRef.name");
            let fix = format!(
                "check the user name and password in Secret {login}, then the address in Machine {}",
                self.machine.name()
            );
            add(
                format!("Rufio cannot reach the BMC: {}", self.quoted(condition.text("message"))),
                fix,
            );
        }
        let own =
            self.workflows.iter().filter(|it| it.text("spec.hardwareRef") == self.hardware.name());
        let Some(workflow) = own.max_by_key(|it| Run::of(it).created) else { return };
        let state = workflow.text("status.state").trim_start_matches("STATE_").to_lowercase();
        let is_done = |action: &&Value| {
            ["state", "status"].iter().any(|it| action.text(it).ends_with("SUCCESS"))
        };
        let action = actions(workflow).find(|action| !is_done(action)).unwrap_or(&Value::Null);
        let name = workflow.name();
        let step = action.text("name");
        match state.as_str() {
            "success" => {}
            "failed" | "timeout" => add(
                format!(
                    "Workflow {name} ended as {state} at action {step:?}: {}",
                    self.quoted(action.text("message"))
                ),
                "correct the Template and make the Workflow again, which installs the server"
                    .into(),
            ),
            "running" => add(format!("Workflow {name} is at action {step:?}"), "wait".into()),
            _ => add(
                format!("Workflow {name} waits for the server's agent"),
                "if this lasts, see that the server boots from the network".into(),
            ),
        }
    }
}
