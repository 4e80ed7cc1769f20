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
    field: spec.metaData.fromHostInterfaces[0]
    bad: {spec.metaData.fromHostInterfaces: [{key: mac}]}
    good: {spec.metaData.fromHostInterfaces: [{key: mac, interface: eno1}]}
  metal3-data-vlan-id:
    field: spec.networkData.links.vlans[0].vlanID
    bad: {spec.networkData.links.vlans: [{id: storage, vlanID: 5000, vlanLink: uplink, macAddress: {fromHostInterface: eno1}}]}
    good: &tagged {spec.networkData.links.vlans: [{id: storage, vlanID: 500, vlanLink: uplink, macAddress: {fromHostInterface: eno1}}]}
  metal3-data-link:
    field: spec.networkData.links.vlans[0].vlanLink
    bad: {spec.networkData.links.vlans: [{id: storage, vlanID: 500, vlanLink: eno1, macAddress: {fromHostInterface: eno1}}]}
    good: *tagged
  metal3-data-bond-member:
    field: spec.networkData.networks.ipv4DHCP[0].link
    bad:
      spec.networkData.links.bonds: &bonds [{id: bond0, bondMode: 802.3ad, bondLinks: [uplink], macAddress: {fromHostInterface: eno1}}]
    good:
      spec.networkData.links.bonds: *bonds
      spec.networkData.networks.ipv4DHCP: [{id: nodes, link: bond0}]
  metal3-data-link-mac:
    field: spec.networkData.links.ethernets[1].macAddress.fromHostInterface
    bad:
      spec.networkData.links.ethernets:
        - &uplink {id: uplink, type: phy, macAddress: {fromHostInterface: eno1}}
        - {id: storage, type: phy, macAddress: {fromHostInterface: eno1}}
    good:
      spec.networkData.links.ethernets: [*uplink, {id: storage, type: phy, macAddress: {fromHostInterface: eno2}}]
  metal3-data-route:
    field: spec.networkData.networks.ipv4DHCP[0].routes[0].prefix
    bad: {spec.networkData.networks.ipv4DHCP: [{id: nodes, link: uplink, routes: [{network: 198.51.100.0, gateway: {string: 192.0.2.1}}]}]}
    good: {spec.networkData.networks.ipv4DHCP: [{id: nodes, link: uplink, routes: [{network: 198.51.100.0, prefix: 24, gateway: {string: 192.0.2.1}}]}]}
  metal3-data-pool:
    field: spec.networkData.networks.ipv4[1].ipAddressFromIPPool
    bad: {spec.networkData.networks.ipv4: [&first {id: a, link: uplink, ipAddressFromIPPool: nodes}, {id: b, link: uplink, ipAddressFromIPPool: nodes}]}
    good: {spec.networkData.networks.ipv4: [*first, {id: b, link: uplink, ipAddressFromIPPool: storage}]}
  metal3-data-key:
    field: spec.metaData.strings[0].key
    bad: {spec.metaData: {objectNames: [{key: name, object: machine}], strings: [{key: name, value: edge}]}}
    good: {spec.metaData: {objectNames: [{key: name, object: machine}], strings: [{key: site, value: edge}]}}
  metal3-data-mac:
    field: spec.networkData.links.ethernets[0].macAddress.string
    bad: {spec.networkData.links.ethernets: [{id: uplink, type: phy, macAddress: {string: eno1}}]}
  metal3-data-mtu:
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
