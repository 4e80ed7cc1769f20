# Shown by `nodegate rules NAME`, and run by the tests. See "Adding a rule" in docs/architecture.md.
base:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: TinkerbellMachineTemplate
  metadata: {name: workers, namespace: lab}
  spec:
    template:
      spec:
        hardwareAffinity:
          required: [&worker {labelSelector: {matchLabels: {role: worker}}}]

rules:
  upstream-schema:
    field: spec.template.spec.bootOptions.bootMode
    bad: {spec.template.spec.bootOptions.bootMode: pxe}
    good: {spec.template.spec.bootOptions.bootMode: netboot}
  template-machine-identity:
    field: spec.template.spec.hardwareName
    bad: {spec.template.spec: {hardwareName: server-7, hardwareAffinity: null}}
  template-immutable:
    field: spec.template.spec.imageLookupOSVersion
    old: &ubuntu {spec.template.spec.imageLookupOSVersion: "22.04"}
    bad: {spec.template.spec.imageLookupOSVersion: "24.04"}
    good: *ubuntu

  affinity-unsatisfiable:
    field: spec.template.spec.hardwareAffinity.required[0].labelSelector
    bad: {spec.template.spec.hardwareAffinity.required: [{labelSelector: {matchLabels: {role: worker}, matchExpressions: [{key: role, operator: In, values: [storage]}]}}]}
    good: {spec.template.spec.hardwareAffinity.required: [*worker, {labelSelector: {matchLabels: {role: storage}}}]}
  affinity-empty-term:
    field: spec.template.spec.hardwareAffinity.required[1].labelSelector
    bad: {spec.template.spec.hardwareAffinity.required: [*worker, {labelSelector: {}}]}
  affinity-overlap:
    field: spec.template.spec.hardwareAffinity.preferred[1]
    bad:
      spec.template.spec.hardwareAffinity.preferred:
        - &rack {weight: 50, hardwareAffinityTerm: {labelSelector: {matchLabels: {rack: a}}}}
        - {weight: 10, hardwareAffinityTerm: {labelSelector: {matchLabels: {disk: ssd}}}}
    good:
      spec.template.spec.hardwareAffinity.preferred:
        - *rack
        - {weight: 10, hardwareAffinityTerm: {labelSelector: {matchLabels: {rack: b}}}}

  iso-url-required:
    field: spec.template.spec.bootOptions.isoURL
    bad: {spec.template.spec.bootOptions: {bootMode: isoboot}}
    good: &iso {spec.template.spec.bootOptions: {bootMode: isoboot, isoURL: "http://192.0.2.10:7171/iso/hook.iso"}}
  iso-url-host:
    field: spec.template.spec.bootOptions.isoURL
    bad: {spec.template.spec.bootOptions: {bootMode: isoboot, isoURL: "http://localhost:7171/iso/hook.iso"}}
    good: *iso
  iso-url-path:
    field: spec.template.spec.bootOptions.isoURL
    bad: {spec.template.spec.bootOptions: {bootMode: isoboot, isoURL: "http://192.0.2.10:7171/hook.iso"}}
    good: *iso
  iso-url-placeholder:
    field: spec.template.spec.bootOptions.isoURL
    bad: {spec.template.spec.bootOptions: {bootMode: isoboot, isoURL: "http://192.0.2.10:7171/iso/:macAddress/hook.iso"}}
    good: *iso
  boot-option-unused:
    field: spec.template.spec.bootOptions.isoURL
    bad: {spec.template.spec.bootOptions: {bootMode: netboot, isoURL: "http://192.0.2.10:7171/iso/hook.iso"}}
    good: *iso

  boot-preparation-missing:
    field: spec.template.spec.bootOptions.custombootConfig.preparingActions
    bad: {spec.template.spec.bootOptions: {bootMode: customboot}}
    good: &pxe {spec.template.spec.bootOptions: {bootMode: customboot, custombootConfig: {preparingActions: [{bootDevice: {device: pxe}}, &start {powerAction: "on"}]}}}
  boot-action-empty:
    field: spec.template.spec.bootOptions.custombootConfig.preparingActions[0]
    bad: {spec.template.spec.bootOptions: {bootMode: customboot, custombootConfig: {preparingActions: [{}, *start]}}}
    good: *pxe
  boot-device-required:
    field: spec.template.spec.bootOptions.custombootConfig.preparingActions[0].oneTimeBootDeviceAction.device
    bad: {spec.template.spec.bootOptions: {bootMode: customboot, custombootConfig: {preparingActions: [{oneTimeBootDeviceAction: {device: []}}, *start]}}}
    good: *pxe
  boot-device-unknown:
    field: spec.template.spec.bootOptions.custombootConfig.preparingActions[0].bootDevice.device
    bad: {spec.template.spec.bootOptions: {bootMode: customboot, custombootConfig: {preparingActions: [{bootDevice: {device: network}}, *start]}}}
    good: *pxe
  virtual-media-kind:
    field: spec.template.spec.bootOptions.custombootConfig.preparingActions[0].virtualMediaAction.kind
    bad: {spec.template.spec.bootOptions: {bootMode: customboot, custombootConfig: {preparingActions: [{virtualMediaAction: {kind: ISO}}]}}}
    good: {spec.template.spec.bootOptions: {bootMode: customboot, custombootConfig: {preparingActions: [{virtualMediaAction: {kind: CD}}]}}}

  virtual-media-url:
    field: spec.template.spec.bootOptions.custombootConfig.preparingActions[0].virtualMediaAction.mediaURL
    bad: {spec.template.spec.bootOptions: {bootMode: customboot, custombootConfig: {preparingActions: [{virtualMediaAction: {kind: CD, mediaURL: "http://192.0.2.10/{{ .Hardware.Metadata.Instance.ID/hook.iso"}}]}}}
    good: {spec.template.spec.bootOptions: {bootMode: customboot, custombootConfig: {preparingActions: [{virtualMediaAction: {kind: CD, mediaURL: "http://192.0.2.10/{{ .Hardware.Metadata.Instance.ID }}/hook.iso"}}]}}}

  image-format-syntax:
    field: spec.template.spec.imageLookupFormat
    bad: {spec.template.spec.imageLookupFormat: "{{.BaseRegistry}}/{{lower .OSDistro}}.gz"}
    good: &format {spec.template.spec.imageLookupFormat: "{{.BaseRegistry}}/{{.OSDistro}}.gz"}
  image-format-field:
    field: spec.template.spec.imageLookupFormat
    bad: {spec.template.spec.imageLookupFormat: "{{.Registry}}/{{.OSDistro}}.gz"}
    good: *format
  image-reference:
    field: spec.template.spec.imageLookupFormat
    bad: {spec.template.spec.imageLookupFormat: "https://{{.BaseRegistry}}/{{.OSDistro}}.raw"}
    good: *format
  image-field-unused:
    field: spec.template.spec.imageLookupOSVersion
    bad: {spec.template.spec: {imageLookupFormat: "{{.BaseRegistry}}/{{.OSDistro}}.gz", imageLookupOSVersion: "24.04"}}
    good: {spec.template.spec.imageLookupOSVersion: "24.04"}
  image-version-inherited:
    field: spec.template.spec.imageLookupOSVersion
    bad: {spec.template.spec.imageLookupOSDistro: flatcar}
    good: {spec.template.spec: {imageLookupOSDistro: flatcar, imageLookupOSVersion: "4081"}}

  workflow-template-syntax:
    field: spec.template.spec.templateOverride
    bad:
      spec.template.spec.templateOverride: |
        name: install
        global_timeout: 600
        tasks:
          - name: install
            worker: "{{.device_1}}"
            actions:
              - {name: write, image: actions.example.test/write:v1, timeout: 90, environment: {DISK: "{{ index .Hardware.Disks 0 }"}}
    good: &workflow
      spec.template.spec.templateOverride: |
        name: install
        global_timeout: 600
        tasks:
          - name: install
            worker: "{{.device_1}}"
            actions:
              - {name: write, image: actions.example.test/write:v1, timeout: 90, environment: {DISK: "{{ index .Hardware.Disks 0 }}"}}
  workflow-foreign-variable:
    field: spec.template.spec.templateOverride
    bad:
      spec.template.spec.templateOverride: |
        name: install
        global_timeout: 600
        tasks:
          - name: install
            worker: "{{.device_1}}"
            actions:
              - {name: write, image: actions.example.test/write:v1, timeout: 90, environment: {DISK: "{{ ds.meta_data.disk }}"}}
    good: *workflow
  workflow-function:
    field: spec.template.spec.templateOverride
    bad:
      spec.template.spec.templateOverride: |
        name: install
        global_timeout: 600
        tasks:
          - name: install
            worker: "{{.device_1}}"
            actions:
              - {name: write, image: actions.example.test/write:v1, timeout: 90, environment: {DISK: "{{ firstDisk .Hardware }}"}}
    good: *workflow
  workflow-data:
    field: spec.template.spec.templateOverride
    bad:
      spec.template.spec.templateOverride: |
        name: install
        global_timeout: 600
        tasks:
          - name: install
            worker: "{{.device_1}}"
            actions:
              - {name: write, image: actions.example.test/write:v1, timeout: 90, environment: {DISK: "{{ .disk }}"}}
    good: *workflow
  workflow-disk-count:
    field: spec.template.spec.templateOverride
    bad:
      spec.template.spec.templateOverride: |
        name: install
        global_timeout: 600
        tasks:
          - name: install
            worker: "{{.device_1}}"
            actions:
              - {name: write, image: actions.example.test/write:v1, timeout: 90, environment: {DISK: "{{ index .Hardware.Disks 1 }}"}}
    good: *workflow
  workflow-yaml:
    field: spec.template.spec.templateOverride
    bad:
      spec.template.spec.templateOverride: |
        name: install
        global_timeout: 600
        tasks:
          - name: install
            worker: "{{.device_1}}"
            actions:
              - {name: write, image: actions.example.test/write:v1, timeout: 90s, environment: {DISK: "{{ index .Hardware.Disks 0 }}"}}
    good: *workflow
  template-limit:
    field: spec.template.spec.templateOverride
    bad: {spec.template.spec.templateOverride: {$repeat: "{{ if .device_1 }}", times: 60}}
    good: *workflow
  workflow-structure:
    field: spec.template.spec.templateOverride
    bad:
      spec.template.spec.templateOverride: |
        name: install
        global_timeout: 600
        tasks:
          - name: install
            actions:
              - {name: write, image: actions.example.test/write:v1, timeout: 90, environment: {DISK: "{{ index .Hardware.Disks 0 }}"}}
    good: *workflow
  workflow-action-image:
    field: spec.template.spec.templateOverride
    bad:
      spec.template.spec.templateOverride: |
        name: install
        global_timeout: 600
        tasks:
          - name: install
            worker: "{{.device_1}}"
            actions:
              - {name: write, image: "https://actions.example.test/write:v1", timeout: 90, environment: {DISK: "{{ index .Hardware.Disks 0 }}"}}
    good: *workflow
  workflow-timeout:
    field: spec.template.spec.templateOverride
    bad:
      spec.template.spec.templateOverride: |
        name: install
        global_timeout: 600
        tasks:
          - name: install
            worker: "{{.device_1}}"
            actions:
              - {name: write, image: actions.example.test/write:v1, environment: {DISK: "{{ index .Hardware.Disks 0 }}"}}
    good: *workflow
  workflow-fixed-worker:
    field: spec.template.spec.templateOverride
    bad:
      spec.template.spec.templateOverride: |
        name: install
        global_timeout: 600
        tasks:
          - name: install
            worker: "00:00:5e:00:53:01"
            actions:
              - {name: write, image: actions.example.test/write:v1, timeout: 90, environment: {DISK: "{{ index .Hardware.Disks 0 }}"}}
    good: *workflow
  action-restart-missing:
    field: spec.template.spec.templateOverride
    bad:
      spec.template.spec.templateOverride: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: image, timeout: 90, image: quay.io/tinkerbell/actions/image2disk, environment: {DEST_DISK: /dev/sda, IMG_URL: 'https://images.example.test/os.raw'}}]}]}"
    good:
      spec.template.spec.templateOverride: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: image, timeout: 90, image: quay.io/tinkerbell/actions/image2disk, environment: {DEST_DISK: /dev/sda, IMG_URL: 'https://images.example.test/os.raw'}}, {name: restart, timeout: 90, image: ghcr.io/jacobweinstock/waitdaemon, command: [reboot], pid: host, volumes: ['/var/run/docker.sock:/var/run/docker.sock'], environment: {IMAGE: alpine}}]}]}"
  action-image-missing:
    field: spec.template.spec.templateOverride
    bad:
      spec.template.spec.templateOverride: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: file, timeout: 90, image: quay.io/tinkerbell/actions/writefile, environment: {DEST_DISK: /dev/sda1, FS_TYPE: ext4, DEST_PATH: /etc/motd, MODE: '0644', DIRMODE: '0755', UID: 0, GID: 0, CONTENTS: hello}}, {name: restart, timeout: 90, image: ghcr.io/jacobweinstock/waitdaemon, command: [reboot], pid: host, volumes: ['/var/run/docker.sock:/var/run/docker.sock'], environment: {IMAGE: alpine}}]}]}"
    good:
      spec.template.spec.templateOverride: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: image, timeout: 90, image: quay.io/tinkerbell/actions/image2disk, environment: {DEST_DISK: /dev/sda, IMG_URL: 'https://images.example.test/os.raw'}}, {name: file, timeout: 90, image: quay.io/tinkerbell/actions/writefile, environment: {DEST_DISK: /dev/sda1, FS_TYPE: ext4, DEST_PATH: /etc/motd, MODE: '0644', DIRMODE: '0755', UID: 0, GID: 0, CONTENTS: hello}}, {name: restart, timeout: 90, image: ghcr.io/jacobweinstock/waitdaemon, command: [reboot], pid: host, volumes: ['/var/run/docker.sock:/var/run/docker.sock'], environment: {IMAGE: alpine}}]}]}"

  hardware-unavailable:
    field: spec.template.spec.hardwareAffinity
    with:
      - &hardware {apiVersion: tinkerbell.org/v1alpha1, kind: Hardware, metadata: {name: server-1, namespace: lab, labels: {role: worker}}, spec: {disks: [{device: /dev/sda}], interfaces: [{dhcp: {ip: {address: 192.0.2.21}}}], metadata: {instance: {id: "00:00:5e:00:53:21"}}}}
    bad: {spec.template.spec.hardwareAffinity.required: [{labelSelector: {matchLabels: {role: storage}}}]}
  hardware-incomplete:
    field: spec.template.spec.hardwareAffinity
    with:
      - *hardware
      - {apiVersion: tinkerbell.org/v1alpha1, kind: Hardware, metadata: {name: server-2, namespace: lab, labels: {role: storage}}, spec: {interfaces: [{dhcp: {ip: {address: 192.0.2.21}}}], metadata: {instance: {id: "00:00:5e:00:53:21"}}}}
    bad: {spec.template.spec.hardwareAffinity.required: [{labelSelector: {matchLabels: {role: storage}}}]}
  hardware-boot:
    field: spec.template.spec.bootOptions.bootMode
    with: [*hardware]
    bad: {spec.template.spec.bootOptions.bootMode: netboot}
  hardware-namespace:
    field: spec.template.spec.hardwareAffinity
    with:
      - *hardware
      - {apiVersion: tinkerbell.org/v1alpha1, kind: Hardware, metadata: {name: server-3, namespace: other, labels: {role: storage}}, spec: {disks: [{device: /dev/sda}], interfaces: [{dhcp: {ip: {address: 192.0.2.21}}}], metadata: {instance: {id: "00:00:5e:00:53:21"}}}}
    bad: {spec.template.spec.hardwareAffinity.required: [{labelSelector: {matchLabels: {role: storage}}}]}
