//! The settings of `kubevirt`.

use super::{FORMAT, NETWORK, Setting, member};
use crate::adapters::Cursor;
use crate::model::Text;
use crate::policy::Findings;
use crate::syntax::quantity;

pub(super) struct KubeVirt {
    memory: Setting,
    disk_size: Setting,
    dns_policy: Text,
    nameservers: Setting,
}

impl KubeVirt {
    pub(super) fn read(spec: &Cursor<'_>) -> Self {
        let machine = member(spec, "virtualMachine");
        Self {
            memory: Setting::read(&machine.at("template.memory")),
            disk_size: Setting::read(&machine.at("template.primaryDisk.size")),
            dns_policy: machine.at("dnsPolicy").text(),
            nameservers: Setting::read(&machine.at("dnsConfig.nameservers")),
        }
    }

    pub(super) fn check(&self, findings: &mut Findings) {
        check_size(&self.memory, findings);
        check_size(&self.disk_size, findings);
        if self.dns_policy.as_str() == "None" && !self.nameservers.is_set() {
            findings.required(&NETWORK, &self.nameservers, "must be set when dnsPolicy is None");
        }
    }
}

/// A size without a unit counts bytes, so a small one was meant to have a unit.
fn check_size(size: &Setting, findings: &mut Findings) {
    const FEWEST_BYTES: f64 = 1e6;
    let text = size.value().as_str().unwrap_or_default();
    let is_literal = size.value().is_number() || text.starts_with(|c: char| c.is_ascii_digit());
    let bytes = size.value().as_f64().or(quantity::parse(text));
    if is_literal && bytes.is_none_or(|bytes| bytes < FEWEST_BYTES) {
        findings.invalid(&FORMAT, size, "must be a quantity with a unit, such as 4Gi");
    }
}
