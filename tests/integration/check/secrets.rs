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
        assert!(!output.to_string().contains(SECRET), "{output}");
    }
    let text = run(binary().arg("check"), &input).stdout;
    for shown in ["20 denied", "… address: no such …", "… passwd: ***", "ipmi://***@bmc"] {
        assert!(text.contains(shown), "expected {shown:?} in {text}");
    }
}
