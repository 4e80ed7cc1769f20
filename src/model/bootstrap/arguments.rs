//! The extra arguments of a program, and what the program receives of them.

use crate::model::{List, Text};
use crate::syntax::placeholder::has_placeholder;

/// The extra arguments of one program.
#[derive(Default, PartialEq)]
pub(crate) struct Arguments {
    pub list: List<Argument>,
}

#[derive(PartialEq)]
pub(crate) struct Argument {
    /// The flag's name, without dashes before it.
    pub name: String,
    /// The value as it is written. Its place is that of the whole argument.
    pub value: Text,
    pub delivery: Delivery,
}

/// How an argument gets to its program.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Delivery {
    /// The program gets the value as it is written.
    Unchanged,
    /// The arguments are joined into one line, which systemd splits and unquotes. So a value may be
    /// in quotes, or be followed by further flags.
    ThroughSystemd,
}

impl Arguments {
    /// The most arguments of a program, and the most items of one value, that are read. No real
    /// command line has more, and each unknown name costs a search for similar ones.
    pub(crate) const MOST: usize = 256;

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Argument> {
        self.list.iter()
    }

    /// The last argument of this name, which is the one that counts.
    pub(crate) fn get(&self, name: &str) -> Option<&Argument> {
        // Kubernetes' programs read an underscore in a flag's name as a hyphen.
        let is_named = |argument: &&Argument| {
            argument.name.chars().map(|c| if c == '_' { '-' } else { c }).eq(name.chars())
        };
        self.list.iter().rfind(is_named)
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// Like [`Self::get`], but only if the value is known and not empty.
    pub(crate) fn known(&self, name: &str) -> Option<&Argument> {
        self.get(name).filter(|it| !it.received().is_empty() && it.is_known(it.received()))
    }

    /// What the program receives for this flag. It is empty if the flag is not given.
    pub(crate) fn value(&self, name: &str) -> &str {
        self.get(name).map_or("", Argument::received)
    }
}

impl Argument {
    /// The value that the program receives.
    pub(crate) fn received(&self) -> &str {
        let written = self.value.as_str();
        if self.delivery == Delivery::Unchanged {
            return written;
        }
        let before_next_flag = written.split(" -").next().unwrap_or_default().trim();
        let unquoted = |quote: char| before_next_flag.strip_prefix(quote)?.strip_suffix(quote);
        unquoted('"').or(unquoted('\'')).unwrap_or(before_next_flag)
    }

    /// Whether the program gets this `part` of the value as it is written, unchanged by
    /// placeholders, by Jinja and by systemd's unquoting.
    pub(crate) fn is_known(&self, part: &str) -> bool {
        let loses_quotes =
            self.delivery == Delivery::ThroughSystemd && part.contains(['"', '\'', '\\']);
        let has_jinja_statement = self.received().contains("{%");
        !loses_quotes && !has_jinja_statement && !has_placeholder(part)
    }

    /// The items of a comma-separated value. A comma inside a variable's braces separates nothing.
    pub(crate) fn items(&self) -> impl Iterator<Item = &str> {
        let mut open_braces = 0_usize;
        let separates = move |character: char| {
            match character {
                '{' => open_braces += 1,
                '}' => open_braces = open_braces.saturating_sub(1),
                _ => {}
            }
            character == ',' && open_braces == 0
        };
        let items = self.received().split(separates).map(str::trim);
        items.filter(|item| !item.is_empty()).take(Arguments::MOST)
    }

    pub(crate) fn known_items(&self) -> impl Iterator<Item = &str> {
        self.items().filter(|item| self.is_known(item))
    }
}
