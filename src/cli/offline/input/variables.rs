//! `--env-file` and `--var`: the values of each side's variables.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};

use super::{BothSides, STDIN};
use crate::manifest::companion::{Companion, Older, Sides};
use crate::manifest::{self, Options};
use crate::syntax::document;

/// Gives each side the values of its own copies of `env_files`, and then those of `settings`.
pub(super) fn add(
    env_files: &[PathBuf],
    settings: &[String],
    sides: Sides<'_>,
    options: &mut BothSides<Options>,
) -> anyhow::Result<()> {
    for path in env_files {
        let bytes = manifest::read_bytes(path)
            .map_err(|error| anyhow!("{}: {}", path.display(), error.message))?;
        let new = Companion::named(path, bytes);
        add_file(&new, &mut options.new)?;
        let older = if path == Path::new(STDIN) { Older::Shared } else { sides.older(path)? };
        match older {
            Older::Shared => add_file(&new, &mut options.old)?,
            Older::Copy(old) => add_file(&old, &mut options.old)?,
            Older::Absent => {}
        }
    }
    for setting in settings {
        let (name, value) = setting.split_once('=').context("--var must be NAME=VALUE")?;
        for side in [&mut options.old, &mut options.new] {
            side.variables.insert(name.to_owned(), value.to_owned());
        }
    }
    Ok(())
}

/// Adds the words of a file of `NAME=VALUE` lines, quoted as for a shell. Nothing in it is expanded,
/// because it may lie in the repository, and must not be able to read the environment.
fn add_file(file: &Companion, options: &mut Options) -> anyhow::Result<()> {
    let name = &file.name;
    let text = document::decode(&file.bytes).map_err(|it| anyhow!("{name}: {}", it.message))?;
    let setting = |word: &String| {
        let (name, value) = word.split_once('=').filter(|(name, _)| !name.is_empty())?;
        Some((name.to_owned(), value.to_owned()))
    };
    // The error quotes no line, since any may be secret.
    let values: Vec<_> = shlex::split(&text.replace("\r\n", "\n"))
        .and_then(|words| words.iter().filter(|word| *word != "export").map(setting).collect())
        .with_context(|| {
            format!(
                "each line of {name} must be NAME=VALUE, with quotes around a value that has spaces"
            )
        })?;
    options.variables.extend(values);
    options.read_elsewhere.push(file.real.clone());
    Ok(())
}
