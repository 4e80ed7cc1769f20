use serde_json::json;

use super::{Error, EvaluationError, evaluate, parse};

const VALID: &[&str] = &[
    "a }} { {{-3}} {{- /* c */ -}} {{\"}}\"}} {{`\n`}} {{'\\''}} {{1.5}}",
    "{{f a (g .A).B | h | $.C}}{{.A |}}",
    "{{$x := 1}}{{$x = nil}}{{range $i, $v := .}}{{if $i}}{{break}}{{end}}{{else}}{{$v}}{{end}}",
    "{{if .A}}{{else if .B}}{{else}}{{end}}{{with .A}}{{else with .B}}{{end}}",
    "{{define \"a\"}}{{end}}{{template \"a\"}}{{block \"b\" .}}{{$}}{{end}}",
    "{{\n.A\n-}}",
];

/// Go refuses each. The gotmpl crate accepts several.
const INVALID: &[&str] = &[
    "{{.A",
    "{{}}",
    "{{{.A}}}",
    "{{.OS-Distro}}",
    "{{end}}",
    "{{if .A}}",
    "{{$x}}",
    "{{ '{{' }}",
    "{{ /* c */ }}",
    "{{/* c */ }}",
    "{{define",
    "{{\"\\d\"}}",
    "{{if .A}}{{$x := 1}}{{end}}{{$x}}",
    "{{if .A}}{{else}}{{else}}{{end}}",
    "{{range .A}}{{else if .B}}{{end}}",
    "{{range .A}}{{else}}{{break}}{{end}}",
    "{{(.A}}",
    "{{.A)}}",
    "{{.A | 1}}",
];

fn run(text: &str) -> Result<String, EvaluationError> {
    let data = json!({"A": {"B": "b"}, "List": ["x", "y"], "Empty": "", "None": []});
    evaluate(&parse(text).unwrap(), &data, |_, _| None).map(|output| output.text)
}

#[test]
fn syntax() {
    for text in VALID {
        assert!(parse(text).is_ok(), "{text}");
    }
    for text in INVALID {
        assert!(matches!(parse(text), Err(Error::Syntax { .. })), "{text}");
    }
    assert!(matches!(parse("a\n{{/*\n*/}}\n{{if .A}}\n"), Err(Error::Syntax { line: 4, .. })));
}

#[test]
fn evaluation() {
    for (text, expected) in [
        ("a {{- .A.B -}} \n c", "abc"),
        ("{{range $i, $v := .List}}{{if $i}}, {{end}}{{$v}}{{.}}{{end}}", "xx, yy"),
        ("{{with .Empty}}no{{else with .A}}{{.B}}{{$.A.B}}{{end}}", "bb"),
        ("{{$x := 1}}{{if true}}{{$x = 2}}{{end}}{{$x}}{{1 | index .List}}", "2y"),
        ("{{if $a := 0}}a{{else if $b := 0}}b{{else if 1}}{{$a}}{{$b}}{{else}}d{{end}}", "00"),
        ("{{if 0}}a{{else if 0}}b{{else}}c{{end}}{{range .None}}d{{else}}e{{end}}", "ce"),
        ("{{slice \"v1.30\" 1}}", "1.30"),
    ] {
        assert_eq!(run(text).as_deref(), Ok(expected), "{text}");
    }
    assert_eq!(run("{{.Missing}}"), Err(EvaluationError::Unknown));
    assert_eq!(run("{{unknown 1}}"), Err(EvaluationError::Unknown));
}

