//! These tests set a trap, see that nodegate leaves it alone, and then spring it with the bare
//! program, where that can, to show that it was a real one.

use super::*;

const PLAN: &[&str] = &["plan", "clusters", "--base=HEAD", "--max-wipes=0"];

impl Machine {
    /// A shell command that leaves a mark.
    fn trap(&self) -> String {
        format!("touch {}", self.path("mark").display())
    }

    /// Takes the mark away again.
    fn is_sprung(&self) -> bool {
        fs::remove_file(self.path("mark")).is_ok()
    }

    fn kustomization(&self, more: &str) {
        self.write("repo/clusters/kustomization.yaml", &format!("namePrefix: x-\n{more}\n"));
    }

    /// Makes `remote` a repository that `ssh://git.example.test/…` reaches without a network.
    fn remote_base(&self, kustomization: &str) -> String {
        self.script("ssh", "for last; do :; done; exec sh -c \"$last\"");
        let (ssh, trap) = (self.path("ssh"), self.trap());
        let filter = format!("[filter \"own\"]\nsmudge = \"{trap}; cat\"");
        let settings = format!("[core]\nsshCommand = {}\n[ssh]\nvariant = simple", ssh.display());
        self.write("gitconfig", &format!("{settings}\n{filter}\n"));
        self.write("remote.git/kustomization.yaml", kustomization);
        self.write("remote.git/b.yaml", &config("b", "two"));
        self.git("remote.git", &["init", "-q"]);
        self.commit("remote.git");
        format!("ssh://git.example.test{}", self.path("remote.git").display())
    }

    #[track_caller]
    fn assert_only_kustomize_springs_it(&self, flags: &[&str], note: &str) {
        assert_says(&self.nodegate(&["check", "."]), note);
        assert!(!self.is_sprung());
        let bare = self.program("repo", "kubectl", &[&["kustomize", "clusters"], flags].concat());
        assert!(self.is_sprung(), "{bare}");
    }
}

#[test]
fn a_folder_that_looks_like_a_repository_is_not_taken_for_one() {
    let machine = Machine::new();
    let core = format!(
        "[core]\nrepositoryformatversion = 0\nworktree = .\nfsmonitor = {}\n",
        machine.trap()
    );
    machine.write("repo/clusters/config", &core);
    machine.write("repo/clusters/HEAD", "ref: refs/heads/main\n");
    machine.write("repo/clusters/refs/heads/keep", "");
    machine.write("repo/clusters/objects/info/alternates", "../../.git/objects\n");
    machine.commit("repo");
    let commit = machine.git("repo", &["rev-parse", "HEAD"]).stdout;
    let base = format!("--base={}", commit.trim());

    assert_says(&machine.nodegate(&["plan", "clusters", &base]), "wipes no machine");
    let inside = run(machine.prepared(binary(), "repo/clusters").args(["plan", ".", &base]), "");
    assert_says(&inside, "wipes no machine");
    assert!(!machine.is_sprung());
    machine.program("repo/clusters", "git", &["-c", "safe.bareRepository=all", "status"]);
    assert!(machine.is_sprung());
}

#[test]
fn the_base_is_read_without_filters_or_hooks() {
    let machine = Machine::new();
    machine.write("repo/.gitattributes", "*.yaml filter=own\n");
    machine.commit("repo");
    machine
        .write("gitconfig", &format!("[filter \"own\"]\nsmudge = \"{}; cat\"\n", machine.trap()));
    machine.script("repo/.git/hooks/post-index-change", &machine.trap());

    machine.nodegate(PLAN).succeeded();
    assert!(!machine.is_sprung());
    machine.git("repo", &["cat-file", "--filters", "HEAD:clusters/a.yaml"]);
    assert!(machine.is_sprung());
}

