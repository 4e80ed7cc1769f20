//! Measures the release binary: `cargo bench -- [PART...]`. See `docs/performance.md`.

#![allow(
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    clippy::string_slice,
    clippy::unwrap_used
)]

#[path = "../../tests/integration/harness/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
mod harness;

mod bodies;
mod chart;
mod client;
mod creates;
mod files;
mod fleet;
mod floor;
mod latency;
mod limits;
mod replay;
mod reviews;
mod scale;
mod scene;
mod soak;
mod status;
mod usage;

/// Each prints its figures as Markdown. Those marked true run when none is named.
const PARTS: &[(&str, bool, fn())] = &[
    ("reviews", true, reviews::measure),
    ("latency", true, latency::measure),
    ("creates", true, creates::measure),
    ("limits", true, limits::measure),
    ("files", true, files::measure),
    ("status", true, status::measure),
    ("scale", true, scale::measure),
    ("soak", false, soak::measure),
];

fn main() {
    if let [_, first, port, certificate] = &Vec::from_iter(std::env::args())[..]
        && first == floor::ARGUMENT
    {
        return floor::serve(port.parse().unwrap(), certificate.as_ref());
    }
    let named: Vec<_> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    for name in &named {
        assert!(PARTS.iter().any(|(known, ..)| known == name), "there is no part {name}");
    }
    for (name, is_usual, measure) in PARTS {
        if named.iter().any(|wanted| wanted == name) || named.is_empty() && *is_usual {
            println!("\n## {name}\n");
            measure();
        }
    }
}
