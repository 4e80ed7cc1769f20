# Shown by `nodegate rules NAME`, and run by the tests. See "Adding a rule" in docs/architecture.md.
base:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: Metal3Cluster
  metadata: {name: edge, namespace: lab}
  spec:
    controlPlaneEndpoint: {host: api.example.test, port: 6443}
    cloudProviderEnabled: false

rules:
  endpoint:
    field: spec.controlPlaneEndpoint.host
    bad: {spec.controlPlaneEndpoint.host: "https://api.example.test"}
  endpoint-conflict:
    field: spec.controlPlaneEndpoint.host
    with:
      - {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3Cluster, metadata: {name: core, namespace: lab},
         spec: {controlPlaneEndpoint: {host: core.example.test, port: 6443}}}
    bad: {spec.controlPlaneEndpoint.host: core.example.test}
  endpoint-edit:
    field: spec.controlPlaneEndpoint.host
    old: {}
    bad: {spec.controlPlaneEndpoint.host: edge.example.test}
  endpoint-kube-vip:
    field: spec.controlPlaneEndpoint.host
    with:
      - {apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, metadata: {name: edge, namespace: lab},
         spec: {controlPlaneRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlane, name: edge}, infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3Cluster, name: edge}}}
      - apiVersion: controlplane.cluster.x-k8s.io/v1beta1
        kind: KubeadmControlPlane
        metadata: {name: edge, namespace: lab}
        spec:
          version: v1.33.4
          machineTemplate: {infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3MachineTemplate, name: nodes}}
          kubeadmConfigSpec:
            files:
              - path: /etc/kubernetes/manifests/kube-vip.yaml
                content: |
                  kind: Pod
                  spec:
                    hostNetwork: true
                    containers:
                      - image: registry.example.test/kube-vip:v1.0.1
                        env: [{name: cp_enable, value: "true"}, {name: address, value: 192.0.2.10}]
    bad: {spec.controlPlaneEndpoint.host: 192.0.2.11}
    good: {spec.controlPlaneEndpoint.host: 192.0.2.10}
  metal3-cloud-provider:
    field: spec.cloudProviderEnabled
    with:
      - {apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, metadata: {name: edge, namespace: lab},
         spec: {controlPlaneRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlane, name: edge}, infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3Cluster, name: edge}}}
      - {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlane, metadata: {name: edge, namespace: lab},
         spec: {version: v1.33.4, kubeadmConfigSpec: {}, machineTemplate: {infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3MachineTemplate, name: nodes}}}}
    bad: {spec.cloudProviderEnabled: true}
