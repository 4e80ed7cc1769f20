//! Versions and constraints by the rules of Masterminds/semver, which are not those of Cargo.

use std::cmp::Ordering;
use std::fmt;

use super::budget::{Outcome, RARE_CASE, Stop};

const NOT_A_VERSION: Stop = Stop::Fails("is given a string that is not a version");

pub(super) struct Version {
    pub major: u64,
    pub minor: u64,
    pub patch: u64,
    pub prerelease: String,
    pub metadata: String,
    pub original: String,
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn has_leading_zero(text: &str) -> bool {
    is_number(text) && text.len() > 1 && text.starts_with('0')
}

/// Splits off the identifiers that follow `sign`.
fn split_suffix(text: &str, sign: char) -> Outcome<(&str, &str)> {
    let is_identifier = |part: &str| {
        !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    match text.split_once(sign) {
        Some((_, suffix)) if !suffix.split('.').all(is_identifier) => Err(NOT_A_VERSION),
        split => Ok(split.unwrap_or((text, ""))),
    }
}

impl Version {
    /// Mirrors `NewVersion` in `version.go`.
    pub(super) fn parse(original: &str) -> Outcome<Self> {
        let (rest, metadata) = split_suffix(original.strip_prefix('v').unwrap_or(original), '+')?;
        let (core, prerelease) = split_suffix(rest, '-')?;
        if core.split('.').count() > 3
            || !core.split('.').all(is_number)
            || prerelease.split('.').any(has_leading_zero)
        {
            return Err(NOT_A_VERSION);
        }
        // The library's releases differ on leading zeros and on length.
        if core.split('.').any(has_leading_zero) || original.len() > 256 {
            return Err(RARE_CASE);
        }
        let mut numbers = core.split('.');
        let mut next = || numbers.next().map_or(Ok(0), str::parse).map_err(|_| NOT_A_VERSION);
        Ok(Self {
            major: next()?,
            minor: next()?,
            patch: next()?,
            prerelease: prerelease.to_owned(),
            metadata: metadata.to_owned(),
            original: original.to_owned(),
        })
    }

    fn core(&self) -> [u64; 3] {
        [self.major, self.minor, self.patch]
    }

    pub(super) fn compare(&self, other: &Self) -> Ordering {
        /// A number is less than a word.
        fn parts(version: &Version) -> impl Iterator<Item = Result<u64, &str>> {
            version.prerelease.split('.').map(|part| part.parse().map_err(|_| part))
        }
        (self.core().cmp(&other.core()))
            .then(self.prerelease.is_empty().cmp(&other.prerelease.is_empty()))
            .then_with(|| parts(self).cmp(parts(other)))
    }

    /// Mirrors `NewConstraint` and `Check` in `constraints.go`.
    pub(super) fn satisfies(&self, constraints: &str) -> Outcome<bool> {
        if constraints.len() > 512 || constraints.split("||").count() > 32 {
            return Err(RARE_CASE);
        }
        let mut is_satisfied = false;
        for group in constraints.split("||") {
            is_satisfied |=
                self.satisfies_all(&Constraint::parse_group(group).ok_or(RARE_CASE)?)?;
        }
        Ok(is_satisfied)
    }

    fn satisfies_all(&self, group: &[Constraint<'_>]) -> Outcome<bool> {
        let is_in_range = group.iter().all(|constraint| constraint.admits(self));
        if !is_in_range || self.prerelease.is_empty() {
            return Ok(is_in_range);
        }
        // Until 3.4, each constraint had to name a prerelease, except an exact `!=`. Since then,
        // one of the group must. Controllers with either are in use.
        let names_one = |constraint: &Constraint<'_>| !constraint.version.prerelease.is_empty();
        let formerly =
            group.iter().all(|one| names_one(one) || one.operator == "!=" && one.given == 3);
        if formerly == group.iter().any(names_one) { Ok(formerly) } else { Err(RARE_CASE) }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)?;
        let suffixes = [('-', &self.prerelease), ('+', &self.metadata)];
        suffixes
            .iter()
            .filter(|(_, text)| !text.is_empty())
            .try_for_each(|(sign, text)| write!(f, "{sign}{text}"))
    }
}

struct Constraint<'c> {
    operator: &'c str,
    /// With zeros for the numbers that are not given.
    version: Version,
    /// How many numbers come before the first wildcard or the end.
    given: usize,
}

impl<'c> Constraint<'c> {
    /// The constraints between two `||`. `None` for any but the usual ways to write them.
    fn parse_group(text: &'c str) -> Option<Vec<Self>> {
        const OPERATORS: [&str; 12] =
            ["!=", ">=", "=>", "<=", "=<", "~>", "=", ">", "<", "~", "^", ""];
        let mut group = Vec::new();
        for part in text.split(',') {
            let words = Vec::from_iter(part.split(' ').filter(|word| !word.is_empty()));
            let mut rest = Some(words.as_slice()).filter(|words| !words.is_empty())?;
            while let [word, after @ ..] = rest {
                rest = match after {
                    ["-", to, after @ ..] if !text.contains(',') && group.is_empty() => {
                        group.extend([Self::parse(">=", word)?, Self::parse("<=", to)?]);
                        after
                    }
                    [version, after @ ..] if OPERATORS.contains(word) => {
                        group.push(Self::parse(word, version)?);
                        after
                    }
                    _ => {
                        let operator = OPERATORS.iter().find(|sign| word.starts_with(**sign))?;
                        group.push(Self::parse(operator, word.strip_prefix(operator)?)?);
                        after
                    }
                };
            }
        }
        Some(group)
    }

    fn parse(operator: &'c str, text: &str) -> Option<Self> {
        let text = text.strip_prefix('v').unwrap_or(text);
        let (core, suffix) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
        let parts = Vec::from_iter(core.split('.'));
        let given = parts.iter().take_while(|part| is_number(part)).count();
        let (numbers, wildcards) = parts.split_at(given);
        if parts.len() > 3 || !wildcards.iter().all(|part| matches!(*part, "x" | "X" | "*")) {
            return None;
        }
        let core = if given == 0 { "0".to_owned() } else { numbers.join(".") };
        Some(Self { operator, version: Version::parse(&(core + suffix)).ok()?, given })
    }

    /// Leaves aside whether a prerelease is welcome at all.
    fn admits(&self, version: &Version) -> bool {
        let (bound, given) = (&self.version, self.given);
        let order = version.compare(bound);
        let leading =
            |count| version.core().iter().take(count).cmp(bound.core().iter().take(count));
        let is_partial = matches!(given, 1 | 2);
        match self.operator {
            "!=" if given == 1 => leading(1).is_ne(),
            "!=" if given == 2 => leading(2).is_ne() || version.prerelease != bound.prerelease,
            "!=" => order.is_ne(),
            ">" if is_partial => leading(given).is_gt(),
            ">" => order.is_gt(),
            "<" => order.is_lt(),
            ">=" | "=>" => order.is_ge(),
            "<=" | "=<" if given == 3 => order.is_le(),
            "<=" | "=<" => leading(if given == 1 { 1 } else { 2 }).is_le(),
            "" | "=" if given == 3 => order.is_eq(),
            _ if order.is_lt() => false,
            "^" if bound.major > 0 || given == 1 => leading(1).is_eq(),
            "^" if bound.minor > 0 || given == 2 => leading(2).is_eq(),
            "^" => leading(3).is_eq(),
            _ if is_partial => leading(given).is_eq(),
            _ => bound.core() == [0; 3] || leading(2).is_eq(),
        }
    }
}
