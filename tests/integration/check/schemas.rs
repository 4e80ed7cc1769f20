//! The schemas in `src/apis/schema/` refuse nothing that the real CRDs accept.

use std::fs;

use serde_json::Value;

use crate::harness::project_path;

const LOWER_BOUNDS: [&str; 4] = ["minimum", "minLength", "minItems", "minProperties"];
const UPPER_BOUNDS: [&str; 4] = ["maximum", "maxLength", "maxItems", "maxProperties"];

/// The text of each file in `folder` whose name has this ending.
fn files_in(folder: &std::path::Path, ending: &str) -> Vec<String> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let wanted = paths.filter(|path| path.extension().is_some_and(|it| it == ending));
    wanted.map(|path| fs::read_to_string(path).unwrap()).collect()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The keywords in which `ours` is stricter than `real`.
fn stricter_keywords(ours: &Value, real: &Value) -> Vec<&'static str> {
    let bound = |schema: &Value, keyword: &str| schema[keyword].as_f64();
    let mut stricter = Vec::new();
    stricter.extend(LOWER_BOUNDS.into_iter().filter(|it| {
        bound(ours, it).is_some_and(|least| bound(real, it).is_none_or(|real| real < least))
    }));
    stricter.extend(UPPER_BOUNDS.into_iter().filter(|it| {
        bound(ours, it).is_some_and(|most| bound(real, it).is_none_or(|real| real > most))
    }));
    let exact = ["type", "x-kubernetes-list-map-keys"].into_iter();
    stricter.extend(exact.filter(|it| !ours[it].is_null() && ours[it] != real[it]));
    let is_within =
        |part: &Value, all: &Value| items(part).iter().all(|it| items(all).contains(it));
    if !is_within(&ours["required"], &real["required"]) {
        stricter.push("required");
    }
    let lists_every_value = real["enum"].is_array() && is_within(&real["enum"], &ours["enum"]);
    if ours["enum"].is_array() && !lists_every_value {
        stricter.push("enum");
    }
    stricter
}

fn compare(ours: &Value, real: &Value, file: &Value, path: &str, faults: &mut Vec<String>) {
    let referred =
        ours["$ref"].as_str().map(|to| file.pointer(to.trim_start_matches('#')).unwrap());
    let ours = referred.unwrap_or(ours);
    faults
        .extend(stricter_keywords(ours, real).iter().map(|it| format!("{path}: {it} is stricter")));
    for keyword in ["items", "additionalProperties"] {
        if ours[keyword].is_object() && real[keyword].is_object() {
            compare(&ours[keyword], &real[keyword], file, &format!("{path}[]"), faults);
        }
    }
    let Some(known) = ours["properties"].as_object() else { return };
    for (name, real) in real["properties"].as_object().into_iter().flatten() {
        match known.get(name) {
            Some(ours) => compare(ours, real, file, &format!("{path}.{name}"), faults),
            None => faults.push(format!("{path}.{name} is unknown")),
        }
    }
}

#[test]
fn the_distilled_schemas_accept_whatever_the_real_crds_do() {
    let Some(folder) = std::env::var_os("NODEGATE_TEST_CRDS").filter(|it| !it.is_empty()) else {
        return;
    };
    let distilled = files_in(&project_path("src/apis/schema"), "json");
    let distilled = Vec::from_iter(distilled.iter().map(|it| it.parse::<Value>().unwrap()));
    let mut compared = 0;
    let mut faults = Vec::new();
    for text in files_in(folder.as_ref(), "yaml") {
        let crd: Value = serde_saphyr::from_str(&text).unwrap();
        for version in items(&crd["spec"]["versions"]).iter().filter(|it| it["served"] == true) {
            let parts = [&crd["spec"]["names"]["kind"], &version["name"], &crd["spec"]["group"]];
            let name = parts.map(|it| it.as_str().unwrap()).join(".");
            let real = &version["schema"]["openAPIV3Schema"]["properties"]["spec"];
            for file in distilled.iter().filter(|file| file["$defs"][&name].is_object()) {
                compare(&file["$defs"][&name], real, file, &name, &mut faults);
                compared += 1;
            }
        }
    }
    assert!(compared > 0, "{folder:?} has no CRD of a kind that nodegate judges");
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
