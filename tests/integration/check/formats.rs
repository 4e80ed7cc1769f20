use super::*;

const ODD_NAME: &str = "a b,100%.yaml";

fn report(format: &str) -> Output {
    let bad = config("a", "one") + "  deletionPolicy: Keep # a comment\n";
    in_folder(&[(ODD_NAME, &bad)], &["check", ".", "--output", format])
}

#[test]
fn json_keeps_its_shape() {
    let mut report = report("json").json();
    let result = &mut report["results"][0];
    assert!(result["file"].take().as_str().unwrap().ends_with(ODD_NAME));
    assert!(result["findings"][0]["message"].take().as_str().unwrap().contains("Retain"));
    let finding = json!({
        "rule": "deletion-policy", "severity": "error", "confidence": "certain",
        "field": "spec.deletionPolicy", "message": null, "line": 11, "column": 19,
    });
    let result = json!({
        "file": null, "kind": "NodeConfig", "namespace": "default", "name": "a",
        "allowed": false, "findings": [finding],
    });
    assert_eq!(report, json!({"results": [result], "errors": [], "skipped": 0}));
}

#[test]
fn text_underlines_the_value_and_is_plain_in_a_pipe() {
    let text = report("text").stdout;
    let excerpt = "11 |   deletionPolicy: Keep\n   |                   ^^^^\n";
    assert!(text.starts_with("error[deletion-policy]: spec.deletionPolicy: "), "{text}");
    assert!(text.contains(":11:19 (NodeConfig default/a)\n") && text.contains(excerpt), "{text}");
}

#[test]
fn sarif_has_a_rule_and_a_relative_uri_for_each_result() {
    let log = report("sarif").json();
    let (driver, result) = (&log["runs"][0]["tool"]["driver"], &log["runs"][0]["results"][0]);
    assert_eq!(log["version"], "2.1.0");
    assert_eq!([&result["ruleId"], &driver["rules"][0]["id"]], ["deletion-policy"; 2]);
    let place = json!({
        "artifactLocation": {"uri": "a%20b%2C100%25.yaml"},
        "region": {"startLine": 11, "startColumn": 19},
    });
    assert_eq!(result["locations"][0]["physicalLocation"], place);
}

#[test]
fn github_annotations_are_escaped() {
    let text = report("github").stdout;
    let start = "::error file=a b%2C100%25.yaml,line=11,col=19,title=deletion-policy::NodeConfig";
    assert!(text.starts_with(start), "{text}");
}

#[test]
fn users_text_stays_text_and_long_values_are_clipped() {
    let bad = config(r#""a\e[2J\n::error::forged\u202e""#, &"no such".repeat(1000));
    for format in ["text", "github"] {
        let mut command = binary();
        let text =
            run(command.args(["check", "-o", format]).env("CLICOLOR_FORCE", "1"), &bad).stdout;
        assert!(text.contains("bmc-address") && text.len() < 3000, "{text}");
        for harm in ["\x1b[2J", "\n::error::forged", "\u{202e}"] {
            assert!(!text.contains(harm), "{text:?}");
        }
    }
}

#[test]
fn no_color_beats_a_request_for_colour() {
    let mut command = binary();
    command.arg("check").env("CLICOLOR_FORCE", "1").env("NO_COLOR", "1");
    let text = run(&mut command, &config("a", "no such")).stdout;
    assert!(text.starts_with("error[bmc-address]") && !text.contains('\x1b'), "{text:?}");
}
