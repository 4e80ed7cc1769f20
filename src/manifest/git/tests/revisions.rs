use super::*;
use crate::delivery::Revision::{Branch, Head, Named, Pinned, Range};

fn history(sandbox: &Sandbox, base: Option<&str>) -> History {
    History::of(&sandbox.repository(), base).unwrap()
}

#[test]
fn a_remote_is_known_by_any_of_its_urls() {
    assert!(History::of(&Sandbox::without_git().repository(), None).is_none());
    let sandbox = Sandbox::with(&[]).cloned("-q");
    assert!(!history(&sandbox, None).has_remotes());

    sandbox.git("remote add one git@git.example.test:Team/Metal.git");
    sandbox.git("remote add two short:org/project/_git/racks");
    sandbox.git("config url.https://dev.example.test/.insteadOf short:");
    let history = history(&sandbox, None);
    assert!(history.has_remotes());
    for url in [
        "https://git.example.test/team/metal",
        "https://user:word@GIT.example.test:8443/team/metal.git/",
        "ssh://git@ssh.git.example.test:443/team/metal.git",
        "git.example.test:/team/metal",
        "git@ssh.dev.example.test:v3/org/project/racks",
    ] {
        assert!(history.is_remote(url) && history.has_remote_named_like(url), "{url}");
    }
    for url in ["https://git.example.test/fork/metal", "https://mirror.example.test/team/metal"] {
        assert!(!history.is_remote(url) && history.has_remote_named_like(url), "{url}");
    }
    for url in ["https://git.example.test/team/metal-apps", "https://git.example.test", ""] {
        assert!(!history.is_remote(url) && !history.has_remote_named_like(url), "{url}");
    }
}

#[test]
fn a_branch_is_followed_unless_git_shows_that_it_is_another() {
    let origin = Sandbox::with(&[]);
    let old = origin.git("rev-parse HEAD");
    origin.git("branch release/old");
    origin.git("branch trunk");
    origin.git("checkout -q -b prod");
    let base = origin.commit(&[("a", "")]);
    origin.git("checkout -q -b ahead");
    origin.commit(&[("b", "")]);
    origin.git("checkout -q trunk");
    let clone = origin.cloned("-q");
    clone.git("checkout -q --no-track -b topic origin/release/old");

    let with_base = history(&clone, Some(&base));
    assert_eq!(with_base.resolve(&Head), Resolved::Followed);
    for name in ["main", "master", "trunk", "topic", "prod", "refs/heads/prod", "ahead"] {
        assert_eq!(with_base.resolve(&Branch(name.into())), Resolved::Followed, "{name}");
        assert_eq!(with_base.resolve(&Named(name.into())), Resolved::Followed, "{name}");
    }
    for revision in [Branch("release/old".into()), Named("release/old".into())] {
        assert_eq!(with_base.resolve(&revision), Resolved::Commit(old.clone()));
        assert_eq!(history(&clone, None).resolve(&revision), Resolved::Followed);
        assert_eq!(history(&clone, Some("absent")).resolve(&revision), Resolved::Unknown);
    }
    for name in ["absent", "old", "--all"] {
        assert_eq!(with_base.resolve(&Named(name.into())), Resolved::Unknown, "{name}");
    }

    let shallow = origin.cloned("--depth=1 --no-single-branch");
    let shallow = history(&shallow, Some("origin/prod"));
    assert_eq!(shallow.resolve(&Branch("prod".into())), Resolved::Followed);
    assert_eq!(shallow.resolve(&Branch("ahead".into())), Resolved::Unknown);
}

#[test]
fn a_tag_a_commit_or_a_range_is_copied_as_it_was() {
    let sandbox = Sandbox::with(&[]);
    let first = sandbox.commit(&[("a.yaml", "first")]);
    sandbox.git("tag -a -m release v1.9.0");
    let second = sandbox.commit(&[("a.yaml", "second")]);
    sandbox.git("tag v1.10.0");
    let history = history(&sandbox, None);
    let flux = format!("main@sha1:{first}");
    for name in ["v1.9.0", "refs/tags/v1.9.0", &first, first.split_at(8).0, &flux] {
        for revision in [Pinned(name.into()), Named(name.into())] {
            assert_eq!(history.resolve(&revision), Resolved::Commit(first.clone()), "{name}");
        }
    }
    for name in ["v2", "main", "HEAD~1", "refs/heads/main", &"0".repeat(40)] {
        assert_eq!(history.resolve(&Pinned(name.into())), Resolved::Unknown, "{name}");
    }
    assert_eq!(history.resolve(&Range("1.x".into())), Resolved::Commit(second));
    assert_eq!(history.resolve(&Range("2.x".into())), Resolved::Unknown);

    let checkout = history.checkout(&first, "v1.9.0").unwrap();
    assert_eq!(text_in(&checkout, "a.yaml"), "first");
    assert_eq!(checkout.shown(&checkout.copy.root().join("a.yaml")), "v1.9.0:a.yaml");
    assert!(history.checkout("--all", "").is_err());
}

#[test]
fn a_range_is_read_as_flux_reads_it() {
    let tags = ["0.9.0", "v1.2.0", "v1.2.5", "v1.10.0", "v2.0.0", "v2.1.0-rc.1", "latest"];
    for (range, expected) in [
        ("*", Some("v2.0.0")),
        (">= 1.0.0 < 2.0.0", Some("v1.10.0")),
        (">=v1.0.0, <1.3", Some("v1.2.5")),
        ("1.2.0", Some("v1.2.0")),
        ("1.2.x", Some("v1.2.5")),
        ("~1.2", Some("v1.2.5")),
        ("^1.2", Some("v1.10.0")),
        ("0.1 - 1.2", Some("v1.2.5")),
        ("0.x || 3.x", Some("0.9.0")),
        (">=1.0.0-0", Some("v2.1.0-rc.1")),
        (">2.0.0", None),
        ("latest", None),
    ] {
        assert_eq!(versions::highest(range, tags.into_iter()), expected, "{range}");
    }
}
