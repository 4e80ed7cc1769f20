# Shown by `nodegate rules NAME`, and run by the tests. See "Adding a rule" in docs/architecture.md.
base:
  apiVersion: nodegate.io/v1alpha1
  kind: MachineController
  metadata: {name: machine-controller, namespace: lab}
  spec:
    kubeconfigSecretRef: {name: tenant}

rules:
  machine-controller-name:
    field: metadata.name
    bad: {metadata.name: workers}
  machine-controller-version:
    field: spec.version
    bad: {spec.version: latest}
    good: {spec.version: v1.65.0}
  machine-controller-version-unknown:
    field: spec.version
    bad: {spec.version: v1.67.0}
    good: {spec.version: v1.66.9}
  machine-controller-image:
    field: spec.imageRepository
    bad: {spec.imageRepository: "registry.example.test/machine-controller:v1.66.2"}
    good: {spec.imageRepository: "registry.example.test:5000/machine-controller"}
  machine-controller-cluster-dns:
    field: spec.clusterDNS
    bad: {spec.version: v1.59.0}
    good: {spec.version: v1.59.0, spec.clusterDNS: 192.0.2.10}
  machine-controller-cluster-dns-unused:
    field: spec.clusterDNS
    bad: {spec.clusterDNS: 192.0.2.10}
  machine-controller-api-server:
    field: spec.waitForAPIServer.host
    bad: {spec.waitForAPIServer.host: "https://api.example.test"}
    good: {spec.waitForAPIServer.host: "api.example.test:6443"}
  machine-controller-own-secret:
    field: spec.credentialsSecretRef.name
    bad: {spec.credentialsSecretRef.name: machinecontroller-webhook-ca}
    good: {spec.credentialsSecretRef.name: cloud-credentials}
  machine-controller-ca-bundle:
    field: spec.caBundleConfigMapRef.name
    bad: {spec.caBundleConfigMapRef.name: kube-system/ca-bundle}
    good: {spec.caBundleConfigMapRef.name: ca-bundle}
  machine-controller-tenant-immutable:
    field: spec.kubeconfigSecretRef
    old: {}
    bad: {spec.kubeconfigSecretRef.name: other-tenant}
