//! `nodegate check`

use super::offline::{Earlier, Input, Rules, Run};
use crate::manifest::Extent;
use crate::report::{ExitStatus, Format, Grouping};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    earlier: Earlier,
    #[command(flatten)]
    rules: Rules,
    /// Also fail on warnings, and on what could not be checked
    #[arg(long)]
    strict: bool,
    /// How to report
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
}

pub(super) fn run(args: &Args) -> anyhow::Result<ExitStatus> {
    let files = args.input.read(&args.earlier, &args.rules, Extent::Everything)?;
    let mut report = Run::new(&files).judge_all()?;
    report.is_strict = args.strict;
    report.print(args.output, Grouping::ByObject)
}
