//! Small parsers that several parts share.

pub(crate) mod bmc_address;
pub(crate) mod checksum;
pub(crate) mod checksum_file;
pub(crate) mod cron;
pub(crate) mod device;
pub(crate) mod document;
pub(crate) mod duration;
pub(crate) mod envsubst;
pub(crate) mod go_template;
pub(crate) mod ip;
pub(crate) mod jinja;
pub(crate) mod json;
pub(crate) mod labels;
pub(crate) mod libyaml;
pub(crate) mod mac;
pub(crate) mod names;
pub(crate) mod placeholder;
pub(crate) mod quantity;
pub(crate) mod sheet;
pub(crate) mod shell;
pub(crate) mod spelling;
pub(crate) mod ssh_key;
pub(crate) mod text;
