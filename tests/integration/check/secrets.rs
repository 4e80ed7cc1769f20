use super::*;

const SECRET: &str = "hunter2";

#[test]
fn no_report_shows_a_secret() {
    let specs = [
        "{bmc: {address: no such, username: u, password: hunter2}}",
        "{bmc: {password: hunter2}}",
        "{bmc: {password: hunter2, credentialsName: both}}",
        "{bmc: {pasword: hunter2}}",
        "{bmc: {password:hunter2}}",
        "{bmc: {password=hunter2}}",
        "{bmc: {password: [hunter2]}}",
        "{bmc: {password: &p hunter2, bootMode: *p}}",
        "{bmc: {credentialsName: hunter2!}}",
        "{bmc: 'admin:hunter2'}",
        "{bmc: {address: 'ipmi://admin:hunter2@bmc.example.test'}}",
        "{bmc: {address: 'admin:hunter2@bmc.example.test'}}",
        "{image: {url: 'nfs://example.test/a?token=hunter2'}}",
        "{image: {url: 'nfs://example.test/a?for=me@example.test&token=hunter2'}}",
        "{users: [{passwd: hunter2}, hunter2, {name: a, sshAuthorizedKeys: [hunter2]}]}",
        "{files: [{content: hunter2, encoding: base64}]}",
        "{templating: Jinja, cloudInitCommands: ['join hunter2 {{']}",
        "\n  deletionPolicy: Keep # was hunter2",
        "\n  files:\n  - content: |\n      hunter2\n    encoding: base64",
        "{bmc: {credentialsName: hunter2, username: u}}",
        "{bmc: {credentialsName: Hunter2!, password: p}}",
        "{bmc: {password: abc,hunter2}}",
        "{bmc: {password: abc,hunter}}",
        "{bmc: {password: abc,hunter2=x,hunter$}}",
        "{users: [{hunter2, passwd: a}, {name: a, passwdFrom: hunter2}]}",
        "\n  cloudInitCommands:\n  - echo hunter2: done",
        "\n  files:\n  - content: |\n      a: b\n    hunter: x\n    hunter 2: y",
        "\n  files:\n  - content: |\n    hunter: x",
        "\n  files:\n  - content: |\n      a: b\n\n  # c\n  hunter: x\n  hunters: y",
        "\n  files:\n  - content: |\n      a: b\nhunter: x",
        "\n  files:\n  - content: |\nhunter: x",
        "\n  cloudInitCommands:\n  - |\n    cat <<E\n  hunter: x",
        "{bmc: {password: p, vendor: dell}, colour: red}",
        "{bmc: {password: hunter2, address: [",
    ];
    let head = "apiVersion: bootstrap.tmax.io/v1alpha1\nkind: NodeConfig\nmetadata: {name: a}";
    let mut input: String =
        specs.iter().map(|spec| format!("---\n{head}\nspec: {spec}\n")).collect();
    let mut exported = example("node-config/bad.yaml").remove(0);
    exported["spec"]["bmc"]["password"] = json!(SECRET);
    exported["metadata"]["annotations"] =
        json!({"kubectl.kubernetes.io/last-applied-configuration": exported.to_string()});
    input += &format!("---\n{exported}\n");

    for format in ["text", "json", "sarif", "github"] {
        let output = run(binary().args(["check", "--output", format]), &input);
        assert_eq!(output.code, Some(2), "{output}");
        assert!(!output.to_string().to_lowercase().contains("hunter"), "{output}");
    }
    let text = run(binary().arg("check"), &input).stdout;
    for shown in [
        "34 denied",
        "spec.bmc[***]",
        "spec.bmc.vendor",
        "spec.colour",
        "… address: no such …",
        "… passwd: ***",
        "ipmi://***@bmc",
    ] {
        assert!(text.contains(shown), "expected {shown:?} in {text}");
    }
}

#[test]
fn no_denial_shows_a_secret() {
    let ns = crate::harness::Cluster::shared().namespace();
    ns.kubectl(&["create", "role", "r", "--verb=*", "--resource=nodeconfigs"]).succeeded();
    ns.kubectl(&["create", "rolebinding", "r", "--role=r", "--user=eve"]).succeeded();
    let manifest = "\
apiVersion: bootstrap.tmax.io/v1alpha1
kind: NodeConfig
metadata: {name: a}
spec:
  bmc: {credentialsName: hunter2, password: abc,hunter2: x}
  files:
  - content: |
      a: b
    hunter: x
";
    let denial = ns.kubectl_with_input(&["create", "--as=eve", "-f-"], manifest);
    assert!(!denial.stderr.contains("hunter"), "{denial}");
    denial.denied_with(&["caller-access", "spec.bmc[***]", "spec.files[0][***]"]);
}
