//! A git repository, edits of it, and what `plan` answers to them.

use std::fs;
use std::path::Path;

use serde_json::Value;
use tempfile::TempDir;

use super::nodegate;
use super::sites::{self, Files};

/// No test that uses these arguments can reach a host that its files name.
pub(super) const PLAN: &[&str] = &["plan", ".", "--base=HEAD", "--offline"];

pub(super) struct Repository(TempDir);

#[derive(Clone, Copy, Debug)]
pub(super) enum Edit<'a> {
    /// In this file, each occurrence of the first text becomes the second.
    Replace(&'a str, &'a str, &'a str),
    Write(&'a str, &'a str),
    Move(&'a str, &'a str),
    /// A file or a folder.
    Delete(&'a str),
}

/// The gravest thing that a plan says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Answer {
    CannotTell,
    UpTo(u64),
    Wipes(u64),
    Releases,
    Defers,
    Harmless,
}

impl Answer {
    pub(super) fn of(plan: &Value) -> Self {
        let summary = &plan["summary"];
        let changes = plan["changes"].as_array().unwrap();
        let has = |action| changes.iter().any(|change| change["action"] == action);
        match summary["wiped"].as_u64().unwrap() {
            _ if summary["unbounded"] == true => Self::CannotTell,
            0 if has("release") => Self::Releases,
            0 if has("deferred") => Self::Defers,
            0 => Self::Harmless,
            most if summary["uncertain"] == true => Self::UpTo(most),
            number => Self::Wipes(number),
        }
    }
}

impl Repository {
    /// Its one commit has all of these files.
    pub(super) fn new(parts: impl IntoIterator<Item = Files>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        sites::init(folder.path(), &parts.into_iter().flatten().collect());
        Self(folder)
    }

    pub(super) fn path(&self) -> &Path {
        self.0.path()
    }

    pub(super) fn git(&self, args: &[&str]) {
        sites::git(self.path(), args);
    }

    /// Undoes what has not been committed, and makes these edits.
    pub(super) fn edit(&self, edits: &[Edit<'_>]) -> &Self {
        self.git(&["reset", "--quiet", "--hard"]);
        edits.iter().for_each(|edit| self.apply(edit));
        self.git(&["add", "--all"]);
        self
    }

    pub(super) fn commit(&self, edits: &[Edit<'_>]) {
        self.edit(edits).git(&["commit", "--quiet", "--message=Edit"]);
    }

    fn apply(&self, edit: &Edit<'_>) {
        match *edit {
            Edit::Replace(file, from, to) => {
                let text = fs::read_to_string(self.path().join(file)).unwrap();
                assert!(text.contains(from), "{file} lacks {from:?}");
                self.apply(&Edit::Write(file, &text.replace(from, to)));
            }
            Edit::Write(file, text) => sites::write(self.path(), &super::files(&[(file, text)])),
            Edit::Move(from, to) => {
                fs::create_dir_all(self.path().join(to).parent().unwrap()).unwrap();
                self.git(&["mv", from, to]);
            }
            Edit::Delete(path) => self.git(&["rm", "--quiet", "-r", path]),
        }
    }

    /// The JSON that nodegate prints for these arguments.
    #[track_caller]
    pub(super) fn report(&self, args: &[&str]) -> Value {
        nodegate(self.path(), &[args, &["--output=json"]].concat()).json()
    }

    #[track_caller]
    pub(super) fn assert_plans(&self, rows: &[(&[Edit<'_>], Answer)]) {
        self.assert_answers(PLAN, rows);
    }

    /// Each row is a change to the last commit, with the answer that it must get.
    #[track_caller]
    pub(super) fn assert_answers(&self, args: &[&str], rows: &[(&[Edit<'_>], Answer)]) {
        let mut faults = String::new();
        for (edits, expected) in rows {
            let answer = Answer::of(&self.edit(edits).report(args));
            if answer != *expected {
                let text = nodegate(self.path(), args);
                faults += &format!("\n{edits:?}\ngives {answer:?}, not {expected:?}: {text}");
            }
        }
        assert!(faults.is_empty(), "{faults}");
    }
}
