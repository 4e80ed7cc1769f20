apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  name: db-1
spec:
  online: true
  bootMACAddress: 00:00:5e:00:53:21
  bmc:
    address: redfish://bmc-db-1.example.test/redfish/v1/Systems/1
    credentialsName: bmc-login
  rootDeviceHints:
    deviceName: /dev/disk/by-path/pci-0000:01:00.0-nvme-1
  image:
    url: https://images.example.test/ubuntu-24.04.qcow2
    checksum: https://images.example.test/ubuntu-24.04.qcow2.sha256sum
    checksumType: sha256
    format: qcow2
