//! Why a folder cannot be rendered, in nodegate's own words.

use std::io;
use std::path::{Path, PathBuf};

use super::Tool;
use crate::manifest::Error;

#[derive(Debug)]
pub(in crate::manifest) enum Failure {
    /// A clause about the folder, such as "it has the same object twice".
    Unusable(&'static str),
    FaultyFile {
        file: PathBuf,
        fault: FileFault,
    },
    /// None of the programs that could render it is installed.
    NotInstalled(&'static [Tool]),
    /// The program could not be run to its end.
    NotRun {
        tool: Tool,
        error: io::Error,
    },
    /// The program has run, and has refused the inputs.
    Rejected {
        tool: Tool,
        cause: Box<Self>,
    },
}

#[derive(Clone, Debug, thiserror::Error)]
pub(in crate::manifest) enum FileFault {
    #[error("has a fault on line {}: {}", .0.line, .0.message)]
    Malformed(Error),
    /// The end of a sentence about the file, such as "cannot be read".
    #[error("{0}")]
    Unusable(&'static str),
}

impl Failure {
    /// `shown` gives the name by which the reader knows a file.
    pub(in crate::manifest) fn explain(&self, shown: &dyn Fn(&Path) -> String) -> String {
        match self {
            Self::Unusable(why) => (*why).to_owned(),
            Self::FaultyFile { file, fault } => format!("{} {fault}", shown(file)),
            Self::NotInstalled([only]) => {
                format!("{} is not installed outside the repository", only.name)
            }
            Self::NotInstalled(tools) => {
                let names = Vec::from_iter(tools.iter().map(|tool| tool.name)).join(" nor ");
                format!("neither {names} is installed outside the repository")
            }
            Self::NotRun { tool, error } => format!("{} cannot build it: {error}", tool.name),
            Self::Rejected { tool: Tool { name, verb }, cause } => {
                let cause = cause.explain(shown);
                format!("{cause}; run `{name} {verb}` on its folder for the details")
            }
        }
    }
}
