//! `scripts/find-tools` on a machine that has none of the programs, with a local mirror.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use ring::digest::{SHA512, digest};
use tempfile::TempDir;

use crate::harness::{Output, project_path, run};

const PROGRAMS: [&str; 3] = ["etcd", "kube-apiserver", "kubectl"];

/// All that the scripts may expect of a machine.
const UTILITIES: &str =
    "awk bash curl cut dirname gzip ln mkdir mktemp rm sha512sum shasum tar tr uname wget";

struct Machine {
    root: TempDir,
    /// Laid out as the published archive is. Each program holds its own name.
    archive: Vec<u8>,
}

impl Machine {
    fn new() -> Self {
        let root = TempDir::new().unwrap();
        let setup = format!(
            r#"mkdir -p path controller-tools/envtest
            for name in {UTILITIES}; do file=$(command -v $name) && ln -s "$file" path/; done
            for name in {}; do echo $name >controller-tools/envtest/$name; done
            chmod +x controller-tools/envtest/* && tar -czf archive controller-tools"#,
            PROGRAMS.join(" ")
        );
        run(Command::new("sh").current_dir(&root).args(["-c", &setup]), "").succeeded();
        let archive = fs::read(root.path().join("archive")).unwrap();

        let sum = digest(&SHA512, &archive);
        let hex = String::from_iter(sum.as_ref().iter().map(|byte| format!("{byte:02x}")));
        let published = fs::read_to_string(project_path("scripts/envtest.sha512")).unwrap();
        let digests = published.lines().map(|line| format!("{hex}{}\n", &line[hex.len()..]));
        fs::write(root.path().join("digests"), String::from_iter(digests)).unwrap();
        Self { root, archive }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    fn command(&self, mirror: &str) -> Command {
        let mut command = Command::new(project_path("scripts/find-tools"));
        command
            .env_clear()
            .env("PATH", self.path("path"))
            .env("NODEGATE_TOOLS_DIR", self.path("my tools"))
            .env("NODEGATE_ENVTEST_DIGESTS", self.path("digests"))
            .env("NODEGATE_ENVTEST_URL", mirror);
        command
    }

    fn find_tools(&self, mirror: &str) -> Output {
        run(&mut self.command(mirror), "")
    }

    fn good_mirror(&self) -> String {
        mirror("200 OK", self.archive.len(), &self.archive)
    }

    /// How many entries the tools folder has: a link and its target, after a fetch.
    fn kept(&self) -> usize {
        fs::read_dir(self.path("my tools")).map_or(0, Iterator::count)
    }
}

/// The URL of a server that gives every request this answer.
fn mirror(status: &str, length: usize, body: &[u8]) -> String {
    let head = format!("HTTP/1.1 {status}\r\nContent-Length: {length}\r\n\r\n");
    let response = [head.as_bytes(), body].concat();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            stream.write_all(&response).ok();
        }
    });
    url
}

fn empty_mirror() -> String {
    mirror("404 Not Found", 0, b"")
}

#[track_caller]
fn assert_found(output: Output) {
    let prefix = output.succeeded().stdout;
    let dir = Path::new(prefix.trim_end().split(':').next().unwrap());
    for program in PROGRAMS {
        assert_eq!(fs::read_to_string(dir.join(program)).unwrap().trim_end(), program);
    }
}

#[test]
fn a_good_archive_is_downloaded_once() {
    let machine = Machine::new();
    assert_found(machine.find_tools(&machine.good_mirror()));
    assert_found(machine.find_tools(&empty_mirror()));
}

#[test]
fn a_bad_download_is_refused_and_does_not_spoil_the_next() {
    let machine = Machine::new();
    let length = machine.archive.len();
    let half = &machine.archive[..length / 2];
    let altered = [&machine.archive[..], b"\0"].concat();
    for (url, cause) in [
        (mirror("200 OK", altered.len(), &altered), "SHA-512 digest"),
        (mirror("200 OK", half.len(), half), "SHA-512 digest"),
        (mirror("200 OK", length, half), "could not download"),
        (empty_mirror(), "could not download"),
    ] {
        machine.find_tools(&url).failed_with(&[cause, "KUBEBUILDER_ASSETS"]);
        assert_eq!(machine.kept(), 0);
    }
    assert_found(machine.find_tools(&machine.good_mirror()));
}

#[test]
fn the_published_digests_are_the_default() {
    let machine = Machine::new();
    let mut command = machine.command(&machine.good_mirror());
    run(command.env_remove("NODEGATE_ENVTEST_DIGESTS"), "").failed_with(&["SHA-512 digest"]);
}

#[test]
fn simultaneous_runs_keep_one_copy() {
    let machine = Machine::new();
    let url = machine.good_mirror();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_found(machine.find_tools(&url)));
        }
    });
    assert_eq!(machine.kept(), 2);
}

#[test]
fn a_failing_conda_falls_back_to_the_archive() {
    let machine = Machine::new();
    // Given conda's arguments, `uname` fails.
    symlink(machine.path("path/uname"), machine.path("path/conda")).unwrap();
    let output = machine.find_tools(&machine.good_mirror());
    assert!(output.stderr.contains("conda could not install"), "{output}");
    assert_found(output);
}

#[test]
fn programs_at_hand_are_used() {
    let machine = Machine::new();
    let assets = machine.path("controller-tools/envtest");
    let path = std::env::join_paths([&machine.path("path"), &assets]).unwrap();
    assert_found(run(machine.command(&empty_mirror()).env("KUBEBUILDER_ASSETS", &assets), ""));
    assert_found(run(machine.command(&empty_mirror()).env("PATH", path), ""));
    assert_eq!(machine.kept(), 0);
}

#[test]
fn incomplete_assets_are_an_error() {
    let machine = Machine::new();
    let mut command = machine.command(&machine.good_mirror());
    run(command.env("KUBEBUILDER_ASSETS", machine.path("path")), "").failed_with(&["lacks one of"]);
}