#[test]
fn a_manifest_that_only_a_filter_can_read_is_not_taken_for_absent() {
    let machine = Machine::new();
    machine.write("gitconfig", "[filter \"own\"]\nclean = base64\n");
    machine.write("repo/.gitattributes", "hidden-*.yaml filter=own\n");
    machine.write("repo/clusters/hidden-secret.yaml", "apiVersion: v1\nkind: Secret\n");
    machine.write("repo/more/hidden-b.yaml", &config("b", "two"));
    machine.commit("repo");
    machine.nodegate(PLAN).succeeded();

    let note = "is not read, as git stores it through a filter";
    let present = machine.nodegate(&["check", "more", "--base=HEAD"]);
    fs::remove_file(machine.path("repo/more/hidden-b.yaml")).unwrap();
    let deleted = machine.nodegate(&["plan", "more", "--base=HEAD", "--max-wipes=9"]);
    let strict = machine.nodegate(&["check", "more", "--base=HEAD", "--strict"]);
    for (output, code) in [(present, 2), (deleted, 1), (strict, 1)] {
        assert_eq!(output.code, Some(code), "{output}");
        assert_says(&output, note);
    }
}

#[test]
fn no_program_is_taken_from_the_repository() {
    let machine = Machine::new();
    machine.kustomization("resources: [a.yaml]");
    machine.commit("repo");
    for name in ["git", "kustomize", "kubectl"] {
        machine.script(&format!("repo/{name}"), &machine.trap());
        machine.script(&format!("repo/bin/{name}"), &machine.trap());
    }
    // A version manager chooses the program by a file in the working directory.
    machine.write("repo/.tool-versions", "");
    let manager =
        format!("[ ! -e .tool-versions ] || {}; exec kubectl kustomize \"$2\"", machine.trap());
    machine.script("shims/kustomize", &manager);
    let (own, shims) = (machine.path("repo/bin"), machine.path("shims"));
    let path = format!(":.:bin:{}:{}:{}", own.display(), shims.display(), path_with_kubectl());

    run(machine.prepared(binary(), "repo").env("PATH", &path).args(PLAN), "").succeeded();
    assert!(!machine.is_sprung());
    run(
        machine.prepared(Command::new("/bin/sh"), "repo").env("PATH", path).args(["-c", "git"]),
        "",
    );
    assert!(machine.is_sprung());
}

#[test]
fn no_plug_in_runs() {
    let machine = Machine::new();
    machine.script("repo/clusters/plugin", &machine.trap());
    let function = "config.kubernetes.io/function: 'exec: {path: ./plugin}'";
    let settings = format!(
        "{{apiVersion: example.test/v1, kind: A, metadata: {{name: a, annotations: {{{function}}}}}}}"
    );
    machine.write("repo/clusters/settings.yaml", &settings);
    machine.kustomization("resources: [a.yaml]\ntransformers: [settings.yaml]");
    assert_says(&machine.nodegate(&["check", "."]), "it uses a plug-in, which nodegate never runs");
    assert!(!machine.is_sprung());
}

#[test]
fn kustomize_does_not_start_helm() {
    let machine = Machine::new();
    machine.script("helm", &machine.trap());
    machine.kustomization("resources: [a.yaml]\nhelmCharts: [{name: a}]");
    let helm = format!("--helm-command={}", machine.path("helm").display());
    machine.assert_only_kustomize_springs_it(&["--enable-helm", &helm], "a chart is missing");
}

#[test]
fn a_remote_base_is_built_without_the_filters_that_it_asks_for() {
    let machine = Machine::new();
    let url = machine.remote_base("resources: [b.yaml]");
    machine.write("remote.git/.gitattributes", "*.yaml filter=own\n");
    machine.commit("remote.git");
    machine.kustomization(&format!("resources: [a.yaml, '{url}']"));
    machine.assert_only_kustomize_springs_it(&[], "2 objects checked: 0 denied, 0 warnings\n");
}

#[test]
fn the_url_of_a_base_gives_git_no_option() {
    for is_nested in [false, true] {
        for start in ["file://", "ssh://git.example.test"] {
            let machine = Machine::new();
            let command = machine.trap().replace(' ', "%20") + "%3B";
            let hostile = format!(
                "{start}{}?ref=--upload-pack={command}",
                machine.path("remote.git").display()
            );
            let remote = machine.remote_base(&format!("resources: ['{hostile}']"));
            let base = if is_nested { remote } else { hostile };
            machine.kustomization(&format!("resources: [a.yaml, '{base}']"));
            machine.assert_only_kustomize_springs_it(&[], "kustomization.yaml is not built");
        }
    }
}
