//! The metadata and the network that each machine is given.

use super::review::Review;
use crate::model::machine_data::MachineData;
use crate::policy::{Findings, Rule};

pub(super) const ALL_RULES: &[&[&Rule]] = &[];

pub(super) fn check(_review: &Review<'_, MachineData>, _findings: &mut Findings) {} // TO PORT
