//! `nodegate serve`: puts the server together, and takes it down without losing a review.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use clap::builder::BoolishValueParser;
use futures::FutureExt;
use kube::Api;
use tokio::net::{TcpListener, TcpSocket};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use tracing::{info, warn};
use url::Url;

use super::certs::{Lifetimes, parse_host};
use super::config_file::ConfigFile;
use super::selection::{self, Selection};
use crate::cluster::caches::Caches;
use crate::cluster::client;
use crate::cluster::leader::Election;
use crate::cluster::objects::Objects;
use crate::controllers::certificate::{CertificateKeeper, Directory, ServingCertificate};
use crate::controllers::{self, Controller, Scope, confirmation};
use crate::engine::webhooks::NAME;
use crate::engine::{self, KINDS, Validator};
use crate::kinds::node_config::NODE_CONFIG;
use crate::pki::Host;
use crate::pki::rotation::Policy;
use crate::policy::Resource;
use crate::policy::selector::LabelSelector;
use crate::syntax::duration;
use crate::telemetry::{self, LogFormat};
use crate::webhook::health::{self, ReadinessCheck};
use crate::webhook::listener::{HttpServer, StopStages};
use crate::webhook::reviewer::Reviewer;
use crate::webhook::routes;
use crate::webhook::tls;

/// How long requests in flight get to finish. With the default delay, that ends well within a
/// pod's default grace period of 30 s.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(15);
/// kube-apiserver opens a connection for each concurrent review.
const BACKLOG: u32 = 1024;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Address for HTTPS: /mutate and /validate
    #[arg(long, env = "NODEGATE_LISTEN", value_name = "ADDR", default_value = "0.0.0.0:9443")]
    listen: SocketAddr,
    /// Address for HTTP: /healthz, /readyz and /metrics
    #[arg(
        long,
        env = "NODEGATE_HEALTH_LISTEN",
        value_name = "ADDR",
        default_value = "0.0.0.0:8080"
    )]
    health_listen: SocketAddr,
    /// Namespace of the Service, the Secret and the Lease [default: the pod's or the context's]
    #[arg(long, env = "NODEGATE_NAMESPACE", value_name = "NS")]
    namespace: Option<String>,
    /// Service through which the API server calls us
    #[arg(long, env = "NODEGATE_SERVICE", value_name = "NAME", conflicts_with = "url")]
    service: Option<String>,
    /// URL at which the API server calls us
    #[arg(long, env = "NODEGATE_URL")]
    url: Option<Url>,
    /// Serve tls.crt and tls.key from this directory instead of making certificates
    #[arg(long, env = "NODEGATE_CERT_DIR", value_name = "DIR")]
    cert_dir: Option<PathBuf>,
    #[command(flatten)]
    lifetimes: Lifetimes,
    /// Controllers that the leader runs: none, or names separated by commas. `all` stands for all
    /// but clusterdeployment
    #[arg(long, env = "NODEGATE_CONTROLLERS", value_name = "LIST", default_value = "all", value_parser = selection::controllers)]
    controllers: Selection<Controller>,
    /// The webhooks' namespaceSelector, as JSON. Controllers keep to it even while the webhook
    /// configurations are absent
    #[arg(long, env = "NODEGATE_NAMESPACE_SELECTOR", value_name = "JSON", value_parser = selection::namespaces)]
    namespace_selector: Option<LabelSelector>,
    /// Kinds for whose rules other objects are watched: all, none, or names separated by commas
    #[arg(long, env = "NODEGATE_KINDS", value_name = "LIST", default_value = "all", value_parser = selection::kinds)]
    kinds: Selection<Resource>,
    #[command(flatten)]
    config: ConfigFile,
    /// Install new servers without approval, if this is the uid of namespace kube-system
    #[arg(long, env = "NODEGATE_CONFIRMED_CLUSTER", value_name = "UID")]
    confirmed_cluster: Option<String>,
    /// Create no host and hand over no image, even with approval
    #[arg(long, env = "NODEGATE_HOLD_PROVISIONING", value_parser = BoolishValueParser::new())]
    hold_provisioning: bool,
    /// How long to keep accepting reviews after SIGTERM
    #[arg(long, env = "NODEGATE_SHUTDOWN_DELAY", value_name = "DURATION", default_value = "5s", value_parser = duration::parse)]
    shutdown_delay: Duration,
    /// Form of the logs
    #[arg(long, env = "NODEGATE_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    log_format: LogFormat,
    /// error, warn, info, debug or trace; add MODULE=LEVEL after a comma
    #[arg(long, env = "NODEGATE_LOG_LEVEL", value_name = "LEVEL", default_value = "info")]
    log_level: String,
}

