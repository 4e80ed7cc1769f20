//! Small parsers that several parts share.

pub(crate) mod duration;
pub(crate) mod names;
