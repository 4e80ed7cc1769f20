# Run by checks.rs, which explains the keys.
- finds: deny kubernetes-flag KUBELET[--v]
  says: name alone
  bad: {KUBELET: {--v: "2"}}
  mend: {KUBELET: {--v: null}}
- finds: deny kubernetes-flag KUBELET[network-plugin]
  says: is gone
  bad: {KUBELET: {network-plugin: "cni"}}
  mend: {KUBELET: {network-plugin: null}}
- finds: warn kubernetes-flag KUBELET[node-lables]
  says: not a flag of
  bad: {KUBELET: {node-lables: "a=b"}}
  mend: {KUBELET: {node-lables: null}}
- finds: warn kubernetes-flag KUBELET[audit-log-path]
  says: not a known flag
  bad: {KUBELET: {audit-log-path: "/a"}}
  mend: {KUBELET: {audit-log-path: null}}
- finds: deny kubernetes-flag clusterConfiguration.scheduler.extraArgs[log-dir]
  says: is gone
  bad: {clusterConfiguration.scheduler.extraArgs: {log-dir: "a"}}
  mend: {clusterConfiguration.scheduler.extraArgs: {log-dir: null}}
- finds: warn kubernetes-flag clusterConfiguration.etcd.local.extraArgs[quota-backend-byte]
  says: not a flag of the etcd
  bad: {clusterConfiguration.etcd.local.extraArgs: {quota-backend-byte: "1"}}
  mend: {clusterConfiguration.etcd.local.extraArgs: {quota-backend-byte: null}}
- finds: deny kubernetes-feature-gate API_SERVER[feature-gates]
  says: NAME=true
  bad: {API_SERVER: {feature-gates: "SidecarContainers=yes,${MORE}"}}
  mend: {API_SERVER: {feature-gates: "SidecarContainers=1,${MORE}"}}
- finds: deny kubernetes-feature-gate API_SERVER[feature-gates]
  says: is gone
  bad: {API_SERVER: {feature-gates: "DryRun=true"}}
  mend: {API_SERVER: {feature-gates: null}}
- finds: deny kubernetes-feature-gate API_SERVER[feature-gates]
  says: locked to true
  bad: {API_SERVER: {feature-gates: "SidecarContainers=false"}}
  mend: {API_SERVER: {feature-gates: "kube:SidecarContainers=true"}}
- finds: deny kubernetes-feature-gate API_SERVER[feature-gates]
  says: kubeadm's own
  bad: {API_SERVER: {feature-gates: "RootlessControlPlane=true"}}
  mend: {API_SERVER: {feature-gates: null}}
- finds: warn kubernetes-feature-gate API_SERVER[feature-gates]
  says: did you mean
  minor: 40
  bad: {API_SERVER: {feature-gates: "SidecarContainer=true"}}
  mend: {API_SERVER: {feature-gates: "SidecarContainers=true"}}
- finds: warn kubernetes-feature-gate API_SERVER[feature-gates]
  says: not a known gate
  bad: {API_SERVER: {feature-gates: "BrandNew=true"}}
  mend: {API_SERVER: {feature-gates: null}}
- finds: deny kubernetes-cloud-provider CONTROLLERS[cloud-provider]
  says: must be external
  minor: 31
  bad: {CONTROLLERS: {cloud-provider: "gce"}}
  mend: {CONTROLLERS: {cloud-provider: "external"}}
- finds: warn kubernetes-cloud-provider CONTROLLERS[cloud-provider]
  says: must be external
  bad: {CONTROLLERS: {cloud-provider: "own"}}
  mend: {CONTROLLERS: {cloud-provider: "external"}}
- finds: deny kubernetes-cloud-provider CONTROLLERS[cloud-provider]
  says: must be external
  minor: 29
  bad: {CONTROLLERS: {cloud-provider: vsphere}}
  mend: {CONTROLLERS: {feature-gates: DisableCloudProviders=false}}
- finds: deny kubernetes-tls KUBELET[tls-min-version]
  says: one of
  bad: {KUBELET: {tls-min-version: "TLS12"}}
  mend: {KUBELET: {tls-min-version: "VersionTLS12"}}
- finds: deny kubernetes-tls KUBELET[tls-cipher-suites]
  says: IANA
  bad: {KUBELET: {tls-cipher-suites: "ECDHE-RSA-AES256-GCM-SHA384"}}
  mend: {KUBELET: {tls-cipher-suites: "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384"}}
- finds: deny kubernetes-tls KUBELET[tls-cipher-suites]
  says: IANA
  bad: {KUBELET: {tls-cipher-suites: "TLS_DHE_RSA_WITH_AES_256_GCM_SHA384"}}
  mend: {KUBELET: {tls-cipher-suites: "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384"}}
