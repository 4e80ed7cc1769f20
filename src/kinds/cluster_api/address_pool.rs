//! A pool of IP addresses.

use super::review::Review;
use crate::model::address_pool::AddressPool;
use crate::policy::{Findings, Rule};

pub(super) const ALL_RULES: &[&[&Rule]] = &[];

pub(super) fn check(_review: &Review<'_, AddressPool>, _findings: &mut Findings) {} // TO PORT
