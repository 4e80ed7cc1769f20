//! Logs and metrics.

mod logs;
mod metrics;

pub(crate) use logs::{LogFormat, init_logs};
pub(crate) use metrics::{GaugeGuard, METRICS};
