//! Default, validate, ratchet, waive: the same steps for every kind and every caller.

use std::borrow::Cow;
use std::collections::HashSet;

use jiff::Timestamp;
use serde_json::Value;

use super::decode::{self, Decoded, decode, read};
use super::{Verdict, ratchet, site, verdict};
use crate::config::Config;
use crate::policy::{
    Caller, Draft, FieldPath, Finding, Findings, Json, Kind, Lookup, Object, Patched, Profile,
    RenderOptions, Rendering, Renewal, Request, Rule, Shape,
};

/// A create, or an update if there is an `old`.
#[derive(Clone, Copy)]
pub(crate) struct Change<'a> {
    pub new: &'a Value,
    pub old: Option<&'a Value>,
}

impl Change<'_> {
    /// Finalizers must come off whatever the rules say, or the object never goes.
    fn only_tidies_up(&self) -> bool {
        self.old.is_some_and(|old| old.is_being_deleted() && old.at("spec") == self.new.at("spec"))
    }
}

/// Everything outside the object on which a verdict may depend.
#[derive(Clone, Copy)]
pub(crate) struct Circumstances<'a> {
    pub caller: Caller<'a>,
    pub lookup: Lookup<'a>,
    pub config: &'a Config,
    pub now: Timestamp,
}

impl<'a> Circumstances<'a> {
    fn request<K>(self, new: &'a Object<'a, K>, old: Option<&'a Object<'a, K>>) -> Request<'a, K> {
        Request {
            new,
            old,
            caller: self.caller,
            lookup: self.lookup,
            config: self.config,
            now: self.now,
        }
    }
}

/// One kind, with its type erased.
pub(crate) struct Gate {
    pub profile: Profile,
    /// Of the spec.
    pub shape: Shape,
    apply_defaults: fn(&Shape, Option<&Value>, Circumstances<'_>, &mut Draft<'_>),
    renewal: fn(&Value, &Value, Lookup<'_>, &Config) -> Option<Renewal>,
    findings: fn(&Shape, Change<'_>, Circumstances<'_>) -> Vec<Finding>,
    delete_findings: fn(&Shape, &Value) -> Vec<Finding>,
    render: fn(&Shape, &Value, Circumstances<'_>, &RenderOptions) -> Result<Rendering, String>,
}

impl Gate {
    pub(super) fn of<K: Kind>() -> Self {
        Self {
            profile: K::PROFILE,
            shape: Shape::of::<K>(),
            apply_defaults: apply_defaults::<K>,
            renewal: K::renewal,
            findings: findings::<K>,
            delete_findings: delete_findings::<K>,
            render: render::<K>,
        }
    }

    /// Every rule that can report on this kind.
    pub(crate) fn rules(&self) -> impl Iterator<Item = &'static Rule> {
        self.profile
            .rules
            .iter()
            .copied()
            .flatten()
            .chain(decode::rules_for(&self.profile))
            .chain(site::RULES)
            .copied()
    }

    /// The object as it is to be stored.
    pub(crate) fn default<'a>(
        &self,
        change: Change<'a>,
        circumstances: Circumstances<'_>,
    ) -> Patched<'a> {
        if change.only_tidies_up() {
            return Patched::new(change.new);
        }
        let Circumstances { caller, lookup, config, .. } = circumstances;
        let mut draft = Draft::new(change.new, change.old);
        match change.old {
            None => site::fill(&self.profile, config, change.new, &mut draft),
            Some(old) => {
                if let Some(renewal) = (self.renewal)(change.new, old, lookup, config) {
                    site::renew(&self.profile, caller, &renewal, &mut draft);
                }
                site::give_way(&self.profile, caller, change.new, &mut draft);
            }
        }
        (self.apply_defaults)(&self.shape, change.old, circumstances, &mut draft);
        draft.finish()
    }

    /// Judges an object that has been defaulted.
    pub(crate) fn validate(&self, change: Change<'_>, circumstances: Circumstances<'_>) -> Verdict {
        if change.only_tidies_up() {
            return Verdict::default();
        }
        let mut findings = self.graded(change, circumstances);
        if let Some(old) = change.old.filter(|_| findings.iter().any(Finding::is_error)) {
            // What an update that changed nothing would be told is what this one inherits.
            let unchanged = Change { new: old, old: Some(old) };
            let inherited = self.graded(unchanged, circumstances);
            ratchet::forgive(&mut findings, change.new, &inherited, old);
        }
        Verdict::new(findings, change.new, circumstances.config)
    }

    /// Judges a stored object as if it were created today.
    pub(crate) fn audit(&self, stored: &Value, circumstances: Circumstances<'_>) -> Verdict {
        let config = circumstances.config;
        let mut stale = Findings::default();
        site::check_stale(config, stored, &mut stale);
        let mut findings = self.graded(Change { new: stored, old: None }, circumstances);
        findings.extend(verdict::grade(stale.into_vec(), config));
        Verdict::new(findings, stored, config)
    }

    fn graded(&self, change: Change<'_>, circumstances: Circumstances<'_>) -> Vec<Finding> {
        verdict::grade((self.findings)(&self.shape, change, circumstances), circumstances.config)
    }

    /// Defaults an object and then judges it, as a write through the API server does.
    pub(crate) fn admit<'a>(
        &self,
        change: Change<'a>,
        circumstances: Circumstances<'_>,
    ) -> (Cow<'a, Value>, Verdict) {
        let stored = self.default(change, circumstances).to_object();
        let verdict = self.validate(Change { new: &stored, old: change.old }, circumstances);
        (stored, verdict)
    }

    /// What follows from an object that has been defaulted and admitted.
    pub(crate) fn render(
        &self,
        stored: &Value,
        circumstances: Circumstances<'_>,
        options: &RenderOptions,
    ) -> Result<Rendering, String> {
        let mut stored = stored.clone();
        if self.profile.definition.is_some() {
            self.keep_known_fields(&mut stored);
        }
        (self.render)(&self.shape, &stored, circumstances, options)
    }

    /// Leaves the spec as a controller sees it: without nulls and unknown fields.
    pub(super) fn keep_known_fields(&self, object: &mut Value) {
        if let Some(spec) = object.get_mut("spec") {
            *spec = self.shape.salvage(spec);
        }
    }

    pub(crate) fn validate_delete(&self, object: &Value, config: &Config) -> Verdict {
        Verdict::new(
            verdict::grade((self.delete_findings)(&self.shape, object), config),
            object,
            config,
        )
    }

    /// Whether the API server's own schema check would refuse the object.
    pub(crate) fn is_ill_typed(&self, object: &Value) -> bool {
        decode::is_ill_typed(object, &self.shape)
    }
}

