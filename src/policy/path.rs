//! Field paths, written as Kubernetes writes them: `spec.files[0].path`, `metadata.labels[app]`.

use std::borrow::Cow;
use std::fmt;

use serde_json::Value;

pub(crate) const SPEC: Path<'static> = Path::root("spec");

/// A path under construction. It lives on the stack, so a valid object pays nothing for it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Path<'a> {
    parent: Option<&'a Path<'a>>,
    step: Step<'a>,
}

#[derive(Clone, Copy, Debug)]
enum Step<'a> {
    Fields(&'a str),
    Index(usize),
    Key(&'a str),
}

impl<'a> Path<'a> {
    /// A path from the top of the object; `fields` may be several names joined by dots, or none.
    pub(crate) const fn root(fields: &'a str) -> Self {
        Self { parent: None, step: Step::Fields(fields) }
    }

    /// `fields` may be several names joined by dots.
    pub(crate) const fn field(&'a self, fields: &'a str) -> Self {
        Self { parent: Some(self), step: Step::Fields(fields) }
    }

    pub(crate) const fn index(&'a self, index: usize) -> Self {
        Self { parent: Some(self), step: Step::Index(index) }
    }

    /// An entry of a map, such as a label.
    pub(crate) const fn key(&'a self, key: &'a str) -> Self {
        Self { parent: Some(self), step: Step::Key(key) }
    }

    /// A member whose name the user chose: a field if it can be written as one, else a key.
    pub(crate) fn member(&'a self, name: &'a str) -> Self {
        let plain = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
        if plain { self.field(name) } else { self.key(name) }
    }

    /// Pairs each item of the list at this path with its own path.
    pub(crate) fn items<'i, T>(&'a self, list: &'i [T]) -> impl Iterator<Item = (Self, &'i T)> {
        list.iter().enumerate().map(|(index, item)| (self.index(index), item))
    }

    fn segment_count(&self) -> usize {
        let own = match self.step {
            Step::Fields("") => 0,
            Step::Fields(names) => 1 + names.bytes().filter(|&byte| byte == b'.').count(),
            Step::Index(_) | Step::Key(_) => 1,
        };
        own + self.parent.map_or(0, Self::segment_count)
    }

    fn append_to(&self, segments: &mut Vec<Segment>) {
        if let Some(parent) = self.parent {
            parent.append_to(segments);
        }
        match self.step {
            Step::Fields("") => {}
            Step::Fields(names) => segments.extend(names.split(['.']).map(field)),
            Step::Index(index) => segments.push(Segment::Index(index)),
            Step::Key(key) => segments.push(Segment::Key(key.to_owned())),
        }
    }
}

/// A finished path.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FieldPath(Vec<Segment>);

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Segment {
    Field(String),
    Index(usize),
    Key(String),
    /// A member whose name is not printed.
    Hidden(String),
}

impl Segment {
    /// The member of an object that it stands for.
    pub(crate) fn name(&self) -> Option<&str> {
        match self {
            Self::Field(name) | Self::Key(name) | Self::Hidden(name) => Some(name),
            Self::Index(_) => None,
        }
    }
}

pub(super) fn descend<'v>(root: &'v Value, path: &[Segment]) -> Option<&'v Value> {
    path.iter().try_fold(root, |value, segment| match segment {
        Segment::Field(name) | Segment::Key(name) | Segment::Hidden(name) => value.get(name),
        Segment::Index(index) => value.get(index),
    })
}

pub(super) fn descend_mut<'v>(root: &'v mut Value, path: &[Segment]) -> Option<&'v mut Value> {
    path.iter().try_fold(root, |value, segment| match segment {
        Segment::Field(name) | Segment::Key(name) | Segment::Hidden(name) => value.get_mut(name),
        Segment::Index(index) => value.get_mut(index),
    })
}

impl From<Path<'_>> for FieldPath {
    fn from(path: Path<'_>) -> Self {
        // There may be one for each item of a very long list, so none has room to spare.
        let mut segments = Vec::with_capacity(path.segment_count());
        path.append_to(&mut segments);
        Self(segments)
    }
}

impl FromIterator<Segment> for FieldPath {
    fn from_iter<I: IntoIterator<Item = Segment>>(segments: I) -> Self {
        Self(segments.into_iter().collect())
    }
}

fn field(name: &str) -> Segment {
    Segment::Field(name.to_owned())
}

