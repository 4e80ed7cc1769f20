//! One CEL expression of a policy.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use kube_cel::cel::common::ast::{EntryExpr, Expr, operators};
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
        let mut tree = parsed.ok().flatten();
        tree.iter_mut().for_each(select_by_index);
        Self(tree.ok_or_else(|| "nodegate cannot parse it".to_owned()))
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

/// Turns `a.?b` into `a[?'b']`, as the evaluator gets the first wrong when `b` is absent.
fn select_by_index(tree: &mut Tree) {
    let children: Vec<&mut Tree> = match &mut tree.expr {
        Expr::Call(call) => {
            if call.func_name == operators::OPT_SELECT {
                operators::OPT_INDEX.clone_into(&mut call.func_name);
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
    children.into_iter().for_each(select_by_index);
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
