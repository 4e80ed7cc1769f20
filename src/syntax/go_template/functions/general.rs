//! Sprig's `defaults.go`, `reflect.go` and `semver.go`, and its functions for paths.

use std::rc::Rc;

use super::{Call, Table};
use crate::syntax::go_template::budget::{Outcome, RARE_CASE, Stop, WRONG_TYPE};
use crate::syntax::go_template::value::{IntegerType, Value};
use crate::syntax::go_template::version::Version;

pub(super) const FUNCTIONS: Table = &[
    ("default", |call| {
        let (fallback, given) = (call.shallow()?, call.rest(Call::shallow)?);
        Ok(given.into_iter().next().filter(Value::is_true).unwrap_or(fallback))
    }),
    ("empty", |call| Ok((!call.shallow()?.is_true()).into())),
    ("coalesce", |call| {
        Ok(call.rest(Call::shallow)?.into_iter().find(Value::is_true).unwrap_or(Value::Nil))
    }),
    ("all", |call| Ok(call.rest(Call::shallow)?.iter().all(Value::is_true).into())),
    ("any", |call| Ok(call.rest(Call::shallow)?.iter().any(Value::is_true).into())),
    ("ternary", |call| {
        let (if_true, if_false) = (call.shallow()?, call.shallow()?);
        Ok(if call.bool()? { if_true } else { if_false })
    }),
    ("fail", |_| Err(Stop::Fails("is called"))),
    ("kindOf", |call| Ok(call.shallow()?.kind().into())),
    ("kindIs", |call| Ok((*call.text()? == *call.shallow()?.kind()).into())),
    ("typeOf", |call| Ok(call.shallow()?.type_name()?.into())),
    ("typeIs", |call| Ok((*call.text()? == call.shallow()?.type_name()?).into())),
    ("typeIsLike", |call| {
        let (wanted, name) = (call.text()?, call.shallow()?.type_name()?);
        Ok((*wanted == name || format!("*{wanted}") == name).into())
    }),
    ("deepEqual", |call| Ok(call.any()?.deep_equal(&call.any()?)?.into())),
    ("semver", |call| Ok(Value::Version(Rc::new(Version::parse(&call.text()?)?)))),
    ("semverCompare", |call| {
        let constraints = call.text()?;
        Ok(Version::parse(&call.text()?)?.satisfies(&constraints)?.into())
    }),
    ("base osBase", |call| Ok(base(&call.text()?).into())),
    ("clean osClean", |call| Ok(clean(&call.text()?).into())),
    ("dir osDir", |call| Ok(clean(call.text()?.trim_end_matches(|c| c != '/')).into())),
    ("ext osExt", |call| {
        let path = call.text()?;
        let suffix = path.rfind(['.', '/']).and_then(|at| path.get(at..));
        Ok(suffix.filter(|suffix| suffix.starts_with('.')).unwrap_or_default().into())
    }),
    ("isAbs osIsAbs", |call| Ok(call.text()?.starts_with('/').into())),
];

/// Calls a method of what `semver` gives.
pub(in crate::syntax::go_template) fn method(
    version: &Version,
    name: &str,
    call: &mut Call<'_>,
) -> Outcome {
    let number = |number: u64| {
        Ok(Value::Integer(number.try_into().map_err(|_| RARE_CASE)?, IntegerType::Uint64))
    };
    let mut order = || match call.shallow()? {
        Value::Version(other) => Ok(version.compare(&other)),
        Value::Missing => Err(RARE_CASE),
        _ => Err(WRONG_TYPE),
    };
    Ok(match name {
        "Major" => number(version.major)?,
        "Minor" => number(version.minor)?,
        "Patch" => number(version.patch)?,
        "Prerelease" => version.prerelease.as_str().into(),
        "Metadata" => version.metadata.as_str().into(),
        "Original" => version.original.as_str().into(),
        "String" => version.to_string().into(),
        "Compare" => Value::int(order()? as i64),
        "Equal" => order()?.is_eq().into(),
        "LessThan" => order()?.is_lt().into(),
        "GreaterThan" => order()?.is_gt().into(),
        _ => return Err(Stop::Unsupported("is not evaluated")),
    })
}

/// As `path.Base`.
fn base(path: &str) -> &str {
    let otherwise = if path.is_empty() { "." } else { "/" };
    path.rsplit('/').find(|part| !part.is_empty()).unwrap_or(otherwise)
}

/// As `path.Clean`.
fn clean(path: &str) -> String {
    let root = if path.starts_with('/') { "/" } else { "" };
    let mut parts = Vec::new();
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part != ".." || parts.pop_if(|last| *last != "..").is_none() && root.is_empty() {
            parts.push(part);
        }
    }
    if root.is_empty() && parts.is_empty() {
        ".".to_owned()
    } else {
        format!("{root}{}", parts.join("/"))
    }
}
