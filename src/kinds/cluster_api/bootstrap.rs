//! A kubeadm configuration, judged for the machines that will run it.

pub(super) mod arguments;
mod certainty;
pub(super) mod cloud_config;
pub(super) mod components;
pub(super) mod containerd;
pub(super) mod disks;
pub(super) mod instance_data;
pub(super) mod kube_vip;
pub(super) mod kubeadm;
pub(super) mod kubelet;
mod releases;
#[cfg(test)]
mod tests;
pub(super) mod volumes;

use serde_json::Value;

use super::machines::{self, Image};
use super::review::Review;
use super::{class, outline, version};
use crate::apis::stack::{Object, Stack};
use crate::policy::{Field, Finding, Findings, Json};

/// The rules of a kind that holds a configuration, and these further ones.
macro_rules! rules_and {
    ($($further:expr),*) => {{
        use $crate::checks::first_boot;
        use $crate::kinds::cluster_api::{bootstrap as own, review};
        &[
            first_boot::RULES, first_boot::files::RULES, first_boot::users::RULES, own::arguments::RULES,
            own::cloud_config::RULES, own::components::RULES, own::containerd::RULES, own::disks::RULES,
            own::instance_data::RULES, own::kube_vip::RULES, own::kubeadm::RULES, own::kubelet::RULES,
            own::volumes::RULES, review::RULES, $($further),*
        ]
    }};
}
pub(super) use rules_and;

/// Flags and environment variables are not listed, since the engine hides them in every kind.
macro_rules! secret_fields {
    ($at:literal) => {
        &[
            concat!($at, ".files.content"),
            concat!($at, ".users.passwd"),
            concat!($at, ".users.sshAuthorizedKeys"),
            concat!($at, ".bootCommands"),
            concat!($at, ".preKubeadmCommands"),
            concat!($at, ".postKubeadmCommands"),
            concat!($at, ".ignition"),
            concat!($at, ".mounts"),
            concat!($at, ".initConfiguration.bootstrapTokens"),
            concat!($at, ".joinConfiguration.discovery"),
            // An alias can take a token to another field, where it is known by its text.
            concat!($at, ".initConfiguration.bootstrapTokens.token"),
            concat!($at, ".joinConfiguration.discovery.bootstrapToken.token"),
            concat!($at, ".joinConfiguration.discovery.tlsBootstrapToken"),
        ]
    };
}
pub(super) use secret_fields;

/// The most kinds of machine for which one template is judged.
const MOST_USES: usize = 8;

/// What is known of the machines that get a configuration.
#[derive(Default)]
pub(super) struct Machines {
    /// Of Kubernetes.
    minor: Option<u64>,
    /// The kind of their template, such as Metal3MachineTemplate.
    provider: String,
    template: Option<Object>,
    /// That of their cluster, for workers.
    control_plane: Option<Object>,
    count: u64,
    /// Whether their group labels them as a control plane, although it is a deployment.
    has_control_plane_label: bool,
}

impl Machines {
    pub(super) fn of_group(group: &Value, stack: &Stack<'_>) -> Self {
        let is_control_plane = group.text("kind").ends_with("ControlPlane");
        let cluster = stack.cluster_of(group).filter(|_| !is_control_plane);
        Self {
            minor: version::parse(machines::version_of(group)).map(|version| version.minor),
            provider: machines::template_reference(&Field::root(group.at("spec")))
                .text("kind")
                .to_owned(),
            template: machines::template_of(group, stack),
            control_plane: cluster.and_then(|cluster| stack.control_plane_of(&cluster)),
            count: machines::most(group),
            has_control_plane_label: group
                .at("spec.template")
                .label("cluster.x-k8s.io/control-plane")
                .is_some(),
        }
    }

    /// Whether their provider has no cloud-init, and itself writes the files and runs the commands.
    fn imitate_cloud_init(&self) -> bool {
        ["Docker", "Dev", "InMemory", "Byo", "Remote"]
            .iter()
            .any(|name| self.provider.starts_with(name))
    }

    /// Those of each deployment and each cluster's topology that use the reviewed template.
    pub(super) fn using(review: &Review<'_>) -> Vec<Self> {
        let (config, stack) = (review.object.value, review.stack);
        let mut found = Vec::from_iter(
            stack
                .groups_using(config)
                .iter()
                .take(MOST_USES)
                .map(|group| Self::of_group(group, stack)),
        );
        for class in stack.referring("ClusterClass", config).iter().take(MOST_USES) {
            let slots = class::slots(&Field::root(class.at("spec")), outline::is_newer(class));
            let own = slots.iter().find(|slot| {
                slot.reference.text("name") == config.name()
                    && slot.reference.text("kind") == config.text("kind")
            });
            let beside = slots.iter().rfind(|slot| own.is_some_and(|own| own.role == slot.role));
            let provider = beside.map_or("", |slot| slot.reference.text("kind"));
            let clusters = stack.referring("Cluster", class);
            let minors = clusters
                .iter()
                .take(MOST_USES)
                .map(|cluster| version::parse(machines::version_of(cluster)).map(|it| it.minor));
            found.extend(minors.chain([None]).map(|minor| Self {
                minor,
                provider: provider.to_owned(),
                ..Self::default()
            }));
        }
        if found.is_empty() { vec![Self::default()] } else { found }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    CloudConfig,
    Ignition,
    /// Windows, or a fork's own.
    Other,
}

struct Config<'a> {
    spec: &'a Field<'a>,
    machines: &'a Machines,
    format: Format,
    image: Image,
    is_control_plane: bool,
    /// Whether the control plane exists already, so that `kubeadm init` may be over for good.
    may_be_running: bool,
    /// Whether a ClusterClass may add what seems to be missing.
    is_patched: bool,
    /// Every command, and every file's path and plain content.
    written: String,
    /// Only what runs before kubeadm.
    preparation: String,
}

