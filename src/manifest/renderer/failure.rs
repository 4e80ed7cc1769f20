//! Why something cannot be rendered, in nodegate's own words.

use std::io;
use std::path::{Path, PathBuf};

use super::Tool;
use crate::manifest::Error;

#[derive(Clone, Debug)]
pub(in crate::manifest) enum Failure {
    /// A clause about the folder or the chart, such as "it has the same object twice".
    Unusable(&'static str),
    /// The same, for what is valid and yet beyond nodegate.
    Unsupported(&'static str),
    FaultyFile {
        file: PathBuf,
        fault: FileFault,
    },
    /// A template of machines gives something else in the cluster, or on another day.
    Unsteady {
        template: String,
        uses: &'static str,
    },
    /// None of the programs that could render it is installed.
    NotInstalled(&'static [Tool]),
    /// The copy of the inputs could not be made.
    NotCopied(String),
    /// The program could not be run to its end.
    NotRun {
        tool: Tool,
        why: String,
        kind: io::ErrorKind,
    },
    /// The program has run, and has refused the inputs.
    Rejected {
        tool: Tool,
        cause: Box<Self>,
    },
    Offline {
        host: String,
    },
    NewHost {
        host: String,
    },
    /// Some host has not answered in time.
    NoAnswer,
    Silent {
        host: String,
    },
    NotFetched {
        host: String,
        /// The end of a sentence about the host, such as "has no such chart".
        why: &'static str,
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

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::NotCopied(error.to_string())
    }
}

impl Failure {
    /// What a renderer gives if it has refused some path.
    pub(in crate::manifest) const REFUSED: Self =
        Self::Unusable("it names a path that may not be read");

    /// The cause, as a clause. `shown` gives the name by which the reader knows a file.
    pub(in crate::manifest) fn explain(&self, shown: &dyn Fn(&Path) -> String) -> String {
        match self {
            Self::Unusable(why) | Self::Unsupported(why) => (*why).to_owned(),
            Self::FaultyFile { file, fault } => format!("{} {fault}", shown(file)),
            Self::Unsteady { template, uses } => {
                format!("{template} uses {uses}, whose value is known only when it is installed")
            }
            Self::NotInstalled([only]) => {
                format!("{} is not installed outside the repository", only.name)
            }
            Self::NotInstalled(tools) => {
                format!("neither {} is installed outside the repository", names(tools, " nor "))
            }
            Self::NotCopied(why) => format!("it cannot be copied: {why}"),
            Self::NotRun { tool, why, .. } => format!("{} cannot build it: {why}", tool.name),
            Self::Rejected { cause, .. } => cause.explain(shown),
            Self::Offline { host } => format!("--offline forbids fetching from {host}"),
            Self::NewHost { host } => {
                format!("it fetches from {host}, which the base commit does not use")
            }
            Self::NoAnswer => "a host does not answer".to_owned(),
            Self::Silent { host } => format!("{host} does not answer"),
            Self::NotFetched { host, why } => format!("{host} {why}"),
        }
    }

    /// What the user can do about it, as a clause.
    pub(in crate::manifest) fn way_out(&self) -> String {
        match self {
            Self::Unusable(_) | Self::NotCopied(_) => "correct that".to_owned(),
            Self::FaultyFile { .. } => "correct that file".to_owned(),
            Self::Unsupported(_) | Self::Unsteady { .. } | Self::NotRun { .. } => {
                "render it yourself, and give nodegate the result".to_owned()
            }
            Self::NotInstalled(tools) => format!("install {}", names(tools, " or ")),
            Self::Rejected { tool: Tool { name, verb }, .. } => {
                format!("run `{name} {verb}` on it for the details")
            }
            Self::Offline { .. } => "run without --offline".to_owned(),
            Self::NewHost { .. } => {
                "first merge a change that only adds a new chart or base from that host".to_owned()
            }
            Self::NoAnswer | Self::Silent { .. } => "run where that host can be reached".to_owned(),
            Self::NotFetched { .. } => "see that `helm pull` can fetch the chart".to_owned(),
        }
    }

    pub(super) fn is_timeout(&self) -> bool {
        match self {
            Self::NoAnswer | Self::NotRun { kind: io::ErrorKind::TimedOut, .. } => true,
            Self::Rejected { cause, .. } => cause.is_timeout(),
            _ => false,
        }
    }
}

fn names(tools: &[Tool], conjunction: &str) -> String {
    Vec::from_iter(tools.iter().map(|tool| tool.name)).join(conjunction)
}
