//! Runs the steps of `action.yml` as GitHub's runner does, in a git repository of its own.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::github::{GitHub, WORKFLOW_TOKEN};
use crate::harness::{binary, documents, project_path, run};

pub(super) struct Runner {
    root: TempDir,
    pub(super) github: GitHub,
    /// The value of each expression, such as `inputs.paths`. Any other is empty.
    context: BTreeMap<String, String>,
    environment: BTreeMap<String, String>,
}

/// One use of the Action.
#[derive(Debug)]
pub(super) struct Outcome {
    /// That of the first step that failed, or 0.
    pub(super) code: i32,
    pub(super) log: String,
    pub(super) summary: String,
}

fn action() -> Value {
    documents(&fs::read_to_string(project_path("action.yml")).unwrap()).remove(0)
}

pub(super) fn write(file: &Path, text: &str) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, text).unwrap();
}

pub(super) fn write_script(file: &Path, commands: &str) {
    write(file, &format!("#!/bin/sh\n{commands}\n"));
    fs::set_permissions(file, fs::Permissions::from_mode(0o755)).unwrap();
}

impl Runner {
    /// The `nodegate` on its PATH notes its environment, and then runs the real one.
    pub(super) fn new() -> Self {
        let (root, github) = (TempDir::new().unwrap(), GitHub::start());
        let mut runner =
            Self { root, github, context: BTreeMap::new(), environment: BTreeMap::new() };
        for folder in ["workspace", "temp"] {
            fs::create_dir(runner.path(folder)).unwrap();
        }
        let (notes, real) = (runner.path("environment"), binary());
        let commands = format!("env >{notes:?}\nexec {:?} \"$@\"", real.get_program());
        write_script(&runner.path("bin/nodegate"), &commands);
        runner.git(&["init", "--quiet", "--initial-branch=main"]);
        runner.set("github.token", WORKFLOW_TOKEN);
        runner.set("github.event.pull_request.number", "7");
        runner.export_defaults();
        runner
    }

    fn export_defaults(&mut self) {
        let path = format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap());
        self.export("PATH", path);
        self.export("GITHUB_ACTION_PATH", project_path(""));
        self.export("GITHUB_API_URL", self.github.url.clone());
        self.export("GITHUB_REPOSITORY", "example/fleet");
        self.export("GITHUB_WORKFLOW_REF", "example/fleet/plan.yaml@refs/pull/7/merge");
        self.export("GITHUB_JOB", "plan");
        self.export("GITHUB_ACTION", "__example_nodegate");
        self.export("RUNNER_TEMP", self.path("temp"));
        self.export("NO_PROXY", "127.0.0.1");
        for name in ["GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY"] {
            self.export(name, self.path(name));
        }
    }

    /// Takes every copy of these programs off PATH, with those that the developer has installed.
    pub(super) fn uninstall(&mut self, programs: &[&str]) {
        let path = self.environment["PATH"].clone();
        let (with, without): (Vec<_>, Vec<_>) = path
            .split(':')
            .partition(|folder| programs.iter().any(|it| Path::new(folder).join(it).exists()));
        // What lies beside it, such as cargo, is still needed.
        let links = self.path("links");
        fs::create_dir(&links).unwrap();
        for program in with.iter().flat_map(|folder| fs::read_dir(folder).unwrap().flatten()) {
            let link = links.join(program.file_name());
            if !programs.iter().any(|it| link.ends_with(it)) && !link.is_symlink() {
                symlink(program.path(), link).unwrap();
            }
        }
        self.export("PATH", format!("{}:{}", links.display(), without.join(":")));
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub(super) fn set(&mut self, expression: &str, value: &str) {
        self.context.insert(expression.to_owned(), value.to_owned());
    }

    pub(super) fn export(&mut self, name: &str, value: impl AsRef<Path>) {
        self.environment.insert(name.to_owned(), value.as_ref().to_str().unwrap().to_owned());
    }

    pub(super) fn git(&self, args: &[&str]) -> String {
        let mut git = Command::new("git");
        git.current_dir(self.path("workspace")).env("GIT_CONFIG_GLOBAL", "/dev/null");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.test"]);
        run(git.args(args), "").succeeded().stdout.trim_end().to_owned()
    }

    fn evaluate(text: &Value, context: &BTreeMap<String, String>) -> String {
        let text = text.as_str().unwrap();
        match text.strip_prefix("${{ ").and_then(|rest| rest.strip_suffix(" }}")) {
            Some(expression) => context.get(expression).cloned().unwrap_or_default(),
            None => text.to_owned(),
        }
    }

    fn command(&self, step: &Value, context: &BTreeMap<String, String>) -> Command {
        let script = step["run"].as_str().unwrap();
        assert!(!script.contains("${{"), "the shell would read this value as commands: {script}");
        let mut bash = Command::new("bash");
        bash.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", script]);
        bash.current_dir(self.path("workspace")).envs(&self.environment);
        // Under rustup `cargo test` sets this, and it would hide a repository's choice of toolchain.
        bash.env_remove("RUSTUP_TOOLCHAIN").env_remove("CARGO_TARGET_DIR");
        let added = fs::read_to_string(self.path("GITHUB_PATH")).unwrap_or_default();
        let folders = Vec::from_iter(added.lines().chain([self.environment["PATH"].as_str()]));
        bash.env("PATH", folders.join(":"));
        for (name, value) in step["env"].as_object().into_iter().flatten() {
            bash.env(name, Self::evaluate(value, context));
        }
        bash
    }

    pub(super) fn run(&self) -> Outcome {
        let (action, mut context) = (action(), self.context.clone());
        for (name, input) in action["inputs"].as_object().unwrap() {
            let default = Self::evaluate(&input["default"], &context);
            context.entry(format!("inputs.{name}")).or_insert(default);
        }
        let mut outcome = Outcome { code: 0, log: String::new(), summary: String::new() };
        for step in action["runs"]["steps"].as_array().unwrap() {
            if outcome.code != 0 && step["if"] != "${{ !cancelled() }}" {
                continue;
            }
            let output = run(&mut self.command(step, &context), "");
            if outcome.code == 0 {
                outcome.code = output.code.unwrap();
            }
            outcome.log += &(output.stdout + &output.stderr);
            outcome.summary += &self.take("GITHUB_STEP_SUMMARY");
            for line in self.take("GITHUB_OUTPUT").lines() {
                let (id, (name, value)) = (step["id"].as_str(), line.split_once('=').unwrap());
                context.insert(format!("steps.{}.outputs.{name}", id.unwrap()), value.to_owned());
            }
        }
        outcome
    }

    /// Reads and empties a file through which a step speaks to the runner.
    fn take(&self, name: &str) -> String {
        let text = fs::read_to_string(self.path(name)).unwrap_or_default();
        write(&self.path(name), "");
        text
    }
}

impl Outcome {
    /// Asserts the exit code, and that the log has `text`.
    #[track_caller]
    pub(super) fn ended(self, code: i32, text: &str) -> Self {
        assert!(
            self.code == code && self.log.contains(text),
            "expected {code}, {text:?}: {self:?}"
        );
        self
    }
}
