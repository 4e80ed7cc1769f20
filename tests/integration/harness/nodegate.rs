//! A `nodegate serve` process.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::json;

use super::process::Process;
use super::{Cluster, Namespace, Response, TlsClient, binary, clouds, eventually, http, run};

/// Where nodegate keeps its Secret and Lease.
pub(crate) const HOME_NAMESPACE: &str = "nodegate-system";

/// A free loopback port. It lies below those that the system hands out, so that nobody takes it
/// while a server restarts.
pub(crate) fn free_port() -> u16 {
    static NEXT: LazyLock<AtomicU32> = LazyLock::new(|| fastrand::u32(..10_000).into());
    let candidates = (0..10_000).map(|_| 10_000 + NEXT.fetch_add(1, Ordering::Relaxed) % 10_000);
    let mut ports = candidates.map(|port| port as u16);
    ports.find(|&port| is_free(port)).expect("a free port")
}

/// It binds without listening. A listener would keep the port while a child process that another
/// test is starting still has a copy of it.
fn is_free(port: u16) -> bool {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.set_reuseaddr(true).unwrap();
    socket.bind(([127, 0, 0, 1], port).into()).is_ok()
}

/// One replica, running or not. Changes to the public fields take effect at the next start.
pub(crate) struct Nodegate {
    pub(crate) port: u16,
    pub(crate) health_port: u16,
    /// The value of `--url`.
    pub(crate) url: String,
    /// Further arguments of `serve`.
    pub(crate) args: Vec<String>,
    pub(crate) variables: Vec<(String, String)>,
    pub(crate) kubeconfig: PathBuf,
    /// Whether it gets `--confirmed-cluster`, so that NodeConfigs need no approval.
    pub(crate) confirms_cluster: bool,
    process: Option<Process>,
    cluster: Cluster,
}

impl Nodegate {
    /// Installs the webhooks, starts a replica, and waits until the API server calls it.
    /// The CRDs must be installed.
    pub(crate) fn serve(cluster: &Cluster, args: &[&str]) -> Self {
        Self::new(cluster, args).behind_webhooks()
    }

    /// Like [`Self::serve`], for a replica that is not yet started.
    pub(crate) fn behind_webhooks(mut self) -> Self {
        self.cluster.install_webhooks(&self.url);
        self.start();
        self.wait_until_called();
        self
    }

