//! Feeds the parser that `NODEGATE_FUZZ_PARSER` names. `scripts/fuzz` runs this.

#![no_main]

use std::sync::LazyLock;

use nodegate::fuzzing::{Target, target};

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let name = std::env::var("NODEGATE_FUZZ_PARSER").unwrap_or_default();
    target(&name).expect("NODEGATE_FUZZ_PARSER must name a parser in src/fuzzing.rs")
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| TARGET(input));
