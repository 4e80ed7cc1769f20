//! Which config file counts. A change must not be able to loosen the gate that it has to pass, so
//! the old side's copy is obeyed.

use std::path::{Path, PathBuf};

use super::BothSides;
use crate::cli::config_file::{self, ConfigFile};
use crate::config::Config;
use crate::manifest::companion::{Companion, Older, Sides};

const REPOSITORY_CONFIG: &str = ".nodegate.yaml";

pub(super) struct Settings {
    pub config: Config,
    /// The real path of each side's copy.
    pub files: BothSides<Option<PathBuf>>,
    pub notes: Vec<String>,
}

impl Settings {
    pub(super) fn read(flag: &ConfigFile, sides: Sides<'_>) -> anyhow::Result<Self> {
        let Some(path) = flag.path() else {
            let new = sides.new_at_root(REPOSITORY_CONFIG)?;
            return Self::choose(sides.old_at_root(REPOSITORY_CONFIG)?, new);
        };
        let new = Companion::named(path, config_file::read(path)?);
        let older = match sides.in_base(path)? {
            // The job may have written the file itself.
            Older::Absent => Older::Shared,
            older => older,
        };
        Self::choose(older, Some(new))
    }

    fn choose(older: Older, new: Option<Companion>) -> anyhow::Result<Self> {
        // A fault in the new copy has to be found now, before that copy counts.
        let config = parse(new.as_ref())?;
        let real = |file: &Option<Companion>| file.as_ref().map(|file| file.real.clone());
        let old = match older {
            Older::Shared => {
                let files = BothSides { old: real(&new), new: real(&new) };
                return Ok(Self { config, files, notes: Vec::new() });
            }
            Older::Absent => None,
            Older::Copy(copy) => Some(copy),
        };
        let files = BothSides { old: real(&old), new: real(&new) };
        if old.as_ref().map(|it| &it.bytes) == new.as_ref().map(|it| &it.bytes) {
            return Ok(Self { config, files, notes: Vec::new() });
        }
        let name = new.as_ref().map_or(REPOSITORY_CONFIG, |file| &file.name);
        let mut notes = vec![format!("this edit of {name} counts from the next change")];
        // An error here would also refuse the change that mends the file.
        let config = parse(old.as_ref()).unwrap_or_else(|_| {
            notes.push(format!("the old copy of {name} is invalid, so the defaults apply"));
            Config::default()
        });
        Ok(Self { config, files, notes })
    }
}

fn parse(file: Option<&Companion>) -> anyhow::Result<Config> {
    match file {
        Some(file) => config_file::parse(Path::new(&file.name), &file.bytes),
        None => Ok(Config::default()),
    }
}
