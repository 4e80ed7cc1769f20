//! What cannot change once a pool exists.

use super::conventions::{STORAGE_TYPE, is_same_region};
use super::spec::{Spot, Template};
use super::{AzureMachinePoolSpec, TEMPLATE};
use crate::kinds::azure::capz;
use crate::kinds::azure::giant_swarm::pool::IMMUTABLE;
use crate::kinds::azure::giant_swarm::{RELEASE_LABEL, release};
use crate::policy::{Findings, Json, Request, SPEC};

/// From this release on, CAPZ's own controller runs a pool.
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
    let (before, after) = (&old.template, &new.template);
    let [old_storage, new_storage] =
        [before, after].map(|template| &template.os_disk.managed_disk.storage_account_type);
    let price = |spot: &Spot| capz::spot_price(&spot.max_price);
    let prices = before.spot.as_ref().map(price).zip(after.spot.as_ref().map(price));
    let networking = match after.accelerated_networking {
        None if !after.network_interfaces.is_empty() => "networkInterfaces",
        _ => "acceleratedNetworking",
    };
    for (field, has_changed) in [
        (SPEC.field("location"), !is_same_region(&old.location, &new.location)),
        (STORAGE_TYPE, old_storage != new_storage),
        (TEMPLATE.field(networking), is_accelerated(before) != is_accelerated(after)),
        (TEMPLATE.field("spotVMOptions"), before.spot.is_some() != after.spot.is_some()),
        (TEMPLATE.field("spotVMOptions.maxPrice"), prices.is_some_and(|(old, new)| old != new)),
    ] {
        if has_changed {
            findings.forbidden(&IMMUTABLE, field, "may not be changed").hint("make a new pool");
        }
    }
}

/// CAPZ's webhook moves the flag to the first interface.
fn is_accelerated(template: &Template) -> Option<bool> {
    let moved = || template.network_interfaces.first()?.accelerated_networking;
    template.accelerated_networking.or_else(moved)
}
