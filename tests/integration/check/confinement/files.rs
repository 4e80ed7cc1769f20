//! Paths that lead out of the repository, or to no end.

use super::*;

/// The name of the object outside, which no output may hold.
const PRIVATE: &str = "private-server";

impl Machine {
    fn with_files_outside() -> Self {
        let machine = Self::new();
        let wrong = config(PRIVATE, "two") + "  deletionPolicy: Never\n";
        machine.write("outside/b.yaml", &wrong);
        machine.write("outside/kustomization.yaml", "resources: [b.yaml]\n");
        machine.write("repo/.git/b.yaml", &wrong);
        machine
    }

    /// The last commit is refused, both as the new side of a plan and as the old one.
    #[track_caller]
    fn assert_refuses_last_commit(&self, what: &str) {
        self.commit("repo");
        let plan = |base| self.nodegate(&["plan", "clusters", base, "--max-wipes=9", "-omarkdown"]);
        let as_new = plan("--base=HEAD~1");
        self.git("repo", &["revert", "--no-edit", "HEAD"]);
        for output in [as_new, plan("--base=HEAD~1")] {
            assert_ne!(output.code, Some(0), "{what}: {output}");
            let is_absolute = what.contains(", /");
            let why =
                if is_absolute { "is an absolute path" } else { "leads out of the repository" };
            assert_says(&output, &format!("is not read, as it {why}"));
            assert_hides(&output, PRIVATE);
        }
    }
}

#[test]
fn a_link_that_leaves_the_repository_is_not_followed() {
    let machine = Machine::with_files_outside();
    for (name, target) in [
        ("b.yaml", "../../outside/b.yaml".into()),
        ("b.yaml", machine.path("outside/b.yaml")),
        ("b.yaml", "../.git/b.yaml".into()),
        ("more", "../../outside".into()),
        ("kustomization.yaml", machine.path("outside/kustomization.yaml")),
    ] {
        machine.link(&format!("repo/clusters/{name}"), &target);
        machine.assert_refuses_last_commit(&target.display().to_string());
    }
    fs::remove_dir_all(machine.path("repo/clusters")).unwrap();
    machine.link("repo/clusters", machine.path("outside"));
    machine.commit("repo");
    for args in [&["check", "clusters/b.yaml"][..], &["plan", "clusters", "--base=HEAD~1"]] {
        let output = machine.nodegate(args);
        assert_eq!(output.code, Some(2), "{output}");
        assert_says(&output, "leads out of the repository");
        assert_hides(&output, PRIVATE);
    }
}

#[test]
fn a_kustomization_reaches_nothing_outside() {
    let machine = Machine::with_files_outside();
    machine.link("repo/.link", machine.path("outside"));
    machine.commit("repo");
    let absolute = format!("resources: [a.yaml, {}]", machine.path("outside/b.yaml").display());
    for entries in [
        "resources: [a.yaml, ../../outside/b.yaml]",
        "resources: [a.yaml, ../../outside]",
        "resources: [a.yaml, ../.git/b.yaml]",
        "resources: [a.yaml, ../.link]",
        "resources: [a.yaml]\nBases: [../../outside]",
        "resources: [a.yaml]\ncomponents: [../../outside]",
        "resources: [a.yaml]\npatches: [{path: ../.link/b.yaml}]",
        &absolute,
    ] {
        machine.write("repo/clusters/kustomization.yaml", &format!("namePrefix: x-\n{entries}\n"));
        machine.assert_refuses_last_commit(entries);
    }
}

#[test]
fn a_generator_cannot_read_gits_own_folder() {
    let machine = Machine::new();
    machine.write("repo/.git/token", PRIVATE);
    machine.write("repo/motd", "welcome");
    machine
        .write("repo/kustomization.yaml", "resources: [clusters/a.yaml]\ngenerators: [g.yaml]\n");
    let generator = |file: &str| {
        let settings = "apiVersion: builtin\nkind: ConfigMapGenerator\nmetadata: {name: a}";
        machine.write("repo/g.yaml", &format!("{settings}\nfiles: [a={file}]\n"));
        machine.nodegate(&["default", "."])
    };
    assert_says(&generator("motd"), "a: welcome");
    let output = generator(".git/token");
    assert_says(&output, "is not built");
    assert_hides(&output, PRIVATE);
    assert_says(&machine.program("repo", "kubectl", &["kustomize"]), PRIVATE);
}

