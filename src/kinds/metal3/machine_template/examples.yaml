# Shown by `nodegate rules NAME`, and run by the tests. See "Adding a rule" in docs/architecture.md.
base:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
  kind: Metal3MachineTemplate
  metadata: {name: workers, namespace: lab}
  spec:
    nodeReuse: false
    template:
      spec:
        image:
          url: https://images.example.test/node.qcow2
          checksum: https://images.example.test/SHA256SUMS
          checksumType: sha256

rules:
  metal3-image-url:
    field: spec.template.spec.image.url
    bad: {spec.template.spec.image: null}
  metal3-image-checksum:
    field: spec.template.spec.image.checksum
    bad: {spec.template.spec.image.checksum: null}
  metal3-image-digest:
    field: spec.template.spec.image.checksum
    bad: {spec.template.spec.image: {checksum: d41d8cd98f00b204e9800998ecf8427e, checksumType: sha256}}
    good: {spec.template.spec.image: {checksum: d41d8cd98f00b204e9800998ecf8427e, checksumType: md5}}
  metal3-selector-operator:
    field: spec.template.spec.hostSelector.matchExpressions[0].operator
    bad: {spec.template.spec.hostSelector.matchExpressions: [{key: gpu, operator: DoesNotExist, values: []}]}
    good: {spec.template.spec.hostSelector.matchExpressions: [{key: gpu, operator: "!", values: []}]}
  metal3-selector-values:
    field: spec.template.spec.hostSelector.matchExpressions[0].values
    bad: {spec.template.spec.hostSelector.matchExpressions: [{key: memory, operator: gt, values: [64Gi]}]}
    good: {spec.template.spec.hostSelector.matchExpressions: [{key: memory, operator: gt, values: ["64"]}]}
  metal3-secret-namespace:
    field: spec.template.spec.userData.namespace
    bad: {spec.template.spec.userData: {name: first-boot, namespace: shared}}
    good: {spec.template.spec.userData: {name: first-boot}}
  metal3-provider-id:
    field: spec.template.spec.providerID
    bad: {spec.template.spec.providerID: "metal3://lab/server-7/worker-1"}
  metal3-no-host:
    field: spec.template.spec.hostSelector
    with:
      - apiVersion: metal3.io/v1alpha1
        kind: BareMetalHost
        metadata: {name: server-7, namespace: lab, labels: {role: worker}}
        spec: {online: false}
        status: {provisioning: {ID: "", state: available}, errorCount: 0, errorMessage: "", operationalStatus: OK, poweredOn: false}
    bad: {spec.template.spec.hostSelector.matchLabels: {role: storage}}
    good: {spec.template.spec.hostSelector.matchLabels: {role: worker}}
