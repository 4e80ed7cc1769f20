//! How an object says to which other cluster it delivers.

use std::fmt;
use std::mem::discriminant;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum ClusterKey {
    /// The name under which Argo CD knows it.
    Name(String),
    /// The URL of its API server.
    Address(String),
    /// The namespace and the name of the object from which Flux learns how to reach it.
    KubeConfig(String),
}

impl ClusterKey {
    /// Keys of one sort tell clusters apart, but a name and an address may stand for the same one.
    /// So may any key and `None`, which is the cluster that holds the object.
    pub(crate) fn may_be_same(one: Option<&Self>, other: Option<&Self>) -> bool {
        one == other || one.map(discriminant) != other.map(discriminant)
    }
}

impl fmt::Display for ClusterKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Name(text) | Self::Address(text) | Self::KubeConfig(text)) = self;
        formatter.write_str(text)
    }
}
