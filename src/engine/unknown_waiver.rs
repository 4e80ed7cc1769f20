//! A waiver that names no rule.

use std::sync::LazyLock;

use serde_json::Value;

use super::{KINDS, Validator};
use crate::policy::waiver::{WAIVE, written_names};
use crate::policy::{Findings, Path, Rule, rules};
use crate::syntax::spelling::closest;

rules! {
    /// The annotation `nodegate.io/waive` names something that is none of nodegate's rules, so that
    /// name waives nothing.
    UNKNOWN_WAIVER = warn "unknown-waiver";
}

const MOST_REPORTED: usize = 10;

/// The names of all rules and families. Those of other kinds count too, because one annotation is
/// often put on all the objects of a folder.
static NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let mut names = Vec::from_iter(KINDS.iter().flat_map(Validator::rules).flat_map(Rule::names));
    names.sort_unstable();
    names.dedup();
    names
});

pub(super) fn check(object: &Value, findings: &mut Findings) {
    let unknown = written_names(object).filter(|name| NAMES.binary_search(name).is_err());
    for name in unknown.take(MOST_REPORTED) {
        let hint = match closest(name, &NAMES) {
            Some(meant) => format!("did you mean {meant}?"),
            None => "give names from `nodegate rules`, with commas between them".to_owned(),
        };
        let field = Path::root("metadata.annotations");
        findings
            .not_found(&UNKNOWN_WAIVER, field.key(WAIVE), "names no rule that can be waived")
            .showing(name)
            .hint(hint);
    }
}
