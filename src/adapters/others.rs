//! Providers that have facts and no adapters yet.

use super::Provider;
use crate::model::facts::{Facts, FirstBoot, Infrastructure};

pub(super) static AWS: Provider = Provider {
    adapters: &[],
    facts: Facts::Infrastructure(Infrastructure {
        kind_stem: "AWS",
        is_physical: false,
        first_boot: FirstBoot::Image {
            runs_jinja: true,
            template_adds_keys: false,
            metadata_keys: None,
        },
        reports_node_size: None,
        works_without_spec: false,
    }),
};

pub(super) static AZURE: Provider = Provider {
    adapters: &[],
    facts: Facts::Infrastructure(Infrastructure {
        kind_stem: "Azure",
        is_physical: false,
        first_boot: FirstBoot::Image {
            runs_jinja: true,
            template_adds_keys: false,
            metadata_keys: Some(&["imds", "random_seed", "azure_data"]),
        },
        reports_node_size: None,
        works_without_spec: false,
    }),
};

pub(super) static BYO: Provider = Provider {
    adapters: &[],
    facts: Facts::Infrastructure(Infrastructure {
        kind_stem: "Byo",
        is_physical: false,
        first_boot: FirstBoot::Imitated,
        reports_node_size: None,
        works_without_spec: false,
    }),
};

pub(super) static DEV: Provider = Provider {
    adapters: &[],
    facts: Facts::Infrastructure(Infrastructure {
        kind_stem: "Dev",
        is_physical: false,
        first_boot: FirstBoot::Imitated,
        reports_node_size: None,
        works_without_spec: false,
    }),
};

pub(super) static DOCKER: Provider = Provider {
    adapters: &[],
    facts: Facts::Infrastructure(Infrastructure {
        kind_stem: "Docker",
        is_physical: false,
        first_boot: FirstBoot::Imitated,
        reports_node_size: None,
        works_without_spec: true,
    }),
};

pub(super) static GCP: Provider = Provider {
    adapters: &[],
    facts: Facts::Infrastructure(Infrastructure {
        kind_stem: "GCP",
        is_physical: false,
        first_boot: FirstBoot::Image {
            runs_jinja: true,
            template_adds_keys: false,
            metadata_keys: Some(&[
                "availability_zone",
                "instance_data",
                "project_data",
                "public_keys_data",
                "user_data",
            ]),
        },
        reports_node_size: None,
        works_without_spec: false,
    }),
};

pub(super) static HCLOUD: Provider = Provider {
    adapters: &[],
    facts: Facts::Infrastructure(Infrastructure {
        kind_stem: "HCloud",
        is_physical: false,
        first_boot: FirstBoot::Image {
            runs_jinja: true,
            template_adds_keys: false,
            metadata_keys: Some(&[
                "network_config",
                "private_networks",
                "region",
                "availability_zone",
            ]),
        },
        reports_node_size: None,
        works_without_spec: false,
    }),
};

pub(super) static IN_MEMORY: Provider = Provider {
    adapters: &[],
    facts: Facts::Infrastructure(Infrastructure {
        kind_stem: "InMemory",
        is_physical: false,
        first_boot: FirstBoot::Imitated,
        reports_node_size: None,
        works_without_spec: false,
    }),
};

pub(super) static NUTANIX: Provider = Provider {
    adapters: &[],
    facts: Facts::Infrastructure(Infrastructure {
        kind_stem: "Nutanix",
        is_physical: false,
        first_boot: FirstBoot::Image {
            runs_jinja: false,
            template_adds_keys: false,
            metadata_keys: Some(&["hostname", "uuid"]),
        },
        reports_node_size: None,
        works_without_spec: false,
    }),
};

pub(super) static OPENSTACK: Provider = Provider {
    adapters: &[],
    facts: Facts::Infrastructure(Infrastructure {
        kind_stem: "OpenStack",
        is_physical: false,
        first_boot: FirstBoot::Image {
            runs_jinja: true,
            template_adds_keys: false,
            metadata_keys: Some(&[
                "uuid",
                "hostname",
                "name",
                "availability_zone",
                "project_id",
                "launch_index",
                "meta",
                "keys",
                "devices",
                "random_seed",
                "admin_pass",
                "dedicated_cpus",
            ]),
        },
        reports_node_size: None,
        works_without_spec: false,
    }),
};

pub(super) static PROXMOX: Provider = Provider {
    adapters: &[],
    facts: Facts::Infrastructure(Infrastructure {
        kind_stem: "Proxmox",
        is_physical: false,
        first_boot: FirstBoot::Image {
            runs_jinja: true,
            template_adds_keys: false,
            metadata_keys: Some(&[
                "hostname",
                "kubernetes_version",
                "provider_id",
                "proxmox_node",
                "zone",
            ]),
        },
        reports_node_size: None,
        works_without_spec: false,
    }),
};

pub(super) static REMOTE: Provider = Provider {
    adapters: &[],
    facts: Facts::Infrastructure(Infrastructure {
        kind_stem: "Remote",
        is_physical: false,
        first_boot: FirstBoot::Imitated,
        reports_node_size: None,
        works_without_spec: false,
    }),
};

pub(super) static VSPHERE: Provider = Provider {
    adapters: &[],
    facts: Facts::Infrastructure(Infrastructure {
        kind_stem: "VSphere",
        is_physical: false,
        first_boot: FirstBoot::Image {
            runs_jinja: true,
            template_adds_keys: false,
            metadata_keys: Some(&[
                "hostname",
                "network",
                "wait_on_network",
                "local_ipv4",
                "local_ipv6",
                "hostname_fqdn",
            ]),
        },
        reports_node_size: None,
        works_without_spec: false,
    }),
};
