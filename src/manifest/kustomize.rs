//! Kustomizations: which files they use, and building them with the user's own program.

use std::fs;
use std::io::{ErrorKind, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::input;
use crate::policy::{Field, Json, redact};
use crate::syntax::document;

const NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
const LONGEST_BUILD: Duration = Duration::from_secs(60);

pub(super) fn is_kustomization(path: &Path) -> bool {
    NAMES.iter().any(|name| path.ends_with(name))
}

pub(super) fn in_folder(folder: &Path) -> Option<PathBuf> {
    NAMES.iter().map(|name| folder.join(name)).find(|path| path.is_file())
}

/// What a kustomization uses, with all that it includes. The paths are real ones.
#[derive(Default)]
pub(super) struct Uses {
    /// The nearest first.
    pub patches: Vec<PathBuf>,
    pub resources: Vec<PathBuf>,
    /// What generators and transformers read.
    pub others: Vec<PathBuf>,
    pub included: Vec<PathBuf>,
    pub is_component: bool,
    /// Whether building it gives more than its resources as they are written.
    pub transforms: bool,
}

impl Uses {
    pub(super) fn of(kustomization: &Path) -> Self {
        let mut uses = Self::default();
        uses.is_component = uses.add(kustomization).text("kind") == "Component";
        uses
    }

    fn add(&mut self, path: &Path) -> Value {
        let text = input::read(fs::File::open(path))
            .and_then(|bytes| document::decode(&bytes))
            .unwrap_or_default();
        let value = document::parse(&text)
            .into_iter()
            .flatten()
            .next()
            .map(|it| it.value)
            .unwrap_or_default();
        let (folder, mut included) = (path.parent().unwrap_or(path), Vec::new());
        for (key, member) in Field::root(&value).members() {
            let is_resource = ["resources", "bases", "components"].contains(&key);
            self.transforms |= !is_resource && !["apiVersion", "kind", "metadata"].contains(&key);
            for name in member
                .texts()
                .iter()
                .filter_map(|text| text.str().rsplit('=').next())
                .filter(|name| !name.is_empty())
            {
                match fs::canonicalize(folder.join(name)) {
                    Ok(used) if used.is_dir() => {
                        included.extend(in_folder(&used).filter(|_| is_resource))
                    }
                    Ok(used) if is_resource => self.resources.push(used),
                    Ok(used) if key.starts_with("patch") => self.patches.push(used),
                    Ok(used) => self.others.push(used),
                    Err(_) => self.transforms |= is_resource,
                }
            }
        }
        for next in included {
            if !self.included.contains(&next) {
                self.included.push(next.clone());
                self.add(&next);
            }
        }
        value
    }
}

/// The objects of the kustomization in `folder`, or why they cannot be had.
pub(super) fn build(folder: &Path) -> Result<String, String> {
    for [program, verb] in [["kustomize", "build"], ["kubectl", "kustomize"]] {
        match run(Command::new(program).arg(verb).arg(folder)) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            outcome => {
                return outcome
                    .unwrap_or_else(|error| Err(error.to_string()))
                    .map_err(|why| format!("{program} failed: {why}"));
            }
        }
    }
    Err("neither kustomize nor kubectl is installed".to_owned())
}

fn run(command: &mut Command) -> std::io::Result<Result<String, String>> {
    let (mut output, mut errors) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command
        .env("GIT_TERMINAL_PROMPT", "0")
        .stdin(Stdio::null())
        .stdout(output.try_clone()?)
        .stderr(errors.try_clone()?);
    let (mut child, start) = (command.spawn()?, Instant::now());
    let status = loop {
        let exited = child.try_wait()?;
        let excess = if output.metadata()?.len().max(errors.metadata()?.len()) > input::MAX_BYTES {
            format!("it wrote over {} MiB", input::MAX_BYTES >> 20)
        } else if let Some(status) = exited {
            break status;
        } else if start.elapsed() > LONGEST_BUILD {
            format!("it took over {} s", LONGEST_BUILD.as_secs())
        } else {
            std::thread::sleep(Duration::from_millis(5));
            continue;
        };
        child.kill()?;
        child.wait()?;
        return Ok(Err(excess));
    };
    if status.success() {
        output.rewind()?;
        return Ok(input::read(Ok(output))
            .and_then(|bytes| document::decode(&bytes))
            .map_err(|error| error.message));
    }
    let mut said = Vec::new();
    errors.rewind()?;
    errors.take(1 << 16).read_to_end(&mut said)?;
    // It may go on to quote a whole object, secrets and all.
    let said = String::from_utf8_lossy(&said);
    let line = said.lines().find(|line| !line.starts_with('#')).unwrap_or_default();
    Ok(Err(redact(&String::from_iter(line.chars().take_while(|c| !"{[".contains(*c)).take(200)))))
}
