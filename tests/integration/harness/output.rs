//! What a finished command said, with assertions on it.

use std::fmt;
use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

/// For a Go program that ends at once. Collecting its garbage would be a quarter of its work.
pub(crate) const SHORT_LIVED: [(&str, &str); 2] = [("GOGC", "off"), ("GOMEMLIMIT", "512MiB")];

/// Runs a command to its end, with `input` as its standard input.
pub(crate) fn run(command: &mut Command, input: &str) -> Output {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("running {command:?}: {error}"));
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        // A command may end without reading its input; its status tells the rest.
        scope.spawn(move || stdin.write_all(input.as_bytes()).ok());
        child.wait_with_output().unwrap()
    });
    Output {
        command: format!("{:?} {:?}", command.get_program(), Vec::from_iter(command.get_args())),
        code: output.status.code(),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}

/// A finished command.
#[derive(Debug)]
pub(crate) struct Output {
    command: String,
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Output {
    pub(crate) fn is_success(&self) -> bool {
        self.code == Some(0)
    }

    /// For [`eventually`](super::eventually): a failed command is the `Err`.
    pub(crate) fn into_result(self) -> Result<Self, Self> {
        if self.is_success() { Ok(self) } else { Err(self) }
    }

    #[track_caller]
    pub(crate) fn succeeded(self) -> Self {
        assert!(self.is_success(), "expected success: {self}");
        self
    }

    /// Asserts failure, with each of `texts` on standard error.
    #[track_caller]
    pub(crate) fn failed_with(self, texts: &[&str]) -> Self {
        assert!(!texts.is_empty(), "name the failure, or any error would pass");
        assert!(!self.is_success(), "expected failure: {self}");
        for text in texts {
            assert!(self.stderr.contains(text), "expected {text:?} on stderr: {self}");
        }
        self
    }

    #[track_caller]
    pub(crate) fn admitted(self) -> Self {
        self.succeeded()
    }

    /// Asserts a denial that holds each of `texts`. An unreachable webhook is no denial.
    #[track_caller]
    pub(crate) fn denied_with(self, texts: &[&str]) -> Self {
        assert!(!self.stderr.contains("failed calling webhook"), "expected a verdict: {self}");
        self.failed_with(texts)
    }

    /// Asserts that each of `texts` is in one of the warnings.
    #[track_caller]
    pub(crate) fn warned_with(self, texts: &[&str]) -> Self {
        for text in texts {
            let found = self.warnings().iter().any(|warning| warning.contains(text));
            assert!(found, "expected a warning with {text:?}: {self}");
        }
        self
    }

    #[track_caller]
    pub(crate) fn without_warnings(self) -> Self {
        assert!(self.warnings().is_empty(), "expected no warning: {self}");
        self
    }

    pub(crate) fn warnings(&self) -> Vec<&str> {
        self.stderr.lines().filter_map(|line| line.strip_prefix("Warning: ")).collect()
    }

    /// Standard output as JSON.
    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("expected JSON ({error}): {self}"),
        }
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { command, code, stdout, stderr } = self;
        write!(f, "{command} exited with {code:?}\nstdout:\n{stdout}\nstderr:\n{stderr}")
    }
}
