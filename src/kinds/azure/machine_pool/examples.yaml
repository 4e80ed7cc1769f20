# Shown by `nodegate rules NAME`, and run by the tests. See "Adding a rule" in docs/architecture.md.
base:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: AzureMachinePool
  metadata:
    name: np001
    namespace: lab
    labels:
      azure-operator.giantswarm.io/version: 7.0.0
      giantswarm.io/cluster: c7x2k
      giantswarm.io/organization: acme
  spec:
    location: westeurope
    identity: None
    orchestrationMode: Uniform
    strategy:
      type: RollingUpdate
      rollingUpdate: {deletePolicy: Oldest, maxSurge: 1, maxUnavailable: 0}
    template:
      vmSize: Standard_D4s_v3
      osDisk: {osType: Linux, cachingType: None}

rules:
  azure-pool-reference-missing:
    field: metadata.labels[giantswarm.io/cluster]
    with:
      - apiVersion: cluster.x-k8s.io/v1beta2
        kind: Cluster
        metadata:
          name: m4q9z
          namespace: lab
          labels: {giantswarm.io/cluster: m4q9z, giantswarm.io/organization: acme}
    bad: {metadata.labels: {giantswarm.io/cluster: m4q9s}}
    good: {metadata.labels: {giantswarm.io/cluster: m4q9z}}
  azure-pool-location:
    field: spec.location
    config: {azure: {location: westeurope}}
    bad: {spec.location: eastus}
    good: {spec.location: null}
  azure-pool-os-disk:
    field: spec.template.osDisk.managedDisk.storageAccountType
    bad: {spec.template.osDisk.managedDisk.storageAccountType: StandardSSD_LRS}
    good: {spec.template.osDisk.managedDisk.storageAccountType: Premium_LRS}
  azure-pool-data-disks:
    field: spec.template.dataDisks
    bad: {spec.template.dataDisks: [{nameSuffix: docker, diskSizeGB: 500, lun: 21}]}
  azure-pool-ssh-key:
    field: spec.template.sshPublicKey
    bad: {spec.template.sshPublicKey: c3NoLXJzYQ==}
  azure-pool-termination-notice:
    field: spec.template.terminateNotificationTimeout
    bad: {spec.template.terminateNotificationTimeout: 300}
    good: {spec.template.terminateNotificationTimeout: 5}
  azure-pool-rolling-update:
    field: spec.strategy.rollingUpdate.maxSurge
    bad: {spec.strategy.rollingUpdate: {maxSurge: 0}}
    good: {spec.strategy.rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}
  azure-pool-role-assignment:
    field: spec.roleAssignmentName
    bad: {spec.roleAssignmentName: 30a757d8-fcf0-4c8b-acf0-9253a7e093ea}
    good: {spec: {identity: SystemAssigned, roleAssignmentName: 30a757d8-fcf0-4c8b-acf0-9253a7e093ea}}
