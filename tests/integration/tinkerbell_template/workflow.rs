use serde_json::json;

use super::{namespace, template};
use crate::harness::{binary, run};

const WORKFLOW: &str = "name: install
global_timeout: 600
tasks:
  - name: os
    worker: '{{.device_1}}'
    actions:
      - name: write
        image: actions.example.test/write:v1
        timeout: 90
        environment: {TOKEN: hunter2}
";

#[test]
fn a_broken_workflow_is_denied_by_place_and_line_and_never_quoted() {
    let ns = namespace();
    let create = |text: &str| ns.create(&template(json!({"templateOverride": text})));
    for (from, to, expected) in [
        ("- name: os\n    worker", "- worker", "line 4: tasks[0].name must be set"),
        ("    worker: '{{.device_1}}'\n", "", "line 4: tasks[0].worker must be set"),
        ("        timeout", "       timeout", "line 9: must be YAML"),
    ] {
        let denial = create(&WORKFLOW.replace(from, to))
            .denied_with(&["spec.template.spec.templateOverride", expected]);
        assert!(!denial.stderr.contains("hunter2"), "{denial}");
    }
    create(WORKFLOW).admitted();
}

#[test]
fn check_gives_the_line_in_the_users_file() {
    let head = "apiVersion: infrastructure.cluster.x-k8s.io/v1beta1\nkind: TinkerbellMachineTemplate\n\
                metadata: {name: workers}\nspec:\n  template:\n    spec:\n      templateOverride: |\n";
    let broken = WORKFLOW.replace("90", "90s");
    let file = head.to_owned()
        + &String::from_iter(broken.lines().map(|line| format!("        {line}\n")));
    let report = run(binary().args(["check", "--output=json", "-"]), &file).json();
    let finding = &report["results"][0]["findings"][0];
    assert_eq!((&finding["rule"], &finding["line"]), (&json!("workflow-yaml"), &json!(7 + 9)));
}
