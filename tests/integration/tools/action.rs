//! The GitHub Action, against real git repositories and a fake of GitHub's API.

mod github;
mod runner;

use std::fs;
use std::process::Command;

use github::{FORK_TOKEN, PERSONAL_TOKEN, WORKFLOW_TOKEN, bot, person};
use runner::{Runner, write, write_script};

use crate::harness::{project_path, run};

const HEAD: &str = "github.event.pull_request.head.sha";
const IMAGE: &str =
    "{url: 'https://example.test/os.qcow2', checksum: 'https://example.test/SHA256SUMS'}";
/// git allows all of this in a branch's name.
const TARGET: &str = "main$(touch${IFS}ran)`id`;'\"";

/// Commits these hosts as all that `folder` holds, and returns the commit. A plan shows a host
/// whose name starts with `new` as installed, because those have an image.
fn commit_hosts(runner: &Runner, folder: &str, names: &[&str]) -> String {
    let host = |name: &&str| {
        let image = if name.starts_with("new") { IMAGE } else { "null" };
        format!(
            "---\napiVersion: metal3.io/v1alpha1\nkind: BareMetalHost\n\
             metadata: {{name: {name}}}\nspec: {{online: true, image: {image}}}\n"
        )
    };
    let file = runner.path("workspace").join(folder).join("hosts.yaml");
    write(&file, &String::from_iter(names.iter().map(host)));
    runner.git(&["add", "--all"]);
    runner.git(&["commit", "--quiet", "--message=Change the hosts"]);
    runner.git(&["rev-parse", "HEAD"])
}

/// The checkout of a pull request that leaves these of the hosts `kept` and `ours` in `edge`.
/// Since it was opened, someone else has deleted the host `theirs` in `core`.
fn pull_request(hosts: &[&str]) -> Runner {
    let mut runner = Runner::new();
    commit_hosts(&runner, "core", &["stays", "theirs"]);
    let opened_at = commit_hosts(&runner, "edge", &["kept", "ours"]);
    let target = commit_hosts(&runner, "core", &["stays"]);
    runner.git(&["update-ref", &format!("refs/remotes/origin/{TARGET}"), &target]);
    runner.git(&["checkout", "--quiet", "-b", "change", &opened_at]);
    let head = commit_hosts(&runner, "edge", hosts);
    runner.git(&["checkout", "--quiet", "--detach", &target]);
    runner.git(&["merge", "--quiet", "--no-ff", "--no-edit", &head]);
    runner.set(HEAD, &head);
    runner.set("github.event.pull_request.base.sha", &opened_at);
    runner.set("github.event.pull_request.base.ref", TARGET);
    runner
}

fn harmless() -> Runner {
    pull_request(&["kept", "ours", "new-1"])
}

#[test]
fn a_wipe_fails_the_job_and_is_published() {
    let mut runner = pull_request(&["kept"]);
    let summary = runner.run().ended(1, "wipes up to 1 machine").summary;
    assert!(summary.contains("ours") && !summary.contains("theirs"), "{summary}");
    assert!(runner.github.bodies()[0].contains(&summary));
    for allowed in ["1", ""] {
        runner.set("inputs.max-wipes", allowed);
        runner.run().ended(0, "wipes up to 1 machine");
    }
}

#[test]
fn requiring_consent_replaces_the_default_limit_and_no_other() {
    let mut runner = pull_request(&["kept"]);
    runner.set("inputs.require-consent", "true");
    runner.run().ended(1, "nodegate.io/allow-delete: ");

    let tomorrow = crate::harness::tomorrow();
    let host = format!(
        "apiVersion: metal3.io/v1alpha1\nkind: BareMetalHost\n\
         metadata: {{name: going, annotations: {{nodegate.io/allow-delete: '{tomorrow}'}}}}\n"
    );
    write(&runner.path("workspace/going.yaml"), &host);
    runner.git(&["add", "--all"]);
    runner.git(&["commit", "--quiet", "--message=Consent"]);
    runner.git(&["rm", "--quiet", "going.yaml"]);
    runner.set("inputs.base", "HEAD");
    runner.run().ended(0, "Consent is given.");
    runner.set("inputs.max-wipes", "0");
    runner.run().ended(1, "the limit of 0");
    runner.set("inputs.require-consent", "yes");
    runner.run().ended(2, "`require-consent` must be true or false");
}

