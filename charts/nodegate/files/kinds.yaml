# Written by `make generate`. Do not edit.
---
azureConfig:
  checksAccess: false
  guards: false
  isOurs: false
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
  webhook: azureconfigs.nodegate.io
azureMachinePool:
  checksAccess: false
  guards: false
  isOurs: false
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
  webhook: azuremachinepools.nodegate.io
azureMachineTemplate:
  checksAccess: false
  guards: false
  isOurs: false
  name: azuremachinetemplate
  resource: azuremachinetemplates.infrastructure.cluster.x-k8s.io
  rules: []
  sensitive: true
  webhook: azuremachinetemplates.nodegate.io
bareMetalHost:
  checksAccess: false
  guards: true
  isOurs: false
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
    - events.k8s.io
    resources:
    - events
    verbs:
    - create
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
  webhook: baremetalhosts.nodegate.io
cluster-cluster-x-k8s-io:
  checksAccess: false
  guards: false
  isOurs: false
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
  webhook: clusters.cluster.x-k8s.io.nodegate.io
clusterClass:
  checksAccess: false
  guards: false
  isOurs: false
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
  webhook: clusterclasses.nodegate.io
clusterDeployment:
  checksAccess: false
  guards: false
  isOurs: false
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
  webhook: clusterdeployments.nodegate.io
customResourceDefinition:
  checksAccess: false
  guards: true
  isOurs: false
  name: customresourcedefinition
  resource: customresourcedefinitions.apiextensions.k8s.io
  rules:
  - apiGroups:
    - bootstrap.tmax.io
    resources:
    - nodeconfigs
    verbs:
    - get
    - list
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusters
    verbs:
    - list
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinedeployments
    verbs:
    - list
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinepools
    verbs:
    - list
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machines
    verbs:
    - list
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinesets
    verbs:
    - list
  - apiGroups:
    - controlplane.cluster.x-k8s.io
    resources:
    - "*"
    verbs:
    - list
  - apiGroups:
    - etcdcluster.cluster.x-k8s.io
    resources:
    - "*"
    verbs:
    - list
  - apiGroups:
    - events.k8s.io
    resources:
    - events
    verbs:
    - create
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - "*"
    verbs:
    - list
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
  - apiGroups:
    - vmware.infrastructure.cluster.x-k8s.io
    resources:
    - "*"
    verbs:
    - list
  sensitive: false
  webhook: customresourcedefinitions.nodegate.io
globalInClusterIPPool:
  checksAccess: false
  guards: false
  isOurs: false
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
  webhook: globalinclusterippools.nodegate.io
hardware:
  checksAccess: false
  guards: true
  isOurs: false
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
    - events.k8s.io
    resources:
    - events
    verbs:
    - create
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
  webhook: hardware.nodegate.io
hibernationRequest:
  checksAccess: true
  guards: false
  isOurs: true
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
  webhook: hibernationrequests.nodegate.io
iPPool-ipam-metal3-io:
  checksAccess: false
  guards: false
  isOurs: false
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
  webhook: ippools.ipam.metal3.io.nodegate.io
inClusterIPPool:
  checksAccess: false
  guards: false
  isOurs: false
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
  webhook: inclusterippools.nodegate.io
kubeadmConfig:
  checksAccess: false
  guards: false
  isOurs: false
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
  webhook: kubeadmconfigs.nodegate.io
kubeadmConfigTemplate:
  checksAccess: false
  guards: false
  isOurs: false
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
  webhook: kubeadmconfigtemplates.nodegate.io
kubeadmControlPlane:
  checksAccess: false
  guards: false
  isOurs: false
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
  webhook: kubeadmcontrolplanes.nodegate.io
kubeadmControlPlaneTemplate:
  checksAccess: false
  guards: false
  isOurs: false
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
  webhook: kubeadmcontrolplanetemplates.nodegate.io
machine:
  checksAccess: false
  guards: true
  isOurs: false
  name: machine
  resource: machines.cluster.x-k8s.io
  rules:
  - apiGroups:
    - ""
    resources:
    - namespaces
    verbs:
    - get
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
    - cluster.x-k8s.io
    resources:
    - machines
    verbs:
    - list
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinesets
    verbs:
    - list
  - apiGroups:
    - controlplane.cluster.x-k8s.io
    resources:
    - "*"
    verbs:
    - list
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
    - etcdcluster.cluster.x-k8s.io
    resources:
    - "*"
    verbs:
    - list
  - apiGroups:
    - events.k8s.io
    resources:
    - events
    verbs:
    - create
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - "*"
    verbs:
    - list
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
    - vmware.infrastructure.cluster.x-k8s.io
    resources:
    - "*"
    verbs:
    - list
  sensitive: false
  webhook: machines.nodegate.io
