//! For each denial, an input that is certain to fail beside a like one that works.

use serde_json::{Value, json};

use crate::engine::examples::nested;
use crate::engine::testing::{Case, merged, summary};
use crate::kinds::cluster_api::tests::findings;

const API_SERVER: &str = "clusterConfiguration.apiServer.extraArgs";
const CONTROLLERS: &str = "clusterConfiguration.controllerManager.extraArgs";
const KUBELET: &str = "joinConfiguration.nodeRegistration.kubeletExtraArgs";

fn control_plane(minor: u64, config: Value) -> Value {
    let template = json!({"apiVersion": "infrastructure.cluster.x-k8s.io/v1beta1", "kind": "AWSMachineTemplate", "name": "a"});
    json!({
        "apiVersion": "controlplane.cluster.x-k8s.io/v1beta1",
        "kind": "KubeadmControlPlane",
        "metadata": {"name": "a", "namespace": "lab"},
        "spec": {
            "version": format!("v1.{minor}.0"),
            "machineTemplate": {"infrastructureRef": template},
            "kubeadmConfigSpec": config,
        },
    })
}

fn as_v1beta2(mut object: Value) -> Value {
    let template = json!({"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "AWSMachineTemplate", "name": "a"});
    object["apiVersion"] = json!("controlplane.cluster.x-k8s.io/v1beta2");
    object["spec"]["machineTemplate"] = json!({"spec": {"infrastructureRef": template}});
    object
}

/// Each finding as `deny|warn RULE`.
fn verdicts(lines: &[String]) -> String {
    Vec::from_iter(lines.iter().map(|line| line.rsplit_once(' ').unwrap().0)).join(", ")
}

fn judged(case: Case) -> String {
    verdicts(&summary(&case.verdict()))
}

fn created(config: Value) -> String {
    judged(Case::create(control_plane(33, config)))
}

fn updated(config: Value) -> String {
    judged(Case::update(control_plane(33, json!({})), control_plane(33, config)))
}

/// What `check` says of the example's workers with this in their configuration.
fn for_workers(config: Value) -> String {
    verdicts(&findings(&json!({"KubeadmConfigTemplate spec.template.spec": config})))
}

/// Tries the flags as v1beta1's map and as v1beta2's list.
#[track_caller]
fn flags_get(expected: &str, minor: u64, block: &str, flags: Value) {
    let list =
        flags.as_object().unwrap().iter().map(|(name, it)| json!({"name": name, "value": it}));
    let newer = as_v1beta2(control_plane(minor, nested(block, list.collect())));
    for object in [control_plane(minor, nested(block, flags.clone())), newer] {
        assert_eq!(judged(Case::create(object.clone())), expected, "{object}");
    }
}

#[test]
fn an_unmounted_file_is_denied_only_if_the_program_reads_it() {
    let (deny, file) = ("deny kubeadm-volume", "/etc/kubernetes/a");
    let cloud = |provider| json!({"cloud-provider": provider, "cloud-config": file});
    flags_get("", 34, CONTROLLERS, cloud("external"));
    flags_get("", 34, CONTROLLERS, json!({"cloud-config": file}));
    flags_get(deny, 26, CONTROLLERS, cloud("aws"));
    let with_plugin = merged(cloud("external"), json!({"external-cloud-volume-plugin": "azure"}));
    flags_get(deny, 28, CONTROLLERS, with_plugin);
    flags_get(deny, 32, API_SERVER, cloud("external"));

    let webhook = json!({"audit-webhook-config-file": file});
    flags_get("", 33, API_SERVER, webhook.clone());
    let audited = merged(webhook, json!({"audit-policy-file": "/etc/kubernetes/pki/policy.crt"}));
    flags_get(deny, 33, API_SERVER, audited);
    flags_get("", 25, API_SERVER, json!({"tracing-config-file": file}));
    flags_get(deny, 27, API_SERVER, json!({"tracing-config-file": file}));
    let oidc = json!({"oidc-issuer-url": "https://id.example.test", "oidc-client-id": "a"});
    flags_get("", 25, API_SERVER, json!({"oidc-ca-file": file}));
    flags_get(deny, 25, API_SERVER, merged(oidc, json!({"oidc-ca-file": file})));
}

#[test]
fn volumes_are_read_as_kubeadm_and_the_kubelet_read_them() {
    let with = |cluster: Value| {
        let flags = json!({"apiServer": {"extraArgs": {"token-auth-file": "/etc/a/tokens"}}});
        let files = json!([{"path": "/etc/a/tokens", "content": "a"}]);
        created(json!({"clusterConfiguration": merged(flags, cluster), "files": files}))
    };
    let mounted = |volumes: &[(&str, &str)]| {
        let volume = |(name, at): &(&str, &str)| json!({"name": name, "hostPath": "/etc/a", "mountPath": at});
        with(nested("apiServer.extraVolumes", volumes.iter().map(volume).collect()))
    };
    assert_eq!(mounted(&[("a", "/etc/b")]), "deny kubeadm-volume");
    assert_eq!(mounted(&[("a", "etc/a")]), "");
    assert_eq!(mounted(&[("a", "/etc/a"), ("b", "/etc/a")]), "deny kubeadm-volume-entry");
    assert_eq!(mounted(&[("a", "/etc/a"), ("b", "/etc/a/")]), "warn kubeadm-volume-entry");
    let etcd = json!({"caFile": "/etc/b/ca", "certFile": "/etc/a/cert", "keyFile": "/etc/a/key"});
    assert_eq!(with(nested("etcd.external", etcd)), "");
}

#[test]
fn an_encryption_key_is_decoded_as_go_decodes_it() {
    let with = |key: &str| {
        let path = "/etc/kubernetes/pki/keys.yaml";
        let content =
            json!({"resources": [{"providers": [{"aescbc": {"keys": [{"secret": key}]}}]}]});
        let files = json!({"files": [{"path": path, "content": content.to_string()}]});
        created(merged(files, nested(API_SERVER, json!({"encryption-provider-config": path}))))
    };
    assert_eq!(with("aaaaaaaaaaaa\naaaaaaaaaa=="), "");
    assert_eq!(with("aaaaaaaaaa=="), "deny kubeadm-file");
}

#[test]
fn a_kubelet_gets_its_flags_through_systemd() {
    let (value, label) = ("deny kubernetes-flag-value", "deny kubelet-label");
    for (flag, written, expected) in [
        ("max-pods", "110 --v=2", ""),
        ("max-pods", "\"110\"", ""),
        ("max-pods", "0x80", ""),
        ("max-pods", "110 pods", value),
        ("max-pods", "\"many\"", value),
        ("feature-gates", "\"SidecarContainers=true\"", ""),
        ("node-labels", "gpu", ""),
        ("node-labels", "a=\"b\",c=d", ""),
        ("node-labels", "${LABELS:-a=b,c=d}", ""),
        ("node-labels", "a={{ v1.region | replace(v1.platform, v1.distro, 1) }}", ""),
        ("node-labels", "\"node-role.kubernetes.io/gpu\"", label),
        ("node-labels", "a=b/c", label),
        ("register-with-taints", "a:NoSchedule-", ""),
        ("register-with-taints", "a=b", "deny kubelet-taint"),
        ("cgroup-driver", "Systemd", "warn kubernetes-flag-value"),
        ("cpu-manager-policy", "Static", value),
        ("node-labels=a", "b", "warn kubernetes-flag"),
        ("--v", "2", "deny kubernetes-flag"),
    ] {
        flags_get(expected, 33, KUBELET, json!({flag: written}));
    }
    let unused = json!({"memory-manager-policy": "static", "feature-gates": "MemoryManager=false"});
    flags_get("warn kubernetes-flag-value", 30, KUBELET, unused);
    flags_get("warn kubernetes-cloud-provider", 29, KUBELET, json!({"cloud-provider": "azure"}));
    flags_get(
        "deny kubernetes-cloud-provider",
        29,
        CONTROLLERS,
        json!({"cloud-provider": "azure"}),
    );
    flags_get("deny kubernetes-cloud-provider", 30, KUBELET, json!({"cloud-provider": "azure"}));
}

#[test]
fn one_image_threshold_is_denied_only_against_a_known_default() {
    let high = nested(KUBELET, json!({"image-gc-high-threshold": "70"}));
    assert_eq!(for_workers(high.clone()), "deny kubernetes-flag-combination");
    let edits = json!({
        "KubeadmConfigTemplate spec.template.spec": high,
        "KubeadmControlPlane spec.kubeadmConfigSpec.preKubeadmCommands": ["publish imageGCLowThresholdPercent=60"],
    });
    assert_eq!(verdicts(&findings(&edits)), "warn kubernetes-flag-combination");
}

#[test]
fn a_release_is_certain_to_lack_only_what_it_has_dropped() {
    let gates = |gates: &str| json!({"feature-gates": gates});
    let (deny, warn) = ("deny kubernetes-feature-gate", "warn kubernetes-feature-gate");
    flags_get("warn kubernetes-flag", 31, API_SERVER, json!({"enable-logs-handler": "false"}));
    flags_get(warn, 31, API_SERVER, gates("OrderedNamespaceDeletion=true"));
    flags_get("", 26, CONTROLLERS, gates("IPv6DualStack=true"));
    flags_get(deny, 27, CONTROLLERS, gates("IPv6DualStack=true"));
    let locked = gates("SidecarContainers=false");
    flags_get(deny, 34, API_SERVER, locked.clone());
    flags_get(warn, 34, API_SERVER, merged(locked, json!({"emulated-version": "1.32"})));
}

#[test]
fn flags_conflict_only_where_both_take_effect() {
    let (deny, warn) = ("deny kubernetes-flag-combination", "warn kubernetes-flag-combination");
    let suites = json!({"tls-cipher-suites": "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384"});
    flags_get("deny kubernetes-tls", 33, API_SERVER, suites.clone());
    flags_get("", 33, API_SERVER, merged(suites, json!({"disable-http2-serving": "true"})));

    flags_get("", 33, API_SERVER, json!({"oidc-issuer-url": "${ISSUER:=}"}));
    let issuer = |url| json!({"oidc-issuer-url": url, "oidc-client-id": "a"});
    flags_get("", 33, API_SERVER, issuer("HTTPS://id.example.test"));
    flags_get("deny kubernetes-flag-value", 33, API_SERVER, issuer("http://id.example.test"));

    let masks = json!({"node-cidr-mask-size": "24", "node-cidr-mask-size-ipv4": "24"});
    let allocating = merged(masks.clone(), json!({"allocate-node-cidrs": "true"}));
    flags_get(warn, 33, CONTROLLERS, masks);
    flags_get(deny, 33, CONTROLLERS, allocating.clone());
    flags_get("", 33, CONTROLLERS, merged(allocating, json!({"controllers": "*,-nodeipam"})));
}

#[test]
fn what_only_kubeadm_init_refuses_does_not_stop_a_running_cluster() {
    let first_kubelet = "initConfiguration.nodeRegistration.kubeletExtraArgs";
    for (path, value, rule) in [
        (first_kubelet, json!({"container-runtime": "remote"}), "kubernetes-flag"),
        (
            "clusterConfiguration.featureGates",
            json!({"EtcdLearnerMode": true}),
            "kubernetes-feature-gate",
        ),
        ("clusterConfiguration.apiServer.certSANs", json!(["a_b"]), "kubeadm-certificate-name"),
        ("clusterConfiguration.dns.imageRepository", json!("a.example.test/"), "kubeadm-registry"),
    ] {
        assert_eq!(created(nested(path, value.clone())), format!("deny {rule}"));
        assert_eq!(updated(nested(path, value)), format!("warn {rule}"));
    }
    let joining = nested(KUBELET, json!({"container-runtime": "remote"}));
    assert_eq!(updated(joining), "deny kubernetes-flag");
}

#[test]
fn a_setting_that_a_command_or_a_patch_may_replace_is_not_denied() {
    let flag = nested(API_SERVER, json!({"cloud-provider": "external"}));
    let with = |more: Value| created(merged(flag.clone(), more));
    let running = |command: &str| with(json!({"preKubeadmCommands": [command]}));
    let (deny, warn) = ("deny kubernetes-flag", "warn kubernetes-flag");
    assert_eq!(running("sed -i /cloud-provider/d /run/kubeadm/kubeadm.yaml"), warn);
    assert_eq!(running("if [ -f /run/kubeadm/kubeadm.yaml ]; then sed -i s/a/b/ /a; fi"), deny);
    assert_eq!(running("envsubst < /etc/kubeadm.yml > /etc/kubeadm.yml.tmp"), deny);

    let patching = |name: &str| {
        let file = json!({"path": format!("/etc/patches/{name}.yaml"), "content": "{}"});
        with(
            json!({"initConfiguration": {"patches": {"directory": "/etc/patches"}}, "files": [file]}),
        )
    };
    assert_eq!(patching("kube-apiserver"), warn);
    assert_eq!(patching("kubeletconfiguration"), deny);
    assert_eq!(
        with(nested("initConfiguration.skipPhases", json!(["control-plane/apiserver"]))),
        warn
    );
}

#[test]
fn a_template_is_not_denied_for_what_its_class_may_replace() {
    let (version, kind) = ("controlplane.cluster.x-k8s.io/v1beta1", "KubeadmControlPlaneTemplate");
    let metadata = json!({"name": "a", "namespace": "lab"});
    let template = |config: Value| {
        let spec = nested("template.spec.kubeadmConfigSpec", config);
        Case::create(
            json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec}),
        )
    };
    let class = |section: &str| {
        let operation = json!({"op": "remove", "path": format!("/spec/template/spec/kubeadmConfigSpec/{section}")});
        let spec = json!({
            "controlPlane": {"ref": {"apiVersion": version, "kind": kind, "name": "a"}},
            "patches": [{"name": "a", "definitions": [{"jsonPatches": [operation]}]}],
        });
        json!({"apiVersion": "cluster.x-k8s.io/v1beta1", "kind": "ClusterClass", "metadata": metadata, "spec": spec})
    };
    let named =
        || template(nested("clusterConfiguration.apiServer.certSANs", json!(["TO_DO"]))).in_file();
    assert_eq!(judged(named()), "warn kubeadm-certificate-name");
    assert_eq!(
        judged(named().with(class("clusterConfiguration/apiServer"))),
        "warn kubeadm-certificate-name"
    );
    assert_eq!(judged(named().with(class("files"))), "deny kubeadm-certificate-name");

    let both = |local| {
        let etcd = json!({"local": local, "external": {"endpoints": ["http://192.0.2.1"]}});
        judged(template(nested("clusterConfiguration.etcd", etcd)))
    };
    assert_eq!(both(json!({"dataDir": "/a"})), "deny kubeadm-etcd");
    assert_eq!(both(json!({})), "warn kubeadm-etcd");
}

