//! Paths within a source. They have no slash at either end, and that of the root is empty.

use globset::{GlobBuilder, GlobMatcher};

pub(super) const KUSTOMIZATIONS: [&str; 3] =
    ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// `path` without its dots and spare slashes. It cannot leave the root.
pub(super) fn clean(path: &str) -> String {
    let mut segments = Vec::new();
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    segments.join("/")
}

pub(super) fn join(folder: &str, path: &str) -> String {
    clean(&format!("{folder}/{path}"))
}

/// The rest of `path`, if it is `folder` or lies below it.
pub(super) fn within<'p>(folder: &str, path: &'p str) -> Option<&'p str> {
    let rest = path.strip_prefix(folder)?;
    if folder.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

pub(super) fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub(super) fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The folders that hold `path`, from the nearest to the root.
pub(super) fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (!path.is_empty()).then(|| parent(path))).skip(1)
}

/// What stands before the first segment that has a wildcard, a variable or a template.
pub(super) fn fixed_start(pattern: &str) -> String {
    let fixed = pattern.split('/').take_while(|it| !it.contains(['*', '?', '[', '{', '\\']));
    clean(&Vec::from_iter(fixed).join("/"))
}

/// What `*` stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Star {
    /// Any text. So does `**`.
    CrossesFolders,
    /// Any text without a slash. So does `**`.
    StaysInFolder,
    /// Any text without a slash, while `**` stands for any folders.
    Doubles,
}

/// A pattern with wildcards. One that is malformed matches nothing.
pub(super) struct Pattern(Option<GlobMatcher>);

impl Pattern {
    pub(super) fn new(pattern: &str, star: Star) -> Self {
        let mut pattern = pattern.to_owned();
        while star != Star::Doubles && pattern.contains("**") {
            pattern = pattern.replace("**", "*");
        }
        // Far longer patterns exceed the limits of the matcher, which then panics.
        let glob = (pattern.len() <= 4096).then(|| {
            GlobBuilder::new(&pattern)
                .literal_separator(star != Star::CrossesFolders)
                .backslash_escape(true)
                .empty_alternates(true)
                .build()
        });
        let is_shallow = pattern.matches('{').count() <= 64;
        Self(glob.and_then(Result::ok).filter(|_| is_shallow).map(|glob| glob.compile_matcher()))
    }

    pub(super) fn matches(&self, path: &str) -> bool {
        self.0.as_ref().is_some_and(|glob| glob.is_match(path))
    }
}
