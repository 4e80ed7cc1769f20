# nodegate's config file. See docs/configuration.md.
mode: enforce
waivers: true

rules:
  bmc-password-inline: deny
  bmc-plain-http: "off"

defaults:
  - kind: NodeConfig
    spec:
      bmc:
        credentialsName: bmc-login
      image:
        url: https://images.example.test/ubuntu-24.04.qcow2
        checksum: https://images.example.test/SHA256SUMS
      ntp:
        enabled: true
        servers: [ntp.example.test]
      users:
        - name: ops
          sudo: ALL=(ALL) NOPASSWD:ALL
