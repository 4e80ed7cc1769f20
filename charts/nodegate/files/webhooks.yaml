# Written by `make generate`. Do not edit.
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: nodegate
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /mutate
      port: 443
  failurePolicy: Fail
  matchConditions:
  - expression: >-
      request.operation != 'DELETE' || oldObject.?spec.?deletionPolicy.orValue('') ==
      'Delete'
    name: deletion-wipes
  matchPolicy: Equivalent
  name: nodeconfigs.nodegate.io
  reinvocationPolicy: IfNeeded
  rules:
  - apiGroups:
    - bootstrap.tmax.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - nodeconfigs
    scope: Namespaced
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /mutate
      port: 443
  failurePolicy: Fail
  matchPolicy: Equivalent
  name: hibernationrequests.nodegate.io
  reinvocationPolicy: IfNeeded
  rules:
  - apiGroups:
    - nodegate.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - hibernationrequests
    scope: Namespaced
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /mutate
      port: 443
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      [oldObject == null ? dyn({}) : oldObject].exists(old,
        object.?spec.?powerState.orValue('') != old.?spec.?powerState.orValue('') ||
        object.?metadata.?annotations[?'nodegate.io/requested-by'] !=
          old.?metadata.?annotations[?'nodegate.io/requested-by'] ||
        [[object, old].map(o, o.?spec.?hibernateAfter.orValue(dyn('')))].exists(after,
          after[0] != after[1] && !(
            after.all(d, type(d) == string &&
              d.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ns|us|ms|s|m|h)){1,6}$')) &&
            duration(after[0]) == duration(after[1]))))
    name: power-fields-change
  matchPolicy: Equivalent
  name: clusterdeployments.nodegate.io
  reinvocationPolicy: IfNeeded
  rules:
  - apiGroups:
    - hive.openshift.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - clusterdeployments
    scope: Namespaced
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /mutate
      port: 443
  failurePolicy: Fail
  matchPolicy: Equivalent
  name: tinkerbellmachinetemplates.nodegate.io
  reinvocationPolicy: IfNeeded
  rules:
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - tinkerbellmachinetemplates
    scope: Namespaced
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /mutate
      port: 443
  failurePolicy: Fail
  matchPolicy: Equivalent
  name: metal3machinetemplates.nodegate.io
  reinvocationPolicy: IfNeeded
  rules:
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - metal3machinetemplates
    scope: Namespaced
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /mutate
      port: 443
  failurePolicy: Fail
  matchPolicy: Equivalent
  name: azureconfigs.nodegate.io
  reinvocationPolicy: IfNeeded
  rules:
  - apiGroups:
    - provider.giantswarm.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - azureconfigs
    scope: Namespaced
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /mutate
      port: 443
  failurePolicy: Fail
  matchPolicy: Equivalent
  name: azuremachinetemplates.nodegate.io
  reinvocationPolicy: IfNeeded
  rules:
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - azuremachinetemplates
    scope: Namespaced
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /mutate
      port: 443
  failurePolicy: Fail
  matchPolicy: Equivalent
  name: machinecontrollers.nodegate.io
  reinvocationPolicy: IfNeeded
  rules:
  - apiGroups:
    - nodegate.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - machinecontrollers
    scope: Namespaced
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /mutate
      port: 443
  failurePolicy: Fail
  matchPolicy: Equivalent
  name: machinedeployments.nodegate.io
  reinvocationPolicy: IfNeeded
  rules:
  - apiGroups:
    - cluster.k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - machinedeployments
    scope: Namespaced
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /mutate
      port: 443
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      ['azure-operator.giantswarm.io/version', 'release.giantswarm.io/version',
        'giantswarm.io/cluster', 'cluster.x-k8s.io/cluster-name'
      ].exists(key, object.?metadata.?labels[?key].orValue('') != '')
    name: leads-to-a-release
  matchPolicy: Equivalent
  name: machinepools.nodegate.io
  reinvocationPolicy: IfNeeded
  rules:
  - apiGroups:
    - cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - machinepools
    scope: Namespaced
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /mutate
      port: 443
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      ['azure-operator.giantswarm.io/version', 'release.giantswarm.io/version',
        'giantswarm.io/cluster', 'cluster.x-k8s.io/cluster-name'
      ].exists(key, object.?metadata.?labels[?key].orValue('') != '')
    name: leads-to-a-release
  matchPolicy: Equivalent
  name: azuremachinepools.nodegate.io
  reinvocationPolicy: IfNeeded
  rules:
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - azuremachinepools
    scope: Namespaced
  sideEffects: None
  timeoutSeconds: 10
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: nodegate
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /validate
      port: 443
  failurePolicy: Fail
  matchConditions:
  - expression: >-
      request.operation != 'DELETE' || oldObject.?spec.?deletionPolicy.orValue('') ==
      'Delete'
    name: deletion-wipes
  matchPolicy: Equivalent
  name: nodeconfigs.nodegate.io
  rules:
  - apiGroups:
    - bootstrap.tmax.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    - DELETE
    resources:
    - nodeconfigs
    scope: Namespaced
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /validate
      port: 443
  failurePolicy: Fail
  matchPolicy: Equivalent
  name: hibernationrequests.nodegate.io
  rules:
  - apiGroups:
    - nodegate.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    - DELETE
    resources:
    - hibernationrequests
    scope: Namespaced
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /validate
      port: 443
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      [oldObject == null ? dyn({}) : oldObject].exists(old,
        object.?spec.?powerState.orValue('') != old.?spec.?powerState.orValue('') ||
        object.?metadata.?annotations[?'nodegate.io/requested-by'] !=
          old.?metadata.?annotations[?'nodegate.io/requested-by'] ||
        [[object, old].map(o, o.?spec.?hibernateAfter.orValue(dyn('')))].exists(after,
          after[0] != after[1] && !(
            after.all(d, type(d) == string &&
              d.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ns|us|ms|s|m|h)){1,6}$')) &&
            duration(after[0]) == duration(after[1]))))
    name: power-fields-change
  matchPolicy: Equivalent
  name: clusterdeployments.nodegate.io
  rules:
  - apiGroups:
    - hive.openshift.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - clusterdeployments
    scope: Namespaced
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /validate
      port: 443
  failurePolicy: Fail
  matchPolicy: Equivalent
  name: tinkerbellmachinetemplates.nodegate.io
  rules:
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - tinkerbellmachinetemplates
    scope: Namespaced
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /validate
      port: 443
  failurePolicy: Fail
  matchPolicy: Equivalent
  name: metal3machinetemplates.nodegate.io
  rules:
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - metal3machinetemplates
    scope: Namespaced
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /validate
      port: 443
  failurePolicy: Fail
  matchPolicy: Equivalent
  name: azureconfigs.nodegate.io
  rules:
  - apiGroups:
    - provider.giantswarm.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - azureconfigs
    scope: Namespaced
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /validate
      port: 443
  failurePolicy: Fail
  matchPolicy: Equivalent
  name: azuremachinetemplates.nodegate.io
  rules:
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - azuremachinetemplates
    scope: Namespaced
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /validate
      port: 443
  failurePolicy: Fail
  matchPolicy: Equivalent
  name: machinecontrollers.nodegate.io
  rules:
  - apiGroups:
    - nodegate.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - machinecontrollers
    scope: Namespaced
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /validate
      port: 443
  failurePolicy: Fail
  matchPolicy: Equivalent
  name: machinedeployments.nodegate.io
  rules:
  - apiGroups:
    - cluster.k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - machinedeployments
    scope: Namespaced
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /validate
      port: 443
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      ['azure-operator.giantswarm.io/version', 'release.giantswarm.io/version',
        'giantswarm.io/cluster', 'cluster.x-k8s.io/cluster-name'
      ].exists(key, object.?metadata.?labels[?key].orValue('') != '')
    name: leads-to-a-release
  matchPolicy: Equivalent
  name: machinepools.nodegate.io
  rules:
  - apiGroups:
    - cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - machinepools
    scope: Namespaced
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /validate
      port: 443
  failurePolicy: Fail
  matchConditions:
  - expression: |-
      ['azure-operator.giantswarm.io/version', 'release.giantswarm.io/version',
        'giantswarm.io/cluster', 'cluster.x-k8s.io/cluster-name'
      ].exists(key, object.?metadata.?labels[?key].orValue('') != '')
    name: leads-to-a-release
  matchPolicy: Equivalent
  name: azuremachinepools.nodegate.io
  rules:
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - azuremachinepools
    scope: Namespaced
  sideEffects: None
  timeoutSeconds: 10
