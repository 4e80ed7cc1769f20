//! Files, users and commands, as Cluster API writes them out and cloud-init then runs them.
//!
//! The order is: boot commands, files, disks, users, commands. kubeadm's own configuration is the
//! last of the files, so one file that fails means that kubeadm never runs.

use std::path::Path as FilePath;

use serde::Deserialize;

use super::{Config, Format};
use crate::checks::first_boot::spec::{File, User};
use crate::checks::first_boot::templating::Templating;
use crate::checks::first_boot::{self, files, users};
use crate::kinds::cluster_api::review::has_placeholder;
use crate::policy::{Field, FieldPath, Findings, Path, rules};
use crate::syntax::jinja;
use crate::syntax::libyaml::{self, Content, Error};

rules! {
    /// Cluster API pastes this text into YAML without quoting it. Here that breaks the YAML, so
    /// that cloud-init drops all of it, or changes what the text means.
    PASTED = deny "bootstrap-yaml";
    /// cloud-init writes files before it mounts disks, creates users and runs kubeadm. This file's
    /// owner does not exist yet, or a mount hides it, or kubeadm overwrites it.
    ORDER = warn "bootstrap-order";
    /// The commands and kubeadm run as one script of /bin/sh. This command ends that script, needs
    /// bash, or runs a file that is not executable.
    COMMAND = warn "bootstrap-command";
    /// The image does not read this format of bootstrap data, so its machines never join.
    FORMAT = warn "bootstrap-format";
}

pub(super) fn check(config: &Config<'_>, findings: &mut Findings) {
    let format = config.spec.get("format");
    let is_ignition_only = config.image.is_any(&["flatcar", "coreos", "fcos"]);
    match config.format {
        Format::Other => return,
        Format::CloudConfig if is_ignition_only => {
            _ = findings.invalid(
                &FORMAT,
                &format,
                "should be ignition, as the image runs no cloud-init",
            )
        }
        Format::Ignition
            if !is_ignition_only && config.image.is_any(&["ubuntu", "debian", "rocky", "alma"]) =>
        {
            findings.invalid(&FORMAT, &format, "is ignition, but the image runs cloud-init");
        }
        _ => {}
    }
    if config.format != Format::Ignition
        && config.spec.get("ignition.containerLinuxConfig").is_set()
        && !config.is_patched
    {
        findings.invalid(&FORMAT, &format, "must be ignition beside Ignition's settings");
    }
    check_as_for_any_server(config, findings);
    config.plain_files().for_each(|(_, content)| check_indentation(&content, findings));
    if config.format == Format::CloudConfig {
        check_pasted(config, findings);
        check_order(config, findings);
        check_commands(config, findings);
    }
}

/// A block of YAML takes its indentation from its first line, and ends at a line that has less.
fn check_indentation(content: &Field<'_>, findings: &mut Findings) {
    let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let mut lines = content.str().lines().filter(|line| !line.trim().is_empty());
    let first = lines.next().map_or(0, indent);
    let cut_off = Vec::from_iter(lines.skip_while(|line| indent(line) >= first));
    if cut_off.is_empty() {
        return;
    }
    // Comments are only lost, and a template may remove lines or their indentation.
    let is_certain = cut_off.iter().any(|line| !line.trim_start().starts_with('#'))
        && !jinja::has_tag(content.str());
    // Certain: cluster-api `bootstrap/kubeadm/pkg/cloudinit/files.go` writes the block without an
    // indentation indicator in `filesTemplate`.
    // Certain: cluster-api `bootstrap/kubeadm/pkg/ignition/clc/clc.go` does so in `clcTemplate`.
    findings
        .invalid(&PASTED, content, "may not indent its first line further than a later one")
        .hint("or encode it in base64")
        .certain_if(is_certain);
}

