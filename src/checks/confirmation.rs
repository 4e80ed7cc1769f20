//! Whether nodegate may install servers in this cluster without asking.
//!
//! In a rebuilt cluster every server looks new. The record is on namespace `kube-system` and holds
//! that namespace's uid, so neither git nor a backup can carry it to another cluster.

use std::sync::Arc;

use serde_json::{Value, json};

pub(crate) use crate::apis::metal3::RESTORE_LABEL;
use crate::apis::metal3::{ADOPTED_IMAGE, HANDED_TO, Host};
use crate::apis::tinkerbell::{self, HELD_OWNER, OWNER};
use crate::policy::{Answer, Json, Lookup, Reading, Resource, Seen, View, Write};

pub(crate) const SYSTEM_NAMESPACE: &str = "kube-system";
const CONFIRMED: &str = "nodegate.io/confirmed";
/// nodegate has looked for installed hosts. It looks only once.
const CHECKED: &str = "nodegate.io/hosts-checked";
/// nodegate has looked for Hardware in service. The record of an older release lacks this.
const HARDWARE_CHECKED: &str = "nodegate.io/hardware-checked";
/// It has found some, so new Hardware is not held although the cluster is not confirmed.
const HARDWARE_CONFIRMED: &str = "nodegate.io/hardware-confirmed";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Confirmation {
    Confirmed,
    Unconfirmed,
    /// nodegate has not yet looked for installed hosts.
    Undecided,
}

impl View for Confirmation {
    const RESOURCE: Resource = Resource::NAMESPACE;
    const READING: Reading = Reading::Only(SYSTEM_NAMESPACE);

    fn read(namespace: &Value) -> Self {
        let has = |annotation| namespace.annotation(annotation) == Some(namespace.uid());
        match (has(CONFIRMED), has(CHECKED)) {
            (true, _) => Self::Confirmed,
            (false, true) => Self::Unconfirmed,
            (false, false) => Self::Undecided,
        }
    }
}

impl Confirmation {
    /// Unless the cache says that the cluster is confirmed, it asks the API server, since the
    /// cluster may have been confirmed a moment ago.
    pub(crate) fn of_cluster(lookup: Lookup<'_>) -> Self {
        let cached = lookup.get::<Self>("", SYSTEM_NAMESPACE).found();
        let confirmed = cached.filter(|seen| seen.view == Self::Confirmed);
        let seen = confirmed.or_else(|| lookup.current("", SYSTEM_NAMESPACE).found());
        seen.map_or(Self::Undecided, |seen| seen.view)
    }
}

/// Whether new Hardware is free for Cluster API to take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct HardwareConfirmation(pub Confirmation);

impl View for HardwareConfirmation {
    const RESOURCE: Resource = Resource::NAMESPACE;
    const READING: Reading = Reading::Only(SYSTEM_NAMESPACE);

    fn read(namespace: &Value) -> Self {
        let has = |annotation| namespace.annotation(annotation) == Some(namespace.uid());
        Self(match (has(CONFIRMED) || has(HARDWARE_CONFIRMED), has(HARDWARE_CHECKED)) {
            (true, _) => Confirmation::Confirmed,
            (false, true) => Confirmation::Unconfirmed,
            (false, false) => Confirmation::Undecided,
        })
    }
}

impl HardwareConfirmation {
    /// Like [`Confirmation::of_cluster`], it asks the API server before it says so.
    pub(crate) fn is_missing(lookup: Lookup<'_>) -> bool {
        let is_missing = |answer: Answer<Arc<Seen<Self>>>| match answer {
            Answer::Found(seen) => seen.view.0 != Confirmation::Confirmed,
            Answer::Unknown => true,
            // What has no such namespace is no cluster.
            Answer::Absent => false,
        };
        is_missing(lookup.get("", SYSTEM_NAMESPACE))
            && is_missing(lookup.current("", SYSTEM_NAMESPACE))
    }
}

/// What is confirmed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    Nothing,
    OnlyHardware,
    Everything,
}

/// Records on `kube-system` what is confirmed.
pub(crate) fn record(namespace: &Value, extent: Extent) -> Write {
    let uid = namespace.uid();
    let annotations = json!({
        CHECKED: uid,
        HARDWARE_CHECKED: uid,
        CONFIRMED: (extent == Extent::Everything).then_some(uid),
        HARDWARE_CONFIRMED: (extent == Extent::OnlyHardware).then_some(uid),
    });
    Write::merge(Resource::NAMESPACE, namespace, json!({"metadata": {"annotations": annotations}}))
}

/// Whether the Hardware shows that the cluster's Hardware is in service. `hosts` is the record that
/// nodegate has found. One without a word on Hardware is from a release that held none.
pub(crate) fn is_in_service(hardware: &Value, hosts: Confirmation) -> bool {
    match hosts {
        Confirmation::Undecided => {
            tinkerbell::is_claimed(hardware) && hardware.label(RESTORE_LABEL).is_none()
        }
        _ => hardware.label(OWNER) != Some(HELD_OWNER),
    }
}

