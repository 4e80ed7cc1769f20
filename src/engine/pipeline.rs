//! Default, validate, ratchet, waive: the same steps for every kind and every caller.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::decode::{self, Decoded, decode, read};
use super::visible::Visible;
use super::{
    Verdict, other_objects, ratchet, restore, site, stack, topology, unknown_waiver, verdict,
};
use crate::apis::metal3::PAUSED;
use crate::apis::{ApiVersion, schema};
use crate::checks::confirmation::Confirmation;
use crate::checks::guard::creation::CREATION;
use crate::checks::guard::{AGAINST_WIPES, is_about_wipe};
use crate::config::Config;
use crate::policy::{
    Caller, Draft, FieldPath, Finding, Findings, Inventory, Json, Kind, Lookup, Object, Origin,
    Patched, Profile, RenderOptions, Rendering, Renewal, Request, Resource, Rule, Shape, ViewType,
    trust,
};

/// A create, or an update if there is an `old`.
#[derive(Clone, Copy)]
pub(crate) struct Change<'a> {
    pub new: &'a Value,
    pub old: Option<&'a Value>,
}

impl Change<'_> {
    /// Finalizers must come off whatever the rules say, or the object never goes. Ending a host's
    /// pause is more than that, since it lets Metal3 act on the deletion.
    fn only_tidies_up(&self) -> bool {
        self.old.is_some_and(|old| {
            let ends_pause =
                old.annotation(PAUSED).is_some() && self.new.annotation(PAUSED).is_none();
            old.is_being_deleted() && old.at("spec") == self.new.at("spec") && !ends_pause
        })
    }
}

/// Everything outside the object on which a verdict may depend.
#[derive(Clone, Copy)]
pub(crate) struct ReviewContext<'a> {
    pub caller: Caller<'a>,
    pub lookup: Lookup<'a>,
    pub config: &'a Config,
    pub now: Timestamp,
}

impl<'a> ReviewContext<'a> {
    pub(super) fn request<K>(
        self,
        new: &'a Object<'a, K>,
        old: Option<&'a Object<'a, K>>,
    ) -> Request<'a, K> {
        Request {
            new,
            old,
            caller: self.caller,
            lookup: self.lookup,
            settings: self.config.settings(),
            now: self.now,
        }
    }
}

