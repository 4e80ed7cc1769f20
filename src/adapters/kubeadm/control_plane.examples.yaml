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
    field: spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.kubeletExtraArgs[kube-reserved]
    bad: {spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.kubeletExtraArgs: {kube-reserved: memory=1GB}}
    good: {spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.kubeletExtraArgs: {kube-reserved: memory=1Gi}}
  kubernetes-cloud-provider:
    field: spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.kubeletExtraArgs[cloud-provider]
    bad: {spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.kubeletExtraArgs: {cloud-provider: aws}}
    good: {spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.kubeletExtraArgs: {cloud-provider: external}}
  kubernetes-tls:
    field: spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs[tls-min-version]
    bad: {spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs: {tls-min-version: TLS12}}
    good: {spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs: {tls-min-version: VersionTLS12}}
  kubernetes-flag-combination:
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
  kubelet-taint:
    field: spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.kubeletExtraArgs[register-with-taints]
    bad: {spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.kubeletExtraArgs: {register-with-taints: pool=gpu}}
    good: {spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.kubeletExtraArgs: {register-with-taints: "pool=gpu:NoSchedule"}}
  kubelet-taint-effect:
    field: spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.taints[0].effect
    bad: {spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.taints: [{key: gpu, effect: noschedule}]}
    good: {spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.taints: [{key: gpu, effect: NoSchedule}]}
  kubelet-registration:
    field: spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.name
    bad: {spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.name: node_1}
    good: {spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.name: "{{ v1.local_hostname }}"}
  kubelet-uneven:
    field: spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.kubeletExtraArgs
    bad: {spec.kubeadmConfigSpec.initConfiguration.nodeRegistration.kubeletExtraArgs: {cloud-provider: external}}
  kubeadm-certificate-name:
    field: spec.kubeadmConfigSpec.clusterConfiguration.apiServer.certSANs[0]
    bad: {spec.kubeadmConfigSpec.clusterConfiguration.apiServer.certSANs: ["api.example.test:6443"]}
    good: {spec.kubeadmConfigSpec.clusterConfiguration.apiServer.certSANs: [api.example.test]}
  kubeadm-preflight:
    field: spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.ignorePreflightErrors
    bad: {spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.ignorePreflightErrors: [all, Swap]}
    good: {spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.ignorePreflightErrors: [Swap]}
  kubeadm-phase:
    field: spec.kubeadmConfigSpec.initConfiguration.skipPhases[0]
    bad: {spec.kubeadmConfigSpec.initConfiguration.skipPhases: [kube-proxy]}
    good: {spec.kubeadmConfigSpec.initConfiguration.skipPhases: [addon/kube-proxy]}
  kubeadm-endpoint:
    field: spec.kubeadmConfigSpec.clusterConfiguration.controlPlaneEndpoint
    bad: {spec.kubeadmConfigSpec.clusterConfiguration.controlPlaneEndpoint: "https://api.example.test:6443"}
    good: {spec.kubeadmConfigSpec.clusterConfiguration.controlPlaneEndpoint: "api.example.test:6443"}
  kubeadm-etcd:
    field: spec.kubeadmConfigSpec.clusterConfiguration.etcd.local
    bad: {spec.kubeadmConfigSpec.clusterConfiguration.etcd: {local: {dataDir: /data/etcd}, external: {endpoints: ["https://etcd.example.test:2379"], caFile: /etc/etcd/ca.crt, certFile: /etc/etcd/client.crt, keyFile: /etc/etcd/client.key}}}
    good: {spec.kubeadmConfigSpec.clusterConfiguration.etcd: {local: {dataDir: /data/etcd}}}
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
  kubeadm-volume-entry:
    field: spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraVolumes[0].name
    bad: {spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraVolumes: [{name: audit.log, hostPath: /var/log/audit, mountPath: /var/log/audit}]}
    good: {spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraVolumes: [{name: audit-log, hostPath: /var/log/audit, mountPath: /var/log/audit}]}
  kubeadm-file:
    field: spec.kubeadmConfigSpec.files[0].content
    bad:
      spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs: {encryption-provider-config: /etc/kubernetes/pki/keys.yaml}
      spec.kubeadmConfigSpec.files: [{path: /etc/kubernetes/pki/keys.yaml, content: "resources: [providers: [aescbc: {keys: [secret: short]}]]"}]
  bootstrap-yaml:
    field: spec.kubeadmConfigSpec.users[0].sudo
    bad: {spec.kubeadmConfigSpec.users: [{name: ops, sudo: "ALL=(ALL) NOPASSWD: ALL"}]}
    good: {spec.kubeadmConfigSpec.users: [{name: ops, sudo: "ALL=(ALL) NOPASSWD:ALL"}]}
  bootstrap-file-owner:
    field: spec.kubeadmConfigSpec.files[0].owner
    bad: {spec.kubeadmConfigSpec: {users: [{name: ops}], files: [{path: /etc/motd, content: hello, owner: "ops:ops"}]}}
    good: {spec.kubeadmConfigSpec: {users: [{name: ops}], files: [{path: /etc/motd, content: hello, owner: "root:root"}]}}
  bootstrap-file-hidden:
    field: spec.kubeadmConfigSpec.files[0].path
    bad: {spec.kubeadmConfigSpec: {mounts: [[/dev/sdb, /data]], files: [{path: /data/motd, content: hello}]}}
    good: {spec.kubeadmConfigSpec: {mounts: [[/dev/sdb, /data]], files: [{path: /etc/motd, content: hello}]}}
  bootstrap-file-overwritten:
    field: spec.kubeadmConfigSpec.files[0].path
    bad: {spec.kubeadmConfigSpec.files: [{path: /var/lib/kubelet/config.yaml, content: "maxPods: 200"}]}
    good: {spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.kubeletExtraArgs: {max-pods: "200"}}
  bootstrap-command-exit:
    field: spec.kubeadmConfigSpec.preKubeadmCommands[0]
    bad: {spec.kubeadmConfigSpec.preKubeadmCommands: [reboot]}
    good: {spec.kubeadmConfigSpec.postKubeadmCommands: [reboot]}
  bootstrap-command-bash:
    field: spec.kubeadmConfigSpec.preKubeadmCommands[0]
    with:
      - {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3MachineTemplate, metadata: {name: nodes, namespace: lab},
         spec: {template: {spec: {image: {url: "https://images.example.test/ubuntu.qcow2", checksum: "https://images.example.test/SHA256SUMS", checksumType: sha256}}}}}
    bad: {spec.kubeadmConfigSpec.preKubeadmCommands: [source /etc/environment]}
    good: {spec.kubeadmConfigSpec.preKubeadmCommands: [. /etc/environment]}
  bootstrap-command-permissions:
    field: spec.kubeadmConfigSpec.preKubeadmCommands[0]
    bad: {spec.kubeadmConfigSpec: {preKubeadmCommands: [/opt/prepare], files: [{path: /opt/prepare, content: sync, permissions: "0644"}]}}
    good: {spec.kubeadmConfigSpec: {preKubeadmCommands: [/opt/prepare], files: [{path: /opt/prepare, content: sync, permissions: "0755"}]}}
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
  containerd-restart:
    field: spec.kubeadmConfigSpec.files[0].path
    bad: {spec.kubeadmConfigSpec.files: [{path: /etc/containerd/conf.d/debug.toml, content: "[debug]"}]}
    good: {spec.kubeadmConfigSpec: {files: [{path: /etc/containerd/conf.d/debug.toml, content: "[debug]"}], preKubeadmCommands: [systemctl restart containerd]}}
  containerd-mirror:
    field: spec.kubeadmConfigSpec.files[0].content
    bad: {spec.kubeadmConfigSpec.files: [{path: /etc/containerd/certs.d/docker.io/hosts.toml, content: "[host.'https://mirror.example.test/v2/hub']"}]}
    good: {spec.kubeadmConfigSpec.files: [{path: /etc/containerd/certs.d/docker.io/hosts.toml, content: "[host.'https://mirror.example.test/v2/hub']\noverride_path = true"}]}
  containerd-plugin:
    field: spec.kubeadmConfigSpec.files[0].content
    bad: {spec.kubeadmConfigSpec: {preKubeadmCommands: [systemctl restart containerd], files: [{path: /etc/containerd/conf.d/cri.toml, content: "version = 2\n[plugins.cri]"}]}}
    good: {spec.kubeadmConfigSpec: {preKubeadmCommands: [systemctl restart containerd], files: [{path: /etc/containerd/conf.d/cri.toml, content: "version = 2\n[plugins.'io.containerd.grpc.v1.cri']"}]}}
  containerd-cgroups:
    field: spec.kubeadmConfigSpec.files[0].content
    bad: {spec.kubeadmConfigSpec: {preKubeadmCommands: [systemctl restart containerd], files: [{path: /etc/containerd/config.toml, content: "version = 2"}]}}
    good: {spec.kubeadmConfigSpec: {preKubeadmCommands: [systemctl restart containerd], files: [{path: /etc/containerd/config.toml, content: "version = 2\n[plugins.'io.containerd.grpc.v1.cri'.containerd.runtimes.runc.options]\nSystemdCgroup = true"}]}}
  kube-vip:
    field: spec.kubeadmConfigSpec.files[0].content
    bad: {spec.kubeadmConfigSpec.files: [{path: /etc/kubernetes/manifests/kube-vip.yaml, content: "{kind: Pod, spec: {containers: [image: kube-vip]}}"}]}
    good: {spec.kubeadmConfigSpec.files: [{path: /etc/kubernetes/manifests/kube-vip.yaml, content: "{kind: Pod, spec: {hostNetwork: true, containers: [image: kube-vip]}}"}]}
  kube-vip-credentials:
    field: spec.kubeadmConfigSpec.files[0].content
    bad:
      spec.kubeadmConfigSpec.files:
        - path: /etc/kubernetes/manifests/kube-vip.yaml
          content: "{kind: Pod, spec: {hostNetwork: true, containers: [image: kube-vip], volumes: [hostPath: {path: /etc/kubernetes/admin.conf}]}}"
