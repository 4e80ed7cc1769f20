//! What may change in a cluster that exists, and from which Release to which.

use std::collections::BTreeSet;
use std::sync::Arc;

use semver::Version;

use super::AzureConfigSpec;
use super::cluster::ID;
use super::network::VIRTUAL_NETWORK;
use crate::kinds::azure::giant_swarm::release::{self, Release};
use crate::kinds::azure::giant_swarm::{CLUSTER_LABEL, LABELS, RELEASE_LABEL};
use crate::policy::{Answer, Findings, Json, Lookup, Object, Path, Request, SPEC, Seen, rules};

rules! {
    /// The cluster's ID, its master subnet and its availability zones are fixed once they are set.
    /// Azure cannot rename or move what has been built from them.
    IMMUTABLE = deny "azure-config-immutable";
    /// The label `release.giantswarm.io/version` must be a version, or no Release is found for the
    /// cluster. An update that spoils or removes it is denied; otherwise this is a warning.
    RELEASE_VERSION = deny "azure-release-version";
    /// azure-operator cannot reconcile a cluster that has been moved to a Release that does not
    /// exist.
    RELEASE_MISSING = deny "azure-release-missing";
    /// Kubernetes and etcd cannot be taken back to an earlier version.
    DOWNGRADE = deny "azure-release-downgrade";
    /// There is no upgrade path to or from an alpha Release.
    ALPHA = deny "azure-release-alpha";
    /// An upgrade must pass through each major and minor Release. Those that are alpha, deprecated
    /// or annotated `release.giantswarm.io/ignore` may be skipped.
    SKIP = deny "azure-release-skip";
}

const RELEASE: Path<'static> = LABELS.key(RELEASE_LABEL);

pub(super) fn check(request: &Request<'_, AzureConfigSpec>, findings: &mut Findings) {
    let to = request.new.label(RELEASE_LABEL).unwrap_or_default();
    let from = request.old.map_or(to, |old| old.label(RELEASE_LABEL).unwrap_or_default());
    if let Some(old) = request.old {
        check_fixed(old, request.new, findings);
    }
    if release::version(to).is_some() {
        if release::name(from) != release::name(to) {
            check_upgrade(from, to, request.lookup, findings);
        }
    } else if from != to || !to.is_empty() {
        findings
            .invalid(&RELEASE_VERSION, RELEASE, "must be a version, such as 12.1.0")
            .showing(to)
            .certain_if(from != to);
    }
}

fn check_fixed(
    old: &Object<'_, AzureConfigSpec>,
    new: &Object<'_, AzureConfigSpec>,
    findings: &mut Findings,
) {
    let mut keep = |field: Path<'_>, before: &str, after: &str| {
        if !before.is_empty() && before != after {
            findings.forbidden(&IMMUTABLE, field, format!("may not be changed from {before:?}"));
        }
    };
    keep(ID, &old.spec.cluster.id, &new.spec.cluster.id);
    keep(
        LABELS.key(CLUSTER_LABEL),
        old.label(CLUSTER_LABEL).unwrap_or_default(),
        new.label(CLUSTER_LABEL).unwrap_or_default(),
    );
    keep(
        VIRTUAL_NETWORK.field("masterSubnetCIDR"),
        &old.spec.azure.virtual_network.master,
        &new.spec.azure.virtual_network.master,
    );
    let zones = BTreeSet::from_iter(&old.spec.azure.availability_zones);
    if !zones.is_empty() && zones != BTreeSet::from_iter(&new.spec.azure.availability_zones) {
        let message = format!("may not be changed from {:?}", Vec::from_iter(zones));
        findings.forbidden(&IMMUTABLE, SPEC.field("azure.availabilityZones"), message);
    }
}

fn check_upgrade(from: &str, to: &str, lookup: Lookup<'_>, findings: &mut Findings) {
    // The Release may have been applied a moment before the cluster.
    let target = match release::find(lookup, to) {
        Answer::Absent => lookup.current("", &release::name(to)),
        cached => cached,
    };
    if matches!(target, Answer::Absent) {
        let message = format!("there is no Release {}", release::name(to));
        // The Release may yet arrive, and the upgrade would then begin. So the step is judged too.
        findings.not_found(&RELEASE_MISSING, RELEASE, message);
    }
    let mut ends = [target, release::find(lookup, from)].into_iter().filter_map(Answer::found);
    if ends.any(|end| end.is_ignored) {
        return;
    }
    // If the old label was no version, any new one may replace it.
    let (Some(from), Some(to)) = (release::version(from), release::version(to)) else { return };
    if to < from {
        findings.forbidden(&DOWNGRADE, RELEASE, format!("may not go back from {from} to {to}"));
    } else if is_alpha(&from) || is_alpha(&to) {
        let message = format!("may not go from {from} to {to}, because of the alpha Release");
        findings.forbidden(&ALPHA, RELEASE, message);
    } else if let Some(step) = first_step(&from, &to, &lookup.all().unwrap_or_default()) {
        findings
            .forbidden(&SKIP, RELEASE, format!("may not skip from {from} to {to}"))
            .hint(format!("upgrade to {step} first"))
            .irreversible();
    }
}

fn is_alpha(version: &Version) -> bool {
    version.pre.contains("alpha")
}

/// The latest patch of the first minor Release that lies between the two and must be visited.
fn first_step(from: &Version, to: &Version, releases: &[Arc<Seen<Release>>]) -> Option<Version> {
    let minor = |version: &Version| (version.major, version.minor);
    releases
        .iter()
        .filter(|release| !release.is_ignored && !release.is_deprecated)
        .filter_map(|release| release::version(&release.name))
        .filter(|step| !is_alpha(step) && minor(from) < minor(step) && minor(step) < minor(to))
        .min_by(|a, b| minor(a).cmp(&minor(b)).then_with(|| b.cmp(a)))
}
