# One cluster on Metal3, without its hosts. The objects can be applied in any order.
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata:
  name: edge
spec:
  clusterNetwork:
    pods: {cidrBlocks: [10.244.0.0/16]}
    services: {cidrBlocks: [10.96.0.0/16]}
  controlPlaneRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlane, name: edge}
  infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3Cluster, name: edge}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: Metal3Cluster
metadata:
  name: edge
spec:
  controlPlaneEndpoint: {host: 192.0.2.10, port: 6443}
  cloudProviderEnabled: false
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlane
metadata:
  name: edge
spec:
  version: v1.33.4
  replicas: 3
  machineTemplate:
    infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3MachineTemplate, name: edge-1-33}
  kubeadmConfigSpec:
    users:
      - name: ops
        sshAuthorizedKeys:
          - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f
    initConfiguration:
      nodeRegistration:
        name: "{{ ds.meta_data.name }}"
        kubeletExtraArgs:
          node-labels: metal3.io/uuid={{ ds.meta_data.uuid }}
    joinConfiguration:
      nodeRegistration:
        name: "{{ ds.meta_data.name }}"
        kubeletExtraArgs:
          node-labels: metal3.io/uuid={{ ds.meta_data.uuid }}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata:
  name: edge-workers
spec:
  clusterName: edge
  replicas: 12
  selector: {}
  template:
    spec:
      clusterName: edge
      version: v1.33.4
      bootstrap:
        configRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: KubeadmConfigTemplate, name: edge-workers}
      infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3MachineTemplate, name: edge-1-33}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: KubeadmConfigTemplate
metadata:
  name: edge-workers
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          name: "{{ ds.meta_data.name }}"
          kubeletExtraArgs:
            node-labels: metal3.io/uuid={{ ds.meta_data.uuid }}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: Metal3MachineTemplate
metadata:
  name: edge-1-33
spec:
  template:
    spec:
      image:
        url: https://images.example.test/ubuntu-24.04-k8s-v1.33.4.qcow2
        checksum: https://images.example.test/SHA256SUMS
        checksumType: sha256
      dataTemplate: {name: edge}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: Metal3DataTemplate
metadata:
  name: edge
spec:
  clusterName: edge
  networkData:
    links:
      ethernets:
        - {id: uplink, type: phy, macAddress: {fromHostInterface: eno1}}
    networks:
      ipv4:
        - id: nodes
          link: uplink
          ipAddressFromIPPool: edge
          routes:
            - {network: 0.0.0.0, gateway: {fromIPPool: edge}}
---
apiVersion: ipam.metal3.io/v1alpha1
kind: IPPool
metadata:
  name: edge
spec:
  namePrefix: edge
  prefix: 24
  gateway: 192.0.2.1
  pools:
    - {start: 192.0.2.100, end: 192.0.2.149}
