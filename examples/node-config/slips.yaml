apiVersion: bootstrap.tmax.io/v1alpha1
kind: NodeConfig
metadata:
  name: worker-4
spec:
  bmc:
    address: redfish://bmc-4.example.test/redfish/v1/Systems/1
    credentialsName: worker-4-login
    bootMACAddress: "00:00:5e:00:53:04"
    bootmode: legacy
  image:
    url: https://images.example.test/ubuntu-24.04.qcow2
    checksum: https://images.example.test/SHA256SUMS
  users:
    - name: ops
      passwd: not-a-hash
      lockPassword: false
  files:
    - path: /etc/motd
      permissions: 0644
      content: hello
