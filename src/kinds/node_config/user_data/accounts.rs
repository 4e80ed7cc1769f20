//! The users, groups and home directories that the NodeConfig creates. cloud-init creates them only
//! after it has written its files.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::kinds::node_config::spec::{File, User};

#[derive(Default)]
pub(super) struct Accounts<'a> {
    users: BTreeSet<&'a str>,
    groups: BTreeSet<&'a str>,
    homes: BTreeSet<PathBuf>,
}

impl<'a> Accounts<'a> {
    pub(super) fn of(users: &'a [User]) -> Self {
        let mut accounts = Self::default();
        // Every image has root already, and its files must not wait for the end of the boot.
        let is_new = |name: &&str| !matches!(*name, "" | "root");
        for user in users {
            let groups = user.groups.split(',').chain([&*user.name, &*user.primary_group]);
            accounts.groups.extend(groups.map(str::trim).filter(is_new));
            if is_new(&user.name.as_str()) {
                accounts.users.insert(&user.name);
                accounts.homes.insert(match user.home_dir.as_str() {
                    "" => format!("/home/{}", user.name).into(),
                    home => home.into(),
                });
            }
        }
        accounts
    }

    /// Whether these accounts must exist before `file` is written. Otherwise the file could not be
    /// given to its owner, or writing it would create a home directory that belongs to root.
    pub(super) fn must_precede(&self, file: &File) -> bool {
        /// Bounds the work that a path of a million components can cause.
        const DEEPEST_HOME: usize = 16;
        let (user, group) = file.owner.split_once(':').unwrap_or((&file.owner, ""));
        let mut directory = PathBuf::new();
        self.users.contains(user.trim())
            || self.groups.contains(group.trim())
            || std::path::Path::new(&file.path).components().take(DEEPEST_HOME).any(|component| {
                directory.push(component);
                self.homes.contains(&directory)
            })
    }
}
