# Installs an image on workers that have no GPU. nodegate warns while no such host is free.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: Metal3MachineTemplate
metadata:
  name: workers
spec:
  nodeReuse: false
  template:
    spec:
      image:
        url: https://images.example.test/node.qcow2
        checksum: https://images.example.test/SHA256SUMS
        checksumType: sha256
        diskFormat: qcow2
      hostSelector:
        matchLabels:
          role: worker
        matchExpressions:
          - {key: gpu, operator: "!", values: []}
