//! What a renderer fetches, and from where it may.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use super::Failure;

/// The hosts that have kept this process waiting in vain.
static SILENT_HOSTS: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// A chart, a base or a file that is fetched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::manifest) struct Remote {
    /// In lower case, and without a port. It is empty if it is not known.
    pub host: String,
    /// What a user would list under `plan.unrelated`.
    pub name: String,
}

/// The hosts from which a renderer may fetch.
#[derive(Clone, Debug)]
pub(in crate::manifest) enum Network {
    Any,
    /// Those that the base commit uses.
    Only(BTreeSet<String>),
    Offline,
}

impl Network {
    pub(in crate::manifest) fn allows(&self, host: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Only(hosts) => !host.is_empty() && hosts.contains(host),
            Self::Offline => false,
        }
    }

    /// Fails unless all of `remotes` may be fetched.
    pub(in crate::manifest) fn admit(&self, remotes: &[&Remote]) -> Result<(), Failure> {
        match remotes.iter().find(|remote| !self.allows(&remote.host)) {
            None => Ok(()),
            Some(Remote { host, .. }) if host.is_empty() => {
                Err(Failure::Unusable("there is no telling from which host it fetches"))
            }
            Some(Remote { host, .. }) if matches!(self, Self::Offline) => {
                Err(Failure::Offline { host: host.clone() })
            }
            Some(Remote { host, .. }) => Err(Failure::NewHost { host: host.clone() }),
        }
    }

    /// Runs `fetch`, unless one of `remotes` is on a host that has already failed to answer.
    pub(in crate::manifest) fn unless_silent<T>(
        remotes: &[&Remote],
        fetch: impl FnOnce() -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let silent = || SILENT_HOSTS.lock().unwrap_or_else(PoisonError::into_inner);
        let mut hosts = BTreeSet::from_iter(remotes.iter().map(|remote| &remote.host));
        if let Some(host) = hosts.iter().find(|host| silent().contains(**host)) {
            return Err(Failure::Silent { host: (*host).clone() });
        }
        fetch().map_err(|failure| match hosts.pop_first() {
            // With several hosts, there is no telling which of them it was.
            Some(host) if hosts.is_empty() && failure.is_timeout() => {
                silent().insert(host.clone());
                Failure::Silent { host: host.clone() }
            }
            _ => failure,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn remote(host: &str) -> Remote {
        Remote { host: host.to_owned(), name: "a".to_owned() }
    }

    #[test]
    fn a_host_that_has_not_answered_is_not_asked_again() {
        let attempt = |host, outcome: Result<(), Failure>| {
            let outcome = Network::unless_silent(&[&remote(host)], || outcome);
            outcome.map_err(|failure| failure.explain(&|_| String::new()))
        };
        let silent = Err("silent.example.test does not answer".to_owned());
        assert_eq!(attempt("silent.example.test", Err(Failure::NoAnswer)), silent);
        assert_eq!(attempt("silent.example.test", Ok(())), silent);
        assert!(attempt("other.example.test", Err(Failure::Unusable("no such chart"))).is_err());
        assert_eq!(attempt("other.example.test", Ok(())), Ok(()));
    }

    #[test]
    fn only_the_listed_hosts_are_allowed() {
        let network = Network::Only(["a.example.test".to_owned(), String::new()].into());
        assert!(network.admit(&[&remote("a.example.test")]).is_ok());
        assert!(network.admit(&[&remote("a.example.test"), &remote("b.example.test")]).is_err());
        assert!(network.admit(&[&remote("")]).is_err());
        assert!(Network::Offline.admit(&[]).is_ok());
    }
}