/// One kind, with its type erased.
pub(crate) struct Validator {
    /// What flags, the config file and metrics call it.
    pub name: String,
    pub profile: Profile,
    /// Of the spec. Most processes never need those of most kinds.
    pub shape: LazyShape,
    /// Whether the rules of the model judge it too, among the other objects of its cluster.
    pub(super) is_in_stack: bool,
    apply_defaults: fn(&Shape, Option<&Value>, ReviewContext<'_>, &mut Draft<'_>),
    renewal: fn(&Value, &Value, Lookup<'_>) -> Option<Renewal>,
    findings: fn(&Self, Change<'_>, ReviewContext<'_>) -> Vec<Finding>,
    delete_findings: fn(&Shape, &Value, ReviewContext<'_>) -> Vec<Finding>,
    render: fn(&Shape, &Value, ReviewContext<'_>, &RenderOptions) -> Result<Rendering, String>,
}

type LazyShape = LazyLock<&'static Shape, Box<dyn FnOnce() -> &'static Shape + Send>>;

impl Validator {
    /// For a kind that has a Rust type of its own, and only the API version of its profile.
    pub(super) fn of<K: Kind>() -> Vec<Self> {
        vec![Self::in_version::<K>(K::PROFILE.resource.version)]
    }

    /// One validator for each of `versions`, which are listed from the oldest.
    pub(super) fn in_versions<K: Kind>(versions: &[ApiVersion]) -> Vec<Self> {
        versions.iter().map(|version| Self::in_version::<K>(version.name())).collect()
    }

    fn in_version<K: Kind>(version: &'static str) -> Self {
        Self {
            name: name_of(&K::PROFILE),
            profile: Profile {
                resource: Resource { version, ..K::PROFILE.resource },
                ..K::PROFILE
            },
            shape: LazyLock::new(Box::new(shape_of::<K>)),
            is_in_stack: false,
            apply_defaults: apply_defaults::<K>,
            renewal: K::renewal,
            findings: |validator, change, context| {
                findings(validator, change, context, K::validate)
            },
            delete_findings: delete_findings::<K>,
            render: render::<K>,
        }
    }

    /// For a kind that only the rules of the model judge. Its shape is that of its CRD.
    pub(super) fn of_model(profile: Profile) -> Self {
        Self::without_rules(profile).in_stack()
    }

    /// For a kind that has no Rust type, and so no rules, of its own.
    pub(super) fn without_rules(profile: Profile) -> Self {
        let Resource { group, version, kind, .. } = profile.resource;
        let shape = move || schema::of_spec(group, version, kind).unwrap_or_else(shape_of::<Value>);
        Self {
            name: name_of(&profile),
            profile,
            shape: LazyLock::new(Box::new(shape)),
            is_in_stack: false,
            apply_defaults: |_, _, _, _| {},
            renewal: |_, _, _| None,
            findings: |validator, change, context| {
                findings::<IgnoredAny>(validator, change, context, |_, _| {})
            },
            delete_findings: |_, _, _| Vec::new(),
            render: |_, _, _, _| Ok(Rendering::default()),
        }
    }

    /// Has the rules of the model judge the kind too.
    pub(super) fn in_stack(self) -> Self {
        Self { profile: stack::extended(self.profile), is_in_stack: true, ..self }
    }

    /// Every rule that can report on this kind.
    pub(crate) fn rules(&self) -> impl Iterator<Item = &'static Rule> {
        let general =
            decode::rules_for(&self.profile).chain(site::RULES).chain(unknown_waiver::RULES);
        let general = general.filter(|_| self.profile.admission.reviews_writes());
        self.profile.rules.iter().copied().flatten().chain(general).copied()
    }

    /// Whether one of its rules guards against wipes, so that its objects can carry consent. For the
    /// kinds of the model, kind Machine has those rules.
    pub(crate) fn is_guard(&self) -> bool {
        !self.is_in_stack
            && self.profile.rules.iter().copied().flatten().any(|rule| is_about_wipe(rule))
    }

    /// All that its rules look up, wherever they run.
    pub(crate) fn views(&self) -> Vec<ViewType> {
        [self.profile.reads, self.profile.reads_offline].concat()
    }

    /// The object as it is to be stored.
    pub(crate) fn default<'a>(
        &self,
        change: Change<'a>,
        context: ReviewContext<'_>,
    ) -> Patched<'a> {
        if change.only_tidies_up() {
            return Patched::new(change.new);
        }
        let ReviewContext { caller, lookup, config, .. } = context;
        // A guarded kind's only defaults protect its server, in place of a guard's denial.
        let is_enforced = |rule: &&Rule| verdict::is_enforced(rule, change.new.namespace(), config);
        let is_protected = || !self.trusts(context) && AGAINST_WIPES.iter().any(is_enforced);
        if self.profile.admission.is_guarded() && !is_protected() {
            return Patched::new(change.new);
        }
        let mut draft = Draft::new(change.new, change.old);
        match change.old {
            None => site::fill(&self.profile, config, change.new, &mut draft),
            Some(old) => {
                if let Some(renewal) = (self.renewal)(change.new, old, lookup) {
                    site::renew(&self.profile, caller, config, &renewal, &mut draft);
                }
                site::give_way(&self.profile, caller, change.new, &mut draft);
            }
        }
        (self.apply_defaults)(&self.shape, change.old, context, &mut draft);
        draft.finish()
    }

