//! The spec of a KubeadmConfig, wherever it stands.

use crate::adapters::{Cursor, cloud_init};
use crate::model::bootstrap::kubeadm::{
    ClusterSettings, ExternalEtcd, Gate, Kubeadm, LocalEtcd, Networking, Registries, Run, Volume,
};
use crate::model::bootstrap::{
    Argument, Arguments, Bootstrap, Commands, Delivery, Disks, Filesystem, Format, Mount, Node,
    Partition, Taint, TimeSync, UserData,
};
use crate::model::{At, Block, List, Text};
use crate::syntax::jinja;

/// kubeadm has never had more than a handful of gates.
const MOST_GATES: usize = 64;
/// How the paths, sockets and commands of Windows start.
const SIGNS_OF_WINDOWS: [&str; 6] = ["npipe:", "C:/", "C:\\", "c:/", "c:\\", "powershell"];

pub(super) fn read(spec: &Cursor<'_>) -> Bootstrap {
    let cluster = spec.at("clusterConfiguration");
    let of_pod = |field| arguments(&cluster.at(field), Delivery::Unchanged);
    Bootstrap {
        location: spec.location(),
        user_data: user_data(spec),
        files: spec.at("files").list(cloud_init::file),
        users: spec.at("users").list(cloud_init::user),
        commands: Commands {
            at_boot: spec.at("bootCommands").texts(),
            before_kubernetes: spec.at("preKubeadmCommands").texts(),
            after_kubernetes: spec.at("postKubeadmCommands").texts(),
        },
        disks: disks(spec),
        time: TimeSync {
            is_enabled: spec.at("ntp.enabled").boolean(),
            servers: spec.at("ntp.servers").texts(),
        },
        node: spec.at("joinConfiguration.nodeRegistration").block(node),
        first_node: Some(spec.at("initConfiguration.nodeRegistration").block(node)),
        api_server: of_pod("apiServer.extraArgs"),
        controller_manager: of_pod("controllerManager.extraArgs"),
        scheduler: of_pod("scheduler.extraArgs"),
        etcd: of_pod("etcd.local.extraArgs"),
        kubeadm: Some(Box::new(kubeadm(spec))),
    }
}

fn user_data(spec: &Cursor<'_>) -> UserData {
    let format = spec.at("format").text();
    let is_of_windows =
        |text: &Text| SIGNS_OF_WINDOWS.iter().any(|sign| text.as_str().starts_with(sign));
    let written_last = ["ntp", "users", "diskSetup", "mounts"].map(|section| spec.at(section));
    UserData {
        format: match format.as_str() {
            "" | "cloud-config" => Format::CloudConfig,
            "ignition" => Format::Ignition,
            _ => Format::Unknown,
        },
        format_field: format.location,
        is_pasted: true,
        is_jinja_template: true,
        is_for_windows: spec.every_text().iter().any(is_of_windows),
        ignition: spec.at("ignition").block(Cursor::every_text),
        has_own_ignition_config: spec.at("ignition.containerLinuxConfig").is_written(),
        settings_with_tags: written_last.iter().flat_map(texts_with_tags).collect(),
    }
}

fn texts_with_tags(section: &Cursor<'_>) -> Vec<Text> {
    let mut texts = section.every_text();
    texts.retain(|text| jinja::has_tag(text.as_str()));
    texts.shrink_to_fit();
    texts
}

fn disks(spec: &Cursor<'_>) -> Disks {
    let partitions = spec.at("diskSetup.partitions");
    Disks {
        partitions: partitions.list(|it| Partition { fills_disk: it.at("layout").boolean() }),
        filesystems: spec.at("diskSetup.filesystems").list(|filesystem| Filesystem {
            device: filesystem.at("device").text(),
            sort: filesystem.at("filesystem").text(),
            label: filesystem.at("label").text(),
            overwrites: filesystem.at("overwrite").boolean(),
        }),
        // A mount is a list of fstab's columns, of which the third is the sort of filesystem.
        mounts: spec.at("mounts").list(|columns| Mount {
            source: columns.item(0).text(),
            point: columns.item(1).text(),
            options: columns.item(3).text(),
        }),
    }
}