impl FieldPath {
    /// Reads back a path that has no list index; whatever is in brackets is a key.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let mut segments = Vec::new();
        let mut rest = text;
        loop {
            let (names, bracketed) = rest.split_once('[').unwrap_or((rest, ""));
            segments.extend(names.split('.').filter(|name| !name.is_empty()).map(field));
            if bracketed.is_empty() {
                return (!segments.is_empty()).then_some(Self(segments));
            }
            let (key, after) = bracketed.split_once(']')?;
            segments.push(Segment::Key(key.to_owned()));
            rest = after;
        }
    }

    pub(crate) fn segments(&self) -> &[Segment] {
        &self.0
    }

    /// This path and each above it, outermost first.
    pub(crate) fn prefixes(&self) -> impl Iterator<Item = &[Segment]> {
        (1..=self.0.len()).filter_map(|length| self.0.get(..length))
    }

    pub(crate) fn join(mut self, below: &Self) -> Self {
        self.0.extend_from_slice(&below.0);
        self
    }

    pub(crate) fn starts_with(&self, prefix: &Self) -> bool {
        self.0.starts_with(&prefix.0)
    }

    pub(crate) fn parent(&self) -> Self {
        self.clone().truncated(self.0.len().saturating_sub(1))
    }

    pub(crate) fn truncated(mut self, length: usize) -> Self {
        self.0.truncate(length);
        self
    }

    /// Keeps the last name from being printed.
    pub(crate) fn hide_last(&mut self) {
        if let Some(last) = self.0.last_mut()
            && let Some(name) = last.name()
        {
            *last = Segment::Hidden(name.to_owned());
        }
    }

    /// Whether the last name is hidden, or has a value stuck to it, which may be secret.
    pub(crate) fn ends_in_secret(&self) -> bool {
        match self.0.last() {
            Some(Segment::Key(key)) => name_before_value(key).is_some(),
            last => matches!(last, Some(Segment::Hidden(_))),
        }
    }

    pub(crate) fn has_index(&self) -> bool {
        self.0.iter().any(|segment| matches!(segment, Segment::Index(_)))
    }

    /// What stays the same when list items move.
    pub(crate) fn without_indexes(&self) -> Self {
        let named = self.0.iter().filter(|segment| !matches!(segment, Segment::Index(_)));
        Self(named.cloned().collect())
    }

    /// The value at this path. Null counts as absent, as it does for the API server.
    pub(crate) fn find<'v>(&self, root: &'v Value) -> Option<&'v Value> {
        descend(root, &self.0).filter(|value| !value.is_null())
    }

    /// Whether `root` has this path, if only as null.
    pub(crate) fn is_written_in(&self, root: &Value) -> bool {
        descend(root, &self.0).is_some()
    }
}

/// `{password:secret}`, without its space, is one key to YAML. No real key has these signs.
fn name_before_value(key: &str) -> Option<&str> {
    key.split_once([':', '=']).map(|(name, _)| name)
}

/// Names come from users: keep them on one line, and no longer than a label key.
fn shown(name: &str) -> Cow<'_, str> {
    const LONGEST: usize = 320;
    if name.len() <= LONGEST && name.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return name.into();
    }
    name.escape_debug().take(LONGEST).collect()
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, segment) in self.0.iter().enumerate() {
            match segment {
                Segment::Field(name) if position == 0 => f.write_str(&shown(name))?,
                Segment::Field(name) => write!(f, ".{}", shown(name))?,
                Segment::Index(index) => write!(f, "[{index}]")?,
                Segment::Hidden(_) => f.write_str("[***]")?,
                Segment::Key(key) => match name_before_value(key) {
                    Some(name) => write!(f, "[{}:***]", shown(name))?,
                    None => write!(f, "[{}]", shown(key))?,
                },
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn prints_as_kubernetes_does() {
        let path = FieldPath::from(SPEC.field("a.b").index(2).key("x.io/y").member("odd\nname"));
        assert_eq!(path.to_string(), r"spec.a.b[2][x.io/y][odd\nname]");
    }

    #[test]
    fn parses_what_it_prints() {
        let path = FieldPath::from(SPEC.field("labels").key("x.io/y").field("z"));
        assert_eq!(FieldPath::parse(&path.to_string()), Some(path));
        assert_eq!(FieldPath::parse(""), None);
        assert_eq!(FieldPath::parse("spec[open"), None);
    }

    #[test]
    fn finds_values_but_not_nulls() {
        let object = json!({"spec": {"a": [{"b": 1, "c": null}]}});
        let find = |name| FieldPath::from(SPEC.field("a").index(0).field(name)).find(&object);
        assert_eq!(find("b"), Some(&json!(1)));
        assert_eq!(find("c"), None);
    }
}
