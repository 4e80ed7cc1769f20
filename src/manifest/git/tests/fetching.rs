use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use super::command::question;
use super::*;
use crate::delivery::Revision::{self, Branch, Head, Named, Pinned, Range};

/// Serves the sandbox on loopback with `git http-backend`, and returns the server's address.
fn serve(sandbox: &Sandbox) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let folder = sandbox.root.parent().unwrap().to_owned();
    std::thread::spawn(move || listener.incoming().for_each(|it| answer(&it.unwrap(), &folder)));
    address
}

fn answer(mut connection: &TcpStream, folder: &Path) {
    let mut reader = BufReader::new(connection);
    let lines = reader.by_ref().lines().map(Result::unwrap);
    let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
    let header = |name: &str| head.iter().find_map(|it| it.strip_prefix(name)).unwrap_or_default();
    let mut body = vec![0; header("Content-Length: ").parse().unwrap_or(0)];
    reader.read_exact(&mut body).unwrap();
    let words = Vec::from_iter(head[0].split(' '));
    let (path, query) = words[1].split_once('?').unwrap_or((words[1], ""));
    let mut backend = Command::new("git");
    backend.arg("http-backend").stdin(question(&body).unwrap());
    backend.env("GIT_PROJECT_ROOT", folder).envs([
        ("GIT_HTTP_EXPORT_ALL", "1"),
        ("REQUEST_METHOD", words[0]),
        ("PATH_INFO", path),
        ("QUERY_STRING", query),
        ("CONTENT_TYPE", header("Content-Type: ")),
        ("GIT_PROTOCOL", header("Git-Protocol: ")),
    ]);
    let output = backend.output().unwrap().stdout;
    let status = if output.starts_with(b"Status: 404") { "404 Not Found" } else { "200 OK" };
    write!(connection, "HTTP/1.1 {status}\r\nConnection: close\r\n").unwrap();
    connection.write_all(&output).unwrap();
}

#[test]
fn each_sort_of_revision_is_fetched() {
    let remote = Sandbox::with(&[]);
    let first = remote.commit(&[("a.yaml", "first")]);
    remote.commit(&[("a.yaml", "tagged")]);
    remote.git("tag -a -m release v1.2.0");
    remote.commit(&[("a.yaml", "branched")]);
    remote.git("branch prod");
    remote.commit(&[("a.yaml", "last")]);
    let url = format!("http://{}/fleet", serve(&remote));
    let near = Sandbox::without_git().repository();
    for (revision, text, shown_as) in [
        (Head, "last", "HEAD"),
        (Branch("prod".into()), "branched", "prod"),
        (Named("prod".into()), "branched", "prod"),
        (Pinned("v1.2.0".into()), "tagged", "v1.2.0"),
        (Range("1.x".into()), "tagged", "v1.2.0"),
        (Pinned(format!("main@sha1:{first}")), "first", &first),
    ] {
        let checkout = fetch(&url, &revision, &near).unwrap();
        assert_eq!(text_in(&checkout, "a.yaml"), text);
        let shown = checkout.shown(&checkout.copy.root().join("a.yaml"));
        assert_eq!(shown, format!("fleet@{shown_as}:a.yaml"));
    }
}

#[test]
fn what_a_filter_hides_in_another_repository_may_be_anything() {
    let remote =
        Sandbox::with(&[(".gitattributes", "a.yaml filter=own"), ("a.yaml", ""), ("b.yaml", "")]);
    let url = format!("http://{}/fleet", serve(&remote));
    let checkout = fetch(&url, &Head, &remote.repository()).unwrap();
    let hidden = |name| checkout.hidden_in(&checkout.copy.root().join(name));
    assert!(matches!(hidden("a.yaml"), Some(Hidden::Anything)) && hidden("b.yaml").is_none());
}

#[test]
fn a_failure_is_told_in_our_own_words() {
    let remote = Sandbox::with(&[]);
    let server = format!("http://user:hunter2@{}", serve(&remote));
    let error = |url: &str, revision: Revision| {
        format!("{:#}", fetch(url, &revision, &remote.repository()).err().unwrap())
    };
    let url = format!("{server}/fleet");
    assert_eq!(
        error(&url, Branch("absent".into())),
        "it has no such branch, tag or full commit id"
    );
    assert_eq!(error(&url, Range("9.x".into())), "none of its tags is within the range");
    let absent = error(&format!("{server}/absent"), Head);
    assert_eq!(absent, "it does not exist, or git has no credentials for it");
    for name in ["--all", "+main", "main:other", "refs/*", ""] {
        assert!(error(&url, Named(name.into())).starts_with("its revision is no name"), "{name}");
    }
    let local = format!("file://{}", remote.root.display());
    assert_eq!(error(&local, Head), "its URL is no plain http, https or ssh URL");
}

#[test]
fn only_a_url_that_leaves_no_doubt_has_a_host() {
    for url in [
        "https://git.example.test/team/fleet.git",
        "http://user:a%40b@Git.Example.Test:8080/my%20fleet",
        "ssh://git@git.example.test:2222/~team/fleet",
        "git@git.example.test:team/fleet",
    ] {
        assert_eq!(host_of(url).as_deref(), Some("git.example.test"), "{url}");
    }
    assert_eq!(host_of("https://[2001:db8::1]/fleet").as_deref(), Some("[2001:db8::1]"));
    for url in [
        "",
        "./a:b",
        "/srv/fleet",
        "file:///srv/fleet",
        "git://git.example.test/fleet",
        "oci://git.example.test/fleet",
        "helper::address",
        "ssh://-v/fleet",
        "https://a.example.test\\@git.example.test/fleet",
        "https://a.example.test#@git.example.test/fleet",
        "ssh://a.example.test%2f@git.example.test/fleet",
        "ssh://git.example.test/@[a.example.test]/fleet",
        "https://${HOST}/fleet",
    ] {
        assert_eq!(host_of(url), None, "{url}");
    }
}
