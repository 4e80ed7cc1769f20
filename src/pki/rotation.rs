//! Keeps a CA and its serving certificate valid, without a moment in which a client distrusts
//! the server.
//!
//! A CA is replaced in four steps. Each is recorded in [`State`], so any replica can take the next:
//!
//! 1. Make the next CA. It joins the bundle and signs nothing yet.
//! 2. Note when every client has been given that bundle.
//! 3. Once they have had time to load it, let the next CA sign. The old one stays in the bundle.
//! 4. Once every replica has had time to load the new certificate, drop the old CA.

use std::time::{Duration, SystemTime};

use super::{Authority, Bundle, Certificate, Error, Host, KeyedCertificate};

/// The wait before step 3, unless a tenth of the CA's lifetime is shorter.
const PROPAGATION: Duration = Duration::from_secs(5 * 60);
/// The wait before step 4, unless a tenth of the CA's lifetime is shorter.
const OVERLAP: Duration = Duration::from_secs(60 * 60);

/// The certificates that are wanted.
#[derive(Clone)]
pub(crate) struct Policy {
    /// The service's name, for the certificates' subjects.
    pub(crate) name: String,
    pub(crate) hosts: Vec<Host>,
    pub(crate) leaf_lifetime: Duration,
    pub(crate) ca_lifetime: Duration,
}

/// A usable set of certificates.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct State {
    pub(crate) ca: Authority,
    pub(crate) leaf: KeyedCertificate,
    pub(crate) next: Option<Next>,
    pub(crate) previous: Option<Previous>,
}

/// The CA that will sign next.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Next {
    pub(crate) ca: Authority,
    pub(crate) published_at: Option<SystemTime>,
}

/// CAs whose certificates some replica may still serve.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Previous {
    pub(crate) cas: Bundle,
    pub(crate) retired_at: SystemTime,
}

/// The parts of a stored [`State`] that could be read.
#[derive(Clone, Default)]
pub(crate) struct Stored {
    pub(crate) ca: Option<Authority>,
    pub(crate) leaf: Option<KeyedCertificate>,
    pub(crate) next: Option<Next>,
    pub(crate) previous: Option<Previous>,
    /// The operator wants a new CA ahead of time.
    pub(crate) rotation_requested: bool,
}

/// What a replica sees when it takes a step.
pub(crate) struct Observed<'a> {
    pub(crate) stored: Stored,
    /// The state that this replica last read back. Lost parts are restored from it.
    pub(crate) held: Option<&'a State>,
    /// The bundle that each client has been given.
    pub(crate) published: &'a [Bundle],
    pub(crate) now: SystemTime,
}

impl State {
    /// The CAs that clients must trust. Neither a renewed leaf nor step 3 changes it.
    pub(crate) fn bundle(&self) -> Bundle {
        let next = self.next.iter().map(|next| next.ca.certificate());
        let previous = self.previous.iter().flat_map(|previous| previous.cas.iter());
        next.chain(previous).chain([self.ca.certificate()]).cloned().collect()
    }

    fn retire(&mut self, cas: impl IntoIterator<Item = Certificate>, now: SystemTime) {
        let earlier = self.previous.iter().flat_map(|previous| previous.cas.iter().cloned());
        let cas: Bundle = earlier.chain(cas).collect();
        self.previous = (!cas.is_empty()).then_some(Previous { cas, retired_at: now });
    }
}

impl From<State> for Stored {
    fn from(State { ca, leaf, next, previous }: State) -> Self {
        Self { ca: Some(ca), leaf: Some(leaf), next, previous, rotation_requested: false }
    }
}

impl Policy {
    /// The state that should be stored now. It equals the stored one if nothing is due.
    pub(crate) fn step(&self, observed: &Observed<'_>) -> Result<State, Error> {
        let mut state = self.repair(observed)?;
        self.rotate(&mut state, observed)?;
        if state.leaf.certificate().is_due(self.leaf_lifetime, observed.now) {
            state.leaf = self.issue(&state.ca, &self.hosts, observed.now)?;
        }
        Ok(state)
    }

    /// The longest safe time between steps. After a lifetime is raised, the certificates that are
    /// `held` still set the pace.
    pub(crate) fn step_interval(&self, held: Option<&State>) -> Duration {
        let issued = held.iter().flat_map(|held| [held.ca.certificate(), held.leaf.certificate()]);
        let wanted = self.leaf_lifetime.min(self.ca_lifetime);
        issued.map(Certificate::lifetime).fold(wanted, Duration::min) / 20
    }

