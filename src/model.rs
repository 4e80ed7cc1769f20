//! Clusters and their machines as plain types, whatever the provider and the API version.
//!
//! `adapters` converts each object once. Rules and effects read only these types, so a misspelt
//! field does not compile, and a rule is written once for every provider.

pub(crate) mod address_pool;
pub(crate) mod bootstrap;
pub(crate) mod class;
pub(crate) mod cluster;
pub(crate) mod facts;
pub(crate) mod group;
pub(crate) mod health_check;
pub(crate) mod life;
pub(crate) mod links;
mod location;
pub(crate) mod machine;
pub(crate) mod machine_data;
mod part;
mod reference;
pub(crate) mod rollout;
pub(crate) mod size;
mod value;

pub(crate) use location::Location;
pub(crate) use part::{AnyPart, Id, Meta, Other, Part, Release, Role};
pub(crate) use reference::{ObjectReference, Reference, TypeField};
pub(crate) use value::{At, Block, List, Text, Written};
