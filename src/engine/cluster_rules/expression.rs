//! One CEL expression.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use kube_cel::cel::common::ast::{EntryExpr, Expr, operators};
use kube_cel::cel::parser::{Expression as Tree, Parser};
use kube_cel::cel::{Context, ExecutionError, Value as Cel};
use serde_json::Value;

use super::cost::{self, Size};

const LONGEST: usize = 5 << 10;
/// The parser and the evaluator recurse once for each operator.
const MOST_OPERATORS: usize = 400;
const DEEPEST_IN_POLICY: u16 = 32;

/// A parsed expression, or the reason why it cannot be evaluated.
pub(super) struct Expression(Result<Tree, String>);

/// The limit that `source` exceeds, if there is one. Such an expression is not even parsed.
pub(super) fn excess(source: &str) -> Option<&'static str> {
    let signs = ['.', '[', '(', '{', '+', '-', '*', '/', '%', '<', '>', '!', '?'];
    let words = source.split(|c: char| !c.is_alphabetic()).filter(|word| *word == "in");
    let operators = source.matches(signs).count() + source.matches("==").count() + words.count();
    if source.len() > LONGEST {
        Some("it is longer than 5 KiB")
    } else if operators > MOST_OPERATORS {
        Some("it has over 400 operators and brackets")
    } else {
        None
    }
}

impl Expression {
    /// It is parsed as deeply as kube-cel parses it. Otherwise kube-cel could run a rule whose cost
    /// has not been estimated.
    pub(super) fn of_crd(source: &str) -> Self {
        Self::parse(source, Parser::new())
    }

    pub(super) fn of_policy(source: &str) -> Self {
        if ["userInfo", "authorizer", "request.options"].iter().any(|word| source.contains(word)) {
            return Self(Err("it depends on who applies the object".to_owned()));
        }
        Self::parse(source, Parser::new().max_recursion_depth(DEEPEST_IN_POLICY))
    }

    fn parse(source: &str, parser: Parser) -> Self {
        if let Some(why) = excess(source) {
            return Self(Err(why.to_owned()));
        }
        let parse = AssertUnwindSafe(|| parser.enable_optional_syntax(true).parse(source).ok());
        let mut tree = catch_unwind(parse).ok().flatten();
        tree.iter_mut().for_each(mend_optionals);
        Self(tree.ok_or_else(|| "nodegate cannot parse it".to_owned()))
    }

    pub(super) fn is_parsed(&self) -> bool {
        self.0.is_ok()
    }

    /// The tree, if it can be evaluated on variables of this size.
    pub(super) fn within(&self, input: Size) -> Result<&Tree, String> {
        let tree = self.0.as_ref().map_err(Clone::clone)?;
        let too_much = || "it could take too much time or memory on this object".to_owned();
        cost::is_affordable(tree, input).then_some(tree).ok_or_else(too_much)
    }

    pub(super) fn value(&self, variables: &Variables<'_>) -> Result<Cel, String> {
        let tree = self.within(variables.size)?;
        // Other errors quote values, which may be secret.
        match catch_unwind(AssertUnwindSafe(|| variables.context.resolve(tree))) {
            Ok(Ok(value)) => Ok(value),
            Ok(Err(ExecutionError::NoSuchKey(key))) => Err(format!(
                "the manifest has no {key}, so the cluster refuses it unless something fills that in"
            )),
            Ok(Err(ExecutionError::UndeclaredReference(name))) => {
                Err(format!("it needs {name}, which is not at hand"))
            }
            _ => Err("it fails on this object".to_owned()),
        }
    }

    pub(super) fn holds(&self, variables: &Variables<'_>) -> Result<bool, String> {
        match self.value(variables)? {
            Cel::Bool(holds) => Ok(holds),
            _ => Err("it gives no boolean".to_owned()),
        }
    }
}

/// What an expression can name.
pub(super) struct Variables<'a> {
    context: Context<'a>,
    size: Size,
}

impl<'a> Variables<'a> {
    pub(super) fn new(functions: &'a Context<'_>) -> Self {
        Self { context: functions.new_inner_scope(), size: Size::default() }
    }

    pub(super) fn set(&mut self, name: &str, value: Cel) {
        self.size = self.size.max(Size::of(&value));
        self.context.add_variable_from_value(name, value);
    }
}

/// Rewrites the uses of optionals that the evaluator gets wrong into ones that it gets right.
pub(in crate::engine) fn mend_optionals(tree: &mut Tree) {
    let children: Vec<&mut Tree> = match &mut tree.expr {
        Expr::Call(call) => {
            // `a.?b` fails where `b` is absent, and `a[?'b']` does not.
            if call.func_name == operators::OPT_SELECT {
                operators::OPT_INDEX.clone_into(&mut call.func_name);
            }
            // Any two optionals count as different, so their values are compared instead.
            let compares = [operators::EQUALS, operators::NOT_EQUALS].contains(&&*call.func_name);
            if compares && call.args.iter().any(is_optional_field) {
                call.args.iter_mut().for_each(unwrap_optional);
            }
            call.target.as_deref_mut().into_iter().chain(&mut call.args).collect()
        }
        Expr::Comprehension(it) => {
            vec![&mut it.iter_range, &mut it.loop_cond, &mut it.loop_step, &mut it.result]
        }
        Expr::List(list) => list.elements.iter_mut().collect(),
        Expr::Map(map) => {
            let entries = map.entries.iter_mut().filter_map(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(entry) => Some([&mut entry.key, &mut entry.value]),
                EntryExpr::StructField(_) => None,
            });
            entries.flatten().collect()
        }
        Expr::Select(select) => vec![&mut select.operand],
        _ => Vec::new(),
    };
    children.into_iter().for_each(mend_optionals);
}

fn is_optional_field(tree: &Tree) -> bool {
    let optional = [operators::OPT_SELECT, operators::OPT_INDEX];
    matches!(&tree.expr, Expr::Call(call) if optional.contains(&&*call.func_name))
}

/// Gives an optional without a value a stand-in, which no field of a manifest equals.
fn unwrap_optional(operand: &mut Tree) {
    let Ok(mut unwrapped) = Parser::new().parse("operand.orValue(b'absent')") else { return };
    if let Expr::Call(call) = &mut unwrapped.expr {
        call.target = Some(Box::new(operand.clone()));
        *operand = unwrapped;
    }
}

/// Serde would make unsigned integers, which CEL does not mix with those of an expression.
pub(in crate::engine) fn to_cel(value: &Value) -> Cel {
    match value {
        Value::Null => Cel::Null,
        Value::Bool(flag) => Cel::Bool(*flag),
        Value::Number(number) => {
            number.as_i64().map_or(Cel::Float(number.as_f64().unwrap_or_default()), Cel::Int)
        }
        Value::String(text) => Cel::String(Arc::new(text.clone())),
        Value::Array(items) => Cel::List(Arc::new(items.iter().map(to_cel).collect())),
        Value::Object(members) => members
            .iter()
            .map(|(name, member)| (name.clone(), to_cel(member)))
            .collect::<HashMap<_, _>>()
            .into(),
    }
}
