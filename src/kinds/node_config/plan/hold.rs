//! Holds a server that may be running, and carries out what users then decide.

use serde_json::{Value, json};

use super::{LiveHost, Obstacle, Planner, Progress, Stop};
use crate::apis::metal3::{HANDED_TO, HOST};
use crate::kinds::node_config::NODE_CONFIG;
use crate::kinds::node_config::hold::{self, Decision, HELD, HoldReason};
use crate::kinds::node_config::status::Status;
use crate::policy::{Json, Write};

pub(crate) const PROVISIONING_HELD: &str = "ProvisioningHeld";

impl LiveHost<'_> {
    /// Whether consent to install was recorded on this very object, and not on one of which it is a
    /// copy.
    pub(super) fn is_original(&self) -> bool {
        self.raw.annotation(HANDED_TO) == Some(self.raw.uid())
    }

    /// Whether it may have been restored from a backup. Either its record of consent has another
    /// uid, or it has no record and names an operating system before Metal3 has given it a state.
    pub(super) fn is_copy(&self) -> bool {
        match self.raw.annotation(HANDED_TO) {
            Some(uid) => uid != self.raw.uid(),
            None => self.view.names_system() && !self.view.has_known_state(),
        }
    }
}

impl Planner<'_> {
    /// The user's decision. If nodegate has deleted the host in order to replace it, the reason for
    /// that counts as a decision: the server is installed only if `reprovision` was raised.
    pub(super) fn decision(&self) -> Option<Decision> {
        Decision::of(self.config).or_else(|| {
            let acted_on = self.replaced_host()?.reprovision;
            if acted_on.is_none_or(|acted_on| self.spec.reprovision <= acted_on) {
                return Some(Decision::Adopt);
            }
            // A NodeConfig that is marked as held may have been restored together with this status,
            // which then approves nothing.
            self.config.annotation(HELD).is_none().then_some(Decision::Approve)
        })
    }

    /// Whether the server is to be taken on as it runs.
    pub(super) fn wants_external(&self) -> bool {
        self.spec.host.externally_provisioned || self.decision() == Some(Decision::Adopt)
    }

    /// Whether installing needs an approval that has not been given. `host` is our own, if any.
    pub(super) fn is_held(&self, host: Option<&LiveHost<'_>>) -> bool {
        let is_settled = host.is_some_and(|host| host.view.is_running() || host.is_original());
        let is_doubtful = host.is_some_and(LiveHost::is_copy)
            || self.config.annotation(HELD).is_some()
            || self.status.held
            || !self.inputs.is_confirmed;
        is_doubtful && !is_settled && self.decision() != Some(Decision::Approve)
    }

    /// Waits while the server is held. It must run before every write that could make Metal3 start
    /// on the server, and that includes the Secrets.
    pub(super) fn check_held(&self, host: Option<&LiveHost<'_>>) -> Progress {
        let can_be_external = host.is_none_or(|host| host.view.is_idle());
        if !self.is_held(host) || (self.wants_external() && can_be_external) {
            return Ok(());
        }
        if let Some(host) = host.filter(|host| host.is_copy()) {
            self.withdraw_image(host)?;
        }
        let message = if self.wants_external() {
            "the host was restored in the middle of an installation; to keep the server as it is, \
             pause the host, remove its finalizer and delete it"
                .to_owned()
        } else if self.inputs.is_confirmed {
            hold::advice(self.config, HoldReason::Restored)
        } else {
            hold::advice(self.config, HoldReason::UnconfirmedCluster)
        };
        Err(Stop::wait(PROVISIONING_HELD, message))
    }

    /// Waits if nodegate runs with `--hold-provisioning`. `consequence` says what would happen
    /// otherwise.
    pub(super) fn check_hold_flag(&self, consequence: &str) -> Result<(), Obstacle> {
        if !self.inputs.hold_provisioning {
            return Ok(());
        }
        let message = format!("nodegate runs with --hold-provisioning; without it, {consequence}");
        Err(Obstacle { reason: PROVISIONING_HELD, message })
    }

    /// Records a decision on the host and then drops it, so that it cannot count for another host.
    pub(super) fn use_decision(&self, host: &LiveHost<'_>) -> Progress {
        let Some(decision) = self.decision() else { return self.drop_mark(host) };
        let view = &host.view;
        let is_pending = match decision {
            Decision::Approve if view.is_running() || host.is_original() => false,
            Decision::Approve => return self.record_approval(host),
            Decision::Adopt if view.externally_provisioned => {
                view.adopted_url.is_none() && !self.spec.host.externally_provisioned
            }
            Decision::Adopt => view.is_idle() || self.is_held(Some(host)),
        };
        if is_pending {
            return Ok(());
        }
        let status = Status { held: false, replaced_host: None, ..self.status.clone() };
        if let Some(write) = Write::status(NODE_CONFIG, self.config, &json!(status)) {
            return Err(Stop::write(write));
        }
        Err(self.forget_hold())
    }

    fn record_approval(&self, host: &LiveHost<'_>) -> Progress {
        self.check_hold_flag("the server would be wiped and installed")?;
        let stamp = json!({"metadata": {"annotations": {HANDED_TO: host.raw.uid()}}});
        Err(Stop::write(match host.view.reprovision {
            Some(_) => self.record(host, stamp),
            None => Write::merge(HOST, host.raw, stamp),
        }))
    }

    /// A hold also ends when the host turns out to be running.
    fn drop_mark(&self, host: &LiveHost<'_>) -> Progress {
        let is_over = host.view.is_running() && hold::is_reported_running(self.config);
        let is_marked = self.config.annotation(HELD).is_some();
        if is_over && is_marked { Err(self.forget_hold()) } else { Ok(()) }
    }

    fn forget_hold(&self) -> Stop {
        let used = [HELD, Decision::Approve.annotation(), Decision::Adopt.annotation()];
        let annotations = Value::from_iter(used.map(|key| (key, Value::Null)));
        let patch = json!({"metadata": {"annotations": annotations}});
        Stop::write(Write::merge(NODE_CONFIG, self.config, patch))
    }
}
