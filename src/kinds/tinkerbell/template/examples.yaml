base:
  apiVersion: tinkerbell.org/v1alpha1
  kind: Template
  metadata: {name: install, namespace: lab}
  spec:
    data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: a, timeout: 90, image: quay.io/tinkerbell/actions/image2disk, environment: {DEST_DISK: /dev/sda, IMG_URL: 'https://images.example.test/os.raw'}}]}]}"

rules:
  action-variable-missing:
    field: spec.data
    bad:
      spec.data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: a, timeout: 90, image: quay.io/tinkerbell/actions/image2disk, environment: {BLOCK_DEVICE: /dev/sda, IMG_URL: 'https://images.example.test/os.raw'}}]}]}"
  action-image-format:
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
  action-restart-unreported:
    field: spec.data
    bad:
      spec.data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: a, timeout: 90, image: alpine, pid: host, command: [reboot]}]}]}"
    good:
      spec.data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: restart, timeout: 90, image: ghcr.io/jacobweinstock/waitdaemon, command: [reboot], pid: host, volumes: ['/var/run/docker.sock:/var/run/docker.sock'], environment: {IMAGE: alpine}}]}]}"
  action-variable-invalid:
    field: spec.data
    bad:
      spec.data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: a, timeout: 90, image: quay.io/tinkerbell/actions/image2disk, environment: {DEST_DISK: /dev/sda, IMG_URL: 'ftp://images.example.test/os.raw'}}]}]}"
  action-container:
    field: spec.data
    bad:
      spec.data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: start, timeout: 90, image: quay.io/tinkerbell/actions/kexec, environment: {BLOCK_DEVICE: /dev/sda1, FS_TYPE: ext4}}]}]}"
    good:
      spec.data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: start, timeout: 90, image: quay.io/tinkerbell/actions/kexec, pid: host, environment: {BLOCK_DEVICE: /dev/sda1, FS_TYPE: ext4}}]}]}"
  action-file-empty:
    field: spec.data
    bad:
      spec.data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: file, timeout: 90, image: quay.io/tinkerbell/actions/writefile, environment: {DEST_DISK: /dev/sda1, FS_TYPE: ext4, DEST_PATH: /etc/motd, MODE: '0644', DIRMODE: '0755', UID: 0, GID: 0}}]}]}"
    good:
      spec.data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: file, timeout: 90, image: quay.io/tinkerbell/actions/writefile, environment: {DEST_DISK: /dev/sda1, FS_TYPE: ext4, DEST_PATH: /etc/motd, MODE: '0644', DIRMODE: '0755', UID: 0, GID: 0, CONTENTS: hello}}]}]}"
  action-cexec:
    field: spec.data
    bad:
      spec.data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: run, timeout: 90, image: quay.io/tinkerbell/actions/cexec, environment: {BLOCK_DEVICE: /dev/sda1, FS_TYPE: ext4, CHROOT: 'y', CMD_LINE: 'date > /installed'}}]}]}"
    good:
      spec.data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: run, timeout: 90, image: quay.io/tinkerbell/actions/cexec, environment: {BLOCK_DEVICE: /dev/sda1, FS_TYPE: ext4, CHROOT: 'y', CMD_LINE: 'date > /installed', DEFAULT_INTERPRETER: /bin/sh -c}}]}]}"
  action-kexec:
    field: spec.data
    bad:
      spec.data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: start, timeout: 90, image: quay.io/tinkerbell/actions/kexec, pid: host, environment: {BLOCK_DEVICE: /dev/sda1, FS_TYPE: vfat}}]}]}"
    good:
      spec.data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: start, timeout: 90, image: quay.io/tinkerbell/actions/kexec, pid: host, environment: {BLOCK_DEVICE: /dev/sda1, FS_TYPE: ext4}}]}]}"
  action-rootio:
    field: spec.data
    bad:
      spec.data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: a, timeout: 90, image: quay.io/tinkerbell/actions/rootio, environment: {MIRROR_HOST: metadata.example.test}}]}]}"
    good:
      spec.data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: a, timeout: 90, image: quay.io/tinkerbell/actions/rootio, command: [partition], environment: {MIRROR_HOST: metadata.example.test}}]}]}"
  action-waitdaemon:
    field: spec.data
    bad:
      spec.data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: restart, timeout: 90, image: ghcr.io/jacobweinstock/waitdaemon, command: [reboot], volumes: ['/var/run/docker.sock:/var/run/docker.sock'], environment: {IMAGE: alpine}}]}]}"
    good:
      spec.data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: restart, timeout: 90, image: ghcr.io/jacobweinstock/waitdaemon, command: [reboot], pid: host, volumes: ['/var/run/docker.sock:/var/run/docker.sock'], environment: {IMAGE: alpine}}]}]}"
  action-after-restart:
    field: spec.data
    bad:
      spec.data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: restart, timeout: 90, image: ghcr.io/jacobweinstock/waitdaemon, command: [reboot], pid: host, volumes: ['/var/run/docker.sock:/var/run/docker.sock'], environment: {IMAGE: alpine}}, {name: file, timeout: 90, image: quay.io/tinkerbell/actions/writefile, environment: {DEST_DISK: /dev/sda1, FS_TYPE: ext4, DEST_PATH: /etc/motd, MODE: '0644', DIRMODE: '0755', UID: 0, GID: 0, CONTENTS: hello}}]}]}"
    good:
      spec.data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: file, timeout: 90, image: quay.io/tinkerbell/actions/writefile, environment: {DEST_DISK: /dev/sda1, FS_TYPE: ext4, DEST_PATH: /etc/motd, MODE: '0644', DIRMODE: '0755', UID: 0, GID: 0, CONTENTS: hello}}, {name: restart, timeout: 90, image: ghcr.io/jacobweinstock/waitdaemon, command: [reboot], pid: host, volumes: ['/var/run/docker.sock:/var/run/docker.sock'], environment: {IMAGE: alpine}}]}]}"
  action-before-image:
    field: spec.data
    bad:
      spec.data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: file, timeout: 90, image: quay.io/tinkerbell/actions/writefile, environment: {DEST_DISK: /dev/sda1, FS_TYPE: ext4, DEST_PATH: /etc/motd, MODE: '0644', DIRMODE: '0755', UID: 0, GID: 0, CONTENTS: hello}}, {name: image, timeout: 90, image: quay.io/tinkerbell/actions/image2disk, environment: {DEST_DISK: /dev/sda, IMG_URL: 'https://images.example.test/os.raw'}}]}]}"
    good:
      spec.data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: image, timeout: 90, image: quay.io/tinkerbell/actions/image2disk, environment: {DEST_DISK: /dev/sda, IMG_URL: 'https://images.example.test/os.raw'}}, {name: file, timeout: 90, image: quay.io/tinkerbell/actions/writefile, environment: {DEST_DISK: /dev/sda1, FS_TYPE: ext4, DEST_PATH: /etc/motd, MODE: '0644', DIRMODE: '0755', UID: 0, GID: 0, CONTENTS: hello}}]}]}"
  workflow-task-empty:
    field: spec.data
    bad:
      spec.data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: []}]}"
  workflow-unknown-key:
    field: spec.data
    bad:
      spec.data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: a, timeout: 90, image: alpine, comand: [date]}]}]}"
    good:
      spec.data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: a, timeout: 90, image: alpine, command: [date]}]}]}"
  workflow-hardware-field:
    field: spec.data
    bad:
      spec.data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: a, timeout: 90, image: alpine, environment: {DISK: '{{ index .Hardware.Disk 0 }}'}}]}]}"
    good:
      spec.data: "{name: w, global_timeout: 900, tasks: [{name: t, worker: '{{.device_1}}', actions: [{name: a, timeout: 90, image: alpine, environment: {DISK: '{{ index .Hardware.Disks 0 }}'}}]}]}"
