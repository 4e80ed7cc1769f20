//! The chart's schema for `config` is written by hand. These tests keep it in step with the code.

use std::collections::BTreeSet;

use super::*;

fn chart_schema() -> Value {
    serde_json::from_str(include_str!("../../../charts/nodegate/values.schema.json")).unwrap()
}

/// The path of every key that `schema` declares. References are looked up in `document`.
fn keys(schema: &Value, path: &str, document: &Value) -> BTreeSet<String> {
    if let Some(reference) = schema["$ref"].as_str() {
        return keys(document.pointer(reference.trim_start_matches('#')).unwrap(), path, document);
    }
    if let Some(item) = schema.get("items") {
        return keys(item, path, document);
    }
    let mut found = BTreeSet::new();
    for (name, member) in schema["properties"].as_object().into_iter().flatten() {
        assert_eq!(schema["additionalProperties"], false, "{path} takes any key");
        let path = format!("{path}.{name}");
        found.extend(keys(member, &path, document));
        found.insert(path);
    }
    found
}

#[test]
fn the_charts_schema_has_the_keys_of_the_file() {
    let (chart, code) = (chart_schema(), Shape::of::<Config>().to_json_schema());
    let expected = keys(&code, "config", &code);
    assert!(expected.contains("config.rollouts.selector.matchExpressions.operator"));
    assert_eq!(keys(&chart["properties"]["config"], "config", &chart), expected);
}

#[test]
fn the_charts_schema_has_the_kinds_that_get_site_defaults() {
    let names =
        KINDS.iter().flat_map(|it| [it.name.to_string(), it.profile.resource.qualified_kind()]);
    let expected =
        BTreeSet::from_iter(names.filter(|name| named(name).unwrap().profile.admission.mutates()));
    let listed = &chart_schema()["definitions"]["siteDefault"]["properties"]["kind"]["enum"];
    assert_eq!(BTreeSet::<String>::deserialize(listed).unwrap(), expected);
}
