# Shown by `nodegate rules NAME`, and run by the tests. See "Adding a rule" in docs/architecture.md.
base:
  apiVersion: bootstrap.tmax.io/v1alpha1
  kind: NodeConfig
  metadata: {name: worker-1, namespace: lab}
  spec:
    bmc:
      address: &bmc redfish://bmc-1.example.test/redfish/v1/Systems/1
      credentialsName: bmc-login
      bootMACAddress: &mac "00:00:5e:00:53:01"
    image:
      url: &image https://images.example.test/ubuntu-24.04.qcow2
      checksum: https://images.example.test/SHA256SUMS

rules:
  field-type:
    field: spec.files[0].permissions
    bad: {spec.files: [{path: /etc/motd, content: hello, permissions: 644}]}
    good: {spec.files: [{path: /etc/motd, content: hello, permissions: "0644"}]}
  unknown-field:
    field: spec.bmc.bootmode
    bad: {spec.bmc.bootmode: legacy}
    good: {spec.bmc.bootMode: legacy}
  nesting-depth:
    field: spec.notes.more.more.more.more
    bad: {spec.notes: {$repeat: {more: {}}, times: 64}}
    also: [unknown-field]
  metadata-name:
    field: metadata.name
    bad: {metadata.name: Worker_1}
  metadata-label:
    field: metadata.labels[rack]
    bad: {metadata.labels: {rack: row 2}}
    good: {metadata.labels: {rack: row-2}}
  unknown-waiver:
    field: metadata.annotations[nodegate.io/waive]
    bad: {metadata.annotations: {nodegate.io/waive: bmc-adress}}
    good: {metadata.annotations: {nodegate.io/waive: bmc-address}}
  site-default-stale:
    field: spec.bmc.bootMode
    during: audit
    config: {defaults: [{kind: NodeConfig, spec: {bmc: {bootMode: UEFISecureBoot}}}]}
    bad: {spec.bmc.bootMode: legacy, metadata.annotations: {nodegate.io/defaulted: spec.bmc.bootMode}}
    good: {spec.bmc.bootMode: UEFISecureBoot}
  caller-access:
    field: spec.bmc.credentialsName
    forbidden: other-team
    bad: {spec.bmc.credentialsName: other-team}
  secret-reference:
    field: spec.bmc.credentialsName
    bad: {spec.bmc.credentialsName: lab/bmc-login}

  node-config-name:
    field: metadata.name
    bad: {metadata.name: 4c4c4544-0042-4d10-8056-b4c04f4d3233}
  reprovision:
    field: spec.reprovision
    bad: {spec.reprovision: -1}
    good: {spec.reprovision: 0}
  deletion-policy:
    field: spec.deletionPolicy
    bad: {spec.deletionPolicy: Orphan}
    good: {spec.deletionPolicy: Retain}
  deletion-wipes:
    field: spec.deletionPolicy
    bad: {spec.deletionPolicy: Delete}
    good: {spec.deletionPolicy: Retain}
  installation-held:
    during: webhook-write
    field: metadata.name
    bad: {metadata.labels: {velero.io/restore-name: monday}}
    good: {metadata.labels: {velero.io/restore-name: monday}, spec.host.externallyProvisioned: true}
  consent-ignored:
    field: metadata.annotations[nodegate.io/adopted]
    old: {}
    bad: {metadata.annotations: {nodegate.io/adopted: "true"}}
  host-setting:
    field: spec.host.automatedCleaningMode
    bad: {spec.host.automatedCleaningMode: full}
    good: {spec.host.automatedCleaningMode: metadata}
  host-raid:
    field: spec.host.raid.hardwareRAIDVolumes[0].level
    bad: {spec.host.raid.hardwareRAIDVolumes: [{level: "10"}]}
    good: {spec.host.raid.hardwareRAIDVolumes: [{level: "1+0"}]}
  host-root-device:
    field: spec.host.rootDeviceHints.deviceName
    bad: {spec.host.rootDeviceHints.deviceName: sda}
    good: {spec.host.rootDeviceHints.deviceName: /dev/sda}

  bmc-address:
    field: spec.bmc.address
    bad: {spec.bmc.address: "https://bmc-1.example.test/redfish/v1/Systems/1"}
  bmc-driver-removed:
    field: spec.bmc.address
    bad: {spec.bmc.address: "idrac://bmc-1.example.test"}
  bmc-plain-http:
    field: spec.bmc.address
    bad: {spec.bmc.address: "redfish+http://bmc-1.example.test/redfish/v1/Systems/1"}
  bmc-certificate-unverified:
    field: spec.bmc.disableCertificateVerification
    with:
      - apiVersion: metal3.io/v1alpha1
        kind: BareMetalHost
        metadata: {name: worker-1, namespace: lab}
        spec:
          online: false
          bmc: {address: *bmc, credentialsName: bmc-login, disableCertificateVerification: true}
        status: {provisioning: {ID: "1", state: available}, operationalStatus: OK, poweredOn: false, errorCount: 0, errorMessage: ""}
    bad: {spec.bmc.disableCertificateVerification: null}
    good: {spec.bmc.disableCertificateVerification: false}
  bmc-credentials:
    field: spec.bmc.credentialsName
    bad: {spec.bmc.credentialsName: null}
  bmc-password-inline:
    field: spec.bmc.password
    bad: {spec.bmc: {credentialsName: null, username: admin, password: not-a-real-one}}
  bmc-password-length:
    field: spec.bmc.password
    bad: {spec.bmc: {address: bmc-1.example.test, credentialsName: null, username: admin, password: longer-than-twenty-bytes}}
    good: {spec.bmc: {address: bmc-1.example.test, credentialsName: null, username: admin, password: short-enough}}
    also: [bmc-password-inline]
  boot-mac:
    field: spec.bmc.bootMACAddress
    bad: {spec.bmc.bootMACAddress: 00-00-5e-00-53-01}
  boot-mac-missing:
    field: spec.bmc.bootMACAddress
    bad: {spec.bmc.bootMACAddress: null}
  boot-mode:
    field: spec.bmc.bootMode
    bad: {spec.bmc.bootMode: BIOS}
    good: {spec.bmc.bootMode: legacy}

  bmc-duplicate:
    field: spec.bmc.address
    with: &neighbour
      - apiVersion: metal3.io/v1alpha1
        kind: BareMetalHost
        metadata: {name: worker-2, namespace: lab}
        spec:
          online: true
          bmc: {address: &other-bmc "redfish://bmc-2.example.test/redfish/v1/Systems/1", credentialsName: bmc-login}
          bootMACAddress: &other-mac "00:00:5e:00:53:02"
    bad: {spec.bmc.address: *other-bmc}
  boot-mac-duplicate:
    field: spec.bmc.bootMACAddress
    with: *neighbour
    bad: {spec.bmc.bootMACAddress: *other-mac}

  image-url:
    field: spec.image.url
    bad: {spec.image.url: images.example.test/ubuntu-24.04.qcow2}
  image-checksum:
    field: spec.image.checksum
    bad: {spec.image.checksum: d41d8cd98f00b204e980}
    good: {spec.image.checksum: d41d8cd98f00b204e9800998ecf8427e}
  image-checksum-type:
    field: spec.image.checksum
    bad: {spec.image: {checksum: d41d8cd98f00b204e9800998ecf8427e, checksumType: sha256}}
    good: {spec.image: {checksum: d41d8cd98f00b204e9800998ecf8427e}}
  image-loopback:
    field: spec.image.url
    bad: {spec.image.url: "http://localhost/ubuntu-24.04.qcow2"}
  image-checksum-suspicious:
    field: spec.image.checksum
    bad: {spec.image.checksum: "https://images.example.test/ubuntu-22.04.qcow2.sha256"}
    good: {spec.image.checksum: "https://images.example.test/ubuntu-24.04.qcow2.sha256"}
  image-format:
    field: spec.image.format
    bad: {spec.image.format: qcow}
    good: {spec.image.format: qcow2}
  live-iso-driver:
    field: spec.image.format
    bad: {spec.image.url: "https://images.example.test/os.iso", spec.image.format: live-iso}
    good: {spec.image.url: "https://images.example.test/os.iso", spec.image.format: live-iso, spec.bmc.address: "redfish-virtualmedia://bmc-1.example.test/redfish/v1/Systems/1"}

  reprovision-required:
    field: spec.image.url
    with: &provisioned
      - apiVersion: metal3.io/v1alpha1
        kind: BareMetalHost
        metadata: {name: worker-1, namespace: lab}
        spec:
          online: true
          bmc: {address: *bmc, credentialsName: worker-1-bmc-secret}
          bootMACAddress: *mac
          image: {url: *image}
        status: {provisioning: {ID: "1", state: provisioned}, operationalStatus: OK, poweredOn: true, errorCount: 0, errorMessage: ""}
    old: {}
    bad: {spec.image.url: &next "https://images.example.test/ubuntu-26.04.qcow2"}
    good: {spec.image.url: *next, spec.reprovision: 1}
    also: [reprovision-wipes]
  reprovision-wipes:
    field: spec.reprovision
    with: *provisioned
    old: {}
    bad: {spec.reprovision: 1}
  reprovision-ignored:
    field: spec.reprovision
    with: *provisioned
    old: {spec.host.externallyProvisioned: true}
    bad: {spec.host.externallyProvisioned: true, spec.reprovision: 1}
    good: {spec.host.externallyProvisioned: true}
  bmc-address-immutable:
    field: spec.bmc.address
    with: *provisioned
    old: {}
    bad: {spec.bmc.address: *other-bmc}
  boot-mac-immutable:
    field: spec.bmc.bootMACAddress
    with: *provisioned
    old: {}
    bad: {spec.bmc.bootMACAddress: *other-mac}
  first-boot-changed:
    field: spec.cloudInitCommands
    with: *provisioned
    old: {}
    bad: {spec.cloudInitCommands: [swapoff -a]}
    good: {spec.cloudInitCommands: [swapoff -a], spec.reprovision: 1}
    also: [reprovision-wipes]

  templating:
    field: spec.templating
    bad: {spec.templating: Go}
    good: {spec.templating: Jinja}
  jinja-syntax:
    field: spec.cloudInitCommands[0]
    bad: {spec.templating: Jinja, spec.cloudInitCommands: ["docker ps --format {{.Names}}"]}
    good: {spec.templating: Jinja, spec.cloudInitCommands: ["docker ps --format {% raw %}{{.Names}}{% endraw %}"]}
  user-data-size:
    field: spec
    bad: {spec.files: [{path: /opt/data, content: {$repeat: x, times: 1100000}}]}
    good: {spec.cloudInitCommands: ["curl -o /opt/data https://files.example.test/data"]}
  ntp-server:
    field: spec.ntp.servers[0]
    bad: {spec.ntp.servers: [ntp.example.test iburst]}
    good: {spec.ntp.servers: [ntp.example.test]}

  file-path:
    field: spec.files[0].path
    bad: {spec.files: [{path: /, content: hello}]}
    good: &motd {spec.files: [{path: /etc/motd, content: hello}]}
  file-path-parent:
    field: spec.files[0].path
    bad: {spec.files: [{path: /etc/ssh/../motd, content: hello}]}
    good: *motd
  file-duplicate:
    field: spec.files[1].path
    bad: {spec.files: [{path: /etc/motd, content: hello}, {path: /etc/motd, content: welcome}]}
    good: *motd
  file-owner:
    field: spec.files[0].owner
    bad: {spec.files: [{path: /etc/motd, content: hello, owner: "root:root:0644"}]}
    good: {spec.files: [{path: /etc/motd, content: hello, owner: "root:root"}]}
  file-permissions:
    field: spec.files[0].permissions
    bad: {spec.files: [{path: /etc/motd, content: hello, permissions: rw-r--r--}]}
    good: {spec.files: [{path: /etc/motd, content: hello, permissions: "0644"}]}
  file-key-readable:
    field: spec.files[0].permissions
    bad: {spec.files: [{path: /root/.ssh/id_ed25519, content: &private "-----BEGIN OPENSSH PRIVATE KEY-----..."}]}
    good: {spec.files: [{path: /root/.ssh/id_ed25519, content: *private, permissions: "0600"}]}
  file-content:
    field: spec.files[0].contentFrom
    bad: {spec.files: [{path: /etc/motd, content: hello, contentFrom: {secret: {name: team, key: motd}}}]}
    good: *motd
  file-empty:
    field: spec.files[0].content
    bad: {spec.files: [{path: /etc/motd}]}
    good: *motd
  file-encoding:
    field: spec.files[0].content
    bad: {spec.files: [{path: /etc/motd, encoding: base64, content: hello}]}
    good: {spec.files: [{path: /etc/motd, encoding: base64, content: aGVsbG8=}]}
  file-inflated-size:
    field: spec.files[0].content
    bad: {spec.files: [{path: /opt/zeros, encoding: gzip+base64, content: {$repeat: H4sIAAAAAAACA+3BMQEAAADCoPVPbQlPoAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAPgYgSgJlMHUAAAAA, times: 800}}]}
    good: {spec.cloudInitCommands: ["truncate --size 24M /opt/zeros"]}

  user-name:
    field: spec.users[0].name
    bad: {spec.users: [{name: ops team}]}
    good: {spec.users: [{name: ops}]}
  user-duplicate:
    field: spec.users[1].name
    bad: {spec.users: [{name: ops}, {name: ops, shell: /bin/bash}]}
    good: &bash {spec.users: [{name: ops, shell: /bin/bash}]}
  user-path:
    field: spec.users[0].shell
    bad: {spec.users: [{name: ops, shell: bash}]}
    good: *bash
  user-gecos:
    field: spec.users[0].gecos
    bad: {spec.users: [{name: ops, gecos: "Team: operations"}]}
    good: {spec.users: [{name: ops, gecos: Operations team}]}
  user-sudo:
    field: spec.users[0].sudo
    bad: {spec.users: [{name: ops, sudo: ALL}]}
    good: {spec.users: [{name: ops, sudo: "ALL=(ALL) NOPASSWD:ALL"}]}
  user-password:
    field: spec.users[0].passwdFrom
    bad: {spec.users: [{name: ops, lockPassword: false, passwd: "*", passwdFrom: &hash {secret: {name: team, key: hash}}}]}
    good: &unlocked {spec.users: [{name: ops, lockPassword: false, passwdFrom: *hash}]}
  user-password-hash:
    field: spec.users[0].passwd
    bad: {spec.users: [{name: ops, lockPassword: false, passwd: not-a-real-one}]}
    good: *unlocked
  user-password-locked:
    field: spec.users[0].passwdFrom
    bad: {spec.users: [{name: ops, passwdFrom: *hash}]}
    good: *unlocked
  ssh-private-key:
    field: spec.users[0].sshAuthorizedKeys[0]
    bad: {spec.users: [{name: ops, sshAuthorizedKeys: [*private]}]}
    good: &public {spec.users: [{name: ops, sshAuthorizedKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f]}]}
  ssh-public-key:
    field: spec.users[0].sshAuthorizedKeys[0]
    bad: {spec.users: [{name: ops, sshAuthorizedKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5]}]}
    good: *public

  interface:
    field: spec.network.ethernets[uplink to the core]
    bad: {spec.network.ethernets: {uplink to the core: &dhcp {dhcp4: true}}}
    good: {spec.network.ethernets: {uplink: {dhcp4: true, match: {macaddress: *mac}}}}
  interface-network-data:
    field: spec.host.networkData
    bad: {spec.network.ethernets.eno1: *dhcp, spec.host.networkData: {name: own-network}}
    good: {spec.network.ethernets.eno1: *dhcp}
  interface-bond-member:
    field: spec.network.ethernets[eno1]
    bad: {spec.network: {ethernets: {eno1: *dhcp}, bonds: {bond0: {interfaces: [eno1], parameters: {mode: 802.3ad}}}}}
    good: {spec.network: {ethernets: {eno1: {}}, bonds: {bond0: {dhcp4: true, interfaces: [eno1], parameters: {mode: 802.3ad}}}}}
  interface-renamed:
    field: spec.network.vlans[storage]
    bad: {spec.network: {ethernets: {eno1: *dhcp}, vlans: {storage: {id: 20, link: eno1}}}}
    good: &tagged {spec.network: {ethernets: {eno1: *dhcp}, vlans: {eno1.20: {id: 20, link: eno1}}}}
  interface-mac:
    field: spec.network.ethernets[eno1].match.macaddress
    bad: {spec.network.ethernets.eno1: {dhcp4: true, match: {macaddress: 0000.5e00.5301}}}
    good: {spec.network.ethernets.eno1: {dhcp4: true, match: {macaddress: *mac}}}
  interface-link:
    field: spec.network.vlans[eno1.20].link
    bad: {spec.network: {ethernets: {eno1: *dhcp}, vlans: {eno1.20: {id: 20, link: eth0}}}}
    good: *tagged
  interface-mtu:
    field: spec.network.vlans[eno1.20].mtu
    bad: {spec.network: {ethernets: {eno1: {dhcp4: true, mtu: 1500}}, vlans: &jumbo {eno1.20: {id: 20, link: eno1, mtu: 9000}}}}
    good: {spec.network: {ethernets: {eno1: {dhcp4: true, mtu: 9000}}, vlans: *jumbo}}
  bond-parameters:
    field: spec.network.bonds[bond0].parameters.mode
    bad: {spec.network: {ethernets: &pair {eno1: {}, eno2: {}}, bonds: {bond0: {dhcp4: true, interfaces: [eno1, eno2], parameters: {mode: lacp}}}}}
    good: {spec.network: {ethernets: *pair, bonds: {bond0: {dhcp4: true, interfaces: [eno1, eno2], parameters: {mode: 802.3ad}}}}}
  vlan-id:
    field: spec.network.vlans[eno1.4095].id
    bad: {spec.network: {ethernets: {eno1: *dhcp}, vlans: {eno1.4095: {id: 4095, link: eno1}}}}
    good: *tagged
  interface-address:
    field: spec.network.ethernets[eno1].addresses[0]
    bad: {spec.network.ethernets.eno1.addresses: [192.0.2.63/26]}
    good: {spec.network.ethernets.eno1.addresses: [192.0.2.62/26]}
  interface-route:
    field: spec.network.ethernets[eno1].routes[0].via
    bad: {spec.network.ethernets.eno1: {addresses: [192.0.2.70/26], routes: [{to: default, via: 192.0.2.127}]}}
    good: {spec.network.ethernets.eno1: {addresses: [192.0.2.70/26], routes: [{to: default, via: 192.0.2.65}]}}
  interface-nameservers:
    field: spec.network.ethernets[eno1].nameservers.addresses[0]
    bad: {spec.network.ethernets.eno1: {addresses: [192.0.2.10/24], nameservers: {addresses: [dns.example.test]}}}
    good: {spec.network.ethernets.eno1: {addresses: [192.0.2.10/24], nameservers: {addresses: [192.0.2.53]}}}
  interface-duplicate:
    field: spec.network.ethernets[eno1].addresses[0]
    with:
      - apiVersion: bootstrap.tmax.io/v1alpha1
        kind: NodeConfig
        metadata: {name: worker-2, namespace: lab}
        spec:
          bmc: {address: bmc-2.example.test, credentialsName: bmc-login}
          image: {url: *image, checksum: "https://images.example.test/SHA256SUMS"}
          network: {ethernets: {eno1: {addresses: [192.0.2.10/24]}}}
    bad: {spec.network.ethernets.eno1: {addresses: [192.0.2.10/24], routes: &routes [{to: default, via: 192.0.2.1}]}}
    good: {spec.network.ethernets.eno1: {addresses: [192.0.2.11/24], routes: *routes}}
