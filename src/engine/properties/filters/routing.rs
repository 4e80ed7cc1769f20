//! Picks the validating webhooks for a request, as the API server does.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;

use kube_cel::cel::parser::{Expression, Parser};
use kube_cel::cel::{Context, ResolveResult, Value as Cel};
use serde_json::{Value, json};

use crate::engine::cluster_rules::expression::{mend_optionals, to_cel};
use crate::engine::webhooks::{Endpoint, Phase, configurations};
use crate::engine::{configure, validator_for};
use crate::policy::{Json, without_nulls};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operation {
    Create,
    Update,
    UpdateStatus,
    /// The objects are those that are scaled. The API server would show only their numbers.
    Scale,
    Delete,
}

impl Operation {
    fn word(self) -> &'static str {
        match self {
            Self::Create => "CREATE",
            Self::Update | Self::UpdateStatus | Self::Scale => "UPDATE",
            Self::Delete => "DELETE",
        }
    }
}

pub(super) struct AdmissionRequest {
    pub operation: Operation,
    /// Null for a create.
    pub old: Value,
    /// Null for a deletion.
    pub new: Value,
    pub user: &'static str,
}

impl AdmissionRequest {
    fn object(&self) -> &Value {
        if self.new.is_null() { &self.old } else { &self.new }
    }
}

impl fmt::Display for AdmissionRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} by {}\nold: {}\nnew: {}", self.operation, self.user, self.old, self.new)
    }
}

/// The strictest webhook that a request matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Route {
    Unreviewed,
    FailsOpen,
    FailsClosed,
}

pub(super) struct Router {
    webhooks: Vec<Value>,
    functions: Context<'static>,
    /// Parsing takes much longer than evaluating.
    parsed: RefCell<HashMap<String, Expression>>,
}

impl Router {
    /// Uses the webhooks that nodegate generates for this config file.
    pub(super) fn new(file: &Value) -> Self {
        Self::of_phase(file, Phase::Validate)
    }

    pub(super) fn of_phase(file: &Value, phase: Phase) -> Self {
        let config = configure(file, jiff::Timestamp::UNIX_EPOCH).ok().unwrap();
        let endpoint = Endpoint::Service { name: "nodegate".into(), namespace: "nodegate".into() };
        let [mutating, validating] = configurations(&endpoint, &config, &[]);
        let configuration = if phase == Phase::Mutate { mutating } else { validating };
        Self {
            webhooks: configuration.list("webhooks").to_vec(),
            functions: functions(),
            parsed: RefCell::default(),
        }
    }

    pub(super) fn route(&self, request: &AdmissionRequest) -> Route {
        let mut variables = self.functions.new_inner_scope();
        let attributes = json!({
            "operation": request.operation.word(),
            "namespace": request.object().namespace(),
            "userInfo": {"username": request.user},
        });
        variables.add_variable_from_value("request", to_cel(&attributes));
        // The API server drops nulls before it calls a webhook.
        let shown = |object: &Value| match request.operation {
            Operation::Scale => {
                json!({"spec": {"replicas": object.at("spec.replicas").as_u64().filter(|it| *it > 0)}})
            }
            _ => object.clone(),
        };
        variables.add_variable_from_value("object", to_cel(&without_nulls(&shown(&request.new))));
        variables
            .add_variable_from_value("oldObject", to_cel(&without_nulls(&shown(&request.old))));
        let matching = self.webhooks.iter().filter(|webhook| {
            webhook.list("rules").iter().any(|rule| covers(rule, request))
                && webhook.list("matchConditions").iter().all(|it| self.holds(it, &variables))
        });
        let routes = matching.map(|webhook| match webhook.text("failurePolicy") {
            "Fail" => Route::FailsClosed,
            _ => Route::FailsOpen,
        });
        routes.max().unwrap_or(Route::Unreviewed)
    }

    fn holds(&self, condition: &Value, variables: &Context<'_>) -> bool {
        let source = condition.text("expression");
        let mut parsed = self.parsed.borrow_mut();
        let tree = parsed.entry(source.to_owned()).or_insert_with(|| parse(source));
        match variables.resolve(tree) {
            Ok(Cel::Bool(holds)) => holds,
            other => panic!("condition {} gives {other:?}", condition.text("name")),
        }
    }
}

/// Adds what the conditions need and the evaluator lacks. They ask only whether a type is `string`.
fn functions() -> Context<'static> {
    let mut functions = Context::default();
    functions.add_function("dyn", |value: Cel| -> ResolveResult { Ok(value) });
    functions.add_function("type", |value: Cel| matches!(value, Cel::String(_)));
    functions.add_variable_from_value("string", true);
    functions
}

/// In a debug build, the parser needs more stack than a test's thread has.
fn parse(source: &str) -> Expression {
    let source = source.to_owned();
    let parse = move || {
        let mut tree = Parser::new().enable_optional_syntax(true).parse(&source).unwrap();
        mend_optionals(&mut tree);
        tree
    };
    std::thread::Builder::new().stack_size(64 << 20).spawn(parse).unwrap().join().unwrap()
}

/// Whether one of a webhook's `rules` covers the request's resource and operation.
fn covers(rule: &Value, request: &AdmissionRequest) -> bool {
    let object = request.object();
    let by_convention = format!("{}s", object.text("kind").to_lowercase());
    let plural = validator_for(object).map_or(&*by_convention, |it| it.profile.resource.plural);
    let subresource = match request.operation {
        Operation::UpdateStatus => "/status",
        Operation::Scale => "/scale",
        _ => "",
    };
    let lists = |field, wanted: &str| rule.list(field).iter().any(|item| item == wanted);
    lists("apiGroups", object.group())
        && [plural, "*"].iter().any(|it| lists("resources", &format!("{it}{subresource}")))
        && lists("operations", request.operation.word())
}
