//! Variables in an object that has been built.
//!
//! Flux writes the object as YAML, fills that text and reads it again (`SubstituteVariables` in
//! fluxcd/pkg `kustomize/kustomize_varsub.go`). So the quotes of the manifest are lost, and those
//! that go-yaml chooses decide what a value becomes. No value has a line break, so the same can be
//! done for one string at a time.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Filler, Lookup, is_sealed, opts_out};
use crate::syntax::document;

const NOT_YAML: &str = "it is no longer valid YAML once its variables are filled in";

/// The variables of a Flux Kustomization.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Substitution {
    pub variables: BTreeMap<String, String>,
    /// Whether all of them are in view. If so, any other has its default or is empty. If not, it
    /// stays a placeholder.
    pub is_complete: bool,
    /// Where those that are not in view come from. Unless this is empty, their placeholders are
    /// sealed with it, so that they differ when they are taken from elsewhere.
    pub unseen: String,
}

impl Substitution {
    /// Fills in an object that has been built, as Flux does.
    pub(crate) fn apply(&self, mut object: Value) -> Result<Value, String> {
        if !opts_out(&object) {
            let lookup = |name: &str| self.lookup(name);
            Filler { lookup: &lookup, work: 0 }.fill_value(&mut object, Place::Member)?;
        }
        Ok(object)
    }

    fn lookup(&self, name: &str) -> Lookup<'_> {
        match self.variables.get(name) {
            Some(value) => Lookup::Value(value),
            // An earlier substitution has left this in the place of a value.
            None if is_sealed(name) => Lookup::Hidden(""),
            None if self.is_complete => Lookup::Value(""),
            None => Lookup::Hidden(&self.unseen),
        }
    }
}

/// Where a string stands.
#[derive(Clone, Copy)]
enum Place {
    Key,
    Member,
    Item,
}

