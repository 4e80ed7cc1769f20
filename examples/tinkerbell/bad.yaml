apiVersion: tinkerbell.org/v1alpha1
kind: Hardware
metadata:
  name: edge-2
spec:
  disks:
    # A partition, not a disk.
    - device: /dev/nvme0n1p1
  interfaces:
    - dhcp:
        # Tinkerbell looks it up in lower case.
        mac: 00:00:5E:00:53:32
        lease_time: 86400
        # The gateway is in another network.
        ip: {address: 192.0.2.32, netmask: 255.255.255.0, gateway: 198.51.100.1}
      netboot: {allowPXE: true, allowWorkflow: true}
