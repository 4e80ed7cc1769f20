//! Names and labels that Cluster API puts on Machines.

use crate::checks::selector::SELECTOR_LABEL;
use crate::model::{At, Text};
use crate::policy::selector::Labels;
use crate::policy::{Findings, rules};
use crate::syntax::labels;
use crate::syntax::placeholder::has_placeholder;

rules! {
    /// Cluster API puts this name into a label, and refuses it if no label can have such a value.
    NAME = deny "cluster-api-name";
}

pub(super) fn check_name(name: &Text, findings: &mut Findings) {
    if !labels::is_value(name.as_str()) {
        let message = "must be a label value: at most 63 letters, digits, '-', '_' and '.'";
        findings.invalid(&NAME, name, message);
    }
}

pub(super) fn check(given: &At<Labels>, findings: &mut Findings) {
    // Certain: cluster-api `api/core/v1beta2/common_types.go` refuses such a label in `Validate`.
    for (key, value) in given.entries().iter().filter(|(key, _)| !has_placeholder(key)) {
        if !(labels::is_key(key) && labels::is_value(value)) {
            let message = "must be a label, whose name and value each have at most 63 letters, \
                           digits, '-', '_' and '.'";
            findings.invalid(&SELECTOR_LABEL, &given.entry(key), message);
        }
    }
}
