//! `nodegate kinds`

use crate::engine::chart;
use crate::report::output::print_documents;

pub(super) fn run() -> anyhow::Result<()> {
    print_documents(&[chart::kinds()])
}
