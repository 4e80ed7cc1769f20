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
        mac: 00:00:5e:00:53:32
        lease_time: 86400
        # No such address exists.
        ip: {address: 192.0.2.320, netmask: 255.255.255.0, gateway: 192.0.2.1}
      netboot: {allowPXE: true, allowWorkflow: true}