#[test]
fn kubeadm_takes_these_settings() {
    let ignoring = |phase: &str, names: Value| {
        for_workers(nested(&format!("{phase}.nodeRegistration.ignorePreflightErrors"), names))
    };
    assert_eq!(ignoring("joinConfiguration", json!(["all", "Swap"])), "deny kubeadm-preflight");
    assert_eq!(ignoring("joinConfiguration", json!(["all", "All"])), "");
    assert_eq!(ignoring("initConfiguration", json!(["all", "Swap"])), "");
    assert_eq!(created(nested("joinConfiguration.nodeRegistration.name", json!("a\n"))), "");
    let frozen = nested("clusterConfiguration.imageRepository", json!("k8s.gcr.io"));
    assert_eq!(created(frozen), "warn kubeadm-registry");

    let joining =
        json!({"KubeadmConfigTemplate spec.template.spec.joinConfiguration.controlPlane": {}});
    assert_eq!(verdicts(&findings(&joining)), "deny kubeadm-worker");
    let label = json!({"MachineDeployment spec.template.metadata.labels": {"cluster.x-k8s.io/control-plane": ""}});
    assert_eq!(verdicts(&findings(&merged(joining, label))), "");
}

#[test]
fn a_workers_taints_become_one_flag() {
    let node = |taint: Value| nested("joinConfiguration.nodeRegistration.taints", json!([taint]));
    let joined = node(json!({"key": "pool=gpu", "effect": "NoSchedule"}));
    assert_eq!(for_workers(joined.clone()), "");
    assert_eq!(created(joined), "deny kubelet-taint");
    let misspelt = node(json!({"key": "pool", "effect": "noschedule"}));
    assert_eq!(for_workers(misspelt.clone()), "deny kubelet-taint-effect");
    let replaced =
        merged(misspelt, nested(KUBELET, json!({"register-with-taints": "a:NoExecute"})));
    assert_eq!(for_workers(replaced), "warn kubelet-taint-effect");
}

