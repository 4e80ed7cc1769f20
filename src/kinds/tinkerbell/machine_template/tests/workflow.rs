use serde_json::json;

use super::{template, without_fleet};

const GOOD: &str = r#"name: install
global_timeout: 600
tasks:
  - name: os
    worker: "{{.device_1}}"
    actions:
      - name: write
        image: quay.example.test/actions/write:v1
        timeout: 90
        environment:
          TOKEN: hunter2
          DISK: {{ formatPartition (index .Hardware.Disks 0) 2 }}
"#;

/// Each finding for [`GOOD`] with `from` replaced by `to`, as `deny|warn RULE LINE`.
#[track_caller]
fn edited(from: &str, to: &str) -> Vec<String> {
    assert!(GOOD.contains(from));
    let case = without_fleet(template(json!({"templateOverride": GOOD.replacen(from, to, 1)})));
    assert!(!case.messages().contains("hunter2"));
    let line = |finding: &crate::policy::Finding| {
        assert_eq!(finding.field.to_string(), "spec.template.spec.templateOverride");
        let verb = if finding.is_error() { "deny" } else { "warn" };
        format!("{verb} {} {}", finding.rule.name, finding.line.unwrap())
    };
    case.verdict().findings.iter().map(line).collect()
}

#[test]
fn reads_as_leniently_as_tinkerbell() {
    for (from, to) in [
        ("hunter2", "0600"),
        ("hunter2", "~"),
        ("name: install\n", "# one\n\t# two\nname: install\n"),
        ("hunter2", "'{{ `{{ ds.meta_data.hostname }}` }}'"),
        ("hunter2", "{{ .hardware.metadata.name | upper | quote }}"),
        ("hunter2", "{{ range .Hardware.Interfaces }}{{ .DHCP.MAC }}{{ end }}"),
        ("hunter2", "\"two\n        lines\""),
        ("timeout: 90", "timeout: 0x10"),
        ("timeout: 90", "timeout: 1.5\n        command: [a,\n      b]"),
        ("timeout: 90", "<<: {timeout: 90, image: ''}"),
        ("    actions:\n", "    actions:\n      - null\n"),
        ("name: os", &format!("name: {}", "n".repeat(199))),
        ("quay.example.test/actions/write:v1", "Quay.example.test:5000/a/b:V1"),
        ("2 }}\n", "2 }}\n---\n[not: read"),
        (
            "{{ formatPartition (index .Hardware.Disks 0) 2 }}\n",
            "|\n            no final line break",
        ),
    ] {
        assert_eq!(edited(from, to), [""; 0], "{to}");
    }
}

