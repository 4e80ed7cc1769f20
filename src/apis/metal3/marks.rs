//! What a host's annotations, labels and references tell of it.

use serde_json::Value;

use super::system::RestoredStatus;
use super::{DETACHED, HANDED_TO, PAUSED, STATUS};
use crate::apis::hold::{HELD, HoldReason};
use crate::policy::Json;

/// Velero puts it on all that it restores.
pub(crate) const RESTORE_LABEL: &str = "velero.io/restore-name";
pub(crate) const INSPECT: &str = "inspect.metal3.io";
/// It may be followed by a slash and a name.
pub(crate) const REBOOT: &str = "reboot.metal3.io";
/// OpenShift installs a host that has it, although the host names no system.
const AGENT_LABEL: &str = "infraenvs.agent-install.openshift.io";
const FINALIZER: &str = "baremetalhost.metal3.io";
/// OpenShift's documented way to have a node wiped when its host is deleted.
const REMOVE_NODE: &str = "bmac.agent-install.openshift.io/remove-agent-and-node-on-delete";

/// Who has paused a host. Metal3 ignores the annotation's value, so each writer signs with it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pause {
    /// nodegate holds the host.
    Held,
    /// nodegate has paused it for `clusterctl move`.
    Moving,
    /// Cluster API's provider has paused it together with its Cluster.
    Provider,
    Other,
}

impl Pause {
    pub(crate) const HELD: &str = HELD;
    pub(crate) const MOVING: &str = "nodegate.io/moving";

    pub(crate) fn of(host: &Value) -> Option<Self> {
        Some(match host.annotation(PAUSED)? {
            Self::HELD => Self::Held,
            Self::MOVING => Self::Moving,
            "metal3.io/capm3" => Self::Provider,
            _ => Self::Other,
        })
    }

    pub(crate) fn is_nodegates(self) -> bool {
        matches!(self, Self::Held | Self::Moving)
    }
}

#[derive(Default)]
pub(crate) struct Marks {
    pub pause: Option<Pause>,
    /// The value of [`HELD`]. It means nothing on a host that is not paused.
    held_for: Option<HoldReason>,
    /// Whether Metal3 would ignore a status annotation.
    pub has_status: bool,
    /// Whether it has a deletion timestamp.
    pub is_deleted: bool,
    /// Whether OpenShift's agent manages it, and is told to remove the node when the host goes.
    pub removes_node: bool,
    /// Whether it has the annotation that asks Metal3 to let go of the server.
    pub asks_to_detach: bool,
    /// Whether Metal3 is to let go at once, in any state.
    pub detaches_by_force: bool,
    /// The keys of its reboot annotations.
    pub reboots: Box<[String]>,
    pub restored_status: Option<Box<RestoredStatus>>,
    /// Whether it has a mark that only a controller or a backup leaves.
    pub is_copy: bool,
    /// Whether OpenShift's agent is to install it.
    pub awaits_agent: bool,
    pub skips_inspection: bool,
}

impl Marks {
    /// The hold that the annotations show. [`super::Host::hold`] also goes by the status.
    pub(crate) fn hold(&self) -> Option<HoldReason> {
        self.held_for
            .filter(|_| self.pause.is_some())
            .or_else(|| (self.pause == Some(Pause::Held)).then_some(HoldReason::Restored))
    }

    pub(super) fn read(host: &Value) -> Self {
        let json_in = |key| -> Value {
            let text = host.annotation(key);
            text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
        };
        let annotations = host.at("metadata.annotations").as_object();
        let keys = annotations.into_iter().flat_map(|all| all.keys());
        let awaits_agent = host.label(AGENT_LABEL).is_some();
        Self {
            pause: Pause::of(host),
            held_for: HoldReason::of(host),
            has_status: !host.at("status.lastUpdated").is_null()
                || !host.text("status.provisioning.state").is_empty(),
            is_deleted: host.is_being_deleted(),
            removes_node: awaits_agent && host.annotation(REMOVE_NODE).is_some(),
            asks_to_detach: host.annotation(DETACHED).is_some(),
            detaches_by_force: json_in(DETACHED).flag("force"),
            reboots: keys.filter(|key| key.starts_with(REBOOT)).cloned().collect(),
            restored_status: RestoredStatus::read(&json_in(STATUS)).map(Box::new),
            is_copy: host.list("metadata.finalizers").iter().any(|name| name == FINALIZER)
                || matches!(host.text("spec.consumerRef.kind"), "Metal3Machine" | "Machine")
                || host.label(RESTORE_LABEL).is_some()
                || host.annotation(HANDED_TO).is_some(),
            awaits_agent,
            skips_inspection: host.annotation(INSPECT) == Some("disabled")
                || host.text("spec.inspectionMode") == "disabled",
        }
    }
}
