//! The settings of `hetzner`.

use super::{CONFLICT, NETWORK, Setting, ZONE, settings};
use crate::policy::{FieldPath, Findings, Path};

settings!(Hetzner {
    assigns_ipv4: "assignPublicIPv4",
    assigns_ipv6: "assignPublicIPv6",
    datacenter: "datacenter",
    firewalls: "firewalls",
    location: "location",
    networks: "networks",
});

impl Hetzner {
    pub(super) fn check(&self, findings: &mut Findings) {
        if self.location.is_set() && self.datacenter.is_set() {
            findings.invalid(&CONFLICT, &self.datacenter, "may not be set beside location");
        }
        if self.location.text().contains("-dc") {
            let message = "should be a location such as fsn1, not a datacenter";
            findings.invalid(&ZONE, &self.location, message).doubtful();
        }
        let is_private = self.assigns_ipv4.is_false() && self.assigns_ipv6.is_false();
        if is_private && !self.networks.is_set() {
            let message = "must be set for a server without a public address";
            findings.required(&NETWORK, &self.networks, message);
        }
        check_names(&self.networks, findings);
        check_names(&self.firewalls, findings);
    }
}

fn check_names(list: &Setting, findings: &mut Findings) {
    for (item, name) in Path::root("").items(list.items()) {
        if name.is_null() || name == "" {
            let field = FieldPath::from(list).join(&item.into());
            findings.required(&NETWORK, field, "must be a name or an id");
        }
    }
}
