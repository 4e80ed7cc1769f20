//! How machines are replaced.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::policy::Amount;

/// Each is a number or a percentage.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct RollingUpdate {
    pub max_surge: Value,
    pub max_unavailable: Value,
}

impl RollingUpdate {
    /// How many machines may be added. It is 1 by default, and `None` if it is malformed.
    pub(crate) fn surge(&self) -> Option<Amount> {
        read_bound(&self.max_surge, Amount::Count(1))
    }

    /// How many machines may be missing. It is 0 by default, and `None` if it is malformed.
    pub(crate) fn unavailable(&self) -> Option<Amount> {
        read_bound(&self.max_unavailable, Amount::Count(0))
    }
}

fn read_bound(written: &Value, default: Amount) -> Option<Amount> {
    if written.is_null() {
        return Some(default);
    }
    // Kubernetes' validation takes only digits before the percent sign.
    let has_sign = written.as_str().is_some_and(|text| text.starts_with(['+', '-']));
    Amount::read(written).filter(|amount| !amount.is_negative() && !has_sign)
}
