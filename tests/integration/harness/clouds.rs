//! Where the clouds are, as far as a nodegate under test knows: on loopback.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::{Map, json};

use super::free_port;

static PORTS: LazyLock<[(&str, u16); 4]> =
    LazyLock::new(|| ["aws", "azure", "gcp", "ibmcloud"].map(|cloud| (cloud, free_port())));

/// The port on which the one emulator or fake of `cloud` is to listen.
pub(crate) fn cloud_port(cloud: &str) -> u16 {
    PORTS.iter().find(|(name, _)| *name == cloud).unwrap().1
}

/// Writes a config file that points every cloud at its port.
pub(super) fn write_config(dir: &Path, name: u16) -> PathBuf {
    let endpoint = |(cloud, port): &(&str, u16)| {
        ((*cloud).to_owned(), json!(format!("http://127.0.0.1:{port}")))
    };
    let file = dir.join(format!("clouds-{name}.json"));
    let config = json!({"endpoints": Map::from_iter(PORTS.iter().map(endpoint))});
    std::fs::write(&file, config.to_string()).unwrap();
    file
}