    /// Judges an object that has been defaulted.
    pub(crate) fn validate(&self, change: Change<'_>, context: ReviewContext<'_>) -> Verdict {
        if change.only_tidies_up() || self.trusts(context) {
            return Verdict::default();
        }
        let mut findings = self.graded(change, context);
        if let Some(old) = change.old.filter(|_| findings.iter().any(Finding::is_error)) {
            // What an update that changed nothing would be told is what this one inherits.
            let unchanged = Change { new: old, old: Some(old) };
            let inherited = self.graded(unchanged, context);
            ratchet::forgive(&mut findings, change.new, &inherited, old);
        }
        if let Origin::Webhook { .. } = context.caller.origin {
            let nothing = Inventory::default();
            let alone = ReviewContext { lookup: Lookup(&nothing), ..context };
            other_objects::soften(&mut findings, context.config, || self.graded(change, alone));
        }
        restore::forgive(&mut findings, change, context);
        if self.withholds_advice(context) {
            findings.retain(|finding| is_about_wipe(&finding.rule));
        }
        Verdict::new(findings, change.new, context.config)
    }

    /// Judges a stored object as if it were created today.
    pub(crate) fn audit(&self, stored: &Value, context: ReviewContext<'_>) -> Verdict {
        let config = context.config;
        let mut stale = Findings::default();
        site::check_stale(config, stored, &mut stale);
        let mut findings = self.graded(Change { new: stored, old: None }, context);
        findings.extend(verdict::grade(stale.into_vec(), config));
        Verdict::new(findings, stored, config)
    }

    fn trusts(&self, context: ReviewContext<'_>) -> bool {
        self.profile.admission.trusts_controllers()
            && context.caller.is_trusted(&context.config.guard.trusted_users)
    }

    /// Whether a known controller is writing, to which only the guards apply.
    fn withholds_advice(&self, context: ReviewContext<'_>) -> bool {
        self.profile.admission.trusts_controllers()
            && context.caller.username().is_some_and(|user| trust::UNADVISED.include(user))
    }

    /// Whether its rules ask if the cluster is confirmed.
    pub(crate) fn needs_confirmation(&self) -> bool {
        self.profile.admission.is_guarded()
            && self.profile.reads.iter().any(|view| view.id == ViewType::of::<Confirmation>().id)
    }

    fn graded(&self, change: Change<'_>, context: ReviewContext<'_>) -> Vec<Finding> {
        verdict::grade(self.ungraded(change, context), context.config)
    }

    /// What the rules say, before the operator's settings and the object's waivers.
    pub(super) fn ungraded(&self, change: Change<'_>, context: ReviewContext<'_>) -> Vec<Finding> {
        self.run_rules(context, |context| {
            let mut findings = (self.findings)(self, change, context);
            if self.is_in_stack {
                topology::add_findings(change, context, &mut findings);
            }
            findings
        })
    }

    /// Gives `rules` what they may look up here, and keeps the findings whose premises hold.
    fn run_rules(
        &self,
        context: ReviewContext<'_>,
        rules: impl FnOnce(ReviewContext<'_>) -> Vec<Finding>,
    ) -> Vec<Finding> {
        let origin = context.caller.origin;
        let visible = Visible { lookup: context.lookup, origin, profile: &self.profile };
        let mut findings = rules(ReviewContext { lookup: Lookup(&visible), ..context });
        findings.retain_mut(|finding| finding.test_premises(origin));
        findings
    }

    /// Defaults an object and then judges it, as a write through the API server does.
    pub(crate) fn admit<'a>(
        &self,
        change: Change<'a>,
        context: ReviewContext<'_>,
    ) -> (Cow<'a, Value>, Verdict) {
        let stored = self.default(change, context).to_object();
        let verdict = self.validate(Change { new: &stored, old: change.old }, context);
        (stored, verdict)
    }

