//! What the commands that write to a cluster share.

use crate::cluster::client::root_cause;
use crate::report::printable;

/// Not kubectl's, whose fields some GitOps tools take back.
pub(super) const FIELD_MANAGER: &str = "nodegate-cli";

pub(super) fn explain(error: &kube::Error) -> String {
    match error {
        kube::Error::Api(status) => printable(&status.message),
        _ => root_cause(error),
    }
}
