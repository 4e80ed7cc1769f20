//! Tests of the layout in `docs/architecture.md`.

use std::fs;
use std::path::Path;

/// A module may import only from those after it.
const WITH_IO: &[&str] = &[
    "cli",
    "report",
    "manifest",
    "webhook",
    "controllers",
    "providers",
    "preflight",
    "cluster",
    "net",
    "telemetry",
];
const PURE: &[&str] = &[
    "engine",
    "delivery",
    "fleet",
    "kinds",
    "hibernation",
    "checks",
    "neighbours",
    "effects",
    "adapters",
    "model",
    "apis",
    "config",
    "policy",
    "pki",
    "syntax",
];
/// These reach everywhere, and are not part of the product.
const OUTSIDE: &[&str] = &["compatibility", "fuzzing", "layers", "lib", "main"];

/// Signs of I/O, async code and the clock.
const IMPURE: &[&str] = &[
    "async ",
    "tokio",
    "kube::",
    "axum",
    "hyper::",
    "hyper_",
    "reqwest",
    "tracing::",
    "std::env",
    "std::fs",
    "std::process",
    "std::thread",
    "TcpStream",
    "println!",
    "::now()",
];

/// Each file's top-level module, path, and code without comments and tests.
fn sources(folder: &Path, found: &mut Vec<(String, String, String)>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.strip_prefix(concat!(env!("CARGO_MANIFEST_DIR"), "/src")).unwrap();
        let name = name.to_str().unwrap().to_owned();
        if ["test", "fuzzing", "properties", "sites"].iter().any(|word| name.contains(word)) {
            continue;
        }
        if path.is_dir() {
            sources(&path, found);
        } else if name.ends_with(".rs") {
            let text = fs::read_to_string(&path).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
            let code = code.filter(|line| !line.trim_start().starts_with("//"));
            let module = name.split(['/', '.']).next().unwrap().to_owned();
            found.push((module, name, Vec::from_iter(code).join("\n")));
        }
    }
}

fn product() -> Vec<(String, String, String)> {
    let mut found = Vec::new();
    sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &mut found);
    found.retain(|(module, ..)| !OUTSIDE.contains(&module.as_str()));
    assert!(found.len() > 100, "the sources were not found");
    found
}

#[test]
fn imports_point_down() {
    let order = [WITH_IO, PURE].concat();
    let rank = |module: &str| order.iter().position(|listed| *listed == module);
    for (module, file, code) in product() {
        let own = rank(&module).unwrap_or_else(|| panic!("{module} has no place in the order"));
        // From a top-level file, `super` is the crate.
        let code = if file.contains('/') { code } else { code.replace("super::", "crate::") };
        for after in code.split("crate::").skip(1) {
            let imported = after.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
            let is_group = imported.is_empty();
            let group = after.split('}').next().unwrap().trim_start_matches('{').split(',');
            let names = if is_group { group.map(str::trim).collect() } else { vec![imported] };
            for name in names {
                assert!(rank(name).is_some_and(|other| other >= own), "{file} imports {name}");
            }
        }
    }
}

#[test]
fn every_program_is_started_in_one_place() {
    let starting = product().into_iter().filter(|(.., code)| code.contains("Command::new("));
    assert_eq!(Vec::from_iter(starting.map(|(_, file, _)| file)), ["manifest/program.rs"]);
}

/// A rule states the premises of a finding, and the engine knows where they hold.
#[test]
fn no_rule_asks_where_its_object_comes_from() {
    let is_below_engine =
        |module: &str| PURE.contains(&module) && !["engine", "policy"].contains(&module);
    for (_, file, code) in product().iter().filter(|(module, ..)| is_below_engine(module)) {
        assert!(!code.contains("Origin::") && !code.contains("caller.origin"), "{file} asks");
    }
}

/// Only an adapter knows where a provider writes its fields.
#[test]
fn the_rules_of_the_model_read_no_object_by_its_paths() {
    for (_, file, code) in
        product().iter().filter(|(_, file, _)| file.starts_with("kinds/cluster_api"))
    {
        assert!(!code.contains("Cursor") && !code.contains("(\"spec."), "{file} reads by path");
    }
}

#[test]
fn the_pure_half_has_no_io_and_no_clock() {
    for (_, file, code) in product().iter().filter(|(module, ..)| PURE.contains(&module.as_str())) {
        for sign in IMPURE {
            assert!(!code.contains(sign), "{file} has `{sign}`");
        }
    }
}
