//! What a host's annotations, labels and references tell of it.

use serde_json::Value;

use super::system::RestoredStatus;
use super::{DETACHED, HANDED_TO, STATUS};
use crate::policy::Json;

/// Velero puts it on all that it restores.
pub(crate) const RESTORE_LABEL: &str = "velero.io/restore-name";
pub(crate) const INSPECT: &str = "inspect.metal3.io";
/// It may be followed by a slash and a name.
pub(crate) const REBOOT: &str = "reboot.metal3.io";
/// OpenShift installs a host that has it, although the host names no system.
const AGENT_LABEL: &str = "infraenvs.agent-install.openshift.io";
const FINALIZER: &str = "baremetalhost.metal3.io";

#[derive(Default)]
pub(crate) struct Marks {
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
    pub(super) fn read(host: &Value) -> Self {
        let json_in = |key| -> Value {
            let text = host.annotation(key);
            text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
        };
        let annotations = host.at("metadata.annotations").as_object();
        let keys = annotations.into_iter().flat_map(|all| all.keys());
        Self {
            asks_to_detach: host.annotation(DETACHED).is_some(),
            detaches_by_force: json_in(DETACHED).flag("force"),
            reboots: keys.filter(|key| key.starts_with(REBOOT)).cloned().collect(),
            restored_status: RestoredStatus::read(&json_in(STATUS)).map(Box::new),
            is_copy: host.list("metadata.finalizers").iter().any(|name| name == FINALIZER)
                || matches!(host.text("spec.consumerRef.kind"), "Metal3Machine" | "Machine")
                || host.label(RESTORE_LABEL).is_some()
                || host.annotation(HANDED_TO).is_some(),
            awaits_agent: host.label(AGENT_LABEL).is_some(),
            skips_inspection: host.annotation(INSPECT) == Some("disabled")
                || host.text("spec.inspectionMode") == "disabled",
        }
    }
}