#[test]
fn etcds_folder_is_denied_only_if_kubeadm_finds_lost_and_found() {
    let config = |format: &str, source: &str| {
        let filesystem =
            json!({"device": "/dev/sdb", "filesystem": "ext4", "label": "etcd", "overwrite": true});
        json!({"format": format, "diskSetup": {"filesystems": [filesystem]}, "mounts": [[source, "/var/lib/etcd"]]})
    };
    let (deny, mounted) = ("deny bootstrap-disk", config("cloud-config", "LABEL=etcd"));
    assert_eq!(created(mounted.clone()), deny);
    assert_eq!(created(config("ignition", "etcd")), deny);
    assert_eq!(created(config("cloud-config", "etcd")), "warn bootstrap-disk, warn bootstrap-disk");
    assert_eq!(
        created(config("ignition", "LABEL=etcd")),
        "warn bootstrap-disk, warn bootstrap-ignition"
    );
    let skipping =
        |phase: &str| merged(mounted.clone(), json!({phase: {"skipPhases": ["preflight"]}}));
    assert_eq!(created(skipping("initConfiguration")), "");
    assert_eq!(created(skipping("joinConfiguration")), deny);
    assert_eq!(updated(skipping("joinConfiguration")), "");
}

#[test]
fn pasted_text_is_denied_only_if_it_breaks_the_yaml() {
    let (deny, warn) = ("deny bootstrap-yaml", "warn bootstrap-yaml");
    let user = |user: Value| created(json!({"users": [merged(json!({"name": "ops"}), user)]}));
    assert_eq!(user(json!({"name": "ops\n"})), "");
    assert_eq!(user(json!({"name": "ops team"})), "deny user-name");
    assert_eq!(user(json!({"sudo": "ALL=(ALL) ALL\n    uid: 1500"})), "");
    assert_eq!(user(json!({"sudo": "ALL=(ALL) ALL\n      uid: 1500"})), deny);
    assert_eq!(user(json!({"groups": "@@GROUPS@@"})), "");
    assert_eq!(user(json!({"groups": "@admins"})), deny);
    for format in ["cloud-config", "ignition"] {
        let file = |content| {
            created(json!({"format": format, "files": [{"path": "/a", "content": content}]}))
        };
        assert_eq!(file("  a\n# b\nc"), deny);
        assert_eq!(file("  a\n# b"), warn);
        assert_eq!(file("  {%- if true -%}\na\n{% endif %}"), warn);
    }
}

