//! The manifests of a site. A word in capitals stands for a setting.

use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Setting {
    Site,
    Version,
    Workers,
    Image,
    /// An annotation, which changes no machine.
    Note,
}

pub(crate) type Settings = BTreeMap<Setting, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// A Cluster with three control-plane machines and a MachineDeployment.
    Stack,
    /// The same, with ten hosts for it to choose from.
    Rack,
    /// A Cluster of the class, with three control-plane machines and a pool.
    Topology,
    /// Two hosts that name their own image.
    Hosts,
}

impl Setting {
    /// Its name as a variable or a value.
    pub(crate) fn key(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub(crate) fn placeholder(self) -> String {
        self.key().to_uppercase()
    }
}

impl Shape {
    pub(crate) fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub(crate) fn template(self) -> String {
        let stack = include_str!("stack.yaml").to_owned();
        let image = "  image:
    url: https://images.example.test/IMAGE.qcow2
    checksum: https://images.example.test/SHA256SUMS
    checksumType: sha256
";
        match self {
            Self::Stack => stack,
            Self::Rack => stack + &String::from_iter((0..10).map(host)),
            Self::Topology => include_str!("topology.yaml").to_owned(),
            Self::Hosts => (0..2).map(|number| host(number) + image).collect(),
        }
    }

    pub(crate) fn filled(self, settings: &Settings) -> String {
        fill(&self.template(), settings)
    }

    /// The manifests with an expression, such as a variable, in the place of each setting.
    pub(crate) fn with_expressions(self, expression: impl Fn(Setting) -> String) -> String {
        self.filled(&defaults().into_keys().map(|it| (it, expression(it))).collect())
    }
}

pub(crate) fn defaults() -> Settings {
    let defaults = [
        (Setting::Site, "unnamed"),
        (Setting::Version, "v1.33.4"),
        (Setting::Workers, "4"),
        (Setting::Image, "noble"),
        (Setting::Note, "first"),
    ];
    defaults.map(|(setting, value)| (setting, value.to_owned())).into()
}

pub(crate) fn fill(template: &str, settings: &Settings) -> String {
    let put = |text: String, (setting, value): (&Setting, &String)| {
        text.replace(&setting.placeholder(), value)
    };
    settings.iter().fold(template.to_owned(), put)
}

pub(crate) fn class(greeting: &str) -> String {
    in_namespace("classes", &include_str!("class.yaml").replace("GREETING", greeting))
}

pub(crate) fn in_namespace(namespace: &str, manifests: &str) -> String {
    manifests.replace("\nmetadata:\n", &format!("\nmetadata:\n  namespace: {namespace}\n"))
}

/// The settings as a YAML mapping of strings.
pub(crate) fn as_strings(settings: &Settings) -> String {
    settings.iter().map(|(setting, value)| format!("{}: '{value}'\n", setting.key())).collect()
}

fn host(number: usize) -> String {
    format!(
        "---
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  name: node-{number}
  annotations:
    example.test/note: NOTE
spec:
  online: true
  bmc:
    address: ipmi://bmc-{number}.SITE.example.test
    credentialsName: login
"
    )
}
