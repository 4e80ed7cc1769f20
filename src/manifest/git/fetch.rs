//! Fetching one revision of another repository. Its URL may hold credentials, and git's messages
//! repeat it, so neither is ever shown.

use anyhow::{Context, anyhow, ensure};

use super::address::{Address, host_of};
use super::command::{Git, Place};
use super::history::{BRANCHES, TAGS, without_digest_prefix};
use super::{Checkout, Origin, versions};
use crate::delivery::Revision;
use crate::manifest::program::{Outcome, run_within_limits};
use crate::manifest::repository::Repository;

const NO_REVISION: &str = "it has no such branch, tag or full commit id";
const NO_ACCESS: &str = "it does not exist, or git has no credentials for it";
const NO_ANSWER: &str = "its host cannot be reached";

/// A phrase of git's, curl's or ssh's, and what it means.
const CAUSES: &[(&str, &str)] = &[
    ("couldn't find remote ref", NO_REVISION),
    ("not our ref", NO_REVISION),
    ("unadvertised object", "its host gives out only branches and tags"),
    ("Host key verification failed", "ssh does not know the key of its host"),
    ("certificate", "the certificate of its host is not trusted"),
    ("Authentication failed", NO_ACCESS),
    ("could not read Username", NO_ACCESS),
    ("could not read Password", NO_ACCESS),
    ("Permission denied", NO_ACCESS),
    ("not found", NO_ACCESS),
    ("error: 403", NO_ACCESS),
    ("Could not resolve", NO_ANSWER),
    ("Failed to connect", NO_ANSWER),
    ("connect to host", NO_ANSWER),
];

const SETTINGS: [&str; 4] = [
    "core.hooksPath=/dev/null",
    "gc.auto=0",
    "maintenance.auto=false",
    // One pack is far quicker to write than a file for each object.
    "fetch.unpackLimit=1",
];

/// The files of `revision`, shown as `NAME@REVISION:path`. No program of `near` runs. An error is a
/// clause about the repository, such as "its host cannot be reached".
pub(in crate::manifest) fn fetch(
    url: &str,
    revision: &Revision,
    near: &Repository,
) -> anyhow::Result<Checkout> {
    ensure!(host_of(url).is_some(), "its URL is no plain http, https or ssh URL");
    let folder = tempfile::Builder::new().prefix("nodegate").tempdir()?;
    let git = Git::of(near).context("git is not installed")?;
    let git = git.at(Place::Bare(folder.path().to_owned()));
    run(&git, &["init", "--quiet", "--bare", "--template="])?;

    let wanted = match revision {
        Revision::Head => "HEAD".to_owned(),
        Revision::Branch(name) => format!("{BRANCHES}{}", name.trim_start_matches(BRANCHES)),
        Revision::Pinned(name) | Revision::Named(name) => without_digest_prefix(name).to_owned(),
        Revision::Range(range) => highest_tag(&git, url, range)?,
    };
    ensure!(is_one_name(&wanted), "its revision is no name of a branch, a tag or a commit");
    let flags = ["--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules"];
    run(&git, &[&["fetch"], flags.as_slice(), &["--", url, &wanted]].concat())?;

    let commit = git.commit("FETCH_HEAD").ok().context(NO_REVISION)?;
    let short = wanted.trim_start_matches(BRANCHES).trim_start_matches(TAGS);
    let shown_as = format!("{}@{short}", Address::of(url).name().unwrap_or("repository"));
    Checkout::of_commit(&git, &commit, &shown_as, Origin::Fetched { near })
}

/// Whether git takes this neither for an option nor for a refspec that does more than name one thing.
fn is_one_name(name: &str) -> bool {
    name.starts_with(|it: char| it.is_alphanumeric() || it == '_')
        && !name.contains(|it: char| it.is_whitespace() || it.is_control() || ":*^~".contains(it))
}

fn highest_tag(git: &Git, url: &str, range: &str) -> anyhow::Result<String> {
    let listed = run(git, &["ls-remote", "--tags", "--refs", "--", url])?;
    let tags = listed.lines().filter_map(|line| line.split_once('\t')?.1.strip_prefix(TAGS));
    let tag = versions::highest(range, tags).context("none of its tags is within the range")?;
    Ok(format!("{TAGS}{tag}"))
}

fn run(git: &Git, arguments: &[&str]) -> anyhow::Result<String> {
    let mut command = git.command(&SETTINGS.map(|setting| ["-c", setting]).concat());
    command.args(arguments).env("GIT_ALLOW_PROTOCOL", "http:https:ssh").env("LC_ALL", "C");
    // ssh would ask at the terminal, and Git Credential Manager in a window.
    command.env("SSH_ASKPASS_REQUIRE", "force").env("SSH_ASKPASS", "false");
    command.env("GCM_INTERACTIVE", "never");
    match run_within_limits(&mut command).map_err(|why| anyhow!("git did not finish, as {why}"))? {
        Outcome::Printed(text) => Ok(text),
        Outcome::Failed(complaint) => {
            let cause = CAUSES.iter().find(|(phrase, _)| complaint.mentions(phrase));
            Err(anyhow!(cause.map_or("git cannot fetch it", |(_, meaning)| meaning)))
        }
    }
}
