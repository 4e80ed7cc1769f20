//! Runs objects through the real pipeline in unit tests.

pub(crate) mod upgrade;

use std::rc::Rc;

use serde_json::{Value, json};

use self::upgrade::{Age, age, upgraded};
pub(crate) use super::properties::mutation::rounds;
use super::{Change, ReviewContext, Validator, Verdict, sites};
use crate::config::Config;
use crate::policy::{
    Access, Answer, Caller, Erased, Freshness, InView, Inventory, Json, Lookup, LookupBackend,
    Origin, Query, RenderOptions, Rendering, Severity, ViewType,
};

/// `base` with a JSON merge patch applied; null removes a field.
pub(crate) fn merged(mut base: Value, patch: Value) -> Value {
    json_patch::merge(&mut base, &patch);
    base
}

type Authorizer = dyn Fn(&Access) -> Option<bool>;

/// One write by user `alice`, at noon UTC on Friday 2027-01-01, to an otherwise empty cluster.
///
/// A write in the older of two API versions is judged in the newer one too, and must get the same
/// findings there.
pub(crate) struct Case {
    validator: &'static Validator,
    new: Value,
    old: Option<Value>,
    caller: Caller<'static>,
    config: Config,
    cluster: Inventory,
    /// What the cluster holds, as it was given.
    others: Vec<Value>,
    is_for_one_version: bool,
    access: Rc<Authorizer>,
}

impl Case {
    pub(crate) fn create(new: Value) -> Self {
        let mut cluster = Inventory::default();
        cluster.complete = true;
        Self {
            validator: super::validator_for(&new).expect("the kind is in the list"),
            new,
            old: None,
            caller: Caller::strict(Origin::Webhook { username: Some("alice") }),
            config: Config::default(),
            cluster,
            others: Vec::new(),
            is_for_one_version: false,
            access: Rc::new(|_| Some(true)),
        }
    }

    pub(crate) fn update(old: Value, new: Value) -> Self {
        Self { old: Some(old), ..Self::create(new) }
    }

    /// Puts another object in the cluster.
    pub(crate) fn with(mut self, object: Value) -> Self {
        self.cluster.add(&self.validator.views(), &object);
        self.others.push(object);
        self
    }

    /// For a write that the newer API version cannot express, or judges differently.
    pub(crate) fn in_this_version_only(self) -> Self {
        Self { is_for_one_version: true, ..self }
    }

    fn upgraded(&self) -> Self {
        let mut newer = Self {
            old: self.old.as_ref().map(upgraded),
            caller: self.caller,
            config: self.config.clone(),
            access: self.access.clone(),
            ..Self::create(upgraded(&self.new))
        };
        newer.cluster.complete = self.cluster.complete;
        self.others.iter().map(upgraded).fold(newer, Self::with)
    }

    /// Judges this case, and its twin in the newer API version if it has one.
    #[track_caller]
    fn in_each_version(&self, judge: impl Fn(&Self) -> Verdict) -> Verdict {
        let verdict = self.declared(judge(self));
        if age(&self.new) == Age::Older && !self.is_for_one_version {
            let newer = self.upgraded();
            assert_alike(&verdict, &newer.declared(judge(&newer)), &newer.new);
        }
        verdict
    }

    /// Makes look-ups of objects that were not given unknown, rather than absent.
    pub(crate) fn offline(mut self) -> Self {
        self.cluster.complete = false;
        self
    }

    /// Undoes [`Self::offline`].
    pub(crate) fn with_whole_cluster(mut self) -> Self {
        self.cluster.complete = true;
        self
    }

    /// As `check` would see it.
    pub(crate) fn in_file(self) -> Self {
        self.offline().caller(Caller::strict(Origin::File))
    }

    pub(crate) fn caller(self, caller: Caller<'static>) -> Self {
        Self { caller, ..self }
    }

    /// Sets the operator's file.
    #[track_caller]
    pub(crate) fn config(self, file: &Value) -> Self {
        let config = super::configure(file, self.context().now);
        Self { config: config.unwrap_or_else(|problems| panic!("{}", problems[0].message)), ..self }
    }

    pub(crate) fn access(self, answer: impl Fn(&Access) -> Option<bool> + 'static) -> Self {
        Self { access: Rc::new(answer), ..self }
    }

