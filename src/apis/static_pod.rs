//! The manifest of a static pod, as a file in a machine's bootstrap holds it.

use serde_json::Value;

use crate::policy::Json;
use crate::syntax::document;

/// Its first container stands for the pod.
pub(crate) struct StaticPod {
    pub image: String,
    pub arguments: Vec<String>,
    variables: Vec<Variable>,
    /// Whether further environment variables come from a ConfigMap or a Secret.
    pub has_unseen_variables: bool,
    pub uses_host_network: bool,
    /// The paths that it mounts from the machine.
    pub host_paths: Vec<String>,
}

struct Variable {
    name: String,
    value: String,
}

impl StaticPod {
    /// It is `None` unless the text's first document is a Pod.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let pod = document::parse(text).into_iter().next()?.ok()?.value;
        let container =
            pod.list("spec.containers").first().filter(|_| pod.text("kind") == "Pod")?;
        let variable =
            |it: &Value| Variable { name: it.text("name").into(), value: it.text("value").into() };
        let argument = |it: &Value| it.as_str().unwrap_or_default().to_owned();
        Some(Self {
            image: container.text("image").into(),
            arguments: container.list("args").iter().map(argument).collect(),
            variables: container.list("env").iter().map(variable).collect(),
            has_unseen_variables: !container.at("envFrom").is_null(),
            uses_host_network: pod.flag("spec.hostNetwork"),
            host_paths: pod
                .list("spec.volumes")
                .iter()
                .map(|it| it.text("hostPath.path").into())
                .collect(),
        })
    }

    /// The value of an environment variable. It is empty if there is none.
    pub(crate) fn variable(&self, name: &str) -> &str {
        self.variables.iter().rfind(|it| it.name == name).map_or("", |it| &it.value)
    }
}
