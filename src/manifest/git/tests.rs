//! Everything here runs real git, on repositories in a temporary folder.

mod fetching;
mod revisions;

use std::fs;
use std::process::Command;

use super::*;
use crate::manifest::walk;

/// A checkout whose branch is `main`.
pub(in crate::manifest) struct Sandbox {
    _folder: tempfile::TempDir,
    pub root: PathBuf,
}

impl Sandbox {
    pub(in crate::manifest) fn without_git() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = real(folder.path()).join("fleet");
        fs::create_dir(&root).unwrap();
        Self { _folder: folder, root }
    }

    /// The files are its first commit.
    pub(in crate::manifest) fn with(files: &[(&str, &str)]) -> Self {
        let sandbox = Self::without_git();
        sandbox.git("init -q -b main");
        sandbox.commit(files);
        sandbox
    }

    /// The arguments are divided by spaces.
    #[track_caller]
    pub(in crate::manifest) fn git(&self, arguments: &str) -> String {
        let settings = "-c user.name=a -c user.email=a@example.test -c protocol.file.allow=always";
        let mut command = Command::new("git");
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).current_dir(&self.root);
        command.args(settings.split(' ')).args(arguments.split(' '));
        let output = command.output().expect("these tests need git; install it");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    pub(in crate::manifest) fn write(&self, files: &[(&str, &str)]) {
        for (name, text) in files {
            let path = self.root.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
    }

    pub(in crate::manifest) fn link(&self, name: &str, target: &str) {
        _ = fs::remove_file(self.root.join(name));
        std::os::unix::fs::symlink(target, self.root.join(name)).unwrap();
    }

    /// Commits these files and all others, ignored ones too, and returns the commit's id.
    pub(in crate::manifest) fn commit(&self, files: &[(&str, &str)]) -> String {
        self.write(files);
        self.git("add --all --force");
        self.git("commit -q --allow-empty -m change");
        self.git("rev-parse HEAD")
    }

    pub(in crate::manifest) fn add_submodule(&self, other: &Self, path: &str) {
        self.git(&format!("submodule -q add {} {path}", other.root.display()));
        self.git("submodule -q update --init --recursive");
        self.commit(&[]);
    }

    pub(in crate::manifest) fn cloned(&self, flags: &str) -> Self {
        let clone = Self::without_git();
        clone.git(&format!("clone {flags} file://{} .", self.root.display()));
        clone
    }

    pub(in crate::manifest) fn repository(&self) -> Repository {
        Repository::around(&self.root, &[])
    }

    pub(in crate::manifest) fn checkout(&self, reference: &str) -> Checkout {
        Checkout::new(reference, &self.root).unwrap()
    }
}

fn text_in(checkout: &Checkout, path: &str) -> String {
    fs::read_to_string(checkout.copy.root().join(path)).unwrap()
}

fn from_root(paths: &[PathBuf], repository: &Repository) -> String {
    let inside = paths.iter().map(|path| path.strip_prefix(repository.root()).unwrap());
    Vec::from_iter(inside.map(|path| path.to_str().unwrap())).join(" ")
}

fn manifests(repository: &Repository) -> String {
    from_root(&walk::below(repository.root(), &[], repository).unwrap().manifests, repository)
}

fn all_files(repository: &Repository, folder: &str) -> String {
    from_root(&walk::all_files(&repository.root().join(folder), repository), repository)
}

#[test]
fn a_submodule_holds_the_commit_that_is_pinned_even_once_it_is_removed() {
    let inner = Sandbox::with(&[("b.yaml", "inner")]);
    let outer = Sandbox::with(&[("a.yaml", "first")]);
    outer.add_submodule(&inner, "deep/inner");
    let top = Sandbox::with(&[]);
    top.add_submodule(&outer, "vendor/outer");
    top.git("tag base");
    outer.commit(&[("a.yaml", "second")]);
    top.git("submodule -q update --remote");
    top.commit(&[]);
    assert_eq!(text_in(&top.checkout("HEAD"), "vendor/outer/a.yaml"), "second");

    for step in ["status", "rm -q vendor/outer"] {
        top.git(step);
        let base = top.checkout("base");
        assert_eq!(text_in(&base, "vendor/outer/a.yaml"), "first");
        assert_eq!(text_in(&base, "vendor/outer/deep/inner/b.yaml"), "inner");
    }
}

