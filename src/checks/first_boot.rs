//! Rules for what cloud-init does at first boot: files, users and time servers.
//!
//! A value that Jinja expands is known only on the server, so its form is not judged. No finding
//! shows content, a command, a hash or a key.

pub(crate) mod encoding;
pub(crate) mod files;
pub(crate) mod spec;
pub(crate) mod templating;
pub(crate) mod users;

use serde_json::Value;

use crate::adapters::{Cursor, cloud_init};
use crate::model::{List, Text};
use crate::policy::{Findings, rules};
use crate::syntax::names;
use templating::Templating;

rules! {
    /// One Jinja syntax error makes cloud-init drop all of the user data, so the server boots
    /// with no users, keys or files.
    JINJA_SYNTAX = deny "jinja-syntax";
    /// The NTP client may not reach a server that is given as more than a host name or an IP
    /// address. Unless it has another, the clock drifts until certificates fail.
    NTP_SERVER = warn "ntp-server";
}

/// Judges an object whose spec has the fields of [`spec`], as a NodeConfig does. The lists may be
/// very long, so their items are read one at a time.
pub(crate) fn check_object(object: &Value, templating: Templating, findings: &mut Findings) {
    let spec = Cursor::new(object).at("spec");
    let listed_files = spec.at("files");
    let listed_files = listed_files.items().map(|it| cloud_init::file(&it));
    files::check(listed_files, files::NoContent::MayBeForgotten, templating, findings);
    users::check(spec.at("users").items().map(|it| cloud_init::user(&it)), templating, findings);
    check_time_servers(&spec.at("ntp.servers").texts(), templating, findings);
}

pub(crate) fn check_time_servers(
    servers: &List<Text>,
    templating: Templating,
    findings: &mut Findings,
) {
    for server in servers {
        if !names::is_host(server.as_str()) && templating.can_judge(server) {
            findings
                .invalid(&NTP_SERVER, server, "should be a host name or an IP address")
                .showing(server.as_str())
                .hint("give one server per item, without scheme, port or options");
        }
    }
}
