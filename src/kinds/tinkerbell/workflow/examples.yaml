base:
  apiVersion: tinkerbell.org/v1alpha1
  kind: Workflow
  metadata: {name: install-worker-1, namespace: lab}
  spec:
    templateRef: install
    hardwareRef: worker-1
    hardwareMap: {device_1: &mac "00:00:5e:00:53:01"}
    bootOptions: {toggleAllowNetboot: true}

rules:
  workflow-template-required:
    field: spec.templateRef
    bad: {spec.templateRef: null}
  workflow-name-length:
    field: metadata.name
    bad: {metadata.name: install-ubuntu-on-worker-1-in-rack-7-of-the-northern-hall, spec.bootOptions.bootMode: netboot}
    good: {spec.bootOptions.bootMode: netboot}
  workflow-hardware-required:
    field: spec.hardwareRef
    bad: {spec.hardwareRef: null}
  workflow-worker:
    field: spec.hardwareMap[device_1]
    with:
      - apiVersion: tinkerbell.org/v1alpha1
        kind: Hardware
        metadata: {name: worker-1, namespace: lab}
        spec: {interfaces: [{dhcp: {mac: *mac}}]}
      - apiVersion: tinkerbell.org/v1alpha1
        kind: Template
        metadata: {name: install, namespace: lab}
        spec:
          data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: a, timeout: 90, image: alpine}]}]}"
    bad: {spec.hardwareMap.device_1: "00:00:5E:00:53:01"}
  workflow-netboot:
    field: spec.bootOptions.toggleAllowNetboot
    with: &hardware
      - apiVersion: tinkerbell.org/v1alpha1
        kind: Hardware
        metadata: {name: worker-1, namespace: lab}
        spec: {interfaces: [{netboot: {allowPXE: false}, dhcp: {mac: *mac}}]}
    bad: {spec.bootOptions.toggleAllowNetboot: false}
  workflow-bmc-required:
    field: spec.bootOptions.bootMode
    with: *hardware
    bad: {spec.bootOptions.bootMode: netboot}
  workflow-duplicate:
    field: spec.hardwareMap[device_1]
    with:
      - apiVersion: tinkerbell.org/v1alpha1
        kind: Workflow
        metadata: {name: other, namespace: lab}
        spec: {templateRef: install, hardwareMap: {device_1: "00:00:5e:00:53:02"}}
    bad: {spec.hardwareMap.device_1: "00:00:5e:00:53:02"}
  reference-dangling:
    field: spec.hardwareRef
    during: check
    with: *hardware
    bad: {spec.hardwareRef: worker1}
