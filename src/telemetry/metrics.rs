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
use prometheus_client::registry::{Metric, Registry};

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
    reconciles: By<2, Counter>,
    reconcile_duration: By<1, Histogram>,
    controller_running: By<1, Gauge>,
    certificate_expiry: By<1, Gauge>,
    template_hardware: Family<[(Word, String); 3], Gauge>,
    power_transition_duration: By<1, Histogram>,
    leader: Gauge,
    config_current: Gauge,
}

fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}

fn timer<const LABELS: usize>() -> By<LABELS, Histogram> {
    Family::new_with_constructor(|| Histogram::new(SECONDS))
}

/// Not `namespace`, which Prometheus uses for the pod's own.
fn template_labels(namespace: &str, name: &str, state: &str) -> [(Word, String); 3] {
    [("template_namespace", namespace.into()), ("template", name.into()), ("state", state.into())]
}

impl Metrics {
    fn new() -> Self {
        let mut registry = Registry::with_prefix("nodegate");
        let r = &mut registry;
        r.register(
            "build",
            "The running version",
            Info::new([("version", env!("CARGO_PKG_VERSION"))]),
        );
        Self {
            reviews: add(r, "reviews", "Admission reviews answered", By::default()),
            review_duration: add(r, "review_duration_seconds", "Time to decide a review", timer()),
            findings: add(r, "findings", "Findings reported in reviews", Family::default()),
            refused_requests: add(
                r,
                "refused_requests",
                "Requests that got no verdict",
                By::default(),
            ),
            refused_wipes: add(
                r,
                "refused_wipes",
                "Writes denied to keep a server from being wiped",
                Counter::default(),
            ),
            reconciles: add(r, "reconciles", "Reconciles finished", By::default()),
            reconcile_duration: add(r, "reconcile_duration_seconds", "Time to reconcile", timer()),
            controller_running: add(
                r,
                "controller_running",
                "1 unless idle or not leading",
                By::default(),
            ),
            certificate_expiry: add(
                r,
                "certificate_expiry_timestamp_seconds",
                "When it expires",
                By::default(),
            ),
            leader: add(r, "leader", "1 while this replica holds the Lease", Gauge::default()),
            config_current: add(
                r,
                "config_current",
                "0 while the file on disk is refused",
                Gauge::default(),
            ),
            template_hardware: add(
                r,
                "template_hardware",
                "Hardware for a template",
                Family::default(),
            ),
            power_transition_duration: add(
                r,
                "power_transition_duration_seconds",
                "Time to hibernate or to resume",
                Family::new_with_constructor(|| Histogram::new(TRANSITION_SECONDS)),
            ),
            registry,
        }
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
        let (phase, kind) = (("phase", phase), ("kind", kind));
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
