//! Argo CD's Application and ApplicationSet.

mod application;
mod application_set;
mod clusters;
mod environment;
mod generator;
mod git;
mod helm;
mod kustomize;
mod source;
mod template;

pub(super) use self::application::describe as application;
pub(super) use self::application_set::describe as application_set;
use super::{Revision, Source, spec};

pub(super) const GROUP: &str = "argoproj.io";

/// With it, or with it and a suffix, the objects of an Application are deleted with it.
const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";

const OWN_CLUSTER_NAME: &str = "in-cluster";
const OWN_CLUSTER_SERVER: &str = "https://kubernetes.default.svc";

/// See `lsRemote` in `util/git/client.go`.
fn git_source(url: &str, revision: &str) -> Source {
    let is_range = revision.contains(['*', '<', '>', '=', '^', '~', ' ', '|'])
        || revision.ends_with(".x")
            && revision.trim_start_matches('v').starts_with(char::is_numeric);
    let revision = match revision {
        "" | "HEAD" => Revision::Head,
        _ if is_range => Revision::Range(revision.into()),
        _ if revision.len() == 40 && revision.bytes().all(|it| it.is_ascii_hexdigit()) => {
            Revision::Pinned(revision.into())
        }
        _ => spec::named_revision(revision),
    };
    spec::git_source(url, revision)
}

/// See `SanitizeName` in `applicationset/utils`.
fn normalized(name: &str) -> String {
    let kept =
        |c: char| if c.is_ascii_alphanumeric() || c == '.' { c.to_ascii_lowercase() } else { '-' };
    String::from_iter(name.chars().map(kept).take(253)).trim_matches(['-', '.']).to_owned()
}
