# Shown by `nodegate rules NAME`, and run by the tests. See "Adding a rule" in docs/architecture.md.
base:
  apiVersion: controlplane.cluster.x-k8s.io/v1beta1
  kind: KubeadmControlPlane
  metadata: {name: edge, namespace: lab}
  spec:
    version: v1.33.4
    replicas: 3
    machineTemplate:
      infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3MachineTemplate, name: nodes}
    kubeadmConfigSpec: {}

rules:
  control-plane-size:
    field: spec.replicas
    bad: {spec.replicas: 2}
  kubernetes-version:
    field: spec.version
    bad: {spec.version: v1.33}
  kubernetes-version-step:
    field: spec.version
    old: {}
    bad: {spec.version: v1.35.0}
    good: {spec.version: v1.34.1}
  kubernetes-version-image:
    field: spec.version
    with:
      - {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3MachineTemplate, metadata: {name: nodes, namespace: lab},
         spec: {template: {spec: {image: {url: "https://images.example.test/ubuntu-k8s-v1.33.4.qcow2", checksum: "https://images.example.test/SHA256SUMS", checksumType: sha256}}}}}
    bad: {spec.version: v1.34.1}
  too-few-servers:
    field: spec.replicas
    during: check
    with:
      - {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3MachineTemplate, metadata: {name: nodes, namespace: lab},
         spec: {template: {spec: {image: {url: "https://images.example.test/ubuntu.qcow2", checksum: "https://images.example.test/SHA256SUMS", checksumType: sha256}}}}}
      - {apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {name: only, namespace: lab}, spec: {online: true}}
    bad: {spec.replicas: 3}
    good: {spec.replicas: 1}
  cluster-api-reference:
    field: spec.machineTemplate.infrastructureRef.kind
    bad: {spec.machineTemplate.infrastructureRef.kind: Metal3Machine}
  field-misplaced:
    field: spec.files
    during: check
    bad: {spec.files: [{path: /etc/motd, content: hello}]}
    good: {spec.kubeadmConfigSpec.files: [{path: /etc/motd, content: hello}]}
  kubernetes-flag:
    field: spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs[cloud-provider]
    bad: {spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs: {cloud-provider: external}}
    good: {spec.version: v1.32.8, spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs: {cloud-provider: external}}
  kubernetes-flag-value:
    field: spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs[oidc-issuer-url]
    bad: {spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs: {oidc-issuer-url: "https://id.example.test"}}
    good: {spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs: {oidc-issuer-url: "https://id.example.test", oidc-client-id: edge}}
  kubernetes-feature-gate:
    field: spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs[feature-gates]
    bad: {spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs: {feature-gates: SidecarContainers=false}}
    good: {spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs: {feature-gates: SidecarContainers=true}}
  kubernetes-admission-plugin:
    field: spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs[enable-admission-plugins]
    bad: {spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs: {enable-admission-plugins: PodSecurityPolicy}}
    good: {spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs: {enable-admission-plugins: PodSecurity}}
  kubelet-label:
    field: spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.kubeletExtraArgs[node-labels]
    bad: {spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.kubeletExtraArgs: {node-labels: node-role.kubernetes.io/edge=}}
    good: {spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.kubeletExtraArgs: {node-labels: example.test/role=edge}}
  kubelet-registration:
    field: spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.name
    bad: {spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.name: node_1}
    good: {spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.name: "{{ v1.local_hostname }}"}
  kubelet-uneven:
    field: spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.kubeletExtraArgs
    bad: {spec.kubeadmConfigSpec.initConfiguration.nodeRegistration.kubeletExtraArgs: {cloud-provider: external}}
  kubeadm-setting:
    field: spec.kubeadmConfigSpec.clusterConfiguration.apiServer.certSANs[0]
    bad: {spec.kubeadmConfigSpec.clusterConfiguration.apiServer.certSANs: ["api.example.test:6443"]}
    good: {spec.kubeadmConfigSpec.clusterConfiguration.apiServer.certSANs: [api.example.test]}
  kubeadm-registry:
    field: spec.kubeadmConfigSpec.clusterConfiguration.imageRepository
    bad: {spec.kubeadmConfigSpec.clusterConfiguration.imageRepository: "https://registry.example.test/k8s"}
    good: {spec.kubeadmConfigSpec.clusterConfiguration.imageRepository: registry.example.test/k8s}
  kubeadm-patch:
    field: spec.kubeadmConfigSpec.files[0].path
    bad: {spec.kubeadmConfigSpec: {joinConfiguration: {patches: {directory: /etc/patches}}, files: [{path: /etc/patches/etcd.yml, content: "{}"}]}}
    good: {spec.kubeadmConfigSpec: {joinConfiguration: {patches: {directory: /etc/patches}}, files: [{path: /etc/patches/etcd.yaml, content: "{}"}]}}
  kubeadm-volume:
    field: spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs[token-auth-file]
    bad: {spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs: {token-auth-file: /etc/tokens.csv}, spec.kubeadmConfigSpec.files: [{path: /etc/tokens.csv, content: "x"}]}
    good: {spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs: {token-auth-file: /etc/kubernetes/pki/tokens.csv}, spec.kubeadmConfigSpec.files: [{path: /etc/kubernetes/pki/tokens.csv, content: "x"}]}
  kubeadm-file:
    field: spec.kubeadmConfigSpec.files[0].content
    bad:
      spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs: {encryption-provider-config: /etc/kubernetes/pki/keys.yaml}
      spec.kubeadmConfigSpec.files: [{path: /etc/kubernetes/pki/keys.yaml, content: "resources: [providers: [aescbc: {keys: [secret: short]}]]"}]
  bootstrap-yaml:
    field: spec.kubeadmConfigSpec.users[0].sudo
    bad: {spec.kubeadmConfigSpec.users: [{name: ops, sudo: "ALL=(ALL) NOPASSWD: ALL"}]}
    good: {spec.kubeadmConfigSpec.users: [{name: ops, sudo: "ALL=(ALL) NOPASSWD:ALL"}]}
  bootstrap-order:
    field: spec.kubeadmConfigSpec.files[0].owner
    bad: {spec.kubeadmConfigSpec: {users: [{name: ops}], files: [{path: /etc/motd, content: hello, owner: "ops:ops"}]}}
    good: {spec.kubeadmConfigSpec: {users: [{name: ops}], files: [{path: /etc/motd, content: hello, owner: "root:root"}]}}
  bootstrap-command:
    field: spec.kubeadmConfigSpec.preKubeadmCommands[0]
    bad: {spec.kubeadmConfigSpec.preKubeadmCommands: [reboot]}
    good: {spec.kubeadmConfigSpec.postKubeadmCommands: [reboot]}
  bootstrap-format:
    field: spec.kubeadmConfigSpec.format
    with:
      - {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3MachineTemplate, metadata: {name: nodes, namespace: lab},
         spec: {template: {spec: {image: {url: "https://images.example.test/flatcar.qcow2", checksum: "https://images.example.test/SHA256SUMS", checksumType: sha256}}}}}
    bad: {spec.kubeadmConfigSpec.format: cloud-config}
    good: {spec.kubeadmConfigSpec.format: ignition}
  bootstrap-variable:
    field: spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.name
    with:
      - {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3MachineTemplate, metadata: {name: nodes, namespace: lab},
         spec: {template: {spec: {image: {url: "https://images.example.test/ubuntu.qcow2", checksum: "https://images.example.test/SHA256SUMS", checksumType: sha256}}}}}
    bad: {spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.name: "{{ ds.meta_data.hostname }}"}
    good: {spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.name: "{{ ds.meta_data.name }}"}
  bootstrap-disk:
    field: spec.kubeadmConfigSpec.mounts[0][1]
    bad: {spec.kubeadmConfigSpec: {diskSetup: {filesystems: [{device: /dev/sdb, filesystem: ext4, label: etcd}]}, mounts: [[LABEL=etcd, /var/lib/etcd]]}}
    good: {spec.kubeadmConfigSpec: {diskSetup: {filesystems: [{device: /dev/sdb, filesystem: xfs, label: etcd}]}, mounts: [[LABEL=etcd, /var/lib/etcd]]}}
  bootstrap-ignition:
    field: spec.kubeadmConfigSpec.files[0].permissions
    bad: {spec.kubeadmConfigSpec: {format: ignition, files: [{path: /etc/motd, content: hello, permissions: "644"}]}}
    good: {spec.kubeadmConfigSpec: {format: ignition, files: [{path: /etc/motd, content: hello, permissions: "0644"}]}}
  containerd-config:
    field: spec.kubeadmConfigSpec.files[0].path
    bad: {spec.kubeadmConfigSpec.files: [{path: /etc/containerd/conf.d/debug.toml, content: "[debug]"}]}
    good: {spec.kubeadmConfigSpec: {files: [{path: /etc/containerd/conf.d/debug.toml, content: "[debug]"}], preKubeadmCommands: [systemctl restart containerd]}}
  kube-vip:
    field: spec.kubeadmConfigSpec.files[0].content
    bad:
      spec.kubeadmConfigSpec.files:
        - path: /etc/kubernetes/manifests/kube-vip.yaml
          content: "{kind: Pod, spec: {hostNetwork: true, containers: [image: kube-vip], volumes: [hostPath: {path: /etc/kubernetes/admin.conf}]}}"