#[test]
fn depth_steps_and_output_are_bounded() {
    let nested =
        |depth, body: &str| "{{range $.List}}".repeat(depth) + body + &"{{end}}".repeat(depth);
    assert_eq!(run(&nested(3, "x")).unwrap().len(), 8);
    assert_eq!(run(&nested(40, "")), Err(EvaluationError::Runaway));
    assert_eq!(run(&nested(9, &"x".repeat(1000))), Err(EvaluationError::Runaway));
    assert_eq!(
        run(&("{{$a := 1}}".repeat(5000) + &"{{$a}}".repeat(5000))),
        Err(EvaluationError::Runaway)
    );
    let variables = String::from_iter((0..201).map(|n| format!("{{{{$a{n} := 1}}}}")));
    let brackets = format!("{{{{{}}}}}", "(".repeat(100_000));
    for text in [nested(1000, ""), brackets, variables, " ".repeat((1 << 20) + 1)] {
        assert!(matches!(parse(&text), Err(Error::TooLarge(_))));
    }
}

#[cfg(feature = "go-tests")]
#[test]
fn go_gives_the_same_verdicts() {
    use std::io::{Seek, Write};

    const ACTIONS: &[&str] = &[
        "{{end}}",
        "{{end}}",
        "{{else}}",
        "{{if .A}}",
        "{{range $i, $x := .}}",
        "{{with $x := 1}}",
        "{{else if .A}}",
        "{{else with .A}}",
        "{{break}}",
        "{{$x}}",
        "{{block \"b\" .}}",
        "{{define \"d\"}}",
        "{{/* c */}}",
        "}}",
        "\n",
    ];
    const PARTS: &[&str] = &[
        " ", " ", " ", " ", " ", "\n", ".A", ".B", ".", "$", "$x", "f", "é", "|", "(", ")", ":=",
        "=", ",", "1", "-", "+", "0", "e", "1.5", "\"s\"", "\"", "\\", "'", "'c'", "`", "nil",
        "true", "if", "range", "template", "end", "else", "/*", "*/", "{", "}", ":", "#", "_",
    ];
    let mut random = fastrand::Rng::with_seed(5);
    let mut generate = || {
        let piece = |random: &mut fastrand::Rng| match random.bool() {
            true => ACTIONS[random.usize(..ACTIONS.len())].to_owned(),
            false => {
                let parts = (0..random.u8(1..6)).map(|_| PARTS[random.usize(..PARTS.len())]);
                format!("{{{{{}}}}}", String::from_iter(parts))
            }
        };
        String::from_iter((0..random.u8(1..4)).map(|_| piece(&mut random)))
    };
    let fixed = VALID.iter().chain(INVALID).map(|text| (*text).to_owned());
    let cases: Vec<String> = fixed.chain((0..200_000).map(|_| generate())).collect();

    let mut input = tempfile::tempfile().unwrap();
    write!(input, "{}", String::from_iter(cases.iter().map(|case| format!("{}\n", json!(case)))))
        .unwrap();
    input.rewind().unwrap();
    let go = std::env::var("NODEGATE_TEST_GO")
        .expect("install Go, and set NODEGATE_TEST_GO to its `go`");
    let oracle = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/oracles/go_template.go");
    let output = std::process::Command::new(go)
        .args(["run", oracle])
        .env("CGO_ENABLED", "0")
        .stdin(input)
        .output()
        .unwrap();
    let verdicts = String::from_utf8(output.stdout).unwrap();
    assert_eq!(
        verdicts.lines().count(),
        cases.len(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );

    let (mut accepted, mut unchecked, mut disagreements) = (0, 0, Vec::new());
    for (case, verdict) in cases.iter().zip(verdicts.lines()) {
        match parse(case) {
            Err(Error::NotChecked) => unchecked += 1,
            ours if ours.is_ok() != (verdict == "true") => {
                disagreements.push((case.len(), case, verdict))
            }
            ours => accepted += usize::from(ours.is_ok()),
        }
    }
    disagreements.sort_unstable();
    println!("{accepted} accepted, {unchecked} not checked, {} disagreements", disagreements.len());
    assert!(disagreements.is_empty(), "{:?}", &disagreements[..disagreements.len().min(40)]);
    assert!(accepted > 10_000 && unchecked < 10_000);
}
