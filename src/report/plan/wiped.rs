//! How many machines a plan wipes.

use std::collections::HashSet;

use super::Planned;

/// The kinds of which each object is one server. Objects of other kinds stand for groups.
const SERVER_KINDS: [&str; 5] = ["BareMetalHost", "NodeConfig", "Hardware", "Workflow", "Machine"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ServerName<'a> {
    cluster: usize,
    namespace: &'a str,
    name: &'a str,
}

/// Counts each server once, even if a group's change and its own both wipe it.
pub(super) fn count<'a>(changes: impl IntoIterator<Item = &'a Planned>) -> u64 {
    let wiping = changes.into_iter().filter(|change| change.action.wipes());
    let (singles, groups): (Vec<_>, Vec<_>) =
        wiping.partition(|change| SERVER_KINDS.contains(&change.kind.as_str()));

    let mut total = 0;
    let mut counted = HashSet::new();
    // These belong to groups that wipe only some of the servers that they name.
    let mut candidates = HashSet::new();
    for group in groups {
        let size = group.most().unwrap_or(1);
        total += size;
        let wipes_all = size >= group.servers.len() as u64;
        let names = if wipes_all { &mut counted } else { &mut candidates };
        names.extend(servers_of(group));
    }
    for single in singles {
        let is_further = servers_of(single).next().is_none_or(|server| {
            // If this one is certain to be wiped, the candidate that its group wipes may be another.
            let may_be_counted = single.machines.is_none() && candidates.contains(&server);
            !may_be_counted && counted.insert(server)
        });
        total += u64::from(is_further);
    }
    total
}

fn servers_of(change: &Planned) -> impl Iterator<Item = ServerName<'_>> {
    let cluster = change.destination.index;
    change.servers.iter().map(move |name| ServerName {
        cluster,
        namespace: &change.namespace,
        name,
    })
}
