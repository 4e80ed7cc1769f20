//! The flags that say which files to read.

mod settings;
mod variables;

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::ensure;

use self::settings::Settings;
use crate::cli::config_file::ConfigFile;
use crate::config::Config;
use crate::manifest::companion::Sides;
use crate::manifest::git::Checkout;
use crate::manifest::{Change, Extent, Options, Side, Tree};

const STDIN: &str = "-";

#[derive(clap::Args)]
pub(crate) struct Input {
    /// Files and folders of manifests; `-`, or nothing, for standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The namespace of objects that name none [default: default]
    #[arg(short, long, value_name = "NAME")]
    pub namespace: Option<String>,
    /// Leave out what matches this, as a line of .gitignore would. May be repeated
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    /// The value of a ${VARIABLE}. May be repeated
    #[arg(long = "var", value_name = "NAME=VALUE")]
    variables: Vec<String>,
    /// A file with such values, one on each line. May be repeated
    #[arg(long, value_name = "FILE")]
    env_file: Vec<PathBuf>,
    /// Pass over named files that are not for nodegate, as is done in folders
    #[arg(long)]
    skip_unrelated: bool,
    /// Fetch no remote chart or base
    #[arg(long)]
    offline: bool,
    #[command(flatten)]
    config: ConfigFile,
}

#[derive(clap::Args, Default)]
pub(crate) struct Earlier {
    /// The manifests as they were; an object found there is judged as an update, or as a deletion if it is gone. May be repeated
    #[arg(long, value_name = "PATH")]
    old: Vec<PathBuf>,
    /// Take the old manifests from this git commit, at the same paths
    #[arg(long, value_name = "GIT_REF", conflicts_with = "old")]
    base: Option<String>,
}

#[derive(clap::Args, Default)]
pub(crate) struct Rules {
    /// CRDs, by whose schemas objects are judged too. May be repeated
    #[arg(long, value_name = "PATH")]
    crds: Vec<PathBuf>,
    /// ValidatingAdmissionPolicies with their bindings and parameters. May be repeated
    #[arg(long, value_name = "PATH")]
    policies: Vec<PathBuf>,
}

pub(crate) struct Files {
    pub new: Tree,
    pub old: Tree,
    pub rules: Tree,
    /// Whether `old` is a cluster, from which nothing is taken to be deleted.
    pub is_live: bool,
    pub namespace: String,
    pub config: Config,
    /// What the reader should know about the config file.
    pub notes: Vec<String>,
}

/// One value for each side of the change.
struct BothSides<T> {
    old: T,
    new: T,
}

impl Earlier {
    pub(crate) fn is_given(&self) -> bool {
        !self.old.is_empty() || self.base.is_some()
    }
}

impl Input {
    pub(crate) fn read(
        &self,
        earlier: &Earlier,
        rules: &Rules,
        extent: Extent,
    ) -> anyhow::Result<Files> {
        let paths =
            if self.paths.is_empty() { vec![PathBuf::from(STDIN)] } else { self.paths.clone() };
        check_use_of_stdin(&paths, earlier)?;
        let base = earlier.base.as_deref().zip(paths.first());
        let checkout =
            base.map(|(reference, first)| Checkout::new(reference, first)).transpose()?;
        let sides = Sides { new: &paths, old: &earlier.old, base: checkout.as_ref() };

        let settings = Settings::read(&self.config, sides)?;
        let mut options = BothSides {
            old: self.options(&settings.config, settings.files.old, extent),
            new: self.options(&settings.config, settings.files.new, extent),
        };
        variables::add(&self.env_file, &self.variables, sides, &mut options)?;
        let Change { old, new } = read_trees(sides, &options)?;
        Ok(Files {
            new,
            old,
            rules: Tree::read(&[&rules.crds[..], &rules.policies].concat(), &Options::default())?,
            is_live: false,
            namespace: self.namespace.clone().unwrap_or_else(|| "default".to_owned()),
            config: settings.config,
            notes: settings.notes,
        })
    }

    /// The options of one side, without its variables. `config_file` is that side's own copy.
    fn options(&self, config: &Config, config_file: Option<PathBuf>, extent: Extent) -> Options {
        Options {
            excluded: self.exclude.clone(),
            excluded_from_root: config.exclude.clone(),
            skips_unrelated: self.skip_unrelated,
            unrelated: config.plan.unrelated.clone(),
            is_offline: self.offline,
            read_elsewhere: Vec::from_iter(config_file),
            extent,
            ..Options::default()
        }
    }
}

fn check_use_of_stdin(paths: &[PathBuf], earlier: &Earlier) -> anyhow::Result<()> {
    let uses = paths.iter().chain(&earlier.old).filter(|path| *path == Path::new(STDIN)).count();
    ensure!(uses <= 1, "standard input can be read only once; give a file or a folder");
    ensure!(
        uses == 0 || earlier.base.is_none(),
        "--base needs files or folders, not standard input"
    );
    if uses == 1 && std::io::stdin().is_terminal() {
        eprintln!("reading manifests from standard input; end them with Ctrl-D");
    }
    Ok(())
}

fn read_trees(sides: Sides<'_>, options: &BothSides<Options>) -> anyhow::Result<Change> {
    let paths = match sides.base {
        Some(checkout) => paths_in(checkout, sides.new)?,
        None => BothSides { old: sides.old.to_vec(), new: sides.new.to_vec() },
    };
    if sides.base.is_none() && paths.old.is_empty() {
        return Ok(Change { old: Tree::default(), new: Tree::read(&paths.new, &options.new)? });
    }
    Tree::read_change(
        Side { paths: &paths.old, options: &options.old, checkout: sides.base },
        Side { paths: &paths.new, options: &options.new, checkout: None },
    )
}

/// The paths as the commit has them, and as they are. One that only the commit has is deleted, not
/// misspelt.
fn paths_in(checkout: &Checkout, named: &[PathBuf]) -> anyhow::Result<BothSides<Vec<PathBuf>>> {
    let mut paths = BothSides { old: Vec::new(), new: Vec::new() };
    for path in named {
        let old_path = checkout.find(path)?;
        if old_path.is_none() || path.exists() {
            paths.new.push(path.clone());
        }
        paths.old.extend(old_path);
    }
    Ok(paths)
}
