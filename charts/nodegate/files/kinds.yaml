# Written by `make generate`. Do not edit.
---
azureConfig:
  checksAccess: false
  name: azureconfig
  resource: azureconfigs.provider.giantswarm.io
  rules:
  - apiGroups:
    - release.giantswarm.io
    resources:
    - releases
    verbs:
    - get
    - list
    - watch
  sensitive: false
azureMachinePool:
  checksAccess: false
  name: azuremachinepool
  resource: azuremachinepools.infrastructure.cluster.x-k8s.io
  rules:
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - release.giantswarm.io
    resources:
    - releases
    verbs:
    - get
    - list
    - watch
  sensitive: true
azureMachineTemplate:
  checksAccess: false
  name: azuremachinetemplate
  resource: azuremachinetemplates.infrastructure.cluster.x-k8s.io
  rules: []
  sensitive: true
clusterDeployment:
  checksAccess: false
  name: clusterdeployment
  resource: clusterdeployments.hive.openshift.io
  rules:
  - apiGroups:
    - ""
    resources:
    - nodes
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ""
    resources:
    - secrets
    verbs:
    - get
  sensitive: false
hibernationRequest:
  checksAccess: true
  name: hibernationrequest
  resource: hibernationrequests.nodegate.io
  rules:
  - apiGroups:
    - ""
    resources:
    - nodes
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ""
    resources:
    - secrets
    verbs:
    - get
  - apiGroups:
    - authorization.k8s.io
    resources:
    - subjectaccessreviews
    verbs:
    - create
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machines
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - hive.openshift.io
    resources:
    - clusterdeployments
    verbs:
    - get
  - apiGroups:
    - metal3.io
    resources:
    - baremetalhosts
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - nodegate.io
    resources:
    - hibernationrequests
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - tinkerbell.org
    resources:
    - hardware
    verbs:
    - get
    - list
    - watch
  sensitive: false
machineController:
  checksAccess: true
  name: machinecontroller
  resource: machinecontrollers.nodegate.io
  rules:
  - apiGroups:
    - authorization.k8s.io
    resources:
    - subjectaccessreviews
    verbs:
    - create
  sensitive: false
machineDeployment:
  checksAccess: false
  name: machinedeployment
  resource: machinedeployments.cluster.k8s.io
  rules: []
  sensitive: true
machinePool:
  checksAccess: false
  name: machinepool
  resource: machinepools.cluster.x-k8s.io
  rules:
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - azuremachinepools
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - release.giantswarm.io
    resources:
    - releases
    verbs:
    - get
    - list
    - watch
  sensitive: false
metal3MachineTemplate:
  checksAccess: true
  name: metal3machinetemplate
  resource: metal3machinetemplates.infrastructure.cluster.x-k8s.io
  rules:
  - apiGroups:
    - authorization.k8s.io
    resources:
    - subjectaccessreviews
    verbs:
    - create
  - apiGroups:
    - metal3.io
    resources:
    - baremetalhosts
    verbs:
    - get
    - list
    - watch
  sensitive: false
nodeConfig:
  checksAccess: true
  name: nodeconfig
  resource: nodeconfigs.bootstrap.tmax.io
  rules:
  - apiGroups:
    - ""
    resourceNames:
    - kube-system
    resources:
    - namespaces
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - authorization.k8s.io
    resources:
    - subjectaccessreviews
    verbs:
    - create
  - apiGroups:
    - bmc.tinkerbell.org
    resources:
    - machines
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - bootstrap.tmax.io
    resources:
    - nodeconfigs
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - metal3.io
    resources:
    - baremetalhosts
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - tinkerbell.org
    resources:
    - hardware
    verbs:
    - get
    - list
    - watch
  sensitive: true
tinkerbellMachineTemplate:
  checksAccess: false
  name: tinkerbellmachinetemplate
  resource: tinkerbellmachinetemplates.infrastructure.cluster.x-k8s.io
  rules:
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusters
    verbs:
    - get
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinedeployments
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - controlplane.cluster.x-k8s.io
    resources:
    - kubeadmcontrolplanes
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - tinkerbellclusters
    verbs:
    - get
  - apiGroups:
    - tinkerbell.org
    resources:
    - hardware
    verbs:
    - get
    - list
    - watch
  sensitive: true
