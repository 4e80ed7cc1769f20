# Shown by `nodegate rules NAME`, and run by the tests. See "Adding a rule" in docs/architecture.md.
base:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: Metal3DataTemplate
  metadata: {name: nodes, namespace: lab}
  spec:
    clusterName: edge
    networkData:
      links:
        ethernets: [{id: uplink, type: phy, macAddress: {fromHostInterface: eno1}}]
      networks:
        ipv4DHCP: [{id: nodes, link: uplink}]

rules:
  metal3-data:
    field: spec.networkData.links.ethernets[0].macAddress.string
    bad: {spec.networkData.links.ethernets: [{id: uplink, type: phy, macAddress: {string: eno1}}]}
  metal3-data-suspicious:
    field: spec.networkData.links.vlans[0].mtu
    bad: {spec.networkData.links.vlans: [{id: storage, vlanID: 20, vlanLink: uplink, mtu: 9000, macAddress: {fromHostInterface: eno1}}]}
    good: {spec.networkData.links.vlans: [{id: storage, vlanID: 20, vlanLink: uplink, macAddress: {fromHostInterface: eno1}}]}
  metal3-data-interface:
    field: spec.networkData.links.ethernets[0].macAddress.fromHostInterface
    during: check
    with:
      - {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3MachineTemplate, metadata: {name: nodes, namespace: lab},
         spec: {template: {spec: {dataTemplate: {name: nodes}}}}}
      - {apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {name: a, namespace: lab}, status: {hardware: {nics: [name: eno1]}}}
    bad: {spec.networkData.links.ethernets: [{id: uplink, type: phy, macAddress: {fromHostInterface: eth0}}]}
