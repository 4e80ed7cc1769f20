//! Clusters and their machines as plain types, whatever the provider and the API version.
//!
//! `adapters` converts each object once. Rules and effects read only these types, so a misspelt
//! field does not compile, and a rule is written once for every provider.

mod location;
mod value;

pub(crate) use location::Location;
pub(crate) use value::{At, Block, List, Text, Written};