#[test]
fn links_and_bases_inside_the_repository_are_followed_and_the_user_may_name_anything() {
    let machine = Machine::with_files_outside();
    machine.write("repo/.base/b.yaml", &config("b", "two"));
    machine.write("repo/.base/kustomization.yaml", "resources: [b.yaml]\n");
    machine.link("repo/east/base", "../.base");
    machine.write("repo/east/kustomization.yaml", "namePrefix: x-\nresources: [base]\n");
    machine.link("repo/west/a.yaml", "../clusters/a.yaml");
    machine.commit("repo");
    let plan = machine.nodegate(&["plan", "east", "west", "--base=HEAD", "-ojson"]);
    let plan = plan.succeeded().json();
    let report = machine.nodegate(&["check", "east", "west", "--base=HEAD", "-ojson"]);
    let results = report.succeeded().json()["results"].take();
    assert_eq!(json!([results[0]["name"], results[1]["name"]]), json!(["a", "x-b"]));
    assert_eq!(json!([plan["changes"], plan["unchecked"]]), json!([[], null]));
    assert_says(&machine.nodegate(&["check", "../outside"]), PRIVATE);
}

#[test]
fn a_link_in_the_place_of_the_planned_folder_hides_no_deletion() {
    let machine = Machine::new();
    let host = "apiVersion: metal3.io/v1alpha1\nkind: BareMetalHost\nmetadata: {name: a}\n";
    machine.write("repo/clusters/a.yaml", host);
    machine.write("repo/other/readme", "");
    machine.commit("repo");
    fs::remove_dir_all(machine.path("repo/clusters")).unwrap();
    machine.link("repo/clusters", "other");
    let plan = machine.nodegate(&["plan", "clusters", "--base=HEAD", "-ojson"]).json();
    assert_eq!(plan["summary"]["wiped"], 1);
}

#[test]
fn files_that_flags_name_reach_neither_outside_nor_the_environment() {
    let machine = Machine::with_files_outside();
    machine.link("repo/link", "../outside/b.yaml");
    for flag in ["--config=link", "--env-file=link", "--crds=link", "--old=link"] {
        assert_says(&machine.nodegate(&["check", "clusters", flag]), "leads out of the repository");
    }
    assert_says(&machine.nodegate(&["import", "link"]), "leads out of the repository");

    machine.write(
        "repo/clusters/a.yaml",
        &config("a-${ONE}-${TWO}", "one")
            .replace("{name: a-${ONE}-${TWO}}", "\n  name: a-${ONE}-${TWO}"),
    );
    machine.write("repo/env", "# It's a comment.\r\nexport ONE='x'\r\nTWO=\"${TOKEN}\"\r\n");
    let mut command = machine.prepared(binary(), "repo");
    let output =
        run(command.env("TOKEN", PRIVATE).args(["check", ".", "--env-file=env", "-ojson"]), "");
    assert_eq!(output.json()["results"][0]["name"], "a-x-${TOKEN}");
}

#[test]
fn links_that_fan_out_are_read_once() {
    let machine = Machine::new();
    for level in 0..50 {
        for name in ["left", "right"] {
            machine.link(&format!("repo/{level}/{name}"), format!("../{}", level + 1));
        }
    }
    machine.write("repo/50/b.yaml", &config("b", "two"));
    assert_says(&machine.nodegate(&["check", "."]).succeeded(), "2 objects checked");

    for level in 0..50 {
        machine.write(&format!("repo/{level}/kustomization.yaml"), "resources: [left, right]\n");
    }
    machine.write("repo/50/kustomization.yaml", "resources: [b.yaml]\n");
    assert_says(&machine.nodegate(&["check", "."]), "its folders are included over 10,000 times");
}

#[test]
fn a_kustomization_that_includes_itself_is_not_passed_over() {
    let machine = Machine::new();
    machine.write("repo/clusters/kustomization.yaml", "resources: [a.yaml, .]\n");
    let output = machine.nodegate(&["check", "."]);
    assert_says(&output, "1 object checked");
    assert_says(&output, "include each other in a circle");
}

