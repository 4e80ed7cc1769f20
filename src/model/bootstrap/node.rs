//! How a machine's kubelet starts, and what it says of its node.

use super::Arguments;
use crate::model::{List, Text};

#[derive(Default, PartialEq)]
pub(crate) struct Node {
    pub name: Text,
    /// The socket of the container runtime.
    pub runtime_socket: Text,
    pub taints: List<Taint>,
    pub kubelet: Arguments,
}

#[derive(PartialEq)]
pub(crate) struct Taint {
    pub key: Text,
    pub value: Text,
    pub effect: Text,
}
