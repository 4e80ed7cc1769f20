//! Which of the CRDs and policies in the input apply to an object.

use std::collections::HashMap;
use std::sync::Arc;

use super::Provenance;
use crate::engine::cluster_rules::{ClusterRules, Given, Source};
use crate::engine::{Bundle, BundleKind, Member};

/// The CRDs and policies that apply to every set: those of loose files, and those that flags name.
pub(super) struct SharedRules {
    sources: Vec<Source>,
    alone: Arc<ClusterRules>,
}

/// The rules for the objects of one set.
pub(super) struct SetRules {
    shared: Arc<ClusterRules>,
    /// Where a scope has CRDs or policies of its own, those with the shared ones.
    by_scope: HashMap<Scope, ClusterRules>,
}

/// The objects of a set that are known to be applied with each other's CRDs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scope {
    Bundle(usize),
    Delivered,
}

impl Scope {
    fn of(bundle: &Bundle) -> Option<Self> {
        match bundle.kind {
            BundleKind::File => None,
            BundleKind::Kustomization | BundleKind::Chart => Some(Self::Bundle(bundle.id)),
            BundleKind::Delivered => Some(Self::Delivered),
        }
    }
}

impl SharedRules {
    pub(super) fn new<P: Provenance>(members: &[Member<P>], given_by_flag: &[Member<P>]) -> Self {
        let loose = members.iter().filter(|member| Scope::of(&member.bundle).is_none());
        let loose = loose.filter_map(|member| source(member, Given::Loose));
        let by_flag = given_by_flag.iter().filter_map(|member| source(member, Given::ByFlag));
        let sources = Vec::from_iter(loose.chain(by_flag));
        Self { alone: Arc::new(ClusterRules::new(sources.clone())), sources }
    }

    pub(super) fn for_set<P: Provenance>(&self, members: &[Member<P>]) -> SetRules {
        let mut by_scope = HashMap::new();
        for member in members {
            let Some(scope) = Scope::of(&member.bundle) else { continue };
            let Some(own) = source(member, Given::WithTheObjects) else { continue };
            by_scope.entry(scope).or_insert_with(|| self.sources.clone()).push(own);
        }
        let by_scope = by_scope.into_iter().map(|(scope, all)| (scope, ClusterRules::new(all)));
        SetRules { shared: self.alone.clone(), by_scope: by_scope.collect() }
    }
}

impl SetRules {
    pub(super) fn of(&self, bundle: &Bundle) -> &ClusterRules {
        Scope::of(bundle).and_then(|scope| self.by_scope.get(&scope)).unwrap_or(&self.shared)
    }
}

/// `None` unless the member is a CRD, a policy, or an object that those read.
fn source<P: Provenance>(member: &Member<P>, given: Given) -> Option<Source> {
    ClusterRules::reads(member.identity.kind()).then(|| Source {
        object: member.object.unpack(),
        file: member.place.source_file().to_owned(),
        given,
    })
}
