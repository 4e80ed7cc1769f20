//! Sprig's functions, held against the Sprig in Helm.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::random::{Comparison, Grammar, assert_agreement, expand};
use super::rendering::{ARGO_CD, DATA, SPRIG, Verdict, rows};

const GRAMMAR: Grammar = &[
    (
        "any",
        ".null ; .n ; .f ; .s ; .l ; .m ; .t ; 1 ; (default ‹any› ‹any›) ; (coalesce ‹any› ‹any›)",
    ),
    (
        "any",
        "(‹text›) ; (‹number›) ; (‹list›) ; (‹map›) ; (‹bool›) ; (‹Pick› ‹list›) ; (get ‹map› ‹key›)",
    ),
    (
        "any",
        "(ternary ‹any› ‹any› ‹bool›) ; (dig ‹key› ‹key› ‹any› ‹map›) ; (mustFromJson (toJson ‹any›))",
    ),
    ("Pick", "first ; last"),
    (
        "text",
        r#".s ; .e ; .u ; .lines ; .version ; "l" ; "." ; " a b " ; "/a/../b.c/" ; "12" ; "aBC_De" ; "no""#,
    ),
    (
        "text",
        "(‹Change› ‹text›) ; (‹Change› ‹text›) ; (‹Show› ‹any›) ; (‹Show› ‹any›) ; (‹Trim› ‹text› ‹text›)",
    ),
    (
        "text",
        "(‹Size› ‹int› ‹text›) ; (substr ‹int› ‹int› ‹text›) ; (replace ‹text› ‹text› ‹text›)",
    ),
    ("text", r#"(join ‹text› ‹list›) ; (seq ‹int› ‹int› ‹int›) ; (regexFind "‹Regex›" ‹text›)"#),
    ("text", r#"(regexReplaceAll "‹Regex›‹Regex›" ‹text› "<$1${0}>")"#),
    (
        "Change",
        "trim ; upper ; lower ; title ; untitle ; nospace ; initials ; snakecase ; kebabcase ; camelcase",
    ),
    ("Change", "base ; dir ; clean ; ext ; b64enc ; adler32sum ; regexQuoteMeta"),
    (
        "Show",
        "toString ; quote ; squote ; cat ; toJson ; toPrettyJson ; toRawJson ; toYaml ; kindOf ; typeOf",
    ),
    ("Trim", "trimAll ; trimPrefix ; trimSuffix"),
    ("Size", "trunc ; abbrev ; repeat ; indent ; nindent"),
    (
        "Regex",
        r"l ; . ; \\d+ ; \\w* ; \\s? ; [^a-l] ; [\\W.-] ; ^ ; $ ; \\b ; | ; l{2} ; { ; .*? ; (‹Regex›‹Regex›) ; (l|o)+ ; (?i)h",
    ),
    ("int", "0 ; 1 ; 2 ; 5 ; -1 ; (int ‹number›) ; (len ‹list›) ; (atoi ‹text›)"),
    (
        "number",
        r#".n ; .f ; .z ; .small ; 7 ; -2 ; 0.1 ; "12" ; (‹Sum› ‹number› ‹number›) ; (‹Sum› ‹number› ‹any›)"#,
    ),
    ("number", "(‹Convert› ‹any›) ; (round ‹number› ‹int›)"),
    ("Sum", "add ; sub ; mul ; div ; mod ; max ; min ; addf ; subf ; mulf ; divf ; maxf ; minf"),
    ("Convert", "int ; int64 ; float64 ; floor ; ceil ; add1 ; add1f ; toDecimal"),
    (
        "list",
        ".l ; .none ; .mixed ; (list ‹any› ‹any›) ; (‹Reshape› ‹list›) ; (‹Reshape› ‹list›) ; (‹Add› ‹list› ‹any›)",
    ),
    (
        "list",
        "(concat ‹list› ‹list›) ; (slice ‹list› ‹int›) ; (chunk ‹int› ‹list›) ; (splitList ‹text› ‹text›)",
    ),
    (
        "list",
        "(untilStep ‹int› ‹int› ‹int›) ; (sortAlpha (keys ‹map›)) ; (pluck ‹key› ‹map› ‹map›)",
    ),
    (
        "list",
        r#"(regexSplit "‹Regex›" ‹text› ‹int›) ; (regexFindAll "‹Regex›‹Regex›" ‹text› ‹int›)"#,
    ),
    ("Reshape", "rest ; initial ; reverse ; compact ; uniq ; sortAlpha ; toStrings ; deepCopy"),
    ("Add", "append ; prepend ; without"),
    (
        "map",
        ".m ; .other ; .empty ; (dict ‹key› ‹any› ‹key› ‹any›) ; (set ‹map› ‹key› ‹any›) ; (‹Keep› ‹map› ‹key›)",
    ),
    (
        "map",
        "(merge ‹map› ‹map›) ; (mergeOverwrite ‹map› ‹map›) ; (deepCopy ‹map›) ; (splitn ‹text› ‹int› ‹text›)",
    ),
    ("Keep", "pick ; omit ; unset"),
    ("key", r#""a" ; "b" ; "c" ; "d""#),
    (
        "bool",
        ".t ; .no ; (empty ‹any›) ; (has ‹any› ‹list›) ; (hasKey ‹map› ‹key›) ; (deepEqual ‹any› ‹any›)",
    ),
    ("bool", "(contains ‹text› ‹text›) ; (eq ‹any› ‹any›)"),
    (
        "Constraint",
        "‹Operator›‹Bound› ; ‹Operator›‹Bound› ; ‹Operator› ‹Bound›, ‹Operator›‹Bound› ; ‹Bound› - ‹Bound›",
    ),
    ("Constraint", "‹Operator›‹Bound› ‹Operator›‹Bound› ; ‹Operator›‹Bound› || ‹Bound›"),
    ("Operator", " ; = ; != ; > ; < ; >= ; <= ; => ; ~ ; ~> ; ^"),
    ("Bound", "‹Version› ; ‹Version› ; ‹Digit›.x ; ‹Digit›.‹Digit›.* ; *"),
    ("Version", "‹Digit›‹Suffix› ; v‹Digit›.‹Digit›‹Suffix› ; ‹Digit›.‹Digit›.‹Digit›‹Suffix›"),
    ("Digit", "0 ; 1 ; 2"),
    ("Suffix", " ;  ;  ;  ; -0 ; -rc.1 ; +b"),
];

const FORMS: [&str; 7] = [
    "{{‹text›}}",
    "{{‹number›}}",
    "{{toJson ‹list›}}",
    "{{‹map›}}{{.m}}",
    "{{toYaml ‹any›}}",
    "{{‹bool›}}",
    r#"{{semverCompare "‹Constraint›" "‹Version›"}}"#,
];

fn helm(folder: &Path, arguments: &[String]) -> Output {
    let helm = std::env::var("NODEGATE_TEST_HELM")
        .expect("install Helm, and set NODEGATE_TEST_HELM to it");
    Command::new(helm).args(arguments).current_dir(folder).output().unwrap()
}

/// A chart that gives a line for each case, which has its own copy of the data.
fn write_chart(folder: &Path, cases: &[&str]) {
    let lines = cases.iter().enumerate().map(|(at, text)| {
        let result = format!(r#"{{{{include "case-{at}" (mustFromJson $data) | b64enc}}}}"#);
        format!("{{{{define \"case-{at}\"}}}}{text}{{{{end}}}}\nr{at}: \"{result}\"")
    });
    let text = format!(
        "{{{{$data := `{DATA}`}}}}apiVersion: v1\nkind: Results\nmetadata: {{name: a}}{}\n",
        String::from_iter(lines)
    );
    fs::create_dir_all(folder.join("templates")).unwrap();
    fs::write(folder.join("Chart.yaml"), "{apiVersion: v2, name: oracle, version: 1.0.0}").unwrap();
    fs::write(folder.join("templates/results.yaml"), text).unwrap();
}

/// For cases that should all succeed, since one failure ends the run.
fn outputs(cases: &[&str]) -> Vec<Verdict> {
    let folder = tempfile::tempdir().unwrap();
    write_chart(folder.path(), cases);
    let output = helm(folder.path(), &["template".to_owned(), ".".to_owned()]);
    if !output.status.success() {
        let error = String::from_utf8_lossy(&output.stderr);
        let failed = error
            .split("case-")
            .nth(1)
            .and_then(|rest| rest.split('"').next()?.parse::<usize>().ok());
        panic!("{:?}: {error}", failed.map(|at| cases[at]));
    }
    let text = String::from_utf8(output.stdout).unwrap();
    let results = text.lines().filter(|line| line.starts_with('r'));
    let bytes = results.map(|line| STANDARD.decode(line.split('"').nth(1).unwrap()).unwrap());
    bytes.map(|bytes| Verdict::Gives(String::from_utf8_lossy(&bytes).into_owned())).collect()
}

/// For cases that should all fail. Only `helm lint` renders many charts in one process.
fn failures(cases: &[&str]) -> Vec<Verdict> {
    let folder = tempfile::tempdir().unwrap();
    let mut arguments = vec!["lint".to_owned()];
    for (at, text) in cases.iter().enumerate() {
        write_chart(&folder.path().join(at.to_string()), &[text]);
        arguments.push(at.to_string());
    }
    let report = helm(folder.path(), &arguments).stdout;
    let verdict = |section: &str| match section.contains("error calling include") {
        true => Verdict::Fails,
        false => Verdict::Gives("something".to_owned()),
    };
    String::from_utf8_lossy(&report).split("==> Linting").skip(1).map(verdict).collect()
}

#[test]
fn helm_gives_the_same_output() {
    let mut random = fastrand::Rng::with_seed(24);
    let rounds = (0..7000).zip(FORMS.iter().cycle());
    let generated = rounds.map(|(round, form)| expand(form, GRAMMAR, 1 + round % 3, &mut random));
    let cases = Vec::from_iter(rows(SPRIG).map(|(text, _)| text.to_owned()).chain(generated));
    let ours = |text: &str| Verdict::of(text, ARGO_CD);
    let those = |wanted: fn(Verdict) -> bool| {
        Vec::from_iter(cases.iter().map(String::as_str).filter(|text| wanted(ours(text))))
    };
    let giving = those(|verdict| matches!(verdict, Verdict::Gives(_)));
    let failing = those(|verdict| verdict == Verdict::Fails);
    let theirs = [outputs(&giving), failures(&failing)].concat();
    assert_eq!(theirs.len(), giving.len() + failing.len());
    let all = giving.into_iter().chain(failing).zip(theirs);
    let all = all.map(|(text, theirs)| Comparison { text, ours: ours(text), theirs });
    assert_agreement(all.collect(), cases.len());
}
