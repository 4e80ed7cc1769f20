# Shown by `nodegate rules NAME`, and run by the tests. See "Adding a rule" in docs/architecture.md.
base:
  apiVersion: cluster.k8s.io/v1alpha1
  kind: MachineDeployment
  metadata: {name: workers, namespace: lab}
  spec:
    selector: {matchLabels: {pool: workers}}
    template:
      metadata: {labels: {pool: workers}}
      spec:
        versions: {kubelet: 1.33.2}
        providerSpec:
          value: {cloudProvider: hetzner, operatingSystem: ubuntu}

rules:
  machine-deployment-selector:
    field: spec.template.metadata.labels
    bad: {spec.template.metadata.labels: {pool: storage}}
  machine-deployment-replicas:
    field: spec.replicas
    bad: {spec.replicas: -1}
    good: {spec.replicas: 0}
  machine-deployment-strategy:
    field: spec.strategy.type
    bad: {spec.strategy.type: Recreate}
    good: {spec.strategy.type: RollingUpdate}
  machine-deployment-rolling-update:
    field: spec.strategy.rollingUpdate.maxSurge
    bad: {spec.strategy.rollingUpdate: {maxSurge: 0}}
    good: {spec.strategy.rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}
  machine-deployment-provider-spec:
    field: spec.template.spec.providerSpec.value[serverType]
    bad: {spec.template.spec.providerSpec.value: {serverType: cx33}}
    good: {spec.template.spec.providerSpec.value: {cloudProviderSpec: {serverType: cx33}}}
  machine-deployment-provider:
    field: spec.template.spec.providerSpec.value[cloudProvider]
    bad: {spec.template.spec.providerSpec.value.cloudProvider: AWS}
    good: {spec.template.spec.providerSpec.value.cloudProvider: aws}
  machine-deployment-os:
    field: spec.template.spec.providerSpec.value[operatingSystem]
    bad: {spec.template.spec.providerSpec.value.operatingSystem: null}
  machine-deployment-kubelet:
    field: spec.template.spec.versions.kubelet
    bad: {spec.template.spec.versions.kubelet: null}
  machine-deployment-ssh-key:
    field: spec.template.spec.providerSpec.value[sshPublicKeys][0]
    bad: {spec.template.spec.providerSpec.value.sshPublicKeys: [~/.ssh/id_ed25519.pub]}
    good: {spec.template.spec.providerSpec.value.sshPublicKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f]}
  machine-deployment-config-source:
    field: spec.template.spec.configSource
    bad: {spec.template.spec.configSource: {configMap: {name: kubelet, namespace: kube-system}}}
  machine-deployment-cloud-required:
    field: spec.template.spec.providerSpec.value.cloudProviderSpec.serverType
    bad:
      spec.template.spec.providerSpec.value.cloudProviderSpec: {location: fsn1}
    good:
      spec.template.spec.providerSpec.value.cloudProviderSpec: {location: fsn1, serverType: cx33}
  machine-deployment-cloud-unknown-key:
    field: spec.template.spec.providerSpec.value.cloudProviderSpec.locaton
    bad:
      spec.template.spec.providerSpec.value.cloudProviderSpec: {serverType: cx33, locaton: fsn1}
    good:
      spec.template.spec.providerSpec.value.cloudProviderSpec: {serverType: cx33, location: fsn1}
  machine-deployment-cloud-format:
    field: spec.template.spec.providerSpec.value.cloudProviderSpec.diskSize
    bad:
      spec.template.spec.providerSpec.value.cloudProvider: gce
      spec.template.spec.providerSpec.value.cloudProviderSpec: {zone: europe-west3-a, machineType: e2-medium, diskSize: 50Gi}
    good:
      spec.template.spec.providerSpec.value.cloudProvider: gce
      spec.template.spec.providerSpec.value.cloudProviderSpec: {zone: europe-west3-a, machineType: e2-medium, diskSize: 50}
  machine-deployment-cloud-conflict:
    field: spec.template.spec.providerSpec.value.cloudProviderSpec.datacenter
    bad:
      spec.template.spec.providerSpec.value.cloudProviderSpec: {serverType: cx33, location: fsn1, datacenter: fsn1-dc14}
    good:
      spec.template.spec.providerSpec.value.cloudProviderSpec: {serverType: cx33, location: fsn1}
  machine-deployment-cloud-image:
    field: spec.template.spec.providerSpec.value.operatingSystem
    bad:
      spec.template.spec.providerSpec.value.operatingSystem: rhel
      spec.template.spec.providerSpec.value.cloudProviderSpec: {serverType: cx33}
    good:
      spec.template.spec.providerSpec.value.cloudProviderSpec: {serverType: cx33}
  machine-deployment-cloud-disk:
    field: spec.template.spec.providerSpec.value.cloudProviderSpec.diskSize
    bad:
      spec.template.spec.providerSpec.value.cloudProvider: gce
      spec.template.spec.providerSpec.value.cloudProviderSpec: {zone: europe-west3-a, machineType: e2-medium, diskSize: 5}
    good:
      spec.template.spec.providerSpec.value.cloudProvider: gce
      spec.template.spec.providerSpec.value.cloudProviderSpec: {zone: europe-west3-a, machineType: e2-medium, diskSize: 50}
  machine-deployment-cloud-memory:
    field: spec.template.spec.providerSpec.value.cloudProviderSpec.memoryMB
    bad:
      spec.template.spec.providerSpec.value.cloudProvider: vsphere
      spec.template.spec.providerSpec.value.cloudProviderSpec: {templateVMName: ubuntu, folder: lab, datastore: ssd, memoryMB: 4095}
    good:
      spec.template.spec.providerSpec.value.cloudProvider: vsphere
      spec.template.spec.providerSpec.value.cloudProviderSpec: {templateVMName: ubuntu, folder: lab, datastore: ssd, memoryMB: 4096}
  machine-deployment-cloud-zone:
    field: spec.template.spec.providerSpec.value.cloudProviderSpec.zone
    bad:
      spec.template.spec.providerSpec.value.cloudProvider: gce
      spec.template.spec.providerSpec.value.cloudProviderSpec: {zone: europe-west3, machineType: e2-medium}
    good:
      spec.template.spec.providerSpec.value.cloudProvider: gce
      spec.template.spec.providerSpec.value.cloudProviderSpec: {zone: europe-west3-a, machineType: e2-medium}
  machine-deployment-cloud-network:
    field: spec.template.spec.providerSpec.value.cloudProviderSpec.networks
    bad:
      spec.template.spec.providerSpec.value.cloudProviderSpec: {serverType: cx33, assignPublicIPv4: false, assignPublicIPv6: false}
    good:
      spec.template.spec.providerSpec.value.cloudProviderSpec: {serverType: cx33, assignPublicIPv4: false, assignPublicIPv6: false, networks: [lab]}
  machine-deployment-cloud-name:
    field: spec.template.spec.providerSpec.value.cloudProviderSpec.labels
    bad:
      spec.template.spec.providerSpec.value.cloudProvider: gce
      spec.template.spec.providerSpec.value.cloudProviderSpec: {zone: europe-west3-a, machineType: e2-medium, labels: {Team: a}}
    good:
      spec.template.spec.providerSpec.value.cloudProvider: gce
      spec.template.spec.providerSpec.value.cloudProviderSpec: {zone: europe-west3-a, machineType: e2-medium, labels: {team: a}}
  machine-deployment-profile:
    field: metadata.annotations[k8c.io/operating-system-profile]
    bad: {metadata.annotations: {k8c.io/operating-system-profile: osp-flatcar}}
    good: {metadata.annotations: {k8c.io/operating-system-profile: osp-ubuntu}}
  machine-deployment-kubelet-setting:
    field: metadata.annotations[v1.kubelet-config.machine-controller.kubermatic.io/MaxPods]
    bad: {metadata.annotations: {v1.kubelet-config.machine-controller.kubermatic.io/MaxPods: many}}
    good: {metadata.annotations: {v1.kubelet-config.machine-controller.kubermatic.io/MaxPods: "200"}}
  machine-deployment-node-label:
    field: spec.template.spec.metadata.labels[rack]
    bad: {spec.template.spec.metadata.labels: {rack: row 7}}
    good: {spec.template.spec.metadata.labels: {rack: row-7}}
  machine-deployment-node-network:
    field: spec.template.spec.providerSpec.value.network.cidr
    bad: {spec.template.spec.providerSpec.value.network: {cidr: 192.0.2.10}}
    good: {spec.template.spec.providerSpec.value.network: {cidr: 192.0.2.10/24}}
  machine-deployment-node-taint:
    field: spec.template.spec.taints[0].effect
    bad: {spec.template.spec.taints: [{key: gpu, effect: noSchedule}]}
    good: {spec.template.spec.taints: [{key: gpu, effect: NoSchedule}]}
  machine-deployment-ignored:
    field: spec.template.metadata.annotations[k8c.io/operating-system-profile]
    bad: {spec.template.metadata.annotations: {k8c.io/operating-system-profile: osp-ubuntu}}
    good: {metadata.annotations: {k8c.io/operating-system-profile: osp-ubuntu}}
