//! Remote bases, from a git server on loopback.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

use super::repository::Answer::*;
use super::repository::Edit::*;
use super::repository::{Answer, Repository};
use super::sites::kustomize::folder;
use super::{files, stack};
use crate::harness::fake::{Call, serve};
use crate::harness::free_port;

/// For a repository that names no other host than a [`Server`].
pub(super) const ONLINE: &[&str] = &["plan", ".", "--base=HEAD"];
const OVERLAY: &str = "east/kustomization.yaml";

/// An HTTP server on loopback that counts its calls.
pub(super) struct Server {
    port: u16,
    calls: Arc<AtomicUsize>,
}

impl Server {
    pub(super) fn start(answer: impl Fn(Call) -> Response + Send + Sync + 'static) -> Self {
        let server = Self { port: free_port(), calls: Arc::default() };
        let calls = server.calls.clone();
        serve(server.port, move |call| {
            calls.fetch_add(1, Ordering::SeqCst);
            answer(call)
        });
        server
    }

    pub(super) fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// To nodegate, this is another host than that of [`Self::url`].
    pub(super) fn url_by_name(&self) -> String {
        format!("http://localhost:{}", self.port)
    }

    pub(super) fn calls(&self) -> usize {
        self.calls.load(Ordering::SeqCst)
    }
}

/// Serves a base. Its tag `v2` changes a note of `v1`, and `v3` has one worker of four.
fn git_server() -> Server {
    let bases = Repository::new([folder("stack", stack())]);
    bases.git(&["tag", "v1"]);
    bases.commit(&[Replace("stack/site.yaml", "first", "second")]);
    bases.git(&["tag", "v2"]);
    bases.commit(&[Replace("stack/site.yaml", "replicas: 4", "replicas: 1")]);
    bases.git(&["tag", "v3"]);
    Server::start(move |call| upload_pack(&bases, &call))
}

/// Git's smart HTTP protocol, which the shallow fetches of kustomize need.
fn upload_pack(repository: &Repository, call: &Call) -> Response {
    let (kind, opening, flags): (_, _, &[&str]) = match call.segments().last() {
        Some(&"refs") => {
            ("advertisement", "001e# service=git-upload-pack\n0000", &["--advertise-refs"])
        }
        Some(&"git-upload-pack") => ("result", "", &[]),
        _ => return StatusCode::NOT_FOUND.into_response(),
    };
    let mut git = Command::new("git");
    git.args(["upload-pack", "--stateless-rpc"]).args(flags).arg(repository.path());
    let mut git = git.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    git.stdin.take().unwrap().write_all(&call.body).unwrap();
    let body = [opening.as_bytes(), &git.wait_with_output().unwrap().stdout].concat();
    ([("content-type", format!("application/x-git-upload-pack-{kind}"))], body).into_response()
}

fn repository_with_a_base_from(server: &Server) -> Repository {
    let overlay = format!("resources:\n  - {}/team/bases.git//stack?ref=v1\n", server.url());
    Repository::new([files(&[(OVERLAY, &overlay)])])
}

#[test]
fn a_remote_base_is_rendered_at_each_ref_unless_offline() {
    let server = git_server();
    let repository = repository_with_a_base_from(&server);
    let (harmless, harmful) = ([Replace(OVERLAY, "=v1", "=v2")], [Replace(OVERLAY, "=v1", "=v3")]);
    repository.assert_plans(&[(&harmless, CannotTell), (&[], Harmless)]);
    assert_eq!(server.calls(), 0);
    repository.assert_answers(ONLINE, &[(&harmless, Harmless), (&harmful, Wipes(3))]);
}

#[test]
fn a_base_is_not_fetched_from_a_host_that_the_change_brings() {
    let (known, new) = (git_server(), git_server());
    let repository = repository_with_a_base_from(&known);
    repository.edit(&[Replace(OVERLAY, &known.url(), &new.url_by_name())]);
    assert_eq!((Answer::of(&repository.report(ONLINE)), new.calls()), (CannotTell, 0));
}
