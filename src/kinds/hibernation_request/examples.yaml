# Shown by `nodegate rules NAME`, and run by the tests. See "Adding a rule" in docs/architecture.md.
base:
  apiVersion: nodegate.io/v1alpha1
  kind: HibernationRequest
  metadata: {name: office-hours, namespace: lab}
  spec:
    target: &hosts {bareMetalHosts: {selector: {matchLabels: {cluster: dev}}}}
    schedules: [{hibernate: "0 20 * * 1-5", resume: "0 8 * * 1-5"}]

rules:
  one-target:
    field: spec.target
    bad: {spec.target: {clusterDeployment: {name: dev}}}
  target-immutable:
    field: spec.target
    old: {}
    bad: {spec.target.bareMetalHosts.selector.matchLabels: {cluster: test}}
  empty-selector:
    field: spec.target.bareMetalHosts.selector
    bad: {spec.target.bareMetalHosts.selector: {matchLabels: null}}
  selector-label:
    field: spec.target.bareMetalHosts.selector.matchLabels[cluster]
    bad: {spec.target.bareMetalHosts.selector.matchLabels: {cluster: "dev,test"}}
  selector-operator:
    field: spec.target.bareMetalHosts.selector.matchExpressions[0].operator
    bad: {spec.target.bareMetalHosts.selector.matchExpressions: [{key: rack, operator: Equals, values: [a]}]}
    good: {spec.target.bareMetalHosts.selector.matchExpressions: [{key: rack, operator: In, values: [a]}]}
  selector-values:
    field: spec.target.bareMetalHosts.selector.matchExpressions[0].values
    bad: {spec.target.bareMetalHosts.selector.matchExpressions: [{key: rack, operator: In}]}
    good: {spec.target.bareMetalHosts.selector.matchExpressions: [{key: rack, operator: Exists}]}

  infra-id:
    field: spec.target.aws.infraID
    bad: {spec.target: {bareMetalHosts: null, aws: {region: eu-west-1, infraID: "dev-*", credentialsSecretRef: {name: aws}}}}
    good: &aws {spec.target: {bareMetalHosts: null, aws: {region: eu-west-1, infraID: dev-4m9qz, credentialsSecretRef: {name: aws}}}}
  cloud-region:
    field: spec.target.aws.region
    bad: {spec.target: {bareMetalHosts: null, aws: {region: EU (Ireland), infraID: dev-4m9qz, credentialsSecretRef: {name: aws}}}}
    good: *aws
  target-zone:
    field: spec.target.aws.region
    bad: {spec.target: {bareMetalHosts: null, aws: {region: eu-west-1a, infraID: dev-4m9qz, credentialsSecretRef: {name: aws}}}}
    good: *aws
  target-role:
    field: spec.target.aws.assumeRole.roleARN
    bad: {spec.target: {bareMetalHosts: null, aws: {region: eu-west-1, infraID: dev-4m9qz, credentialsSecretRef: {name: aws}, assumeRole: {roleARN: "arn:aws:iam::123456789012:user/hibernate"}}}}
    good: {spec.target: {bareMetalHosts: null, aws: {region: eu-west-1, infraID: dev-4m9qz, credentialsSecretRef: {name: aws}, assumeRole: {roleARN: "arn:aws:iam::123456789012:role/hibernate"}}}}
  target-spot:
    field: spec.target.aws.spot
    bad: {spec.target: {bareMetalHosts: null, aws: {region: eu-west-1, infraID: dev-4m9qz, credentialsSecretRef: {name: aws}, spot: Stop}}}
    good: *aws
  target-resource-group:
    field: spec.target.azure.resourceGroup
    bad: {spec.target: {bareMetalHosts: null, azure: {resourceGroup: resourceGroups/dev, credentialsSecretRef: {name: azure}}}}
    good: &azure {spec.target: {bareMetalHosts: null, azure: {resourceGroup: dev, credentialsSecretRef: {name: azure}}}}
  target-cloud-name:
    field: spec.target.azure.cloudName
    bad: {spec.target: {bareMetalHosts: null, azure: {resourceGroup: dev, cloudName: AzureCloud, credentialsSecretRef: {name: azure}}}}
    good: *azure

  duplicate-target:
    field: spec.target.bareMetalHosts
    with:
      - {apiVersion: nodegate.io/v1alpha1, kind: HibernationRequest, metadata: {name: weekends, namespace: lab}, spec: {target: *hosts, powerState: Running}}
    bad: {}
    good: {spec.target.bareMetalHosts.selector.matchLabels: {cluster: test}}
    also: [reference-missing]
  object-reference:
    field: spec.clusterRef.name
    bad: {spec.clusterRef.name: lab/dev}
    good: {spec.clusterRef.name: dev}
  reference-missing:
    field: spec.target.bareMetalHosts.selector
    with:
      - {apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {name: worker-1, namespace: lab, labels: {cluster: dev}}, spec: {online: true}}
    bad: {spec.target.bareMetalHosts.selector.matchLabels: {cluster: develop}}
  target-platform:
    field: spec.target.clusterDeployment.name
    with:
      - apiVersion: hive.openshift.io/v1
        kind: ClusterDeployment
        metadata: {name: dev, namespace: lab}
        spec: {clusterName: dev, baseDomain: example.test, platform: {baremetal: {libvirtSSHPrivateKeySecretRef: {name: ssh}}}}
    bad: {spec.target: {bareMetalHosts: null, clusterDeployment: {name: dev}}}
    also: [reference-missing]

  own-node:
    field: spec.target.bareMetalHosts.selector
    with:
      - {apiVersion: v1, kind: Node, metadata: {name: hub-1}, spec: {providerID: "metal3://lab/hub-1/hub-x7k2p"}}
      - {apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {name: hub-1, namespace: lab, labels: {cluster: hub}}, spec: {online: true}}
      - &worker {apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {name: worker-1, namespace: lab, labels: {cluster: dev}}, spec: {online: true}}
    bad: {spec.target.bareMetalHosts.selector.matchLabels: {cluster: hub}}
  cluster-not-held:
    field: spec.clusterRef
    with:
      - apiVersion: metal3.io/v1alpha1
        kind: BareMetalHost
        metadata: {name: worker-1, namespace: lab, labels: {cluster: dev, cluster.x-k8s.io/cluster-name: dev}}
        spec: {online: true, consumerRef: {kind: Metal3Machine, namespace: lab, name: dev-x7k2p}}
    bad: {spec.clusterRef.name: prod}
    good: {spec.clusterRef.name: dev}
  selected-hosts:
    field: spec.target.bareMetalHosts.selector
    with: [*worker]
    bad: {spec.target.bareMetalHosts.selector: {matchLabels: null, matchExpressions: [{key: keep-awake, operator: DoesNotExist}]}}

  state-or-schedules:
    field: spec.powerState
    bad: {spec.schedules: null}
    good: {spec.schedules: null, spec.powerState: Hibernating}
  power-state:
    field: spec.powerState
    bad: {spec.schedules: null, spec.powerState: Stopped}
    good: {spec.schedules: null, spec.powerState: Hibernating}
  schedule-cron:
    field: spec.schedules[0].hibernate
    bad: {spec.schedules: [{hibernate: "0 24 * * 1-5", resume: "0 8 * * 1-5"}]}
  schedule-time-zone:
    field: spec.schedules[0].timeZone
    bad: {spec.schedules: [{hibernate: "0 20 * * *", resume: "0 8 * * *", timeZone: CEST}]}
    good: {spec.schedules: [{hibernate: "0 20 * * *", resume: "0 8 * * *", timeZone: Europe/Berlin}]}
  schedule-conflict:
    field: spec.schedules[0]
    bad: {spec.schedules: [{hibernate: "0 */4 * * *", resume: "0 8 * * 1-5"}]}
  schedule-count:
    field: spec.schedules
    bad: {spec.schedules: {$repeat: [{resume: "@daily"}], times: 33}}
  schedule-never-resumes:
    field: spec.schedules
    bad: {spec.schedules: [{hibernate: "0 20 * * 1-5"}]}
  schedule-pattern:
    field: spec.schedules[0].hibernate
    bad: {spec.schedules: [{hibernate: "0 2 * * 1-5", resume: "0 8 * * 1-5"}]}
    good: {spec.schedules: [{hibernate: "0 2 * * 2-6", resume: "0 8 * * 1-5"}]}
  schedule-zone-misleading:
    field: spec.schedules[0].timeZone
    bad: {spec.schedules: [{hibernate: "0 20 * * 1-5", resume: "0 8 * * 1-5", timeZone: Etc/GMT+1}]}
    good: {spec.schedules: [{hibernate: "0 20 * * 1-5", resume: "0 8 * * 1-5", timeZone: Europe/Berlin}]}
  schedule-cron-misleading:
    field: spec.schedules[0].resume
    bad: {spec.schedules: [{hibernate: "0 20 * * 1-5", resume: "* 8-19 * * 1-5"}]}
  override-until:
    field: spec.override.until
    old: {}
    bad: {spec.override: {powerState: Running, until: "2026-01-04T07:00:00Z"}}
    good: &until {spec.override: {powerState: Running, until: "2027-01-04T07:00:00Z"}}
  override-endless:
    field: spec.override.until
    bad: {spec.override: {powerState: Running}}
    good: *until
  schedule-except:
    field: spec.schedules[0].except[0]
    bad: {spec.schedules: [{hibernate: "0 20 * * 1-5", resume: "0 8 * * 1-5", except: ["24.12.2026"]}]}
    good: {spec.schedules: [{hibernate: "0 20 * * 1-5", resume: "0 8 * * 1-5", except: ["2026-12-24"]}]}
  drain-timeout:
    field: spec.drainTimeout
    bad: {spec.drainTimeout: "10"}
    good: {spec.drainTimeout: 10m}
  managed-cluster:
    field: spec.target.azure.resourceGroup
    bad: {spec.target: {bareMetalHosts: null, azure: {resourceGroup: MC_lab_dev_westeurope, credentialsSecretRef: {name: azure}}}}
    good: {spec.target: {bareMetalHosts: null, azure: {resourceGroup: self-managed, credentialsSecretRef: {name: azure}}}}
  resume-timeout:
    field: spec.resumeTimeout
    bad: {spec.resumeTimeout: 1d}
    good: {spec.resumeTimeout: 24h}

  requested-by:
    field: metadata.annotations[nodegate.io/requested-by]
    during: undefaulted-write
    bad: {metadata.annotations: {nodegate.io/requested-by: somebody-else}}
    good: {metadata.annotations: {nodegate.io/requested-by: ops}}
  delete-while-asleep:
    field: status.powerState
    during: delete
    bad: {status.powerState: Hibernating}
    good: {status.powerState: Running}
