//! `nodegate completions`

use clap::CommandFactory;
use clap::builder::PossibleValuesParser;
use clap_complete::Shell;

use super::Cli;
use super::rules::every_name;
use crate::report::output::print;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The shell that is to load the script
    shell: Shell,
}

pub(super) fn run(args: &Args) -> anyhow::Result<()> {
    // The real command does not use this parser, because `--help` and every misspelling would list all the names.
    let names = PossibleValuesParser::new(every_name());
    let mut command = Cli::command()
        .mut_subcommand("rules", |rules| rules.mut_arg("name", |name| name.value_parser(names)));
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "nodegate", &mut script);
    print(&String::from_utf8(script)?)
}
