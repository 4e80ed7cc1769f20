# What each switch under `kinds` and `controllers` in values.yaml stands for.
#
# kinds.KEY          KEY in lower case is its name in `serve --kinds`
#   resource         selects its webhooks in webhooks.yaml and, if it is ours, its CRD in crds.yaml
#   sensitive        its objects can hold passwords, so viewers may not read them
#   checksAccess     its review checks the author's access, so its controller may not run without it
#   rules            what its admission rules read: get, and list and watch too for a cached view
# controllers.KEY    KEY in lower case is its name in `serve --controllers`
#   kinds            the kinds that it reconciles, whose rules and CRDs it gets as well
#   rules            what else it reads and writes

kinds:
  azureConfig:
    resource: azureconfigs.provider.giantswarm.io
    rules:
      - {apiGroups: [release.giantswarm.io], resources: [releases], verbs: [get, list, watch]}

  azureMachinePool:
    resource: azuremachinepools.infrastructure.cluster.x-k8s.io
    rules:
      - {apiGroups: [release.giantswarm.io], resources: [releases], verbs: [get, list, watch]}
      - {apiGroups: [cluster.x-k8s.io], resources: [clusters], verbs: [get, list, watch]}

  azureMachineTemplate:
    resource: azuremachinetemplates.infrastructure.cluster.x-k8s.io
    rules: []

  clusterDeployment:
    resource: clusterdeployments.hive.openshift.io
    rules:
      - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
      - {apiGroups: [""], resources: [secrets], verbs: [get]}

  hibernationRequest:
    resource: hibernationrequests.nodegate.io
    checksAccess: true
    rules:
      - {apiGroups: [nodegate.io], resources: [hibernationrequests], verbs: [get, list, watch]}
      - {apiGroups: [metal3.io], resources: [baremetalhosts], verbs: [get, list, watch]}
      - {apiGroups: [tinkerbell.org], resources: [hardware], verbs: [get, list, watch]}
      - {apiGroups: [hive.openshift.io], resources: [clusterdeployments], verbs: [get]}
      - {apiGroups: [cluster.x-k8s.io], resources: [machines], verbs: [list, watch]}
      - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
      - {apiGroups: [""], resources: [secrets], verbs: [get]}
      - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}

  machineController:
    resource: machinecontrollers.nodegate.io
    checksAccess: true
    rules:
      - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}

  machineDeployment:
    resource: machinedeployments.cluster.k8s.io
    rules: []

  machinePool:
    resource: machinepools.cluster.x-k8s.io
    rules:
      - {apiGroups: [release.giantswarm.io], resources: [releases], verbs: [get, list, watch]}
      - {apiGroups: [cluster.x-k8s.io], resources: [clusters], verbs: [get, list, watch]}
      - {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [azuremachinepools], verbs: [get, list, watch]}

  metal3MachineTemplate:
    resource: metal3machinetemplates.infrastructure.cluster.x-k8s.io
    rules:
      - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
      - {apiGroups: [metal3.io], resources: [baremetalhosts], verbs: [get, list, watch]}

  nodeConfig:
    resource: nodeconfigs.bootstrap.tmax.io
    checksAccess: true
    sensitive: true
    rules:
      - {apiGroups: [bootstrap.tmax.io], resources: [nodeconfigs], verbs: [get, list, watch]}
      - {apiGroups: [""], resources: [namespaces], resourceNames: [kube-system], verbs: [get, list, watch]}
      - {apiGroups: [tinkerbell.org], resources: [hardware], verbs: [get, list, watch]}
      - {apiGroups: [bmc.tinkerbell.org], resources: [machines], verbs: [get, list, watch]}
      - {apiGroups: [metal3.io], resources: [baremetalhosts], verbs: [get, list, watch]}
      - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}

  tinkerbellMachineTemplate:
    resource: tinkerbellmachinetemplates.infrastructure.cluster.x-k8s.io
    rules:
      - {apiGroups: [tinkerbell.org], resources: [hardware], verbs: [get, list, watch]}
      - {apiGroups: [cluster.x-k8s.io], resources: [machinedeployments], verbs: [list, watch]}
      - {apiGroups: [controlplane.cluster.x-k8s.io], resources: [kubeadmcontrolplanes], verbs: [list, watch]}
      - {apiGroups: [cluster.x-k8s.io], resources: [clusters], verbs: [get]}
      - {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [tinkerbellclusters], verbs: [get]}

