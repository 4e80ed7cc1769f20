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
use crate::policy::{Field, FieldPath, Findings, Path, rules};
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
    for (_, content) in config.plain_files() {
        let mut indents = content
            .str()
            .lines()
            .filter(|line| !line.trim().is_empty())
            .map(|line| line.len() - line.trim_start_matches(' ').len());
        if indents.next().zip(indents.min()).is_some_and(|(first, least)| first > least) {
            findings
                .invalid(
                    &PASTED,
                    &content,
                    "may not indent its first line further than a later one",
                )
                .hint("or encode it in base64");
        }
    }
    if config.format == Format::CloudConfig {
        check_pasted(config, findings);
        check_order(config, findings);
        check_commands(config, findings);
    }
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
    users::check(
        &Vec::<User>::deserialize(spec.get("users").value).unwrap_or_default(),
        Templating::Jinja,
        here,
        &mut found,
    );
    first_boot::check_time_servers(
        &Vec::deserialize(spec.get("ntp.servers").value).unwrap_or_default(),
        Templating::Jinja,
        here,
        &mut found,
    );
    found.soften_except(&[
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

fn check_pasted(config: &Config<'_>, findings: &mut Findings) {
    let of_files = config.files().flat_map(|file| [file.get("path"), file.get("owner")]);
    let of_users = config.spec.get("users").items().flat_map(|user| {
        ["name", "gecos", "groups", "passwd", "sudo", "homeDir"]
            .map(|key| user.get(key))
            .into_iter()
            .chain(user.get("sshAuthorizedKeys").items())
    });
    let is_plain = |text: &str| {
        !text.contains([':', '#', '\n'])
            && text.starts_with(|c: char| c.is_alphanumeric() || c == '/')
    };
    for field in of_files
        .chain(of_users)
        .filter(|field| field.is_set() && !is_plain(field.str()) && !field.str().contains("{{"))
    {
        let is_item = FieldPath::from(&field).to_string().ends_with(']');
        let pasted = format!("a:\n  {} {}\nb: c", if is_item { "-" } else { "k:" }, field.str());
        let is_cut = field.str().contains(" #") && !is_item;
        match libyaml::parse(&pasted) {
            Err(Error::Syntax { .. }) => {
                _ = findings
                    .invalid(&PASTED, &field, "is not YAML once it is pasted unquoted")
                    .hint("remove the space after a colon, or put quotes inside the value")
            }
            Ok(root) if is_cut || is_item && holds_mapping(&root.content) => {
                findings
                    .invalid(&PASTED, &field, "is no longer this text once it is pasted unquoted")
                    .deny_only_if(false);
            }
            _ => {}
        }
    }
}

/// Whether the one list item under the first key has become a mapping.
fn holds_mapping(root: &Content) -> bool {
    let Content::Map(members) = root else { return false };
    matches!(members.first().map(|(_, list)| &list.content), Some(Content::List(items)) if items.iter().any(|item| matches!(item.content, Content::Map(_))))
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
