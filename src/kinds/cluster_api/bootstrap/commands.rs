//! The commands, which cloud-init joins into one script of /bin/sh.

use std::collections::HashSet;

use super::subject::Subject;
use crate::model::Text;
use crate::model::bootstrap::File;
use crate::policy::{Findings, rules};

rules! {
    /// The commands run in one script with the command that sets up Kubernetes. This one ends the
    /// script too early, so the machine never joins.
    EXIT = warn "bootstrap-command-exit" in "bootstrap-command";
    /// The commands run in /bin/sh, which on Debian and Ubuntu is not bash.
    BASH = warn "bootstrap-command-bash" in "bootstrap-command";
    /// This command runs one of the files, whose permissions let nobody run it.
    NOT_EXECUTABLE = warn "bootstrap-command-permissions" in "bootstrap-command";
}

/// On these systems /bin/sh is dash.
const SYSTEMS_WITH_DASH: [&str; 2] = ["ubuntu", "debian"];
const DEFAULT_MODE: u32 = 0o644;
const ANYONE_EXECUTES: u32 = 0o111;

pub(super) fn check(subject: &Subject<'_>, findings: &mut Findings) {
    let commands = &subject.bootstrap.commands;
    // A later command may lie within the condition or the loop that one of them opens.
    let unconditional = commands.before_kubernetes.iter().take_while(|it| !opens_block(it));
    for command in unconditional.filter(|command| ends_script(command)) {
        findings.invalid(&EXIT, command, "ends the script before Kubernetes is set up");
    }

    // A provider that imitates cloud-init chooses its own shell.
    let machines = subject.machines;
    let is_dash = machines.image_is_any(&SYSTEMS_WITH_DASH) && !machines.imitate_cloud_init();
    let not_executable = paths_that_are_not_executable(subject);
    for command in commands.in_script() {
        if is_dash && needs_bash(command) {
            findings.invalid(&BASH, command, "needs bash, but /bin/sh runs it");
        } else if not_executable.contains(first_word(command)) {
            findings.invalid(&NOT_EXECUTABLE, command, "runs a file that is not executable");
        }
    }
}

fn first_word(command: &Text) -> &str {
    command.as_str().split_whitespace().next().unwrap_or_default()
}

/// Whether the command starts a condition or a loop, and does not end it.
fn opens_block(command: &Text) -> bool {
    let is_closed = ["fi", "esac", "done"].iter().any(|end| command.as_str().trim().ends_with(end));
    ["if", "case", "while", "for"].contains(&first_word(command)) && !is_closed
}

fn ends_script(command: &Text) -> bool {
    ["exit", "reboot", "poweroff"].contains(&first_word(command))
        || command.as_str().trim().starts_with("shutdown -r now")
}

fn needs_bash(command: &Text) -> bool {
    let first_line = command.as_str().trim().lines().next().unwrap_or_default();
    match first_word(command) {
        "source" | "[[" => true,
        "set" => first_line.contains("pipefail"),
        _ => false,
    }
}

/// The paths of the files that are written without permission to execute them. It is empty if any
/// command or file mentions `chmod`.
fn paths_that_are_not_executable<'a>(subject: &Subject<'a>) -> HashSet<&'a str> {
    if subject.scripts.mention("chmod") {
        return HashSet::new();
    }
    let mode =
        |file: &File| u32::from_str_radix(file.permissions.as_str(), 8).unwrap_or(DEFAULT_MODE);
    let files = subject.files().filter(|file| mode(file) & ANYONE_EXECUTES == 0);
    files.map(|file| file.path.as_str()).filter(|path| path.starts_with('/')).collect()
}
