//! `nodegate schema`

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, bail};
use serde_json::json;

use crate::engine::KINDS;
use crate::policy::Resource;
use crate::report::output::print;

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub(super) struct Args {
    /// One of nodegate's own kinds, such as NodeConfig
    kind: Option<String>,
    /// Write the schemas of all of them to this folder instead
    #[arg(long)]
    dir: Option<PathBuf>,
}

pub(super) fn run(args: &Args) -> anyhow::Result<()> {
    if let Some(dir) = &args.dir {
        fs::create_dir_all(dir).with_context(|| format!("creating {}", dir.display()))?;
        for (Resource { kind, version, .. }, schema) in schemas() {
            let file = dir.join(format!("{}_{version}.json", kind.to_lowercase()));
            fs::write(&file, schema).with_context(|| format!("writing {}", file.display()))?;
        }
        return Ok(());
    }
    let wanted = args.kind.as_deref().unwrap_or_default();
    let Some((_, schema)) = schemas().find(|(of, _)| of.kind.eq_ignore_ascii_case(wanted)) else {
        let kinds = Vec::from_iter(schemas().map(|(resource, _)| resource.kind)).join(", ");
        bail!("there is no schema of {wanted:?}; nodegate's own kinds are {kinds}");
    };
    print(&schema)
}

fn schemas() -> impl Iterator<Item = (Resource, String)> {
    KINDS.iter().filter_map(|validator| {
        let resource = validator.profile.resource;
        let definition = validator.profile.definition?;
        let schema = json!({
            "$schema": "http://json-schema.org/draft-07/schema#",
            "title": resource.kind,
            "description": definition.description,
            "type": "object",
            "required": ["apiVersion", "kind", "metadata"],
            "additionalProperties": false,
            "properties": {
                "apiVersion": {"const": resource.api_version()},
                "kind": {"const": resource.kind},
                "metadata": {"type": "object"},
                "spec": validator.shape.to_json_schema(),
                "status": {},
            },
        });
        Some((resource, format!("{schema:#}\n")))
    })
}
