//! Files mean to nodegate what they mean to the real kubectl.

use serde_json::Value;

use crate::harness::{Cluster, Output, binary, run};

const HEAD: &str =
    "apiVersion: bootstrap.tmax.io/v1alpha1\nkind: NodeConfig\nmetadata: {name: a}\n";

/// Each is tried as a value and as a key.
const SCALARS: &str = "y Y yes Yes YES yEs n NO on On oN off OFF true True tRue nULL 0 -0 +1 0644 \
    -0644 0o644 0O17 08 09.5 0x1F 0X1f -0x1f 0x 0xg 0b101 -0b11 0b2 1_000 1__0 _1 1_ 0_8 22.04 20.10 \
    1.0 1. .5 -.5 .5_0 ._5 . 1e3 1E-3 1e 12e03 1e999 1234567.5 0.00001 +inf -nan inf NaN 1:30 1.2.3 \
    00:11:22:33:44:55 2001-01-01 2001-12-14T21:59:43Z 9223372036854775807 -9223372036854775808 = \
    1,000 '0644' \"on\" a#b é";

const STRUCTURES: [&str; 20] = [
    "[9223372036854775808, 1e19, 123456789012345678901234567890]",
    "{a: 1, a: 2, b: {c: 1}, b: {d: 1}}",
    "[&a {p: 1, q: 1}, {<<: *a, p: 2}, {p: 2, <<: *a}, {'<<': *a}]",
    "[&a {p: 1}, &b {p: 2, q: 2}, {<<: [*a, *b]}, {<<: {r: 1}}]",
    "[&a 1, &a 2, *a, &k key, {*k : 1}]",
    "[!!str 1, !!int '0x10', !!float 1, !!bool 'yes', !!binary aGk=, !custom 1, ! 1]",
    "!!set {a: 'b'}#c",
    "[!!timestamp 2001-01-01]",
    "[a:b, a: b, -, http://example.test/x, cat -]",
    "|\n  a\n\n    b\n\n",
    "|+\n  a\n\n",
    ">-\n  a\n  b\n\n    c\n",
    "|2\n    a\n  ---\n  \tb\n",
    "|\r\n  a\r\n  b\r",
    "a\n  b\n\n  c # comment",
    "\"a\\tb\\x41\\u00e9\\e\\\n  c\nd\"",
    "'it''s\n  folded'",
    "[\n1,\n2,\n]",
    "\t1\t# comment\n...",
    "\n  ? a\n  : - b\n    - - c",
];

fn kubectl(text: &str) -> Output {
    Cluster::shared().kubectl_with_input(&["annotate", "--local", "-f-", "-ojson", "a=b"], text)
}

fn nodegate(text: &str) -> Output {
    run(binary().args(["default", "--output", "json", "-"]), text)
}

#[test]
fn values_are_the_same_as_kubectls() {
    let scalars = SCALARS.split(' ').map(|scalar| format!("\n  {scalar}: {scalar}"));
    let samples: Vec<_> = scalars.chain(STRUCTURES.map(str::to_owned)).collect();
    let documents: Vec<_> =
        samples.iter().map(|sample| format!("{HEAD}sample: {sample}")).collect();
    let text = format!("{}\n---\n{HEAD}sample: |\n  no line end", documents.join("\n---\n"));

    let theirs = kubectl(&text).succeeded().stdout;
    let theirs = serde_json::Deserializer::from_str(&theirs).into_iter::<Value>();
    let theirs: Vec<_> = theirs.map(Result::unwrap).collect();
    let ours = nodegate(&text);
    let items = ours.json()["items"].as_array().unwrap().clone();

    assert_eq!([items.len(), theirs.len()], [samples.len() + 1; 2], "{}", ours.stderr);
    // kubectl prints a large float without an exponent, which reads back as an integer.
    let read = |object: &Value| match object["sample"].as_array() {
        Some(items) if items.iter().all(Value::is_number) => {
            items.iter().map(Value::as_f64).collect()
        }
        _ => object["sample"].clone(),
    };
    for (index, (ours, theirs)) in items.iter().zip(&theirs).enumerate() {
        assert_eq!(read(ours), read(theirs), "{:?}", samples.get(index));
    }
}

#[test]
fn what_kubectl_refuses_is_unreadable() {
    for (text, cause) in [
        (format!("%YAML 1.1\n---\n{HEAD}"), "directives"),
        (format!("--- !!map\n{HEAD}"), "only a comment"),
        (format!("{HEAD}a: .inf"), "finite"),
        (format!("{HEAD}a: {{~: 1}}"), "must be a string"),
        (format!("{HEAD}a: \u{1}"), "control characters"),
        (format!("{HEAD}a: &a 1\n---\n{HEAD}a: *a"), "anchor"),
        (format!("{HEAD}a: {{{{ .Values.a }}}}"), "Helm"),
    ] {
        kubectl(&text).failed_with(&["error parsing"]);
        assert_eq!(nodegate(&text).failed_with(&[cause]).code, Some(2), "{text}");
    }
}
