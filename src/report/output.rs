//! Writing to standard output.

use std::io::{ErrorKind, Write};

use serde_json::Value;

/// Prints `text`. A reader that has seen enough, such as `head`, is no error.
pub(crate) fn print(text: &str) -> anyhow::Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Prints objects as a stream of YAML documents.
pub(crate) fn print_documents(objects: &[Value]) -> anyhow::Result<()> {
    for object in objects {
        print(&format!("---\n{}", yaml_writer::to_string(object)?))?;
    }
    Ok(())
}