/// NodeConfig's rules. Cluster API admits more than a NodeConfig, so most only warn here.
fn check_as_for_any_server(config: &Config<'_>, findings: &mut Findings) {
    let (spec, mut found, here) = (config.spec, Findings::default(), Path::root(""));
    files::check(
        &Vec::<File>::deserialize(spec.get("files").value).unwrap_or_default(),
        Templating::Jinja,
        here,
        &mut found,
    );
    let mut accounts = Vec::<User>::deserialize(spec.get("users").value).unwrap_or_default();
    // Pasted into YAML, a name loses a comment and the white space around it.
    for user in &mut accounts {
        user.name = user.name.split(" #").next().unwrap_or_default().trim().to_owned();
    }
    users::check(&accounts, Templating::Jinja, here, &mut found);
    first_boot::check_time_servers(
        &Vec::deserialize(spec.get("ntp.servers").value).unwrap_or_default(),
        Templating::Jinja,
        here,
        &mut found,
    );
    found.doubt_all_but(&[
        &files::FILE_CONTENT,
        &files::FILE_ENCODING,
        &users::USER_PASSWORD,
        &users::SSH_PRIVATE_KEY,
        &users::USER_NAME,
    ]);
    for mut finding in found.into_vec() {
        // Templates leave an optional key empty, and an empty file is not stored with a content.
        let is_blank = finding.field.find(spec.value).is_some_and(|value| value == "");
        let is_usual = *finding.rule == files::FILE_EMPTY
            || *finding.rule == users::SSH_PUBLIC_KEY && is_blank;
        if !is_usual
            && (*finding.rule != users::USER_PASSWORD_LOCKED
                || config.format == Format::CloudConfig)
        {
            finding.field = FieldPath::from(spec).join(&finding.field);
            findings.push(finding);
        }
    }
}

/// What stands before a pasted text, with Cluster API's indentation.
const BEFORE_FILE_FIELD: &str = "write_files:\n-   a: b\n    field: ";
const BEFORE_USER_FIELD: &str = "users:\n  - a: b\n    field: ";
const BEFORE_SSH_KEY: &str = "users:\n  - a: b\n    keys:\n      - ";

fn check_pasted(config: &Config<'_>, findings: &mut Findings) {
    for field in config.files().flat_map(|file| [file.get("path"), file.get("owner")]) {
        check_pasted_text(BEFORE_FILE_FIELD, &field, findings);
    }
    for user in config.spec.get("users").items() {
        for name in ["name", "gecos", "groups", "passwd", "sudo", "homeDir"] {
            check_pasted_text(BEFORE_USER_FIELD, &user.get(name), findings);
        }
        for key in user.get("sshAuthorizedKeys").items() {
            check_pasted_text(BEFORE_SSH_KEY, &key, findings);
        }
    }
}

fn check_pasted_text(before: &str, field: &Field<'_>, findings: &mut Findings) {
    let text = field.str();
    let is_plain = !text.contains([':', '#', '\n'])
        && text.starts_with(|c: char| c.is_alphanumeric() || c == '/');
    if text.is_empty() || is_plain || jinja::has_tag(text) {
        return;
    }
    let is_changed = if before == BEFORE_SSH_KEY {
        libyaml::parse(text).is_ok_and(|root| matches!(root.content, Content::Map(_)))
    } else {
        text.contains(" #")
    };
    match libyaml::parse(&format!("{before}{text}\nnext: section")) {
        // These marks, and a colon in `${NAME:-a: b}`, are gone once the variable is filled in.
        Err(_) if text.starts_with(['@', '%', '$']) && has_placeholder(text) => {}
        Err(Error::Syntax { .. }) => {
            // Certain: cluster-api `bootstrap/kubeadm/pkg/cloudinit/users.go` pastes it without
            // quotes in `usersTemplate`.
            // Certain: cluster-api `bootstrap/kubeadm/pkg/cloudinit/files.go` does so in
            // `filesTemplate`.
            findings
                .invalid(&PASTED, field, "is not YAML once it is pasted unquoted")
                .hint("remove the space after a colon, or put quotes inside the value");
        }
        Ok(_) if is_changed => {
            findings
                .invalid(&PASTED, field, "is no longer this text once it is pasted unquoted")
                .doubtful();
        }
        _ => {}
    }
}