impl Args {
    /// The names that the API server may expect in our certificate.
    fn hosts(&self, namespace: &str) -> anyhow::Result<Vec<Host>> {
        let host = match (&self.url, &self.service) {
            (Some(url), _) => {
                ensure!(url.scheme() == "https", "--url must start with https://");
                parse_host(url.host_str().unwrap_or_default()).context("--url")?
            }
            (_, Some(service)) => {
                parse_host(&format!("{service}.{namespace}.svc")).context("--service")?
            }
            (None, None) => return Ok(Vec::new()),
        };
        Ok(vec![host])
    }

    fn reviews(&self, kind: &Resource) -> bool {
        self.kinds.0.contains(kind)
    }

    fn reconciles(&self, kind: &Resource) -> bool {
        self.controllers.0.iter().any(|controller| controller.resource == *kind)
    }

    /// Whether a rule or a controller asks if new servers may be installed without approval.
    fn needs_confirmation(&self) -> bool {
        let asks =
            |kind: &Validator| kind.needs_confirmation() && self.reviews(&kind.profile.resource);
        KINDS.iter().any(asks) || self.reconciles(&NODE_CONFIG)
    }

    fn certificate_source(&self, namespace: &str) -> anyhow::Result<CertificateSource> {
        let hosts = self.hosts(namespace)?;
        if let Some(path) = &self.cert_dir {
            let directory = Directory::open(path.clone(), hosts).context("--cert-dir")?;
            return Ok(CertificateSource::Directory(Box::new(directory)));
        }
        let Lifetimes { cert_lifetime: leaf_lifetime, ca_lifetime } = self.lifetimes;
        Ok(CertificateSource::Secret(Policy {
            name: NAME.into(),
            hosts,
            leaf_lifetime,
            ca_lifetime,
        }))
    }
}

enum CertificateSource {
    /// Someone else puts them there.
    Directory(Box<Directory>),
    /// nodegate makes them, and keeps them in a Secret.
    Secret(Policy),
}

impl CertificateSource {
    /// Starts the task that keeps `serving` up to date. It ends only if it panics.
    fn follow(
        self,
        client: &kube::Client,
        namespace: &str,
        serving: Arc<ServingCertificate>,
    ) -> JoinHandle<()> {
        let keeper = CertificateKeeper::new(client.clone(), serving);
        match self {
            Self::Directory(directory) => tokio::spawn(keeper.run_on_directory(*directory)),
            Self::Secret(policy) => tokio::spawn(
                keeper.run_on_secret(Api::namespaced(client.clone(), namespace), policy),
            ),
        }
    }
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    if args.url.is_none() && args.service.is_none() && args.cert_dir.is_none() {
        bail!(
            "the certificate needs a name: pass --service NAME in a cluster, \
             --url https://HOST:PORT outside one, or --cert-dir DIR to bring your own"
        );
    }
    telemetry::init_logs(args.log_format, &args.log_level)?;
    let runtime = tokio::runtime::Runtime::new().context("cannot start the runtime")?;
    let outcome = runtime.block_on(serve(args));
    runtime.shutdown_background();
    outcome
}

