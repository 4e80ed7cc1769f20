//! Which override brings a request to a power state, and how to tell the user.

use std::time::Duration;

use anyhow::Context;
use jiff::tz::TimeZone;
use jiff::{RoundMode, Timestamp, TimestampRound, Unit};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::kinds::common::power::Power;
use crate::kinds::hibernation_request::HibernationRequestSpec;
use crate::kinds::hibernation_request::timeline::{Timeline, wall_clock};
use crate::policy::Json;
use crate::syntax::cron;

pub(super) struct Plan {
    /// Absent if the request asks for the state by itself.
    forced: Option<Power>,
    /// When the override ends.
    pub until: Option<Timestamp>,
    /// What then holds, until when, and how to undo it.
    pub summary: String,
}

impl Plan {
    pub(super) fn new(
        request: &Value,
        power: Power,
        period: Option<Duration>,
        now: Timestamp,
    ) -> anyhow::Result<Self> {
        let mut spec = HibernationRequestSpec::deserialize(request.at("spec"))
            .context("cannot understand the request")?;
        let had_override = spec.power_override.take().is_some();
        let own = Timeline::as_stored(request, &spec, now);
        let (name, namespace, state) = (request.name(), request.namespace(), power.as_str());
        let zone = spec.schedules.first().and_then(|schedule| cron::zone(&schedule.time_zone));
        let zone = zone.unwrap_or(TimeZone::UTC);
        let lasting = |end: Option<Timestamp>| {
            end.map_or("with no end".to_owned(), |end| format!("until {}", wall_clock(end, &zone)))
        };

        // A period has to outlast any tick, so it needs an override even if the schedules agree.
        if own.wanted(now) == Some(power) && (period.is_none() || spec.schedules.is_empty()) {
            let lasting = lasting(own.next_change(now).map(|(time, _)| time));
            let source = if spec.schedules.is_empty() { "powerState" } else { "schedules" };
            let change = if had_override { "override removed" } else { "nothing changed" };
            let summary = format!(
                "{namespace}/{name} wants {state} {lasting}, by its own {source}; {change}"
            );
            return Ok(Self { forced: None, until: None, summary });
        }

        let until = match period {
            Some(period) => {
                let up = TimestampRound::new().smallest(Unit::Second).mode(RoundMode::Ceil);
                Some(now.checked_add(period)?.round(up)?)
            }
            // If no tick ever asks for the opposite, the next one keeps the state anyway.
            None => own.next_tick(now, Some(power)).or_else(|| own.next_tick(now, None)),
        };
        // Asking for the request's own state removes the override.
        let undo = match own.wanted(now) {
            Some(Power::Running) => format!("nodegate resume {name} -n {namespace}"),
            Some(Power::Hibernating) => format!("nodegate hibernate {name} -n {namespace}"),
            None => {
                let patch = json!({"spec": {"override": null}});
                format!("kubectl patch hib {name} -n {namespace} --type=merge -p '{patch}'")
            }
        };
        let lasting = lasting(until);
        let summary =
            format!("{namespace}/{name} wants {state} {lasting}, by an override; to undo: {undo}");
        Ok(Self { forced: Some(power), until, summary })
    }

    /// `spec.override` for a merge patch, in which null removes.
    pub(super) fn power_override(&self) -> Value {
        json!(self.forced.map(|power| json!({"powerState": power.as_str(), "until": self.until})))
    }
}
