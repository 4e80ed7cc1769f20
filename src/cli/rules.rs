//! `nodegate rules`

use std::fmt::Write;

use super::output::print;
use crate::engine::KINDS;
use crate::policy::Severity;

pub(super) fn run() -> anyhow::Result<()> {
    let mut text = String::new();
    for gate in KINDS.iter() {
        writeln!(text, "{}", gate.profile.resource.kind)?;
        for rule in gate.rules() {
            let verb = if rule.severity == Severity::Error { "deny" } else { "warn" };
            writeln!(text, "  {verb}  {:<32}{}", rule.name, rule.why)?;
        }
    }
    print(&text)
}