impl Filler<'_, '_> {
    fn fill_value(&mut self, value: &mut Value, place: Place) -> Result<(), String> {
        match value {
            Value::String(text) if text.contains('$') => *value = self.fill_string(text, place)?,
            Value::Array(items) => {
                items.iter_mut().try_for_each(|item| self.fill_value(item, Place::Item))?;
            }
            Value::Object(members) => {
                members.values_mut().try_for_each(|it| self.fill_value(it, Place::Member))?;
                let keys = Vec::from_iter(members.keys().filter(|key| key.contains('$')).cloned());
                for (key, member) in
                    Vec::from_iter(keys.iter().filter_map(|it| members.remove_entry(it)))
                {
                    let key = self.fill_string(&key, Place::Key)?;
                    members.insert(key.as_str().ok_or(NOT_YAML)?.to_owned(), member);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn fill_string(&mut self, text: &str, place: Place) -> Result<Value, String> {
        let scalar = as_scalar(text);
        let written = scalar.as_deref().unwrap_or(text);
        let filled = self.fill(written).map_err(|excess| excess.to_string())?;
        if filled == written {
            Ok(text.into())
        } else if scalar.is_none() {
            Ok(filled.into())
        } else {
            Ok(place.read(&filled).ok_or(NOT_YAML)?)
        }
    }
}

impl Place {
    fn read(self, scalar: &str) -> Option<Value> {
        let line = match self {
            Self::Key => format!("{scalar}: 0\n"),
            Self::Member => format!("key: {scalar}\n"),
            Self::Item => format!("- {scalar}\n"),
        };
        let read = document::parse(&line).into_iter().next()?.ok()?.value;
        match self {
            Self::Key => read.as_object()?.keys().next().cloned().map(Value::String),
            Self::Member => read.get("key").cloned(),
            Self::Item => read.get(0).cloned(),
        }
    }
}

/// A string with a dollar sign as go-yaml v2 writes it (`yaml_emitter_analyze_scalar` and
/// `yaml_emitter_select_scalar_style`). It is `None` for a literal block, which escapes nothing.
fn as_scalar(text: &str) -> Option<String> {
    let is_printable = |c| matches!(c, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}') && c != '\u{feff}';
    let has_lines = text.contains('\n');
    let has_space_at_line_end = has_lines && (text.contains(" \n") || text.ends_with(' '));
    if has_space_at_line_end || !text.chars().all(is_printable) {
        return Some(Value::from(text).to_string());
    }
    let needs_quotes = text.starts_with(|c| " #,[]{}&*!|>'\"%@`".contains(c))
        || ["- ", "? ", "---", "..."].iter().any(|start| text.starts_with(start))
        || text.ends_with([' ', ':'])
        || text.contains(": ")
        || text.contains(" #");
    (!has_lines).then(|| {
        if needs_quotes { format!("'{}'", text.replace('\'', "''")) } else { text.to_owned() }
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::syntax::envsubst::{SWITCH, plain_name, plain_text, sealed};

    fn substitution() -> Substitution {
        let variables =
            [("N", "3"), ("ON", "yes"), ("LIST", "[a, b]"), ("QUOTED", "\"3\""), ("PAIR", "a: b")];
        let variables = variables.map(|(name, value)| (name.into(), value.into())).into();
        Substitution { variables, is_complete: true, unseen: String::new() }
    }

    /// A spec as it is built, and as Flux applies it.
    fn as_flux() -> [Value; 2] {
        let cases = [
            (json!("${N}"), json!(3)),
            (json!("${ON}"), json!(true)),
            (json!("${LIST}"), json!(["a", "b"])),
            (json!("${QUOTED}"), json!("3")),
            (json!("1.${N}0"), json!(1.3)),
            (json!("${NONE}"), json!(null)),
            (json!("${NONE:=a b}$${N} $N"), json!("a b${N} $N")),
            (json!("${NONE:=\"4\"}"), json!("4")),
            (json!("${PAIR}"), json!({"a": "b"})),
            (json!("it's: ${PAIR}"), json!("it's: a: b")),
            (json!("{${N}}"), json!("{3}")),
            (json!("a\n${QUOTED}\n"), json!("a\n\"3\"\n")),
            (json!("a\t${N}"), json!("a\t3")),
            (json!({"${N}": "x${N}"}), json!({"3": "x3"})),
        ];
        let (built, applied): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
        [built, applied].map(|items| json!({"items": items}))
    }

    #[test]
    fn a_value_is_read_as_yaml_where_flux_writes_no_quotes() {
        let [built, applied] = as_flux();
        assert_eq!(substitution().apply(built).unwrap(), applied);
        assert_eq!(substitution().apply(json!({"a": "${PAIR}"})).unwrap_err(), NOT_YAML);
    }

    #[cfg(feature = "flux-tests")]
    #[test]
    fn the_real_flux_builds_the_same() {
        let flux = std::env::var("NODEGATE_TEST_FLUX")
            .expect("install flux, and name it in NODEGATE_TEST_FLUX");
        let [built, applied] = as_flux();
        let object = |api_version: &str, kind: &str, spec: Value| {
            let metadata = json!({"name": "a", "namespace": "flux-system"});
            json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
                .to_string()
        };
        let spec = json!({"postBuild": {"substitute": substitution().variables}});
        let kustomization = object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", spec);
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        std::fs::create_dir(root.join("site")).unwrap();
        std::fs::write(root.join("site/a.yaml"), object("example.test/v1", "Thing", built))
            .unwrap();
        std::fs::write(root.join("sync.yaml"), kustomization).unwrap();
        let arguments =
            "build kustomization a --dry-run --path site --kustomization-file sync.yaml";
        let mut command = std::process::Command::new(flux);
        let output =
            command.args(arguments.split(' ')).current_dir(root).env_clear().output().unwrap();
        assert!(output.status.success(), "{output:?}");
        let printed = document::parse(&String::from_utf8_lossy(&output.stdout)).remove(0).unwrap();
        assert_eq!(printed.value["spec"], applied);
    }

    #[test]
    fn an_object_can_opt_out() {
        let object = json!({"metadata": {"labels": {SWITCH: "disabled"}}, "a": "${N}"});
        assert_eq!(substitution().apply(object.clone()).unwrap(), object);
    }

    #[test]
    fn what_is_not_in_view_stays_unknown() {
        let object = json!({"a": "${NONE:=${N}}"});
        let with = |unseen: &str| {
            let partial =
                Substitution { is_complete: false, unseen: unseen.into(), ..substitution() };
            partial.apply(object.clone()).unwrap()
        };
        assert_eq!(with(""), object);
        assert_ne!(with("one"), with("other"));
        assert_eq!(plain_text(&with("one").to_string()), object.to_string());
        assert_eq!(substitution().apply(with("one")).unwrap(), with("one"));
    }

    #[test]
    fn only_a_whole_seal_is_taken_off() {
        assert_eq!(plain_name(sealed("A", "x").trim_matches(['$', '{', '}'])), "A");
        assert_eq!(plain_name("A__SEALED_BOX"), "A__SEALED_BOX");
        assert_eq!(plain_text("${A__SEALED_BOX}"), "${A__SEALED_BOX}");
    }
}
