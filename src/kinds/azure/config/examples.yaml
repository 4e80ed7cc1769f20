# Shown by `nodegate rules NAME`, and run by the tests. See "Adding a rule" in docs/architecture.md.
# Releases have no namespace, so each example has major versions of its own.
base:
  apiVersion: provider.giantswarm.io/v1alpha1
  kind: AzureConfig
  metadata:
    name: eggs2
    namespace: lab
    labels:
      azure-operator.giantswarm.io/version: 4.2.0
      giantswarm.io/organization: acme
      release.giantswarm.io/version: 12.0.0
  spec:
    azure:
      availabilityZones: [1, 2]
      credentialSecret: {name: "", namespace: ""}
      dnsZones:
        api: {name: azure.example.test, resourceGroup: dns}
        etcd: {name: azure.example.test, resourceGroup: dns}
        ingress: {name: azure.example.test, resourceGroup: dns}
      masters:
        - {vmSize: Standard_D4s_v3, dockerVolumeSizeGB: 50, kubeletVolumeSizeGB: 100}
      virtualNetwork:
        cidr: 10.0.0.0/16
        masterSubnetCIDR: 10.0.0.0/24
        workerSubnetCIDR: 10.0.1.0/24
        calicoSubnetCIDR: 10.0.128.0/17
    cluster:
      id: eggs2
      customer: {id: acme}
      scaling: {min: 3, max: 5}
      calico: {cidr: 17, mtu: 1500, subnet: 10.0.128.0}
      docker: {daemon: {cidr: 172.17.0.1/16}}
      etcd: {altNames: "", domain: etcd.eggs2.k8s.azure.example.test, port: 2379, prefix: ""}
      kubernetes:
        api: {clusterIPRange: 172.31.0.0/16, domain: api.eggs2.k8s.azure.example.test, securePort: 443}
        cloudProvider: azure
        dns: {ip: 172.31.0.10}
        domain: cluster.local
        ingressController: {docker: {image: ""}, domain: "", insecurePort: 0, securePort: 0, wildcardDomain: ""}
        kubelet: {altNames: "", domain: "", labels: "", port: 10250}
        networkSetup: {docker: {image: ""}, kubeProxy: {conntrackMaxPerCore: 0}}
        ssh: {userList: []}
      masters: [{id: master-0}]
      version: ""
    versionBundle: {version: 4.2.0}

rules:
  azure-cluster-id:
    field: metadata.labels[giantswarm.io/cluster]
    bad: {metadata.labels: {giantswarm.io/cluster: ham42}, spec.cluster.id: eggs2}
    good: {metadata.labels: {giantswarm.io/cluster: eggs2}, spec.cluster.id: eggs2}
  azure-derived-name:
    field: spec.cluster.id
    bad: {spec.cluster.id: payments-production-west}
    good: {spec.cluster.id: payments-west}
  azure-dns-zone:
    field: spec.azure.dnsZones.api.resourceGroup
    bad: {spec.azure.dnsZones.api.resourceGroup: shared/dns}
  azure-dns-zone-length:
    field: spec.azure.dnsZones.api.name
    bad: {spec.azure.dnsZones.api.name: clusters.payments.production.westeurope.azure.example.test}
  azure-scaling:
    field: spec.cluster.scaling.max
    bad: {spec.cluster.scaling: {min: 5, max: 3}}
  azure-virtual-network:
    field: spec.azure.virtualNetwork.cidr
    bad: {spec.azure.virtualNetwork.cidr: 10.0.0.0/24}
  azure-subnet:
    field: spec.azure.virtualNetwork.workerSubnetCIDR
    bad: {spec.azure.virtualNetwork.workerSubnetCIDR: 10.0.2.0/24}
  azure-service-range:
    field: spec.cluster.kubernetes.dns.ip
    bad: {spec.cluster.kubernetes.dns.ip: 10.96.0.10}
  azure-config-immutable:
    field: spec.azure.availabilityZones
    old: {}
    bad: {spec.azure.availabilityZones: [1, 3]}
    good: {spec.azure.availabilityZones: [2, 1]}
  azure-release-version:
    field: metadata.labels[release.giantswarm.io/version]
    old: {}
    bad: {metadata.labels: {release.giantswarm.io/version: latest}}
  azure-release-missing:
    field: metadata.labels[release.giantswarm.io/version]
    with:
      - {apiVersion: release.giantswarm.io/v1alpha1, kind: Release, metadata: {name: v13.0.1}, spec: {state: active, date: "2026-01-01T00:00:00Z", apps: [], components: [{name: kubernetes, version: 1.18.5}]}}
    old: {metadata.labels: {release.giantswarm.io/version: 13.0.0}}
    bad: {metadata.labels: {release.giantswarm.io/version: 13.0.7}}
    good: {metadata.labels: {release.giantswarm.io/version: 13.0.1}}
  azure-release-downgrade:
    field: metadata.labels[release.giantswarm.io/version]
    with:
      - {apiVersion: release.giantswarm.io/v1alpha1, kind: Release, metadata: {name: v14.0.0}, spec: {state: active, date: "2026-01-01T00:00:00Z", apps: [], components: [{name: kubernetes, version: 1.18.5}]}}
      - {apiVersion: release.giantswarm.io/v1alpha1, kind: Release, metadata: {name: v14.2.0}, spec: {state: active, date: "2026-01-01T00:00:00Z", apps: [], components: [{name: kubernetes, version: 1.18.5}]}}
    old: {metadata.labels: {release.giantswarm.io/version: 14.1.0}}
    bad: {metadata.labels: {release.giantswarm.io/version: 14.0.0}}
    good: {metadata.labels: {release.giantswarm.io/version: 14.2.0}}
  azure-release-alpha:
    field: metadata.labels[release.giantswarm.io/version]
    with:
      - {apiVersion: release.giantswarm.io/v1alpha1, kind: Release, metadata: {name: v15.1.0-alpha1}, spec: {state: active, date: "2026-01-01T00:00:00Z", apps: [], components: [{name: kubernetes, version: 1.18.5}]}}
      - {apiVersion: release.giantswarm.io/v1alpha1, kind: Release, metadata: {name: v15.1.0}, spec: {state: active, date: "2026-01-01T00:00:00Z", apps: [], components: [{name: kubernetes, version: 1.18.5}]}}
    old: {metadata.labels: {release.giantswarm.io/version: 15.0.0}}
    bad: {metadata.labels: {release.giantswarm.io/version: 15.1.0-alpha1}}
    good: {metadata.labels: {release.giantswarm.io/version: 15.1.0}}
  azure-release-skip:
    field: metadata.labels[release.giantswarm.io/version]
    with:
      - {apiVersion: release.giantswarm.io/v1alpha1, kind: Release, metadata: {name: v16.1.0}, spec: {state: active, date: "2026-01-01T00:00:00Z", apps: [], components: [{name: kubernetes, version: 1.18.5}]}}
      - {apiVersion: release.giantswarm.io/v1alpha1, kind: Release, metadata: {name: v16.2.0}, spec: {state: active, date: "2026-01-01T00:00:00Z", apps: [], components: [{name: kubernetes, version: 1.18.5}]}}
    old: {metadata.labels: {release.giantswarm.io/version: 16.0.0}}
    bad: {metadata.labels: {release.giantswarm.io/version: 16.2.0}}
    good: {metadata.labels: {release.giantswarm.io/version: 16.1.0}}
