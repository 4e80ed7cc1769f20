# Run by checks.rs, which explains the keys.
- finds: deny kubeadm-preflight NODE.ignorePreflightErrors
  says: other checks
  bad: {NODE.ignorePreflightErrors: [all, Swap]}
  mend: {NODE.ignorePreflightErrors: [all]}
- finds: deny kubeadm-phase initConfiguration.skipPhases[0]
  says: not a phase
  bad: {initConfiguration.skipPhases: [kube-proxy]}
  mend: {initConfiguration.skipPhases: [addon/kube-proxy]}
- finds: warn kubeadm-phase initConfiguration.skipPhases[0]
  says: not a phase
  bad: {initConfiguration.skipPhases: [brand-new]}
  mend: {initConfiguration.skipPhases: [preflight]}
- finds: warn kubeadm-endpoint joinConfiguration.controlPlane.localAPIEndpoint.bindPort
  says: differs
  bad: {initConfiguration.localAPIEndpoint.bindPort: 443}
  mend: {joinConfiguration.controlPlane.localAPIEndpoint.bindPort: 443}
- finds: deny kubeadm-endpoint clusterConfiguration.controlPlaneEndpoint
  says: without a scheme
  bad: {clusterConfiguration.controlPlaneEndpoint: "https://a.example.test"}
  mend: {clusterConfiguration.controlPlaneEndpoint: a.example.test}
- finds: deny kubeadm-certificate-name clusterConfiguration.etcd.local.peerCertSANs[0]
  says: DNS name
  bad: {clusterConfiguration.etcd.local.peerCertSANs: [a_b]}
  mend: {clusterConfiguration.etcd.local.peerCertSANs: ["*.example.test"]}
- finds: deny kubeadm-etcd clusterConfiguration.etcd.external
  says: keyFile
  bad: {clusterConfiguration.etcd.external: {certFile: /a}}
  mend: {clusterConfiguration.etcd.external: {keyFile: /b}}
- finds: deny kubeadm-etcd clusterConfiguration.etcd.local
  says: beside etcd.external
  bad: {clusterConfiguration.etcd: {local: {dataDir: /a}, external: {caFile: /a}}}
  mend: {clusterConfiguration.etcd.local: null}
- finds: deny kubeadm-worker joinConfiguration.controlPlane
  says: for workers
  workers: true
  bad: {joinConfiguration.controlPlane: {localAPIEndpoint: {bindPort: 6443}}}
  mend: {joinConfiguration.controlPlane: null}
- finds: deny kubernetes-feature-gate clusterConfiguration.featureGates.IPv6DualStack
  says: is gone
  bad: {clusterConfiguration.featureGates.IPv6DualStack: true}
  mend: {clusterConfiguration.featureGates.IPv6DualStack: null}
- finds: deny kubernetes-feature-gate clusterConfiguration.featureGates.SidecarContainers
  says: kubeadm's own
  bad: {clusterConfiguration.featureGates.SidecarContainers: true}
  mend: {clusterConfiguration.featureGates.SidecarContainers: null}
- finds: deny kubernetes-feature-gate clusterConfiguration.featureGates.BrandNew
  says: not a known gate
  bad: {clusterConfiguration.featureGates.BrandNew: true}
  mend: {clusterConfiguration.featureGates.BrandNew: null}
- finds: warn kubernetes-feature-gate clusterConfiguration.featureGates.BrandNew
  says: not a known gate
  minor: 40
  bad: {clusterConfiguration.featureGates.BrandNew: true}
  mend: {clusterConfiguration.featureGates.BrandNew: null}
- finds: deny kubeadm-registry clusterConfiguration.etcd.local.imageRepository
  says: no final /
  bad: {clusterConfiguration.etcd.local.imageRepository: a.example.test/}
  mend: {clusterConfiguration.etcd.local.imageRepository: a.example.test}
- finds: warn kubeadm-registry clusterConfiguration.imageRepository
  says: frozen
  bad: {clusterConfiguration.imageRepository: k8s.gcr.io}
  mend: {clusterConfiguration.imageRepository: registry.k8s.io}
- finds: warn kubeadm-registry clusterConfiguration.imageRepository
  says: CoreDNS
  bad: {clusterConfiguration.imageRepository: a.example.test/registry.k8s.io}
  mend: {clusterConfiguration.dns.imageRepository: a.example.test/registry.k8s.io/coredns}
- finds: warn kubeadm-patch joinConfiguration.patches.directory
  says: made by no file
  bad: {joinConfiguration.patches.directory: /p}
  mend: {files: [path: /p/.keep]}
- finds: warn kubeadm-patch files[0].path
  says: with a target
  bad: {joinConfiguration.patches.directory: /p, files: [{path: /p/api.yaml}]}
  mend: {files: [{path: /p/kube-apiserver.yaml}]}
- finds: warn kubeadm-patch files[0].path
  says: neither .yaml
  bad: {joinConfiguration.patches.directory: /p, files: [{path: /p/etcd.yml}]}
  mend: {files: [{path: /p/etcd.yaml}]}