- finds: deny kubernetes-tls API_SERVER[tls-cipher-suites]
  says: HTTP/2
  bad: {API_SERVER: {tls-cipher-suites: TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384}}
  mend: {API_SERVER: {tls-min-version: VersionTLS13}}
- finds: deny kubernetes-admission-plugin API_SERVER[disable-admission-plugins]
  says: is gone
  bad: {API_SERVER: {disable-admission-plugins: "PodSecurityPolicy"}}
  mend: {API_SERVER: {disable-admission-plugins: "PodSecurity"}}
- finds: deny kubernetes-admission-plugin API_SERVER[disable-admission-plugins]
  says: both enabled
  bad: {API_SERVER: {disable-admission-plugins: "PodSecurity", enable-admission-plugins: PodSecurity}}
  mend: {API_SERVER: {disable-admission-plugins: "AlwaysDeny"}}
- finds: warn kubernetes-admission-plugin API_SERVER[enable-admission-plugins]
  says: not a known
  minor: 40
  bad: {API_SERVER: {enable-admission-plugins: "NodeRestrictions"}}
  mend: {API_SERVER: {enable-admission-plugins: "BrandNew"}}
- finds: deny kubernetes-flag-combination API_SERVER[oidc-client-id]
  says: needs oidc-issuer-url
  bad: {API_SERVER: {oidc-client-id: a}}
  mend: {API_SERVER: {oidc-issuer-url: "https://id.example.test"}}
- finds: deny kubernetes-flag-value API_SERVER[oidc-issuer-url]
  says: https
  bad: {API_SERVER: {oidc-issuer-url: "id.example.test", oidc-client-id: a}}
  mend: {API_SERVER: {oidc-issuer-url: "https://id.example.test"}}
- finds: deny kubernetes-flag-combination API_SERVER[oidc-groups-claim]
  says: beside authentication-config
  bad: {API_SERVER: {oidc-groups-claim: "a", authentication-config: a}}
  mend: {API_SERVER: {oidc-groups-claim: null}}
- finds: deny kubernetes-flag-combination API_SERVER[authorization-mode]
  says: beside authorization-config
  bad: {API_SERVER: {authorization-mode: "RBAC", authorization-config: a}}
  mend: {API_SERVER: {authorization-mode: null}}
- finds: deny kubernetes-flag-combination API_SERVER[authorization-webhook-version]
  says: beside authorization-config
  bad: {API_SERVER: {authorization-webhook-version: "v1", authorization-config: a}}
  mend: {API_SERVER: {authorization-webhook-version: null}}
- finds: warn kubernetes-flag-value API_SERVER[authorization-mode]
  says: no node can join
  bad: {API_SERVER: {authorization-mode: "Node"}}
  mend: {API_SERVER: {authorization-mode: "Node,RBAC"}}
- finds: warn kubernetes-flag-value API_SERVER[anonymous-auth]
  says: probes
  bad: {API_SERVER: {anonymous-auth: "false"}}
  mend: {joinConfiguration.discovery.file.kubeConfigPath: /a}
- finds: deny kubernetes-flag-combination CONTROLLERS[node-cidr-mask-size]
  says: dual-stack
  bad: {CONTROLLERS: {node-cidr-mask-size: "24", allocate-node-cidrs: "true", cluster-cidr: "10.244.0.0/16,2001:db8::/56"}}
  mend: {CONTROLLERS: {cluster-cidr: 10.244.0.0/16}}
- finds: warn kubernetes-flag-combination CONTROLLERS[node-cidr-mask-size]
  says: beside a mask
  bad: {CONTROLLERS: {node-cidr-mask-size: "24", node-cidr-mask-size-ipv6: "64"}}
  mend: {CONTROLLERS: {allocate-node-cidrs: "false"}}
- finds: deny kubernetes-flag-value KUBELET[node-labels]
  says: a space
  bad: {KUBELET: {node-labels: "a=b, c=d"}}
  mend: {KUBELET: {node-labels: "a=b,c=d"}}
- finds: deny kubernetes-flag-value KUBELET[topology-manager-policy]
  says: one of
  bad: {KUBELET: {topology-manager-policy: "single"}}
  mend: {KUBELET: {topology-manager-policy: "single-numa-node"}}
- finds: deny kubernetes-flag-value KUBELET[authorization-mode]
  says: one of
  bad: {KUBELET: {authorization-mode: "RBAC"}}
  mend: {KUBELET: {authorization-mode: "Webhook"}}
- finds: deny kubernetes-flag-value KUBELET[max-pods]
  says: whole number
  bad: {KUBELET: {max-pods: "1e3"}}
  mend: {KUBELET: {max-pods: "1_000"}}
- finds: deny kubernetes-flag-value KUBELET[kube-reserved]
  says: must list cpu
  bad: {KUBELET: {kube-reserved: "memory=1GB"}}
  mend: {KUBELET: {kube-reserved: "memory=1G"}}
