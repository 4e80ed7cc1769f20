//! Targets that select BareMetalHosts or Hardware.

use super::spec::Target;
use super::target::Provider;
use crate::apis::metal3::HOST;
use crate::apis::tinkerbell::HARDWARE;
use crate::policy::Resource;
use crate::policy::selector::LabelSelector;

/// A target whose hosts are objects of this cluster.
#[derive(Clone, Copy)]
pub(crate) struct BareMetal<'a> {
    pub operator: Operator,
    pub selector: &'a LabelSelector,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operator {
    Metal3,
    Tinkerbell,
}

impl Operator {
    pub(crate) fn resource(self) -> Resource {
        match self {
            Self::Metal3 => HOST,
            Self::Tinkerbell => HARDWARE,
        }
    }
}

impl Target {
    pub(crate) fn bare_metal(&self) -> Option<BareMetal<'_>> {
        let (operator, selector) = match self.providers().next()?.1 {
            Provider::BareMetalHosts(selector) => (Operator::Metal3, selector),
            Provider::TinkerbellHardware(selector) => (Operator::Tinkerbell, selector),
            _ => return None,
        };
        Some(BareMetal { operator, selector })
    }
}
