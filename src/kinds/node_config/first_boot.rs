//! Rules for a NodeConfig's user data as a whole.

#[cfg(test)]
mod tests;

use super::spec::NodeConfigSpec;
use super::user_data::{self, Error};
use crate::checks::first_boot::templating::Templating;
use crate::checks::first_boot::{JINJA_SYNTAX, check_object};
use crate::policy::{Findings, Json, Object, SPEC, rules};

rules! {
    /// With a value other than None or Jinja, it is not clear which braces are meant for Jinja.
    TEMPLATING = deny "templating";
    /// The user data is kept in a Secret, which holds at most 1 MiB.
    USER_DATA_SIZE = deny "user-data-size";
}

pub(super) fn check(config: &Object<'_, NodeConfigSpec>, findings: &mut Findings) {
    let spec = &config.spec;
    if let Some(name) = &spec.templating {
        findings.one_of(&TEMPLATING, SPEC.field("templating"), name, &Templating::NAMES);
    }
    let templating = Templating::named(spec.templating.as_deref());
    check_object(config.raw, templating, findings);
    if !user_data::is_harmless(config.at("spec")) {
        check_user_data(spec, templating, findings);
    }
}

fn check_user_data(spec: &NodeConfigSpec, templating: Templating, findings: &mut Findings) {
    for error in user_data::certain_errors(spec) {
        match error {
            Error::Template { field, fault } => {
                let message = format!("must be valid Jinja: {fault}");
                findings.invalid(&JINJA_SYNTAX, field, message).hint(match templating {
                    Templating::Jinja => "put other braces between {% raw %} and {% endraw %}",
                    _ => "if no text is meant for Jinja, set templating: None",
                });
            }
            Error::TooLarge { size } => {
                let message = format!("must give at most 1 MiB of user data, not {size} bytes");
                findings
                    .too_long(&USER_DATA_SIZE, SPEC, message)
                    .hint("compress large files with gzip+base64, or put them in the image");
            }
            // Admission reads no Secret; the controller reports these.
            Error::MissingSecret { .. } | Error::UnusableSecret { .. } => {}
        }
    }
}
