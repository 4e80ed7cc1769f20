//! Applies the rules on files, users and time servers that NodeConfigs get too.

use super::subject::Subject;
use crate::checks::first_boot::files::{self, NoContent};
use crate::checks::first_boot::templating::Templating;
use crate::checks::first_boot::{check_time_servers, users};
use crate::model::Written;
use crate::model::bootstrap::{Format, User};
use crate::policy::{Findings, Rule};

/// Cluster API admits more than a NodeConfig does, so the other rules only warn here.
const DENYING_RULES: &[&Rule] = &[
    &files::FILE_CONTENT,
    &files::FILE_ENCODING,
    &users::USER_PASSWORD,
    &users::SSH_PRIVATE_KEY,
    &users::USER_NAME,
];

pub(super) fn check(subject: &Subject<'_>, findings: &mut Findings) {
    let bootstrap = subject.bootstrap;
    let user_data = &bootstrap.user_data;
    let templating = if user_data.is_jinja_template { Templating::Jinja } else { Templating::None };
    let accounts = bootstrap.users.iter().map(|user| as_machine_gets(user, subject));
    let found = findings.added_by(|findings| {
        files::check(&bootstrap.files, NoContent::MeansEmpty, templating, findings);
        users::check(accounts, templating, findings);
        check_time_servers(&bootstrap.time.servers, templating, findings);
    });
    for finding in found {
        finding.certain_if(DENYING_RULES.contains(&&*finding.rule));
        // The password is locked whatever a variable makes of it.
        if *finding.rule == users::USER_PASSWORD_LOCKED {
            finding.despite_placeholders();
        }
    }
}

fn as_machine_gets(user: &User, subject: &Subject<'_>) -> User {
    let mut user = user.clone();
    // Templates leave an empty text where an optional key is not given.
    user.ssh_keys.edit(|keys| keys.retain(|key| key.is_set()));
    if subject.bootstrap.user_data.is_pasted {
        // Pasted into YAML, a name loses a comment and the white space around it.
        user.name.edit(|name| *name = name.split(" #").next().unwrap_or_default().trim().into());
    }
    // Only cloud-init locks passwords.
    if subject.format() != Format::CloudConfig {
        user.locks_password.written = Written::Known(false);
    }
    user
}
