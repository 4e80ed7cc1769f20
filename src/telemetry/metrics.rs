//! Prometheus metrics. No request can add a series: labels are constants, or name stored objects.

use std::borrow::Cow;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use prometheus_client::encoding::text::{encode, encode_registry};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::Registry;

pub(crate) static METRICS: LazyLock<Metrics> = LazyLock::new(Metrics::new);

type Word = &'static str;
type By<const LABELS: usize, M> = Family<[(Word, Word); LABELS], M>;

/// From a review answered from caches to one that runs into the API server's timeout.
const SECONDS: [f64; 12] =
    [0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0];

/// From a virtual machine that stops to a large cluster that is slow to come back.
const TRANSITION_SECONDS: [f64; 9] = [15.0, 30.0, 60.0, 120.0, 300.0, 600.0, 900.0, 1800.0, 3600.0];

pub(crate) struct Metrics {
    registry: Registry,
    reviews: By<4, Counter>,
    review_duration: By<2, Histogram>,
    findings: Family<[(Word, Cow<'static, str>); 3], Counter>,
    refused_requests: By<1, Counter>,
    refused_wipes: Counter,
    consents: By<2, Counter>,
    reconciles: By<2, Counter>,
    reconcile_duration: By<1, Histogram>,
    controller_running: By<1, Gauge>,
    certificate_expiry: By<1, Gauge>,
    template_hardware: Family<[(Word, String); 3], Gauge>,
    power_transition_duration: By<1, Histogram>,
    leader: Gauge,
    config_current: Gauge,
}

fn timer<const LABELS: usize>() -> By<LABELS, Histogram> {
    Family::new_with_constructor(|| Histogram::new(SECONDS))
}

/// No label is called `namespace`, which Prometheus uses for the pod's own.
fn template_labels(namespace: &str, name: &str, state: &str) -> [(Word, String); 3] {
    [("template_namespace", namespace.into()), ("template", name.into()), ("state", state.into())]
}

impl Metrics {
    fn new() -> Self {
        let mut metrics = Self {
            registry: Registry::default(),
            reviews: By::default(),
            review_duration: timer(),
            findings: Family::default(),
            refused_requests: By::default(),
            refused_wipes: Counter::default(),
            consents: By::default(),
            reconciles: By::default(),
            reconcile_duration: timer(),
            controller_running: By::default(),
            certificate_expiry: By::default(),
            template_hardware: Family::default(),
            power_transition_duration: Family::new_with_constructor(|| {
                Histogram::new(TRANSITION_SECONDS)
            }),
            leader: Gauge::default(),
            config_current: Gauge::default(),
        };
        metrics.registry = metrics.registered();
        metrics
    }

    /// Gives each metric its name and its help text. A clone of a metric shares its values.
    fn registered(&self) -> Registry {
        let mut registry = Registry::with_prefix("nodegate");
        let version = Info::new([("version", env!("CARGO_PKG_VERSION"))]);
        registry.register("build", "The running version", version);
        registry.register("reviews", "Admission reviews answered", self.reviews.clone());
        let help = "Time to decide a review";
        registry.register("review_duration_seconds", help, self.review_duration.clone());
        registry.register("findings", "Findings reported in reviews", self.findings.clone());
        let help = "Requests that got no verdict";
        registry.register("refused_requests", help, self.refused_requests.clone());
        let help = "Writes denied to keep a server from being wiped";
        registry.register("refused_wipes", help, self.refused_wipes.clone());
        registry.register("consents", "Consents given and used", self.consents.clone());
        registry.register("reconciles", "Reconciles finished", self.reconciles.clone());
        let help = "Time to reconcile";
        registry.register("reconcile_duration_seconds", help, self.reconcile_duration.clone());
        let help = "1 unless idle or not leading";
        registry.register("controller_running", help, self.controller_running.clone());
        let help = "When it expires";
        registry.register(
            "certificate_expiry_timestamp_seconds",
            help,
            self.certificate_expiry.clone(),
        );
        registry.register("leader", "1 while this replica holds the Lease", self.leader.clone());
        let help = "0 while the file on disk is refused";
        registry.register("config_current", help, self.config_current.clone());
        let help = "Hardware for a template";
        registry.register("template_hardware", help, self.template_hardware.clone());
        let help = "Time to hibernate or to resume";
        registry.register(
            "power_transition_duration_seconds",
            help,
            self.power_transition_duration.clone(),
        );
        registry
    }

    /// These and `more`, in the OpenMetrics text format.
    pub(crate) fn encode(&self, more: &Registry) -> Result<String, std::fmt::Error> {
        let mut text = String::new();
        encode_registry(&mut text, more)?;
        encode(&mut text, &self.registry)?;
        Ok(text)
    }

    pub(crate) fn review(
        &self,
        phase: Word,
        kind: Word,
        operation: Word,
        verdict: Word,
        took: Duration,
    ) {
        let phase = ("phase", phase);
        let kind = ("kind", kind);
        self.reviews
            .get_or_create(&[phase, kind, ("operation", operation), ("verdict", verdict)])
            .inc();
        self.review_duration.get_or_create(&[phase, kind]).observe(took.as_secs_f64());
    }

    pub(crate) fn finding(&self, kind: Word, rule: Cow<'static, str>, severity: Word) {
        self.findings
            .get_or_create(&[("kind", kind.into()), ("rule", rule), ("severity", severity.into())])
            .inc();
    }

    pub(crate) fn refused_request(&self, reason: Word) {
        self.refused_requests.get_or_create(&[("reason", reason)]).inc();
    }

    pub(crate) fn refused_wipe(&self) {
        self.refused_wipes.inc();
    }

    pub(crate) fn consent(&self, step: Word, annotation: Word) {
        self.consents.get_or_create(&[("step", step), ("annotation", annotation)]).inc();
    }

    pub(crate) fn reconcile(&self, kind: Word, result: Word, took: Duration) {
        self.reconciles.get_or_create(&[("kind", kind), ("result", result)]).inc();
        self.reconcile_duration.get_or_create(&[("kind", kind)]).observe(took.as_secs_f64());
    }

    pub(crate) fn certificate_expires(&self, certificate: Word, at: SystemTime) {
        let seconds = at.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        let gauge = self.certificate_expiry.get_or_create(&[("certificate", certificate)]);
        gauge.set(seconds.try_into().unwrap_or(i64::MAX));
    }

    pub(crate) fn config_is_current(&self, is_current: bool) {
        self.config_current.set(is_current.into());
    }

    pub(crate) fn template_hardware(
        &self,
        namespace: &str,
        name: &str,
        counts: [(Word, usize); 4],
    ) {
        for (state, count) in counts {
            let gauge =
                self.template_hardware.get_or_create(&template_labels(namespace, name, state));
            gauge.set(count.try_into().unwrap_or(i64::MAX));
        }
    }

    pub(crate) fn forget_template(&self, namespace: &str, name: &str, states: [Word; 4]) {
        for state in states {
            self.template_hardware.remove(&template_labels(namespace, name, state));
        }
    }

    pub(crate) fn power_transition(&self, to: Word, took: Duration) {
        self.power_transition_duration.get_or_create(&[("to", to)]).observe(took.as_secs_f64());
    }

    pub(crate) fn leading(&self) -> GaugeGuard {
        GaugeGuard::new(self.leader.clone())
    }

    /// The gauge of the controller for `kind`, which exists, at 0, from the first call.
    pub(crate) fn controller(&self, kind: Word) -> Gauge {
        self.controller_running.get_or_create_owned(&[("kind", kind)])
    }
}

/// Holds a gauge at 1 until it is dropped, as a cancelled task's values are.
pub(crate) struct GaugeGuard(Gauge);

impl GaugeGuard {
    pub(crate) fn new(gauge: Gauge) -> Self {
        gauge.set(1);
        Self(gauge)
    }
}

impl Drop for GaugeGuard {
    fn drop(&mut self) {
        self.0.set(0);
    }
}
