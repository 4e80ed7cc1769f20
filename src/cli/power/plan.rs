//! Which override brings a request to a power state, and how to tell the user.

use std::time::Duration;

use anyhow::Context;
use jiff::tz::TimeZone;
use jiff::{RoundMode, Timestamp, TimestampRound, Unit};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::cli::api::FIELD_MANAGER;
use crate::hibernation::Power;
use crate::kinds::hibernation_request::HibernationRequestSpec;
use crate::kinds::hibernation_request::kept_override;
use crate::kinds::hibernation_request::timeline::{Timeline, wall_clock};
use crate::policy::Json;
use crate::syntax::{cron, shell};

pub(super) struct OverridePlan {
    /// Absent if the request asks for the state by itself.
    forced: Option<Power>,
    /// When the override ends.
    pub until: Option<Timestamp>,
    /// What then holds, and until when.
    summary: String,
    /// The command that takes a new override back.
    undo: Option<String>,
}

/// A request as it would be without its override.
struct OwnSettings<'a> {
    request: &'a Value,
    spec: HibernationRequestSpec,
    timeline: Timeline,
}

impl<'a> OwnSettings<'a> {
    fn of(request: &'a Value, now: Timestamp) -> anyhow::Result<Self> {
        let mut spec = HibernationRequestSpec::deserialize(request.at("spec"))
            .context("cannot understand the request")?;
        spec.power_override = None;
        Ok(Self { request, timeline: Timeline::as_stored(request, &spec, now), spec })
    }

    /// Says which state the request wants, and until when.
    fn wants(&self, state: &str, end: Option<Timestamp>) -> String {
        let zone = self.spec.schedules.first().and_then(|schedule| cron::zone(&schedule.time_zone));
        let zone = zone.unwrap_or(TimeZone::UTC);
        let lasting =
            end.map_or("with no end".to_owned(), |end| format!("until {}", wall_clock(end, &zone)));
        format!("{}/{} wants {state} {lasting}", self.request.namespace(), self.request.name())
    }

    /// The command that takes back a new override for `power`. It means the same whenever it is
    /// run, which asking for the opposite state would not.
    fn undo_command(&self, power: Power, now: Timestamp) -> String {
        let name = self.request.name();
        let namespace = self.request.namespace();
        let earlier = self.request.at("spec.override");
        let until = earlier.text("until").parse::<Timestamp>().ok();
        match Power::parse(earlier.text("powerState")).filter(|_| until.is_none_or(|end| now < end))
        {
            Some(state) => {
                let restored = json!({"powerState": state.as_str(), "until": until});
                let patch = shell::json(&kept_override::patch(&restored));
                format!(
                    "kubectl patch hib {name} -n {namespace} --field-manager={FIELD_MANAGER} \
                     --type=merge -p {patch}"
                )
            }
            None => {
                let verb = if power == Power::Running { "resume" } else { "hibernate" };
                format!("nodegate {verb} {name} -n {namespace} --undo")
            }
        }
    }
}

impl OverridePlan {
    /// Removes the override.
    pub(super) fn undo(request: &Value, now: Timestamp) -> anyhow::Result<Self> {
        let own = OwnSettings::of(request, now)?;
        let state = own.timeline.wanted(now).map_or("no change", Power::as_str);
        let wants = own.wants(state, own.timeline.next_change(now).map(|change| change.time));
        let source = if own.spec.schedules.is_empty() { "powerState" } else { "schedules" };
        let had_override = !request.at("spec.override").is_null();
        let change = if had_override { "override removed" } else { "nothing changed" };
        let summary = format!("{wants}, by its own {source}; {change}");
        Ok(Self { forced: None, until: None, summary, undo: None })
    }

    pub(super) fn new(
        request: &Value,
        power: Power,
        period: Option<Duration>,
        now: Timestamp,
    ) -> anyhow::Result<Self> {
        let own = OwnSettings::of(request, now)?;
        let OwnSettings { spec, timeline, .. } = &own;
        // A period has to outlast any tick, so it needs an override even if the schedules agree.
        if timeline.wanted(now) == Some(power) && (period.is_none() || spec.schedules.is_empty()) {
            return Self::undo(request, now);
        }

        let until = match period {
            Some(period) => {
                let up = TimestampRound::new().smallest(Unit::Second).mode(RoundMode::Ceil);
                Some(now.checked_add(period)?.round(up)?)
            }
            // If no tick ever asks for the opposite, the next one keeps the state anyway.
            None => timeline.next_tick(now, Some(power)).or_else(|| timeline.next_tick(now, None)),
        };
        let wants = own.wants(power.as_str(), until);
        let undo = own.undo_command(power, now);
        let summary = format!("{wants}, by an override");
        Ok(Self { forced: Some(power), until, summary, undo: Some(undo) })
    }

    /// What the user is told. `cluster_flags` keep the command to the cluster that was changed.
    pub(super) fn report(&self, cluster_flags: &str) -> String {
        let undo = self.undo.as_ref().map(|undo| format!("; to undo: {undo}{cluster_flags}"));
        format!("{}{}", self.summary, undo.unwrap_or_default())
    }

    /// `spec.override` for a merge patch, in which null removes.
    pub(super) fn power_override(&self) -> Value {
        json!(self.forced.map(|power| json!({"powerState": power.as_str(), "until": self.until})))
    }
}
