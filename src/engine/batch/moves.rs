//! An object that moves from one set to another is updated. It is not deleted and made again.

use std::collections::HashSet;

use super::SetKey;
use super::snapshot::Sets;
use crate::engine::{Identity, Member};

/// An old object that its own set no longer has.
struct Leaver<P> {
    from: SetKey,
    member: Member<P>,
}

/// Moves each old object that has left its set into the set that has gained it.
pub(super) fn follow<P>(new: &Sets<P>, old: &mut Sets<P>) {
    if new.len() <= 1 && old.keys().eq(new.keys()) {
        return;
    }
    let mut leavers = take_leavers(new, old);
    // A single new set takes over all the old objects, since its rules may look up any of them.
    let takes_all = new.len() == 1;
    for key in new.keys() {
        let gained = &identities(new, key) - &identities(old, key);
        // An object may be there twice, as a manifest and as an export. Both of them move.
        let arrivals = leavers
            .extract_if(.., |leaver| takes_all || gained.contains(&leaver.member.identity))
            .map(|leaver| leaver.member);
        old.entry(key.clone()).or_default().extend(arrivals);
    }
    // What no set has gained is deleted from the set that it was in.
    for Leaver { from, member } in leavers {
        old.entry(from).or_default().push(member);
    }
}

fn take_leavers<P>(new: &Sets<P>, old: &mut Sets<P>) -> Vec<Leaver<P>> {
    let mut leavers = Vec::new();
    for (key, members) in old {
        let kept = identities(new, key);
        let gone = members.extract_if(.., |member| !kept.contains(&member.identity));
        leavers.extend(gone.map(|member| Leaver { from: key.clone(), member }));
    }
    leavers
}

fn identities<P>(sets: &Sets<P>, key: &SetKey) -> HashSet<Identity> {
    sets.get(key).into_iter().flatten().map(|member| member.identity.clone()).collect()
}