#[test]
fn a_kustomization_that_cannot_be_read_is_not_passed_over() {
    let machine = Machine::new();
    machine.write("repo/clusters/kustomization.yaml", "%YAML 1.1\n---\nresources: [a.yaml]\n");
    let output = machine.nodegate(&["plan", ".", "--base=HEAD", "--max-wipes=9"]);
    assert_eq!(output.code, Some(1), "{output}");
    assert_says(&output, "kustomization.yaml has a fault on line 1");
}

#[test]
fn without_git_the_bounds_are_the_working_directory_and_its_copy() {
    let (base, overlay) = (config("a", "one"), "namePrefix: x-\nresources: [../base]\n");
    let files = [
        ("base/a.yaml", &*base),
        ("base/kustomization.yaml", "resources: [a.yaml]\n"),
        ("prod/kustomization.yaml", overlay),
    ];
    let (new, old) = (folder_with(&files), folder_with(&files));
    let older = format!("--old={}", old.path().join("prod").display());
    let plan =
        run_in(&new, &["plan", "prod", &older, "--max-wipes=0", "-ojson"]).succeeded().json();
    let report = run_in(&new, &["check", "prod", &older, "-ojson"]).succeeded().json();
    assert_eq!(json!([plan["changes"], report["results"][0]["name"]]), json!([[], "x-a"]));

    let inside = run(binary().current_dir(new.path().join("prod")).args(["check", "."]), "");
    assert_says(&inside, "without git, run nodegate in a folder that holds both");
}

#[test]
fn a_pipe_or_a_device_is_never_opened() {
    let machine = Machine::new();
    machine.program("repo", "mkfifo", &["clusters/pipe", "pipe.yaml"]).succeeded();
    machine.write("repo/clusters/kustomization.yaml", "resources: [a.yaml, pipe]\n");
    machine.link("repo/.gitignore", "pipe.yaml");
    machine.link("repo/clusters/.gitignore", "/dev/zero");
    let output = machine.nodegate(&["check", ".", "--strict"]);
    assert_eq!(output.code, Some(1), "{output}");
    assert_says(&output, "pipe.yaml is not read, as it is neither a file nor a folder");
    assert_says(&output, "pipe in clusters/kustomization.yaml is not read, as it is neither");
}

#[test]
fn a_files_name_stays_text_in_every_format() {
    let machine = Machine::new();
    let name = "repo/\u{1b}[2J\u{9b}\n::stop-commands::x";
    machine.write(&format!("{name}.yaml"), &(config("b", "two") + "  deletionPolicy: Never\n"));
    machine.link(&format!("{name}.yml"), "/dev/null");
    let formats = ["text", "github", "sarif"].map(|format| ["check", ".", "-o", format]);
    let plans = ["text", "markdown"].map(|format| ["plan", "--base=HEAD", ".", "-o", format]);
    for args in formats.iter().map(|it| &it[..]).chain(plans.iter().map(|it| &it[..])) {
        let output = machine.nodegate(args);
        assert_says(&output, "deletion-policy");
        ["\u{1b}", "\u{9b}", "\n::stop"].iter().for_each(|text| assert_hides(&output, text));
    }
}

#[test]
fn kustomizes_own_words_are_never_passed_on() {
    let machine = Machine::new();
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  password: ";
    let replacement = "replacements: [{source: {kind: Secret, fieldPath: stringData.password}, \
        targets: [{select: {kind: NodeConfig}, fieldPaths: [spec.bmc.address.hunter2]}]}]";
    for (password, more, cause) in [
        ("*hunter2", "", "clusters/secret.yaml has a fault on line 5"),
        ("a", "secretGenerator: [{name: b, literals: [hunter2]}]", "kustomize refuses it"),
        ("a", "patches: [{patch: 'hunter2', target: {kind: Secret}}]", "kustomize refuses it"),
        ("a", replacement, "a replacement does not apply"),
        ("a", "hunter2: true", "a kustomization has an unknown field"),
    ] {
        machine.write("repo/clusters/secret.yaml", &format!("{secret}{password}\n"));
        let kustomization = format!("namePrefix: x-\nresources: [a.yaml, secret.yaml]\n{more}\n");
        machine.write("repo/clusters/kustomization.yaml", &kustomization);
        let output = machine.nodegate(&["plan", ".", "--base=HEAD", "-omarkdown"]);
        assert_says(&output, cause);
        assert_hides(&output, "hunter2");
        assert_says(&machine.program("repo", "kubectl", &["kustomize", "clusters"]), "hunter2");
    }
}
