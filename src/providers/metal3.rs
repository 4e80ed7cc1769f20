//! Metal3 BareMetalHosts, which stay off for as long as they carry a keyed reboot annotation.
//!
//! `spec.online` is left to the host's owner: Cluster API's provider would set it back.

use futures::future::BoxFuture;
use serde_json::Value;

use super::held_hosts::Hosts;
use super::{Actuator, Holder, order_each};
use crate::apis::identity::MachineIdentity;
use crate::apis::metal3::HOST;
use crate::hibernation::machine::{Fault, Machine, Refusal, State, quoted};
use crate::policy::Json;
use crate::policy::selector::LabelSelector;

const KEEP_OFF: &str = "reboot.metal3.io/nodegate";
const KEEP_OFF_PREFIX: &str = "reboot.metal3.io/";
/// Asks for an orderly shutdown. Metal3 itself cuts the power if that fails.
const SOFTLY: &str = r#"{"mode":"soft"}"#;
/// With either annotation, Metal3 does not switch the host.
const HANDS_OFF: [&str; 2] = ["baremetalhost.metal3.io/paused", "baremetalhost.metal3.io/detached"];

pub(super) struct Metal3(Hosts);

impl Metal3 {
    pub(super) fn new(holder: Holder, selector: LabelSelector) -> Self {
        Self(Hosts { holder, selector, resource: HOST, mark: KEEP_OFF })
    }
}

impl Actuator for Metal3 {
    fn machines(&self) -> BoxFuture<'_, Result<Vec<Machine>, Fault>> {
        Box::pin(async {
            let hosts = self.0.list().await?;
            let machine = |host| Some(self.0.relation(host)?.qualify(describe(host)));
            Ok(hosts.iter().filter_map(machine).collect())
        })
    }

    fn stop<'a>(&'a self, machines: &'a [Machine]) -> BoxFuture<'a, Vec<Refusal>> {
        Box::pin(order_each(machines, async |Machine { handle: host, .. }: &Machine| {
            match self.0.switchable(host) {
                Some(relation) if relation.is_selected => self.0.hold(host, SOFTLY).await.map(drop),
                // It left the target before it went off.
                Some(_) => self.0.release(host).await,
                None => Ok(()),
            }
        }))
    }

    fn start<'a>(&'a self, machines: &'a [Machine]) -> BoxFuture<'a, Vec<Refusal>> {
        Box::pin(order_each(machines, async |Machine { handle: host, .. }: &Machine| {
            match self.0.switchable(host) {
                Some(_) => self.0.release(host).await,
                None => Ok(()),
            }
        }))
    }
}

/// What a BareMetalHost says about its power.
struct HostPower<'a> {
    provisioning_state: &'a str,
    is_on: bool,
    /// Whether it has nodegate's annotation.
    is_marked: bool,
    owner_wants_off: bool,
    is_power_off_disabled: bool,
    /// Why Metal3 leaves it alone, if it does.
    hands_off: Option<String>,
    /// Whatever has failed, Metal3 switches no power until that is mended.
    error: Option<String>,
}

impl<'a> HostPower<'a> {
    fn read(host: &'a Value) -> Self {
        let hands_off = HANDS_OFF.into_iter().find(|key| host.annotation(key).is_some());
        let error = Some(host.text("status.errorType")).filter(|error| !error.is_empty());
        Self {
            provisioning_state: host.text("status.provisioning.state"),
            is_on: host.flag("status.poweredOn"),
            is_marked: host.annotation(KEEP_OFF).is_some(),
            owner_wants_off: owner_wants_off(host),
            is_power_off_disabled: host.flag("spec.disablePowerOff"),
            hands_off: hands_off
                .map(|key| format!("annotation {key} keeps Metal3 from switching it")),
            error: error
                .map(|error| format!("{error}: {}", quoted(host.text("status.errorMessage")))),
        }
    }

    /// Until Metal3 has asked the BMC, `poweredOn` is false whatever the host does.
    fn is_read(&self) -> bool {
        !matches!(self.provisioning_state, "" | "unmanaged" | "registering")
    }

    fn state(&self) -> State {
        match (self.is_on, self.is_marked) {
            (false, true) if self.is_read() => State::Stopped,
            (_, true) => State::Halfway,
            (false, false) if !self.is_read() => State::Unknown,
            (false, false) if self.owner_wants_off => State::KeptOff,
            (true, false) if self.owner_wants_off => State::InTransit,
            (false, false) => State::Halfway,
            (true, false) => State::Running,
        }
    }