async fn serve(args: Args) -> anyhow::Result<()> {
    let signals = Signals::install().context("cannot handle signals")?;
    let config = args.config.follow()?;
    let client = client::connect(&client::Connection::default()).await?;
    let namespace = args.namespace.as_deref().unwrap_or(client.default_namespace());
    let certificate_source = args.certificate_source(namespace)?;
    let (webhook_listener, webhook_address) = bind(args.listen).context("--listen")?;
    let (health_listener, health_address) = bind(args.health_listen).context("--health-listen")?;
    let version = env!("CARGO_PKG_VERSION");
    info!(version, namespace, webhook = %webhook_address, health = %health_address, "listening");

    let shutdown = StopStages::default();
    let caches = start_caches(&args, &client);
    let serving = Arc::new(ServingCertificate::default());
    let readiness = ReadinessCheck::new(serving.clone(), caches.clone(), shutdown.draining.clone());
    let readiness = Arc::new(readiness);

    // Probes are answered until the process ends.
    let routes = health::router(readiness);
    tokio::spawn(
        HttpServer { routes, tls: None, shutdown: StopStages::default() }.run(health_listener),
    );

    let routes = routes::router(Reviewer::new(client.clone(), caches.clone(), config.clone()));
    let tls = Some(tls::acceptor(serving.clone())?);
    let webhook = HttpServer { routes, tls, shutdown: shutdown.clone() };
    let webhook = tokio::spawn(webhook.run(webhook_listener));

    let certificates = certificate_source.follow(&client, namespace, serving);

    let election = Election::new(client.clone(), namespace, webhook_address);
    let leading = async {
        // A replica with no controllers must not keep the Lease from one that has some.
        let Selection(names) = &args.controllers;
        if !names.is_empty() {
            let scope = Scope::follow(client.clone(), args.namespace_selector.unwrap_or_default());
            let hold_provisioning = args.hold_provisioning;
            let context = controllers::Context { client, caches, config, scope, hold_provisioning };
            election.run(&shutdown.draining, || controllers::run(names, context.clone())).await;
        }
    };

    tokio::select! {
        outcome = futures::future::try_join(webhook, leading.map(Ok)) => {
            outcome.context("the webhook server stopped")?;
        }
        Err(panic) = certificates => bail!("the certificate controller stopped: {panic}"),
        () = signals.drive(&shutdown, args.shutdown_delay) => warn!("dropping open connections"),
    }
    info!("stopped");
    Ok(())
}

/// Watches what the chosen kinds and controllers read, and records the confirmation if they need it.
fn start_caches(args: &Args, client: &kube::Client) -> Arc<Caches> {
    let sources = engine::sources(|kind| args.reviews(kind) || args.reconciles(kind));
    let caches = Caches::start(client, sources);
    if args.needs_confirmation() {
        let objects = Objects::new(client.clone());
        tokio::spawn(confirmation::run(objects, caches.clone(), args.confirmed_cluster.clone()));
    }
    tokio::spawn(controllers::used_consent::run(Objects::new(client.clone()), caches.clone()));
    caches
}

fn bind(address: SocketAddr) -> anyhow::Result<(TcpListener, SocketAddr)> {
    let listen = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        let listener = socket.listen(BACKLOG)?;
        listener.local_addr().map(|bound| (listener, bound))
    };
    listen().with_context(|| format!("cannot listen on {address}"))
}

struct Signals {
    terminate: Signal,
    interrupt: Signal,
}

impl Signals {
    fn install() -> std::io::Result<Self> {
        let terminate = signal(SignalKind::terminate())?;
        Ok(Self { terminate, interrupt: signal(SignalKind::interrupt())? })
    }

    /// Takes `shutdown` through its stages, and returns when there is no time left to wait.
    async fn drive(mut self, shutdown: &StopStages, delay: Duration) {
        // A Service sends reviews for a while after SIGTERM. Someone at a terminal wants out now.
        let delay = tokio::select! {
            _ = self.terminate.recv() => delay,
            _ = self.interrupt.recv() => Duration::ZERO,
        };
        info!(delay = duration::format(delay), "shutting down");
        shutdown.draining.cancel();
        tokio::select! {
            () = sleep(delay) => {}
            _ = self.interrupt.recv() => {}
        }
        shutdown.closing.cancel();
        let _ = timeout(CLOSE_TIMEOUT, self.interrupt.recv()).await;
    }
}
