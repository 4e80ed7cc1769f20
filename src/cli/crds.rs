//! `nodegate crds`

use crate::engine;
use crate::report::output::print_documents;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Also print schemaless stand-ins for upstream's CRDs. Only for trying nodegate out: applied
    /// over the real ones, they would replace them
    #[arg(long)]
    stand_ins: bool,
}

pub(super) fn run(args: &Args) -> anyhow::Result<()> {
    let mut crds = engine::definitions();
    if args.stand_ins {
        crds.extend(engine::stand_ins());
    }
    print_documents(&crds)
}
