//! `templateOverride`: a Go template that gives a Tinkerbell workflow.
//!
//! It often holds credentials, so a finding gives a line and a place, and never the text.

mod functions;
mod rendered;

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::MACHINE;
use super::expansion::{self, at_line, past_limit};
use crate::policy::{Findings, Path, rules};
use crate::syntax::go_template::{self, EvaluationError, Node, Operand, Pipeline, Term, Use};
use functions::Support;
pub(super) use rendered::RULES as RENDERED_RULES;

rules! {
    /// The whole text is a Go template, YAML comments included. If it does not parse, Tinkerbell
    /// never starts the workflow.
    SYNTAX = deny "workflow-template-syntax";
    /// Another language's variable, such as cloud-init's, reads as a function that Tinkerbell does
    /// not have, so the template does not parse.
    FOREIGN_VARIABLE = deny "workflow-foreign-variable";
    /// Current Tinkerbell has no such function, though a fork or another release may.
    FUNCTION = warn "workflow-function";
    /// A workflow is given only .device_1, .Hardware, .hardware and .references, and any other key
    /// is an error. One that is not always reached is a warning.
    DATA = deny "workflow-data";
    /// .Hardware has only Disks, Interfaces, Metadata, UserData and VendorData, and not every host
    /// has a second disk.
    HARDWARE = warn "workflow-hardware";
}

const FIELD: Path<'static> = MACHINE.field("templateOverride");
const ROOT_KEYS: &[&str] = &["device_1", "Hardware", "hardware", "references"];
const HARDWARE_KEYS: &[&str] = &["Disks", "Interfaces", "Metadata", "UserData", "VendorData"];

pub(super) fn check(text: &str, findings: &mut Findings) {
    if text.is_empty() {
        return;
    }
    let Some(template) = expansion::parse(text, &SYNTAX, FIELD, true, findings) else { return };
    for (line, used) in go_template::uses(&template) {
        check_use(line, &used, findings);
    }
    let run_on = |host: &Value| go_template::evaluate(&template, host, functions::call);
    let output = match run_on(&SAMPLE_HOST) {
        // Its many disks can make honest loops look endless.
        Err(EvaluationError::Runaway) => run_on(&sample_host('b')),
        output => output,
    };
    match output {
        Ok(output) => rendered::check(&output, template.body.iter().all(is_exact), findings),
        Err(EvaluationError::Runaway) => {
            past_limit(FIELD, "must give at most 256 KiB, in at most 20,000 steps", findings);
        }
        Err(EvaluationError::Unknown) => {}
    }
}

fn check_use(line: usize, used: &Use<'_>, findings: &mut Findings) {
    let (rule, message, certain) = match *used {
        Use::Function { name, looks_like_variable } => match functions::support(name) {
            Support::Known => return,
            Support::Unknown if looks_like_variable => {
                let message = "must not use another language's variable";
                at_line(&FOREIGN_VARIABLE, FIELD, line, message, findings)
                    .hint("to pass it through, write it as a string: {{ `{{ name }}` }}");
                return;
            }
            Support::Unknown => {
                (&FUNCTION, "calls a function that Tinkerbell does not have", false)
            }
            Support::Removed => (&FUNCTION, "calls a function that Tinkerbell has removed", false),
        },
        Use::Data { fields: [key, ..], always, .. } if !ROOT_KEYS.contains(key) => {
            (&DATA, "may use only .device_1, .Hardware, .hardware and .references", always)
        }
        Use::Data { fields: ["Hardware", key, ..], .. } if !HARDWARE_KEYS.contains(key) => {
            (&HARDWARE, "names a field that .Hardware does not have", false)
        }
        Use::Data { fields: ["Hardware", "Disks"], index: Some(1..), .. } => {
            (&HARDWARE, "fails on a host with fewer disks", false)
        }
        Use::Data { .. } => return,
    };
    at_line(rule, FIELD, line, message, findings).deny_only_if(certain);
}

static SAMPLE_HOST: LazyLock<Value> = LazyLock::new(|| sample_host('z'));

fn sample_host(last_disk: char) -> Value {
    let mac = "00:00:5e:00:53:01";
    let dhcp = json!({
        "MAC": mac, "Hostname": "sample", "IfaceName": "eth0", "Arch": "x86_64", "UEFI": true, "VLANID": "",
        "NameServers": ["192.0.2.53", "192.0.2.54"], "TimeServers": ["192.0.2.123"],
        "IP": {"Address": "192.0.2.10", "Netmask": "255.255.255.0", "Gateway": "192.0.2.1", "Family": 4},
    });
    let disks: Vec<_> = ('a'..=last_disk).map(|letter| format!("/dev/sd{letter}")).collect();
    json!({"device_1": mac, "Hardware": {"Disks": disks, "Interfaces": [{"DHCP": dhcp}]}})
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
