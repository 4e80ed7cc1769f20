# Neither half of this pool has the label giantswarm.io/organization.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachinePool
metadata:
  name: np001
  labels:
    azure-operator.giantswarm.io/version: 7.0.0
    giantswarm.io/cluster: c7x2k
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
    terminateNotificationTimeout: 300 # minutes, not seconds
    dataDisks: # azure-operator mounts exactly its own two
      - {nameSuffix: scratch, diskSizeGB: 500, lun: 0}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: np001
  labels:
    azure-operator.giantswarm.io/version: 7.0.0
    giantswarm.io/cluster: c7x2k
spec:
  clusterName: c7x2k
  replicas: 3
  failureDomains: ["1", "2"]
  template:
    spec:
      clusterName: c7x2k
      bootstrap:
        dataSecretName: np001
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AzureMachinePool
        name: np001
