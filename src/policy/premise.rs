//! What a finding takes for granted.
//!
//! A rule does not know whether it judges a file, a write or a stored object. It states what its
//! finding assumes, and the engine knows where that holds.

use super::Origin;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Premise {
    /// The other objects are all there, as they are meant to be. That holds for files and for an
    /// audit, but not at admission, where objects arrive in any order.
    OthersAreSettled,
    /// The object is a manifest, which is applied again and again, and which no API server or
    /// other webhook has seen yet.
    IsManifest,
    /// The object comes from an API server, with its defaults, its status and its real history.
    IsFromCluster,
    /// Somebody is about to write the object. That holds for files and at admission, but not for
    /// an audit.
    IsBeingWritten,
}

impl Premise {
    const ALL: [Self; 4] =
        [Self::OthersAreSettled, Self::IsManifest, Self::IsFromCluster, Self::IsBeingWritten];

    fn holds_for(self, origin: Origin<'_>) -> bool {
        match self {
            Self::OthersAreSettled => !matches!(origin, Origin::Webhook { .. }),
            Self::IsManifest => origin == Origin::File,
            Self::IsFromCluster => origin != Origin::File,
            Self::IsBeingWritten => origin != Origin::Stored,
        }
    }

    fn bit(self) -> u8 {
        1 << self as u8
    }
}

/// A set of premises. It takes one byte, because an object may have very many findings.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Premises(u8);

impl Premises {
    pub(super) fn insert(&mut self, premise: Premise) {
        self.0 |= premise.bit();
    }

    pub(super) fn hold_for(self, origin: Origin<'_>) -> bool {
        let mut members = Premise::ALL.into_iter().filter(|premise| self.0 & premise.bit() != 0);
        members.all(|premise| premise.holds_for(origin))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_premise_holds_where_its_description_says() {
        let origins = [Origin::File, Origin::Webhook { username: None }, Origin::Stored];
        let holds = |premises: &[Premise]| {
            let mut set = Premises::default();
            premises.iter().for_each(|premise| set.insert(*premise));
            origins.map(|origin| set.hold_for(origin))
        };
        assert_eq!(holds(&[]), [true, true, true]);
        assert_eq!(holds(&[Premise::OthersAreSettled]), [true, false, true]);
        assert_eq!(holds(&[Premise::IsManifest]), [true, false, false]);
        assert_eq!(holds(&[Premise::IsFromCluster]), [false, true, true]);
        assert_eq!(holds(&[Premise::IsBeingWritten, Premise::IsFromCluster]), [false, true, false]);
    }
}
