//! How much Hardware a template has. It goes into annotations, as the template has no status.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::fleet::Host;
use super::{TINKERBELL_TEMPLATE, TinkerbellTemplateSpec};
use crate::apis::event::Event;
use crate::policy::{Json, Lookup, Shape, Write};
use crate::syntax::quantity;

const COUNT: &str = "nodegate.io/hardware-";
const NODE_SIZE: &str = "nodegate.io/node-size";
const ARCHITECTURE: &str = "nodegate.io/node-architecture";

pub(crate) struct Capacity {
    matching: usize,
    claimed: usize,
    /// How many are free, and have all that the provider needs.
    usable: usize,
    /// The least of each resource that every matching host has.
    node_size: BTreeMap<String, String>,
    architecture: Option<&'static str>,
}

impl Capacity {
    pub(crate) const STATES: [&str; 4] = ["matching", "claimed", "free", "usable"];

    /// `None` if the Hardware is unknown.
    pub(crate) fn of(template: &Value, shape: &Shape, lookup: Lookup<'_>) -> Option<Self> {
        let spec = TinkerbellTemplateSpec::deserialize(shape.salvage(template.at("spec"))).ok()?;
        Some(Self::of_hosts(&spec.machine().hardware_affinity.matching(lookup)?))
    }

    pub(super) fn of_hosts(hosts: &[Host]) -> Self {
        let is_usable = |host: &&Host| !host.is_claimed && host.lacks.is_none();
        let resources = hosts.first().into_iter().flat_map(|host| host.resources.keys());
        let with_least = |name: &String| Some((name.clone(), least_of(name, hosts)?.clone()));
        let architecture = hosts.first().and_then(|host| host.architecture);
        let is_uniform = hosts.iter().all(|host| host.architecture == architecture);
        Self {
            matching: hosts.len(),
            claimed: hosts.iter().filter(|host| host.is_claimed).count(),
            usable: hosts.iter().filter(is_usable).count(),
            node_size: resources.filter_map(with_least).collect(),
            architecture: architecture.filter(|_| is_uniform),
        }
    }

    /// Each of [`Self::STATES`], with how much Hardware is in it.
    pub(crate) fn counts(&self) -> [(&'static str, usize); 4] {
        let [matching, claimed, free, usable] = Self::STATES;
        [
            (matching, self.matching),
            (claimed, self.claimed),
            (free, self.matching - self.claimed),
            (usable, self.usable),
        ]
    }

    /// Each annotation, with no value if it should be absent.
    pub(super) fn annotations(&self) -> Vec<(String, Option<String>)> {
        let mut annotations = Vec::new();
        for (state, count) in self.counts() {
            annotations.push((format!("{COUNT}{state}"), Some(count.to_string())));
        }
        let size =
            Vec::from_iter(self.node_size.iter().map(|(name, least)| format!("{name}={least}")));
        annotations.push((NODE_SIZE.to_owned(), (!size.is_empty()).then(|| size.join(","))));
        annotations.push((ARCHITECTURE.to_owned(), self.architecture.map(str::to_owned)));
        annotations
    }

    /// The write that brings the annotations up to date, if they are not, and what to announce.
    pub(crate) fn update(&self, template: &Value) -> Option<(Write, Option<Event>)> {
        let mut changed = Map::new();
        for (key, value) in self.annotations() {
            if template.annotation(&key) != value.as_deref() {
                changed.insert(key, json!(value));
            }
        }
        if changed.is_empty() {
            return None;
        }
        let has_just_run_out = self.usable == 0 && changed.contains_key(&format!("{COUNT}usable"));
        let event = has_just_run_out.then(|| self.shortage());
        let patch = json!({"metadata": {"annotations": changed}});
        Some((Write::merge(TINKERBELL_TEMPLATE, template, patch), event))
    }

    fn shortage(&self) -> Event {
        let Self { matching, claimed, .. } = self;
        Event {
            reason: "NoUsableHardware".to_owned(),
            note: format!(
                "no new machine can be placed: {matching} Hardware match, of which {claimed} are claimed"
            ),
            is_warning: true,
        }
    }
}

/// The smallest quantity of `resource`, as it is written. `None` unless every host gives one.
fn least_of<'h>(resource: &str, hosts: &'h [Host]) -> Option<&'h String> {
    let mut quantities = Vec::new();
    for host in hosts {
        let written = host.resources.get(resource)?;
        quantities.push((quantity::parse(written)?, written));
    }
    quantities.into_iter().min_by(|(a, _), (b, _)| a.total_cmp(b)).map(|(_, written)| written)
}
