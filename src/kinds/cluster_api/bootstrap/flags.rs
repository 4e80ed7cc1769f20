//! The extra arguments of any program, which are passed on to it unchecked.

use super::releases::{self, Names, Program};
use super::{despite_placeholders, flag_values, gates};
use crate::model::bootstrap::{Argument, Arguments, Delivery};
use crate::policy::{Findings, rules};
use crate::syntax::placeholder::has_placeholder;

rules! {
    /// The program exits on a flag that its release has dropped. A name that it is not known to
    /// have yet is only a warning, since forks and patch releases add flags.
    FLAG = deny "kubernetes-flag";
}

/// One program in one release, with the arguments that it is given.
pub(super) struct CommandLine<'a> {
    pub program: Program,
    pub minor: Option<u64>,
    pub flags: &'a Arguments,
}

pub(super) fn check(line: &CommandLine<'_>, findings: &mut Findings) {
    despite_placeholders(findings, |findings| {
        for argument in line.flags.iter().filter(|argument| !has_placeholder(&argument.name)) {
            check_name(line, argument, findings);
        }
    });
    if line.program != Program::Etcd {
        despite_placeholders(findings, |findings| gates::check(line, findings));
        flag_values::check(line, findings);
    }
}

// Certain: kubernetes `cmd/kubelet/app/server.go` exits in `NewKubeletCommand` on a flag that it
// cannot parse or does not have, as the other programs do. No flag has a capital letter.
fn check_name(line: &CommandLine<'_>, argument: &Argument, findings: &mut Findings) {
    // The programs take an underscore for a hyphen.
    let name = argument.name.replace('_', "-");
    if name.starts_with('-') || name.contains(['=', ' ']) {
        // Joined to its value, `a=b` may make a sound flag, and systemd makes two flags of `a --b`.
        let is_split = argument.delivery == Delivery::ThroughSystemd;
        let may_parse = !name.starts_with('-') && (name.contains('=') || is_split);
        let message = "must be the flag's name alone, as the dashes and the = are added to it";
        findings.invalid(&FLAG, &argument.value, message).certain_if(!may_parse);
    } else if let Some(lifespan) = Names::FlagsOf(line.program).find(&name) {
        if let Some(absence) = lifespan.absence(line.minor) {
            findings
                .forbidden(&FLAG, &argument.value, format!("is the flag {name}, which {absence}"))
                .certain_if(absence.is_certain());
        }
    } else {
        check_unknown_name(line, argument, &name, findings);
    }
}

fn check_unknown_name(
    line: &CommandLine<'_>,
    argument: &Argument,
    name: &str,
    findings: &mut Findings,
) {
    let program = line.program.name();
    let has_capital = name.contains(char::is_uppercase);
    let may_be_new = line.program == Program::Etcd || releases::is_too_new(line.minor);
    if let Some(meant) = Names::FlagsOf(line.program).similar_to(name) {
        findings
            .not_supported(&FLAG, &argument.value, format!("is not a flag of the {program}"))
            .hint(format!("did you mean {meant}?"))
            .certain_if(has_capital);
    } else if has_capital || !may_be_new {
        let message = format!("is not a known flag of the {program}");
        let finding =
            findings.not_supported(&FLAG, &argument.value, message).certain_if(has_capital);
        let mut programs = Program::OF_KUBERNETES.into_iter();
        if let Some(owner) = programs.find(|other| Names::FlagsOf(*other).has(name)) {
            finding.hint(format!("the {} has such a flag", owner.name()));
        }
    }
}
