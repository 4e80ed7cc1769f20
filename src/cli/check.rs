//! `nodegate check`

use std::path::PathBuf;

use super::offline::{Input, Run};
use crate::report::{ExitStatus, Format, Grouping};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    input: Input,
    /// The manifests as they were; an object found there is judged as an update, or as a deletion if it is gone. May be repeated
    #[arg(long, value_name = "PATH")]
    old: Vec<PathBuf>,
    /// How to report
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
}

pub(super) fn run(args: &Args) -> anyhow::Result<ExitStatus> {
    let files = args.input.read(&args.old)?;
    Run::new(&files).judge_all().print(args.output, Grouping::ByObject)
}
