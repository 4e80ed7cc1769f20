base:
  apiVersion: tinkerbell.org/v1alpha1
  kind: Template
  metadata: {name: install, namespace: lab}
  spec:
    data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: a, timeout: 90, image: quay.io/tinkerbell/actions/image2disk, environment: {DEST_DISK: /dev/sda, IMG_URL: 'https://images.example.test/os.raw'}}]}]}"

rules:
  action-setting:
    field: spec.data
    bad:
      spec.data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: a, timeout: 90, image: quay.io/tinkerbell/actions/image2disk, environment: {BLOCK_DEVICE: /dev/sda, IMG_URL: 'https://images.example.test/os.raw'}}]}]}"
  action-setting-suspicious:
    field: spec.data
    bad:
      spec.data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: a, timeout: 90, image: quay.io/tinkerbell/actions/image2disk, environment: {DEST_DISK: /dev/sda, IMG_URL: 'https://images.example.test/os.raw.gz'}}]}]}"
  action-device:
    field: spec.data
    bad:
      spec.data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: a, timeout: 90, image: quay.io/tinkerbell/actions/image2disk, environment: {DEST_DISK: /dev/nvme0, IMG_URL: 'https://images.example.test/os.raw'}}]}]}"
  action-image-source:
    field: spec.data
    bad:
      spec.data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: a, timeout: 90, image: image2disk, environment: {DEST_DISK: /dev/sda, IMG_URL: 'https://images.example.test/os.raw'}}]}]}"
  action-order:
    field: spec.data
    bad:
      spec.data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: a, timeout: 90, image: alpine, pid: host, command: [reboot]}]}]}"
