//! A real control plane, run by `scripts/control-plane`.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use serde_json::Value;

use super::reader::Reader;
use super::{
    Namespace, Nodegate, Output, SHORT_LIVED, binary, cli, decode, documents, project_path, run,
};

const CLUSTER_API: [&str; 3] =
    ["cluster.x-k8s.io", "controlplane.cluster.x-k8s.io", "bootstrap.cluster.x-k8s.io"];
/// Their two versions have different fields.
const METAL3: [&str; 2] = ["metal3clusters", "metal3datatemplates"];
/// Tests store it only in its storage version, which needs no conversion.
const MACHINE_POOLS: &str = "machinepools.cluster.x-k8s.io";

/// Never dropped: its processes end when this one does.
static SHARED: LazyLock<Nodegate> = LazyLock::new(|| {
    let cluster = Cluster::start();
    cluster.install_crds();
    Nodegate::serve(&cluster, &[])
});

/// The real CRD of this name, if the folder `NODEGATE_TEST_CRDS` has it.
pub(crate) fn real_crd(name: &str) -> Option<String> {
    let dir = PathBuf::from(std::env::var_os("NODEGATE_TEST_CRDS").filter(|dir| !dir.is_empty())?);
    assert!(dir.join("baremetalhosts.metal3.io.yaml").exists(), "{dir:?} is no folder of CRDs");
    std::fs::read_to_string(dir.join(format!("{name}.yaml"))).ok()
}

/// A handle on a control plane, which stops when the last handle is dropped.
#[derive(Clone)]
pub(crate) struct Cluster {
    launcher: Arc<Launcher>,
    dir: PathBuf,
}

struct Launcher {
    child: Child,
    output: Mutex<BufReader<ChildStdout>>,
    uid: OnceLock<String>,
    reader: OnceLock<Reader>,
}

impl Launcher {
    fn tell(&self, line: &str) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    fn next_line(&self) -> String {
        let mut line = String::new();
        self.output.lock().unwrap().read_line(&mut line).unwrap();
        assert!(!line.is_empty(), "scripts/control-plane failed; it said why on standard error");
        line.trim_end().to_owned()
    }
}

impl Drop for Launcher {
    fn drop(&mut self) {
        // Waiting closes standard input, which is the launcher's sign to stop.
        self.child.wait().ok();
    }
}

