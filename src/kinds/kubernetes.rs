//! Kubernetes' own kinds, whose deletion takes servers with it.

pub(crate) mod definition;
pub(crate) mod namespace;

use crate::apis::cluster_api::{CONTROL_PLANE, ETCD, INFRASTRUCTURE, SUPERVISOR};
use crate::kinds::cluster_api::guard::filter::OF_CLUSTER_API;
use crate::policy::Resources;

/// What the guards list before they let a Namespace or a CRD go.
const SWEPT: &[Resources] = &[
    Resources { group: "bootstrap.tmax.io", plurals: &["nodeconfigs"] },
    Resources { group: "metal3.io", plurals: &["baremetalhosts"] },
    Resources { group: "tinkerbell.org", plurals: &["hardware"] },
    OF_CLUSTER_API,
    Resources::all_of(CONTROL_PLANE),
    Resources::all_of(ETCD),
    Resources::all_of(INFRASTRUCTURE),
    Resources::all_of(SUPERVISOR),
];
