//! How many machines a plan wipes.

use std::collections::HashSet;

use super::Planned;

/// A server that a group is already counted for is not counted again.
pub(super) fn count(changes: &[Planned]) -> u64 {
    let is_server = |change: &&Planned| {
        matches!(
            &*change.kind,
            "BareMetalHost" | "NodeConfig" | "Hardware" | "Workflow" | "Machine"
        )
    };
    let (servers, groups): (Vec<_>, Vec<_>) =
        changes.iter().filter(|change| change.action.wipes()).partition(is_server);
    let size = |change: &Planned| change.machines.or(change.at_most).unwrap_or(1);
    // Where a group's servers are only candidates, one that is certain to be wiped may be another.
    let covered: HashSet<_> = groups
        .iter()
        .flat_map(|group| {
            group.servers.iter().map(move |name| {
                (&group.namespace, name, size(group) >= group.servers.len() as u64)
            })
        })
        .collect();
    let is_covered = |change: &Planned, name| {
        covered.contains(&(&change.namespace, name, true))
            || change.machines.is_none() && covered.contains(&(&change.namespace, name, false))
    };
    let mut seen = HashSet::new();
    let alone = servers.iter().filter(|change| {
        change
            .servers
            .first()
            .is_none_or(|name| !is_covered(change, name) && seen.insert((&change.namespace, name)))
    });
    alone.count() as u64 + groups.iter().map(|group| size(group)).sum::<u64>()
}