#[test]
fn strict_fails_on_a_warning() {
    let mut runner = pull_request(&["kept"]);
    runner.set("inputs.max-wipes", "");
    runner.set("inputs.offline", "true");
    runner.run().ended(0, "deletion-guard");
    runner.set("inputs.strict", "true");
    runner.run().ended(1, "deletion-guard");
}

#[test]
fn a_missing_renderer_is_named_with_the_step_that_installs_it() {
    let mut runner = harmless();
    runner.uninstall(&["kustomize", "kubectl", "helm"]);
    assert!(!runner.run().ended(0, "new-1").summary.contains("This runner"));
    let overlay = "namePrefix: x-\nresources: [hosts.yaml]\n";
    write(&runner.path("workspace/edge/kustomization.yaml"), overlay);
    let summary = runner.run().ended(1, "cannot tell").summary;
    assert!(
        summary.contains("azure/setup-kubectl") && !summary.contains("setup-helm"),
        "{summary}"
    );
    assert!(runner.github.bodies()[0].contains(&summary));
}

#[test]
fn what_others_have_merged_is_not_charged_to_the_pull_request() {
    let mut runner = harmless();
    runner.run().ended(0, "new-1");
    // A workflow may check out the branch itself, in place of the merge.
    let merge = runner.git(&["rev-parse", "HEAD"]);
    runner.git(&["checkout", "--quiet", "change"]);
    assert!(!runner.run().ended(0, "new-1").summary.contains("theirs"));
    assert!(!runner.path("workspace/ran").exists());

    runner.git(&["checkout", "--quiet", &merge]);
    runner.set("inputs.base", "change^");
    runner.run().ended(1, "theirs");
}

#[test]
fn a_shallow_checkout_needs_the_parents_of_the_merge() {
    let mut runner = harmless();
    let origin = format!("file://{}", runner.path("workspace").display());
    for (depth, code, text) in [("2", 0, "new-1"), ("1", 2, "fetch-depth: 0")] {
        runner.git(&["clone", "--quiet", "--depth", depth, &origin, depth]);
        runner.set("inputs.paths", &format!("{depth}/edge\n{depth}/core\n"));
        runner.run().ended(code, text);
    }
}

#[test]
fn a_run_that_cannot_see_the_change_fails_and_withdraws_the_last_plan() {
    let mut runner = harmless();
    runner.run().ended(0, "new-1");
    // This is what `pull_request_target` checks out by default.
    runner.git(&["checkout", "--quiet", "main"]);
    runner.run().ended(2, "lacks the pull request's last commit");
    let bodies = runner.github.bodies();
    assert!(bodies.len() == 1 && bodies[0].contains("No plan could be made"), "{bodies:?}");

    runner.set(HEAD, "");
    runner.run().ended(2, "set the input `base`");
    runner.set("inputs.paths", "\n");
    runner.run().ended(2, "`paths` is empty");
}

