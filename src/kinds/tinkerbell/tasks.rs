//! A Go template that gives a workflow's tasks: a Template's `data`, or a `templateOverride`.
//!
//! It often holds credentials, so a finding gives a line and a place, and never the text.

mod actions;
mod functions;
mod rendered;
mod settings;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::expansion::{self, at_line, past_limit};
use crate::apis::tinkerbell::Hardware;
use crate::policy::{Findings, Path, Rule, Seen, rules};
use crate::syntax::go_template::{self, EvaluationError, Node, Operand, Pipeline, Term, Use};
pub(super) use actions::{ORDER, RULES as ACTION_RULES};
use functions::Support;
pub(super) use rendered::{RULES as RENDERED_RULES, STRUCTURE};

rules! {
    /// The whole text is a Go template, YAML comments included. If it does not parse, Tinkerbell
    /// never starts the workflow.
    SYNTAX = deny "workflow-template-syntax";
    /// Another language's variable, such as cloud-init's, reads as a function that Tinkerbell does
    /// not have, so the template does not parse.
    FOREIGN_VARIABLE = deny "workflow-foreign-variable";
    /// Current Tinkerbell has no such function, though a fork or another release may.
    FUNCTION = warn "workflow-function";
    /// A template is given only .Hardware, .hardware, .references and the keys of the Workflow's
    /// hardwareMap, which under Cluster API is .device_1. Any other key is an error, as is a disk that
    /// the Hardware lacks. It is a warning if it is not always reached, or if the template may
    /// add keys itself, as with `set`.
    DATA = deny "workflow-data";
    /// .Hardware has only Disks, Interfaces, Metadata, UserData and VendorData, and not every host
    /// has a second disk.
    HARDWARE = warn "workflow-hardware";
}

/// The rules whose verdict depends on the Workflow and its Hardware.
pub(super) static HOST_RULES: &[&Rule] = &[&DATA, &actions::DEVICE, &ORDER];

const ROOT_KEYS: &[&str] = &["Hardware", "hardware", "references"];
const SAMPLE_MAC: &str = "00:00:5e:00:53:01";
/// Each set of disks costs a run of the template.
const MOST_LAYOUTS: usize = 3;
const HARDWARE_KEYS: &[&str] = &["Disks", "Interfaces", "Metadata", "UserData", "VendorData"];

/// The keys of `hardwareMap`.
#[derive(Clone, Copy)]
pub(super) enum Keys<'a> {
    Of(&'a BTreeMap<String, String>),
    /// Only `device_1`.
    OfClusterApi,
    /// Whichever the template uses, since no Workflow is at hand.
    Any,
}

/// What the rendered workflow does.
pub(super) struct Run {
    /// Of the first task.
    pub worker: String,
    pub never_restarts: bool,
    installs_nothing: bool,
}

impl Run {
    /// Why no machine would come of it. `powers` if the BMC restarts the server afterwards.
    pub(super) fn incompleteness(&self, powers: bool) -> Option<&'static str> {
        let stays = (self.never_restarts && !powers)
            .then_some("writes an image, and nothing restarts the server afterwards");
        stays
            .or(self.installs_nothing.then_some("replaces the whole workflow, and writes no image"))
    }
}

/// Tries the template on the disks of `hosts`, or on a sample if there are none.
pub(super) fn check_on_each(
    text: &str,
    field: Path<'_>,
    keys: Keys<'_>,
    hosts: impl Iterator<Item = Arc<Seen<Hardware>>>,
    findings: &mut Findings,
) -> Option<Run> {
    let mut layouts = Vec::new();
    for host in hosts.filter(|host| !host.disks.is_empty()) {
        if layouts.len() < MOST_LAYOUTS && !layouts.contains(&host.disks) {
            layouts.push(host.disks.clone());
        }
    }
    let [first, rest @ ..] = &layouts[..] else { return check(text, field, keys, None, findings) };
    let mut all = Findings::default();
    let run = check(text, field, keys, Some(first), &mut all);
    for disks in rest {
        check(text, field, keys, Some(disks), &mut all);
    }
    for mut finding in all.into_vec() {
        // It may yet work on some of the hosts.
        let is_certain = rest.is_empty() || !HOST_RULES.contains(&&*finding.rule);
        finding.certain_if(is_certain);
        findings.push(finding);
    }
    run
}

