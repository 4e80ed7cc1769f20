//! Writing to standard output.

use std::io::{ErrorKind, Write};

use anstream::adapter::strip_str;
use serde_json::Value;

/// Prints `text`. A reader that has seen enough, such as `head`, is no error.
pub(crate) fn print(text: &str) -> anyhow::Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Prints styled text, without its styles unless they are wanted.
pub(super) fn print_styled(parts: impl IntoIterator<Item = String>) -> anyhow::Result<()> {
    let is_plain = anstream::AutoStream::choice(&std::io::stdout()) == anstream::ColorChoice::Never;
    let shown = |text: String| if is_plain { strip_str(&text).to_string() } else { text };
    parts.into_iter().try_for_each(|text| print(&shown(text)))
}

/// Prints JSON as it is made, since all of it may not fit in memory.
pub(crate) fn print_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    let mut output = std::io::BufWriter::new(std::io::stdout());
    let written = serde_json::to_writer_pretty(&mut output, value).map_err(std::io::Error::from);
    match written.and_then(|()| output.write_all(b"\n")).and_then(|()| output.flush()) {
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

/// Prints an object as a YAML document with one line for its metadata, each part of its spec and
/// each network interface.
pub(crate) fn print_compact(object: &Value) -> anyhow::Result<()> {
    print(&format!("---\n{}", yaml_writer::to_string(&Compact(object))?))
}

struct Compact<'a>(&'a Value);

impl serde::Serialize for Compact<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeMap;

        const SPREAD: [&str; 5] = ["spec", "network", "ethernets", "bonds", "vlans"];
        let members = match self.0 {
            Value::Object(members) => members,
            Value::Array(items) => return serializer.collect_seq(items.iter().map(Compact)),
            // Inside braces, YAML readers disagree on these.
            Value::String(text) if text.contains([':', '?']) => {
                return yaml_writer::DoubleQuoted(text).serialize(serializer);
            }
            scalar => return scalar.serialize(serializer),
        };
        let mut members = Vec::from_iter(members);
        members.sort_by_key(|(name, _)| SPREAD.iter().position(|it| it == name));
        let mut map = serializer.serialize_map(None)?;
        for (name, value) in members {
            match value.is_object() && !SPREAD.contains(&name.as_str()) {
                true => map.serialize_entry(name, &yaml_writer::FlowMap(Compact(value)))?,
                false => map.serialize_entry(name, &Compact(value))?,
            }
        }
        map.end()
    }
}
