//! The OperatingSystemProfile from which operating-system-manager makes a machine's user data.

use serde_json::Value;

use super::cloud::CURRENT_SYSTEMS;
use super::setting::member;
use crate::adapters::Cursor;
use crate::model::Text;
use crate::policy::{Findings, Json, Lookup, Reading, Resource, View, rules};

rules! {
    /// operating-system-manager makes no configuration from a profile for another system, provider
    /// or provisioning tool, so the machines never boot.
    PROFILE = deny "machine-deployment-profile";
}

/// The annotation that names the profile.
pub(super) const ANNOTATION: &str = "k8c.io/operating-system-profile";

pub(super) struct SystemProfile {
    system: String,
    provisioning_tool: String,
    /// `None` for a stock profile, whose providers depend on the release.
    providers: Option<Vec<String>>,
}

impl View for SystemProfile {
    const RESOURCE: Resource = Resource::new(
        "operatingsystemmanager.k8c.io",
        "v1alpha1",
        "OperatingSystemProfile",
        "operatingsystemprofiles",
    );
    const READING: Reading = Reading::InFiles;

    fn read(profile: &Value) -> Self {
        let providers = profile.list("spec.supportedCloudProviders").iter();
        Self {
            system: profile.text("spec.osName").to_owned(),
            provisioning_tool: profile.text("spec.provisioningUtility").to_owned(),
            providers: Some(providers.map(|it| it.text("name").to_owned()).collect()),
        }
    }
}

impl SystemProfile {
    /// A profile that comes with operating-system-manager, such as `osp-flatcar-cloud-init`.
    fn stock(name: &str) -> Option<Self> {
        let rest = name.strip_prefix("osp-")?;
        let (system, tool) = match rest.strip_suffix("-cloud-init") {
            Some(system) => (system, "cloud-init"),
            None => (rest, "ignition"),
        };
        CURRENT_SYSTEMS.contains(&system).then(|| Self {
            system: system.to_owned(),
            provisioning_tool: tool.to_owned(),
            providers: None,
        })
    }

    fn lacks_provider(&self, provider: &str) -> bool {
        self.providers.as_ref().is_some_and(|known| !known.iter().any(|it| it == provider))
    }
}

/// What a deployment asks of its profile.
pub(super) struct ProfileUse {
    namespace: Text,
    name: Text,
    system: Text,
    provider: Text,
    provisioning_tool: Text,
}

impl ProfileUse {
    pub(super) fn read(object: &Cursor<'_>) -> Self {
        let value = object.at("spec.template.spec.providerSpec.value");
        Self {
            namespace: object.at("metadata.namespace").text(),
            name: object.at("metadata.annotations").labels().entry(ANNOTATION),
            system: member(&value, "operatingSystem").text(),
            provider: member(&value, "cloudProvider").text(),
            provisioning_tool: member(&value, "operatingSystemSpec")
                .at("provisioningUtility")
                .text(),
        }
    }

    pub(super) fn check(&self, lookup: Lookup<'_>, findings: &mut Findings) {
        let name = self.name.as_str();
        if let Some(given) = lookup.get::<SystemProfile>(self.namespace.as_str(), name).found() {
            self.check_fit(&given.view, findings);
        } else if let Some(stock) = SystemProfile::stock(name) {
            self.check_fit(&stock, findings);
        } else if CURRENT_SYSTEMS.contains(&name) {
            let message = "names a system, but the names of the stock profiles start with osp-";
            findings.invalid(&PROFILE, &self.name, message).doubtful();
        }
    }

    fn check_fit(&self, profile: &SystemProfile, findings: &mut Findings) {
        let system = self.system.as_str();
        let tools_differ = self.provisioning_tool.is_set()
            && !profile.provisioning_tool.is_empty()
            && self.provisioning_tool.as_str() != profile.provisioning_tool;
        if CURRENT_SYSTEMS.contains(&system) && profile.system != system {
            let message = format!("names a profile for another system than {system}");
            findings.invalid(&PROFILE, &self.name, message);
        } else if system == "flatcar" && tools_differ {
            let message = "must be the provisioning tool that the profile is made for";
            findings.invalid(&PROFILE, &self.provisioning_tool, message);
        } else if profile.lacks_provider(self.provider.as_str()) {
            let message = "names a profile that does not support this provider";
            findings.invalid(&PROFILE, &self.name, message);
        }
    }
}
