//! No report, plan or answer shows a secret of a kubeadm configuration.

use super::*;

/// `FLAGS` stands for each block of flags. Each configuration gets a finding in some version.
const CONFIGS: &[&str] = &[
    "FLAGS {oidc-client-secret: hunter2}",
    "FLAGS {brand-new: hunter2, insecure-port: hunter2}",
    "FLAGS {manifest-url-header: 'X-Key: hunter2 {{'}",
    "FLAGS {oidc-client-secret: [hunter2]}",
    "FLAGS {'--oidc-client-secret hunter2': ''}",
    "FLAGS {'oidc-client-secret hunter2=x': ''}",
    "FLAGS {oidc-client-secret: abc,hunter2}",
    "FLAGS {feature-gates: 'Broken --token=hunter2'}",
    "FLAGS {oidc-client-secret: &a hunter2, tls-min-version: *a}",
    "FLAGS '--oidc-client-secret=hunter2'",
    "FLAGS ['--oidc-client-secret=hunter2']",
    "FLAGS [{value: hunter2, name: oidc-client-secret}]",
    "FLAGS [{name: oidc-client-secret, value: 'hunter2 {{'}]",
    "FLAGS [{name: 'token hunter2 {{', value: ''}]",
    "FLAGS [{'token hunter2': x}]",
    "FLAGS [{name: token, value: &a hunter2}, {name: tls-min-version, value: *a}]",
    "{clusterConfiguration: {apiServer: {extraEnvs: [{name: KEY, value: 'hunter2 {{'}]}}}",
    "{clusterConfiguration: {apiServer: {extraEnv: [{name: KEY, value: 'hunter2 {{'}]}}}",
    "{clusterConfiguration: {extraArgs: 'token=x hunter2'}}",
    "{clusterConfiguration: {imageRepository: 'https://ci:hunter2@registry.example.test'}}",
    "{clusterConfiguration: {proxy: {login: 'hunter2 {{'}}}",
    "{joinConfiguration: {discovery: {bootstrapToken: {token: 'hunter2 {{'}}}}",
    "{joinConfiguration: {discovery: {tlsBootstrapToken: &a hunter2_}, nodeRegistration: {name: *a}}}",
    "{initConfiguration: {bootstrapTokens: [{token: 'hunter2 {{'}]}}",
    "{initConfiguration: {preKubeadmCommands: 'login hunter2'}}",
    "{users: [{name: 'ops:hunter2'}, {name: b, password: 'hunter2 {{'}]}",
    "{mounts: [[//files.example.test/a, /a, cifs, 'pass=hunter2 {{']]}",
    "{diskSetup: {filesystems: [{device: /a, filesystem: xfs, extraOpts: ['passphrase=hunter2 {{']}]}}",
    "{format: ignition, ignition: {containerLinuxConfig: {additionalConfig: 'hunter2 {{ v1.region }}'}}}",
];
const BLOCKS: [&str; 2] = [
    "{clusterConfiguration: {apiServer: {extraArgs: FLAGS}}}",
    "{joinConfiguration: {nodeRegistration: {kubeletExtraArgs: FLAGS}}}",
];

fn control_plane(version: &str, name: &str, config: &str) -> String {
    let (group, template) =
        ("infrastructure.cluster.x-k8s.io", "kind: AWSMachineTemplate, name: a");
    let machines = match version {
        "v1beta1" => format!("{{infrastructureRef: {{apiVersion: {group}/v1beta2, {template}}}}}"),
        _ => format!("{{spec: {{infrastructureRef: {{apiGroup: {group}, {template}}}}}}}"),
    };
    format!(
        "---
apiVersion: controlplane.cluster.x-k8s.io/{version}
kind: KubeadmControlPlane
metadata: {{name: {name}}}
spec:
  version: v1.33.4
  machineTemplate: {machines}
  kubeadmConfigSpec: {config}
"
    )
}

fn configs() -> Vec<String> {
    let expand = |config: &&str| match config.strip_prefix("FLAGS ") {
        Some(flags) => BLOCKS.map(|block| block.replace("FLAGS", flags)).to_vec(),
        None => vec![config.to_string()],
    };
    CONFIGS.iter().flat_map(expand).collect()
}

fn manifests(version: &str, configs: &[String]) -> String {
    let numbered = configs.iter().enumerate();
    numbered.map(|(index, config)| control_plane(version, &format!("c{index}"), config)).collect()
}

#[test]
fn no_report_or_plan_shows_a_secret() {
    for version in ["v1beta1", "v1beta2"] {
        let blank = manifests(version, &vec!["{}".to_owned(); configs().len()]);
        let folder = folder_with(&[("blank", &blank), ("secret", &manifests(version, &configs()))]);
        let said = |args: &str| run(binary().current_dir(&folder).args(args.split(' ')), "");
        let checks = ["text", "json", "sarif", "github"].map(|it| format!("check secret -o {it}"));
        let plans = ["text", "json", "markdown"].into_iter().flat_map(|format| {
            ["secret --old=blank", "blank --old=secret"].map(|it| format!("plan {it} -o {format}"))
        });
        for args in checks.into_iter().chain(plans) {
            let output = said(&args).to_string();
            assert!(output.contains("kubeadmConfigSpec"), "{version} {args}: {output}");
            assert!(!output.contains("hunter"), "{version} {args}: {output}");
        }
        let report = said("check secret -o json").json();
        for (result, config) in report["results"].as_array().unwrap().iter().zip(configs()) {
            let is_for_lists = config.contains("Args: [");
            let is_judged = result["findings"] != json!([]);
            assert!(is_judged || is_for_lists != (version == "v1beta2"), "{version}: {config}");
        }
    }
}

#[test]
fn a_report_shows_the_name_of_any_flag_and_the_value_of_a_harmless_one() {
    let flags = "{oidc-client-secret: hunter2, tls-min-version: TLS12, token-auth-file: /etc/a}";
    let input = control_plane("v1beta1", "a", &BLOCKS[0].replace("FLAGS", flags));
    let text = run(binary().arg("check"), &input).stdout;
    for shown in ["oidc-client-secret: ***", "tls-min-version: TLS12", "token-auth-file: /etc/a"] {
        assert!(text.contains(shown), "expected {shown:?} in {text}");
    }
}

#[test]
fn no_answer_of_the_webhook_shows_a_secret() {
    let ns = crate::harness::Cluster::shared().namespace();
    let flags = "[{name: token, value: &a hunter2}, {name: tls-min-version, value: *a}, \
                 {name: feature-gates, value: 'Broken --token=hunter2'}]";
    let manifest = control_plane("v1beta2", "a", &BLOCKS[0].replace("FLAGS", flags));
    let denial = ns.kubectl_with_input(&["create", "-f-"], &manifest);
    assert!(!denial.to_string().contains("hunter"), "{denial}");
    denial.denied_with(&["kubernetes-tls", "kubernetes-feature-gate"]);
}
