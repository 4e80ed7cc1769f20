//! `nodegate plan`. What each edit does is tested with the engine.

use std::process::Command;

use super::*;
use crate::harness::Cluster;

const KEY: &str = "          - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f\n";

fn hosts(names: &[&str]) -> String {
    let host = |name| {
        format!(
            "---\napiVersion: metal3.io/v1alpha1\nkind: BareMetalHost\nmetadata: {{name: {name}}}\nspec: {{online: true}}\n"
        )
    };
    names.iter().map(host).collect()
}

/// The example's control plane on three hosts.
fn control_plane() -> String {
    let stack = fs::read_to_string(project_path("examples/cluster-api/good.yaml")).unwrap();
    Vec::from_iter(stack.split("---\n").filter(|it| !it.contains("name: edge-workers")))
        .join("---\n")
}

#[test]
fn one_more_ssh_key_replaces_the_control_plane() {
    let stack = control_plane().replace(
        "  replicas: 3\n",
        "  replicas: 3\n  rolloutStrategy: {rollingUpdate: {maxSurge: 0}}\n",
    );
    let folder = folder_with(&[
        ("edge/cluster.yaml", &stack),
        ("edge/hosts.yaml", &hosts(&["cp-1", "cp-2", "cp-3"])),
    ]);
    let git = |args: &[&str]| {
        run(
            Command::new("git")
                .current_dir(&folder)
                .args(["-c", "user.name=test", "-c", "user.email=test@example.test"])
                .args(args),
            "",
        )
        .succeeded()
    };
    for args in [&["init", "-q"][..], &["add", "."], &["commit", "-qm."]] {
        git(args);
    }
    fs::rename(folder.path().join("edge/hosts.yaml"), folder.path().join("moved.yaml")).unwrap();
    assert_eq!(
        run_in(&folder, &["plan", ".", "--base=HEAD", "--max-wipes=0", "-ojson"])
            .succeeded()
            .json()["changes"],
        json!([])
    );

    fs::write(folder.path().join("edge/cluster.yaml"), stack.replace(KEY, &KEY.repeat(2))).unwrap();
    git(&["add", "."]);
    git(&["commit", "-qm."]);
    picture::assert_current(
        folder.path(),
        &["plan", ".", "--base", "HEAD~1", "--require-consent"],
        "docs/plan.svg",
    );
    let plan = run_in(&folder, &["plan", ".", "--base=HEAD~1", "--max-wipes=3", "-ojson"])
        .succeeded()
        .json();
    let cause = json!({"field": "spec.kubeadmConfigSpec.users[0].sshAuthorizedKeys[1]", "file": "edge/cluster.yaml", "line": 36});
    assert_eq!(
        json!([
            plan["changes"][0]["servers"],
            plan["changes"][0]["causes"],
            plan["summary"]["wiped"]
        ]),
        json!([["cp-1", "cp-2", "cp-3"], [cause], 3])
    );

    let raised = "\nmetadata:\n  annotations: {nodegate.io/allow-wipe: '1'}\n";
    let upgrade = stack.replace(KEY, &KEY.repeat(2)).replacen("\nmetadata:\n", raised, 1);
    fs::write(folder.path().join("edge/cluster.yaml"), upgrade).unwrap();
    run_in(&folder, &["plan", ".", "--base=HEAD~1", "--require-consent"]).succeeded();

    // The hosts and the control plane on them are the same three machines.
    fs::remove_dir_all(folder.path().join("edge")).unwrap();
    fs::remove_file(folder.path().join("moved.yaml")).unwrap();
    assert_eq!(
        run_in(&folder, &["plan", "edge", "moved.yaml", "--base=HEAD", "-ojson"]).json()["summary"]
            ["wiped"],
        3
    );
    run_in(&folder, &["plan", ".", "--base=--output=x"]).failed_with(&["no commit"]);
}

#[test]
fn markdown_fits_a_comment_and_keeps_users_text_as_text() {
    let names = Vec::from_iter((0..2000).map(|number| format!("'`@a|<b>{number}'")));
    let files =
        [("old.yaml", &*hosts(&Vec::from_iter(names.iter().map(|it| &**it)))), ("new.yaml", "")];
    let text = in_folder(&files, &["plan", "new.yaml", "--old=old.yaml", "-omarkdown"]).stdout;
    assert!(
        text.starts_with("### This change wipes up to 2000 machines")
            && text.contains("1999 more findings like it")
            && text.lines().count() < 20
    );
    assert!(text.lines().all(|line| {
        line.split('`').step_by(2).all(|outside| !outside.contains('@') && !outside.contains("<b>"))
    }));
}

#[test]
fn a_cluster_is_compared_as_kubectl_would_apply_to_it() {
    let ns = Cluster::shared().namespace();
    let stack = control_plane();
    ns.kubectl_with_input(&["apply", "-f-"], &stack).admitted();
    let labels = json!({"cluster.x-k8s.io/control-plane-name": "edge"});
    ns.create(&json!({"apiVersion": "cluster.x-k8s.io/v1beta1", "kind": "Machine", "metadata": {"name": "edge-x1", "labels": labels}, "spec": {"clusterName": "edge"}})).succeeded();
    ns.patch("kubeadmcontrolplane/edge", &json!({"spec": {"kubeadmConfigSpec": {"verbosity": 2}}}))
        .admitted();
    let before = ns.get("kubeadmcontrolplane/edge");
    let changes = |text: &str| {
        ns.cluster.nodegate(&["plan", "--live", "-n", &ns.name, "-ojson"], text).json()["changes"]
            .take()
    };
    assert_eq!(changes(&stack), json!([]));
    let dropped = changes(&stack.replace(KEY, "").replace("        sshAuthorizedKeys:\n", ""));
    assert_eq!(
        json!([dropped[0]["action"], dropped[0]["servers"]]),
        json!(["replace", ["edge-x1"]])
    );
    assert_eq!(ns.get("kubeadmcontrolplane/edge"), before);
}
