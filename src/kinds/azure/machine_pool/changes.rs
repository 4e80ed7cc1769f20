//! What cannot change once a pool exists.

use super::conventions::{STORAGE_TYPE, is_same_region};
use super::spec::{Spot, Template};
use super::{AzureMachinePoolSpec, TEMPLATE};
use crate::kinds::azure::capz;
use crate::kinds::azure::giant_swarm::pool::IMMUTABLE;
use crate::kinds::azure::giant_swarm::{RELEASE_LABEL, release};
use crate::policy::{Findings, Json, Path, Request, SPEC};

/// From this release on, CAPZ's own controller runs a pool. Confirmed on 2027-01-02.
///
/// Source: azure-admission-controller `pkg/generic/capi.go`.
const FIRST_CAPZ_RELEASE: &str = "20.0.0-v1alpha3";

pub(super) fn are_left_to_capz(request: &Request<'_, AzureMachinePoolSpec>) -> bool {
    let version = request.new.label(RELEASE_LABEL).and_then(release::version);
    request.old.is_some() && version >= release::version(FIRST_CAPZ_RELEASE)
}

pub(super) fn check(
    old: &AzureMachinePoolSpec,
    new: &AzureMachinePoolSpec,
    findings: &mut Findings,
) {
    let mut refuse = |field: Path<'_>| {
        findings.forbidden(&IMMUTABLE, field, "may not be changed").hint("make a new pool");
    };
    if !is_same_region(&old.location, &new.location) {
        refuse(SPEC.field("location"));
    }
    let before = &old.template;
    let after = &new.template;
    if before.os_disk.managed_disk.storage_account_type
        != after.os_disk.managed_disk.storage_account_type
    {
        refuse(STORAGE_TYPE);
    }
    if is_accelerated(before) != is_accelerated(after) {
        let is_in_interface =
            after.accelerated_networking.is_none() && !after.network_interfaces.is_empty();
        refuse(TEMPLATE.field(if is_in_interface {
            "networkInterfaces"
        } else {
            "acceleratedNetworking"
        }));
    }
    let price = |spot: &Spot| capz::spot_price(&spot.max_price);
    match (&before.spot, &after.spot) {
        (Some(_), None) | (None, Some(_)) => refuse(TEMPLATE.field("spotVMOptions")),
        (Some(old), Some(new)) if price(old) != price(new) => {
            refuse(TEMPLATE.field("spotVMOptions.maxPrice"))
        }
        _ => {}
    }
}

/// CAPZ's webhook moves the flag to the first interface.
fn is_accelerated(template: &Template) -> Option<bool> {
    let moved = || template.network_interfaces.first()?.accelerated_networking;
    template.accelerated_networking.or_else(moved)
}