    /// What follows from an object that has been defaulted and admitted.
    pub(crate) fn render(
        &self,
        stored: &Value,
        context: ReviewContext<'_>,
        options: &RenderOptions,
    ) -> Result<Rendering, String> {
        if let Some(rendering) = topology::rendering(stored, context, options) {
            return Ok(rendering);
        }
        let mut stored = stored.clone();
        if self.profile.definition.is_some() {
            self.keep_known_fields(&mut stored);
        }
        (self.render)(&self.shape, &stored, context, options)
    }

    /// Leaves the spec as a controller sees it: without nulls and unknown fields.
    pub(super) fn keep_known_fields(&self, object: &mut Value) {
        if let Some(spec) = object.get_mut("spec") {
            *spec = self.shape.salvage(spec);
        }
    }

    pub(crate) fn validate_delete(&self, object: &Value, context: ReviewContext<'_>) -> Verdict {
        if self.trusts(context) {
            return Verdict::default();
        }
        let findings =
            self.run_rules(context, |context| (self.delete_findings)(&self.shape, object, context));
        Verdict::new(verdict::grade(findings, context.config), object, context.config)
    }

    /// Whether the API server's own schema check would refuse the object.
    pub(crate) fn is_ill_typed(&self, object: &Value) -> bool {
        decode::is_ill_typed(object, &self.shape)
    }
}

fn apply_defaults<K: Kind>(
    shape: &Shape,
    old: Option<&Value>,
    context: ReviewContext<'_>,
    draft: &mut Draft<'_>,
) {
    let restored = draft.snapshot();
    let new = read::<K>(&restored, shape);
    let old = old.map(|old| read(old, shape));
    let mut request = context.request(&new, old.as_ref());
    // A hold records how a user brought the object into a cluster, so a file gets none.
    request.settings.holds_servers = context.caller.username().is_some()
        && verdict::is_enforced(&CREATION, new.namespace(), context.config);
    K::apply_defaults(&request, draft);
}

fn name_of(profile: &Profile) -> String {
    let resource = profile.resource;
    if profile.needs_group { resource.qualified_kind() } else { resource.kind.to_owned() }
}

/// It is called at most once for each kind, and the shape lasts as long as the process.
fn shape_of<K: JsonSchema>() -> &'static Shape {
    Box::leak(Box::new(Shape::of::<K>()))
}

fn findings<K: DeserializeOwned + Default>(
    validator: &Validator,
    change: Change<'_>,
    context: ReviewContext<'_>,
    validate: fn(&Request<'_, K>, &mut Findings),
) -> Vec<Finding> {
    let Decoded { object: new, findings, unreadable } =
        decode::<K>(change.new, &validator.shape, &validator.profile, context.caller);
    let old = change.old.map(|old| read(old, &validator.shape));
    let mut by_rules = Findings::default();
    validate(&context.request(&new, old.as_ref()), &mut by_rules);
    let mut by_rules = by_rules.into_vec();
    if validator.is_in_stack {
        let of_model = stack::findings(change, context, &by_rules);
        by_rules.extend(of_model);
    }
    let mut of_waivers = Findings::default();
    unknown_waiver::check(change.new, &mut of_waivers);
    by_rules.extend(of_waivers.into_vec());

    // What the rules say of a value that could not be read is only noise.
    let unreadable: HashSet<_> = unreadable.iter().map(FieldPath::segments).collect();
    let readable = |found: &Finding| !found.field.prefixes().any(|at| unreadable.contains(at));
    let mut findings = findings.into_vec();
    findings.extend(by_rules.into_iter().filter(readable));
    findings
}

fn render<K: Kind>(
    shape: &Shape,
    stored: &Value,
    context: ReviewContext<'_>,
    options: &RenderOptions,
) -> Result<Rendering, String> {
    K::render(&context.request(&read(stored, shape), None), options)
}

fn delete_findings<K: Kind>(
    shape: &Shape,
    object: &Value,
    context: ReviewContext<'_>,
) -> Vec<Finding> {
    let mut findings = Findings::default();
    K::validate_delete(&context.request(&read(object, shape), None), &mut findings);
    findings.into_vec()
}
