//! What a server has on it, and which specs make Metal3 erase that.

use serde_json::Value;

use super::Host;
use crate::policy::{Json, Path};

/// An operating system as Metal3 names it: by an image, by a custom deploy method, or by both.
#[derive(Clone, Copy)]
pub(crate) struct System<'a> {
    pub url: &'a str,
    pub method: &'a str,
}

impl System<'_> {
    pub(crate) fn is_empty(self) -> bool {
        self.url.is_empty() && self.method.is_empty()
    }

    /// Whether it has an image, and that image is not the one at `url`.
    pub(crate) fn has_other_image_than(self, url: &str) -> bool {
        !self.url.is_empty() && self.url != url
    }
}

/// What a server has on it. Metal3 compares a host's spec with this, and not with the previous spec.
#[derive(Clone, Copy)]
pub(crate) enum Installed<'a> {
    ByMetal3(System<'a>),
    Externally,
}

/// Why Metal3 erases a server that has a system on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WipeCause {
    Image,
    CustomDeploy,
    /// The host stops being external, and names no system.
    NoLongerExternal,
    /// The host stops being external, and names a system. Up to v0.10, Metal3 installs that anew.
    /// From v0.14 it takes the server to have it. The releases in between refuse the edit.
    TakenOver,
}

impl WipeCause {
    pub(crate) fn field(self) -> Path<'static> {
        Path::root(match self {
            Self::Image => "spec.image.url",
            Self::CustomDeploy => "spec.customDeploy.method",
            Self::NoLongerExternal | Self::TakenOver => "spec.externallyProvisioned",
        })
    }

    pub(crate) fn depends_on_release(self) -> bool {
        self == Self::TakenOver
    }
}

impl<'a> Installed<'a> {
    /// What a status with this provisioning state and this recorded system says.
    pub(super) fn in_state(state: &str, recorded: System<'a>) -> Option<Self> {
        match state {
            "provisioned" => Some(Self::ByMetal3(recorded)),
            "externally provisioned" => Some(Self::Externally),
            _ => None,
        }
    }

    /// Why some release of Metal3 erases the server under the spec of `host`, if one does.
    ///
    /// This follows `provisioningCancelled` and `handleExternallyProvisioned` in
    /// baremetal-operator's `host_state_machine.go`.
    pub(crate) fn wiped_by(self, host: &Host) -> Option<WipeCause> {
        let wanted = host.wanted_system();
        match self {
            Self::Externally if host.externally_provisioned => None,
            Self::Externally if wanted.is_empty() => Some(WipeCause::NoLongerExternal),
            Self::Externally => Some(WipeCause::TakenOver),
            Self::ByMetal3(system) => {
                if !system.method.is_empty() && system.method != wanted.method {
                    return Some(WipeCause::CustomDeploy);
                }
                let loses_image = wanted.is_empty() || system.has_other_image_than(wanted.url);
                loses_image.then_some(WipeCause::Image)
            }
        }
    }
}

/// The status that a new host gets from its annotation.
pub(crate) struct RestoredStatus {
    pub(super) state: String,
    url: String,
    method: String,
}

impl RestoredStatus {
    /// A status that names no state gives none, since Metal3 then starts on the server as on any other.
    pub(super) fn read(status: &Value) -> Option<Self> {
        let state = status.text("provisioning.state");
        (!state.is_empty()).then(|| Self {
            state: state.to_owned(),
            url: status.text("provisioning.image.url").to_owned(),
            method: status.text("provisioning.customDeploy.method").to_owned(),
        })
    }

    pub(crate) fn installed(&self) -> Option<Installed<'_>> {
        Installed::in_state(&self.state, System { url: &self.url, method: &self.method })
    }
}
