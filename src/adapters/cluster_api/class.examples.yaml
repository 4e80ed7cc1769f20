# Shown by `nodegate rules NAME`, and run by the tests. See "Adding a rule" in docs/architecture.md.
base:
  apiVersion: cluster.x-k8s.io/v1beta1
  kind: ClusterClass
  metadata: {name: metal, namespace: lab}
  spec:
    infrastructure: {ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3ClusterTemplate, name: metal}}
    controlPlane: {ref: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlaneTemplate, name: metal}}

rules:
  cluster-class:
    field: spec.patches[1].name
    bad: {spec.patches: [{name: a, external: {generateExtension: a}}, {name: a, external: {generateExtension: b}}]}
    good: {spec.patches: [{name: a, external: {generateExtension: a}}, {name: b, external: {generateExtension: b}}]}
  cluster-class-variable:
    field: spec.variables[0].schema.openAPIV3Schema.default
    bad: {spec.variables: [{name: port, required: false, schema: {openAPIV3Schema: {type: integer, default: "6443"}}}]}
    good: {spec.variables: [{name: port, required: false, schema: {openAPIV3Schema: {type: integer, default: 6443}}}]}
  class-patch:
    field: spec.patches[0].definitions[0].jsonPatches[0].valueFrom.variable
    bad: {spec.patches: [{name: a, definitions: [{selector: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlaneTemplate, matchResources: {controlPlane: true}}, jsonPatches: [{op: add, path: /spec/template/spec/kubeadmConfigSpec/format, valueFrom: {variable: format}}]}]}]}
    good: {spec.patches: [{name: a, definitions: [{selector: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlaneTemplate, matchResources: {controlPlane: true}}, jsonPatches: [{op: add, path: /spec/template/spec/kubeadmConfigSpec/format, value: ignition}]}]}]}
  class-patch-fails:
    field: spec.patches[0].definitions[0].jsonPatches[0].value
    bad: {spec.patches: [{name: a, definitions: [{selector: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlaneTemplate, matchResources: {controlPlane: true}}, jsonPatches: [{op: add, path: /spec/template/spec/kubeadmConfigSpec/verbosity, value: "5"}]}]}]}
    good: {spec.patches: [{name: a, definitions: [{selector: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlaneTemplate, matchResources: {controlPlane: true}}, jsonPatches: [{op: add, path: /spec/template/spec/kubeadmConfigSpec/verbosity, value: 5}]}]}]}
  class-patch-overwrites:
    field: spec.patches[0].definitions[0].jsonPatches[0].path
    with:
      - {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlaneTemplate, metadata: {name: metal, namespace: lab},
         spec: {template: {spec: {kubeadmConfigSpec: {preKubeadmCommands: [swapoff -a]}}}}}
    bad: {spec.patches: [{name: a, definitions: [{selector: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlaneTemplate, matchResources: {controlPlane: true}}, jsonPatches: [{op: add, path: /spec/template/spec/kubeadmConfigSpec/preKubeadmCommands, value: [sync]}]}]}]}
    good: {spec.patches: [{name: a, definitions: [{selector: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlaneTemplate, matchResources: {controlPlane: true}}, jsonPatches: [{op: add, path: /spec/template/spec/kubeadmConfigSpec/preKubeadmCommands/-, value: sync}]}]}]}