/// Whether the host came into service in this cluster, which shows that the cluster is not new.
pub(crate) fn was_installed_here(host: &Value) -> bool {
    let view = Host::read(host);
    if !view.is_running() || host.annotation(ADOPTED_IMAGE).is_some() {
        return false;
    }
    if let Some(uid) = host.annotation(HANDED_TO) {
        return uid == host.uid();
    }
    let is_copy =
        host.label(RESTORE_LABEL).is_some() || view.is_paused || has_history_of_copy(host);
    view.state == "provisioned" && !is_copy
}

/// The history of a copy has no installation, or one that began before the copy was made.
fn has_history_of_copy(host: &Value) -> bool {
    let history = host.at("status.operationHistory");
    !history.is_null() && history.text("provision.start") < host.text("metadata.creationTimestamp")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::apis::metal3::PAUSED;
    use crate::engine::testing::merged;
    use crate::kinds::node_config::tests::host;

    #[test]
    fn a_record_counts_only_in_the_cluster_that_made_it() {
        let new = json!({"metadata": {"name": SYSTEM_NAMESPACE, "uid": "this"}});
        assert_eq!(Confirmation::read(&new), Confirmation::Undecided);
        for (extent, state, of_hardware) in [
            (Extent::Everything, Confirmation::Confirmed, Confirmation::Confirmed),
            (Extent::OnlyHardware, Confirmation::Unconfirmed, Confirmation::Confirmed),
            (Extent::Nothing, Confirmation::Unconfirmed, Confirmation::Unconfirmed),
        ] {
            let recorded = merged(new.clone(), record(&new, extent).body);
            assert_eq!(HardwareConfirmation::read(&recorded).0, of_hardware);
            assert_eq!(Confirmation::read(&recorded), state);
            let restored = merged(recorded, json!({"metadata": {"uid": "other"}}));
            assert_eq!(Confirmation::read(&restored), Confirmation::Undecided);
            assert_eq!(HardwareConfirmation::read(&restored).0, Confirmation::Undecided);
        }
    }

    #[test]
    fn hardware_is_in_service_if_it_is_claimed_or_an_older_release_has_let_it_in() {
        let counts = |labels: Value| {
            let hardware = json!({"metadata": {"labels": labels}});
            [Confirmation::Undecided, Confirmation::Unconfirmed]
                .map(|it| is_in_service(&hardware, it))
        };
        assert_eq!(counts(json!({OWNER: "m"})), [true, true]);
        assert_eq!(counts(json!({OWNER: "m", RESTORE_LABEL: "monday"})), [false, true]);
        assert_eq!(counts(json!({})), [false, true]);
        assert_eq!(counts(json!({OWNER: HELD_OWNER})), [false, false]);
    }

    #[test]
    fn only_a_host_that_is_no_copy_shows_that_the_cluster_is_in_use() {
        let counts = |state, patch| {
            let made =
                json!({"metadata": {"uid": "u", "creationTimestamp": "2026-06-01T00:00:00Z"}});
            was_installed_here(&merged(merged(host(state), made), patch))
        };
        let annotated = |annotations| json!({"metadata": {"annotations": annotations}});
        let history = |history| json!({"status": {"operationHistory": history}});
        let external = json!({"spec": {"externallyProvisioned": true}});
        let ours = annotated(json!({HANDED_TO: "u"}));

        assert!(counts("provisioned", ours.clone()));
        assert!(counts("externally provisioned", merged(ours.clone(), external.clone())));
        assert!(counts(
            "provisioned",
            history(json!({"provision": {"start": "2026-06-02T00:00:00Z"}}))
        ));

        let deploy = json!({"image": null, "customDeploy": {"method": "install"}});
        let deployed = json!({"spec": deploy, "status": {"provisioning": deploy}});
        assert!(counts("provisioned", deployed));

        assert!(!counts("provisioned", json!({"spec": {"image": null}})));
        assert!(!counts("provisioning", ours));
        assert!(!counts("externally provisioned", external.clone()));
        for copy in [
            annotated(json!({HANDED_TO: "other"})),
            merged(annotated(json!({HANDED_TO: "u", ADOPTED_IMAGE: "{}"})), external),
            annotated(json!({PAUSED: ""})),
            json!({"metadata": {"labels": {RESTORE_LABEL: "monday"}}}),
            history(json!({"provision": {"start": "2026-05-01T00:00:00Z"}})),
            history(json!({"register": {"start": "2026-06-01T00:00:01Z"}})),
        ] {
            assert!(!counts("provisioned", copy.clone()), "{copy}");
        }
    }
}
