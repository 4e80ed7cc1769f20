//! Rules for what cloud-init does at first boot: files, commands, users and time servers.
//!
//! A value that Jinja expands is known only on the server, so its form is not judged. No finding
//! shows content, a command, a hash or a key.

mod files;
#[cfg(test)]
mod tests;
mod users;

use super::spec::NodeConfigSpec;
use super::user_data::templating::Templating;
use super::user_data::{self, Error};
use crate::policy::{Cause, Findings, Json, Object, SPEC, rules};
use crate::syntax::names;

pub(super) use files::RULES as FILE_RULES;
pub(super) use users::RULES as USER_RULES;

rules! {
    /// With a value other than None or Jinja, it is not clear which braces are meant for Jinja.
    TEMPLATING = deny "templating";
    /// One Jinja syntax error makes cloud-init drop all of the user data, so the server boots
    /// with no users, keys or files.
    JINJA_SYNTAX = deny "jinja-syntax";
    /// The user data is kept in a Secret, which holds at most 1 MiB.
    USER_DATA_SIZE = deny "user-data-size";
    /// The NTP client cannot reach such a server, so the clock drifts until certificates fail. Each
    /// must be a host name or an IP address.
    NTP_SERVER = deny "ntp-server";
}

pub(super) fn check(config: &Object<'_, NodeConfigSpec>, findings: &mut Findings) {
    let spec = &config.spec;
    if let Some(name) = &spec.templating {
        findings.one_of(&TEMPLATING, SPEC.field("templating"), name, &Templating::NAMES);
    }
    let templating = Templating::of(spec);
    files::check(&spec.files, templating, findings);
    users::check(&spec.users, templating, findings);
    if let Some(ntp) = &spec.ntp {
        check_time_servers(&ntp.servers, templating, findings);
    }
    if !user_data::is_harmless(config.at("spec")) {
        check_user_data(spec, templating, findings);
    }
}

fn check_time_servers(servers: &[String], templating: Templating, findings: &mut Findings) {
    for (field, server) in SPEC.field("ntp.servers").items(servers) {
        if !names::is_host(server) && templating.is_literal(server) {
            findings
                .invalid(&NTP_SERVER, field, "must be a host name or an IP address")
                .showing(server)
                .hint("give one server per item, without scheme, port or options");
        }
    }
}

fn check_user_data(spec: &NodeConfigSpec, templating: Templating, findings: &mut Findings) {
    for error in user_data::certain_errors(spec) {
        match error {
            Error::Template { field, fault } => {
                let message = format!("must be valid Jinja: {fault}");
                findings.add(Cause::Invalid, &JINJA_SYNTAX, field, message).hint(
                    match templating {
                        Templating::Jinja => "put other braces between {% raw %} and {% endraw %}",
                        _ => "if no text is meant for Jinja, set templating: None",
                    },
                );
            }
            Error::TooLarge { size } => {
                let message = format!("must give at most 1 MiB of user data, not {size} bytes");
                findings
                    .add(Cause::TooLong, &USER_DATA_SIZE, SPEC, message)
                    .hint("compress large files with gzip+base64, or put them in the image");
            }
            // Admission reads no Secret; the controller reports these.
            Error::MissingSecret { .. } | Error::UnusableSecret { .. } => {}
        }
    }
}
