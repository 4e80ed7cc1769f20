# Passes the CRD's schema, but no machine made from it would ever boot.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: TinkerbellMachineTemplate
metadata:
  name: broken-workers
spec:
  template:
    spec:
      hardwareName: server-7 # does not choose the host
      hardwareAffinity:
        required:
          - labelSelector:
              matchLabels:
                role: storage worker # no label can hold a space
              matchExpressions:
                - key: rack
                  operator: in # must be In
                  values: [a, b]
      bootOptions:
        bootMode: isoboot # needs isoURL
