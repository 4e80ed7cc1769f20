//! What rules can see depends on where their object comes from.
//!
//! A rule asks for whatever would help it, and the answer is unknown where it may not be read.

use crate::policy::{
    Access, Answer, Erased, Freshness, InView, Lookup, LookupBackend, Origin, Profile, Query,
    Reading, ViewType,
};

pub(super) struct Visible<'a> {
    pub lookup: Lookup<'a>,
    pub origin: Origin<'a>,
    pub profile: &'a Profile,
}

impl Visible<'_> {
    fn shows(&self, view: &ViewType) -> bool {
        let is_in_files_only = view.reading == Reading::InFiles;
        let is_offline = || self.profile.reads_offline.iter().any(|other| other.id == view.id);
        match self.origin {
            Origin::File => true,
            Origin::Stored => !is_in_files_only,
            Origin::Webhook { .. } => !is_in_files_only && !is_offline(),
        }
    }
}

impl LookupBackend for Visible<'_> {
    fn named(
        &self,
        view: &ViewType,
        namespace: &str,
        name: &str,
        how: Freshness,
    ) -> Answer<Erased> {
        if self.shows(view) {
            self.lookup.0.named(view, namespace, name, how)
        } else {
            Answer::Unknown
        }
    }

    fn listed(&self, view: &ViewType, key: Option<&str>) -> Option<Vec<Erased>> {
        self.shows(view).then(|| self.lookup.0.listed(view, key))?
    }

    fn count(&self, view: &ViewType, key: &str) -> usize {
        if self.shows(view) { self.lookup.0.count(view, key) } else { 0 }
    }

    fn holders(&self, view: &ViewType, key: &str) -> Box<dyn Iterator<Item = Erased> + '_> {
        if self.shows(view) {
            self.lookup.0.holders(view, key)
        } else {
            Box::new(std::iter::empty())
        }
    }

    fn is_dropped(&self, identity: [&str; 4]) -> bool {
        self.lookup.0.is_dropped(identity)
    }

    fn queried(&self, view: &ViewType, query: &Query, key: Option<&str>) -> InView {
        self.lookup.0.queried(view, query, key)
    }

    fn permits(&self, access: &Access) -> Option<bool> {
        self.lookup.0.permits(access)
    }
}