    /// Why the host cannot be turned off, if it cannot.
    fn obstacle(&self) -> Option<String> {
        if matches!(self.state(), State::Stopped | State::KeptOff) {
            None
        } else if self.is_power_off_disabled {
            Some("spec.disablePowerOff is set".to_owned())
        } else if !matches!(self.provisioning_state, "provisioned" | "externally provisioned") {
            let cause = self.error.as_ref().map(|error| format!("; {error}")).unwrap_or_default();
            Some(format!("it is not provisioned{cause}"))
        } else {
            self.hands_off.clone()
        }
    }

    fn in_words(&self) -> String {
        let power = match (self.is_on, self.is_read()) {
            (true, _) => "powered on",
            (false, true) => "powered off",
            (false, false) => "power not read yet",
        };
        match self.provisioning_state {
            "" => power.to_owned(),
            state => format!("{state}, {power}"),
        }
    }
}

fn describe(host: &Value) -> Machine {
    let power = HostPower::read(host);
    Machine {
        name: host.name().to_owned(),
        state: power.state(),
        provider_state: power.in_words(),
        unstoppable: power.obstacle(),
        trouble: power.hands_off.or(power.error),
        identity: MachineIdentity::of_bare_metal_host(host),
        handle: host.clone(),
        ..Machine::default()
    }
}

fn owner_wants_off(host: &Value) -> bool {
    let annotations = host.at("metadata.annotations").as_object();
    let mut keys = annotations.into_iter().flat_map(|annotations| annotations.keys());
    !host.flag("spec.online") || keys.any(|key| key.starts_with(KEEP_OFF_PREFIX) && key != KEEP_OFF)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_host_is_judged_by_its_power_its_owner_and_our_mark() {
        let annotated = |key: &str| json!({"metadata": {"annotations": {key: ""}}});
        let at = |stage: &str| json!({"status": {"provisioning": {"state": stage}}});
        let (off, ours) = (&json!({"status": {"poweredOn": false}}), &annotated(KEEP_OFF));
        let offline = &json!({"spec": {"online": false}});
        let cases: &[(&[&Value], State, &str)] = &[
            (&[], State::Running, ""),
            (&[&at("externally provisioned")], State::Running, ""),
            (&[ours], State::Halfway, ""),
            (&[off], State::Halfway, ""),
            (&[off, ours], State::Stopped, ""),
            (&[off, ours, offline], State::Stopped, ""),
            (&[offline], State::InTransit, ""),
            (&[off, offline, &at("available")], State::KeptOff, ""),
            (&[off, &annotated("reboot.metal3.io/fencing")], State::KeptOff, ""),
            (&[off, &annotated("reboot.metal3.io")], State::Halfway, ""),
            (&[off, offline, &at("registering")], State::Unknown, "not provisioned"),
            (&[off, ours, &at("")], State::Halfway, "not provisioned"),
            (&[&at("inspecting")], State::Running, "not provisioned"),
            (&[&json!({"spec": {"disablePowerOff": true}})], State::Running, "disablePowerOff"),
            (&[&annotated(HANDS_OFF[0])], State::Running, "paused"),
            (&[&annotated(HANDS_OFF[1])], State::Running, "detached"),
            (&[off, ours, &annotated(HANDS_OFF[0])], State::Stopped, ""),
        ];
        for (changes, state, obstacle) in cases {
            let mut host = json!({"spec": {"online": true}, "status": {"poweredOn": true}});
            for change in [&at("provisioned")].iter().chain(*changes) {
                json_patch::merge(&mut host, change);
            }
            let machine = describe(&host);
            assert_eq!(machine.state, *state, "{host}");
            assert_eq!(machine.unstoppable.is_none(), obstacle.is_empty(), "{host}");
            assert!(machine.unstoppable.unwrap_or_default().contains(obstacle), "{host}");
        }
    }

    #[test]
    fn every_error_is_passed_on_without_credentials() {
        let failed = |stage: &str, error: &str| {
            let message = "cannot reach https://root:hunter2@bmc.example.test/ in time";
            let status = json!({"provisioning": {"state": stage}, "errorType": error, "errorMessage": message});
            describe(&json!({"spec": {"online": true}, "status": status}))
        };
        let said = "registration error: cannot reach https://***@bmc.example.test/ in time";
        assert_eq!(failed("provisioned", "registration error").trouble.unwrap(), said);
        assert!(failed("registering", "registration error").unstoppable.unwrap().ends_with(said));
        assert_eq!(failed("provisioned", "").trouble, None);
    }

    #[test]
    fn a_stored_host_is_known_to_be_ours_to_wake() {
        let mut host = crate::compatibility::stored("host");
        host["status"]["poweredOn"] = json!(false);
        assert_eq!(describe(&host).state, State::Stopped);
        assert_eq!(host.annotation(crate::providers::HELD_BY), Some("office-hours"));
    }
}
