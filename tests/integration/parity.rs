//! `check` and `default` say what the API server says, of every rule's examples and of `examples/`.

mod api;
mod cases;

use std::collections::BTreeSet;
use std::io::Write;

use serde_json::{Value, json};

use crate::harness::{Cluster, binary, eventually, run};
use api::{Answer, Api};
use cases::{Case, Fixture};

/// Rule, field and severity.
type Findings = BTreeSet<[String; 3]>;

/// Only a live cluster knows that an object does not exist, or what other namespaces hold.
const LIVE_ONLY: &[&str] = &[
    "azure-release-missing",
    "hardware-unavailable",
    "hardware-incomplete",
    "hardware-boot",
    "hardware-namespace",
    "metal3-no-host",
    "reference-missing",
    "stack-conflict",
    "hive-secret-missing",
    "azure-pool-reference-missing",
];

/// These also warn of objects in other namespaces, which other tests have left there.
const ACROSS_NAMESPACES: &[&str] = &["duplicate-target", "interface-duplicate"];

/// Only files are taken to be complete, and a group to have machines although no status says so.
const FILES_ONLY: &[&str] = &["reference-dangling", "machine-rollout"];

/// What the API server refuses by itself, before it asks the validating webhook.
const SCHEMA_FIRST: &[&str] = &[
    "field-misplaced",
    "field-type",
    "hardware-interface",
    "metadata-name",
    "metadata-label",
    "metal3-data-vlan-id",
    "upstream-schema",
    "unknown-field",
    "machine-deployment-replicas",
];

/// Offline there is no caller to record.
const REQUESTED_BY: &str = "nodegate.io/requested-by";

#[derive(Debug, Default)]
struct Tally {
    verdicts: usize,
    updates: usize,
    refused_by_schema: usize,
    defaulted_objects: usize,
    rules: BTreeSet<String>,
}

#[test]
fn check_and_default_agree_with_the_api_server() {
    let api = Api::connect(Cluster::shared());
    let mut tally = Tally::default();
    for (index, fixture) in cases::all().into_iter().enumerate() {
        let namespace = format!("parity-{index}");
        let fixture = fixture.set_apart(&namespace, index);
        api.create_namespace(&namespace);
        fixture.with.iter().chain(&fixture.old).for_each(|object| api.store(object));
        for case in &fixture.cases {
            let mut offline = Offline::run(&fixture, case, &namespace);
            offline.stored = offline.stored.map(|object| api.with_crd_defaults(&object));
            // The webhook's caches may be a moment behind what has just been stored.
            let answer = eventually(&format!("agreement on {}", case.name), || {
                let answer = api.dry_run(&case.object, fixture.old.is_some())?;
                offline.compare(&answer, api.is_stand_in(&case.object)).map(|()| answer)
            });
            tally.verdicts += 1;
            tally.updates += usize::from(fixture.old.is_some());
            let Answer::Judged { findings, stored } = answer else {
                tally.refused_by_schema += 1;
                continue;
            };
            tally.defaulted_objects += usize::from(stored.is_some() && offline.stored.is_some());
            tally.rules.extend(findings.into_iter().map(|[rule, ..]| rule));
        }
    }
    println!("{tally:?}, {} rules", tally.rules.len());
    assert!(tally.verdicts >= 200 && tally.updates >= 20, "{tally:?}");
    assert!(tally.defaulted_objects >= 115 && tally.rules.len() >= 90, "{tally:?}");
    assert!((1..tally.verdicts / 10).contains(&tally.refused_by_schema), "{tally:?}");
}

/// What the command line says of one case.
struct Offline {
    findings: Findings,
    /// What it says of the object without the others.
    alone: Findings,
    /// Absent for an update, which `default` does not take.
    stored: Option<Value>,
}

