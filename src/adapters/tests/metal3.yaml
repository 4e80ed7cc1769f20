apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: Metal3Cluster
metadata: {name: edge}
spec:
  controlPlaneEndpoint: {host: 192.0.2.10, port: 6443}
  cloudProviderEnabled: false
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: Metal3MachineTemplate
metadata: {name: nodes}
spec:
  template:
    spec:
      image:
        url: https://images.example.test/ubuntu-24.04-k8s-v1.33.4.qcow2
        checksum: https://images.example.test/SHA256SUMS
        checksumType: sha256
        diskFormat: qcow2
      dataTemplate: {name: nodes}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: Metal3Machine
metadata: {name: edge-0, annotations: {metal3.io/BareMetalHost: lab/server-1}}
spec:
  image:
    url: https://images.example.test/ubuntu-24.04-k8s-v1.33.4.qcow2
    checksum: https://images.example.test/SHA256SUMS
    checksumType: sha256
    diskFormat: qcow2
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: Metal3DataTemplate
metadata: {name: nodes}
spec:
  networkData:
    links:
      ethernets:
        - {id: uplink, type: phy, macAddress: {fromHostInterface: eno1}}
    networks:
      ipv4DHCP:
        - {id: nodes, link: uplink}
---
apiVersion: ipam.metal3.io/v1alpha1
kind: IPPool
metadata: {name: nodes}
spec:
  namePrefix: edge
  prefix: 24
  gateway: 192.0.2.1
  pools:
    - {start: 192.0.2.100, end: 192.0.2.149}
