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
#[path = "../../tests/integration/check/gitops/sites/mod.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod sites;

mod bodies;
mod chart;
mod client;
mod creates;
mod files;
mod fleet;
mod floor;
mod gitops;
mod latency;
mod limits;
mod replay;
mod reviews;
mod scale;
mod scene;
mod soak;
mod status;
mod usage;

/// One benchmark, which prints its figures as Markdown.
struct Part {
    name: &'static str,
    /// Whether it runs when no part is named.
    is_usual: bool,
    measure: fn(),
}

const PARTS: &[Part] = &[
    Part { name: "reviews", is_usual: true, measure: reviews::measure },
    Part { name: "latency", is_usual: true, measure: latency::measure },
    Part { name: "creates", is_usual: true, measure: creates::measure },
    Part { name: "limits", is_usual: true, measure: limits::measure },
    Part { name: "files", is_usual: true, measure: files::measure },
    Part { name: "gitops", is_usual: true, measure: gitops::measure },
    Part { name: "status", is_usual: true, measure: status::measure },
    Part { name: "scale", is_usual: true, measure: scale::measure },
    Part { name: "soak", is_usual: false, measure: soak::measure },
];

fn main() {
    if let [_, first, port, certificate] = &Vec::from_iter(std::env::args())[..]
        && first == floor::ARGUMENT
    {
        return floor::serve(port.parse().unwrap(), certificate.as_ref());
    }
    let named: Vec<_> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    for name in &named {
        assert!(PARTS.iter().any(|part| part.name == name), "there is no part {name}");
    }
    for Part { name, is_usual, measure } in PARTS {
        if named.iter().any(|wanted| wanted == name) || named.is_empty() && *is_usual {
            println!("\n## {name}\n");
            measure();
        }
    }
}