    fn context(&self) -> ReviewContext<'_> {
        let now = "2027-01-01T12:00:00Z".parse().unwrap();
        ReviewContext { caller: self.caller, lookup: Lookup(self), config: &self.config, now }
    }

    /// The object after defaulting, having checked that the patch makes it and that a second
    /// pass changes nothing.
    #[track_caller]
    pub(crate) fn stored(&self) -> Value {
        let old = self.old.as_ref();
        let defaulted = self.validator.default(Change { new: &self.new, old }, self.context());
        let (stored, edits) = (defaulted.to_object(), defaulted.into_edits());
        let patch: json_patch::Patch = serde_json::from_value(json!(edits)).unwrap();
        let mut patched = self.new.clone();
        json_patch::patch(&mut patched, &patch).expect("the patch applies");
        assert_eq!(patched, *stored, "the patch does not give the defaulted object");
        let again = self.validator.default(Change { new: &patched, old }, self.context());
        assert_eq!(again.into_edits(), [], "defaulting is not idempotent");
        patched
    }

    #[track_caller]
    pub(crate) fn verdict(&self) -> Verdict {
        self.in_each_version(|case| {
            let change = Change { new: &case.stored(), old: case.old.as_ref() };
            case.validator.validate(change, case.context())
        })
    }

    /// The verdict if the mutating webhook has not acted.
    #[track_caller]
    pub(crate) fn verdict_without_defaults(&self) -> Verdict {
        let change = Change { new: &self.new, old: self.old.as_ref() };
        self.declared(self.validator.validate(change, self.context()))
    }

    /// The verdict on the object as a stored one.
    #[track_caller]
    pub(crate) fn verdict_on_audit(&self) -> Verdict {
        self.in_each_version(|case| case.validator.audit(&case.new, case.context()))
    }

    /// The verdict on deleting the object instead.
    #[track_caller]
    pub(crate) fn verdict_on_delete(&self) -> Verdict {
        self.declared(self.validator.validate_delete(&self.new, self.context()))
    }

    /// What `nodegate render` would show, with secrets masked.
    #[track_caller]
    pub(crate) fn rendering(&self) -> Result<Rendering, String> {
        let options = RenderOptions { show_secrets: false, kubernetes_version: None };
        let around = ReviewContext { lookup: Lookup(&self.cluster), ..self.context() };
        self.validator.render(&self.stored(), around, &options)
    }

    #[track_caller]
    fn declared(&self, verdict: Verdict) -> Verdict {
        for finding in &verdict.findings {
            let listed = self.validator.rules().any(|rule| *rule == *finding.rule);
            assert!(listed, "{} is not in the kind's profile", finding.rule.name);
        }
        verdict
    }

    /// Asserts that the findings are exactly these, each as `deny|warn RULE FIELD`.
    #[track_caller]
    pub(crate) fn finds(&self, expected: &[&str]) {
        let mut expected = expected.to_vec();
        expected.sort_unstable();
        assert_eq!(summary(&self.verdict()), expected, "for {}", self.new.at("spec"));
    }

    /// Like [`Self::finds`], where the denials depend on other objects: they hold once all the
    /// objects are stored, and at admission they are warnings.
    #[track_caller]
    pub(crate) fn finds_once_settled(self, expected: &[&str]) {
        let warnings = Vec::from_iter(expected.iter().map(|it| it.replacen("deny ", "warn ", 1)));
        self.finds(&Vec::from_iter(warnings.iter().map(String::as_str)));
        self.caller(Caller::strict(Origin::Stored)).finds(expected);
    }

    #[track_caller]
    pub(crate) fn is_clean(&self) {
        self.finds(&[]);
    }

    /// All that the caller would be told.
    #[track_caller]
    pub(crate) fn messages(&self) -> String {
        self.verdict().findings.iter().map(|finding| format!("{finding}\n")).collect()
    }

    fn check_declared(&self, source: &ViewType) {
        let is_live = matches!(self.caller.origin, Origin::Webhook { .. });
        let views =
            if is_live { self.validator.profile.reads.to_vec() } else { self.validator.views() };
        let declared = views.iter().any(|read| read.id == source.id);
        assert!(declared, "this view of {} is not in the kind's profile", source.resource);
    }
}

/// Asserts that the verdicts on one write in two API versions come from the same checks.
#[track_caller]
pub(super) fn assert_alike(older: &Verdict, newer: &Verdict, upgraded: &Value) {
    assert_eq!(
        sites::shared_by_versions(&older.findings),
        sites::shared_by_versions(&newer.findings),
        "the newer version, on the right, is judged differently: {upgraded}"
    );
}

/// Each finding as `deny|warn RULE FIELD`, sorted.
pub(crate) fn summary(verdict: &Verdict) -> Vec<String> {
    let mut lines = Vec::new();
    for finding in &verdict.findings {
        let verb = if finding.severity == Severity::Error { "deny" } else { "warn" };
        lines.push(format!("{verb} {} {}", finding.rule.name, finding.field));
    }
    lines.sort_unstable();
    lines
}

impl LookupBackend for Case {
    fn named(
        &self,
        source: &ViewType,
        namespace: &str,
        name: &str,
        how: Freshness,
    ) -> Answer<Erased> {
        self.check_declared(source);
        self.cluster.named(source, namespace, name, how)
    }

    fn listed(&self, source: &ViewType, key: Option<&str>) -> Option<Vec<Erased>> {
        self.check_declared(source);
        self.cluster.listed(source, key)
    }

    fn queried(&self, source: &ViewType, query: &Query, key: Option<&str>) -> InView {
        self.cluster.queried(source, query, key)
    }

    fn permits(&self, access: &Access) -> Option<bool> {
        (self.access)(access)
    }
}
