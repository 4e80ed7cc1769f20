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
  hardware-duplicate:
    field: spec.agentID
    with:
      - {apiVersion: tinkerbell.org/v1alpha1, kind: Hardware, metadata: {name: worker-2, namespace: lab}, spec: {agentID: a.example.test}}
    bad: {spec.agentID: a.example.test}
    good: {spec.agentID: b.example.test}
  hardware-setting:
    field: spec.disks[0].device
    bad: {spec.disks: [{device: /dev/sda1}]}
  hardware-interface:
    field: spec.interfaces[0].dhcp.ip.netmask
    bad: {spec.interfaces: [{dhcp: {mac: *mac, lease_time: 86400, ip: {address: 192.0.2.61, netmask: "24"}}}]}
    good: {spec.interfaces: [{dhcp: {mac: *mac, lease_time: 86400, ip: {address: 192.0.2.61, netmask: 255.255.255.0}}}]}
  hardware-dhcp:
    field: spec.interfaces[0].dhcp.name_servers[0]
    bad: {spec.interfaces: [{dhcp: {mac: *mac, name_servers: [dns.example.test]}}]}
    good: {spec.interfaces: [{dhcp: {mac: *mac, name_servers: [192.0.2.53]}}]}
