//! Go durations such as `1h30m`, as Kubernetes' `metav1.Duration` reads and writes them.
//!
//! Crates for this take another grammar (`1d`, `1h 30m`) or round differently, and a value that
//! we admit must mean the same to a controller written in Go.

use std::time::Duration;

const SECOND: u64 = 1_000_000_000;

/// Why a text is not a usable duration. Each message states the requirement.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Error {
    #[error("must be a duration such as 90s, 30m or 1h30m")]
    Malformed,
    #[error("must give each number a unit, as in 90s, 30m or 1h30m")]
    MissingUnit,
    #[error("must use the units h, m, s, ms, us or ns (a day is 24h)")]
    UnknownUnit,
    #[error("must be shorter than 292 years")]
    TooLong,
    /// Well formed for Go, which has negative durations.
    #[error("may not be negative")]
    Negative,
}

/// Parses what Go's `time.ParseDuration` does, except for values below zero.
pub(crate) fn parse(text: &str) -> Result<Duration, Error> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Ok(Duration::ZERO);
    }
    let mut nanos = 0_u64;
    loop {
        let (whole, tail) = take_while(rest, |c| c.is_ascii_digit());
        let (fraction, tail) = match tail.strip_prefix('.') {
            Some(tail) => take_while(tail, |c| c.is_ascii_digit()),
            None => ("", tail),
        };
        if whole.is_empty() && fraction.is_empty() {
            return Err(Error::Malformed);
        }
        let (unit, tail) = take_while(tail, |c| c != '.' && !c.is_ascii_digit());
        nanos = term(whole, fraction, nanos_in(unit)?)
            .and_then(|term| nanos.checked_add(term))
            .filter(|&sum| i64::try_from(sum).is_ok())
            .ok_or(Error::TooLong)?;
        rest = tail;
        if rest.is_empty() {
            break;
        }
    }
    if text.starts_with('-') && nanos > 0 {
        return Err(Error::Negative);
    }
    Ok(Duration::from_nanos(nanos))
}

/// Writes a duration that [`parse`] reads back, leaving out parts that are zero: `1h30m`.
pub(crate) fn format(duration: Duration) -> String {
    let seconds = duration.as_secs();
    let nanos = duration.subsec_nanos();
    let mut text = String::new();
    for (count, unit) in [(seconds / 3600, 'h'), (seconds / 60 % 60, 'm')] {
        if count > 0 {
            text += &format!("{count}{unit}");
        }
    }
    if !seconds.is_multiple_of(60) || nanos > 0 || text.is_empty() {
        let decimal = format!("{}.{nanos:09}", seconds % 60);
        text += decimal.trim_end_matches('0').trim_end_matches('.');
        text.push('s');
    }
    text
}

fn take_while(text: &str, keep: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !keep(c)).unwrap_or(text.len()))
}

fn nanos_in(unit: &str) -> Result<u64, Error> {
    match unit {
        "ns" => Ok(1),
        // Go takes both the micro sign and the Greek letter.
        "us" | "\u{b5}s" | "\u{3bc}s" => Ok(1_000),
        "ms" => Ok(1_000_000),
        "s" => Ok(SECOND),
        "m" => Ok(60 * SECOND),
        "h" => Ok(3600 * SECOND),
        "" => Err(Error::MissingUnit),
        _ => Err(Error::UnknownUnit),
    }
}

/// `whole.fraction` units in nanoseconds, rounded down, or `None` on overflow.
fn term(whole: &str, fraction: &str, unit: u64) -> Option<u64> {
    let whole = if whole.is_empty() { 0 } else { whole.parse::<u64>().ok()? };
    let fraction =
        fraction.bytes().rev().fold(0, |sum, digit| (sum + u64::from(digit - b'0') * unit) / 10);
    whole.checked_mul(unit)?.checked_add(fraction)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accepts_what_go_accepts() {
        for (text, nanos) in [
            ("0", 0),
            ("-0s", 0),
            ("+5s", 5 * SECOND),
            ("5.s", 5 * SECOND),
            (".5s", SECOND / 2),
            ("1.5h", 5400 * SECOND),
            ("30m1h", 5400 * SECOND),
            ("1ms2us3ns", 1_002_003),
            ("1\u{b5}s1\u{3bc}s", 2_000),
            ("0.100000000000000000000h", 360 * SECOND),
            ("2562047h47m16.854775807s", i64::MAX as u64),
        ] {
            assert_eq!(parse(text), Ok(Duration::from_nanos(nanos)), "{text}");
        }
    }

    #[test]
    fn rejects_the_rest_with_the_reason() {
        for (text, error) in [
            ("", Error::Malformed),
            ("-", Error::Malformed),
            (".s", Error::Malformed),
            (" 1s", Error::Malformed),
            ("30", Error::MissingUnit),
            ("1h30", Error::MissingUnit),
            ("1d", Error::UnknownUnit),
            ("1h 30m", Error::UnknownUnit),
            ("-1s", Error::Negative),
            ("2562047h47m16.854775808s", Error::TooLong),
            ("99999999999999999999ns", Error::TooLong),
        ] {
            assert_eq!(parse(text), Err(error), "{text}");
        }
    }

    #[test]
    fn formats_without_zero_parts() {
        for text in ["0s", "10s", "0.25s", "30m", "1h30m", "1h10s", "8760h"] {
            assert_eq!(format(parse(text).unwrap()), text);
        }
    }

    #[test]
    fn reads_back_what_it_writes() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let duration = Duration::from_nanos(random.u64(..) >> random.u32(1..64));
            assert_eq!(parse(&format(duration)), Ok(duration));
        }
    }
}
