//! `spec.templating`: which of the text in a spec is meant for Jinja.

use crate::model::Text;
use crate::syntax::jinja::{self, Template};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Templating {
    None,
    /// Only expressions that start with cloud-init's instance data.
    Automatic,
    Jinja,
}

impl Templating {
    pub(crate) const NAMES: [&str; 2] = ["None", "Jinja"];

    pub(crate) fn named(name: Option<&str>) -> Self {
        match name {
            Some("None") => Self::None,
            Some("Jinja") => Self::Jinja,
            _ => Self::Automatic,
        }
    }

    pub(crate) fn parse(self, text: &str) -> Result<Template<'_>, jinja::Error> {
        match self {
            Self::None => Ok(Template::literal(text)),
            Self::Automatic => Template::parse_only(text, is_instance_data),
            Self::Jinja => Template::parse(text),
        }
    }

    /// Whether `text` is what the server gets, so that a rule can judge it.
    pub(crate) fn is_literal(self, text: &str) -> bool {
        !jinja::has_tag(text) || self.parse(text).is_ok_and(|template| template.is_literal())
    }

    /// Like [`Self::is_literal`], for a field that may also hold something else than a text.
    pub(crate) fn can_judge(self, text: &Text) -> bool {
        !text.is_unknown() && self.is_literal(text.as_str())
    }
}

/// Whether a Jinja expression starts with a variable in which cloud-init describes the machine.
pub(crate) fn is_instance_data(expression: &str) -> bool {
    let end = expression.find(|c: char| !c.is_alphanumeric() && c != '_');
    match expression.split_at(end.unwrap_or(expression.len())) {
        ("ds" | "v1", rest) => rest.starts_with(['.', '[']),
        (name, _) => matches!(name, "local_hostname" | "instance_id"),
    }
}
