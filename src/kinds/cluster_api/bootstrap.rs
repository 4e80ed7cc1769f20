//! What a new machine is told to do, judged for the machines that will do it.

use std::net::IpAddr;

use super::review::Review;
use crate::model::bootstrap::Bootstrap;
use crate::model::group::{ControlPlaneTemplate, Group};
use crate::policy::{Findings, Rule};

pub(super) const ALL_RULES: &[&[&Rule]] = &[];

pub(super) fn check_template(_review: &Review<'_, Bootstrap>, _findings: &mut Findings) {} // TO PORT

pub(super) fn check_of_control_plane(_review: &Review<'_, Group>, _findings: &mut Findings) {} // TO PORT

pub(super) fn check_control_plane_template(
    _review: &Review<'_, ControlPlaneTemplate>,
    _findings: &mut Findings,
) {
} // TO PORT

pub(super) struct KubeVip; // TO PORT

impl KubeVip {
    pub(super) fn find(_: &Bootstrap) -> Option<Self> {
        None
    }
    pub(super) fn serves_api(&self) -> bool {
        false
    }
    /// Whether it forwards the endpoint's port to the API servers.
    pub(super) fn balances_load(&self) -> bool {
        false
    }
    pub(super) fn address(&self) -> Option<IpAddr> {
        None
    }
}
