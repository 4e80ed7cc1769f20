# Admitted. nodegate adds resumeTimeout and records who asked. It warns while no host has the label.
# Once Cluster API uses the hosts, it also adds clusterRef, without which none of them is stopped.
apiVersion: nodegate.io/v1alpha1
kind: HibernationRequest
metadata:
  name: office-hours
spec:
  target:
    bareMetalHosts:
      selector:
        matchLabels:
          cluster.x-k8s.io/cluster-name: dev
  schedules:
    - hibernate: "0 20 * * 1-5"
      resume: "0 8 * * 1-5"
      timeZone: Europe/Berlin
