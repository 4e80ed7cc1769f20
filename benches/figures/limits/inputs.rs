//! Inputs that are made to cost time or memory.

use std::io::{self, Read};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::read::GzEncoder;
use serde_json::{Value, json};

use crate::fleet::{node_config, review, template};

/// The answer that a review must get.
#[derive(Clone, Copy, Debug)]
pub(super) struct Expected {
    /// A verdict or an HTTP status.
    pub outcome: &'static str,
    /// A text in the answer.
    pub text: &'static str,
}

pub(super) const ADMITTED: Expected = Expected { outcome: "admitted", text: "" };

fn denied(text: &'static str) -> Expected {
    Expected { outcome: "denied", text }
}

fn too_large(text: &'static str) -> Expected {
    Expected { outcome: "413", text }
}

pub(super) struct CostlyReview {
    pub name: &'static str,
    /// How many to send at once.
    pub copies: usize,
    pub expected: Expected,
    pub body: String,
}

impl CostlyReview {
    fn times(self, copies: usize) -> Self {
        Self { copies, ..self }
    }
}

fn one(name: &'static str, expected: Expected, body: String) -> CostlyReview {
    CostlyReview { name, copies: 1, expected, body }
}

/// What leaves a review just within 8 MiB.
const ROOM: usize = (8 << 20) - 4096;
const SERVER: usize = 1 << 23;

pub(super) fn reviews() -> Vec<CostlyReview> {
    [bombs(), deep_nesting(), large_bodies()].into_iter().flatten().collect()
}

fn bombs() -> Vec<CostlyReview> {
    // Its actions share one name, which is found before the limit is reached.
    let aliases = workflow(&workflow_of_aliases());
    vec![
        one("Gzip bomb of 512 MiB", ADMITTED, gzip_bomb(512)),
        one("Gzip bomb of 5 GiB", denied("user-data-size"), gzip_bomb(5 << 10)).times(8),
        one("Alias bomb in a workflow", denied("workflow-structure"), aliases),
    ]
}

fn deep_nesting() -> Vec<CostlyReview> {
    let lists = nested("[", "", "]", 100_000);
    let conditions = nested("{{if 1}}", "", "{{end}}", 50_000);
    let loops = nested("{{range $.Hardware.Disks}}", "x", "{{end}}", 20);
    let recursion = r#"{{define "a"}}{{template "a"}}{{template "a"}}{{end}}{{template "a"}}"#;
    let jinja = |text| config(json!({"templating": "Jinja", "cloudInitCommands": [text]}));
    let jinja_loops = nested("{% for a in range(10**9) %}", "", "{% endfor %}", 1000);
    let parentheses = format!("{{{{ {} }}}}", nested("(", "1", ")", 100_000));
    vec![
        one("JSON 100,000 levels deep", denied("nesting-depth"), with_files(&lists)),
        one("Workflow 100,000 levels deep", ADMITTED, workflow(&lists)),
        one("Go template 50,000 levels deep", ADMITTED, workflow(&conditions)),
        one("Go template of 26²⁰ rounds", ADMITTED, workflow(&loops)),
        one("Go template that calls itself", ADMITTED, workflow(recursion)),
        one("Jinja with 1,000 nested loops", denied("jinja-syntax"), jinja(jinja_loops)),
        one("Jinja 100,000 levels deep", denied("jinja-syntax"), jinja(parentheses)),
    ]
}

fn large_bodies() -> Vec<CostlyReview> {
    let files = |item: &str, length| with_files(&list(item, length));
    let too_many = too_large("JSON keys and values");
    let text = config(json!({"files": [{"path": "/opt/data", "content": "x".repeat(ROOM)}]}));
    let chains = files(&format!("[{}]", nested(r#"{"":"#, "0", "}", 50)), 2400);
    let cut_short = denied("more findings are not shown");
    vec![
        one("100,000 faulty list items", cut_short, files("{}", 100_000)),
        one("120,000 faulty list items", denied("more findings"), files("{}", 120_000)).times(4),
        one("8 MiB of text", denied("user-data-size"), text).times(32),
        one("8 MiB of numbers", too_many, files("0", ROOM / 2)).times(32),
        one("8 MiB of tiny objects", too_many, files(r#"{"":0}"#, ROOM / 7)).times(32),
        one("As many tiny objects as are read", denied("field-type"), chains).times(16),
        one("9 MiB", too_large("at most 8 MiB"), " ".repeat(9 << 20)),
    ]
}

pub(super) fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    open.repeat(depth) + inner + &close.repeat(depth)
}

pub(super) fn list(item: &str, length: usize) -> String {
    format!("[{}]", vec![item; length].join(","))
}

fn config(spec: Value) -> String {
    let mut config = node_config(SERVER);
    json_patch::merge(&mut config["spec"], &spec);
    review(&config)
}

/// Takes JSON as text, since a tree of it would cost the sender what it is meant to cost nodegate.
fn with_files(files: &str) -> String {
    config(json!({"files": "FILES"})).replace(r#""FILES""#, files)
}

fn gzip_bomb(mebibytes: usize) -> String {
    let mut member = Vec::new();
    let zeros = io::repeat(0).take(1 << 20);
    GzEncoder::new(zeros, Compression::best()).read_to_end(&mut member).unwrap();
    let content = BASE64_STANDARD.encode(member.repeat(mebibytes));
    config(json!({"files": [{"path": "/opt/data", "encoding": "gzip+base64", "content": content}]}))
}

fn workflow(text: &str) -> String {
    let mut template = template(0);
    template["spec"]["template"]["spec"]["templateOverride"] = json!(text);
    review(&template)
}

/// A thousand tasks of a thousand actions with a thousand volumes each.
fn workflow_of_aliases() -> String {
    let [volumes, actions, tasks] = ["*v", "*a", "*t"].map(|alias| list(alias, 1000));
    format!(
        "v: &v /dev:/dev\n\
         a: &a {{name: a, image: actions.example.test/a:v1, timeout: 9, volumes: {volumes}}}\n\
         t: &t {{name: t, worker: '{{{{.device_1}}}}', actions: {actions}}}\n\
         name: bomb\nglobal_timeout: 600\ntasks: {tasks}\n"
    )
}
