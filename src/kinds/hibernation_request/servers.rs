//! The hosts that requests select, and what is cached of them.

use serde::Deserialize;
use serde_json::Value;

use super::spec::Target;
use super::target::Provider;
use crate::kinds::common::hardware::HARDWARE;
use crate::kinds::common::power::identity::Identity;
use crate::kinds::common::selector::index::{self, Labelled};
use crate::kinds::common::selector::{LabelSelector, Labels};
use crate::kinds::node_config::HOST;
use crate::policy::{Json, Resource, Seen, View};

/// On a host, the request that has turned it off. On Cluster API's objects, all whose machines sleep.
pub(crate) const HELD_BY: &str = "nodegate.io/held-by";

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

/// Filed under its namespace, each of its labels, and the request that holds it.
pub(crate) struct ServerLabels<const METAL3: bool> {
    pub labels: Labels,
    pub identity: Identity,
    holder: Option<String>,
}

pub(crate) type HostLabels = ServerLabels<true>;
pub(crate) type HardwareLabels = ServerLabels<false>;

pub(crate) fn holder_key(namespace: &str, request: &str) -> String {
    format!("{namespace}/{request}")
}

impl<const METAL3: bool> Labelled for ServerLabels<METAL3> {
    fn labels(&self) -> &Labels {
        &self.labels
    }
}

impl<const METAL3: bool> View for ServerLabels<METAL3> {
    const RESOURCE: Resource = if METAL3 { HOST } else { HARDWARE };

    fn read(object: &Value) -> Self {
        Self {
            labels: Labels::deserialize(object.at("metadata.labels")).unwrap_or_default(),
            identity: if METAL3 {
                Identity::of_bare_metal_host(object)
            } else {
                Identity::of_hardware(object)
            },
            holder: object.annotation(HELD_BY).map(str::to_owned),
        }
    }

    fn keys(seen: &Seen<Self>) -> Vec<String> {
        let held = seen.holder.iter().map(|request| holder_key(&seen.namespace, request));
        let labels = index::keys(Some(&seen.namespace), &seen.labels);
        held.chain(labels).chain([seen.namespace.clone()]).collect()
    }
}