/// Tries the template on a host with these `disks`, or on a sample.
pub(super) fn check(
    text: &str,
    field: Path<'_>,
    keys: Keys<'_>,
    disks: Option<&[String]>,
    findings: &mut Findings,
) -> Option<Run> {
    // Certain: tinkerbell `tink/controller/internal/workflow/template_funcs.go` stops at a syntax
    // error, an unknown function, a missing key or an index out of range in `renderTemplate`.
    let template = expansion::parse(text, &SYNTAX, field, true, findings)?;
    let mut map = match keys {
        Keys::Of(map) => map.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect(),
        _ => BTreeMap::from([("device_1", SAMPLE_MAC)]),
    };
    let uses = go_template::uses(&template);
    let may_add_keys = uses
        .iter()
        .any(|(_, used)| matches!(used, Use::Function { name, .. } if functions::edits_map(name)));
    for (line, mut used) in uses {
        if let Use::Data { always, .. } = &mut used {
            *always &= !may_add_keys;
        }
        if let (Keys::Any, Use::Data { fields: [key], .. }) = (keys, &used) {
            // It passes for a number, a name and a host.
            map.entry(key).or_insert("1");
        }
        check_use((field, line), &used, &map, disks, findings);
    }
    let run_on = |last_disk| {
        let sample = || ('a'..=last_disk).map(|letter| format!("/dev/sd{letter}")).collect();
        let data = data(&map, disks.map_or_else(sample, <[_]>::to_vec));
        go_template::evaluate(&template, &data, functions::call)
    };
    let output = match run_on('z') {
        // The sample's many disks can make honest loops look endless.
        Err(EvaluationError::Runaway) => run_on('b'),
        output => output,
    };
    match output {
        Ok(output) => {
            let is_exact = template.body.iter().all(is_exact);
            let input = rendered::Input {
                field,
                is_exact,
                disks,
                is_for_one_host: matches!(keys, Keys::Of(_)),
                is_shared: matches!(keys, Keys::OfClusterApi),
            };
            return rendered::check(&output, input, findings);
        }
        Err(EvaluationError::Runaway) => {
            past_limit(field, "must give at most 256 KiB, in at most 20,000 steps", findings);
        }
        Err(EvaluationError::Unknown) => {}
    }
    None
}

fn check_use(
    (field, line): (Path<'_>, usize),
    used: &Use<'_>,
    map: &BTreeMap<&str, &str>,
    disks: Option<&[String]>,
    findings: &mut Findings,
) {
    let (rule, message, certain) = match *used {
        Use::Function { name, looks_like_variable } => match functions::support(name) {
            Support::Known => return,
            Support::Unknown if looks_like_variable => {
                let message = "must not use another language's variable";
                at_line(&FOREIGN_VARIABLE, field, line, message, findings)
                    .hint("to pass it through, write it as a string: {{ `{{ name }}` }}");
                return;
            }
            Support::Unknown => {
                (&FUNCTION, "calls a function that Tinkerbell does not have", false)
            }
            Support::Removed => (&FUNCTION, "calls a function that Tinkerbell has removed", false),
        },
        Use::Data { fields: [key, ..], always, .. }
            if !ROOT_KEYS.contains(key) && !map.contains_key(key) =>
        {
            (
                &DATA,
                "may use only .Hardware, .hardware, .references and the keys of hardwareMap, such as .device_1",
                always,
            )
        }
        Use::Data { fields: ["Hardware", key, ..], .. } if !HARDWARE_KEYS.contains(key) => {
            let hint = match crate::syntax::spelling::closest(key, HARDWARE_KEYS) {
                Some(meant) => format!("did you mean {meant}?"),
                None => format!("it has {}", HARDWARE_KEYS.join(", ")),
            };
            at_line(&HARDWARE, field, line, "names a field that .Hardware does not have", findings)
                .hint(hint);
            return;
        }
        Use::Data { fields: ["Hardware", "Disks"], index: Some(index), always }
            if disks.is_some_and(|all| usize::try_from(index).is_ok_and(|at| at >= all.len())) =>
        {
            (&DATA, "names a disk that the Hardware does not have", always)
        }
        Use::Data { fields: ["Hardware", "Disks"], index: Some(1..), .. } if disks.is_none() => {
            (&HARDWARE, "fails on a host with fewer disks", false)
        }
        Use::Data { .. } => return,
    };
    at_line(rule, field, line, message, findings).certain_if(certain);
}

fn data(map: &BTreeMap<&str, &str>, disks: Vec<String>) -> Value {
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
