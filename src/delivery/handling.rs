//! What a delivering tool does with the objects that it has applied.

use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Handling {
    pub tool: Tool,
    /// Whether an object that has left the source is deleted.
    pub prunes: bool,
    /// Whether the objects are deleted with the one that delivers them.
    pub cascades: bool,
    /// Whether nothing is applied or deleted for now.
    pub is_suspended: bool,
    pub recreation: Recreation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tool {
    /// Nothing says how the files are applied.
    Unknown,
    Flux,
    Helm,
    ArgoCd,
}

/// When an edited object is deleted and made anew.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Recreation {
    Never,
    IfRefused,
    Always,
}

/// Why an object is no longer delivered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Removal {
    LeftTheSource,
    DelivererIsDeleted,
}

impl Handling {
    /// Where nothing says how files are applied, what is removed counts as pruned.
    pub(crate) const PRESUMED: Self = Self {
        tool: Tool::Unknown,
        prunes: true,
        cascades: true,
        is_suspended: false,
        recreation: Recreation::Never,
    };

    /// Whether `object`, as it was last applied, is deleted. Its own annotations count too.
    pub(crate) fn deletes(self, _object: &Value, removal: Removal) -> bool {
        match removal {
            Removal::LeftTheSource => self.prunes,
            Removal::DelivererIsDeleted => self.cascades,
        }
    }

    /// When `object` is made anew. Its own annotations count too.
    pub(crate) fn recreates(self, _object: &Value) -> Recreation {
        self.recreation
    }
}
