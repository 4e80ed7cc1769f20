apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata:
  name: db-2
spec:
  online: true
  bootMACAddress: 00:00:5e:00:53:22
  bmc:
    # The path names the BMC itself, not the server.
    address: redfish://bmc-db-2.example.test/redfish/v1/Managers/1
    credentialsName: bmc-login
  rootDeviceHints:
    # A partition, not a disk.
    deviceName: /dev/sda1
  image:
    url: https://images.example.test/ubuntu-24.04.qcow2
    # An MD5 digest.
    checksum: 0123456789abcdef0123456789abcdef
    checksumType: sha256
