//! Five-field cron expressions, and the instants at which they fire in a time zone.
//!
//! croner reads the fields and matches dates. The search is ours, so that it is bounded and so
//! that every expression treats daylight saving alike: a time that the clocks skip fires as they
//! jump, and a time that they repeat fires only the first time.

#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;
use std::str::FromStr;
use std::sync::LazyLock;

use croner::parser::{CronParser, Seconds};
use jiff::civil::{Date, DateTime, Time, date};
use jiff::tz::{AmbiguousOffset, TimeZone, TimeZoneDatabase};
use jiff::{Timestamp, ToSpan};

/// The longest expression that is read. It has room to list every minute and hour.
const LONGEST: usize = 400;

/// The longest wait for a tick is for a 29 February across a year such as 2100.
const SEARCH_DAYS: usize = 8 * 366;

const FIELDS: [(&str, &str); 5] = [
    ("minute", "0 to 59"),
    ("hour", "0 to 23"),
    ("day of the month", "1 to 31"),
    ("month", "1 to 12, or JAN to DEC"),
    ("weekday", "0 to 7, or SUN to SAT"),
];

/// Why a text is not a usable expression. Each message states the requirement.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Error {
    #[error("must be at most {LONGEST} characters long")]
    TooLong,
    #[error("must have five fields: minute, hour, day of the month, month and weekday")]
    FieldCount,
    #[error("must give the {name} as {values}, or as a list, a rising range or a step of those")]
    Field { name: &'static str, values: &'static str },
    #[error("must name a day that exists, or it never fires")]
    NeverFires,
}

/// The zone with this IANA name. The data is built in, so that every machine agrees.
pub(crate) fn zone(name: &str) -> Option<TimeZone> {
    static ZONES: LazyLock<TimeZoneDatabase> = LazyLock::new(TimeZoneDatabase::bundled);
    ZONES.get(name).ok().filter(|zone| !zone.is_unknown())
}

/// An expression that fires at some time.
#[derive(Clone, Debug)]
pub(crate) struct Cron {
    pattern: croner::Cron,
    /// When it fires on a matching day, in order.
    times: Vec<Time>,
    days_off: Vec<RangeInclusive<Date>>,
}

impl FromStr for Cron {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.len() > LONGEST {
            return Err(Error::TooLong);
        }
        let pattern = parse(text).ok_or_else(|| diagnose(text))?;
        let hours = pattern.pattern.hours.values();
        let minutes = pattern.pattern.minutes.values();
        let time = |h: u16, m: u16| Time::new(h.try_into().ok()?, m.try_into().ok()?, 0, 0).ok();
        let times = hours.iter().flat_map(|&h| minutes.iter().filter_map(move |&m| time(h, m)));
        let cron = Self { times: times.collect(), pattern, days_off: Vec::new() };
        if leap_year().any(|day| cron.fires_on(day)) { Ok(cron) } else { Err(Error::NeverFires) }
    }
}

/// Reads `DATE` or `FIRST..LAST`.
pub(crate) fn days(text: &str) -> Option<RangeInclusive<Date>> {
    let (first, last) = text.split_once("..").unwrap_or((text, text));
    let read = |day: &str| Date::strptime("%F", day.trim()).ok().filter(|it| it.year() >= 2000);
    Some(read(first)?..=read(last)?).filter(|days| !days.is_empty())
}

impl Cron {
    /// The same expression, which does not fire on these days.
    pub(crate) fn except(self, days_off: Vec<RangeInclusive<Date>>) -> Self {
        Self { days_off, ..self }
    }

    /// The first tick later than `after`.
    pub(crate) fn next(&self, after: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        self.ticks(after, zone, SEARCH_DAYS).next()
    }

    /// The ticks later than `after`, for so many days.
    pub(crate) fn ticks(
        &self,
        after: Timestamp,
        zone: &TimeZone,
        days: usize,
    ) -> impl Iterator<Item = Timestamp> {
        // A change of the clocks can carry a tick across midnight.
        let start = zone.to_datetime(after).date().yesterday().into_iter();
        let days =
            start.flat_map(|day| day.series(1.day())).take(days).filter(|&day| self.fires_on(day));
        days.flat_map(|day| self.ticks_on(day, zone)).filter(move |&tick| tick > after)
    }

    /// The last tick that is not later than `until`.
    pub(crate) fn previous(&self, until: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        let start = zone.to_datetime(until).date().tomorrow().ok()?;
        let days = start.series((-1).day()).take(SEARCH_DAYS).filter(|&day| self.fires_on(day));
        days.flat_map(|day| self.ticks_on(day, zone).rev()).find(|&tick| tick <= until)
    }

    /// A time of day at which both expressions fire on some date.
    pub(crate) fn shared_time(&self, other: &Self) -> Option<Time> {
        let time = self.times.iter().find(|time| other.times.binary_search(time).is_ok())?;
        // In 28 years every date falls on every weekday.
        let mut days = date(2000, 1, 1).series(1.day()).take(28 * 366);
        days.any(|day| self.fires_on(day) && other.fires_on(day)).then_some(*time)
    }

    fn fires_on(&self, day: Date) -> bool {
        let matches = |&time| self.pattern.is_time_matching(&day.to_datetime(time)) == Ok(true);
        self.times.first().is_some_and(matches) && !self.days_off.iter().any(|it| it.contains(&day))
    }

    fn ticks_on(&self, day: Date, zone: &TimeZone) -> impl DoubleEndedIterator<Item = Timestamp> {
        self.times.iter().filter_map(move |&time| instant(day.to_datetime(time), zone))
    }
}

/// The first instant at which the clocks of `zone` have reached `wall`.
fn instant(wall: DateTime, zone: &TimeZone) -> Option<Timestamp> {
    let reading = zone.to_ambiguous_timestamp(wall);
    let earlier = reading.earlier().ok()?;
    match reading.offset() {
        AmbiguousOffset::Gap { .. } => Some(zone.following(earlier).next()?.timestamp()),
        AmbiguousOffset::Fold { .. } | AmbiguousOffset::Unambiguous { .. } => Some(earlier),
    }
}

fn leap_year() -> impl Iterator<Item = Date> {
    date(2000, 1, 1).series(1.day()).take(366)
}

/// Takes what a Kubernetes CronJob does, and 7 for Sunday. croner's `L`, `W`, `#` and `+` are
/// refused: with them, ticks can be decades apart.
fn parse(text: &str) -> Option<croner::Cron> {
    let parser = CronParser::builder().seconds(Seconds::Disallowed).sloppy_ranges(true).build();
    let cron = parser.parse(text).ok()?;
    let fields = &cron.pattern;
    let extended = fields.days.has_modifiers()
        || fields.days_of_week.has_modifiers()
        || fields.matches_dom_and_dow();
    (!extended).then_some(cron)
}

/// Finds the field at fault by trying each alone.
fn diagnose(text: &str) -> Error {
    let Ok(given) = <[&str; 5]>::try_from(Vec::from_iter(text.split_whitespace())) else {
        return Error::FieldCount;
    };
    let faulty = given.iter().zip(FIELDS).enumerate().find(|(position, (field, _))| {
        let before = "* ".repeat(*position);
        let after = " *".repeat(4 - position);
        parse(&format!("{before}{field}{after}")).is_none()
    });
    faulty.map_or(Error::FieldCount, |(_, (_, (name, values)))| Error::Field { name, values })
}