- finds: warn kubeadm-patch files[0].path
  says: before v1.31
  minor: 30
  bad: {joinConfiguration.patches.directory: /p, files: [{path: /p/corednsdeployment.yaml}]}
  mend: {files: [{path: /p/etcd.yaml}]}
- finds: warn kubeadm-patch files[0].path
  says: after the +
  bad: {joinConfiguration.patches.directory: /p, files: [{path: /p/etcd+patch.yaml}]}
  mend: {files: [{path: /p/etcd+merge.yaml}]}
- finds: warn kubeadm-patch files[0].path
  says: list of operations
  bad: {joinConfiguration.patches.directory: /p, files: [{path: /p/etcd+json.yaml, content: "{}"}]}
  mend: {files: [{path: /p/etcd+json.yaml, content: "[]"}]}
- finds: deny kubeadm-volume API_SERVER[token-auth-file]
  says: not in the pod
  bad: {API_SERVER: {token-auth-file: /a/tokens}, files: [path: /b/tokens]}
  mend: {VOLUMES: [{name: a, hostPath: /b, mountPath: /a}]}
- finds: warn kubeadm-volume API_SERVER[audit-log-path]
  says: log is lost
  bad: {API_SERVER: {audit-log-path: /a/log}}
  mend: {VOLUMES: [{name: a, hostPath: /b, mountPath: /a}]}
- finds: warn kubeadm-volume API_SERVER[token-auth-file]
  says: is not given
  bad: {API_SERVER: {token-auth-file: /a/tokens}, VOLUMES: [{name: a, hostPath: /b, mountPath: /a}], files: [path: /a/tokens]}
  mend: {files: [path: /b/tokens]}
- finds: warn kubeadm-volume-entry VOLUMES[1].name
  says: replaces an earlier
  bad: {VOLUMES: [{name: a, hostPath: /a, mountPath: /a}, {name: a, hostPath: /a, mountPath: /b}]}
  mend: {VOLUMES: [{name: a, hostPath: /a, mountPath: /a}, {name: b, hostPath: /a, mountPath: /b}]}
- finds: deny kubeadm-volume-entry VOLUMES[1].mountPath
  says: mount point
  bad: {VOLUMES: [{name: a, hostPath: /a, mountPath: /a}, {name: b, hostPath: /a, mountPath: /a}]}
  mend: {VOLUMES: [{name: a, hostPath: /a, mountPath: /a}, {name: b, hostPath: /a, mountPath: /b}]}
- finds: deny kubeadm-volume-entry VOLUMES[0].name
  says: lower-case
  bad: {VOLUMES: [{name: a.b, hostPath: /a, mountPath: /a}]}
  mend: {VOLUMES: [{name: a, hostPath: /a, mountPath: /a}, {name: b, hostPath: /a, mountPath: /b}]}
- finds: deny kubeadm-file files[0].content
  says: encryption key
  bad: {API_SERVER: {encryption-provider-config: /etc/pki/a}, files: [{path: /etc/pki/a, content: "resources: [providers: [aesgcm: {keys: [secret: YQ==]}]]"}]}
  mend: {files: [{path: /etc/pki/a, content: "resources: [providers: [aesgcm: {keys: [secret: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa]}]]"}]}
- finds: warn kubeadm-file files[0].content
  says: must be YAML
  bad: {API_SERVER: {encryption-provider-config: /etc/pki/a}, files: [{path: /etc/pki/a, content: "a: ["}]}
  mend: {files: [{path: /etc/pki/a, content: "a: []"}]}
- finds: warn bootstrap-ignition mounts[0][0]
  says: without LABEL=
  bad: {format: ignition, diskSetup.filesystems: [{device: /dev/sdb, filesystem: ext4, label: data, overwrite: true}], mounts: [[LABEL=data, /data]]}
  mend: {mounts: [[data, /data]]}
- finds: warn bootstrap-ignition diskSetup.filesystems[0].overwrite
  says: should be set
  bad: {format: ignition, diskSetup.filesystems: [{device: /dev/sdb, filesystem: xfs}]}
  mend: {diskSetup.filesystems: [{device: /dev/sdb, filesystem: xfs, overwrite: false}]}
- finds: warn bootstrap-ignition diskSetup.partitions[0].layout
  says: without a label
  bad: {format: ignition, diskSetup.partitions: [{device: /dev/sdb, layout: true}]}
  mend: {diskSetup.partitions: [{device: /dev/sdb, layout: false}]}
- finds: warn bootstrap-ignition files[0].append
  says: is replaced
  bad: {format: ignition, files: [{path: /a, append: true}]}
  mend: {files: [{path: /a}]}
- finds: warn bootstrap-ignition files[0].permissions
  says: decimal
  bad: {format: ignition, files: [{path: /a, permissions: "644"}]}
  mend: {files: [{path: /a, permissions: "0644"}]}
- finds: warn bootstrap-ignition files[0].encoding
  says: not supported
  bad: {format: ignition, files: [{path: /a, encoding: gzip+base64}]}
  mend: {files: [{path: /a, encoding: base64}]}
- finds: warn bootstrap-ignition ntp.servers
  says: ntp.enabled
  bad: {format: ignition, ntp.servers: [a.example.test]}
  mend: {ntp.enabled: true}
