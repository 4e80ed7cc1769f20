use super::*;
use crate::manifest::git::tests::Sandbox;

const MACHINES: &str = "apiVersion: cluster.x-k8s.io/v1beta2\nkind: MachineDeployment\n";

fn whole(repository: &Repository) -> Folder<'_> {
    Folder { path: repository.root(), repository }
}

/// What has changed in the work tree since the commit `base`.
fn changes(sandbox: &Sandbox, base: &str) -> Vec<String> {
    let (base, work_tree) = (sandbox.checkout(base), sandbox.repository());
    let describe = |file: ChangedFile| {
        let sign = match (file.form, file.old, file.new) {
            (Form::File, None, _) => "added",
            (Form::File, _, None) => "removed",
            (Form::File, ..) => "changed",
            (Form::Link, ..) => "link",
            (Form::Submodule, ..) => "submodule",
        };
        format!("{sign} {}", file.path.display())
    };
    changed_files(&whole(&base.copy), &whole(&work_tree)).into_iter().map(describe).collect()
}

const POSSIBLE_VALUES: &str = "it may hold Helm values, and nothing in view reads it";

/// `WORKERS` is an open variable, what lies below `read` has been read, and `web` is unrelated.
fn unseen(old: Folder<'_>, new: Folder<'_>) -> Vec<Unseen> {
    let open_variables = &BTreeSet::from(["WORKERS".to_owned()]);
    let context = Context {
        old,
        new,
        is_read: &|path| path.starts_with("read"),
        is_unrelated: &|path| path == "web",
        open_variables,
    };
    account(&changed_files(&old, &new), &context).unseen
}

/// The reason for "cannot tell" when one file changes beside a few templates, or nothing.
fn why(path: &str, old: &str, new: &str) -> String {
    let jinja = "{% for host in racks %}{{ host.name }} {{ site.pool_size | default(1) }} $FLAVOR";
    let template = format!("{MACHINES}{jinja}\n{{% include 'parts/disks.j2' %}}");
    let rendered = format!("{MACHINES}{{{{ rendered }}}}");
    let sides = [old, new].map(|text| {
        let side = Sandbox::without_git();
        side.write(&[("pool.j2", &template), ("app.j2", "kind: {{ color }}")]);
        side.write(&[(
            "read/Chart.yaml",
            "dependencies: [{name: far}, {name: web}, {name: a, alias: near}]",
        )]);
        side.write(&[("read/pool.yaml", &rendered), (path, text)]);
        side
    });
    let [old, new] = sides.each_ref().map(Sandbox::repository);
    String::from_iter(unseen(whole(&old), whole(&new)).into_iter().map(|it| it.why))
}

#[test]
fn files_are_compared_by_content_and_links_by_target() {
    let sandbox = Sandbox::with(&[("same", "1"), ("twin", "1"), (".a/edited", "1"), ("gone", "")]);
    sandbox.link("file", "same");
    sandbox.link("through", ".a/edited");
    sandbox.link("out", "../one");
    sandbox.link("kept", "../one");
    sandbox.commit(&[(".gitignore", "*.log")]);
    assert_eq!(changes(&sandbox, "HEAD"), [""; 0]);

    sandbox.git("update-index --assume-unchanged .a/edited");
    sandbox.write(&[(".a/edited", "2"), ("new", ""), ("run.log", "")]);
    fs::remove_file(sandbox.root.join("gone")).unwrap();
    sandbox.link("file", "twin");
    sandbox.link("out", "../other");
    let expected = [
        "changed .a/edited",
        "changed file",
        "removed gone",
        "added new",
        "link out",
        "changed through",
    ];
    assert_eq!(changes(&sandbox, "HEAD"), expected);
}

#[test]
fn what_git_converts_is_no_change_and_no_filter_runs() {
    let sandbox = Sandbox::with(&[(".gitattributes", "*.bat eol=crlf\n*.key filter=own\n")]);
    sandbox.git("config filter.own.clean ../clean");
    sandbox.git("config filter.own.required true");
    sandbox.write(&[("../clean", "#!/bin/sh\ntouch ../mark; base64"), ("a.key", "one")]);
    let executable = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    fs::set_permissions(sandbox.root.join("../clean"), executable).unwrap();
    // Git trusts only a file that is older than the index.
    let file = fs::File::open(sandbox.root.join("a.key")).unwrap();
    file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1)).unwrap();
    sandbox.commit(&[("a.bat", "a\r\n"), ("plain", "a\n")]);
    fs::remove_file(sandbox.root.join("../mark")).unwrap();
    assert_eq!(changes(&sandbox, "HEAD"), [""; 0]);

    sandbox.write(&[("a.key", "two"), ("a.bat", "b\r\n"), ("plain", "a\r\n")]);
    assert_eq!(changes(&sandbox, "HEAD"), ["changed a.bat", "changed a.key", "changed plain"]);
    assert!(!sandbox.root.join("../mark").exists());
}

