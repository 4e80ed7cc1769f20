//! A repository that is checked is data. It chooses no program, no setting and no file outside.

mod config_file;
mod files;
mod programs;

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::*;

/// A git checkout in `repo`, in a folder that also holds what lies outside it.
struct Machine(tempfile::TempDir);

impl Machine {
    /// The checkout starts with one commit, of a good NodeConfig in `clusters`.
    fn new() -> Self {
        let machine = Self(folder_with(&[("repo/clusters/a.yaml", &config("a", "one"))]));
        machine.git("repo", &["init", "-q"]);
        machine.commit("repo");
        machine
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn script(&self, name: &str, body: &str) {
        self.write(name, &format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn link(&self, name: &str, target: impl AsRef<Path>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        symlink(target, self.path(name)).unwrap();
    }

    /// Runs in `folder`, with no git settings but this machine's own.
    fn prepared(&self, mut command: Command, folder: &str) -> Command {
        command
            .current_dir(self.path(folder))
            .env("PATH", path_with_kubectl())
            .env("GIT_CONFIG_GLOBAL", self.path("gitconfig"))
            .env_remove("CLICOLOR_FORCE");
        command
    }

    fn program(&self, folder: &str, name: &str, args: &[&str]) -> Output {
        run(self.prepared(Command::new(name), folder).args(args), "")
    }

    fn git(&self, folder: &str, args: &[&str]) -> Output {
        let author = ["-c", "user.name=test", "-c", "user.email=test@example.test"];
        self.program(folder, "git", &[&author, args].concat()).succeeded()
    }

    fn commit(&self, folder: &str) {
        self.git(folder, &["add", "--all"]);
        self.git(folder, &["commit", "-qm."]);
    }

    fn nodegate(&self, args: &[&str]) -> Output {
        run(self.prepared(binary(), "repo").args(args), "")
    }
}

#[track_caller]
fn assert_says(output: &Output, words: &str) {
    assert!(output.stdout.contains(words) || output.stderr.contains(words), "{words}: {output}");
}

#[track_caller]
fn assert_hides(output: &Output, words: &str) {
    assert!(!output.stdout.contains(words) && !output.stderr.contains(words), "{words}: {output}");
}