fn node(registration: &Cursor<'_>) -> Node {
    Node {
        name: registration.at("name").text(),
        runtime_socket: registration.at("criSocket").text(),
        taints: registration.at("taints").list(|taint| Taint {
            key: taint.at("key").text(),
            value: taint.at("value").text(),
            effect: taint.at("effect").text(),
        }),
        kubelet: arguments(&registration.at("kubeletExtraArgs"), Delivery::ThroughSystemd),
    }
}

/// Reads the map of v1beta1, or the list of names and values of v1beta2.
fn arguments(field: &Cursor<'_>, delivery: Delivery) -> Arguments {
    let in_map = field.members().map(|(name, value)| Argument {
        name: name.to_owned(),
        value: value.text(),
        delivery,
    });
    let in_list = field.items().map(|item| Argument {
        name: item.at("name").text().as_str().to_owned(),
        value: At { location: item.location(), ..item.at("value").text() },
        delivery,
    });
    Arguments { list: field.read(|_| Some(in_map.chain(in_list).take(Arguments::MOST).collect())) }
}

fn kubeadm(spec: &Cursor<'_>) -> Kubeadm {
    let init = spec.at("initConfiguration");
    let join = spec.at("joinConfiguration");
    Kubeadm {
        cluster: spec.at("clusterConfiguration").block(cluster_settings),
        init: run(&init, &init.at("localAPIEndpoint.bindPort")),
        join: run(&join, &join.at("controlPlane.localAPIEndpoint.bindPort")),
        joins_control_plane: join.at("controlPlane").read(|_| Some(())),
        discovers_by_file: join.at("discovery.file").is_written(),
    }
}

fn run(configuration: &Cursor<'_>, port: &Cursor<'_>) -> Block<Run> {
    configuration.block(|configuration| Run {
        skipped_phases: configuration.at("skipPhases").texts(),
        ignored_checks: configuration.at("nodeRegistration.ignorePreflightErrors").texts(),
        patch_folder: configuration.at("patches").block(|patches| patches.at("directory").text()),
        api_server_port: port.integer(),
        settings_with_tags: texts_with_tags(configuration),
    })
}

fn cluster_settings(cluster: &Cursor<'_>) -> ClusterSettings {
    let gate =
        |(name, value): (&str, Cursor<'_>)| Gate { name: name.into(), is_on: value.boolean() };
    let name_lists = ["apiServer.certSANs", "etcd.local.serverCertSANs", "etcd.local.peerCertSANs"]
        .map(|list| cluster.at(list));
    ClusterSettings {
        endpoint: cluster.at("controlPlaneEndpoint").text(),
        networking: cluster.if_it_has("networking").block(|networking| Networking {
            pod_ranges: networking.if_it_has("podSubnet").text(),
        }),
        gates: cluster.at("featureGates").members().take(MOST_GATES).map(gate).collect(),
        certificate_names: name_lists.iter().flat_map(Cursor::items).map(|it| it.text()).collect(),
        certificate_folder: cluster.at("certificatesDir").text(),
        registries: Registries {
            main: cluster.at("imageRepository").text(),
            dns: cluster.at("dns.imageRepository").text(),
            etcd: cluster.at("etcd.local.imageRepository").text(),
        },
        api_server_volumes: volumes(&cluster.at("apiServer")),
        controller_manager_volumes: volumes(&cluster.at("controllerManager")),
        scheduler_volumes: volumes(&cluster.at("scheduler")),
        local_etcd: cluster.at("etcd.local").block(|etcd| LocalEtcd {
            data_folder: etcd.at("dataDir").text(),
            has_settings: etcd.every_text().iter().any(Text::is_set),
        }),
        external_etcd: cluster.at("etcd.external").block(|etcd| ExternalEtcd {
            authority_file: etcd.at("caFile").text(),
            certificate_file: etcd.at("certFile").text(),
            key_file: etcd.at("keyFile").text(),
        }),
        settings_with_tags: texts_with_tags(cluster),
    }
}

fn volumes(program: &Cursor<'_>) -> List<Volume> {
    program.at("extraVolumes").list(|volume| Volume {
        name: volume.at("name").text(),
        host_path: volume.at("hostPath").text(),
        mount_path: volume.at("mountPath").text(),
    })
}