fn check_order(config: &Config<'_>, findings: &mut Findings) {
    let users = config.spec.get("users").items();
    let mut later =
        Vec::from_iter(users.flat_map(|user| [user.text("name"), user.text("primaryGroup")]));
    let commands = ["preKubeadmCommands", "postKubeadmCommands"]
        .into_iter()
        .flat_map(|list| config.spec.get(list).items());
    let creating = commands.flat_map(|command| command.str().lines()).filter(|line| {
        ["useradd", "groupadd", "adduser", "addgroup"].iter().any(|verb| line.contains(verb))
    });
    later.extend(creating.flat_map(str::split_whitespace).chain([
        "ubuntu",
        "ec2-user",
        "cloud-user",
    ]));
    let at_boot =
        Vec::from_iter(config.spec.get("bootCommands").items().map(|command| command.str()))
            .join("\n");
    let mounts = Vec::from_iter(
        config
            .spec
            .get("mounts")
            .items()
            .map(|mount| mount.index(1).str())
            .filter(|point| point.len() > 1 && point.starts_with('/')),
    );
    for file in config.files() {
        let (owner, path) = (file.get("owner"), file.get("path"));
        let mut names = owner.str().split(':').filter(|name| {
            !["", "root", "adm", "sudo", "wheel", "users"].contains(name) && !at_boot.contains(name)
        });
        if names.any(|name| later.contains(&name)) {
            findings
                .invalid(
                    &ORDER,
                    &owner,
                    "does not exist yet when files are written, unless the image has it",
                )
                .hint("write it as root, and chown it in a command");
        }
        let is_reused = config.preparation.contains(path.str())
            || config
                .spec
                .get("postKubeadmCommands")
                .items()
                .any(|it| it.str().contains(path.str()));
        if ["/var/lib/kubelet/config.yaml", "/var/lib/kubelet/kubeadm-flags.env"]
            .contains(&path.str())
            && !is_reused
        {
            findings
                .invalid(&ORDER, &path, "is overwritten by kubeadm")
                .hint("use kubeletExtraArgs, or a kubeletconfiguration patch");
        } else if mounts.iter().any(|point| FilePath::new(path.str()).starts_with(point)) {
            findings.invalid(
                &ORDER,
                &path,
                "is hidden by a disk that is mounted over it afterwards",
            );
        }
    }
}

fn check_commands(config: &Config<'_>, findings: &mut Findings) {
    let has_dash = config.image.is_any(&["ubuntu", "debian"])
        && config.machines.provider != "DockerMachineTemplate";
    let mut is_conditional = false;
    let before = config.spec.get("preKubeadmCommands").items().map(|command| (command, true));
    for (command, is_before) in
        before.chain(config.spec.get("postKubeadmCommands").items().map(|command| (command, false)))
    {
        let text = command.str().trim();
        let word = text.split_whitespace().next().unwrap_or_default();
        is_conditional |= ["if", "case", "while", "for"].contains(&word)
            && !["fi", "esac", "done"].iter().any(|end| text.ends_with(end));
        let is_unrunnable = |file: &Field<'_>| {
            file.text("path") == word
                && u32::from_str_radix(file.text("permissions"), 8).unwrap_or(0o644) & 0o111 == 0
        };
        let message = if is_before
            && !is_conditional
            && (["exit", "reboot", "poweroff"].contains(&word)
                || text.starts_with("shutdown -r now"))
        {
            "ends the script, so kubeadm never runs"
        } else if has_dash
            && (["source", "[["].contains(&word)
                || word == "set"
                    && text.lines().next().is_some_and(|line| line.contains("pipefail")))
        {
            "needs bash, but /bin/sh runs it"
        } else if word.starts_with('/')
            && config.files().any(|file| is_unrunnable(&file))
            && !config.written.contains("chmod")
        {
            "runs a file whose permissions do not allow that"
        } else {
            continue;
        };
        findings.invalid(&COMMAND, &command, message);
    }
}
