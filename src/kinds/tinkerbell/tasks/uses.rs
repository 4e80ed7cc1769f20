//! The functions and the data that a workflow's template uses.

use std::collections::BTreeMap;

use super::functions::{self, Support};
use crate::kinds::tinkerbell::expansion::at_line;
use crate::policy::{Finding, Findings, Path, Rule, rules};
use crate::syntax::go_template::Use;
use crate::syntax::spelling::closest;

rules! {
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
    /// .Hardware has only Disks, Interfaces, Metadata, UserData and VendorData.
    HARDWARE_FIELD = warn "workflow-hardware-field" in "workflow-hardware";
    /// A template that names a second or later disk fails on a host that has fewer.
    DISK_COUNT = warn "workflow-disk-count" in "workflow-hardware";
}

const ROOT_KEYS: &[&str] = &["Hardware", "hardware", "references"];
const HARDWARE_KEYS: &[&str] = &["Disks", "Interfaces", "Metadata", "UserData", "VendorData"];

/// What Tinkerbell gives to the template in `field`.
pub(super) struct Scope<'a> {
    pub field: Path<'a>,
    pub hardware_map: &'a BTreeMap<&'a str, &'a str>,
    /// Absent if no Hardware is known.
    pub disks: Option<&'a [String]>,
}

impl Scope<'_> {
    /// Judges all that a template uses, each with its line.
    // Certain: tinkerbell `tink/controller/internal/workflow/template_funcs.go` stops at an unknown
    // function, a missing key or an index out of range in `renderTemplate`.
    pub(super) fn check(&self, uses: &[(usize, Use<'_>)], findings: &mut Findings) {
        let may_add_keys = uses.iter().any(|(_, used)| edits_map(used));
        for (line, used) in uses {
            let mut reporter = LineReporter { field: self.field, line: *line, findings };
            match *used {
                Use::Function { name, looks_like_variable: true }
                    if functions::support(name) == Support::Unknown =>
                {
                    reporter
                        .report(&FOREIGN_VARIABLE, "must not use another language's variable")
                        .hint("to pass it through, write it as a string: {{ `{{ name }}` }}");
                }
                Use::Function { name, .. } => check_function(name, &mut reporter),
                Use::Data { always, .. } => {
                    if let Some(message) = self.missing_data(used) {
                        reporter.report(&DATA, message).certain_if(always && !may_add_keys);
                    }
                    self.check_hardware(used, &mut reporter);
                }
            }
        }
    }

    /// Says what is missing if the template is not given the data that it asks for.
    fn missing_data(&self, used: &Use<'_>) -> Option<&'static str> {
        match *used {
            Use::Data { fields: ["Hardware", "Disks"], index: Some(index), .. } => {
                let is_beyond_last = usize::try_from(index).ok()? >= self.disks?.len();
                is_beyond_last.then_some("names a disk that the Hardware does not have")
            }
            Use::Data { fields: [key, ..], .. } => {
                let is_given = ROOT_KEYS.contains(key) || self.hardware_map.contains_key(key);
                (!is_given).then_some(
                    "may use only .Hardware, .hardware, .references and the keys of hardwareMap, such as .device_1",
                )
            }
            _ => None,
        }
    }

    fn check_hardware(&self, used: &Use<'_>, reporter: &mut LineReporter<'_>) {
        match *used {
            Use::Data { fields: ["Hardware", key, ..], .. } if !HARDWARE_KEYS.contains(key) => {
                let hint = match closest(key, HARDWARE_KEYS) {
                    Some(meant) => format!("did you mean {meant}?"),
                    None => format!("it has {}", HARDWARE_KEYS.join(", ")),
                };
                reporter
                    .report(&HARDWARE_FIELD, "names a field that .Hardware does not have")
                    .hint(hint);
            }
            Use::Data { fields: ["Hardware", "Disks"], index: Some(1..), .. }
                if self.disks.is_none() =>
            {
                reporter.report(&DISK_COUNT, "fails on a host with fewer disks");
            }
            _ => {}
        }
    }
}

fn edits_map(used: &Use<'_>) -> bool {
    matches!(used, Use::Function { name, .. } if functions::edits_map(name))
}

fn check_function(name: &str, reporter: &mut LineReporter<'_>) {
    let message = match functions::support(name) {
        Support::Known => return,
        Support::Unknown => "calls a function that Tinkerbell does not have",
        Support::Removed => "calls a function that Tinkerbell has removed",
    };
    reporter.report(&FUNCTION, message);
}

/// Reports on one line of the template.
struct LineReporter<'a> {
    field: Path<'a>,
    line: usize,
    findings: &'a mut Findings,
}

impl LineReporter<'_> {
    fn report(&mut self, rule: &'static Rule, message: &str) -> &mut Finding {
        at_line(rule, self.field, self.line, message, self.findings)
    }
}
