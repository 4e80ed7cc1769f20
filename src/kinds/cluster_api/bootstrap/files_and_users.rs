//! Applies the rules on files, users and time servers that NodeConfigs get too.

use super::subject::Subject;
use crate::checks::first_boot::templating::Templating;
use crate::checks::first_boot::{self, files, users};
use crate::model::bootstrap::{Format, User};
use crate::policy::{Finding, Findings};

pub(super) fn check(subject: &Subject<'_>, findings: &mut Findings) {
    let bootstrap = subject.bootstrap;
    let user_data = &bootstrap.user_data;
    let templating = if user_data.is_jinja_template { Templating::Jinja } else { Templating::None };
    let accounts = bootstrap.users.iter().map(|user| as_machine_gets(user, subject));

    let mut found = Findings::default();
    files::check(&bootstrap.files, templating, &mut found);
    users::check(accounts, templating, &mut found);
    first_boot::check_time_servers(&bootstrap.time.servers, templating, &mut found);
    // Cluster API admits more than a NodeConfig does, so the other rules only warn here.
    found.doubt_all_but(&[
        &files::FILE_CONTENT,
        &files::FILE_ENCODING,
        &users::USER_PASSWORD,
        &users::SSH_PRIVATE_KEY,
        &users::USER_NAME,
    ]);
    for mut finding in found.into_vec().into_iter().filter(|it| applies(it, subject)) {
        // The password is locked whatever a variable makes of it.
        if *finding.rule == users::USER_PASSWORD_LOCKED {
            finding.despite_placeholders();
        }
        findings.push(finding);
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
    user
}

fn applies(finding: &Finding, subject: &Subject<'_>) -> bool {
    if *finding.rule == users::USER_PASSWORD_LOCKED {
        // Only cloud-init locks passwords by default.
        return subject.format() == Format::CloudConfig;
    }
    // Cluster API stores a file that is meant to be empty without its content.
    *finding.rule != files::FILE_EMPTY
}