- finds: deny kubernetes-flag-value KUBELET[eviction-hard]
  says: thresholds
  bad: {KUBELET: {eviction-hard: "memory.available=1Gi"}}
  mend: {KUBELET: {eviction-hard: "memory.available<1Gi"}}
- finds: deny kubernetes-flag-value KUBELET[eviction-soft]
  says: thresholds
  bad: {KUBELET: {eviction-soft: "memory.available=1Gi", eviction-soft-grace-period: memory.available=1m}}
  mend: {KUBELET: {eviction-soft: "memory.available<1Gi"}}
- finds: warn kubernetes-flag-value KUBELET[register-node]
  says: from joining
  bad: {KUBELET: {register-node: "false"}}
  mend: {KUBELET: {register-node: "true"}}
- finds: deny kubernetes-flag-combination KUBELET[image-gc-low-threshold]
  says: below the high
  bad: {KUBELET: {image-gc-low-threshold: "90"}}
  mend: {KUBELET: {image-gc-low-threshold: "70"}}
- finds: warn kubernetes-flag-combination KUBELET[cpu-manager-policy]
  says: CPU reserved
  bad: {KUBELET: {cpu-manager-policy: static}}
  mend: {KUBELET: {kube-reserved: cpu=1}}
- finds: warn kubernetes-flag-combination KUBELET[eviction-soft]
  says: grace-period
  bad: {KUBELET: {eviction-soft: memory.available<1Gi}}
  mend: {KUBELET: {eviction-soft-grace-period: memory.available=1m}}
- finds: warn kubernetes-flag-combination files[0].content
  says: kernel.panic to 10
  bad: {KUBELET: {protect-kernel-defaults: "true"}, files: [{path: /etc/sysctl.d/a.conf, content: kernel.panic = 1}]}
  mend: {files: [{path: /etc/sysctl.d/a.conf, content: kernel.panic = 10}]}
- finds: deny kubelet-registration NODE.name
  says: DNS name
  bad: {NODE.name: node_1, preKubeadmCommands: [sed -i s/a/b/ /etc/hosts]}
  mend: {preKubeadmCommands: [rename node_1]}
- finds: warn kubelet-registration NODE.name
  says: DNS name
  bad: {NODE.name: node_1, preKubeadmCommands: [perl -pi rename.pl /run/kubeadm/*.yaml]}
  mend: {NODE.name: node-1}
- finds: warn kubelet-registration NODE.name
  says: every machine
  bad: {NODE.name: node-1}
  mend: {NODE.name: "{{ v1.local_hostname }}"}
- finds: warn kubelet-registration NODE.criSocket
  says: should be a unix
  bad: {NODE.criSocket: "tcp://localhost:1"}
  mend: {NODE.criSocket: "unix:///run/a.sock"}
- finds: warn kubelet-registration NODE.criSocket
  says: Docker
  bad: {NODE.criSocket: /run/dockershim.sock}
  mend: {NODE.criSocket: /run/cri-dockerd.sock}
- finds: deny kubelet-taint KUBELET[register-with-taints]
  says: must list taints
  bad: {KUBELET: {register-with-taints: "a=b,${MORE}"}}
  mend: {KUBELET: {register-with-taints: "a=b:NoSchedule,${MORE}"}}
- finds: deny kubelet-taint NODE.taints[0].key
  says: label's key
  bad: {NODE.taints: [{key: a b, effect: NoSchedule}]}
  mend: {NODE.taints: [{key: a, effect: NoSchedule}]}
- finds: deny kubelet-taint-effect NODE.taints[0].effect
  says: one of
  bad: {NODE.taints: [{key: a, effect: Never}]}
  mend: {NODE.taints: [{key: a, effect: NoSchedule}]}
- finds: deny kubelet-label KUBELET[node-labels]
  says: may not give itself
  bad: {KUBELET: {node-labels: "node-role.kubernetes.io/a="}}
  mend: {KUBELET: {node-labels: "topology.kubernetes.io/zone=a"}}
- finds: deny kubelet-label KUBELET[node-labels]
  says: must list labels
  bad: {KUBELET: {node-labels: "a=b/c"}}
  mend: {KUBELET: {node-labels: "a=b-c"}}
- finds: warn kubelet-uneven KUBELET
  says: lacks cloud-provider
  bad: {FIRST_KUBELET: {cloud-provider: external}}
  mend: {KUBELET: {cloud-provider: external}}
- finds: warn kubelet-uneven KUBELET
  says: lacks provider-id
  bad: {FIRST_KUBELET: {provider-id: a}}
  mend: {KUBELET: {provider-id: b}}
- finds: warn kubelet-unread initConfiguration.nodeRegistration
  says: not read by workers
  workers: true
  bad: {FIRST_KUBELET: {v: "2"}}
  mend: {KUBELET: {v: "2"}}
