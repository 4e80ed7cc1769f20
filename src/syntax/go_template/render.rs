//! The ways to run a template: on real data, as a controller would, or on a sample.

use serde_json::Value as Json;

use super::budget::Stop;
use super::evaluate::{Mode, Run};
use super::uses::root_keys;
use super::value::{Element, Numbers, Value};
use super::{Error, Output, Template, Use, names, parse, uses};

/// Who runs the template. That decides its functions and options.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// Cluster API's `renderValueTemplate`, in `patches/inline/json_patch_generator.go`.
    ClusterApi,
    /// Argo CD's `Render.Replace`, in `applicationset/utils/utils.go`.
    ApplicationSet { missing_key_is_error: bool },
}

/// It names functions and fields, and quotes nothing else of the template or the data.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum RenderError {
    /// Go does not parse it.
    #[error("line {line} of the template is not valid: {what}")]
    Syntax { line: usize, what: String },
    /// Go fails too.
    #[error("line {line} of the template fails: {what}")]
    Fails { line: usize, what: String },
    /// A function, or a case of one, that we lack or whose result differs from run to run.
    #[error("line {line} of the template cannot be evaluated: {what}")]
    Unsupported { line: usize, what: String },
    /// Past the limit that it states.
    #[error("the template {0}")]
    TooLarge(&'static str),
}

/// What Go would give for the template and this data, in which every number is a `float64`.
pub(crate) fn render(text: &str, data: &Json, dialect: Dialect) -> Result<String, RenderError> {
    let template = parse(text).map_err(|error| match error {
        Error::Syntax { line, what } => RenderError::Syntax { line, what: what.to_owned() },
        Error::TooLarge(limit) => RenderError::TooLarge(limit),
        Error::NotChecked => {
            let what = "the template has a rare form of constant or declaration".to_owned();
            RenderError::Unsupported { line: 1, what }
        }
    })?;
    for (line, used) in uses(&template) {
        if let Use::Function { name, .. } = used
            && !names::exists(name, dialect)
        {
            return Err(RenderError::Syntax { line, what: format!("there is no function {name}") });
        }
    }
    let mut run = Run::new(&template, Mode::Real(dialect));
    match run.execute(root(&template, data, dialect)) {
        Ok(output) => Ok(output.text),
        Err(Stop::Fails(why)) => Err(RenderError::Fails { line: run.line, what: run.explain(why) }),
        Err(Stop::Unsupported(why)) => {
            Err(RenderError::Unsupported { line: run.line, what: run.explain(why) })
        }
        Err(Stop::TooLarge(limit)) => Err(RenderError::TooLarge(limit)),
    }
}

/// As much of the data as the template can reach, so that a large variable costs only its readers.
fn root(template: &Template<'_>, data: &Json, dialect: Dialect) -> Value {
    let root = match (root_keys(template), data) {
        (Some(keys), Json::Object(map)) => Value::map(keys.into_iter().filter_map(|key| {
            Some((key.into(), Value::from_json(map.get(key)?, Numbers::Floats)))
        })),
        _ => Value::from_json(data, Numbers::Floats),
    };
    if dialect != Dialect::ClusterApi {
        // Argo CD's git and cluster generators give these as maps and lists of strings, while a
        // list generator or a file can give the same keys with any type.
        let paths: [&[&str]; 4] = [
            &["values"],
            &["path", "segments"],
            &["metadata", "labels"],
            &["metadata", "annotations"],
        ];
        paths.iter().for_each(|path| doubt_type(&root, path));
    }
    root
}

fn doubt_type(parent: &Value, path: &[&str]) {
    let (Value::Map(parent), [key, rest @ ..]) = (parent, path) else { return };
    let mut entries = parent.entries.borrow_mut();
    let is_text = |value: &Value| matches!(value, Value::Text(_));
    match entries.get_mut(*key) {
        Some(child) if !rest.is_empty() => doubt_type(child, rest),
        Some(Value::Map(map)) if map.entries.borrow().values().all(is_text) => {
            std::rc::Rc::get_mut(map).into_iter().for_each(|map| map.element = Element::AnyOrText);
        }
        Some(Value::List(list)) if list.items.iter().all(is_text) => {
            std::rc::Rc::get_mut(list)
                .into_iter()
                .for_each(|list| list.element = Element::AnyOrText);
        }
        _ => {}
    }
}

/// The functions of a sample's run beyond Go's own: from a name and arguments to a result.
pub(crate) type SampleFunction = fn(&str, &[Json]) -> Option<Json>;

/// Why a run on a sample gave no output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EvaluationError {
    /// It would fail, or uses what we cannot run.
    Unknown,
    /// It takes too many steps, or gives too much.
    Runaway,
}

/// Runs a template on a sample of its data, and traces the output to the template's lines.
pub(crate) fn evaluate(
    template: &Template<'_>,
    data: &Json,
    function: SampleFunction,
) -> Result<Output, EvaluationError> {
    let mut run = Run::new(template, Mode::Sample(function));
    run.execute(Value::from_json(data, Numbers::AsWritten)).map_err(|stop| match stop {
        Stop::TooLarge(_) => EvaluationError::Runaway,
        Stop::Fails(_) | Stop::Unsupported(_) => EvaluationError::Unknown,
    })
}
