apiVersion: tinkerbell.org/v1alpha1
kind: Hardware
metadata:
  name: edge-1
spec:
  disks:
    - device: /dev/nvme0n1
  metadata:
    instance:
      id: 00:00:5e:00:53:31
      hostname: edge-1
  interfaces:
    - dhcp:
        mac: 00:00:5e:00:53:31
        hostname: edge-1
        lease_time: 86400
        ip: {address: 192.0.2.31, netmask: 255.255.255.0, gateway: 192.0.2.1}
      netboot: {allowPXE: true, allowWorkflow: true}