#[test]
fn a_file_is_the_same_as_its_pointer() {
    let digest = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    let pointer = format!("version https://git-lfs.example.test/v1\noid sha256:{digest}\nsize 3\n");
    let sandbox = Sandbox::with(&[("a", &pointer), ("b", &pointer)]);
    sandbox.write(&[("a", "abc"), ("b", "abd")]);
    assert_eq!(changes(&sandbox, "HEAD"), ["changed b"]);
}

#[test]
fn a_submodule_shows_its_files_or_else_itself() {
    let (top, inner) = (Sandbox::with(&[]), Sandbox::with(&[("a", "1")]));
    top.add_submodule(&inner, "sub");
    let stale = top.cloned("--recurse-submodules");
    inner.commit(&[("a", "2")]);
    top.git("submodule -q update --remote");
    assert_eq!(changes(&top, "HEAD"), ["changed sub/a"]);
    top.commit(&[]);
    assert_eq!(changes(&top, "HEAD~"), ["changed sub/a"]);

    stale.git("pull -q");
    for clone in [stale, top.cloned("-q")] {
        assert_eq!(changes(&clone, "HEAD~"), ["submodule sub"]);
        let base = clone.checkout("HEAD~");
        let found = unseen(whole(&base.copy), whole(&clone.repository()));
        assert!(found[0].way_out.contains("git submodule update"));
    }
    assert_eq!(changes(&top.cloned("-q"), "HEAD"), [""; 0]);
}

#[test]
fn a_link_matters_if_it_may_lead_to_machines() {
    let sandbox = Sandbox::with(&[("pools/a.j2", MACHINES), ("apps/a.j2", ""), ("site/a", "")]);
    let base = sandbox.checkout("HEAD");
    sandbox.link("site/one", "../pools");
    sandbox.link("site/two", "../apps");
    sandbox.link("site/three", "../../outside");
    sandbox.link("site/four", "absent");
    let work_tree = sandbox.repository();
    let [old, new] = [&base.copy, &work_tree].map(|it| it.root().join("site"));
    let old = Folder { path: &old, repository: &base.copy };
    let found = unseen(old, Folder { path: &new, repository: &work_tree });
    let links = found.iter().filter(|it| it.why.starts_with("the link"));
    let unrelated = Vec::from_iter(links.map(|it| it.unrelated.as_deref().unwrap()));
    assert_eq!(unrelated, ["site/one", "site/three"]);
}

#[test]
fn a_name_can_settle_it() {
    for path in
        ["docs/a.md", "LICENSE", "a.PNG", ".github/workflows/a.yaml", "renovate.json", "flake.lock"]
    {
        assert_eq!(why(path, "", MACHINES), "", "{path}");
    }
    for (path, expected) in [
        ("lib/a.libsonnet", "Jsonnet"),
        ("jsonnetfile.lock.json", "Jsonnet"),
        ("a.cue", "CUE"),
        ("main.k", "KCL"),
        ("a.pkl", "Pkl"),
        ("helmfile.d/a.yaml", "helmfile"),
        ("a/fleet.yaml", "Fleet"),
        ("a/values-prod.yaml", "it holds Helm values"),
        ("values/prod.yaml", "it holds Helm values"),
        ("charts/a-1.0.0.tgz", "packed chart"),
        (".sourceignore", "what Flux or Argo CD takes"),
    ] {
        assert!(why(path, "a: 1", "a: 2").contains(expected), "{path}");
    }
    for path in ["a.json", "a.sh", "a.py", "a.tf", "Makefile"] {
        assert_eq!(why(path, "a: 1", "a: 2"), "", "{path}");
    }
}

