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
bareMetalHost:
  checksAccess: false
  name: baremetalhost
  resource: baremetalhosts.metal3.io
  rules:
  - apiGroups:
    - ""
    resources:
    - namespaces
    verbs:
    - get
  - apiGroups:
    - ""
    resourceNames:
    - kube-system
    resources:
    - namespaces
    verbs:
    - get
    - list
    - patch
    - watch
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
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3machines
    verbs:
    - get
  - apiGroups:
    - machine.openshift.io
    resources:
    - machines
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
    - tinkerbell.org
    resources:
    - hardware
    verbs:
    - get
    - list
    - watch
  sensitive: false
cluster-cluster-x-k8s-io:
  checksAccess: false
  name: cluster.cluster.x-k8s.io
  resource: clusters.cluster.x-k8s.io
  rules:
  - apiGroups:
    - bootstrap.cluster.x-k8s.io
    resources:
    - kubeadmconfigtemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusterclasses
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinedeployments
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinehealthchecks
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinepools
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
    - controlplane.cluster.x-k8s.io
    resources:
    - kubeadmcontrolplanetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3datatemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3machinetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - tinkerbellmachinetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ipam.cluster.x-k8s.io
    resources:
    - inclusterippools
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ipam.metal3.io
    resources:
    - ippools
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
clusterClass:
  checksAccess: false
  name: clusterclass
  resource: clusterclasses.cluster.x-k8s.io
  rules:
  - apiGroups:
    - bootstrap.cluster.x-k8s.io
    resources:
    - kubeadmconfigtemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusterclasses
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinedeployments
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinehealthchecks
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinepools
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
    - controlplane.cluster.x-k8s.io
    resources:
    - kubeadmcontrolplanetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3datatemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3machinetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - tinkerbellmachinetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ipam.cluster.x-k8s.io
    resources:
    - inclusterippools
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ipam.metal3.io
    resources:
    - ippools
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
customResourceDefinition:
  checksAccess: false
  name: customresourcedefinition
  resource: customresourcedefinitions.apiextensions.k8s.io
  rules:
  - apiGroups:
    - metal3.io
    resources:
    - baremetalhosts
    verbs:
    - get
    - list
    - watch
  sensitive: false
globalInClusterIPPool:
  checksAccess: false
  name: globalinclusterippool
  resource: globalinclusterippools.ipam.cluster.x-k8s.io
  rules:
  - apiGroups:
    - bootstrap.cluster.x-k8s.io
    resources:
    - kubeadmconfigtemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusterclasses
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinedeployments
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinehealthchecks
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinepools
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
    - controlplane.cluster.x-k8s.io
    resources:
    - kubeadmcontrolplanetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3datatemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3machinetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - tinkerbellmachinetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ipam.cluster.x-k8s.io
    resources:
    - inclusterippools
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ipam.metal3.io
    resources:
    - ippools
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
  sensitive: false
hardware:
  checksAccess: false
  name: hardware
  resource: hardware.tinkerbell.org
  rules:
  - apiGroups:
    - ""
    resources:
    - namespaces
    verbs:
    - get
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
    - infrastructure.cluster.x-k8s.io
    resources:
    - tinkerbellmachines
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
    - tinkerbell.org
    resources:
    - hardware
    verbs:
    - get
    - list
    - watch
  sensitive: true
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
iPPool-ipam-metal3-io:
  checksAccess: false
  name: ippool.ipam.metal3.io
  resource: ippools.ipam.metal3.io
  rules:
  - apiGroups:
    - bootstrap.cluster.x-k8s.io
    resources:
    - kubeadmconfigtemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusterclasses
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinedeployments
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinehealthchecks
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinepools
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
    - controlplane.cluster.x-k8s.io
    resources:
    - kubeadmcontrolplanetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3datatemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3machinetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - tinkerbellmachinetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ipam.cluster.x-k8s.io
    resources:
    - inclusterippools
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ipam.metal3.io
    resources:
    - ippools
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
  sensitive: false
