//! Texts that the provider pastes into the YAML of the user data, without quoting them.

use super::subject::Subject;
use crate::model::Text;
use crate::model::bootstrap::{File, Format};
use crate::policy::{Findings, rules};
use crate::syntax::jinja;
use crate::syntax::libyaml::{self, Content, Error};
use crate::syntax::placeholder::has_placeholder;

rules! {
    /// Cluster API pastes this text into YAML without quoting it. Here that breaks the YAML, so
    /// that cloud-init drops all of it, or changes what the text means.
    PASTED = deny "bootstrap-yaml";
}

/// Where in the user data a text is pasted.
#[derive(Clone, Copy)]
enum Place {
    FieldOfFile,
    FieldOfUser,
    SshKey,
}

impl Place {
    /// A small document that has `text` in this place, with Cluster API's indentation.
    fn document_with(self, text: &str) -> String {
        let before = match self {
            Self::FieldOfFile => "write_files:\n-   a: b\n    field: ",
            Self::FieldOfUser => "users:\n  - a: b\n    field: ",
            Self::SshKey => "users:\n  - a: b\n    keys:\n      - ",
        };
        format!("{before}{text}\nnext: section")
    }

    /// Whether YAML reads `text` as a map, or cuts off its end as a comment. An SSH key works
    /// without its end, so there only a map counts.
    fn changes(self, text: &str) -> bool {
        match self {
            Self::SshKey => {
                libyaml::parse(text).is_ok_and(|root| matches!(root.content, Content::Map(_)))
            }
            Self::FieldOfFile | Self::FieldOfUser => text.contains(" #"),
        }
    }
}

pub(super) fn check(subject: &Subject<'_>, findings: &mut Findings) {
    if !subject.bootstrap.user_data.is_pasted {
        return;
    }
    for content in subject.files().filter_map(File::plain_content) {
        check_indentation(content, findings);
    }
    if subject.format() != Format::CloudConfig {
        return;
    }
    for field in subject.files().flat_map(|file| [&file.path, &file.owner]) {
        check_text(field, Place::FieldOfFile, findings);
    }
    for user in &subject.bootstrap.users {
        let fields =
            [&user.name, &user.gecos, &user.groups, &user.password_hash, &user.sudo, &user.home];
        for field in fields {
            check_text(field, Place::FieldOfUser, findings);
        }
        for key in &user.ssh_keys {
            check_text(key, Place::SshKey, findings);
        }
    }
}

/// A block of YAML takes its indentation from its first line, and ends at a line that has less.
fn check_indentation(content: &Text, findings: &mut Findings) {
    let indentation = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let mut lines = content.as_str().lines().filter(|line| !line.trim().is_empty());
    let of_first_line = lines.next().map_or(0, indentation);
    let cut_off = Vec::from_iter(lines.skip_while(|line| indentation(line) >= of_first_line));
    if cut_off.is_empty() {
        return;
    }
    // Comments are only lost, and Jinja may remove lines or their indentation.
    let are_comments = cut_off.iter().all(|line| line.trim_start().starts_with('#'));
    // Certain: cluster-api `bootstrap/kubeadm/pkg/cloudinit/files.go` writes the block without an
    // indentation indicator in `filesTemplate`.
    // Certain: cluster-api `bootstrap/kubeadm/pkg/ignition/clc/clc.go` does so in `clcTemplate`.
    findings
        .invalid(&PASTED, content, "may not indent its first line further than a later one")
        .hint("remove that indentation, or encode the file in base64")
        .certain_if(!are_comments && !jinja::has_tag(content.as_str()));
}

fn check_text(field: &Text, place: Place, findings: &mut Findings) {
    let text = field.as_str();
    let starts_plainly = text.starts_with(|first: char| first.is_alphanumeric() || first == '/');
    let is_harmless = text.is_empty() || starts_plainly && !text.contains([':', '#', '\n']);
    if is_harmless || jinja::has_tag(text) {
        return;
    }
    match libyaml::parse(&place.document_with(text)) {
        // These marks, and a colon in `${NAME:-a: b}`, are gone once the variable is filled in.
        Err(_) if text.starts_with(['@', '%', '$']) && has_placeholder(text) => {}
        Err(Error::Syntax { .. }) => {
            // Certain: cluster-api `bootstrap/kubeadm/pkg/cloudinit/users.go` pastes it without
            // quotes in `usersTemplate`.
            // Certain: cluster-api `bootstrap/kubeadm/pkg/cloudinit/files.go` does so in
            // `filesTemplate`.
            findings
                .invalid(&PASTED, field, "breaks the YAML into which it is pasted without quotes")
                .hint("remove the space after a colon, or put quotes inside the value");
        }
        Ok(_) if place.changes(text) => {
            let message = "changes its meaning when it is pasted into YAML without quotes";
            findings.invalid(&PASTED, field, message).doubtful();
        }
        _ => {}
    }
}