impl<'a> Config<'a> {
    fn new(review: &Review<'_>, spec: &'a Field<'a>, machines: &'a Machines) -> Self {
        let image = machines.template.as_deref().map(Image::of).unwrap_or_default();
        let joined = |fields: &[&'a str]| {
            Vec::from_iter(
                fields.iter().flat_map(|field| spec.get(field).texts()).map(|text| text.str()),
            )
            .join("\n")
        };
        let written = joined(&[
            "bootCommands",
            "preKubeadmCommands",
            "postKubeadmCommands",
            "files",
            "ignition",
        ]);
        let is_windows = image.is_any(&["windows"])
            || spec.texts().iter().any(|text| {
                ["npipe:", "C:/", "C:\\", "c:/", "c:\\", "powershell"]
                    .iter()
                    .any(|start| text.str().starts_with(start))
            });
        let format = match spec.text("format") {
            "" | "cloud-config" if !is_windows => Format::CloudConfig,
            "ignition" => Format::Ignition,
            _ => Format::Other,
        };
        let kind = review.object.text("kind");
        let is_patched = kind == "KubeadmControlPlaneTemplate" || review.is_patched();
        Self {
            spec,
            machines,
            format,
            image,
            is_control_plane: kind.starts_with("KubeadmControlPlane"),
            may_be_running: kind == "KubeadmControlPlane" && review.old.is_some(),
            is_patched,
            written,
            preparation: joined(&["bootCommands", "preKubeadmCommands"]),
        }
    }

    fn files(&self) -> impl Iterator<Item = Field<'a>> + use<'a> {
        self.spec.get("files").items()
    }

    /// The files whose content can be read as it stands, each with its path.
    fn plain_files(&self) -> impl Iterator<Item = (&'a str, Field<'a>)> + use<'a> {
        self.files()
            .filter(|file| !file.get("encoding").is_set())
            .map(|file| (file.text("path"), file.get("content")))
    }

    /// Whether a command, a script or a class's patch could do something that is not in view.
    fn may_prepare(&self, word: &str) -> bool {
        let runs_script = self.preparation.contains(".sh")
            || self.files().any(|file| {
                file.text("path").ends_with(".sh") && self.preparation.contains("/etc/")
            });
        self.is_patched
            || runs_script
            || self.preparation.contains(word)
            || self.spec.get("ignition").is_set()
    }
}

pub(super) fn check(
    review: &Review<'_>,
    spec: &Field<'_>,
    uses: &[Machines],
    findings: &mut Findings,
) {
    let judge = |machines| {
        let (config, mut found) = (Config::new(review, spec, machines), Findings::default());
        cloud_config::check(&config, &mut found);
        instance_data::check(&config, review.stack, &mut found);
        disks::check(&config, &mut found);
        kubeadm::check(&config, &mut found);
        kubelet::check(&config, &mut found);
        containerd::check(&config, &mut found);
        if config.is_control_plane {
            components::check(&config, review, &mut found);
            volumes::check(&config, &mut found);
            kube_vip::check(&config, review.old.is_some(), &mut found);
        }
        let mut found = certainty::soften_what_may_change(&config, review, found);
        kubeadm::check_what_cluster_api_refuses(&config, &mut found);
        found.into_vec()
    };
    // A template's machines are another object's, which may be about to change.
    let is_own = review.object.text("kind") == "KubeadmControlPlane";
    let unknown = Machines::default();
    let regardless = if is_own || review.is_settled() { None } else { Some(judge(&unknown)) };
    for mut finding in uses.iter().flat_map(judge) {
        let is_alike = |other: &Finding| other.is_error() && other.field == finding.field;
        let is_certain = regardless.as_ref().is_none_or(|found| found.iter().any(is_alike));
        finding.certain_if(is_certain);
        findings.push(finding);
    }
}

/// Whether the finding's rule tells placeholders from the rest of its field by itself.
pub(super) fn reads_placeholders(finding: &Finding) -> bool {
    let whole = [
        cloud_config::RULES,
        instance_data::RULES,
        containerd::RULES,
        kube_vip::RULES,
        volumes::RULES,
    ];
    whole.concat().contains(&&*finding.rule)
        || [
            &kubelet::LABEL,
            &arguments::FLAG,
            &arguments::GATE,
            &crate::checks::first_boot::users::USER_PASSWORD_LOCKED,
        ]
        .contains(&&*finding.rule)
}
