apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: Metal3ClusterTemplate
metadata: {name: site, namespace: classes}
spec:
  template:
    spec:
      controlPlaneEndpoint: {host: 192.0.2.10, port: 6443}
      cloudProviderEnabled: false
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: Metal3MachineTemplate
metadata: {name: plane-nodes, namespace: classes}
spec:
  template:
    spec:
      image: {url: "https://images.example.test/a.qcow2", checksum: "https://images.example.test/a.sha256sum", checksumType: sha256, format: qcow2}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: Metal3MachineTemplate
metadata: {name: nodes, namespace: classes}
spec:
  template:
    spec:
      image: {url: "https://images.example.test/a.qcow2", checksum: "https://images.example.test/a.sha256sum", checksumType: sha256, format: qcow2}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: boot, namespace: classes}
spec:
  template:
    spec:
      preKubeadmCommands: [swapoff -a]
      joinConfiguration:
        nodeRegistration:
          kubeletExtraArgs: [{name: node-labels, value: "metal3.io/uuid={{ ds.meta_data.uuid }}"}]
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata: {name: plane, namespace: classes}
spec:
  template:
    spec:
      kubeadmConfigSpec:
        preKubeadmCommands: [swapoff -a]
        initConfiguration:
          nodeRegistration:
            kubeletExtraArgs: [{name: node-labels, value: "metal3.io/uuid={{ ds.meta_data.uuid }}"}]
        joinConfiguration:
          nodeRegistration:
            kubeletExtraArgs: [{name: node-labels, value: "metal3.io/uuid={{ ds.meta_data.uuid }}"}]
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: metal, namespace: classes}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3ClusterTemplate, name: site}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: plane}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3MachineTemplate, name: plane-nodes}
  workers:
    machineDeployments:
      - class: worker
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: boot}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3MachineTemplate, name: nodes}
  variables:
    - name: image
      required: false
      schema:
        openAPIV3Schema:
          type: object
          default: {}
          properties:
            url: {type: string, default: "https://images.example.test/b.qcow2"}
            note: {type: string}
    - {name: extra, required: false, schema: {openAPIV3Schema: {type: string}}}
    - {name: joinToken, required: false, schema: {openAPIV3Schema: {type: string}}}
  patches:
    - name: image
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: Metal3MachineTemplate
            matchResources: {machineDeploymentClass: {names: ["work*"]}}
          jsonPatches:
            - {op: replace, path: /spec/template/spec/image/url, valueFrom: {variable: image.url}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: edge, namespace: lab}
spec:
  topology:
    classRef: {name: metal, namespace: classes}
    version: v1.33.4
    controlPlane: {replicas: 3}
    workers:
      machineDeployments:
        - {class: worker, name: a, replicas: 5}
        - {class: worker, name: b, replicas: 2}
    variables:
      - {name: image, value: {}}
