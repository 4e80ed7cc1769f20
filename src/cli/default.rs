//! `nodegate default`

use serde_json::{Map, Value, json};

use super::offline::{Entry, Input, Run};
use crate::engine::batch::in_namespace;
use crate::manifest::Extent;
use crate::policy::Json;
use crate::report::ExitStatus;
use crate::report::output::{print, print_documents};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    input: Input,
    /// Print only what is added to each object
    #[arg(long)]
    diff: bool,
    /// How to print the objects
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
    output: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A stream of documents
    Yaml,
    /// One List
    Json,
}

pub(super) fn run(args: &Args) -> anyhow::Result<ExitStatus> {
    let files = args.input.read(&Default::default(), &Default::default(), Extent::Files)?;
    let run = Run::new(&files);
    let objects: Vec<_> = run.batch.members().filter_map(|(_, entry)| args.shown(entry)).collect();
    match args.output {
        Format::Yaml => print_documents(&objects)?,
        Format::Json => {
            let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
            print(&format!("{list:#}\n"))?;
        }
    }
    Ok(run.judge_all()?.print_aside())
}

impl Args {
    fn shown(&self, entry: &Entry<'_>) -> Option<Value> {
        let given = &entry.place.manifest.object.unpack();
        let stored = &entry.object.unpack();
        let mut shown = if self.diff {
            let mut added = added(&in_namespace(given.clone(), stored.namespace()), stored)?;
            let identity = json!({
                "apiVersion": stored.at("apiVersion"),
                "kind": stored.at("kind"),
                "metadata": {"name": stored.at("metadata.name"), "namespace": stored.namespace()},
            });
            json_patch::merge(&mut added, &identity);
            added
        } else {
            stored.clone()
        };
        // If nobody has chosen a namespace, that is left to whoever applies the output.
        if self.input.namespace.is_none()
            && given.at("metadata.namespace").is_null()
            && let Some(Value::Object(metadata)) = shown.get_mut("metadata")
        {
            metadata.remove("namespace");
        }
        Some(shown)
    }
}

/// What `stored` has that `given` lacks. List items that gain nothing keep their places as `{}`.
fn added(given: &Value, stored: &Value) -> Option<Value> {
    match (given, stored) {
        _ if given == stored => None,
        (Value::Object(given), Value::Object(stored)) => {
            let members = stored.iter().filter_map(|(name, value)| {
                Some((name.clone(), added(given.get(name).unwrap_or(&Value::Null), value)?))
            });
            Some(Map::from_iter(members)).filter(|members| !members.is_empty()).map(Value::Object)
        }
        (Value::Array(given), Value::Array(stored)) => {
            let items = given.iter().zip(stored).map(|(given, stored)| added(given, stored));
            Some(items.map(|item| item.unwrap_or_else(|| json!({}))).collect())
        }
        _ => Some(stored.clone()),
    }
}
