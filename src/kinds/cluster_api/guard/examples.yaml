base:
  apiVersion: cluster.x-k8s.io/v1beta2
  kind: Machine
  metadata: {name: workers-a, namespace: lab, uid: 0b5e7c1a}
  spec: {clusterName: edge, providerID: "metal3://lab/db-1/workers-a"}
  status: {phase: Running, nodeRef: {name: db-1}}

rules:
  machine-deletion:
    field: metadata.name
    during: delete
    with:
      - {apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: edge, namespace: lab, uid: 7d20e4f6}}
    bad: {}
    good: {status: {phase: Provisioning, nodeRef: null}}
