//! Small parsers that several parts share.

pub(crate) mod cron;
pub(crate) mod duration;
pub(crate) mod jinja;
pub(crate) mod labels;
pub(crate) mod names;
pub(crate) mod ssh_key;
