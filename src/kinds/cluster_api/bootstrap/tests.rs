mod checks;
mod denials;
#[cfg(feature = "kubeadm-tests")]
mod oracle;

use serde_json::{Value, json};

use crate::engine::examples::nested;
use crate::kinds::cluster_api::tests::findings;

/// The verdicts and rules that a control plane gets with `value` at `path` of its configuration.
fn rules(version: &str, path: &str, value: Value) -> Vec<String> {
    let edits = json!({
        "KubeadmControlPlane spec": {"version": version, "kubeadmConfigSpec": nested(path, value)},
        "MachineDeployment spec.template.spec.version": version,
        "Metal3MachineTemplate spec.template.spec.image.url": "https://images.example.test/ubuntu.qcow2",
    });
    findings(&edits).iter().map(|line| line.rsplit_once(' ').unwrap().0.to_owned()).collect()
}

#[test]
fn flags_and_gates_are_judged_by_their_release() {
    for (flag, value, minor, expected) in [
        ("container-runtime", "remote", 26, ""),
        ("container-runtime", "remote", 27, "deny kubernetes-flag"),
        ("container_runtime", "remote", 40, "deny kubernetes-flag"),
        ("maxPods", "9", 33, "deny kubernetes-flag"),
        ("brand-new", "1", 33, "warn kubernetes-flag"),
        ("brand-new", "1", 40, ""),
        ("feature-gates", "SidecarContainers=true", 25, "warn kubernetes-feature-gate"),
        ("feature-gates", "SidecarContainers=false", 32, ""),
        ("feature-gates", "BrandNew=true,${MORE}", 40, ""),
        ("feature-gates", "SidecarContainers", 32, "deny kubernetes-feature-gate"),
        ("cloud-provider", "aws", 26, ""),
        ("cloud-provider", "aws", 27, "deny kubernetes-cloud-provider"),
        ("node-labels", "a=b, c=d", 33, "deny kubernetes-flag-value"),
        ("node-labels", "a={{ v1.region }},node.kubernetes.io/pool=b", 33, ""),
        ("node-labels", "a={{ v1.region }},kubernetes.io/role=b", 33, "deny kubelet-label"),
        ("image-gc-high-threshold", "80", 33, "deny kubernetes-flag-combination"),
        ("image-gc-high-threshold", "81", 33, ""),
    ] {
        let found = rules(
            &format!("v1.{minor}.0"),
            "joinConfiguration.nodeRegistration.kubeletExtraArgs",
            json!({flag: value}),
        );
        assert_eq!(found.join(", "), expected, "{flag}={value} on 1.{minor}");
    }
}

#[test]
fn text_is_read_as_cluster_api_and_jinja_will() {
    for (content, command, expected) in [
        ("echo ${#disks[@]}", "true", "deny jinja-syntax"),
        ("{% raw %}echo ${#disks[@]}{% endraw %}", "true", ""),
        ("{{ ds.meta_data[\"local-hostname\"] }}", "true", ""),
        ("", "echo {{ ds.meta_data[\"local-hostname\"] }}", "deny jinja-syntax"),
        ("{{ ds.meta_data.local-hostname }}", "true", "deny jinja-syntax"),
        ("{{ ansible_host }}", "true", "warn bootstrap-variable"),
        ("  banner\nend", "true", "deny bootstrap-yaml"),
        ("  all\n  indented", "true", ""),
        ("", "source /etc/profile", "warn bootstrap-command-bash"),
        ("", "/opt/run", "warn bootstrap-command-permissions"),
        ("", "sh /opt/run", ""),
    ] {
        let config = json!({"files": [{"path": "/opt/run", "content": content}], "preKubeadmCommands": [command]});
        let found = findings(&json!({"KubeadmControlPlane spec.kubeadmConfigSpec": config}));
        assert_eq!(
            Vec::from_iter(found.iter().map(|line| line.rsplit_once(' ').unwrap().0)).join(", "),
            expected,
            "{content} {command}"
        );
    }
}

#[test]
fn a_released_name_waives_each_of_its_rules_and_a_narrow_one_only_its_own() {
    let waiving = |name: &str| {
        let cluster =
            json!({"controlPlaneEndpoint": "https://a", "apiServer": {"certSANs": ["a_b"]}});
        let found = findings(&json!({
            "KubeadmControlPlane metadata.annotations": {"nodegate.io/waive": name},
            "KubeadmControlPlane spec.kubeadmConfigSpec.clusterConfiguration": cluster,
        }));
        found.iter().filter(|line| line.starts_with("deny")).count()
    };
    assert_eq!(["", "kubeadm-endpoint", "kubeadm-setting"].map(waiving), [2, 1, 0]);
}

#[test]
fn workers_are_compared_with_their_clusters_first_machine() {
    let external = json!({"cloud-provider": "external"});
    let node = json!({"nodeRegistration": {"kubeletExtraArgs": external}});
    let config = json!({"initConfiguration": node, "joinConfiguration": node});
    let field = "spec.template.spec.joinConfiguration.nodeRegistration.kubeletExtraArgs";
    let mut edits = json!({"KubeadmControlPlane spec.kubeadmConfigSpec": config});
    assert_eq!(findings(&edits), [format!("warn kubelet-uneven {field}")]);
    edits[format!("KubeadmConfigTemplate {field}")] = external;
    assert_eq!(findings(&edits), [""; 0]);
}

#[test]
fn a_metadata_key_is_not_missed_if_the_template_may_add_it() {
    let name = "spec.template.spec.joinConfiguration.nodeRegistration.name";
    let mut edits = json!({format!("KubeadmConfigTemplate {name}"): "{{ ds.meta_data.rack }}"});
    assert_eq!(findings(&edits), [format!("warn bootstrap-variable {name}")]);
    edits["Metal3MachineTemplate spec.template.spec.metaData"] = json!({"name": "own"});
    assert!(!findings(&edits).concat().contains("bootstrap-variable"));
}
