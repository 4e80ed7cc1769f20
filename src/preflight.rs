//! Probes of an image and a BMC before a host gets its image.

pub(crate) mod ipmi;