#[test]
fn finds_each_fault_on_its_line() {
    for (from, to, expected) in [
        ("hunter2", "hunter2 # {{ end }}", "deny workflow-template-syntax 11"),
        ("hunter2", "{{ hunter2 }}", "deny workflow-foreign-variable 11"),
        ("hunter2", "{{ hunter2.x | quote }}", "deny workflow-foreign-variable 11"),
        ("hunter2", "{{ hunter2 1 }}", "warn workflow-function 11"),
        ("hunter2", "{{ now }}", "warn workflow-function 11"),
        ("hunter2", "{{ $.device_2 }}", "deny workflow-data 11"),
        ("hunter2", "{{ if false }}{{ .device_2 }}{{ end }}", "warn workflow-data 11"),
        ("hunter2", "{{ if 1 }}{{ else if .device_2 }}{{ end }}", "warn workflow-data 11"),
        ("hunter2", &format!("[{{{{ `{}` }}}}]", "x".repeat(5000)), "deny workflow-yaml 11"),
        ("hunter2", r#"{{ $_ := set . "disk" "a" }}{{ .disk }}"#, "warn workflow-data 11"),
        ("hunter2", "{{ or 1 .device_2 }}", "warn workflow-data 11"),
        ("hunter2", "{{ .Hardware.BMCRef }}", "warn workflow-hardware-field 11"),
        ("hunter2", "{{ index .Hardware.Disks 1 }}", "warn workflow-disk-count 11"),
        ("        timeout", "       timeout", "deny workflow-yaml 9"),
        ("timeout: 90", "{{/*\n\n*/}}timeout: '90'", "deny workflow-yaml 11"),
        ("timeout: 90", "timeout: 90\n        command: ls", "deny workflow-yaml 10"),
        ("hunter2", "[hunter2]", "deny workflow-yaml 11"),
        ("hunter2", "éééééééééééééééééééé\n          A: []", "deny workflow-yaml 12"),
        ("    worker", "\tworker", "deny workflow-yaml 5"),
        ("DISK:", "TOKEN:", "deny workflow-yaml 12"),
        (GOOD, "- hunter2", "deny workflow-yaml 1"),
        ("name: install", "name: ''", "deny workflow-structure 1"),
        ("name: os", &format!("name: {}", "n".repeat(200)), "deny workflow-structure 4"),
        ("\"{{.device_1}}\"", "", "deny workflow-structure 4"),
        (
            "2 }}\n",
            "2 }}\n      - {name: write, image: a, timeout: 1}",
            "deny workflow-structure 13",
        ),
        ("quay.example.test/actions/write:v1", "''", "deny workflow-action-image 8"),
        ("actions/write:v1", "Actions/write:v1", "deny workflow-action-image 8"),
        ("write:v1", "write v1", "deny workflow-action-image 8"),
        ("quay.example.test/actions/write:v1", "'write:'", "deny workflow-action-image 8"),
        ("write:v1", "write:$TAG", "deny workflow-action-image 8"),
        (
            "quay.example.test/actions/write:v1",
            "{{ index .Hardware.Disks 0 }}",
            "warn workflow-action-image 8",
        ),
        ("timeout: 90", "timeout: {{ if true }}90s{{ end }}", "warn workflow-yaml 9"),
        ("timeout: 90", "timeout: 601", "warn workflow-timeout 9"),
        ("global_timeout: 600", "global_timeout: 0", "warn workflow-timeout 2"),
        ("\"{{.device_1}}\"", "hunter2", "warn workflow-fixed-worker 5"),
        ("environment:", "hunter2:", "warn workflow-unknown-key 10"),
    ] {
        assert_eq!(edited(from, to), [expected], "{to}");
    }
}

#[test]
fn a_blank_workflow_has_no_tasks() {
    assert!(edited(GOOD, "# to do\n").contains(&"deny workflow-structure 1".to_owned()));
}

#[test]
fn what_is_past_a_limit_is_reported_as_unchecked() {
    let levels = (1..30)
        .map(|n| format!("  l{n}: &l{n} {{<<: [{}]}}\n", format!("*l{},", n - 1).repeat(50)));
    let bomb =
        format!("id: ~\nversion: ~\n<<:\n  l0: &l0 {{}}\n{}  <<: *l7\n", String::from_iter(levels));
    let nested = |open: &str, close: &str, depth| open.repeat(depth) + &close.repeat(depth);
    for text in [
        GOOD.replace("name: install\n", &bomb),
        nested("[", "]", 100),
        nested("{{if 1}}", "{{end}}", 100),
        nested("{{range $.Hardware.Disks}}", "{{end}}", 20),
        "#".repeat(257 << 10),
    ] {
        without_fleet(template(json!({"templateOverride": text})))
            .finds(&["warn template-limit spec.template.spec.templateOverride"]);
    }
}

#[test]
fn loops_that_are_long_only_on_a_host_with_many_disks_pass() {
    let loops = "{{range $.Hardware.Disks}}".repeat(4) + "x" + &"{{end}}".repeat(4);
    assert_eq!(edited("hunter2", &loops), [""; 0]);
}

#[test]
fn a_branch_for_each_host_is_past_no_limit() {
    let branch =
        |n| format!(r#"{{{{else if eq .device_1 "{n}"}}}}{{{{$ip = {n}}}}}{{{{$a := 1}}}}"#);
    let branches = String::from_iter((0..1000).map(branch));
    let chain =
        |last| format!("{{{{$ip := 0}}}}{{{{if 0}}}}{branches}{{{{else}}}}{last}{{{{end}}}}");
    assert_eq!(edited("hunter2", &chain("x")), [""; 0]);
    assert_eq!(edited("hunter2", &chain("[x]")), ["warn workflow-yaml 11"]);
}

#[test]
fn no_text_causes_a_panic() {
    let mut random = fastrand::Rng::with_seed(7);
    let alphabet: Vec<char> = "{}{}-: \n\t\"'`|&*<!%[],.$é\u{85}\0\\".chars().collect();
    for _ in 0..1500 {
        let mut text: Vec<char> = GOOD.chars().collect();
        for _ in 0..random.u8(1..5) {
            text.insert(random.usize(..text.len()), alphabet[random.usize(..alphabet.len())]);
        }
        let case = without_fleet(template(json!({"templateOverride": String::from_iter(text)})));
        assert!(!case.messages().contains("hunter2"));
    }
}