impl Cluster {
    /// The cluster, with CRDs, webhooks and a running nodegate, for tests that disturb no other.
    pub(crate) fn shared() -> &'static Self {
        SHARED.cluster()
    }

    /// The nodegate that serves [`Cluster::shared`].
    pub(crate) fn shared_nodegate() -> &'static Nodegate {
        &SHARED
    }

    /// A private cluster with nothing installed. It takes seconds to start.
    pub(crate) fn start() -> Self {
        let mut child = Command::new(project_path("scripts/control-plane"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("running scripts/control-plane, which needs bash");
        let output = Mutex::new(BufReader::new(child.stdout.take().unwrap()));
        let launcher =
            Arc::new(Launcher { child, output, uid: OnceLock::new(), reader: OnceLock::new() });
        Self { dir: launcher.next_line().into(), launcher }
    }

    /// Kills the API server, starts it again on the same port, and waits until it is ready.
    #[allow(dead_code, reason = "the benchmark's soak uses it")]
    pub(crate) fn restart_api_server(&self) {
        self.launcher.tell("restart");
        assert_eq!(self.launcher.next_line(), "ready");
    }

    /// A folder that is removed with the cluster.
    pub(crate) fn dir(&self) -> &Path {
        &self.dir
    }

    /// The cluster admin's kubeconfig.
    pub(crate) fn kubeconfig(&self) -> PathBuf {
        self.dir.join("kubeconfig")
    }

    /// The uid of namespace `kube-system`.
    pub(crate) fn uid(&self) -> &str {
        let read = || self.get("namespace/kube-system")["metadata"]["uid"].as_str().unwrap().into();
        self.launcher.uid.get_or_init(read)
    }

    /// Runs a nodegate command as the cluster's admin.
    pub(crate) fn nodegate(&self, args: &[&str], input: &str) -> Output {
        run(binary().env("KUBECONFIG", self.kubeconfig()).args(args), input)
    }

    /// A new, empty namespace.
    pub(crate) fn namespace(&self) -> Namespace {
        Namespace::create_in(self)
    }

    pub(crate) fn kubectl(&self, args: &[&str]) -> Output {
        self.kubectl_with_input(args, "")
    }

    pub(crate) fn kubectl_with_input(&self, args: &[&str], input: &str) -> Output {
        let mut kubectl = Command::new(self.dir.join("bin/kubectl"));
        kubectl.env("KUBECONFIG", self.kubeconfig()).env("KUBECACHEDIR", self.dir.join("cache"));
        run(kubectl.env("KUBERC", "off").envs(SHORT_LIVED).args(args), input)
    }

    /// Applies YAML or JSON on the server side, which must succeed.
    #[track_caller]
    pub(crate) fn install(&self, manifests: &str) {
        let args = ["apply", "--server-side", "--force-conflicts", "--validate=false", "-f-"];
        self.kubectl_with_input(&args, manifests).succeeded();
    }

    /// A cluster-scoped object, as `kind/name`.
    #[track_caller]
    pub(crate) fn get(&self, object: &str) -> Value {
        let found = self.reader().get(self, "default", object);
        found.unwrap_or_else(|| panic!("{object} does not exist"))
    }

    pub(super) fn reader(&self) -> &Reader {
        self.launcher.reader.get_or_init(|| Reader::new(self))
    }

    /// Installs our CRDs and other projects', then starts the controller manager.
    pub(crate) fn install_crds(&self) {
        self.install_crds_where(|_| true);
        self.start_controller_manager();
    }

    /// Installs the CRDs whose names are `wanted`. Those of other projects are stand-ins, unless
    /// `NODEGATE_TEST_CRDS` names a folder with the real one.
    pub(crate) fn install_crds_where(&self, wanted: impl Fn(&str) -> bool) {
        let ours = documents(&cli(&["crds"]).succeeded().stdout);
        let mut manifests = String::new();
        for crd in documents(&cli(&["crds", "--stand-ins"]).succeeded().stdout) {
            let name = crd["metadata"]["name"].as_str().unwrap();
            if !wanted(name) {
                continue;
            }
            let is_ours = ours.iter().any(|our| our["metadata"]["name"] == name);
            // Cluster API's own CRDs serve two versions only through its conversion webhook.
            let needs_conversion = name != MACHINE_POOLS
                && CLUSTER_API.contains(&crd["spec"]["group"].as_str().unwrap())
                || METAL3.iter().any(|plural| name.starts_with(plural));
            let real = real_crd(name).filter(|_| !is_ours && !needs_conversion);
            let manifest = real.unwrap_or_else(|| crd.to_string());
            manifests += &format!("---\n{manifest}\n");
        }
        self.install(&manifests);
        self.wait_for_crds();
    }

    /// Waits until every CRD is served.
    pub(crate) fn wait_for_crds(&self) {
        // `kubectl wait` takes the CRDs one at a time. This too fails on one that has no status yet.
        let column = r#"-ocustom-columns=:.status.conditions[?(@.type=="Established")].status"#;
        super::eventually("the CRDs to be established", || {
            let states = self.kubectl(&["get", "crds", "--no-headers", column]);
            states.is_success() && states.stdout.lines().all(|state| state.trim() == "True")
        });
    }

    /// Whether kube-controller-manager is at hand. The envtest archive has none, so a test that
    /// relies on garbage collection calls [`Namespace::collect_garbage`].
    pub(crate) fn has_controller_manager(&self) -> bool {
        self.dir.join("bin/kube-controller-manager").exists()
    }

    /// Starts kube-controller-manager, if there is one and it does not run yet.
    pub(crate) fn start_controller_manager(&self) {
        self.launcher.tell("controllers");
    }

    /// Installs both webhook configurations, pointing at `url`.
    pub(crate) fn install_webhooks(&self, url: &str) {
        self.install(&cli(&["webhooks", "--url", url]).succeeded().stdout);
    }

    /// The PEM certificates by which the API server trusts the validating webhook.
    #[track_caller]
    pub(crate) fn ca_bundle(&self) -> String {
        super::eventually("a caBundle", || {
            let configuration = self.get("validatingwebhookconfiguration/nodegate");
            configuration.pointer("/webhooks/0/clientConfig/caBundle").map(decode)
        })
    }

    /// Dry-runs a NodeConfig to which only nodegate objects.
    pub(super) fn probe_admission(&self) -> Output {
        let empty = r#"{"apiVersion": "bootstrap.tmax.io/v1alpha1", "kind": "NodeConfig",
                        "metadata": {"name": "probe"}, "spec": {}}"#;
        self.kubectl_with_input(&["create", "--dry-run=server", "--validate=false", "-f-"], empty)
    }
}
