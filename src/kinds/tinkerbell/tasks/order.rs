//! The order of a workflow's actions, and whether together they give a running server.

use super::actions::{ActionFault, TaskAction};
use crate::policy::rules;

rules! {
    /// An action that restarts the server cannot report its success, so the Workflow never ends.
    /// waitdaemon reports first, and runs the action afterwards.
    RESTART_UNREPORTED = warn "action-restart-unreported" in "action-order";
    /// No action runs once the server has been restarted.
    AFTER_RESTART = warn "action-after-restart" in "action-order";
    /// What an action writes to a disk is lost when a later action writes the image over it.
    BEFORE_IMAGE = warn "action-before-image" in "action-order";
    /// A server stays in the installer unless an action restarts it, or the BMC does so afterwards.
    RESTART_MISSING = warn "action-restart-missing" in "action-order";
    /// A `templateOverride` replaces the whole built-in workflow, so it must write an image itself.
    IMAGE_MISSING = warn "action-image-missing" in "action-order";
}

/// Finds fault with an action whose own command restarts the server at once.
pub(super) fn unreported_restart(action: &TaskAction<'_>) -> Option<ActionFault> {
    // These two leave the restart to another process, and so have time to report.
    let hands_over = action.is_waitdaemon() || action.name() == "reboot";
    let is_immediate = action.has_restarting_command() && !hands_over && !waits(action);
    let message = "restarts the server before it is reported as done; run it through waitdaemon";
    is_immediate.then(|| action.fault(&RESTART_UNREPORTED, message))
}

/// Whether the action's command calls `sleep`, as one does that restarts from the background.
fn waits(action: &TaskAction<'_>) -> bool {
    let is_separator = |character: char| !character.is_alphanumeric();
    action.command.iter().flat_map(|part| part.split(is_separator)).any(|word| word == "sleep")
}

/// Finds fault with the first of a task's actions that follows a restart.
pub(super) fn action_after_restart(actions: &[TaskAction<'_>]) -> Option<ActionFault> {
    let late = actions.iter().skip_while(|action| !action.restarts()).nth(1)?;
    Some(late.fault(&AFTER_RESTART, "comes after the server is restarted"))
}

/// Whether an image is written, and the server is known to stay in the installer afterwards.
pub(super) fn never_restarts(actions: &[TaskAction<'_>]) -> bool {
    // cexec runs any command, and so may restart the server.
    let ends_in_installer =
        actions.last().is_some_and(|last| last.is_standard() && last.name() != "cexec");
    actions.iter().any(TaskAction::writes_image)
        && ends_in_installer
        && !actions.iter().any(TaskAction::restarts)
}

/// Whether the actions write files, and are known to put no system on the disk.
pub(super) fn installs_nothing(actions: &[TaskAction<'_>]) -> bool {
    let mut names = actions.iter().map(TaskAction::name);
    let writes_files = names.clone().any(|name| name == "writefile");
    writes_files
        && names.all(|name| matches!(name, "writefile" | "kexec" | "reboot" | "waitdaemon"))
}
