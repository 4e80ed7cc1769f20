//! Children that cannot outlive the tests.

use std::process::{Child, Command, ExitStatus, Stdio};

/// A child that is killed on drop, and also when the tests end without dropping it.
pub(crate) struct Process {
    child: Child,
    /// Kills the child once its standard input closes, as it does however this process ends.
    watchdog: Child,
}

impl Process {
    pub(crate) fn spawn(command: &mut Command) -> Self {
        let child = command.spawn().unwrap();
        let watchdog = Command::new("sh")
            .args(["-c", &format!("trap '' HUP INT TERM; read _; kill -KILL {}", child.id())])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        Self { child, watchdog }
    }

    pub(crate) fn pid(&self) -> u32 {
        self.child.id()
    }

    /// `None` while it runs.
    pub(super) fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // The watchdog goes first, so that it cannot signal a process id that has been reused.
        for process in [&mut self.watchdog, &mut self.child] {
            process.kill().ok();
            process.wait().ok();
        }
    }
}
