//! How a kind is reviewed at admission, and what becomes of its writes while nodegate is down.

/// The webhooks of a kind follow from this and from its `match_conditions`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Admission {
    /// Creates and updates get defaults and are judged. While nodegate is down, people's edits
    /// wait for it.
    Enforced {
        /// Absent if deletions are not reviewed.
        deletions: Option<WhileDown>,
    },
    /// Creates and updates are judged, but not those of the projects' own controllers. Nothing
    /// gets a default, and nothing waits while nodegate is down.
    Advised,
    /// Like `Advised`, except for the writes that could destroy a server. Those get a webhook of
    /// their own, which fails closed and also sees deletions and edits of the status.
    Guarded {
        /// In CEL. It may match more writes than the guard denies, but never fewer.
        harmful_writes: &'static str,
        /// In CEL, the writes in which the kind's `apply_defaults` may have to hold a server. They
        /// go to a mutating webhook, which fails closed too.
        held_writes: Option<&'static str>,
    },
    /// Only deletions are reviewed.
    DeletionsOnly(WhileDown),
    /// The kind stands for the guard of Cluster API's machines, whose webhooks cover many kinds.
    EveryMachine,
}

/// What becomes of a deletion while nodegate is down.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WhileDown {
    Waits,
    Passes,
}

impl Admission {
    /// Whether the kind gets defaults, and so has a mutating webhook.
    pub(crate) fn mutates(self) -> bool {
        matches!(self, Self::Enforced { .. })
    }

    /// Whether creates and updates are reviewed.
    pub(crate) fn reviews_writes(self) -> bool {
        !matches!(self, Self::DeletionsOnly(_) | Self::EveryMachine)
    }

    /// Whether the kind's ordinary webhook reviews deletions. A guarded kind leaves them to its guard.
    pub(crate) fn reviews_deletions_unguarded(self) -> bool {
        matches!(self, Self::Enforced { deletions: Some(_) } | Self::DeletionsOnly(_))
    }

    /// Whether the writes of the projects' own controllers go unreviewed.
    pub(crate) fn trusts_controllers(self) -> bool {
        matches!(self, Self::Advised | Self::Guarded { .. })
    }

    /// In CEL, the writes that go to the guard's webhook, if the kind has one.
    pub(crate) fn harmful_writes(self) -> Option<&'static str> {
        match self {
            Self::Guarded { harmful_writes, .. } => Some(harmful_writes),
            Self::Enforced { .. } | Self::Advised | Self::DeletionsOnly(_) | Self::EveryMachine => {
                None
            }
        }
    }

    /// In CEL, the writes that go to the webhook that holds servers, if the kind has one.
    pub(crate) fn held_writes(self) -> Option<&'static str> {
        if let Self::Guarded { held_writes, .. } = self { held_writes } else { None }
    }

    pub(crate) fn is_guarded(self) -> bool {
        self.harmful_writes().is_some()
    }
}
