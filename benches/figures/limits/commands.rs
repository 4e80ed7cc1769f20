//! Files that are made to cost a command time or memory.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use serde_json::{Value, json};

use super::inputs::{list, nested};
use crate::fleet::node_config;
use crate::harness::{binary, documents, run};

pub(super) struct Trial {
    pub(super) name: &'static str,
    /// A text in the report.
    expected: &'static str,
    args: &'static str,
    /// Fills the folder in which the command runs.
    prepare: Box<dyn Fn(&Path)>,
}

impl Trial {
    fn of_text(
        name: &'static str,
        expected: &'static str,
        args: &'static str,
        text: String,
    ) -> Self {
        let prepare =
            Box::new(move |folder: &Path| fs::write(folder.join("input"), &text).unwrap());
        Self { name, expected, args, prepare }
    }

    /// Gives the cells of its row.
    pub(super) fn run(&self, cap: &str) -> String {
        let folder = tempfile::tempdir().unwrap();
        (self.prepare)(folder.path());
        let mut capped = Command::new("prlimit");
        let started = Instant::now();
        capped.args([cap, "--cpu=20"]).arg(binary().get_program()).args(self.args.split(' '));
        let path = format!("{}:{}", folder.path().display(), env::var("PATH").unwrap());
        let output = run(capped.current_dir(&folder).env("PATH", path), "");
        let took = started.elapsed().as_millis();
        let said = output.stderr + &output.stdout;
        assert!(matches!(output.code, Some(1 | 2)) && said.contains(self.expected), "{said:.999}");
        format!("`{}` | {took} ms", self.expected)
    }
}

pub(super) fn trials() -> Vec<Trial> {
    [manifests(), sheets(), policies(), definitions(), repositories()]
        .into_iter()
        .flatten()
        .collect()
}

fn check(name: &'static str, expected: &'static str, text: String) -> Trial {
    Trial::of_text(name, expected, "check --strict input", text)
}

fn manifests() -> Vec<Trial> {
    let level = |n: usize| format!("a{n}: &a{n} {}\n", list(&format!("*a{}", n - 1), 10));
    let bomb = "a0: &a0 x\n".to_owned() + &String::from_iter((1..=30).map(level));
    let deep = format!("a: {}", nested("[", "", "]", 100_000));
    let sharing = (0..10_000).map(|number| {
        let mut config = node_config(0);
        config["metadata"]["name"] = json!(format!("copy-{number}"));
        format!("{config}\n")
    });
    let mut long = node_config(0);
    long["spec"]["files"] = json!(vec![json!({}); 100_000]);
    vec![
        check("Alias bomb of 10³⁰ values", "aliases may expand to at most", bomb),
        check("100,000 levels", "nested at most 128 deep", deep),
        check("100,000 faulty list items", "more findings", long.to_string()),
        check("10,000 NodeConfigs with one BMC", "bmc-duplicate", sharing.collect()),
        check("65 MiB", "64 MiB", "#".repeat(65 << 20)),
    ]
}

fn sheets() -> Vec<Trial> {
    let import = |name, expected, rows: String| {
        Trial::of_text(name, expected, "import input", format!("hostname,bmc_ip\n{rows}"))
    };
    vec![
        import("Sheet of 9 MiB", "8 MiB", "a".repeat(9 << 20)),
        import("Sheet of a million rows", "50,000 rows", "a,b\n".repeat(1_000_000)),
        import("Sheet of 8 million columns", "1,000 columns", ",".repeat(8_000_000) + "a"),
    ]
}

/// CEL that goes through a list three times over, each inside the other.
fn nested_loops(list: &str) -> String {
    format!("{list}.all(a, {list}.all(b, {list}.all(c, a != b || b != c || true)))")
}

