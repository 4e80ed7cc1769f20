#[cfg(feature = "go-tests")]
mod go;
#[cfg(feature = "chart-tests")]
mod helm;
#[cfg(any(feature = "go-tests", feature = "chart-tests"))]
mod random;
mod rendering;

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
    // The sample's maps stand for structs that have more fields.
    for text in ["{{.A}}", "{{len .A}}", "{{range .A}}{{end}}", "{{toJson .A}}"] {
        assert_eq!(run(text), Err(EvaluationError::Unknown), "{text}");
    }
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
