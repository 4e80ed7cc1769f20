//! The cluster that sleeps: a second API server, with the test in the part of its kubelets.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use rcgen::{CertificateParams, DnType, KeyPair};
use serde_json::{Value, json};

use crate::harness::{Cluster, Namespace, condition, project_path};

pub(crate) struct Sleeper {
    pub(crate) cluster: Cluster,
    /// Has the permissions that the manual asks for, and no more.
    pub(crate) kubeconfig: Value,
}

impl Sleeper {
    pub(crate) fn start() -> Self {
        let cluster = Cluster::start();
        let page = std::fs::read_to_string(project_path("docs/hibernation/resume.md")).unwrap();
        cluster.install(page.rsplit_once("```yaml").unwrap().1.split_once("```").unwrap().0);
        let run = |line: &str| cluster.kubectl(&Vec::from_iter(line.split(' '))).succeeded();
        let account = "--serviceaccount=default:nodegate";
        run("create serviceaccount nodegate");
        run(&format!("create clusterrolebinding resume --clusterrole=nodegate-resume {account}"));
        run(&format!(
            "create rolebinding resume -nkube-node-lease --role=nodegate-resume {account}"
        ));
        run(
            "create clusterrolebinding nodes --clusterrole=system:node-bootstrapper --group=system:nodes",
        );
        let mut kubeconfig = run("config view --flatten -ojson").json();
        kubeconfig["users"][0]["user"] =
            json!({"token": run("create token nodegate").stdout.trim()});
        Self { cluster, kubeconfig }
    }

    /// A node as etcd remembers it from before the sleep.
    pub(crate) fn add_node(&self, name: &str) {
        let status = json!({"conditions": [{"type": "Ready", "status": "True"}]});
        let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "status": status});
        self.cluster.kubectl_with_input(&["create", "-f-"], &node.to_string()).succeeded();
        self.let_lease_lapse(name);
    }

    pub(super) fn let_lease_lapse(&self, node: &str) {
        self.renew_lease_at(node, "2020-01-01T00:00:00.000000Z");
    }

    pub(crate) fn renew_lease(&self, node: &str) {
        self.renew_lease_at(node, &format!("{:.6}", jiff::Timestamp::now()));
    }

    fn renew_lease_at(&self, node: &str, time: &str) {
        let lease = json!({
            "apiVersion": "coordination.k8s.io/v1",
            "kind": "Lease",
            "metadata": {"name": node, "namespace": "kube-node-lease"},
            "spec": {"renewTime": time},
        });
        self.cluster.install(&lease.to_string());
    }

    /// Asks as a kubelet with an ECDSA key does: to serve `names`, or without any, as a client.
    pub(super) fn ask_for_certificate(&self, name: &str, node: &str, names: &[&str]) {
        let user = format!("system:node:{node}");
        let mut params =
            CertificateParams::new(Vec::from_iter(names.iter().map(ToString::to_string))).unwrap();
        params.distinguished_name.push(DnType::OrganizationName, "system:nodes");
        params.distinguished_name.push(DnType::CommonName, &user);
        let pem = params.serialize_request(&KeyPair::generate().unwrap()).unwrap().pem().unwrap();
        let (signer, usage) = match names {
            [] => ("kubernetes.io/kube-apiserver-client-kubelet", "client auth"),
            _ => ("kubernetes.io/kubelet-serving", "server auth"),
        };
        let request = json!({
            "apiVersion": "certificates.k8s.io/v1",
            "kind": "CertificateSigningRequest",
            "metadata": {"name": name},
            "spec": {
                "request": BASE64_STANDARD.encode(pem),
                "signerName": signer,
                "usages": ["digital signature", usage],
            },
        });
        let create = ["create", "-f-", "--as", &user, "--as-group=system:nodes"];
        self.cluster.kubectl_with_input(&create, &request.to_string()).succeeded();
    }

    pub(super) fn is_approved(&self, request: &str) -> bool {
        condition(&self.cluster.get(&format!("csr/{request}")), "Approved").is_some()
    }

    pub(super) fn is_pending(&self, request: &str) -> bool {
        self.cluster.get(&format!("csr/{request}"))["status"]["conditions"].is_null()
    }

    /// Serves ClusterOperators and Machines: the real ones, if `NODEGATE_TEST_CRDS` is set.
    pub(super) fn become_openshift(&self) {
        let real = std::env::var_os("NODEGATE_TEST_CRDS").filter(|dir| !dir.is_empty());
        for (kind, group, version, scope) in [
            ("ClusterOperator", "config.openshift.io", "v1", "Cluster"),
            ("Machine", "machine.openshift.io", "v1beta1", "Namespaced"),
        ] {
            let plural = format!("{}s", kind.to_lowercase());
            let name = format!("{plural}.{group}");
            let anything = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
            let version = json!({
                "name": version, "served": true, "storage": true,
                "schema": {"openAPIV3Schema": anything}, "subresources": {"status": {}},
            });
            let names = json!({"kind": kind, "plural": plural});
            let stand_in = json!({
                "apiVersion": "apiextensions.k8s.io/v1",
                "kind": "CustomResourceDefinition",
                "metadata": {"name": name},
                "spec": {"group": group, "scope": scope, "names": names, "versions": [version]},
            });
            let read = |dir| std::fs::read_to_string(Path::new(dir).join(format!("{name}.yaml")));
            self.cluster.install(&real.as_ref().map_or(Ok(stand_in.to_string()), read).unwrap());
        }
        self.cluster.wait_for_crds();
        self.cluster.kubectl(&["create", "namespace", "openshift-machine-api"]).succeeded();
    }

    pub(crate) fn machine_api(&self) -> Namespace {
        Namespace::existing(&self.cluster, "openshift-machine-api")
    }

    pub(crate) fn add_machine(&self, metadata: Value, spec: Value) {
        let machine = json!({
            "apiVersion": "machine.openshift.io/v1beta1",
            "kind": "Machine",
            "metadata": metadata,
            "spec": spec,
        });
        self.machine_api().create(&machine).succeeded();
    }

    pub(super) fn report_operator(&self, name: &str, degraded: &str) {
        let operator = json!({
            "apiVersion": "config.openshift.io/v1",
            "kind": "ClusterOperator",
            "metadata": {"name": name},
            "spec": {},
        });
        self.cluster.install(&operator.to_string());
        let condition = json!({"type": "Degraded", "status": degraded, "lastTransitionTime": "2020-01-01T00:00:00Z"});
        let status = json!({"status": {"conditions": [condition]}});
        self.machine_api().patch_status(&format!("clusteroperator/{name}"), &status).succeeded();
    }
}