#[test]
fn a_mapping_in_yaml_may_be_the_values_of_a_chart_that_is_not_in_view() {
    let edit = |path, text: &str| why(path, &text.replace('%', "1"), &text.replace('%', "2"));
    for text in ["a: %", "kind: Deployment\na: %", "password: ENC[%]"] {
        assert_eq!([edit("a.yaml", text), edit("a.yml", text)], [POSSIBLE_VALUES; 2], "{text}");
    }
    for text in ["- a: %", "a: 0\n# %", "apiVersion: v1\nkind: Service\na: %"] {
        assert_eq!(edit("a.yaml", text), "", "{text}");
    }
    assert_eq!(edit("mkdocs.yaml", "a: %"), "");
}

#[test]
fn a_file_that_mentions_machines_matters_unless_only_comments_change() {
    let with = |more: &str| format!("{MACHINES}{more}");
    for (path, old, new) in [
        ("a.tf", with(""), String::new()),
        ("a.sh", String::new(), "apiVersion: hive.openshift.io/v1".into()),
        ("a.j2", with("a: 1\nb: 2"), with("b: 2\na: 1")),
        ("a.j2", with("a: |\n  b\n{{ end }}\n  # one"), with("a: |\n  b\n{{ end }}\n  # two")),
        ("a.j2", with("# {{ if a }}"), with("# {{ if b }}")),
    ] {
        assert!(why(path, &old, &new).contains("mentions machines"), "{new}");
    }
    assert_eq!(why("a.j2", &with("a: |\n  b\n"), &with("a: |\n  b\n# why\n\n")), "");
    assert_eq!(why("a.cue", "a: 1", "// why\na: 1"), "");
    assert!(why("a.cue", "#A: 1", "#A: 2").contains("CUE"));
    assert!(why("a.yaml", "#@data/values\na: 1", "#@data/values\na: 2").contains("ytt"));
}

#[test]
fn an_encrypted_file_matters_if_it_hides_what_it_is() {
    for text in
        ["\0GITCRYPT\0", "$ANSIBLE_VAULT;1.1", "kind: ENC[a]\nspec:", "{\"data\": \"ENC[a]\""]
    {
        assert!(why("a.yaml", text, &format!("{text}\nb")).contains("encrypted"), "{text}");
    }
    for (text, expected) in [
        ("apiVersion: ENC[a]\nkind: ENC[a]\nstringData:\n  token: ENC[", ""),
        ("password: ENC[", POSSIBLE_VALUES),
    ] {
        assert_eq!(why("a.yaml", &format!("{text}a]"), &format!("{text}b]")), expected, "{text}");
    }
}

#[test]
fn data_matters_if_it_sets_what_machines_use() {
    for (path, text, expected) in [
        (".envrc", "export WORKERS=%", "sets WORKERS"),
        ("Makefile", "WORKERS ?= %", "sets WORKERS"),
        (".github/workflows/a.yaml", "env:\n  WORKERS: %", "sets WORKERS"),
        ("a.yaml", "- name: WORKERS\n  value: %", "sets WORKERS"),
        ("a.env", "FLAVOR=%", "sets FLAVOR, which the template pool.j2 uses"),
        ("a.yaml", "racks:\n- a: 0\n  b: %", "sets racks"),
        ("a.json", "{\"a\": 0, \"pool_size\": %}", "sets pool_size"),
        ("a.toml", "[site]\na = %", "sets site"),
        ("a.tfvars", "racks = [\n%\n]", "sets racks"),
        ("a.tf", "variable \"pool_size\" {\n  default = %\n}", "sets pool_size"),
        ("racks.csv", "a,b\n0,%", "sets racks"),
        ("parts/disks.j2", "%", "pool.j2 names it"),
        ("a.yaml", "far:\n  size: %", "it holds Helm values"),
        ("a.yaml", "global:\n  size: %", "it holds Helm values"),
        ("a.yaml", "web:\n  size: %", POSSIBLE_VALUES),
        ("a.yaml", "'near': {size: %}", "it holds Helm values"),
        ("a.yaml", "far:\n  size: 0\nother:\n  near: %", POSSIBLE_VALUES),
        ("a.env", "WORKERS=3\nOTHER=%", ""),
        ("a.yaml", "racks:\n- a\nother:\n  name: x%", POSSIBLE_VALUES),
        ("a.yaml", "color: %\nrendered: %\ndefault: %", POSSIBLE_VALUES),
        ("a.py", "racks = %", ""),
    ] {
        let said = why(path, &text.replace('%', "1"), &text.replace('%', "2"));
        assert!(
            said.contains(expected) && said.is_empty() == expected.is_empty(),
            "{text}: {said}"
        );
    }
}
