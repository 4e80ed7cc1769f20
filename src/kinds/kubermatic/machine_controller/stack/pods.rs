//! The two pod templates. Every supported release takes the same flags, except for `-cluster-dns`.

use serde_json::{Value, json};

use super::{
    CONTROLLER, CONTROLLER_ACCOUNT, SERVING_CERT, SERVING_KEY, SERVING_SECRET, WEBHOOK,
    WEBHOOK_ACCOUNT, WEBHOOK_PORT,
};
use crate::kinds::kubermatic::machine_controller::MachineControllerSpec;
use crate::kinds::kubermatic::machine_controller::version::Version;

const INPUTS_HASH: &str = "nodegate.io/inputs-hash";
const EVICTABLE: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes";
const PROBER_IMAGE: &str = "quay.io/kubermatic/http-prober:v0.5.1";
const PROBER_DIR: &str = "/http-prober-bin";
const PROBER: &str = "/http-prober-bin/http-prober";
const CA_BUNDLE_DIR: &str = "/etc/kubernetes/pki/ca-bundle";
const SERVING_DIR: &str = "/etc/kubernetes/pki/serving-cert";
const HEALTH_PORT: u16 = 8085;
const METRICS_PORT: u16 = 8080;
const NOBODY: u32 = 65534;

#[derive(Default)]
pub(super) struct Pod {
    pub name: &'static str,
    account: &'static str,
    command: &'static str,
    args: Vec<String>,
    kubeconfig: String,
    annotations: Value,
    resources: Value,
    liveness: Value,
    readiness: Value,
    startup: Value,
    init_containers: Vec<Value>,
    volumes: Vec<Value>,
    mounts: Vec<Value>,
    scratch: Vec<&'static str>,
}

impl Pod {
    pub(super) fn controller(spec: &MachineControllerSpec) -> Self {
        let mut pod = Self {
            name: CONTROLLER,
            account: CONTROLLER_ACCOUNT,
            command: "/usr/local/bin/machine-controller",
            annotations: json!({
                "prometheus.io/scrape": "true",
                "prometheus.io/path": "/metrics",
                "prometheus.io/port": METRICS_PORT.to_string(),
            }),
            resources: resources("25m", "2"),
            // `/healthz` would restart it whenever the tenant is down.
            liveness: probe("HTTP", "/readyz", HEALTH_PORT, Some(15), 3),
            ..Self::default()
        };
        pod.mount_kubeconfig(spec, "-kubeconfig", "/etc/kubernetes/kubeconfig");
        pod.flag("-health-probe-address", format!("0.0.0.0:{HEALTH_PORT}"));
        pod.flag("-metrics-address", format!("0.0.0.0:{METRICS_PORT}"));
        pod.args.push("-node-csr-approver".to_owned());
        if let Some(address) = &spec.cluster_dns
            && Version::parse(&spec.version).is_some_and(Version::configures_dns)
        {
            pod.flag("-cluster-dns", address);
        }
        pod.mount_scratch("temp", "/tmp");
        pod
    }

    pub(super) fn webhook(spec: &MachineControllerSpec, namespace: &str) -> Self {
        let mut pod = Self {
            name: WEBHOOK,
            account: WEBHOOK_ACCOUNT,
            command: "/usr/local/bin/webhook",
            resources: resources("10m", "100m"),
            liveness: probe("HTTPS", "/healthz", WEBHOOK_PORT, Some(15), 8),
            readiness: probe("HTTPS", "/healthz", WEBHOOK_PORT, None, 3),
            ..Self::default()
        };
        let dir = "/etc/kubernetes/worker-kubeconfig";
        pod.mount_kubeconfig(spec, "-worker-cluster-kubeconfig", dir);
        pod.flag("-listen-address", format!("0.0.0.0:{WEBHOOK_PORT}"));
        pod.flag("-namespace", namespace);
        pod.flag("-tls-cert-path", format!("{SERVING_DIR}/{SERVING_CERT}"));
        pod.flag("-tls-key-path", format!("{SERVING_DIR}/{SERVING_KEY}"));
        pod.mount("serving-cert", SERVING_DIR, "secret", json!({"secretName": SERVING_SECRET}));
        pod
    }

