apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: TinkerbellMachineTemplate
metadata: {name: nodes}
spec:
  template:
    spec:
      imageLookupOSDistro: ubuntu
      hardwareAffinity:
        required:
          - labelSelector: {matchLabels: {site: edge}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: TinkerbellMachine
metadata: {name: edge-0}
spec:
  hardwareName: server-1
