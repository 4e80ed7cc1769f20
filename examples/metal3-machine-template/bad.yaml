# Passes the CRD's schema, but Metal3 would never choose a host for it.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: Metal3MachineTemplate
metadata:
  name: broken-workers
spec:
  nodeReuse: false
  template:
    spec:
      image:
        url: https://images.example.test/node.qcow2
        checksum: d41d8cd98f00b204e9800998ecf8427e # too short for sha256
        checksumType: sha256
        diskFormat: qcow2
      hostSelector:
        matchExpressions:
          - {key: gpu, operator: DoesNotExist, values: []} # Metal3 writes it as "!"
          - {key: memory, operator: gt, values: [64Gi]} # not an integer
