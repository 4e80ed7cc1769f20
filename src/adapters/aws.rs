//! Cluster API's provider for AWS.

use super::common::{self, rolls_for_any_edit, rolls_for_nothing_else};
use super::{Adapter, Cursor, Provider, Reader};
use crate::apis::cluster_api::INFRASTRUCTURE;
use crate::model::cluster::InfrastructureCluster;
use crate::model::facts::{Facts, FirstBoot, Infrastructure};
use crate::model::machine::{Image, MachineTemplate};
use crate::policy::Resource;

pub(super) static PROVIDER: Provider = Provider {
    adapters: &[CLUSTER, MACHINE_TEMPLATE],
    facts: Facts::Infrastructure(Infrastructure {
        kind_stem: "AWS",
        is_physical: false,
        // Source: cluster-api-provider-aws `controllers/awsmachine_controller.go` hands on the
        // bootstrap data, or a script that fetches it, in `resolveUserData`. The keys are those of
        // EC2's metadata service, which no source lists.
        first_boot: FirstBoot::Image {
            runs_jinja: true,
            metadata_keys: None,
            template_adds_keys: false,
        },
        // Source: cluster-api-provider-aws `controllers/awsmachinetemplate_controller.go` sets the
        // capacity in `Reconcile`.
        reports_node_size: Some(true),
        // Source: cluster-api-provider-aws `api/v1beta2/awsmachine_types.go` requires
        // `instanceType` in `AWSMachineSpec`.
        works_without_spec: false,
    }),
    #[cfg(test)]
    example: include_str!("tests/aws.yaml"),
};

const CLUSTER: Adapter = Adapter {
    resource: Resource::new(INFRASTRUCTURE, "v1beta2", "AWSCluster", "awsclusters"),
    older_version: None,
    read: Reader::InfrastructureCluster(cluster),
    rolls_for: rolls_for_nothing_else,
    is_watched: false,
    judged: None,
};

const MACHINE_TEMPLATE: Adapter = Adapter {
    resource: Resource::new(INFRASTRUCTURE, "v1beta2", "AWSMachineTemplate", "awsmachinetemplates"),
    older_version: None,
    read: Reader::MachineTemplate(machine_template),
    rolls_for: rolls_for_any_edit,
    is_watched: false,
    judged: None,
};

fn cluster(object: &Cursor<'_>) -> InfrastructureCluster {
    InfrastructureCluster {
        endpoint: common::endpoint(&object.at("spec.controlPlaneEndpoint")),
        // Source: cluster-api-provider-aws `controllers/awscluster_controller.go` writes its load
        // balancer's name there in `reconcileLoadBalancer`.
        needs_endpoint: false,
        // The subnets are not the machines' alone, since the load balancer lies in them too.
        machine_ranges: Vec::new(),
        cloud_provider: None,
    }
}

fn machine_template(object: &Cursor<'_>) -> MachineTemplate {
    let machine = object.at("spec.template.spec");
    let id = machine.at("ami.id").text();
    let base_system = machine.at("imageLookupBaseOS").text();
    // Source: cluster-api-provider-aws `pkg/cloud/services/ec2/instances.go` looks an image up only
    // if no ID is given, in `CreateInstance`.
    let name = if id.is_set() { id } else { base_system };
    MachineTemplate {
        image: Image::named([name.as_str()]),
        interface_names: Vec::new(),
        servers: None,
        address_pools: Vec::new(),
        machine_data: None,
        has_unseen_metadata: false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::adapters::tests::template;

    #[test]
    fn an_id_overrides_the_system_that_is_looked_up() {
        let is_flatcar = |ami| {
            let machine = json!({"imageLookupBaseOS": "flatcar-stable", "ami": ami});
            template("v1beta2", "AWSMachineTemplate", &machine).image.is_any(&["flatcar"])
        };
        assert!(is_flatcar(json!({})));
        assert!(!is_flatcar(json!({"id": "ami-0123456789abcdef0"})));
    }
}