    /// A replica with ports of its own, not yet started.
    pub(crate) fn new(cluster: &Cluster, args: &[&str]) -> Self {
        let metadata = json!({"name": HOME_NAMESPACE});
        let home = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata});
        cluster.install(&home.to_string());
        let port = free_port();
        Self {
            port,
            health_port: free_port(),
            url: format!("https://127.0.0.1:{port}"),
            args: args.iter().map(|&arg| arg.to_owned()).collect(),
            variables: Vec::new(),
            kubeconfig: cluster.kubeconfig(),
            confirms_cluster: true,
            process: None,
            cluster: cluster.clone(),
        }
    }

    /// Another replica like this one, not yet started. The API server goes on calling this one.
    pub(crate) fn replica(&self) -> Self {
        let mut replica = Self::new(&self.cluster, &[]);
        replica.url.clone_from(&self.url);
        replica.args.clone_from(&self.args);
        replica.kubeconfig.clone_from(&self.kubeconfig);
        replica.confirms_cluster = self.confirms_cluster;
        replica
    }

    pub(crate) fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    /// The namespace of its Secret and Lease.
    pub(crate) fn home(&self) -> Namespace {
        Namespace::existing(&self.cluster, HOME_NAMESPACE)
    }

    /// Starts the process, or starts it again on the same ports, and waits for `/readyz`.
    pub(crate) fn start(&mut self) {
        self.spawn();
        self.wait_until_ready();
    }

    /// Starts the process and does not wait.
    pub(crate) fn spawn(&mut self) {
        assert!(self.process.is_none(), "nodegate is already running");
        let log = File::options().create(true).append(true).open(self.log_file()).unwrap();
        let mut command = binary();
        command
            .args(["serve", "--namespace", HOME_NAMESPACE, "--url", &self.url])
            .args(["--listen", &format!("127.0.0.1:{}", self.port)])
            .args(["--health-listen", &format!("127.0.0.1:{}", self.health_port)])
            .args(&self.args)
            .envs(self.variables.iter().cloned())
            .env("KUBECONFIG", &self.kubeconfig)
            .stdin(Stdio::null())
            .stdout(log.try_clone().unwrap())
            .stderr(log);
        if !self.args.iter().any(|arg| arg.starts_with("--config")) {
            command.arg("--config").arg(clouds::write_config(self.cluster.dir(), self.port));
        }
        if self.confirms_cluster {
            command.env("NODEGATE_CONFIRMED_CLUSTER", self.cluster.uid());
        }
        self.process = Some(Process::spawn(&mut command));
    }

    pub(crate) fn wait_until_ready(&mut self) {
        eventually("nodegate to be ready", || {
            assert!(self.is_running(), "nodegate exited before it was ready");
            match http::get(self.health_port, "/readyz") {
                Ok(response) if response.status == 200 => Ok(()),
                other => Err(format!("{other:?}")),
            }
        });
    }

    /// Waits until the API server trusts the certificate and gets a verdict.
    pub(crate) fn wait_until_called(&self) {
        eventually("the API server to call nodegate", || {
            let probe = self.cluster.probe_admission();
            let verdicts = ["is invalid", "denied the request", "Warning: "];
            let is_judged = verdicts.iter().any(|verdict| probe.stderr.contains(verdict))
                && !probe.stderr.contains("failed calling webhook");
            if is_judged { Ok(()) } else { Err(probe) }
        });
    }

    pub(crate) fn is_running(&mut self) -> bool {
        self.process.as_mut().is_some_and(|process| process.exit_status().is_none())
    }

    pub(crate) fn pid(&self) -> u32 {
        self.process.as_ref().expect("nodegate is not running").pid()
    }

    /// Sends a signal, such as `TERM`, and does not wait.
    pub(crate) fn signal(&self, name: &str) {
        let pid = self.pid();
        run(Command::new("sh").args(["-c", &format!("kill -{name} {pid}")]), "").succeeded();
    }

    /// Waits for the process to end.
    pub(crate) fn wait(&mut self) -> ExitStatus {
        let mut process = self.process.take().expect("nodegate is not running");
        eventually("nodegate to exit", || process.exit_status())
    }

    /// Sends SIGTERM and waits for the process to end.
    pub(crate) fn terminate(&mut self) -> ExitStatus {
        self.signal("TERM");
        self.wait()
    }

    /// Sends SIGKILL and waits for the process to end.
    pub(crate) fn kill(&mut self) {
        self.process = None;
    }

    /// Kills the process and starts it again.
    pub(crate) fn restart(&mut self) {
        self.kill();
        self.start();
    }

    /// All that this replica has logged, across restarts.
    pub(crate) fn logs(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log_file()).unwrap_or_default()).into_owned()
    }

    fn log_file(&self) -> PathBuf {
        self.cluster.dir().join(format!("nodegate-{}.log", self.health_port))
    }

    /// GETs a path of the health port.
    #[track_caller]
    pub(crate) fn health(&self, path: &str) -> Response {
        http::get(self.health_port, path).unwrap()
    }

    /// A client of the webhook port that trusts what the API server trusts now.
    pub(crate) fn client(&self) -> TlsClient {
        TlsClient::new(self.port, &self.cluster.ca_bundle())
    }
}

impl Drop for Nodegate {
    fn drop(&mut self) {
        if std::thread::panicking() {
            print_tail(&format!("nodegate on port {}", self.port), self.logs().lines());
        }
    }
}

/// Prints what any replica in the cluster logged about a namespace.
pub(super) fn print_logs_about(cluster: &Cluster, namespace: &str) {
    let files = fs::read_dir(cluster.dir()).into_iter().flatten().flatten();
    for file in files.filter(|file| file.file_name().to_string_lossy().starts_with("nodegate-")) {
        let log = fs::read_to_string(file.path()).unwrap_or_default();
        let lines = log.lines().filter(|line| line.contains(namespace) || line.contains("panic"));
        print_tail(&format!("nodegate about {namespace}"), lines);
    }
}

fn print_tail<'a>(title: &str, lines: impl Iterator<Item = &'a str>) {
    let lines = Vec::from_iter(lines);
    eprintln!("log of {title}:\n{}", lines[lines.len().saturating_sub(40)..].join("\n"));
}