inClusterIPPool:
  checksAccess: false
  name: inclusterippool
  resource: inclusterippools.ipam.cluster.x-k8s.io
  rules:
  - apiGroups:
    - bootstrap.cluster.x-k8s.io
    resources:
    - kubeadmconfigtemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusterclasses
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinedeployments
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinehealthchecks
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinepools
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
    - controlplane.cluster.x-k8s.io
    resources:
    - kubeadmcontrolplanetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3datatemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3machinetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - tinkerbellmachinetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ipam.cluster.x-k8s.io
    resources:
    - inclusterippools
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ipam.metal3.io
    resources:
    - ippools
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
  sensitive: false
kubeadmConfig:
  checksAccess: false
  name: kubeadmconfig
  resource: kubeadmconfigs.bootstrap.cluster.x-k8s.io
  rules:
  - apiGroups:
    - bootstrap.cluster.x-k8s.io
    resources:
    - kubeadmconfigtemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusterclasses
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinedeployments
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinehealthchecks
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinepools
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
    - controlplane.cluster.x-k8s.io
    resources:
    - kubeadmcontrolplanetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3datatemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3machinetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - tinkerbellmachinetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ipam.cluster.x-k8s.io
    resources:
    - inclusterippools
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ipam.metal3.io
    resources:
    - ippools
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
kubeadmConfigTemplate:
  checksAccess: false
  name: kubeadmconfigtemplate
  resource: kubeadmconfigtemplates.bootstrap.cluster.x-k8s.io
  rules:
  - apiGroups:
    - bootstrap.cluster.x-k8s.io
    resources:
    - kubeadmconfigtemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusterclasses
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinedeployments
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinehealthchecks
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinepools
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
    - controlplane.cluster.x-k8s.io
    resources:
    - kubeadmcontrolplanetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3datatemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3machinetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - tinkerbellmachinetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ipam.cluster.x-k8s.io
    resources:
    - inclusterippools
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ipam.metal3.io
    resources:
    - ippools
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
kubeadmControlPlane:
  checksAccess: false
  name: kubeadmcontrolplane
  resource: kubeadmcontrolplanes.controlplane.cluster.x-k8s.io
  rules:
  - apiGroups:
    - bootstrap.cluster.x-k8s.io
    resources:
    - kubeadmconfigtemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusterclasses
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinedeployments
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinehealthchecks
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinepools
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
    - controlplane.cluster.x-k8s.io
    resources:
    - kubeadmcontrolplanetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3datatemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3machinetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - tinkerbellmachinetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ipam.cluster.x-k8s.io
    resources:
    - inclusterippools
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ipam.metal3.io
    resources:
    - ippools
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
kubeadmControlPlaneTemplate:
  checksAccess: false
  name: kubeadmcontrolplanetemplate
  resource: kubeadmcontrolplanetemplates.controlplane.cluster.x-k8s.io
  rules:
  - apiGroups:
    - bootstrap.cluster.x-k8s.io
    resources:
    - kubeadmconfigtemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusterclasses
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinedeployments
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinehealthchecks
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinepools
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
    - controlplane.cluster.x-k8s.io
    resources:
    - kubeadmcontrolplanetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3datatemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3machinetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - tinkerbellmachinetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ipam.cluster.x-k8s.io
    resources:
    - inclusterippools
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ipam.metal3.io
    resources:
    - ippools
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
machine-bmc-tinkerbell-org:
  checksAccess: false
  name: machine.bmc.tinkerbell.org
  resource: machines.bmc.tinkerbell.org
  rules:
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
machineDeployment-cluster-x-k8s-io:
  checksAccess: false
  name: machinedeployment.cluster.x-k8s.io
  resource: machinedeployments.cluster.x-k8s.io
  rules:
  - apiGroups:
    - bootstrap.cluster.x-k8s.io
    resources:
    - kubeadmconfigtemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusterclasses
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinedeployments
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinehealthchecks
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinepools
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
    - controlplane.cluster.x-k8s.io
    resources:
    - kubeadmcontrolplanetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3datatemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3machinetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - tinkerbellmachinetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ipam.cluster.x-k8s.io
    resources:
    - inclusterippools
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ipam.metal3.io
    resources:
    - ippools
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
  sensitive: false
