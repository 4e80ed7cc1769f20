//! The CRDs in the input, and the choice of the one by which an object is judged.

use std::collections::HashMap;

use serde_json::Value;

use super::served::ServedVersion;
use super::source::{Given, Source, Standing};
use super::{SCHEMA, version};
use crate::engine::{Change, ratchet};
use crate::policy::{Findings, Json, Path};

/// One CRD. The input may have several for a kind.
struct Crd {
    plural: String,
    versions: HashMap<String, ServedVersion>,
    file: String,
    given: Given,
}

/// By `Kind.group`.
pub(super) struct Schemas(HashMap<String, Vec<Crd>>);

impl Schemas {
    pub(super) fn new(sources: &[Source]) -> Self {
        let mut by_kind = HashMap::<_, Vec<_>>::new();
        for Source { object: crd, file, given } in sources {
            let versions = crd.list("spec.versions");
            let has_schema = versions.iter().any(|it| it.at("schema").is_object());
            if crd.text("apiVersion") != "apiextensions.k8s.io/v1" || !has_schema {
                continue;
            }
            let served = versions.iter().filter(|it| it.flag("served"));
            let kind = format!("{}.{}", crd.text("spec.names.kind"), crd.text("spec.group"));
            by_kind.entry(kind).or_default().push(Crd {
                plural: crd.text("spec.names.plural").to_owned(),
                versions: served
                    .map(|it| (it.text("name").to_owned(), ServedVersion::new(it)))
                    .collect(),
                file: file.clone(),
                given: *given,
            });
        }
        Self(by_kind)
    }

    fn of(&self, object: &Value) -> &[Crd] {
        let kind = format!("{}.{}", object.text("kind"), object.group());
        self.0.get(&kind).map_or(&[], Vec::as_slice)
    }

    pub(super) fn plural(&self, object: &Value) -> Option<&str> {
        self.of(object).first().map(|crd| crd.plural.as_str())
    }

    /// Judges the object in `file` by the CRD that its cluster is most likely to have. Returns the
    /// object with that CRD's defaults.
    pub(super) fn check(
        &self,
        change: Change<'_>,
        file: &str,
        findings: &mut Findings,
    ) -> Option<Value> {
        let standing = |it: &Crd| Standing::of(it.given, &it.file, file);
        let serves = |it: &Crd| it.versions.contains_key(version(change.new));
        let crd = self.of(change.new).iter().max_by_key(|it| (standing(it), serves(it)))?;
        let is_certain = standing(crd) != Standing::InAnotherFolder;
        let advice =
            if is_certain { "" } else { "; if the cluster has that one, name it with --crds" };
        let mut found = Findings::default();
        let stored = crd.check(change, &mut found);
        for mut finding in found.into_vec() {
            finding.certain_if(is_certain).hint(format!("the CRD is in {}{advice}", crd.file));
            findings.push(finding);
        }
        stored
    }
}

impl Crd {
    fn check(&self, change: Change<'_>, findings: &mut Findings) -> Option<Value> {
        let Some(served) = self.versions.get(version(change.new)) else {
            let message = "is not a version that the CRD serves";
            findings.not_supported(&SCHEMA, Path::root("apiVersion"), message);
            return None;
        };
        let new = served.stored(change.new);
        let old = change.old.filter(|old| version(old) == version(change.new));
        let old = old.map(|old| served.stored(old));
        let mut found = served.judge(&new, old.as_ref()).into_vec();
        if let Some(old) = &old {
            ratchet::forgive(&mut found, &new, &served.judge(old, Some(old)).into_vec(), old);
        }
        found.into_iter().for_each(|finding| findings.push(finding));
        Some(new)
    }
}
