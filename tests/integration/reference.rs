//! The commands that describe nodegate itself, and the files that are generated from them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::harness::{cli, project_path, run};

#[test]
fn the_generated_files_are_current() {
    let contents = |dir: &Path| {
        let files = fs::read_dir(dir).unwrap().map(Result::unwrap);
        BTreeMap::from_iter(files.map(|file| (file.file_name(), fs::read(file.path()).unwrap())))
    };
    for (command, folder) in [("schema", "schemas"), ("rules", "docs/rules")] {
        let fresh = tempfile::tempdir().unwrap();
        cli(&[command, "--dir", fresh.path().to_str().unwrap()]).succeeded();
        assert!(contents(&project_path(folder)) == contents(fresh.path()), "run `make generate`");
    }
}

#[test]
fn rules_are_listed_and_explained() {
    let listed = cli(&["rules", "--output=json"]).succeeded().json();
    let rule = listed["rules"].as_array().unwrap().iter().find(|r| r["name"] == "bmc-duplicate");
    let facts = ["severity", "kinds", "waivable", "configurable"].map(|key| &rule.unwrap()[key]);
    assert_eq!(
        json!(facts),
        json!([
            "error",
            ["NodeConfig", "BareMetalHost", "Hardware", "Machine.bmc.tinkerbell.org"],
            false,
            true
        ])
    );
    assert!(cli(&["rules"]).succeeded().stdout.contains("\n  bmc-duplicate "));

    let text = cli(&["rules", "boot-mode"]).succeeded().stdout;
    for part in ["denies, unless waived", "bootMode: BIOS", "[boot-mode]", "bootMode: legacy"] {
        assert!(text.contains(part), "{part:?} is not in {text}");
    }
    cli(&["rules", "bmc-adress"]).failed_with(&["did you mean bmc-address?"]);
}

#[test]
fn a_schema_marks_unknown_fields() {
    let schema = cli(&["schema", "nodeconfig"]).succeeded().json();
    let bmc = &schema["properties"]["spec"]["properties"]["bmc"];
    assert_eq!(bmc["additionalProperties"], false);
    assert_eq!(bmc["properties"]["address"]["type"], json!(["string", "null"]));
    cli(&["schema", "Pod"]).failed_with(&["NodeConfig"]);
}

#[test]
fn bash_completes_rule_names() {
    let script = cli(&["completions", "bash"]).succeeded().stdout;
    let press_tab = r#"COMP_WORDS=(nodegate rules bmc-dup) COMP_CWORD=2
                       _nodegate nodegate bmc-dup rules; echo "${COMPREPLY[@]}""#;
    let output = run(&mut Command::new("bash"), &format!("{script}\n{press_tab}"));
    assert_eq!(output.stdout, "bmc-duplicate\n", "{output}");
}
