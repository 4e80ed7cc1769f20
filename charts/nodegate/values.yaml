image:
  # No image is published. Build one with `make image` and push it to your registry.
  repository: localhost/nodegate
  # Defaults to the chart's appVersion.
  tag: ""
  # Such as sha256:…; it wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicaCount: 2

# Install only the guard and the advice: no controller, none of nodegate's own kinds, and no right
# to write a Secret but the one with nodegate's certificates. It overrides `controllers` below.
guardOnly: false

# The kinds that are defaulted and validated. Each may also set its own failurePolicy.
# files/kinds.yaml has them all, and those not listed here are on. A kind without its CRD is idle.
kinds:
  azureConfig: {enabled: false}
  azureMachinePool: {enabled: false}
  azureMachineTemplate: {enabled: true}
  clusterDeployment: {enabled: true}
  hibernationRequest: {enabled: true}
  # The guard of Cluster API's clusters, groups and machines, on every provider.
  machine: {enabled: true}
  machineController: {enabled: false}
  # machine-controller's (cluster.k8s.io), not Cluster API's.
  machineDeployment: {enabled: false}
  machinePool: {enabled: false}
  metal3MachineTemplate: {enabled: true}
  nodeConfig: {enabled: true}
  tinkerbellMachineTemplate: {enabled: true}

# hibernationRequest, machineController and nodeConfig each need their kind above.
controllers:
  azureConfig: {enabled: false}
  azureMachinePool: {enabled: false}
  # Only for hubs that have `hibernation` in HiveConfig's disabledControllers.
  clusterDeployment: {enabled: false}
  hibernationRequest: {enabled: true}
  # Lets nodegate run pods in any namespace.
  machineController: {enabled: false}
  nodeConfig: {enabled: true}
  tinkerbellMachineTemplate: {enabled: true}

# nodegate's config file: mode, rules, waivers, defaults and more. See docs/configuration.md.
# Running pods pick up a change by themselves.
config: {}

# The uid of this cluster's namespace kube-system, to install new servers without approval.
# Write the uid itself: in a rebuilt cluster it then confirms nothing.
confirmedCluster: ""

# Create no host and hand over no image, even with approval.
holdProvisioning: false

webhook:
  # While nodegate is unreachable, Fail refuses people's edits of its kinds and Ignore admits them
  # unchecked. Upstream's controllers never wait, and warn mode acts like Ignore.
  # hibernationRequest, machineController and nodeConfig always Fail while their controller is on.
  failurePolicy: Fail
  timeoutSeconds: 10
  # The namespaces whose objects are reviewed and acted on. Empty selects all.
  namespaceSelector: {}

certificates:
  # selfManaged: nodegate issues and rotates them. certManager: cert-manager does.
  mode: selfManaged
  lifetime: 8760h
  caLifetime: 87600h
  # With certManager, your own issuer, such as {kind: ClusterIssuer, name: internal}.
  # Empty makes a CA for nodegate alone.
  issuerRef: {}

crds:
  # Install and upgrade nodegate's own CRDs. The chart never deletes one.
  enabled: true

admissionPolicy:
  # Let nodegate change nothing in its webhook configurations but caBundle, and only its own
  # annotations on kube-system and, with guardOnly, on Hardware.
  enabled: true

# ClusterRoles nodegate-view and nodegate-edit, for nodegate's own kinds.
userRoles:
  enabled: true
  # Add them to the built-in view, edit and admin roles.
  aggregate: true
  # Let viewers also read kinds that can hold passwords, such as NodeConfig.
  viewSensitive: false

log:
  format: json
  level: info

podDisruptionBudget:
  enabled: true

networkPolicy:
  enabled: false
  # NetworkPolicy peers that may reach each port. Empty allows all.
  webhookFrom: []
  metricsFrom: []

# These two need the Prometheus Operator's CRDs.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"

# A CronJob that audits the cluster and writes PolicyReports. It needs wgpolicyk8s.io's CRDs.
policyReports:
  enabled: false
  schedule: "17 * * * *"
  # An audit holds every object in memory.
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 2Gi}

serviceAccount:
  # For workload identity; see docs/hibernation/identity.md.
  annotations: {}

# For calls to the clouds and to sleeping clusters.
proxy:
  url: ""
  # Domains and networks that are called directly. nodegate's own API server always is.
  exempt: []

extraCAs:
  # A ConfigMap of PEM certificates to trust beside the usual ones.
  configMap: ""

resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 512Mi}

podAnnotations: {}
podLabels: {}
# It names no user, so the pods run as the image's 65532, or as the one that OpenShift assigns.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
affinity: {}
# nodegate gates the creation of workers, so it must be able to run without any.
tolerations:
  - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
  - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
topologySpreadConstraints:
  - topologyKey: kubernetes.io/hostname
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {app.kubernetes.io/name: nodegate}
    matchLabelKeys: [pod-template-hash]

# Further environment of `nodegate serve`, as in a container's env.
extraEnv: []
# Such as a projected token for workload identity.
extraVolumes: []
extraVolumeMounts: []
