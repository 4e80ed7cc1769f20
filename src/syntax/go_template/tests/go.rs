//! The parser, the language and the builtins, held against Go's own.

use std::io::{Seek, Write};

use serde_json::json;

use super::random::{Comparison, Grammar, assert_agreement, expand};
use super::rendering::{ARGO_CD, DATA, LANGUAGE, STRICT, Verdict, rows};
use super::{INVALID, VALID};
use crate::syntax::go_template::{Error, parse};

/// Gives a line for each case.
fn ask_go(cases: &[String], arguments: &[&str]) -> String {
    let mut input = tempfile::tempfile().unwrap();
    write!(input, "{}", String::from_iter(cases.iter().map(|case| format!("{}\n", json!(case)))))
        .unwrap();
    input.rewind().unwrap();
    let go = std::env::var("NODEGATE_TEST_GO")
        .expect("install Go, and set NODEGATE_TEST_GO to its `go`");
    let oracle = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/oracles/go_template.go");
    let output = std::process::Command::new(go)
        .args(["run", oracle])
        .args(arguments)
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

    verdicts
}

#[test]
fn go_gives_the_same_verdicts() {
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

    let verdicts = ask_go(&cases, &[]);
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

const GRAMMAR: Grammar = &[
    (
        "any",
        "$.s ; $.e ; $.u ; $.n ; $.z ; $.f ; $.big ; $.small ; $.t ; $.no ; $.null ; $.missing",
    ),
    (
        "any",
        r#"$.l ; $.none ; $.mixed ; $.m ; $.empty ; . ; .c ; $x ; $x.d ; 0 ; 2 ; -7 ; 3.0 ; "a" ; nil"#,
    ),
    ("any", "(and ‹any› ‹any›) ; (or ‹any› ‹any›) ; (not ‹any›) ; (‹any› | or ‹any›) ; (‹any›).c"),
    ("any", "(eq ‹any› ‹any›) ; (‹Order› ‹any› ‹any›) ; (len ‹any›) ; (index ‹any› ‹any›)"),
    ("any", r#"(index $.m "c" ‹any›) ; (‹Print› ‹any› ‹any›) ; (printf "%‹Flags›‹Verb›" ‹any›)"#),
    ("any", r#"(printf "%‹Verb›|%‹Verb›" ‹any› ‹any›) ; (‹any› | printf "%‹Flags›‹Verb›" ‹any›)"#),
    ("Order", "ne ; lt ; le ; gt ; ge"),
    ("Print", "print ; println ; html ; js ; urlquery"),
    ("Flags", " ; 6 ; -6 ; 06 ; + ; .1 ; +08.2 ; [1]"),
    ("Verb", "v ; v ; s ; s ; d ; q ; f ; e ; g ; t ; x ; X ; o ; b ; c ; T ; %"),
    ("Node", "{{‹any›}} ; {{‹any›}} ; {{$x = ‹any›}} ; {{$x := ‹any›}}"),
    ("Node", "({{if ‹any›}}‹Node›{{else}}‹Node›{{end}}) ; ({{with $x := ‹any›}}‹Node›{{end}})"),
    (
        "Node",
        r#"({{range $x := ‹any›}}‹Node›‹Jump›{{else}}‹Node›{{end}}) ; ({{template "t" ‹any›}})"#,
    ),
    (
        "Node",
        "({{range $i, $x := $.mixed}}{{$i}}‹Jump›‹Node›{{end}}) ; ({{range $.m}}‹Node›{{end}})",
    ),
    ("Jump", " ; {{if ‹any›}}{{break}}{{end}} ; {{if ‹any›}}{{continue}}{{end}}"),
];

#[test]
fn go_gives_the_same_output() {
    let mut random = fastrand::Rng::with_seed(24);
    let form = r#"{{define "t"}}{{$}}{{end}}{{$x := .m.c}}‹Node›{{$x}}"#;
    let generated = (0..20_000).map(|round| expand(form, GRAMMAR, 1 + round % 3, &mut random));
    let cases = Vec::from_iter(rows(LANGUAGE).map(|(text, _)| text.to_owned()).chain(generated));
    for (dialect, option) in [(ARGO_CD, "missingkey=default"), (STRICT, "missingkey=error")] {
        let verdicts = ask_go(&cases, &[DATA, option]);
        let all = cases.iter().zip(verdicts.lines()).map(|(text, theirs)| Comparison {
            text,
            ours: Verdict::of(text, dialect),
            theirs: Verdict::read(theirs),
        });
        assert_agreement(all.collect(), cases.len());
    }
}