machineHealthCheck:
  checksAccess: false
  name: machinehealthcheck
  resource: machinehealthchecks.cluster.x-k8s.io
  rules:
  - apiGroups:
    - bootstrap.cluster.x-k8s.io
    resources:
    - kubeadmconfigtemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusterclasses
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinedeployments
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinehealthchecks
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinepools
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
    - controlplane.cluster.x-k8s.io
    resources:
    - kubeadmcontrolplanetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3datatemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3machinetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - tinkerbellmachinetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ipam.cluster.x-k8s.io
    resources:
    - inclusterippools
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ipam.metal3.io
    resources:
    - ippools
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
  sensitive: false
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
machineSet-cluster-x-k8s-io:
  checksAccess: false
  name: machineset.cluster.x-k8s.io
  resource: machinesets.cluster.x-k8s.io
  rules:
  - apiGroups:
    - bootstrap.cluster.x-k8s.io
    resources:
    - kubeadmconfigtemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusterclasses
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinedeployments
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinehealthchecks
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinepools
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
    - controlplane.cluster.x-k8s.io
    resources:
    - kubeadmcontrolplanetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3datatemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3machinetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - tinkerbellmachinetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ipam.cluster.x-k8s.io
    resources:
    - inclusterippools
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ipam.metal3.io
    resources:
    - ippools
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
  sensitive: false
metal3Cluster:
  checksAccess: false
  name: metal3cluster
  resource: metal3clusters.infrastructure.cluster.x-k8s.io
  rules:
  - apiGroups:
    - bootstrap.cluster.x-k8s.io
    resources:
    - kubeadmconfigtemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusterclasses
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinedeployments
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinehealthchecks
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinepools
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
    - controlplane.cluster.x-k8s.io
    resources:
    - kubeadmcontrolplanetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3datatemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3machinetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - tinkerbellmachinetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ipam.cluster.x-k8s.io
    resources:
    - inclusterippools
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ipam.metal3.io
    resources:
    - ippools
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
  sensitive: false
metal3DataTemplate:
  checksAccess: false
  name: metal3datatemplate
  resource: metal3datatemplates.infrastructure.cluster.x-k8s.io
  rules:
  - apiGroups:
    - bootstrap.cluster.x-k8s.io
    resources:
    - kubeadmconfigtemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusterclasses
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinedeployments
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinehealthchecks
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinepools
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
    - controlplane.cluster.x-k8s.io
    resources:
    - kubeadmcontrolplanetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3datatemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3machinetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - tinkerbellmachinetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ipam.cluster.x-k8s.io
    resources:
    - inclusterippools
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ipam.metal3.io
    resources:
    - ippools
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
    - bootstrap.cluster.x-k8s.io
    resources:
    - kubeadmconfigtemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusterclasses
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinedeployments
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinehealthchecks
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinepools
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
    - controlplane.cluster.x-k8s.io
    resources:
    - kubeadmcontrolplanetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3clusters
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3datatemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - metal3machinetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - tinkerbellmachinetemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ipam.cluster.x-k8s.io
    resources:
    - inclusterippools
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ipam.metal3.io
    resources:
    - ippools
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
  sensitive: false
namespace:
  checksAccess: false
  name: namespace
  resource: namespaces
  rules:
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
template-tinkerbell-org:
  checksAccess: false
  name: template.tinkerbell.org
  resource: templates.tinkerbell.org
  rules:
  - apiGroups:
    - tinkerbell.org
    resources:
    - hardware
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - tinkerbell.org
    resources:
    - workflows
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
workflow-tinkerbell-org:
  checksAccess: false
  name: workflow.tinkerbell.org
  resource: workflows.tinkerbell.org
  rules:
  - apiGroups:
    - tinkerbell.org
    resources:
    - hardware
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - tinkerbell.org
    resources:
    - templates
    verbs:
    - get
  - apiGroups:
    - tinkerbell.org
    resources:
    - workflows
    verbs:
    - get
    - list
    - watch
  sensitive: false
