//! One CEL expression of a policy.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use kube_cel::cel::parser::{Expression as Tree, Parser};
use kube_cel::cel::{Context, ExecutionError, Value as Cel};
use serde_json::Value;

const LONGEST: usize = 5 << 10;
/// The evaluator has no budget, and each level multiplies its work.
const DEEPEST_LOOP: usize = 3;
const LOOPS: [&str; 5] = [".all", ".exists", ".exists_one", ".map", ".filter"];

/// The error says why it cannot be evaluated.
pub(super) struct Expression(Result<Tree, String>);

/// Why evaluating `source` might not end soon, if so.
pub(super) fn excess(source: &str) -> Option<&'static str> {
    let mut open = Vec::new();
    let is_too_deep = source.split_inclusive(['(', ')']).any(|piece| {
        match piece.strip_suffix('(') {
            Some(before) => open.push(LOOPS.iter().any(|name| before.trim_end().ends_with(name))),
            None => _ = open.pop(),
        }
        open.len() > 32 || open.iter().filter(|is_loop| **is_loop).count() > DEEPEST_LOOP
    });
    (source.len() > LONGEST)
        .then_some("it is longer than 5 KiB")
        .or(is_too_deep.then_some("it nests too deeply"))
}

impl Expression {
    pub(super) fn new(source: &str) -> Self {
        let asks_caller =
            ["userInfo", "authorizer", "request.options"].iter().any(|word| source.contains(word));
        if let Some(why) =
            excess(source).or(asks_caller.then_some("it depends on who applies the object"))
        {
            return Self(Err(why.to_owned()));
        }
        let parsed = catch_unwind(|| Parser::new().enable_optional_syntax(true).parse(source).ok());
        Self(parsed.ok().flatten().ok_or_else(|| "nodegate cannot parse it".to_owned()))
    }

    pub(super) fn value(&self, context: &Context<'_>) -> Result<Cel, String> {
        let tree = self.0.as_ref().map_err(Clone::clone)?;
        // Other errors quote values, which may be secret.
        match catch_unwind(AssertUnwindSafe(|| context.resolve(tree))) {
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

    pub(super) fn holds(&self, context: &Context<'_>) -> Result<bool, String> {
        match self.value(context)? {
            Cel::Bool(holds) => Ok(holds),
            _ => Err("it gives no boolean".to_owned()),
        }
    }
}

/// Serde would make unsigned integers, which CEL does not mix with those of an expression.
pub(super) fn to_cel(value: &Value) -> Cel {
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
