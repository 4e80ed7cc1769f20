//! Files that suffer from what cloud-init does after it has written them.
//!
//! Its order is: boot commands, files, disks, users, commands. The configuration of Kubernetes is
//! the last of the files, so if one file fails, the machine never joins.

use std::collections::HashSet;
use std::path::Path;

use super::contains_any;
use super::subject::Subject;
use crate::model::Text;
use crate::model::bootstrap::Bootstrap;
use crate::policy::{Findings, rules};

rules! {
    /// cloud-init writes files before it creates users and runs commands, so this file's owner does
    /// not exist yet. It then writes none of the files after this one.
    OWNER = warn "bootstrap-file-owner" in "bootstrap-order";
    /// cloud-init writes files before it mounts disks, so a mount hides this file.
    HIDDEN = warn "bootstrap-file-hidden" in "bootstrap-order";
    /// kubeadm writes this file itself, after cloud-init has written yours.
    OVERWRITTEN = warn "bootstrap-file-overwritten" in "bootstrap-order";
}

/// The users and groups that every image has.
const BUILT_IN_ACCOUNTS: [&str; 5] = ["root", "adm", "sudo", "wheel", "users"];
/// The default users of the common images, which cloud-init creates along with the others.
const DEFAULT_USERS: [&str; 3] = ["ubuntu", "ec2-user", "cloud-user"];
const CREATING_COMMANDS: [&str; 4] = ["useradd", "groupadd", "adduser", "addgroup"];
const WRITTEN_BY_KUBEADM: [&str; 2] =
    ["/var/lib/kubelet/config.yaml", "/var/lib/kubelet/kubeadm-flags.env"];

pub(super) fn check(subject: &Subject<'_>, findings: &mut Findings) {
    check_owners(subject.bootstrap, findings);
    let mount_points = subject.bootstrap.disks.mounts.iter().map(|mount| mount.point.as_str());
    let mount_points =
        HashSet::<_>::from_iter(mount_points.filter(|it| is_below_root(it)).map(Path::new));
    for path in subject.files().map(|file| &file.path) {
        if is_lost_to_kubeadm(subject, path.as_str()) {
            findings
                .invalid(&OVERWRITTEN, path, "is overwritten by kubeadm")
                .hint("use kubeletExtraArgs, or a kubeletconfiguration patch");
        } else if Path::new(path.as_str()).ancestors().any(|it| mount_points.contains(it)) {
            findings.invalid(
                &HIDDEN,
                path,
                "is hidden by a disk that is mounted over it afterwards",
            );
        }
    }
}

fn is_below_root(path: &str) -> bool {
    path.starts_with('/') && path != "/"
}

/// A command that names the file may save it, or put it back.
fn is_lost_to_kubeadm(subject: &Subject<'_>, path: &str) -> bool {
    subject.kubeadm().is_some()
        && WRITTEN_BY_KUBEADM.contains(&path)
        && !subject.bootstrap.commands.all().any(|command| command.as_str().contains(path))
}

fn check_owners(bootstrap: &Bootstrap, findings: &mut Findings) {
    let created_later = accounts_created_after_files(bootstrap);
    let boot_script =
        Vec::from_iter(bootstrap.commands.at_boot.iter().map(Text::as_str)).join("\n");
    let is_missing = |name: &str| {
        let may_exist = || BUILT_IN_ACCOUNTS.contains(&name) || boot_script.contains(name);
        !name.is_empty() && created_later.contains(name) && !may_exist()
    };
    for owner in bootstrap.files.iter().map(|file| &file.owner) {
        if owner.as_str().split(':').any(is_missing) {
            let message = "does not exist yet when files are written, unless the image has it";
            findings
                .invalid(&OWNER, owner, message)
                .hint("write the file as root, and chown it in a command");
        }
    }
}

/// Any word of a command that creates an account is taken for the account's name.
fn accounts_created_after_files(bootstrap: &Bootstrap) -> HashSet<&str> {
    let listed = bootstrap.users.iter().flat_map(|user| [&user.name, &user.primary_group]);
    let lines = bootstrap.commands.in_script().flat_map(|command| command.as_str().lines());
    let creating = lines.filter(|line| contains_any(line, &CREATING_COMMANDS));
    let in_commands = creating.flat_map(str::split_whitespace);
    listed.map(Text::as_str).chain(in_commands).chain(DEFAULT_USERS).collect()
}
