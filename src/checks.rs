//! Rules that several kinds share.

pub(crate) mod access;
pub(crate) mod immutability;
pub(crate) mod secret;
pub(crate) mod selector;