controllers:
  azureConfig:
    kinds: [azureConfig]
    rules:
      - {apiGroups: [provider.giantswarm.io], resources: [azureconfigs], verbs: [get, list, watch]}
      - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, patch, delete]}

  azureMachinePool:
    kinds: [azureMachinePool]
    rules:
      - {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [azuremachinepools], verbs: [get, list, watch]}
      - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, patch, delete]}

  clusterDeployment:
    kinds: [clusterDeployment]
    rules:
      - {apiGroups: [hive.openshift.io], resources: [clusterdeployments], verbs: [get, list, watch, patch]}
      - {apiGroups: [hive.openshift.io], resources: [clusterdeployments/status], verbs: [patch]}
      - {apiGroups: [hiveinternal.openshift.io], resources: [clustersyncs], verbs: [get]}
      - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch]}

  hibernationRequest:
    kinds: [hibernationRequest]
    rules:
      - {apiGroups: [nodegate.io], resources: [hibernationrequests/status], verbs: [patch]}
      - {apiGroups: [metal3.io], resources: [baremetalhosts], verbs: [patch]}
      - {apiGroups: [tinkerbell.org], resources: [hardware], verbs: [patch]}
      - {apiGroups: [bmc.tinkerbell.org], resources: [machines], verbs: [get, list, watch]}
      - {apiGroups: [bmc.tinkerbell.org], resources: [jobs], verbs: [get, list, watch, create, delete]}
      - {apiGroups: [hive.openshift.io], resources: [clusterdeployments], verbs: [get, list, watch, patch]}
      - {apiGroups: [cluster.x-k8s.io], resources: [clusters, machines], verbs: [get, list, patch]}
      - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch]}

  machineController:
    kinds: [machineController]
    # Objects are created by server-side apply, so even create is limited to their names. Delete
    # is for adopting them after a restore, where OwnerReferencesPermissionEnforcement is on.
    rules:
      - {apiGroups: [nodegate.io], resources: [machinecontrollers], verbs: [get, list, watch, patch]}
      - {apiGroups: [nodegate.io], resources: [machinecontrollers/status], verbs: [patch]}
      - {apiGroups: [""], resources: [secrets, configmaps], verbs: [get, list, watch]}
      - {apiGroups: [""], resources: [services, serviceaccounts], verbs: [list, watch]}
      - {apiGroups: [apps], resources: [deployments], verbs: [list, watch]}
      - {apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], verbs: [list, watch]}
      - apiGroups: [""]
        resources: [secrets]
        resourceNames: [machinecontroller-webhook-ca, machinecontroller-webhook-serving-cert]
        verbs: [create, patch, delete]
      - apiGroups: [""]
        resources: [serviceaccounts]
        resourceNames: [kubermatic-machine-controller, kubermatic-machine-controller-webhook]
        verbs: [get, create, patch, delete]
      - apiGroups: [""]
        resources: [services]
        resourceNames: [machine-controller-webhook]
        verbs: [get, create, patch, delete]
      - apiGroups: [apps]
        resources: [deployments]
        resourceNames: [machine-controller, machine-controller-webhook]
        verbs: [get, create, patch, delete]
      - apiGroups: [rbac.authorization.k8s.io]
        resources: [roles, rolebindings]
        resourceNames: ["kubermatic:machine-controller-webhook"]
        verbs: [get, create, patch, delete]
      # Only who holds a Role's permissions may create or bind it.
      - {apiGroups: [operatingsystemmanager.k8c.io], resources: [operatingsystemprofiles], verbs: [get, list]}

  nodeConfig:
    kinds: [nodeConfig]
    # Where OwnerReferencesPermissionEnforcement is on, as in OpenShift, changing an object's
    # owners takes delete on it.
    rules:
      - {apiGroups: [bootstrap.tmax.io], resources: [nodeconfigs], verbs: [patch, delete]}
      - {apiGroups: [bootstrap.tmax.io], resources: [nodeconfigs/status], verbs: [patch]}
      - {apiGroups: [""], resources: [namespaces], resourceNames: [kube-system], verbs: [patch]}
      - {apiGroups: [metal3.io], resources: [baremetalhosts], verbs: [create, patch, delete]}
      - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch, create, patch, delete]}

  tinkerbellMachineTemplate:
    kinds: [tinkerbellMachineTemplate]
    rules:
      - {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [tinkerbellmachinetemplates], verbs: [get, list, watch, patch]}
