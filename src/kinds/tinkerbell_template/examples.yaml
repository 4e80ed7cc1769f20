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
    field: spec.template.spec.imageLookupOSDistro
    old: &ubuntu {spec.template.spec.imageLookupOSDistro: ubuntu}
    bad: {spec.template.spec.imageLookupOSDistro: rhel}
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
