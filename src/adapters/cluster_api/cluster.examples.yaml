# Shown by `nodegate rules NAME`, and run by the tests. See "Adding a rule" in docs/architecture.md.
base:
  apiVersion: cluster.x-k8s.io/v1beta1
  kind: Cluster
  metadata: {name: edge, namespace: lab}
  spec:
    clusterNetwork:
      pods: {cidrBlocks: [10.244.0.0/16]}
      services: {cidrBlocks: [10.96.0.0/16]}
    controlPlaneRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlane, name: edge}
    infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3Cluster, name: edge}

rules:
  cluster-range:
    field: spec.clusterNetwork.pods.cidrBlocks[0]
    bad: {spec.clusterNetwork.pods.cidrBlocks: [10.244.0.0]}
    good: {spec.clusterNetwork.pods.cidrBlocks: [10.244.0.0/16, "2001:db8::/56"]}
  cluster-range-overlap:
    field: spec.clusterNetwork.services.cidrBlocks[0]
    bad: {spec.clusterNetwork.services.cidrBlocks: [10.244.8.0/24]}
  cluster-range-small:
    field: spec.clusterNetwork.pods.cidrBlocks[0]
    with:
      - {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlane, metadata: {name: edge, namespace: lab},
         spec: {version: v1.33.4, kubeadmConfigSpec: {}, machineTemplate: {infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3MachineTemplate, name: nodes}}}}
      - {apiVersion: cluster.x-k8s.io/v1beta1, kind: MachineDeployment, metadata: {name: pool-a, namespace: lab},
         spec: {clusterName: edge, replicas: 2, selector: {}, template: {metadata: {labels: {pool: a}}, spec: {clusterName: edge, version: v1.33.4, bootstrap: {dataSecretName: boot}, infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3MachineTemplate, name: nodes}}}}}
    bad: {spec.clusterNetwork.pods.cidrBlocks: [10.244.0.0/23]}
  topology:
    field: spec.topology.workers.machineDeployments[0].class
    during: check
    with:
      - {apiVersion: cluster.x-k8s.io/v1beta1, kind: ClusterClass, metadata: {name: metal, namespace: lab},
         spec: {workers: {machineDeployments: [class: worker]}}}
    bad: {spec.topology: {class: metal, version: v1.33.4, workers: {machineDeployments: [{class: wroker, name: a}]}}}
    good: {spec.topology: {class: metal, version: v1.33.4, workers: {machineDeployments: [{class: worker, name: a}]}}}
  topology-patch:
    field: spec.topology.variables
    during: check
    with:
      - {apiVersion: cluster.x-k8s.io/v1beta1, kind: ClusterClass, metadata: {name: metal, namespace: lab},
         spec: {controlPlane: {ref: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlaneTemplate, name: metal}},
                variables: [{name: format, required: false, schema: {openAPIV3Schema: {type: string}}}],
                patches: [{name: a, definitions: [{selector: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlaneTemplate, matchResources: {controlPlane: true}}, jsonPatches: [{op: add, path: /spec/template/spec/kubeadmConfigSpec/format, valueFrom: {variable: format}}]}]}]}}
    bad: {spec.topology: {class: metal, version: v1.33.4}}
    good: {spec.topology: {class: metal, version: v1.33.4, variables: [{name: format, value: ignition}]}}
  topology-variable:
    field: spec.topology.variables[0].value
    during: check
    with:
      - {apiVersion: cluster.x-k8s.io/v1beta1, kind: ClusterClass, metadata: {name: metal, namespace: lab},
         spec: {variables: [{name: port, required: true, schema: {openAPIV3Schema: {type: integer}}}]}}
    bad: {spec.topology: {class: metal, version: v1.33.4, variables: [{name: port, value: "6443"}]}}
    good: {spec.topology: {class: metal, version: v1.33.4, variables: [{name: port, value: 6443}]}}
  cluster-part-removed:
    field: spec.topology
    during: check
    old: {spec.topology: {class: metal, version: v1.33.4}}
    bad: {}
    good: {spec.topology: {class: metal, version: v1.33.5}}