fn apply_defaults<K: Kind>(
    shape: &Shape,
    old: Option<&Value>,
    circumstances: Circumstances<'_>,
    draft: &mut Draft<'_>,
) {
    let restored = draft.snapshot();
    let new = read::<K>(&restored, shape);
    let old = old.map(|old| read(old, shape));
    K::apply_defaults(&circumstances.request(&new, old.as_ref()), draft);
}

fn findings<K: Kind>(
    shape: &Shape,
    change: Change<'_>,
    circumstances: Circumstances<'_>,
) -> Vec<Finding> {
    let Decoded { object: new, findings, unreadable } =
        decode::<K>(change.new, shape, circumstances.caller);
    let old = change.old.map(|old| read(old, shape));
    let mut by_rules = Findings::default();
    K::validate(&circumstances.request(&new, old.as_ref()), &mut by_rules);

    // What the rules say of a value that could not be read is only noise.
    let unreadable: HashSet<_> = unreadable.iter().map(FieldPath::segments).collect();
    let readable = |found: &Finding| !found.field.prefixes().any(|at| unreadable.contains(at));
    let mut findings = findings.into_vec();
    findings.extend(by_rules.into_vec().into_iter().filter(readable));
    findings
}

fn render<K: Kind>(
    shape: &Shape,
    stored: &Value,
    circumstances: Circumstances<'_>,
    options: &RenderOptions,
) -> Result<Rendering, String> {
    K::render(&circumstances.request(&read(stored, shape), None), options)
}

fn delete_findings<K: Kind>(shape: &Shape, object: &Value) -> Vec<Finding> {
    let mut findings = Findings::default();
    K::validate_delete(&read(object, shape), &mut findings);
    findings.into_vec()
}
