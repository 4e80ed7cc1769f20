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
    /// For each of [`Self::STATES`].
    pub counts: [(&'static str, usize); 4],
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
        let free = || hosts.iter().filter(|host| !host.is_claimed);
        let least = |key: &String| {
            let amount =
                |host: &'_ Host| Some((quantity::parse(host.resources.get(key)?)?, host.clone()));
            let amounts: Vec<_> = hosts.iter().map(amount).collect::<Option<_>>()?;
            let (_, smallest) = amounts.into_iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
            Some((key.clone(), smallest.resources.get(key)?.clone()))
        };
        let architecture = hosts.first().and_then(|host| host.architecture);
        let [matching, claimed, unclaimed, usable] = Self::STATES;
        Self {
            counts: [
                (matching, hosts.len()),
                (claimed, hosts.len() - free().count()),
                (unclaimed, free().count()),
                (usable, free().filter(|host| host.lacks.is_none()).count()),
            ],
            node_size: hosts
                .iter()
                .take(1)
                .flat_map(|host| host.resources.keys())
                .filter_map(least)
                .collect(),
            architecture: architecture
                .filter(|_| hosts.iter().all(|host| host.architecture == architecture)),
        }
    }

    /// Each annotation, with no value if it should be absent.
    pub(super) fn annotations(&self) -> Vec<(String, Option<String>)> {
        let size: Vec<_> =
            self.node_size.iter().map(|(key, amount)| format!("{key}={amount}")).collect();
        let counts =
            self.counts.iter().map(|(state, n)| (format!("{COUNT}{state}"), Some(n.to_string())));
        let rest = [
            (NODE_SIZE.to_owned(), (!size.is_empty()).then(|| size.join(","))),
            (ARCHITECTURE.to_owned(), self.architecture.map(str::to_owned)),
        ];
        counts.chain(rest).collect()
    }

    /// The write that brings the annotations up to date, if they are not, and what to announce.
    pub(crate) fn update(&self, template: &Value) -> Option<(Write, Option<Event>)> {
        let changed = self
            .annotations()
            .into_iter()
            .filter(|(key, new)| template.annotation(key) != new.as_deref());
        let changed: Map<_, _> = changed.map(|(key, value)| (key, json!(value))).collect();
        let [(_, matching), (_, claimed), _, (usable, _)] = self.counts;
        let has_run_out =
            changed.get(&format!("{COUNT}{usable}")).is_some_and(|count| count == "0");
        let event = has_run_out.then(|| Event {
            reason: "NoUsableHardware".to_owned(),
            note: format!("no new machine can be placed: {matching} Hardware match, of which {claimed} are claimed"),
            is_warning: true,
        });
        let patch = (!changed.is_empty()).then(|| json!({"metadata": {"annotations": changed}}))?;
        Some((Write::merge(TINKERBELL_TEMPLATE, template, patch), event))
    }
}
