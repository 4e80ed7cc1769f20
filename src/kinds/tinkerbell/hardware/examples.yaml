base:
  apiVersion: tinkerbell.org/v1alpha1
  kind: Hardware
  metadata: {name: worker-1, namespace: lab}
  spec:
    disks: [{device: /dev/sda}]
    interfaces:
      - netboot: {allowPXE: true}
        dhcp: {mac: &mac "00:00:5e:00:53:01"}

rules:
  hardware-duplicate-agent:
    field: spec.agentID
    with:
      - {apiVersion: tinkerbell.org/v1alpha1, kind: Hardware, metadata: {name: worker-2, namespace: lab}, spec: {agentID: a.example.test}}
    bad: {spec.agentID: a.example.test}
    good: {spec.agentID: b.example.test}
  hardware-duplicate-address:
    field: spec.interfaces[0].dhcp.ip.address
    bad: {spec.interfaces: [{dhcp: {mac: *mac, lease_time: 86400, ip: {address: 203.0.113.172, netmask: 255.255.255.0}}}]}
    good: {spec.interfaces: [{dhcp: {mac: *mac, lease_time: 86400, ip: {address: 192.0.2.61, netmask: 255.255.255.0}}}]}
    with:
      - {apiVersion: tinkerbell.org/v1alpha1, kind: Hardware, metadata: {name: worker-2, namespace: lab}, spec: {interfaces: [{dhcp: {mac: "00:00:5e:00:53:c7", lease_time: 86400, ip: {address: 203.0.113.172, netmask: 255.255.255.0}}}]}}
  hardware-duplicate-instance:
    field: spec.metadata.instance.id
    with:
      - {apiVersion: tinkerbell.org/v1alpha1, kind: Hardware, metadata: {name: worker-2, namespace: lab}, spec: {metadata: {instance: {id: worker-2}}}}
    bad: {spec.metadata.instance.id: worker-2}
    good: {spec.metadata.instance.id: worker-1}
  hardware-duplicate-bmc:
    field: spec.bmcRef.name
    with:
      - {apiVersion: tinkerbell.org/v1alpha1, kind: Hardware, metadata: {name: worker-2, namespace: lab}, spec: {bmcRef: {apiGroup: bmc.tinkerbell.org, kind: Machine, name: bmc-2}}}
    bad: {spec.bmcRef: {apiGroup: bmc.tinkerbell.org, kind: Machine, name: bmc-2}}
    good: {spec.bmcRef: {apiGroup: bmc.tinkerbell.org, kind: Machine, name: bmc-1}}
  hardware-user-data:
    field: spec.metadata.instance.userdata
    bad: {spec.metadata.instance.userdata: "#cloud-config"}
    good: {spec.userData: "#cloud-config"}
  hardware-disk:
    field: spec.disks[0].device
    bad: {spec.disks: [{device: /dev/sda1}]}
  hardware-interface:
    field: spec.interfaces[0].dhcp.ip.netmask
    bad: {spec.interfaces: [{dhcp: {mac: *mac, lease_time: 86400, ip: {address: 192.0.2.61, netmask: "24"}}}]}
    good: {spec.interfaces: [{dhcp: {mac: *mac, lease_time: 86400, ip: {address: 192.0.2.61, netmask: 255.255.255.0}}}]}
  hardware-dhcp-server:
    field: spec.interfaces[0].dhcp.name_servers[0]
    bad: {spec.interfaces: [{dhcp: {mac: *mac, name_servers: [dns.example.test]}}]}
    good: {spec.interfaces: [{dhcp: {mac: *mac, name_servers: [192.0.2.53]}}]}
  hardware-dhcp-address:
    field: spec.interfaces[0].dhcp.ip.gateway
    bad: {spec.interfaces: [{dhcp: {mac: *mac, lease_time: 86400, ip: {address: 192.0.2.61, netmask: 255.255.255.0, gateway: 198.51.100.1}}}]}
    good: {spec.interfaces: [{dhcp: {mac: *mac, lease_time: 86400, ip: {address: 192.0.2.61, netmask: 255.255.255.0, gateway: 192.0.2.1}}}]}
  hardware-dhcp-lease:
    field: spec.interfaces[0].dhcp.lease_time
    bad: {spec.interfaces: [{dhcp: {mac: *mac, lease_time: 60, ip: {address: 192.0.2.61, netmask: 255.255.255.0}}}]}
    good: {spec.interfaces: [{dhcp: {mac: *mac, lease_time: 86400, ip: {address: 192.0.2.61, netmask: 255.255.255.0}}}]}
  hardware-dhcp-vlan:
    field: spec.interfaces[0].dhcp.vlan_id
    bad: {spec.interfaces: [{dhcp: {mac: *mac, vlan_id: "4095"}}]}
    good: {spec.interfaces: [{dhcp: {mac: *mac, vlan_id: "100"}}]}
  hardware-installer:
    field: spec.interfaces[0].dhcp.arch
    bad: {spec.interfaces: [{dhcp: {mac: *mac, arch: amd64}}]}
    good: {spec.interfaces: [{dhcp: {mac: *mac, arch: x86_64}}]}
  hardware-mac-repeated:
    field: spec.interfaces[1].dhcp.mac
    bad: {spec.interfaces: [{dhcp: {mac: *mac}}, {dhcp: {mac: *mac}}]}
    good: {spec.interfaces: [{dhcp: {mac: *mac}}, {dhcp: {mac: "00:00:5e:00:53:c8"}}]}