impl Offline {
    fn run(fixture: &Fixture, case: &Case, namespace: &str) -> Self {
        let last = |others: &[Value], list: &str, args: &[&str]| {
            let input = others.iter().chain([&case.object]).map(|o| format!("---\n{o}\n"));
            let common = ["--output=json", "--namespace", namespace, "-"];
            let output = run(binary().args(args).args(common), &String::from_iter(input));
            assert!(matches!(output.code, Some(0 | 1)), "{}: {output}", case.name);
            output.json()[list].as_array().and_then(|all| all.last().cloned()).unwrap()
        };
        let mut old_file = tempfile::Builder::new().suffix(".json").tempfile().unwrap();
        fixture.old.iter().for_each(|old| write!(old_file, "{old}").unwrap());
        let check = |others: &[Value]| {
            let result =
                last(others, "results", &["check", "--old", old_file.path().to_str().unwrap()]);
            Findings::from_iter(result["findings"].as_array().unwrap().iter().map(|finding| {
                ["rule", "field", "severity"].map(|key| finding[key].as_str().unwrap().to_owned())
            }))
        };
        let findings = check(&fixture.with);
        let alone = if fixture.with.is_empty() { findings.clone() } else { check(&[]) };
        let stored = fixture.old.is_none().then(|| last(&fixture.with, "items", &["default"]));
        Self { findings, alone, stored }
    }

    /// At admission, an error that depends on another object may be a warning.
    fn as_in_files(&self, live: &Findings) -> Findings {
        let hardened = live.iter().map(|found @ [rule, field, _]| {
            let error = [rule.clone(), field.clone(), "error".to_owned()];
            let is_softened = self.findings.contains(&error) && !self.alone.contains(&error);
            if is_softened && !self.findings.contains(found) { error } else { found.clone() }
        });
        hardened.collect()
    }

    fn compare(&self, answer: &Answer, is_stand_in: bool) -> Result<(), String> {
        let (findings, stored) = match answer {
            Answer::Judged { findings, stored } => (findings, stored),
            Answer::RefusedBySchema(message) => {
                let foresees = |[rule, field, _]: &[String; 3]| {
                    // The API server writes a map's key in other ways.
                    let field = field
                        .strip_suffix(']')
                        .and_then(|f| f.rsplit_once('['))
                        .map_or(&**field, |(map, _)| map);
                    SCHEMA_FIRST.contains(&&**rule) && message.contains(field)
                };
                let foreseen = self.findings.iter().any(foresees).then_some(());
                return foreseen.ok_or(format!("{:?} does not foresee {message}", self.findings));
            }
        };
        // A stand-in CRD has no schema, so there `check` knows more than the cluster.
        let comparable = |findings: &Findings| {
            let differs = |rule: &str| {
                LIVE_ONLY.contains(&rule)
                    || FILES_ONLY.contains(&rule)
                    || is_stand_in
                        && ["upstream-schema", "unknown-field", "field-misplaced"].contains(&rule)
            };
            Findings::from_iter(findings.iter().filter(|[rule, ..]| !differs(rule)).cloned())
        };
        let mut live = comparable(&self.as_in_files(findings));
        live.retain(|found @ [rule, _, severity]| {
            let may_be_foreign = ACROSS_NAMESPACES.contains(&&**rule) && severity == "warning";
            !may_be_foreign || self.findings.contains(found)
        });
        if comparable(&self.findings) != live {
            return Err(format!("check says {:?}, and the cluster {findings:?}", self.findings));
        }
        match (self.stored.as_ref().map(authored), stored.as_ref().map(authored)) {
            (Some(ours), Some(theirs)) if ours != theirs => {
                Err(format!("default gives {ours}, and the cluster {theirs}"))
            }
            _ => Ok(()),
        }
    }
}

/// The parts of an object that its author and nodegate write.
fn authored(object: &Value) -> Value {
    let metadata = &object["metadata"];
    let mut annotations = metadata["annotations"].as_object().cloned().unwrap_or_default();
    annotations.remove(REQUESTED_BY);
    json!({"annotations": annotations, "labels": metadata["labels"], "spec": object["spec"]})
}
