//! The flags that say which files to read.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};

use crate::cli::config_file::ConfigFile;
use crate::config::Config;
use crate::manifest::git::Checkout;
use crate::manifest::{self, Options, Tree};
use crate::syntax::document;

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
}

/// The words of a file of `NAME=VALUE` lines, quoted as for a shell. Nothing in it is expanded,
/// because it may lie in the repository, and must not be able to read the environment.
fn read_variables(path: &Path) -> anyhow::Result<Vec<(String, String)>> {
    let name = path.display();
    let text = manifest::read_bytes(path)
        .and_then(|bytes| document::decode(&bytes))
        .map_err(|error| anyhow!("{name}: {}", error.message))?;
    let setting = |word: &String| {
        let (name, value) = word.split_once('=').filter(|(name, _)| !name.is_empty())?;
        Some((name.to_owned(), value.to_owned()))
    };
    // The error quotes no line, since any may be secret.
    shlex::split(&text.replace("\r\n", "\n"))
        .and_then(|words| words.iter().filter(|word| *word != "export").map(setting).collect())
        .with_context(|| {
            format!(
                "each line of {name} must be NAME=VALUE, with quotes around a value that has spaces"
            )
        })
}

impl Earlier {
    pub(crate) fn is_given(&self) -> bool {
        !self.old.is_empty() || self.base.is_some()
    }
}

impl Input {
    fn options(&self) -> anyhow::Result<Options> {
        let mut options = Options {
            excluded: self.exclude.clone(),
            skips_unrelated: self.skip_unrelated,
            ..Options::default()
        };
        for path in &self.env_file {
            options.variables.extend(read_variables(path)?);
        }
        for setting in &self.variables {
            let (name, value) = setting.split_once('=').context("--var must be NAME=VALUE")?;
            options.variables.insert(name.to_owned(), value.to_owned());
        }
        Ok(options)
    }

    pub(crate) fn read(&self, earlier: &Earlier, rules: &Rules) -> anyhow::Result<Files> {
        let config = self.config.load()?;
        let options = self.options()?;
        let mut paths =
            if self.paths.is_empty() { vec![PathBuf::from(STDIN)] } else { self.paths.clone() };
        check_use_of_stdin(&paths, earlier)?;
        let old = match earlier.base.as_deref().zip(paths.first()) {
            Some((reference, first)) => {
                read_base(&Checkout::new(reference, first)?, &mut paths, &options)?
            }
            None => Tree::read_older(&earlier.old, &paths, &options)?,
        };
        Ok(Files {
            new: Tree::read(&paths, &options)?,
            old,
            rules: Tree::read(&[&rules.crds[..], &rules.policies].concat(), &Options::default())?,
            is_live: false,
            namespace: self.namespace.clone().unwrap_or_else(|| "default".to_owned()),
            config,
        })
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

/// Reads `paths` as the commit has them. A path that only the commit has is deleted, not misspelt,
/// so it is taken out of `paths`.
fn read_base(
    checkout: &Checkout,
    paths: &mut Vec<PathBuf>,
    options: &Options,
) -> anyhow::Result<Tree> {
    let mut old_paths = Vec::new();
    for path in std::mem::take(paths) {
        let old_path = checkout.find(&path)?;
        if old_path.is_none() || path.exists() {
            paths.push(path);
        }
        old_paths.extend(old_path);
    }
    Tree::read_commit(checkout, &old_paths, options)
}
