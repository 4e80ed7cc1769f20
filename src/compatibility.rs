//! Tests of the two promises in `docs/compatibility.md`. When one fails, mend the code or add a
//! migration: the fixtures are never edited.
//!
//! The marks that a provider reads privately are tested beside it, through [`stored`].

mod certificates;
mod names;
mod resources;

use jiff::Timestamp;
use serde_json::Value;

/// A few minutes after the fixtures were written.
pub(crate) const THEN: Timestamp = Timestamp::constant(1_798_214_400, 0);

pub(crate) fn fixture(path: &str) -> String {
    project_file(&format!("tests/fixtures/{path}"))
}

/// An object as the first release left it in a cluster.
pub(crate) fn stored(name: &str) -> Value {
    serde_json::from_str(&fixture(&format!("stored/v1/{name}.json"))).unwrap()
}

fn project_file(path: &str) -> String {
    let path = format!("{}/{path}", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path}: {error}"))
}
