//! Every name that a program may rely on is still there. New names are welcome.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use clap::CommandFactory;
use serde_json::Value;

use super::{fixture, project_file};
use crate::cli::Cli;
use crate::config::Config;
use crate::engine::{KINDS, definitions};
use crate::policy::{Json, Shape};
use crate::telemetry::METRICS;

type Names = BTreeSet<String>;

fn add_commands(names: &mut Names) {
    for command in Cli::command().get_subcommands() {
        let name = command.get_name();
        names.insert(format!("command {name}"));
        for arg in command.get_arguments() {
            let longs = arg.get_long().into_iter().chain(arg.get_all_aliases().unwrap_or_default());
            names.extend(longs.map(|long| format!("flag {name} --{long}")));
            names.extend(arg.get_short().map(|short| format!("flag {name} -{short}")));
            names.extend(arg.get_env().map(|env| format!("variable {name} {}", env.display())));
        }
    }
}

fn add_fields(names: &mut Names, path: &str, schema: &Value) {
    names.insert(format!("{path} {}", schema.at("type").as_str().unwrap_or("any")));
    for (name, field) in schema.at("properties").as_object().into_iter().flatten() {
        add_fields(names, &format!("{path}.{name}"), field);
    }
    if let Some(item) = schema.get("items") {
        add_fields(names, &format!("{path}[]"), item);
    }
}

fn add_definitions(names: &mut Names) {
    for crd in definitions() {
        for version in crd.list("spec.versions") {
            let (kind, name) = (crd.text("spec.names.kind"), version.text("name"));
            for part in ["spec", "status"] {
                let schema = version.at("schema.openAPIV3Schema.properties").at(part);
                add_fields(names, &format!("field {kind}/{name} {part}"), schema);
            }
        }
    }
}

fn add_values(names: &mut Names, path: &str, values: &Value) {
    names.insert(path.to_owned());
    for (key, value) in values.as_object().into_iter().flatten() {
        add_values(names, &format!("{path}.{key}"), value);
    }
}

fn add_metrics(names: &mut Names) {
    // A metric is listed only once it has a series.
    METRICS.review("", "", "", "", Duration::ZERO);
    METRICS.finding("", "".into(), "");
    METRICS.refused_request("");
    METRICS.reconcile("", "", Duration::ZERO);
    METRICS.controller("").set(0);
    METRICS.certificate_expires("", SystemTime::UNIX_EPOCH);
    METRICS.template_hardware("", "", [("", 0); 4]);
    METRICS.power_transition("", Duration::ZERO);
    let text = METRICS.encode(&Default::default()).unwrap();
    let declared = text.lines().filter_map(|line| line.strip_prefix("# TYPE "));
    names.extend(declared.map(|metric| format!("metric {metric}")));
}

#[test]
fn no_released_name_has_gone() {
    let rules = KINDS.iter().flat_map(|validator| validator.rules());
    let mut names: Names =
        rules.flat_map(|rule| rule.names()).map(|name| format!("rule {name}")).collect();
    add_commands(&mut names);
    add_definitions(&mut names);
    add_fields(&mut names, "key config", &Shape::of::<Config>().to_openapi());
    let values = serde_saphyr::from_str(&project_file("charts/nodegate/values.yaml")).unwrap();
    add_values(&mut names, "value values", &values);
    add_metrics(&mut names);

    let released = fixture("names/v1.txt");
    let gone = Vec::from_iter(released.lines().filter(|name| !names.contains(*name)));
    assert!(gone.is_empty(), "{gone:#?}");
}
