# Two more servers, with the BMC login of good.yaml.
apiVersion: bootstrap.tmax.io/v1alpha1
kind: NodeConfig
metadata:
  name: worker-4
spec:
  bmc:
    address: redfish://bmc-4.example.test/redfish/v1/Systems/1
    credentialsName: worker-1-login
    bootMACAddress: "00:00:5e:00:53:04"
  image:
    url: https://images.example.test/ubuntu-24.04.qcow2
    checksum: https://images.example.test/SHA256SUMS
---
apiVersion: bootstrap.tmax.io/v1alpha1
kind: NodeConfig
metadata:
  name: worker-5
spec:
  bmc:
    address: redfish://bmc-5.example.test/redfish/v1/Systems/1
    credentialsName: worker-1-login
    bootMACAddress: "00:00:5e:00:53:05"
  image:
    url: https://images.example.test/ubuntu-24.04.qcow2
    checksum: https://images.example.test/SHA256SUMS
