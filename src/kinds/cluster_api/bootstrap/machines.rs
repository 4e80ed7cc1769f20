//! What is known of the machines that get a bootstrap.

use std::sync::Arc;

use crate::kinds::cluster_api::version;
use crate::model::class::{Class, Makes};
use crate::model::cluster::Cluster;
use crate::model::facts::FirstBoot;
use crate::model::group::{Group, label};
use crate::model::machine::MachineTemplate;
use crate::model::machine_data::MachineData;
use crate::model::{Id, ObjectReference, Part};
use crate::neighbours::Neighbours;

/// A template is judged for at most this many groups, classes, and clusters of each class.
const MOST_USES: usize = 8;
/// The keys of `ds.meta_data` that cloud-init has on every provider.
const COMMON_METADATA_KEYS: [&str; 4] = ["instance_id", "local_hostname", "public_keys", "dsmode"];

/// The default stands for machines of which nothing is known.
#[derive(Default)]
pub(super) struct Machines {
    /// Their minor release of Kubernetes.
    pub minor: Option<u64>,
    /// How many there may be. It is 0 if no group is in view.
    pub count: u64,
    /// Whether their group labels them as a control plane, although it may be a deployment.
    pub has_control_plane_label: bool,
    pub template: Option<Arc<Part<MachineTemplate>>>,
    pub cluster: Option<Arc<Part<Cluster>>>,
    /// The control plane that they join, if they are workers.
    pub control_plane: Option<Arc<Part<Group>>>,
    /// Whether it is known which provider makes them, even if nodegate has no facts about it.
    is_provider_named: bool,
    first_boot: Option<&'static FirstBoot>,
}

impl Machines {
    fn made_from(template: &ObjectReference) -> Self {
        Self {
            is_provider_named: !template.kind.is_empty(),
            first_boot: template.infrastructure().map(|facts| &facts.first_boot),
            ..Self::default()
        }
    }

    pub(super) fn of_group(group: &Part<Group>, neighbours: Neighbours<'_>) -> Self {
        let cluster = neighbours.cluster_of(group);
        let joined_cluster = cluster.as_ref().filter(|_| group.workers().is_some());
        Self {
            minor: version::parse(&group.version).map(|version| version.minor),
            count: group.size.most(),
            has_control_plane_label: group
                .machine_labels
                .value_of(label::IS_CONTROL_PLANE)
                .is_some(),
            template: neighbours.machine_template_of(group),
            control_plane: joined_cluster.and_then(|cluster| neighbours.control_plane_of(cluster)),
            cluster,
            ..Self::made_from(&group.machine_template)
        }
    }

    /// The machines of each group and of each class that uses `template`. It is never empty.
    pub(super) fn using(template: &Id, neighbours: Neighbours<'_>) -> Vec<Self> {
        let groups = neighbours.groups_naming(template).into_iter().take(MOST_USES);
        let mut uses = Vec::from_iter(groups.map(|group| Self::of_group(&group, neighbours)));
        for class in neighbours.naming::<Class>(template).into_iter().take(MOST_USES) {
            uses.extend(Self::of_class(&class, template, neighbours));
        }
        if uses.is_empty() { vec![Self::default()] } else { uses }
    }

    /// One entry for each release that the class's clusters run, and one for clusters still to come.
    fn of_class(class: &Part<Class>, template: &Id, neighbours: Neighbours<'_>) -> Vec<Self> {
        let own =
            class.templates.iter().find(|it| it.reference.target().as_ref() == Some(template));
        let machine_template = own
            .and_then(|own| class.templates_for(&own.slot).find(|it| it.makes == Makes::Machine));

        let clusters = neighbours.naming::<Cluster>(class.id()).into_iter().take(MOST_USES);
        let versions = clusters.filter_map(|cluster| version::parse(&cluster.topology.version));
        let mut minors = Vec::from_iter(versions.map(|version| Some(version.minor)));
        minors.dedup();
        minors.push(None);

        let of_release = |minor| Self {
            minor,
            ..machine_template.map(|it| Self::made_from(&it.reference)).unwrap_or_default()
        };
        minors.into_iter().map(of_release).collect()
    }

    /// Whether one of these operating systems is in the name of their image.
    pub(super) fn image_is_any(&self, systems: &[&str]) -> bool {
        self.template.as_ref().is_some_and(|template| template.image.is_any(systems))
    }

    /// Whether their provider has no cloud-init, and itself writes the files and runs the commands.
    pub(super) fn imitate_cloud_init(&self) -> bool {
        matches!(self.first_boot, Some(FirstBoot::Imitated))
    }

    /// Whether Jinja is certain to run over the user data. A provider without facts is assumed to
    /// leave it on, but nothing is assumed while no provider is named.
    pub(super) fn are_sure_to_run_jinja(&self) -> bool {
        match self.first_boot {
            Some(FirstBoot::Image { runs_jinja, .. }) => *runs_jinja,
            Some(FirstBoot::Imitated) => false,
            None => self.is_provider_named,
        }
    }

    /// The keys of cloud-init's `ds.meta_data` as Jinja spells them, if all of them are known.
    pub(super) fn metadata_keys(&self, neighbours: Neighbours<'_>) -> Option<Vec<String>> {
        let FirstBoot::Image { metadata_keys, template_adds_keys, .. } = self.first_boot? else {
            return None;
        };
        let fixed = (*metadata_keys)?.iter().chain(&COMMON_METADATA_KEYS);
        let mut keys = Vec::from_iter(fixed.map(|key| (*key).to_owned()));
        if *template_adds_keys {
            let template = self.template.as_ref().filter(|it| !it.has_unseen_metadata)?;
            if let Some(reference) = &template.machine_data {
                let data = neighbours.follow::<MachineData>(reference)?;
                keys.extend(data.metadata_keys.iter().map(|key| spelt_for_jinja(key)));
            }
        }
        Some(keys)
    }
}

/// cloud-init offers each key also with underscores in place of hyphens and dots.
pub(super) fn spelt_for_jinja(key: &str) -> String {
    key.replace(['-', '.'], "_")
}