#[test]
fn a_submodule_that_is_not_checked_out_is_left_empty() {
    let top = Sandbox::with(&[]);
    top.add_submodule(&Sandbox::with(&[("a.yaml", "")]), "sub");
    let clone = top.cloned("-q");
    top.git("submodule -q deinit sub");
    for sandbox in [top, clone] {
        let base = sandbox.checkout("HEAD");
        assert_eq!(all_files(&base.copy, ""), ".gitmodules");
    }
}

#[test]
fn what_git_tracks_is_found_although_it_is_ignored() {
    let ignore = (".gitignore", "built/\n*.gen.yaml\n");
    let tracked = [ignore, ("a.gen.yaml", ""), ("built/deep/a.yaml", ""), ("k/Kustomization", "")];
    let untracked = [("b.gen.yaml", ""), ("built/deep/b.yaml", ""), ("c.yaml", "")];
    let sandbox = Sandbox::with(&tracked);
    sandbox.write(&untracked);
    let expected = "a.gen.yaml built/deep/a.yaml k/Kustomization";
    assert_eq!(manifests(&sandbox.checkout("HEAD").copy), expected);
    assert_eq!(manifests(&sandbox.repository()), expected.replace(" k/", " c.yaml k/"));

    let plain = Sandbox::without_git();
    plain.write(&tracked);
    plain.write(&untracked);
    assert_eq!(manifests(&plain.repository()), "c.yaml k/Kustomization");
}

#[test]
fn a_submodule_has_its_own_index_and_its_own_ignored_files() {
    let top = Sandbox::with(&[]);
    top.add_submodule(&Sandbox::with(&[(".gitignore", "x*"), ("x1.yaml", "")]), "sub");
    top.write(&[(".gitignore", "sub\n*.yaml"), ("sub/x2.yaml", ""), ("sub/new.yaml", "")]);
    assert_eq!(manifests(&top.repository()), "sub/new.yaml sub/x1.yaml");
}

#[test]
fn all_files_are_those_that_a_commit_would_hold() {
    let sandbox =
        Sandbox::with(&[(".gitignore", "*.log\nout/*"), ("a/.hidden/x", ""), ("b/y", "")]);
    sandbox.write(&[("a/run.log", ""), ("a/new", ""), ("out/z", ""), ("../secret", "")]);
    sandbox.link("a/file", "../b/y");
    sandbox.link("a/folder", "../b");
    sandbox.link("a/out", "../../secret");
    sandbox.link("a/git", "../.git");
    let repository = sandbox.repository();
    assert_eq!(all_files(&repository, "a"), "a/.hidden/x a/file a/folder/y a/new");
    assert_eq!(all_files(&repository, ""), ".gitignore a/.hidden/x a/file a/new b/y");
    assert_eq!(all_files(&repository, "out"), "out/z");
    assert_eq!(all_files(&repository, "a/git"), "");
}

#[test]
fn a_commit_of_many_files_is_copied_whole_and_removed_again() {
    let names = Vec::from_iter((0..1100).map(|number| format!("{}/{number}", number % 7)));
    let sandbox = Sandbox::with(&Vec::from_iter(names.iter().map(|name| (&**name, &**name))));
    let checkout = sandbox.checkout("HEAD");
    assert!(names.iter().all(|name| text_in(&checkout, name) == *name));
    let root = checkout.copy.root().to_owned();
    drop(checkout);
    assert!(!root.exists());
}