fn policies() -> Vec<Trial> {
    let costly = "too much time or memory";
    let with_expression = |expression: String| rack("/1/spec/validations/0/expression", expression);
    let loops = nested_loops("object.spec.ports");
    let doubling = format!("size(['a']{}) > 0", ".map(a, a + a)".repeat(60));
    let deep = nested("[", "", "]", 2000);
    let pieces = [" ", "\"", "://", "a:@", "/?", "basic ", "token='", "-----BEGIN "];
    let message = pieces.map(|piece| piece.repeat(200_000)).concat();
    let refusal = rack("/1/spec/validations/0", json!({"expression": "false", "message": message}));
    vec![
        check("Policy with 10¹² rounds", costly, with_expression(loops)),
        check("Policy that doubles a string 60 times", costly, with_expression(doubling)),
        check("Policy 2,000 levels deep", "400 operators", with_expression(deep)),
        check("Policy's message with a million openings of secrets", "***", refusal),
    ]
}

fn definitions() -> Vec<Trial> {
    let spec = "/0/spec/versions/0/schema/openAPIV3Schema/properties/spec";
    let rule = format!("{spec}/x-kubernetes-validations/0/rule");
    let row = format!("{spec}/properties/row");
    let loops = nested_loops("self.ports");
    vec![
        check("CRD with 10¹² rounds", "beyond nodegate's limits", rack(&rule, loops)),
        check("CRD of 4 MiB", "3 MiB", rack(&row, json!({"description": "a".repeat(4 << 20)}))),
        check("CRD that refers to itself", "$ref", rack(&row, json!({"allOf": [{"$ref": "#"}]}))),
    ]
}

fn repositories() -> Vec<Trial> {
    vec![
        Trial {
            name: "kustomize that writes without end",
            expected: "wrote over 64 MiB",
            args: "check --strict checkout",
            prepare: Box::new(endless_kustomize),
        },
        Trial {
            name: "Commit of 10²⁰ files",
            expected: "500,000 files",
            args: "plan . --base bomb",
            prepare: Box::new(git_bomb),
        },
    ]
}

/// A CRD, a policy and an object with 10,000 list items. The first two have `value` at `pointer`.
fn rack(pointer: &str, value: impl Into<Value>) -> String {
    let mut all = json!(documents(include_str!("../../../tests/integration/check/racks.yaml")));
    *all.pointer_mut(pointer).unwrap() = value.into();
    let ports = Vec::from_iter((0..10_000).map(|n| json!({"name": format!("eth{n}")})));
    let rack = json!({
        "apiVersion": "example.test/v1", "kind": "Rack", "metadata": {"name": "a"},
        "spec": {"units": 42, "ports": ports},
    });
    all.as_array().unwrap().iter().chain([&rack]).map(|object| format!("{object}\n")).collect()
}

/// The program lies beside the checkout, because nodegate takes none from inside.
fn endless_kustomize(folder: &Path) {
    let checkout = folder.join("checkout");
    fs::create_dir_all(checkout.join(".git")).unwrap();
    fs::write(checkout.join("a.yaml"), node_config(0).to_string()).unwrap();
    fs::write(checkout.join("kustomization.yaml"), "{resources: [a.yaml], namePrefix: a}").unwrap();
    fs::write(folder.join("kustomize"), "#!/bin/sh\nexec yes\n").unwrap();
    fs::set_permissions(folder.join("kustomize"), fs::Permissions::from_mode(0o755)).unwrap();
}

/// Each tree holds the one before it ten times.
fn git_bomb(folder: &Path) {
    let git = |args: &str, input: &str| {
        let mut command = Command::new("git");
        command.current_dir(folder).args(["-c", "user.name=a", "-c", "user.email=a@example.test"]);
        run(command.args(args.split(' ')), input).succeeded().stdout.trim().to_owned()
    };
    git("init", "");
    fs::write(folder.join("a.yaml"), node_config(0).to_string()).unwrap();
    let mut kind = "100644 blob";
    let mut id = git("hash-object -w --stdin", "");
    for _ in 0..20 {
        let entries = String::from_iter((0..10).map(|name| format!("{kind} {id}\t{name}\n")));
        (kind, id) = ("040000 tree", git("mktree", &entries));
    }
    git(&format!("tag bomb {}", git(&format!("commit-tree {id}"), "a")), "");
}
