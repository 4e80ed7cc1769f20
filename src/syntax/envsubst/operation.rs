//! What the sign after a variable's name does to its value.

use globset::GlobBuilder;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operation {
    Plain,
    Length,
    /// Unlike a shell, Flux takes `:?` and `:+` for this too.
    Default,
    Substring,
    Upper(Letters),
    Lower(Letters),
    TrimStart(Match),
    TrimEnd(Match),
    Replace(Occurrence),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Letters {
    First,
    All,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Match {
    Shortest,
    Longest,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Occurrence {
    First,
    All,
    AtStart,
    AtEnd,
}

/// Each sign stands before those that it starts with.
const SIGNS: &[(&str, Operation)] = &[
    (":=", Operation::Default),
    (":-", Operation::Default),
    (":?", Operation::Default),
    (":+", Operation::Default),
    ("=", Operation::Default),
    (":", Operation::Substring),
    ("^^", Operation::Upper(Letters::All)),
    ("^", Operation::Upper(Letters::First)),
    (",,", Operation::Lower(Letters::All)),
    (",", Operation::Lower(Letters::First)),
    ("##", Operation::TrimStart(Match::Longest)),
    ("#", Operation::TrimStart(Match::Shortest)),
    ("%%", Operation::TrimEnd(Match::Longest)),
    ("%", Operation::TrimEnd(Match::Shortest)),
    ("//", Operation::Replace(Occurrence::All)),
    ("/#", Operation::Replace(Occurrence::AtStart)),
    ("/%", Operation::Replace(Occurrence::AtEnd)),
    ("/", Operation::Replace(Occurrence::First)),
];

/// Compiling a pattern takes about as long as copying this many bytes for each of its own.
const COST_OF_PATTERN: usize = 4096;

impl Operation {
    pub(super) fn take(cursor: &mut &str) -> Self {
        let found = SIGNS.iter().find(|(sign, _)| super::take(cursor, sign));
        found.map_or(Self::Plain, |(_, operation)| *operation)
    }

    /// The character at which each of its arguments ends.
    pub(super) fn ends_of_arguments(self) -> &'static [char] {
        match self {
            Self::Plain | Self::Length | Self::Upper(_) | Self::Lower(_) => &[],
            Self::Default | Self::TrimStart(_) | Self::TrimEnd(_) => &['}'],
            Self::Substring => &[':', '}'],
            Self::Replace(_) => &['/', '}'],
        }
    }

    /// The most bytes that applying it reads or makes.
    pub(super) fn cost(self, value: &str, arguments: &[String]) -> usize {
        let value = value.len() + 1;
        let arguments = arguments.iter().map(String::len).sum::<usize>() + 1;
        match self {
            Self::Replace(Occurrence::All) => value.saturating_mul(arguments),
            Self::TrimStart(_) | Self::TrimEnd(_) => value
                .saturating_mul(value)
                .saturating_add(arguments.saturating_mul(COST_OF_PATTERN)),
            _ => value + arguments,
        }
    }

    /// `None` where Flux would fail, or make text that is not UTF-8.
    pub(super) fn apply(self, value: &str, arguments: &[String]) -> Option<String> {
        let first = arguments.first().map_or("", String::as_str);
        let second = arguments.get(1).map(String::as_str);
        Some(match self {
            Self::Default if value.is_empty() => first.to_owned(),
            Self::Plain | Self::Default => value.to_owned(),
            Self::Length => value.len().to_string(),
            Self::Substring => substring(value, first, second)?.to_owned(),
            Self::Upper(letters) => letters.changed(value, str::to_uppercase),
            Self::Lower(letters) => letters.changed(value, str::to_lowercase),
            Self::TrimStart(which) => which.trimmed(value, first).to_owned(),
            Self::TrimEnd(which) => reversed(which.trimmed(&reversed(value), &reversed(first))),
            Self::Replace(occurrence) => occurrence.replaced(value, first, second),
        })
    }
}

/// It counts bytes. An offset or a length that is no number leaves the value whole.
fn substring<'v>(value: &'v str, offset: &str, length: Option<&str>) -> Option<&'v str> {
    let (Ok(offset), Ok(length)) =
        (offset.parse::<isize>(), length.map(str::parse::<isize>).transpose())
    else {
        return Some(value);
    };
    let start = usize::try_from(offset).unwrap_or(value.len().saturating_add_signed(offset));
    let length = length.map_or(Some(usize::MAX), |length| length.try_into().ok())?;
    value.get(start.min(value.len())..start.saturating_add(length).min(value.len()))
}

fn reversed(text: &str) -> String {
    text.chars().rev().collect()
}

impl Letters {
    fn changed(self, value: &str, change: fn(&str) -> String) -> String {
        let first = value.chars().next().map_or(0, char::len_utf8);
        let (start, rest) = value.split_at(if self == Self::First { first } else { value.len() });
        change(start) + rest
    }
}

impl Match {
    /// `value` without the start that `pattern` matches.
    fn trimmed<'v>(self, value: &'v str, pattern: &str) -> &'v str {
        let Ok(glob) = GlobBuilder::new(pattern).backslash_escape(true).build() else {
            return value;
        };
        let matcher = glob.compile_matcher();
        let ends = value.char_indices().map(|(at, letter)| at + letter.len_utf8());
        let mut splits =
            ends.map(|end| value.split_at(end)).filter(|(start, _)| matcher.is_match(start));
        let found = if self == Self::Shortest { splits.next() } else { splits.next_back() };
        found.map_or(value, |(_, rest)| rest)
    }
}

impl Occurrence {
    /// Flux removes nothing at the start or the end: there it needs a text to put in.
    fn replaced(self, value: &str, old: &str, new: Option<&str>) -> String {
        let changed = match (self, new.filter(|new| !new.is_empty())) {
            (Self::First, new) => Some(value.replacen(old, new.unwrap_or_default(), 1)),
            (Self::All, new) => Some(value.replace(old, new.unwrap_or_default())),
            (Self::AtStart, Some(new)) => {
                value.strip_prefix(old).map(|rest| format!("{new}{rest}"))
            }
            (Self::AtEnd, Some(new)) => value.strip_suffix(old).map(|rest| format!("{rest}{new}")),
            (_, None) => None,
        };
        changed.unwrap_or_else(|| value.to_owned())
    }
}