    /// Makes a usable state, changing as little as possible of what clients trust.
    fn repair(&self, observed: &Observed<'_>) -> Result<State, Error> {
        let &Observed { held, published, now, .. } = observed;
        let is_valid = |ca: &Authority| ca.certificate().check_dates(now).is_ok();
        let stored = match held {
            Some(held) if observed.stored.ca.is_none() => held.clone().into(),
            _ => observed.stored.clone(),
        };

        let mut next = stored.next.filter(|next| is_valid(&next.ca));
        let kept = stored.ca.filter(is_valid);
        // If the CA is lost, other replicas may be serving anything that clients trust today.
        let mut displaced: Vec<_> = match kept {
            Some(_) => Vec::new(),
            None => published.iter().flat_map(|bundle| bundle.unexpired(now)).collect(),
        };
        let ca = match kept.or_else(|| next.take().map(|next| next.ca)) {
            Some(ca) => ca,
            None => Authority::generate(&self.name, self.ca_lifetime, now)?,
        };
        // If it was swapped, by a restore from backup for one, this replica is serving the old one.
        let swapped = held.map(|held| &held.ca).filter(|ca| is_valid(ca));
        displaced.extend(
            swapped
                .map(|ca| ca.certificate().clone())
                .filter(|certificate| published.iter().any(|bundle| bundle.contains(certificate))),
        );

        let leaves = stored.leaf.iter().chain(held.map(|held| &held.leaf));
        let leaf = self.usable_leaf(&ca, leaves, now)?;
        let mut state = State { ca, leaf, next, previous: stored.previous };
        let bundle = state.bundle();
        displaced.retain(|certificate| !bundle.contains(certificate));
        if !displaced.is_empty() {
            state.retire(displaced, now);
        }
        Ok(state)
    }

    fn usable_leaf<'a>(
        &self,
        ca: &Authority,
        mut candidates: impl Iterator<Item = &'a KeyedCertificate>,
        now: SystemTime,
    ) -> Result<KeyedCertificate, Error> {
        let found = candidates.find(|leaf| {
            let leaf = leaf.certificate();
            !leaf.is_ca() && leaf.is_signed_by(ca.certificate()) && leaf.check_dates(now).is_ok()
        });
        match found {
            Some(leaf) if leaf.certificate().check(&self.hosts, now).is_ok() => Ok(leaf.clone()),
            // Its hosts are kept, or replicas with different flags would undo each other for ever.
            Some(leaf) => {
                let mut hosts = leaf.certificate().hosts();
                hosts.retain(|host| !self.hosts.contains(host));
                self.issue(ca, &[self.hosts.clone(), hosts].concat(), now)
            }
            None => self.issue(ca, &self.hosts, now),
        }
    }

    /// Takes whichever of the four steps are due.
    fn rotate(&self, state: &mut State, observed: &Observed<'_>) -> Result<(), Error> {
        let now = observed.now;
        let bundle = state.bundle();
        let is_published = observed.published.iter().all(|given| given.includes(&bundle));
        let tenth = state.ca.certificate().lifetime().min(self.ca_lifetime) / 10;
        let has_waited = |since: SystemTime, longest: Duration| now >= since + tenth.min(longest);

        if is_published {
            state.previous.take_if(|previous| has_waited(previous.retired_at, OVERLAP));
        }
        let is_due = state.ca.certificate().is_due(self.ca_lifetime, now);
        if observed.stored.rotation_requested {
            // Its key is stored beside the current one, and would have leaked with it.
            state.next = None;
        }
        match &mut state.next {
            None if is_due || observed.stored.rotation_requested => {
                let ca = Authority::generate(&self.name, self.ca_lifetime, now)?;
                state.next = Some(Next { ca, published_at: None });
            }
            Some(Next { published_at: at @ None, .. }) if is_published => *at = Some(now),
            Some(Next { ca, published_at: Some(at) })
                if is_published && has_waited(*at, PROPAGATION) =>
            {
                let old = std::mem::replace(&mut state.ca, ca.clone());
                state.next = None;
                state.retire([old.certificate().clone()], now);
                state.leaf = self.issue(&state.ca, &self.hosts, now)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn issue(
        &self,
        ca: &Authority,
        hosts: &[Host],
        now: SystemTime,
    ) -> Result<KeyedCertificate, Error> {
        ca.issue(&self.name, hosts, self.leaf_lifetime, now)
    }
}

#[cfg(test)]
mod tests;
