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
  machine-deployment-cloud:
    field: spec.template.spec.providerSpec.value.cloudProviderSpec.datacenter
    bad: {spec.template.spec.providerSpec.value.cloudProviderSpec: {serverType: cx33, location: fsn1, datacenter: fsn1-dc14}}
    good: {spec.template.spec.providerSpec.value.cloudProviderSpec: {serverType: cx33, location: fsn1}}
  machine-deployment-profile:
    field: metadata.annotations[k8c.io/operating-system-profile]
    bad: {metadata.annotations: {k8c.io/operating-system-profile: osp-flatcar}}
    good: {metadata.annotations: {k8c.io/operating-system-profile: osp-ubuntu}}
  machine-deployment-node:
    field: spec.template.spec.taints[0].effect
    bad: {spec.template.spec.taints: [{key: gpu, effect: noSchedule}]}
    good: {spec.template.spec.taints: [{key: gpu, effect: NoSchedule}]}
  machine-deployment-ignored:
    field: spec.template.metadata.annotations[k8c.io/operating-system-profile]
    bad: {spec.template.metadata.annotations: {k8c.io/operating-system-profile: osp-ubuntu}}
    good: {metadata.annotations: {k8c.io/operating-system-profile: osp-ubuntu}}
