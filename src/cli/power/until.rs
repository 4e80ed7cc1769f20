//! `--for` and `--until`

use std::time::Duration;

use anyhow::{Context, ensure};
use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{Span, SpanRelativeTo, Timestamp, ToSpan};

use crate::syntax::duration;

/// A Go duration, or one with days and weeks of 24 hours.
pub(super) fn positive_duration(text: &str) -> anyhow::Result<Duration> {
    let with_days = || {
        let span = text.parse::<Span>().ok()?;
        span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok()
    };
    let parsed = duration::parse(text)
        .ok()
        .or_else(with_days)
        .context("must be a duration such as 90m, 48h or 3d")?;
    ensure!(!parsed.is_zero(), "must be longer than zero");
    Ok(parsed)
}

/// The next moment that `text` describes: a time with an offset, or `[DAY] HH:MM` in `zone`.
pub(super) fn moment(text: &str, zone: &TimeZone, now: Timestamp) -> anyhow::Result<Timestamp> {
    let local = || {
        let lower = text.trim().to_lowercase();
        let (day, time) = lower.rsplit_once(' ').unwrap_or(("", &lower));
        let time = Time::strptime("%H:%M", time).ok()?;
        let at = |date: Date| zone.to_timestamp(date.to_datetime(time)).ok();
        let today = zone.to_datetime(now).date();
        let is_named = |date: &Date| {
            ["%A", "%a"]
                .iter()
                .any(|layout| date.strftime(layout).to_string().eq_ignore_ascii_case(day))
        };
        match day {
            "today" => at(today),
            "tomorrow" => at(today.tomorrow().ok()?),
            _ if day.starts_with(|c: char| c.is_ascii_digit()) => {
                at(Date::strptime("%F", day).ok()?)
            }
            _ => today
                .series(1.day())
                .take(8)
                .filter(|it| day.is_empty() || is_named(it))
                .filter_map(at)
                .find(|it| *it > now),
        }
    };
    let moment = text.parse().ok().or_else(local).context(
        "--until must be like 08:00, \"Monday 08:00\", \"tomorrow 08:00\", \"2027-01-04 08:00\" or 2027-01-04T07:00:00Z",
    )?;
    ensure!(moment > now, "--until must be in the future");
    Ok(moment)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_may_have_days() {
        let hours = |text| positive_duration(text).ok().map(|it| it.as_secs_f64() / 3600.0);
        assert_eq!(
            ["3d", "1w", "1d12h", "1.5h", "30m"].map(hours),
            [72.0, 168.0, 36.0, 1.5, 0.5].map(Some)
        );
        assert_eq!(["0d", "-1d", "1mo", "3"].map(hours), [None; 4]);
    }

    #[test]
    fn a_moment_is_the_next_such_in_the_zone() {
        let zone = crate::syntax::cron::zone("Europe/Berlin").unwrap();
        // A Friday, at 11:00 there. The clocks go forward on Sunday.
        let read = |text| {
            moment(text, &zone, "2027-03-26T10:00:00Z".parse().unwrap()).map(|it| it.to_string())
        };
        for (text, expected) in [
            ("20:00", "03-26T19"),
            ("8:00", "03-27T07"),
            ("tomorrow 20:00", "03-27T19"),
            ("Monday 08:00", "03-29T06"),
            ("fri 08:00", "04-02T06"),
            ("2027-04-06 08:00", "04-06T06"),
            ("2027-04-06T08:00:00Z", "04-06T08"),
        ] {
            assert_eq!(read(text).unwrap(), format!("2027-{expected}:00:00Z"));
        }
        for text in ["Monday", "Mondy 08:00", "today 08:00", "2027-01-01 08:00", "25:00"] {
            assert!(read(text).is_err(), "{text}");
        }
    }
}
