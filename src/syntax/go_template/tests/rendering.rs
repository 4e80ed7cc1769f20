//! What `render` gives. The tables hold what Go and Helm gave, and `go.rs` and `helm.rs` ask again.

use serde_json::{Value, json};

use crate::syntax::go_template::{Dialect, RenderError, functions, names, render};

pub(super) const DATA: &str = include_str!("data.json");
pub(super) const LANGUAGE: &str = include_str!("language.txt");
pub(super) const SPRIG: &str = include_str!("sprig.txt");
pub(super) const ARGO_CD: Dialect = Dialect::ApplicationSet { missing_key_is_error: false };
pub(super) const STRICT: Dialect = Dialect::ApplicationSet { missing_key_is_error: true };

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Verdict {
    Gives(String),
    Syntax,
    Fails,
    Unsupported,
    TooLarge,
}

impl Verdict {
    /// As a table or the oracle in Go writes it.
    pub(super) fn read(text: &str) -> Self {
        match text {
            "syntax" => Self::Syntax,
            "fails" => Self::Fails,
            _ => Self::Gives(serde_json::from_str(text).unwrap()),
        }
    }

    pub(super) fn of(text: &str, dialect: Dialect) -> Self {
        static PARSED: std::sync::LazyLock<Value> =
            std::sync::LazyLock::new(|| serde_json::from_str(DATA).unwrap());
        Self::on(text, &PARSED, dialect)
    }

    fn on(text: &str, data: &Value, dialect: Dialect) -> Self {
        match render(text, data, dialect) {
            Ok(output) => Self::Gives(output),
            Err(RenderError::Syntax { .. }) => Self::Syntax,
            Err(RenderError::Fails { .. }) => Self::Fails,
            Err(RenderError::Unsupported { .. }) => Self::Unsupported,
            Err(RenderError::TooLarge(_)) => Self::TooLarge,
        }
    }
}

/// Each template with what it gives.
pub(super) fn rows(table: &str) -> impl Iterator<Item = (&str, Verdict)> {
    let rows = table.lines().map(|line| line.split_once("  =>  ").unwrap());
    rows.map(|(text, verdict)| (text, Verdict::read(verdict)))
}

fn gives(text: &str) -> Verdict {
    Verdict::Gives(text.to_owned())
}