#[test]
fn jinja_is_denied_only_where_it_runs_and_fails() {
    let (deny, braces) = ("deny jinja-syntax", "docker ps --format {{.Names}}");
    let running = |commands: Value| created(json!({"preKubeadmCommands": commands}));
    assert_eq!(running(json!([braces])), deny);
    assert_eq!(running(json!(["echo {{ v1.region | replace('\"', '') }}"])), "");
    let guarded = "{% if false %}{{ ds.meta_data.local-hostname }}{% endif %}";
    assert_eq!(running(json!([guarded])), "warn jinja-syntax");
    let raw = json!({"preKubeadmCommands": ["# {% raw %}", braces], "postKubeadmCommands": ["# {% endraw %}"]});
    assert_eq!(created(raw), "");

    assert_eq!(
        for_workers(nested("joinConfiguration.nodeRegistration.name", json!("{{ .a }}"))),
        deny
    );
    assert_eq!(
        for_workers(nested("initConfiguration.nodeRegistration.name", json!("{{ .a }}"))),
        ""
    );
    let config = json!({"preKubeadmCommands": [braces]});
    let own_host =
        nested("spec.machineTemplate.infrastructureRef.kind", json!("ByoMachineTemplate"));
    assert_eq!(judged(Case::create(merged(control_plane(33, config.clone()), own_host))), "");
    let unused = json!({
        "apiVersion": "bootstrap.cluster.x-k8s.io/v1beta1",
        "kind": "KubeadmConfigTemplate",
        "metadata": {"name": "a", "namespace": "lab"},
        "spec": {"template": {"spec": config}},
    });
    assert_eq!(judged(Case::create(unused)), "warn jinja-syntax");
}
