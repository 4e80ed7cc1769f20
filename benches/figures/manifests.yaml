# What is reviewed, beside the files in examples/. Each request has its own number for the 7s.
node-config:
  apiVersion: bootstrap.tmax.io/v1alpha1
  kind: NodeConfig
  metadata:
    name: worker-77777777
    labels: {rack: a}
  spec:
    bmc:
      address: redfish://bmc-77777777.example.test/redfish/v1/Systems/1
      credentialsName: bmc-login
      bootMACAddress: "02:00:77:77:77:77"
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
        sshAuthorizedKeys:
          - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f ops@example.test
    files:
      - path: /etc/sysctl.d/90-kubernetes.conf
        permissions: "0644"
        content: |
          net.ipv4.ip_forward = 1
          net.bridge.bridge-nf-call-iptables = 1
      - path: /etc/motd
        content: |
          This is worker-77777777.
    cloudInitCommands:
      - sysctl --system
      - systemctl enable --now containerd

host:
  apiVersion: metal3.io/v1alpha1
  kind: BareMetalHost
  metadata:
    name: db-77777777
    labels: {rack: a}
  spec:
    online: true
    bootMACAddress: "02:00:77:77:77:77"
    bmc:
      address: redfish://bmc-77777777.example.test/redfish/v1/Systems/1
      credentialsName: bmc-login
    rootDeviceHints:
      deviceName: /dev/disk/by-path/pci-0000:01:00.0-nvme-1
    image:
      url: https://images.example.test/ubuntu-24.04.qcow2
      checksum: https://images.example.test/ubuntu-24.04.qcow2.sha256sum
      checksumType: sha256
      format: qcow2

hardware:
  apiVersion: tinkerbell.org/v1alpha1
  kind: Hardware
  metadata: {name: edge-77777777}
  spec:
    disks: [{device: /dev/nvme0n1}]
    metadata:
      instance: {id: "02:00:77:77:77:77", hostname: edge-77777777}
    interfaces:
      - dhcp:
          mac: "02:00:77:77:77:77"
          hostname: edge-77777777
          lease_time: 86400
          ip: {address: 192.0.2.31, netmask: 255.255.255.0, gateway: 192.0.2.1}
        netboot: {allowPXE: true, allowWorkflow: true}

workflow: |
  version: "0.1"
  name: install-77777777
  global_timeout: 6000
  tasks:
    - name: install
      worker: "{{.device_1}}"
      volumes:
        - /dev:/dev
      actions:
        - name: stream-image
          image: actions.example.test/image2disk:v1
          timeout: 600
          environment:
            DEST_DISK: {{ index .Hardware.Disks 0 }}
            IMG_URL: https://images.example.test/ubuntu-24.04.raw.gz
            COMPRESSED: "true"
        - name: write-datasource
          image: actions.example.test/writefile:v1
          timeout: 90
          environment:
            DEST_DISK: {{ formatPartition ( index .Hardware.Disks 0 ) 1 }}
            DEST_PATH: /etc/cloud/ds-identify.cfg
            FS_TYPE: ext4
            CONTENTS: "datasource: Ec2"
            MODE: "0600"
            DIRMODE: "0700"
            UID: 0
            GID: 0
        - name: kexec
          image: actions.example.test/kexec:v1
          timeout: 90
          pid: host
          environment:
            BLOCK_DEVICE: {{ formatPartition ( index .Hardware.Disks 0 ) 1 }}
            FS_TYPE: ext4

metal3-template:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: Metal3MachineTemplate
  metadata: {name: workers}
  spec:
    nodeReuse: false
    template:
      spec:
        hostSelector:
          matchLabels: {role: worker}
        image:
          url: https://images.example.test/node.qcow2
          checksum: https://images.example.test/SHA256SUMS
          checksumType: sha256

cluster-deployment:
  apiVersion: hive.openshift.io/v1
  kind: ClusterDeployment
  metadata: {name: dev}
  spec:
    clusterName: dev
    baseDomain: example.test
    hibernateAfter: 48h
    installed: true
    platform:
      aws:
        region: eu-west-1
        credentialsSecretRef: {name: cloud-credentials}
    clusterMetadata:
      clusterID: "77777777"
      infraID: dev-77777777
      adminKubeconfigSecretRef: {name: machinecontroller-kubeconfig}
