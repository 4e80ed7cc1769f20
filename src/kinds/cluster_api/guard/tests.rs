//! The guard's table, row by row, each in both API versions.

mod deletions;
mod edits;
mod files;
mod machines;
mod sweeps;
pub(crate) mod world;
