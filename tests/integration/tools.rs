//! The scripts and the harness that the other tests stand on.

mod control_plane;
mod fetching;