machine-bmc-tinkerbell-org:
  checksAccess: false
  guards: false
  isOurs: false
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
  webhook: machines.bmc.tinkerbell.org.nodegate.io
machineController:
  checksAccess: true
  guards: false
  isOurs: true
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
  webhook: machinecontrollers.nodegate.io
machineDeployment:
  checksAccess: false
  guards: false
  isOurs: false
  name: machinedeployment
  resource: machinedeployments.cluster.k8s.io
  rules: []
  sensitive: true
  webhook: machinedeployments.nodegate.io
machineDeployment-cluster-x-k8s-io:
  checksAccess: false
  guards: false
  isOurs: false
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
  webhook: machinedeployments.cluster.x-k8s.io.nodegate.io
machineHealthCheck:
  checksAccess: false
  guards: false
  isOurs: false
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
  webhook: machinehealthchecks.nodegate.io
machinePool:
  checksAccess: false
  guards: false
  isOurs: false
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
  webhook: machinepools.nodegate.io
machineSet-cluster-x-k8s-io:
  checksAccess: false
  guards: false
  isOurs: false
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
  webhook: machinesets.cluster.x-k8s.io.nodegate.io
metal3Cluster:
  checksAccess: false
  guards: false
  isOurs: false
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
  webhook: metal3clusters.nodegate.io
metal3DataTemplate:
  checksAccess: false
  guards: false
  isOurs: false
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
  webhook: metal3datatemplates.nodegate.io
metal3MachineTemplate:
  checksAccess: true
  guards: false
  isOurs: false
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
  webhook: metal3machinetemplates.nodegate.io
namespace:
  checksAccess: false
  guards: true
  isOurs: false
  name: namespace
  resource: namespaces
  rules:
  - apiGroups:
    - bootstrap.tmax.io
    resources:
    - nodeconfigs
    verbs:
    - list
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - clusters
    verbs:
    - list
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinedeployments
    verbs:
    - list
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinepools
    verbs:
    - list
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machines
    verbs:
    - list
  - apiGroups:
    - cluster.x-k8s.io
    resources:
    - machinesets
    verbs:
    - list
  - apiGroups:
    - controlplane.cluster.x-k8s.io
    resources:
    - "*"
    verbs:
    - list
  - apiGroups:
    - etcdcluster.cluster.x-k8s.io
    resources:
    - "*"
    verbs:
    - list
  - apiGroups:
    - events.k8s.io
    resources:
    - events
    verbs:
    - create
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    resources:
    - "*"
    verbs:
    - list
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
  - apiGroups:
    - vmware.infrastructure.cluster.x-k8s.io
    resources:
    - "*"
    verbs:
    - list
  sensitive: false
  webhook: namespaces.nodegate.io
nodeConfig:
  checksAccess: true
  guards: true
  isOurs: true
  name: nodeconfig
  resource: nodeconfigs.bootstrap.tmax.io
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
    - events.k8s.io
    resources:
    - events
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
  - apiGroups:
    - tinkerbell.org
    resources:
    - hardware
    verbs:
    - get
    - list
    - watch
  sensitive: true
  webhook: nodeconfigs.nodegate.io
template-tinkerbell-org:
  checksAccess: false
  guards: false
  isOurs: false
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
  webhook: templates.tinkerbell.org.nodegate.io
tinkerbellMachineTemplate:
  checksAccess: false
  guards: false
  isOurs: false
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
  webhook: tinkerbellmachinetemplates.nodegate.io
workflow-tinkerbell-org:
  checksAccess: false
  guards: true
  isOurs: false
  name: workflow.tinkerbell.org
  resource: workflows.tinkerbell.org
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
    - events.k8s.io
    resources:
    - events
    verbs:
    - create
  - apiGroups:
    - tinkerbell.org
    resources:
    - hardware
    verbs:
    - get
    - list
    - patch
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
  webhook: workflows.tinkerbell.org.nodegate.io