#[test]
fn the_tables_hold() {
    let all = rows(LANGUAGE).chain(rows(SPRIG));
    let all = all.map(|(text, expected)| (text, Verdict::of(text, ARGO_CD), expected));
    let wrong = Vec::from_iter(all.filter(|(_, ours, expected)| ours != expected));
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn a_dialect_decides_which_functions_exist() {
    for (text, cluster_api, argo_cd) in [
        ("{{toYaml 1}}", Verdict::Syntax, gives("1")),
        ("{{now}}", Verdict::Syntax, Verdict::Unsupported),
        ("{{env \"HOME\"}}", Verdict::Syntax, Verdict::Syntax),
        ("{{randInt 1 9}}", Verdict::Unsupported, Verdict::Unsupported),
        ("{{if false}}{{randInt 1 9}}{{end}}", gives(""), gives("")),
    ] {
        assert_eq!(Verdict::of(text, Dialect::ClusterApi), cluster_api, "{text}");
        assert_eq!(Verdict::of(text, ARGO_CD), argo_cd, "{text}");
    }
    assert_eq!(Verdict::of("{{.missing}}", STRICT), Verdict::Fails);
    assert_eq!(
        Verdict::of("{{.null}}{{index . \"missing\"}}", STRICT),
        gives("<no value><no value>")
    );
}

#[test]
fn every_function_that_we_run_exists() {
    let names = Vec::from_iter(functions::names());
    assert_eq!(names.len(), std::collections::HashSet::<&&str>::from_iter(&names).len());
    for name in names {
        assert!(names::exists(name, ARGO_CD), "{name}");
    }
}

/// Helm lacks these or has its own, and takes a missing key for null.
#[test]
fn what_helm_cannot_show() {
    for (text, expected) in [
        (r#"{{normalize "-Feature/A_b.c."}}"#, gives("feature-a-b.c")),
        (r#"{{slugify "Feature//A_b.c"}}"#, gives("feature-a-b-c")),
        (r#"{{slugify 8 "one two three"}} {{slugify 2 "one"}}"#, gives("one-two on")),
        (r#"{{slugify 10 false "one two three"}}"#, gives("one-two-th")),
        (r#"{{slugify .n "a"}}"#, Verdict::Fails),
        (r#"{{fromJson "[1]"}} {{fromJson "{"}}"#, gives("[1] <no value>")),
        (r#"{{.missing.a | default 1}} {{hasKey .missing "a"}}"#, gives("1 false")),
        ("{{upper .missing}}", Verdict::Fails),
        (r#"{{fail "no"}}"#, Verdict::Fails),
    ] {
        assert_eq!(Verdict::of(text, ARGO_CD), expected, "{text}");
    }
}

#[test]
fn what_may_differ_is_not_guessed() {
    for text in [
        "{{keys .m}}",
        "{{range values .m}}{{end}}",
        "{{keys .m | first}}",
        r#"{{$l := splitList "," "b,a"}}{{$_ := sortAlpha $l}}{{$l}}"#,
        "{{trunc 2 .u}}",
        r#"{{"\xe9"}}"#,
        r#"{{int "1.5"}}"#,
        r#"{{b64dec "?"}}"#,
        r#"{{printf "%#v" .m}}"#,
        r#"{{regexMatch "\\pL" .s}}"#,
        r#"{{regexMatch "a**" .s}}"#,
        r#"{{semverCompare ">=1.0-0 <2" "1.5.0-rc.1"}}"#,
        r#"{{toYaml (dict "a10" 1 "a9" 1)}}"#,
        r#"{{define "a"}}{{end}}{{define "a"}}{{end}}"#,
    ] {
        assert_eq!(Verdict::of(text, ARGO_CD), Verdict::Unsupported, "{text}");
    }
    let (text, data) = (r#"{{index .values "b"}}"#, json!({"values": {"a": "x"}}));
    assert_eq!(Verdict::on(text, &data, ARGO_CD), Verdict::Unsupported);
    assert_eq!(Verdict::on(text, &data, Dialect::ClusterApi), gives("<no value>"));
}

#[test]
fn work_is_bounded() {
    for text in [
        "{{until 1e9}}",
        "{{range 1000000000}}{{end}}",
        r#"{{repeat 1000000000 "a"}}"#,
        r#"{{repeat 2000000 "a"}}"#,
        r#"{{indent 1000000000 "a"}}"#,
        r#"{{$s := repeat 100000 "a"}}{{replace "a" $s $s}}"#,
        r#"{{$s := repeat 100000 "a"}}{{regexReplaceAll "a" $s $s}}"#,
        r#"{{printf "%9999v" (until 9999)}}"#,
        r#"{{define "a"}}{{template "a"}}{{end}}{{template "a"}}"#,
        r#"{{$s := "a"}}{{range 99}}{{$s = print $s $s}}{{end}}"#,
        "{{$l := list}}{{range 99}}{{$l = list $l $l}}{{end}}",
        "{{$l := list}}{{range 9999}}{{$l = list $l}}{{end}}",
        r#"{{set .m "self" .m}}"#,
        r#"{{$m := .m}}{{range 15000}}{{$m = (set $m "next" dict).next}}{{end}}{{.m}}"#,
    ] {
        assert_eq!(Verdict::of(text, ARGO_CD), Verdict::TooLarge, "{text}");
    }
    let honest = "{{$l := list}}{{range until 500}}{{$l = append $l .}}{{end}}{{len $l}}";
    assert_eq!(Verdict::of(honest, ARGO_CD), gives("500"));
}

#[test]
fn an_error_gives_its_line_and_quotes_no_text_or_data() {
    let message = |text| render(text, &json!({"key": "hunter2"}), ARGO_CD).unwrap_err().to_string();
    assert_eq!(message("\n{{fail .key}}"), "line 2 of the template fails: fail is called");
    for text in [r#"{{template "hunter2"}}"#, "{{semver .key}}", "{{.key.a}}", r#"{{"hunter2}}"#] {
        assert!(!message(text).contains("hunter2"), "{text}");
    }
}
