---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: edge
  annotations:
    example.test/note: NOTE
spec:
  topology:
    classRef: {name: metal, namespace: classes}
    version: VERSION
    controlPlane: {replicas: 3}
    workers:
      machineDeployments:
        - class: worker
          name: workers
          replicas: WORKERS
    variables:
      - name: endpoint
        value: api.SITE.example.test
      - name: workerImage
        value: https://images.example.test/IMAGE.qcow2
