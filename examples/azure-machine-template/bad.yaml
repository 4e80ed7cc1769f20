# Passes the CRD's schema, but Azure could make no machine from it.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata:
  name: broken-workers
spec:
  template:
    spec:
      vmSize: Standard_D4s_v5
      identity: UserAssigned # but none is listed
      osDisk:
        osType: Linux
        managedDisk:
          storageAccountType: premium_lrs # case matters
      dataDisks:
        - nameSuffix: containers
          diskSizeGB: 256
          lun: 0
        - nameSuffix: logs
          diskSizeGB: 2 # too small
          lun: 0 # taken