#[test]
fn each_use_keeps_a_comment_of_its_own() {
    let mut runner = harmless();
    let other_uses: [fn(&mut Runner); 5] = [
        |it| it.export("GITHUB_WORKFLOW_REF", "example/fleet/other.yaml@refs/pull/7/merge"),
        |it| it.export("GITHUB_JOB", "other"),
        |it| it.export("GITHUB_ACTION", "__example_nodegate_2"),
        |it| it.set("toJSON(matrix)", r#"{"site": "edge"}"#),
        |it| it.set("inputs.paths", "edge"),
    ];
    runner.run().ended(0, "new-1");
    for (earlier, change) in other_uses.into_iter().enumerate() {
        change(&mut runner);
        runner.run().ended(0, "new-1");
        runner.run().ended(0, "new-1");
        assert_eq!(runner.github.bodies().len(), earlier + 2);
    }
}

#[test]
fn only_its_own_comment_is_edited_on_whatever_page_that_is() {
    for token in [WORKFLOW_TOKEN, PERSONAL_TOKEN] {
        let first = harmless();
        first.run().ended(0, "new-1");
        let mut runner = harmless();
        runner.set("inputs.token", token);
        runner.github.add(&person("eve"), &first.github.bodies()[0]);
        (0..150).for_each(|_| runner.github.add(&bot(), "Another workflow wrote this."));
        runner.run().ended(0, "new-1");
        runner.github.add(&bot(), "Another workflow wrote the last comment.");

        let mut before = runner.github.bodies();
        commit_hosts(&runner, "edge", &["kept", "ours", "new-2"]);
        runner.run().ended(0, "new-2");
        let mut after = runner.github.bodies();
        assert!(before.remove(151).contains("new-1") && after.remove(151).contains("new-2"));
        assert_eq!(before, after);
    }
}

#[test]
fn without_the_right_to_comment_the_verdict_stands() {
    let mut runner = harmless();
    runner.set("inputs.token", FORK_TOKEN);
    runner.run().ended(0, "::warning::");
    runner.set("inputs.token", "");
    assert!(!runner.run().ended(0, "new-1").log.contains("::warning::"));
    assert!(runner.github.bodies().is_empty());
}

#[test]
fn nodegate_is_given_no_token() {
    let mut runner = harmless();
    runner.export("GH_TOKEN", WORKFLOW_TOKEN);
    runner.export("GITHUB_TOKEN", WORKFLOW_TOKEN);
    let outcome = runner.run().ended(0, "new-1");
    let environment = fs::read_to_string(runner.path("environment")).unwrap();
    assert!(environment.contains("GITHUB_JOB=plan") && !environment.contains(WORKFLOW_TOKEN));
    assert!(!outcome.log.contains(WORKFLOW_TOKEN));
    assert_eq!(runner.github.bodies().len(), 1);
}

#[test]
fn users_text_stays_text() {
    let mut runner = harmless();
    let folder = "--old=$(touch ran) `touch ran` * @eve";
    commit_hosts(&runner, folder, &["new-3"]);
    runner.set("inputs.paths", &format!("{folder}\n"));
    runner.run().ended(0, "new-3");
    let body = runner.github.bodies().remove(0);
    assert!(body.split('`').step_by(2).all(|outside| !outside.contains('@')), "{body}");

    runner.set("inputs.max-wipes", "1 --live; touch ran");
    runner.run().ended(2, "1 --live; touch ran");
    runner.set("inputs.max-wipes", "0");
    runner.set("inputs.base", "$(touch ran) ##[add-mask]wipe");
    let log = runner.run().ended(2, "add-mask").log;
    assert!(!runner.path("workspace/ran").exists());

    let (_, rest) = log.split_once("::stop-commands::").unwrap();
    let (word, rest) = rest.split_once('\n').unwrap();
    let (ignored, obeyed) = rest.split_once(&format!("\n::{word}::\n")).unwrap();
    assert!(ignored.contains("add-mask") && !obeyed.contains("add-mask"), "{log}");
}

#[test]
fn the_checked_repository_chooses_nothing_in_the_build() {
    let mut runner = harmless();
    runner.uninstall(&["nodegate"]);
    let (workspace, ran) = (runner.path("workspace"), runner.path("ran"));
    let program = workspace.join("toolchain/bin/cargo");
    write_script(&program, &format!("touch {ran:?}; exit 1"));
    write(&workspace.join(".cargo/config.toml"), &format!("build.rustc-wrapper = {program:?}"));
    let toolchain = format!("toolchain.path = {:?}", workspace.join("toolchain"));
    write(&workspace.join("rust-toolchain.toml"), &toolchain);

    // The Action is checked out inside the workspace, with a nodegate that compiles at once.
    let action = workspace.join("action");
    let package = "name = \"nodegate\"\nversion = \"0.0.0\"\n";
    write(&action.join("Cargo.toml"), &format!("[package]\n{package}"));
    write(&action.join("Cargo.lock"), &format!("version = 4\n[[package]]\n{package}"));
    write(&action.join("src/main.rs"), r#"fn main() { println!("built here") }"#);
    run(Command::new("cp").arg("-R").arg(project_path("scripts")).arg(&action), "").succeeded();
    runner.export("GITHUB_ACTION_PATH", &action);

    runner.run().ended(0, "built here");
    assert!(!ran.exists());
    // Those files do take effect when cargo is started in the workspace.
    let mut cargo = Command::new("cargo");
    cargo.current_dir(&workspace).env_remove("RUSTUP_TOOLCHAIN");
    run(cargo.args(["install", "--path=action", "--root=installed"]), "");
    assert!(ran.exists());
}
