//! Whole objects, through the engine.

use std::hint::black_box;
use std::sync::LazyLock;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::config::Config;
use crate::engine::{self, Change, KINDS, ReviewContext, examples};
use crate::policy::{Caller, Inventory, Lookup, Origin, RenderOptions};
use crate::syntax::document;

/// Calls `act` with nothing known of the cluster, and no operator's file.
pub(crate) fn context<T>(act: impl FnOnce(ReviewContext<'_>) -> T) -> T {
    act(ReviewContext {
        caller: Caller::strict(Origin::Stored),
        lookup: Lookup(&Inventory::default()),
        config: &Config::default(),
        now: Timestamp::constant(1_798_804_800, 0),
    })
}

pub(super) fn manifest(input: &[u8]) {
    let Ok(text) = document::decode(input) else { return };
    document::parse(&text).into_iter().flatten().for_each(|read| judge(&read.value));
}

pub(super) fn workflow(text: &str) {
    static TEMPLATE: LazyLock<Value> = LazyLock::new(|| {
        let mut validators = KINDS.iter();
        let validator = validators
            .find(|validator| validator.profile.resource.kind == "TinkerbellMachineTemplate");
        examples::of(validator.expect("it is a kind")).expect("its examples are readable").base
    });
    let mut template = TEMPLATE.clone();
    template["spec"]["template"]["spec"]["templateOverride"] = json!(text);
    judge(&template);
}

fn judge(object: &Value) {
    let Some(validator) = engine::validator_for(object) else { return };
    context(|around| {
        let (stored, verdict) = validator.admit(Change { new: object, old: None }, around);
        black_box(verdict.findings.iter().map(ToString::to_string).collect::<String>());
        if verdict.allowed() {
            let options = RenderOptions { show_secrets: false, kubernetes_version: None };
            black_box(validator.render(&stored, around, &options)).ok();
        }
    });
}
