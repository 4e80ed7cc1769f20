apiVersion: bootstrap.tmax.io/v1alpha1
kind: NodeConfig
metadata: {name: worker-3}
spec:
  bmc: {address: "redfish://bmc-3.example.test/redfish/v1/Systems/1", bootMACAddress: "00:00:5e:00:53:03"}
