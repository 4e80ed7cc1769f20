//! What follows from an object, for `nodegate render`.

use serde_json::Value;

pub(crate) struct RenderOptions {
    /// Unless this is set, the kind masks what is secret. The caller masks credentials in URLs.
    pub show_secrets: bool,
    /// The version of Kubernetes on the machines that are to be made from a template.
    pub kubernetes_version: Option<String>,
}

#[derive(Default)]
pub(crate) struct Rendering {
    /// Text for people, such as a table.
    pub sections: Vec<Section>,
    /// The objects that would be derived.
    pub objects: Vec<Value>,
}

pub(crate) struct Section {
    pub title: String,
    pub text: String,
}
