base:
  apiVersion: metal3.io/v1alpha1
  kind: BareMetalHost
  metadata: {name: worker-1, namespace: lab}
  spec:
    online: true
    bmc:
      address: redfish://bmc-1.example.test/redfish/v1/Systems/1
      credentialsName: bmc-login
    bootMACAddress: &mac "00:00:5e:00:53:01"
    image:
      url: &image https://images.example.test/ubuntu-24.04.qcow2
      checksum: https://images.example.test/SHA256SUMS

rules:
  wipe-guard:
    field: spec.image.url
    old: &provisioned
      status: {provisioning: {ID: "1", state: provisioned, image: {url: *image}}, operationalStatus: OK, poweredOn: true, errorCount: 0, errorMessage: ""}
    bad: {spec.image.url: &next "https://images.example.test/ubuntu-26.04.qcow2"}
    good: {spec.image.url: *next, metadata.annotations: {nodegate.io/allow-wipe: "1"}}
  creation-guard:
    field: metadata.name
    during: undefaulted-write
    with: []
    bad: {}
    good: {metadata.annotations: {baremetalhost.metal3.io/paused: ""}}
  host-power-off:
    field: spec.online
    old: *provisioned
    bad: {spec.online: false}
  host-pending-wipe:
    field: spec.image.url
    old:
      <<: *provisioned
      metadata.annotations: {baremetalhost.metal3.io/detached: '{"force":true}'}
      spec.image.url: *next
    during: webhook-write
    bad: {spec.image.url: *next}
    good: {spec.image.url: *image}
  host-name:
    field: metadata.name
    bad: {metadata.name: 0b5e7c1a-52f0-4c1e-9d43-7a1f6e2b8c90}
  host-disable-power-off:
    field: spec.disablePowerOff
    bad: {spec.disablePowerOff: true, spec.online: false, spec.image: null}
    good: {spec.disablePowerOff: true}
  host-inspection-mode:
    field: spec.inspectionMode
    bad: {spec.inspectionMode: fast, spec.bmc.address: "ipmi://bmc-1.example.test"}
    good: {spec.inspectionMode: fast}
  host-hardware-profile:
    field: spec.hardwareProfile
    bad: {spec.hardwareProfile: default}
  host-firmware:
    field: spec.firmware
    bad: {spec.firmware.sriovEnabled: true}
  host-architecture:
    field: spec.architecture
    bad: {spec.architecture: amd64}
    good: {spec.architecture: x86_64}
  host-secret-reference:
    field: spec.userData.namespace
    bad: {spec.userData: {name: first-boot, namespace: other}}
    good: {spec.userData: {name: first-boot}}
  host-config-drive-unused:
    field: spec.userData
    bad:
      <<: &live
        spec.bmc.address: redfish-virtualmedia://bmc-1.example.test/redfish/v1/Systems/1
        spec.image: {url: "https://images.example.test/rescue.iso", format: live-iso, checksum: null}
      spec.userData.name: first-boot
    good: *live
  host-image-unused:
    field: spec.online
    bad: {spec.online: false}
  host-annotation:
    field: metadata.annotations[reboot.metal3.io]
    bad: {metadata.annotations: {reboot.metal3.io: hard}}
    good: {metadata.annotations: {reboot.metal3.io: '{"mode": "hard"}'}}
  host-annotation-misread:
    field: metadata.annotations[baremetalhost.metal3.io/pause]
    bad: {metadata.annotations: {baremetalhost.metal3.io/pause: ""}}
    good: {metadata.annotations: {baremetalhost.metal3.io/paused: ""}}
  root-device-missing:
    field: spec.rootDeviceHints
    during: check
    with: &inspected
      - apiVersion: metal3.io/v1alpha1
        kind: HardwareData
        metadata: {name: worker-1, namespace: lab}
        spec:
          hardware:
            nics: [{mac: *mac}]
            storage: [{name: /dev/sda, serialNumber: A1, sizeBytes: 480000000000}, {name: /dev/sdb, serialNumber: B2, sizeBytes: 4000000000000}]
    bad: {spec.rootDeviceHints.serialNumber: C3}
    good: {spec.rootDeviceHints.serialNumber: A1}
  root-device-ambiguous:
    field: spec.rootDeviceHints.deviceName
    during: check
    with: *inspected
    bad: {spec.rootDeviceHints.deviceName: /dev/sda}
    good: {spec.rootDeviceHints.serialNumber: A1}
  boot-mac-not-found:
    field: spec.bootMACAddress
    during: check
    with: *inspected
    bad: {spec.bootMACAddress: "00:00:5e:00:53:02"}
  redfish-path:
    field: spec.bmc.address
    bad: {spec.bmc.address: "redfish://bmc-1.example.test/redfish/v1/Managers/1"}
  bmc-address-suspicious:
    field: spec.bmc.address
    bad: {spec.bmc.address: "ipmi://bmc-1.example.test/redfish/v1/Systems/1"}
  image-file-name:
    field: spec.image.url
    bad: {spec.image.url: "https://images.example.test/ubuntu-24.04.qcow2.gz"}
  raid-not-root:
    field: spec.raid.softwareRAIDVolumes
    bad: {spec.raid.softwareRAIDVolumes: [{level: "1"}]}
    good: {spec.raid.softwareRAIDVolumes: [{level: "1", rootVolume: true}]}
  secret-missing:
    field: spec.bmc.credentialsName
    during: check
    with:
      - {apiVersion: v1, kind: Secret, metadata: {name: bmc-login, namespace: default}}
      - {apiVersion: v1, kind: Secret, metadata: {name: login, namespace: lab}}
    bad: {spec.bmc.credentialsName: bmc-login}
    good: {spec.bmc.credentialsName: login}
  secret-content:
    field: spec.bmc.credentialsName
    during: check
    with:
      - {apiVersion: v1, kind: Secret, metadata: {name: short, namespace: lab}, stringData: {user: admin, password: not-a-real-one}}
      - {apiVersion: v1, kind: Secret, metadata: {name: whole, namespace: lab}, stringData: {username: admin, password: not-a-real-one}}
    bad: {spec.bmc.credentialsName: short}
    good: {spec.bmc.credentialsName: whole}
  user-data:
    field: spec.userData.name
    during: check
    with:
      - {apiVersion: v1, kind: Secret, metadata: {name: open, namespace: lab}, stringData: {userData: "#cloud-config\nruncmd: [reboot\n"}}
      - {apiVersion: v1, kind: Secret, metadata: {name: closed, namespace: lab}, stringData: {userData: "#cloud-config\nruncmd: [reboot]\n"}}
    bad: {spec.userData.name: open}
    good: {spec.userData.name: closed}
  network-data:
    field: spec.networkData.name
    during: check
    with:
      - {apiVersion: v1, kind: Secret, metadata: {name: nameless, namespace: lab}, stringData: {networkData: "links: [{id: a, type: phy}]"}}
      - {apiVersion: v1, kind: Secret, metadata: {name: named, namespace: lab}, stringData: {networkData: "links: [{id: a, type: phy, name: eno1}]"}}
      - {apiVersion: v1, kind: Secret, metadata: {name: first-boot, namespace: lab}, stringData: {userData: "#cloud-config\nruncmd: [reboot]\n"}}
    bad: {spec.userData.name: first-boot, spec.networkData.name: nameless}
    good: {spec.userData.name: first-boot, spec.networkData.name: named}
