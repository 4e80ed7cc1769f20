//! `nodegate check` and `nodegate default`, which need no cluster.

mod bootstrap_secrets;
mod cluster_rules;
mod confinement;
mod default;
mod formats;
mod gitops;
mod live;
mod picture;
mod plan;
mod repositories;
mod schemas;
mod secrets;
mod strict;
mod updates;

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Output, binary, cli, example, project_path, run};

/// Runs nodegate in a new folder that holds `files`.
fn in_folder(files: &[(&str, &str)], args: &[&str]) -> Output {
    run_in(&folder_with(files), args)
}

/// kubectl is at hand there, to build kustomizations.
fn run_in(folder: &tempfile::TempDir, args: &[&str]) -> Output {
    let mut command = binary();
    command.current_dir(folder).env("PATH", path_with_kubectl()).env_remove("CLICOLOR_FORCE");
    run(command.args(args), "")
}

fn path_with_kubectl() -> String {
    let tools = crate::harness::Cluster::shared().dir().join("bin");
    format!("{}:{}", tools.display(), std::env::var("PATH").unwrap())
}

fn folder_with(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

/// A good NodeConfig, with its BMC's address on line 6 and its image's URL on line 9.
fn config(name: &str, bmc: &str) -> String {
    format!(
        "apiVersion: bootstrap.tmax.io/v1alpha1
kind: NodeConfig
metadata: {{name: {name}}}
spec:
  bmc:
    address: {bmc}.example.test
    credentialsName: login
  image:
    url: https://images.example.test/one.qcow2
    checksum: https://images.example.test/SHA256SUMS
"
    )
}

/// The exit code, and each finding as `NAME SEVERITY RULE`.
fn findings(files: &[(&str, &str)], args: &[&str]) -> (i32, Vec<String>) {
    let output = in_folder(files, &[&["check", "--output=json"], args].concat());
    let mut lines = Vec::new();
    for result in output.json()["results"].as_array().unwrap() {
        for finding in result["findings"].as_array().unwrap() {
            let words = [&result["name"], &finding["severity"], &finding["rule"]];
            lines.push(words.map(|word| word.as_str().unwrap()).join(" "));
        }
    }
    (output.code.unwrap(), lines)
}

#[track_caller]
fn assert_finds(files: &[(&str, &str)], args: &[&str], code: i32, expected: &[&str]) {
    let (found_code, found) = findings(files, args);
    assert_eq!((found_code, found.iter().map(|f| &**f).collect()), (code, expected.to_vec()));
}

#[test]
fn good_examples_pass_and_bad_ones_do_not() {
    let kinds = fs::read_dir(project_path("examples")).unwrap().map(|kind| kind.unwrap().path());
    let kinds: Vec<_> = kinds.filter(|kind| kind.join("bad.yaml").exists()).collect();
    assert!(!kinds.is_empty());
    for kind in kinds {
        for (file, code) in [("good.yaml", 0), ("bad.yaml", 1)] {
            let output = cli(&["check", kind.join(file).to_str().unwrap()]);
            assert_eq!(output.code, Some(code), "{output}");
        }
    }
}

#[test]
fn reads_standard_input_and_counts_what_it_skips() {
    let others = "apiVersion: v1\nkind: ConfigMap\n---\nreplicas: 3\n---\n- a list\n";
    let input = format!("{}---\n{others}", config("a", "one"));
    let output = run(binary().arg("check"), &input).succeeded();
    assert_eq!(
        output.stdout,
        "1 object checked: 0 denied, 0 warnings; 3 of other kinds skipped (1 ConfigMap)\n"
    );
    let twice = run(binary().args(["check", "--old=-"]), &input).failed_with(&["only once"]);
    assert_eq!(twice.code, Some(2));
}

#[test]
fn unreadable_input_outranks_a_denial_and_hides_nothing() {
    let files = [("a.yaml", "a: [b"), ("b.yaml", &config("b", "no such"))];
    assert_finds(&files, &["a.yaml", "b.yaml"], 2, &["b error bmc-address"]);
    assert_finds(&files, &["b.yaml", "--old=absent"], 2, &["b error bmc-address"]);
    assert_eq!(in_folder(&files, &["check", "b.yaml", "--config=absent"]).code, Some(2));
}

#[test]
fn the_operators_file_applies() {
    let files = [("team.yaml", "rules: {bmc-address: warn}"), ("b.yaml", &config("b", "no such"))];
    assert_finds(&files, &["b.yaml", "--config=team.yaml"], 0, &["b warning bmc-address"]);
}

#[test]
fn finds_duplicates_but_not_in_an_objects_own_overlay() {
    let (a, b) = (config("a", "one"), config("b", "one"));
    let files = [("a.yaml", &*a), ("again.yaml", &a), ("b.yaml", &b)];
    assert_finds(&files, &["a.yaml", "again.yaml"], 0, &[]);
    let both = ["a error bmc-duplicate", "b error bmc-duplicate"];
    assert_finds(&files, &["a.yaml", "b.yaml"], 1, &both);
    assert_finds(&files, &["b.yaml", "--old=a.yaml"], 1, &both[1..]);
}

#[test]
fn a_change_that_would_wipe_a_server_fails_unless_its_host_is_seen_to_be_blank() {
    let old = config("a", "one");
    let new = old.replace("one.qcow2", "two.qcow2");
    let consenting = format!("{new}  reprovision: 1\n");
    let host = "apiVersion: metal3.io/v1alpha1\nkind: BareMetalHost\nmetadata: {name: a}\n\
                spec: {online: true, bmc: {address: one.example.test, credentialsName: a}}\n";
    let blank = format!("{host}status: {{provisioning: {{state: available}}}}\n");
    let files =
        [("old", &*old), ("new", &new), ("yes", &consenting), ("host", host), ("blank", &blank)];
    let wipe = ["a error reprovision-required"];
    assert_finds(&files, &["old", "--old=old"], 0, &[]);
    assert_finds(&files, &["new", "--old=old"], 1, &wipe);
    assert_finds(&files, &["new", "host", "--old=old"], 1, &wipe);
    assert_finds(
        &files,
        &["new", "--old=old", "--old=host"],
        1,
        &[wipe[0], "a warning deletion-guard"],
    );
    assert_finds(&files, &["new", "blank", "--old=old"], 0, &[]);
    assert_finds(&files, &["yes", "--old=old"], 0, &["a warning reprovision-wipes"]);
}

#[test]
fn pairs_by_namespace_and_then_by_path() {
    let one = config("a", "one");
    let two = one.replace("one.qcow2", "two.qcow2");
    let in_lab = two.replace("{name: a}", "{name: a, namespace: lab}");
    let files = [
        ("old/east/a.yaml", &*one),
        ("old/west/a.yaml", &two),
        ("new/east/a.yaml", &one),
        ("new/west/a.yaml", &two),
        ("lab.yaml", &in_lab),
    ];
    assert_finds(&files, &["new", "--old=old"], 0, &[]);
    assert_finds(&files, &["lab.yaml", "--old=old/east"], 1, &["a error bmc-duplicate"]);
    let in_lab_too = ["lab.yaml", "--old=old/east", "--namespace=lab"];
    assert_finds(&files, &in_lab_too, 1, &["a error reprovision-required"]);
}

#[test]
fn an_unknown_version_is_admitted_with_a_warning() {
    let future = config("a", "no such").replace("v1alpha1", "v9");
    assert_finds(&[("a.yaml", &future)], &["a.yaml"], 0, &["a warning unknown-version"]);
    let explained = in_folder(&[], &["rules", "unknown-version"]).succeeded().stdout;
    assert!(explained.contains("apiVersion: bootstrap.tmax.io/v9"), "{explained}");
    let foreign = future.replace("bootstrap.tmax.io", "example.test");
    assert_finds(&[("a.yaml", &foreign)], &["a.yaml"], 0, &[]);
}

#[test]
fn a_known_kind_without_its_version_is_not_skipped() {
    let untyped = config("a", "one").replace("apiVersion:", "apiversion:");
    let output = in_folder(&[("a.yaml", &untyped)], &["check", "a.yaml", "-ojson"]);
    assert_eq!((output.code, &output.json()["skipped"]), (Some(2), &json!(0)), "{output}");
    assert_eq!(output.json()["errors"][0]["message"], "apiVersion must be set, with its group");
}

#[test]
fn a_finding_points_at_the_other_object_in_every_format() {
    let (a, b) = (config("a", "one"), config("b", "one"));
    let said = |format| in_folder(&[("a.yaml", &a), ("b.yaml", &b)], &["check", ".", "-o", format]);
    let related = &said("json").json()["results"][0]["findings"][0]["related"][0];
    assert_eq!((&related["name"], &related["line"]), (&"b".into(), &6.into()));
    let sarif = said("sarif").json();
    let place = &sarif["runs"][0]["results"][0]["relatedLocations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "b.yaml");
    assert!(said("text").stdout.contains("::: ./b.yaml:6:14: NodeConfig default/b"));
}

#[test]
fn what_only_the_old_files_have_is_judged_as_deleted() {
    let (kept, doomed) = (config("a", "one"), config("b", "two") + "  deletionPolicy: Delete\n");
    let files = [("new.yaml", &*kept), ("old.yaml", &format!("{kept}---\n{doomed}"))];
    assert_finds(&files, &["new.yaml", "--old=old.yaml"], 0, &["b warning deletion-wipes"]);
}
