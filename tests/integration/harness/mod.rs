//! A synchronous way to drive kubectl and nodegate. Whatever goes wrong panics with the cause.
//!
//! ```ignore
//! let ns = Cluster::shared().namespace();
//! ns.create(&bad).denied_with(&["spec.bmc.address"]);
//! let stored = ns.create(&good).admitted().json();
//! let host = eventually("the host", || ns.try_get("baremetalhost/worker-1"));
//! ```

mod clouds;
mod cluster;
pub(crate) mod fake;
mod garbage;
mod http;
mod namespace;
mod nodegate;
mod output;
mod process;
mod reader;
mod wait;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

pub(crate) use clouds::cloud_port;
pub(crate) use cluster::{Cluster, real_crd};
pub(crate) use http::{Response, TlsClient};
pub(crate) use namespace::Namespace;
pub(crate) use nodegate::{HOME_NAMESPACE, Nodegate, free_port};
pub(crate) use output::{Output, SHORT_LIVED, run};
#[allow(unused_imports, reason = "for the benchmark, and for tests behind features")]
pub(crate) use process::Process;
#[allow(unused_imports, reason = "the benchmark times a client of its own")]
pub(crate) use reader::{RUNTIME, api_client};
pub(crate) use wait::{consistently, eventually};

/// The binary under test.
pub(crate) fn binary() -> Command {
    let other = std::env::var_os("NODEGATE_TEST_BINARY");
    let mut command = Command::new(other.unwrap_or(env!("CARGO_BIN_EXE_nodegate").into()));
    // No test may reach the developer's own cluster.
    command.env("KUBECONFIG", "/dev/null").env_remove("KUBERNETES_SERVICE_HOST");
    command
}

/// Runs a nodegate command that needs no cluster.
pub(crate) fn cli(args: &[&str]) -> Output {
    run(binary().args(args), "")
}

/// A path in the checkout.
pub(crate) fn project_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The documents of a YAML stream.
pub(crate) fn documents(yaml: &str) -> Vec<Value> {
    serde_saphyr::from_multiple(yaml).unwrap()
}

/// The documents of a file in `examples/`, such as `node-config/good.yaml`.
pub(crate) fn example(path: &str) -> Vec<Value> {
    documents(&std::fs::read_to_string(project_path("examples").join(path)).unwrap())
}

/// Decodes a base64 field, such as a Secret's value or a `caBundle`.
pub(crate) fn decode(field: &Value) -> String {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let text = field.as_str().unwrap_or_else(|| panic!("expected base64 text, found {field}"));
    String::from_utf8(BASE64_STANDARD.decode(text).unwrap()).unwrap()
}

/// The entry of `status.conditions` with this type.
pub(crate) fn condition<'a>(object: &'a Value, type_: &str) -> Option<&'a Value> {
    object["status"]["conditions"].as_array()?.iter().find(|condition| condition["type"] == type_)
}

/// The next day in UTC, as `allow-delete` takes it.
pub(crate) fn tomorrow() -> String {
    use jiff::ToSpan;

    let today = jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date();
    today.saturating_add(1.days()).to_string()
}
