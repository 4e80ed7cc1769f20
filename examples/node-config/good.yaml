apiVersion: v1
kind: Secret
metadata:
  name: worker-1-login
stringData:
  username: admin
  password: not-a-real-password
---
apiVersion: bootstrap.tmax.io/v1alpha1
kind: NodeConfig
metadata:
  name: worker-1
  labels:
    rack: a
spec:
  bmc:
    address: redfish://bmc-1.example.test/redfish/v1/Systems/1
    credentialsName: worker-1-login
    bootMACAddress: "00:00:5e:00:53:01"
  image:
    url: https://images.example.test/ubuntu-24.04.qcow2
    checksum: https://images.example.test/SHA256SUMS
  ntp:
    enabled: true
    servers: [ntp.example.test]
  users:
    - name: ops
      shell: /bin/bash
      sudo: ALL=(ALL) NOPASSWD:ALL
  files:
    - path: /etc/motd
      permissions: "0644"
      content: |
        Managed by nodegate: change the NodeConfig, not this file.
  cloudInitCommands:
    - docker ps --format "{{.Names}}"
