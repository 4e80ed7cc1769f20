# Shown by `nodegate rules NAME`, and run by the tests. See "Adding a rule" in docs/architecture.md.
base:
  apiVersion: cluster.x-k8s.io/v1beta1
  kind: MachineDeployment
  metadata: {name: workers, namespace: lab}
  spec:
    clusterName: edge
    selector: {matchLabels: {pool: b}}
    template:
      metadata: {labels: {pool: b}}
      spec:
        clusterName: edge
        version: v1.33.4
        bootstrap:
          configRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: KubeadmConfigTemplate, name: workers}
        infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3MachineTemplate, name: nodes}

rules:
  machine-rollout:
    field: spec.template.spec.version
    during: guard
    old: {spec.replicas: 3}
    bad: {spec.replicas: 3, spec.template.spec.version: v1.34.1}
    good: {spec.replicas: 4}
  cluster-api-name:
    field: metadata.name
    bad: {metadata.name: {$repeat: workers, times: 10}}
  cluster-api-cluster-name:
    field: spec.clusterName
    old: {}
    bad: {spec.clusterName: core, spec.template.spec.clusterName: core}
    good: {spec.replicas: 2}
  cluster-api-rollout:
    field: spec.strategy.rollingUpdate.maxSurge
    bad: {spec.strategy.rollingUpdate: {maxSurge: "1"}}
    good: {spec.strategy.rollingUpdate: {maxSurge: 1}}
  kubernetes-version-skew:
    field: spec.template.spec.version
    during: check
    also: [reference-dangling]
    with:
      - {apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, metadata: {name: edge, namespace: lab},
         spec: {controlPlaneRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlane, name: edge}, infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3Cluster, name: edge}}}
      - {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlane, metadata: {name: edge, namespace: lab},
         spec: {version: v1.33.4, kubeadmConfigSpec: {}, machineTemplate: {infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3MachineTemplate, name: nodes}}}}
    bad: {spec.template.spec.version: v1.34.1}
  kubernetes-version-lag:
    field: spec.template.spec.version
    during: check
    also: [reference-dangling]
    with:
      - {apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, metadata: {name: edge, namespace: lab},
         spec: {controlPlaneRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlane, name: edge}, infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3Cluster, name: edge}}}
      - {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlane, metadata: {name: edge, namespace: lab},
         spec: {version: v1.33.4, kubeadmConfigSpec: {}, machineTemplate: {infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3MachineTemplate, name: nodes}}}}
    bad: {spec.template.spec.version: v1.32.8}
  cluster-api-selector:
    field: spec.selector.matchLabels[cluster.x-k8s.io/deployment-name]
    bad: {spec.selector.matchLabels: {cluster.x-k8s.io/deployment-name: old}, spec.template.metadata.labels: {cluster.x-k8s.io/deployment-name: old}}
  cluster-api-selector-ambiguous:
    field: spec.selector.matchLabels
    with:
      - {apiVersion: cluster.x-k8s.io/v1beta1, kind: MachineDeployment, metadata: {name: pool-a, namespace: lab},
         spec: {clusterName: edge, replicas: 2, selector: {}, template: {metadata: {labels: {pool: a}}, spec: {clusterName: edge, version: v1.33.4, bootstrap: {dataSecretName: boot}, infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3MachineTemplate, name: nodes}}}}}
    bad: {spec.selector.matchLabels.pool: a, spec.template.metadata.labels.pool: a}
  autoscaler-bounds:
    field: metadata.annotations[cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size]
    bad: {metadata.annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "2"}}
    good: {metadata.annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "2", cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "5"}}
  autoscaler-ineffective:
    field: spec.replicas
    bad: {spec.replicas: 1, metadata.annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "2", cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "5"}}
    good: {metadata.annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "2", cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "5"}}
  stack-conflict:
    field: spec
    during: webhook-write
    with:
      - {apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: KubeadmConfigTemplate, metadata: {name: workers, namespace: lab},
         spec: {template: {spec: {joinConfiguration: {nodeRegistration: {kubeletExtraArgs: {container-runtime: remote}}}}}}}
    bad: {spec.template.spec.version: v1.27.1}
    good: {spec.template.spec.version: v1.26.4}
