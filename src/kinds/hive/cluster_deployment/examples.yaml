# Shown by `nodegate rules NAME`, and run by the tests. See "Adding a rule" in docs/architecture.md.
base:
  apiVersion: hive.openshift.io/v1
  kind: ClusterDeployment
  metadata: {name: dev, namespace: lab}
  spec:
    clusterName: dev
    baseDomain: example.test
    installed: true
    platform: {aws: {region: eu-west-1, credentialsSecretRef: {name: aws}}}
    clusterMetadata: {clusterID: "1", infraID: dev-4m9qz, adminKubeconfigSecretRef: {name: dev-admin}}

rules:
  hive-platform:
    field: spec.powerState
    bad: {spec.powerState: Hibernating, spec.platform: {aws: null, none: {}}}
    good: &sleep {spec.powerState: Hibernating}
  hive-metadata:
    field: spec.clusterMetadata.infraID
    bad: {spec.powerState: Hibernating, spec.clusterMetadata.infraID: ""}
    good: *sleep
  hibernate-after:
    field: spec.hibernateAfter
    bad: {spec.hibernateAfter: 9999999h}
    good: {spec.hibernateAfter: 24h}
  hive-not-installed:
    field: spec.powerState
    bad: {spec.powerState: Hibernating, spec.installed: false}
    good: *sleep
  hive-paused:
    field: metadata.annotations[hive.openshift.io/reconcile-pause]
    bad: {spec.powerState: Hibernating, metadata.annotations: {hive.openshift.io/reconcile-pause: "true"}}
    good: *sleep
  hive-flag:
    field: metadata.annotations[hive.openshift.io/powerstate-pause]
    bad: {spec.powerState: Hibernating, metadata.annotations: {hive.openshift.io/powerstate-pause: "no"}}
    good: {spec.powerState: Hibernating, metadata.annotations: {hive.openshift.io/powerstate-pause: "false"}}
  hive-reversal:
    field: spec.powerState
    old: &stopping {spec.powerState: Hibernating, status.powerState: Stopping}
    bad: {spec.powerState: Running, status.powerState: Stopping}
    good: *stopping
  hive-young-cluster:
    field: spec.powerState
    old: {status.installedTimestamp: &morning "2027-01-01T06:00:00Z"}
    bad: {spec.powerState: Hibernating, status.installedTimestamp: *morning}
    good: {spec.hibernateAfter: 25h, status.installedTimestamp: *morning}
  hive-secret-missing:
    field: spec.platform.aws.credentialsSecretRef.name
    with:
      - {apiVersion: v1, kind: Secret, metadata: {name: aws, namespace: lab}}
      - {apiVersion: v1, kind: Secret, metadata: {name: dev-admin, namespace: lab}}
    bad: {spec.powerState: Hibernating, spec.platform.aws.credentialsSecretRef.name: aws-old}
    good: *sleep
