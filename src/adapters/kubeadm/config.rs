//! The spec of a KubeadmConfig, wherever it stands.

use crate::adapters::Cursor;
use crate::model::bootstrap::{Arguments, Bootstrap};

pub(super) fn read(_spec: &Cursor<'_>) -> Bootstrap {
    Bootstrap { controller_manager: Arguments::default() } // TO PORT
}