    /// Adds what both pods share. Nulls and empty lists are left for the caller to drop.
    pub(super) fn template(mut self, spec: &MachineControllerSpec, inputs_hash: &str) -> Value {
        if let Some(bundle) = &spec.ca_bundle_config_map_ref {
            let items = json!([{"key": bundle.key, "path": "ca-bundle.pem"}]);
            let source = json!({"name": bundle.name, "items": items});
            self.mount("ca-bundle", CA_BUNDLE_DIR, "configMap", source);
            self.flag("-ca-bundle", format!("{CA_BUNDLE_DIR}/ca-bundle.pem"));
        }
        if spec.external_cloud_provider {
            self.args.push("-node-external-cloud-provider".to_owned());
        }
        if let Some(server) = &spec.wait_for_api_server {
            self.wait_for(&server.host);
        }
        let evictable = (!self.scratch.is_empty()).then(|| self.scratch.join(","));
        let annotations = json!({INPUTS_HASH: inputs_hash, EVICTABLE: evictable});
        json_patch::merge(&mut self.annotations, &annotations);
        let credentials = spec.credentials_secret_ref.iter();
        let credentials = credentials.map(|secret| json!({"secretRef": {"name": secret.name}}));
        let pull_secrets = spec.image_pull_secrets.iter().map(|pull| json!({"name": pull.name}));
        json!({
            "metadata": {"labels": {"app": self.name}, "annotations": self.annotations},
            "spec": {
                "serviceAccountName": self.account,
                "imagePullSecrets": Value::from_iter(pull_secrets),
                "securityContext": {
                    "runAsNonRoot": true,
                    "runAsUser": NOBODY,
                    "runAsGroup": NOBODY,
                    "fsGroup": NOBODY,
                    "seccompProfile": {"type": "RuntimeDefault"},
                },
                "initContainers": self.init_containers,
                "containers": [{
                    "name": CONTROLLER,
                    "image": format!("{}:{}", spec.image_repository, spec.version),
                    "command": [self.command],
                    "args": self.args,
                    "env": [{"name": "PROBER_KUBECONFIG", "value": self.kubeconfig}],
                    "envFrom": Value::from_iter(credentials),
                    "resources": self.resources,
                    "livenessProbe": self.liveness,
                    "readinessProbe": self.readiness,
                    "startupProbe": self.startup,
                    "securityContext": unprivileged(),
                    "volumeMounts": self.mounts,
                }],
                "volumes": self.volumes,
            },
        })
    }

    /// Wraps the command in a prober, which starts it once the tenant's API server answers.
    fn wait_for(&mut self, host: &str) {
        self.mount_scratch("http-prober-bin", PROBER_DIR);
        self.init_containers.push(json!({
            "name": "copy-http-prober",
            "image": PROBER_IMAGE,
            "command": ["/bin/cp", "/usr/local/bin/http-prober", PROBER],
            "resources": resources("10m", "100m"),
            "securityContext": unprivileged(),
            "volumeMounts": [{"name": "http-prober-bin", "mountPath": PROBER_DIR}],
        }));
        let wrapped = json!({"command": self.command, "args": std::mem::take(&mut self.args)});
        self.command = PROBER;
        self.flag("-endpoint", format!("https://{host}/healthz"));
        self.args.push("-insecure".to_owned());
        self.flag("-retries", "100");
        self.flag("-retry-wait", "2");
        self.flag("-timeout", "1");
        self.flag("-command", wrapped.to_string());
        self.flag("--crd-to-wait-for", "Machine,cluster.k8s.io/v1alpha1");
        // The prober tries for up to five minutes. Without a startup probe, the liveness probe
        // would kill it within one.
        self.startup = self.liveness.clone();
        json_patch::merge(&mut self.startup, &json!({"failureThreshold": 30}));
    }

    fn flag(&mut self, name: &str, value: impl Into<String>) {
        self.args.extend([name.to_owned(), value.into()]);
    }

    fn mount_kubeconfig(&mut self, spec: &MachineControllerSpec, flag: &str, dir: &str) {
        let secret = &spec.kubeconfig_secret_ref;
        let items = json!([{"key": secret.key, "path": "kubeconfig"}]);
        self.mount("kubeconfig", dir, "secret", json!({"secretName": secret.name, "items": items}));
        self.kubeconfig = format!("{dir}/kubeconfig");
        self.flag(flag, self.kubeconfig.clone());
    }

    fn mount(&mut self, name: &str, dir: &str, source_type: &str, source: Value) {
        self.volumes.push(json!({"name": name, source_type: source}));
        self.mounts.push(json!({"name": name, "mountPath": dir, "readOnly": true}));
    }

    fn mount_scratch(&mut self, name: &'static str, dir: &str) {
        self.volumes.push(json!({"name": name, "emptyDir": {}}));
        self.mounts.push(json!({"name": name, "mountPath": dir}));
        self.scratch.push(name);
    }
}

fn resources(cpu_request: &str, cpu_limit: &str) -> Value {
    json!({
        "requests": {"cpu": cpu_request, "memory": "32Mi"},
        "limits": {"cpu": cpu_limit, "memory": "512Mi"},
    })
}

fn probe(scheme: &str, path: &str, port: u16, delay: Option<u8>, failures: u8) -> Value {
    json!({
        "httpGet": {"scheme": scheme, "path": path, "port": port},
        "initialDelaySeconds": delay,
        "periodSeconds": 10,
        "timeoutSeconds": 15,
        "successThreshold": 1,
        "failureThreshold": failures,
    })
}

fn unprivileged() -> Value {
    json!({
        "allowPrivilegeEscalation": false,
        "readOnlyRootFilesystem": true,
        "capabilities": {"drop": ["ALL"]},
    })
}
