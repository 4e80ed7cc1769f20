//! One action of a workflow, as the rules about actions see it.

use std::collections::BTreeMap;

use super::catalog::{self, Build};
use crate::policy::Rule;
use crate::syntax::placeholder::{Form, has_form};

/// The names in a command by which Linux is restarted: a program, and a file of the kernel.
const RESTARTING_WORDS: [&str; 2] = ["reboot", "sysrq-trigger"];

/// One action, with its task's environment and volumes merged in.
#[derive(Clone)]
pub(super) struct TaskAction<'a> {
    /// Such as `tasks[0].actions[1]`.
    pub place: String,
    /// Where it starts in the workflow's text.
    pub offset: usize,
    /// Empty if it depends on the host.
    pub image: &'a str,
    pub environment: BTreeMap<&'a str, Variable<'a>>,
    pub command: Vec<&'a str>,
    pub volumes: Vec<&'a str>,
    pub has_host_pid: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Variable<'a> {
    pub text: &'a str,
    pub offset: usize,
    /// Whether some of it comes from sample data.
    pub is_sampled: bool,
}

impl Variable<'_> {
    /// Whether it has a value, of which no other tool has yet to fill in a part.
    pub(super) fn is_filled_in(&self) -> bool {
        !self.text.is_empty() && !has_form(self.text, Form::Braced)
    }
}

/// What is wrong with an action. Its message never quotes a value, which may be secret.
pub(super) struct ActionFault {
    pub rule: &'static Rule,
    pub offset: usize,
    pub message: String,
    pub is_certain: bool,
}

impl ActionFault {
    pub(super) fn certain_if(self, is_certain: bool) -> Self {
        Self { is_certain: self.is_certain && is_certain, ..self }
    }

    pub(super) fn doubtful(self) -> Self {
        Self { is_certain: false, ..self }
    }
}

impl<'a> TaskAction<'a> {
    /// The last part of the image's path, such as `image2disk`.
    pub(super) fn name(&self) -> &'a str {
        let without_digest = self.image.split('@').next().unwrap_or_default();
        let name_and_tag = without_digest.rsplit('/').next().unwrap_or_default();
        name_and_tag.split(':').next().unwrap_or_default()
    }

    /// Empty if the image has no tag, or is pinned by a digest.
    pub(super) fn tag(&self) -> &'a str {
        let name_and_tag = self.image.rsplit('/').next().filter(|last| !last.contains('@'));
        name_and_tag.and_then(|last| last.split_once(':')).map_or("", |(_, tag)| tag)
    }

    pub(super) fn build(&self) -> Build {
        Build::of(self.image)
    }

    pub(super) fn is_standard(&self) -> bool {
        catalog::required_variables(self.name()).is_some()
    }

    pub(super) fn is_waitdaemon(&self) -> bool {
        self.name() == "waitdaemon"
    }

    /// The action that does the work: the one that waitdaemon starts, or else this one.
    pub(super) fn unwrapped(&self) -> Self {
        let started = self.known("IMAGE").filter(|_| self.is_waitdaemon());
        Self { image: started.unwrap_or(self.image), ..self.clone() }
    }

    pub(super) fn has(&self, variable: &str) -> bool {
        self.environment.get(variable).is_some_and(|found| !found.text.is_empty())
    }

    /// The value, if it is given and does not depend on the host.
    pub(super) fn known(&self, variable: &str) -> Option<&'a str> {
        let found = self.environment.get(variable)?;
        (found.is_filled_in() && !found.is_sampled).then_some(found.text)
    }

    /// Whether a volume is mounted at or below `target` in the action's container.
    pub(super) fn has_volume_at(&self, target: &str) -> bool {
        let mut targets = self.volumes.iter().filter_map(|volume| volume.split(':').nth(1));
        targets.any(|mounted_at| mounted_at.starts_with(target))
    }

    /// cexec also takes its settings as flags, which win over the variables.
    pub(super) fn has_flags(&self) -> bool {
        self.name() == "cexec" && self.command.iter().any(|word| word.starts_with('-'))
    }

    pub(super) fn writes_image(&self) -> bool {
        matches!(self.name(), "image2disk" | "oci2disk" | "qemuimg2disk")
    }

    pub(super) fn has_restarting_command(&self) -> bool {
        let mut words = self.command.iter().flat_map(|part| part.split([' ', ';', '&', '/']));
        words.any(|word| RESTARTING_WORDS.contains(&word))
    }

    pub(super) fn restarts(&self) -> bool {
        matches!(self.name(), "kexec" | "reboot") || self.has_restarting_command()
    }

    /// A fault of the action as a whole.
    pub(super) fn fault(&self, rule: &'static Rule, message: &str) -> ActionFault {
        ActionFault {
            rule,
            offset: self.offset,
            message: format!("{} {message}", self.place),
            is_certain: self.build().is_unpatched() && !self.has_flags(),
        }
    }

    /// A fault of one variable, which need not be set.
    pub(super) fn fault_in(
        &self,
        variable: &str,
        rule: &'static Rule,
        message: &str,
    ) -> ActionFault {
        ActionFault {
            offset: self.environment.get(variable).map_or(self.offset, |found| found.offset),
            message: format!("{}: {variable} {message}", self.place),
            ..self.fault(rule, message)
        }
    }
}
