//! A Go template that gives a workflow's tasks: a Template's `data`, or a `templateOverride`.
//!
//! It often holds credentials, so a finding gives a line and a place, and never the text.

mod actions;
mod catalog;
pub(super) mod devices;
mod functions;
pub(super) mod images;
pub(super) mod order;
pub(super) mod rendered;
pub(super) mod settings;
#[cfg(test)]
mod tests;
pub(super) mod uses;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::expansion::{self, past_limit};
use crate::apis::tinkerbell::Hardware;
use crate::policy::{Findings, Path, Rule, Seen, rules};
use crate::syntax::go_template::{
    self, EvaluationError, Node, Operand, Output, Pipeline, Template, Term, Use,
};

rules! {
    /// The whole text is a Go template, YAML comments included. If it does not parse, Tinkerbell
    /// never starts the workflow.
    SYNTAX = deny "workflow-template-syntax";
}

/// The denying rules whose verdict depends on the Workflow and its Hardware.
pub(super) static HOST_RULES: &[&Rule] = &[&uses::DATA, &devices::DEVICE];

const SAMPLE_MAC: &str = "00:00:5e:00:53:01";
/// Each set of disks costs a run of the template.
const MOST_LAYOUTS: usize = 3;

/// The `hardwareMap` with which the template will be run.
#[derive(Clone, Copy)]
pub(super) enum HardwareMap<'a> {
    OfWorkflow(&'a BTreeMap<String, String>),
    /// It has only `device_1`, whose value differs for each machine.
    OfClusterApi,
    /// No Workflow is at hand, so it may have whichever keys the template uses.
    Unknown,
}

impl<'a> HardwareMap<'a> {
    /// Its real entries, or else samples of those that a template with these `uses` can expect.
    fn entries(self, uses: &[(usize, Use<'a>)]) -> BTreeMap<&'a str, &'a str> {
        let mut samples = BTreeMap::from([("device_1", SAMPLE_MAC)]);
        match self {
            Self::OfWorkflow(map) => {
                return map.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect();
            }
            Self::OfClusterApi => {}
            Self::Unknown => {
                for (_, used) in uses {
                    if let Use::Data { fields: [key], .. } = *used {
                        // This value passes for a number, a name and a host.
                        samples.entry(key).or_insert("1");
                    }
                }
            }
        }
        samples
    }
}

/// What the workflow that a template gives would do.
pub(super) struct RenderedWorkflow {
    /// The worker of the first task.
    pub worker: String,
    /// Whether it writes an image and then leaves the server in the installer.
    pub never_restarts: bool,
    pub installs_nothing: bool,
}

/// Tries the template on the disks of `hosts`, or on a sample if there are none.
pub(super) fn check_on_each(
    text: &str,
    field: Path<'_>,
    map: HardwareMap<'_>,
    hosts: impl Iterator<Item = Arc<Seen<Hardware>>>,
    findings: &mut Findings,
) -> Option<RenderedWorkflow> {
    let layouts = disk_layouts(hosts);
    let Some((first, others)) = layouts.split_first() else {
        return check(text, field, map, None, findings);
    };
    let mut on_any_host = Findings::default();
    let workflow = check(text, field, map, Some(first), &mut on_any_host);
    for disks in others {
        check(text, field, map, Some(disks), &mut on_any_host);
    }
    for mut finding in on_any_host.into_vec() {
        let may_work_on_another_host = !others.is_empty() && HOST_RULES.contains(&&*finding.rule);
        finding.certain_if(!may_work_on_another_host);
        findings.push(finding);
    }
    workflow
}

/// The first few different sets of disks that `hosts` have.
fn disk_layouts(hosts: impl Iterator<Item = Arc<Seen<Hardware>>>) -> Vec<Vec<String>> {
    let mut layouts = Vec::new();
    for host in hosts.filter(|host| !host.disks.is_empty()) {
        if layouts.len() < MOST_LAYOUTS && !layouts.contains(&host.disks) {
            layouts.push(host.disks.clone());
        }
    }
    layouts
}

/// Tries the template on a host with these `disks`, or on a sample.
pub(super) fn check(
    text: &str,
    field: Path<'_>,
    map: HardwareMap<'_>,
    disks: Option<&[String]>,
    findings: &mut Findings,
) -> Option<RenderedWorkflow> {
    // Certain: tinkerbell `tink/controller/internal/workflow/template_funcs.go` stops at a syntax
    // error in `renderTemplate`.
    let template = expansion::parse(text, &SYNTAX, field, findings)?;
    let uses = go_template::uses(&template);
    let entries = map.entries(&uses);
    uses::Scope { field, hardware_map: &entries, disks }.check(&uses, findings);
    match evaluate(&template, &entries, disks) {
        Ok(output) => {
            let is_exact = template.body.iter().all(is_exact);
            rendered::check(&output, rendered::Input { field, is_exact, disks, map }, findings)
        }
        Err(EvaluationError::Runaway) => {
            past_limit(field, "must give at most 256 KiB, in at most 20,000 steps", findings);
            None
        }
        Err(EvaluationError::Unknown) => None,
    }
}

fn evaluate(
    template: &Template<'_>,
    map: &BTreeMap<&str, &str>,
    disks: Option<&[String]>,
) -> Result<Output, EvaluationError> {
    let run_on =
        |disks: &[String]| go_template::evaluate(template, &data(map, disks), functions::call);
    if let Some(disks) = disks {
        return run_on(disks);
    }
    let disks_up_to = |last| Vec::from_iter(('a'..=last).map(|letter| format!("/dev/sd{letter}")));
    match run_on(&disks_up_to('z')) {
        // The sample's many disks can make honest loops look endless.
        Err(EvaluationError::Runaway) => run_on(&disks_up_to('b')),
        output => output,
    }
}

/// What Tinkerbell would give the template for a sample host with these disks.
fn data(map: &BTreeMap<&str, &str>, disks: &[String]) -> Value {
    let dhcp = json!({
        "MAC": SAMPLE_MAC, "Hostname": "sample", "IfaceName": "eth0", "Arch": "x86_64", "UEFI": true, "VLANID": "",
        "NameServers": ["192.0.2.53", "192.0.2.54"], "TimeServers": ["192.0.2.123"],
        "IP": {"Address": "192.0.2.10", "Netmask": "255.255.255.0", "Gateway": "192.0.2.1", "Family": 4},
    });
    let hardware = json!({"Disks": disks, "Interfaces": [{"DHCP": dhcp}]});
    map.iter().map(|(key, value)| (*key, json!(value))).chain([("Hardware", hardware)]).collect()
}

/// Whether every host gets the same workflow but for its id and its disks' names. Only then is a
/// fault in the sample's workflow certain.
fn is_exact(node: &Node<'_>) -> bool {
    match node {
        Node::Text { .. } => true,
        Node::Print(pipeline) => is_exact_value(pipeline),
        _ => false,
    }
}

fn is_exact_value(pipeline: &Pipeline<'_>) -> bool {
    let is_plain = |Operand { term, fields }: &Operand<'_>| match (term, fields.as_slice()) {
        (Term::Constant(_) | Term::Function("index" | "formatPartition"), []) => true,
        (Term::Dot, ["device_1"] | ["Hardware", "Disks"]) => true,
        (Term::Pipeline(inner), []) => is_exact_value(inner),
        _ => false,
    };
    pipeline.variables.is_empty() && pipeline.commands.iter().flatten().all(is_plain)
}
