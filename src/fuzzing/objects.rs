//! Whole objects, through the engine.

use std::hint::black_box;
use std::sync::LazyLock;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::config::Config;
use crate::engine::{self, Change, Circumstances, KINDS, examples};
use crate::policy::{Caller, Inventory, Lookup, RenderOptions};
use crate::syntax::document;

/// Calls `act` with nothing known of the cluster, and no operator's file.
pub(crate) fn circumstances<T>(act: impl FnOnce(Circumstances<'_>) -> T) -> T {
    act(Circumstances {
        caller: Caller { strict: true, ..Caller::default() },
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
        let mut gates = KINDS.iter();
        let gate = gates.find(|gate| gate.profile.resource.kind == "TinkerbellMachineTemplate");
        examples::of(gate.expect("it is a kind")).expect("its examples are readable").base
    });
    let mut template = TEMPLATE.clone();
    template["spec"]["template"]["spec"]["templateOverride"] = json!(text);
    judge(&template);
}

fn judge(object: &Value) {
    let Some(gate) = engine::gate_for(object) else { return };
    circumstances(|around| {
        let (stored, verdict) = gate.admit(Change { new: object, old: None }, around);
        black_box(verdict.findings.iter().map(ToString::to_string).collect::<String>());
        if verdict.allowed() {
            let options = RenderOptions { show_secrets: false, kubernetes_version: None };
            black_box(gate.render(&stored, around, &options)).ok();
        }
    });
}
