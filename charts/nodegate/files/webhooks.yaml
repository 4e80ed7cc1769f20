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
  - expression: >-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object,
      oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key,
      key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] !=
      oldObject.metadata.?annotations[?key]))
    name: waits-if-edited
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
  failurePolicy: Ignore
  matchConditions:
  - expression: >-
      request.operation != 'DELETE' || oldObject.?spec.?deletionPolicy.orValue('') ==
      'Delete'
    name: deletion-wipes
  - expression: "!((request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object, oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key, key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))))"
    name: does-not-wait
  matchPolicy: Equivalent
  name: open.nodeconfigs.nodegate.io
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
  matchConditions:
  - expression: request.operation != 'DELETE'
    name: waits-unless-deleted
  - expression: >-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object,
      oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key,
      key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] !=
      oldObject.metadata.?annotations[?key]))
    name: waits-if-edited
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
  failurePolicy: Ignore
  matchConditions:
  - expression: "!((request.operation != 'DELETE') && (request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object, oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key, key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))))"
    name: does-not-wait
  matchPolicy: Equivalent
  name: open.hibernationrequests.nodegate.io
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
  - expression: "[oldObject == null ? dyn({}) : oldObject].exists(old, object.?spec.?powerState.orValue('') != old.?spec.?powerState.orValue('') || object.?metadata.?annotations[?'nodegate.io/requested-by'] != old.?metadata.?annotations[?'nodegate.io/requested-by'] || [[object, old].map(o, o.?spec.?hibernateAfter.orValue(dyn('')))].exists(after, after[0] != after[1] && !( after.all(d, type(d) == string && d.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ns|us|ms|s|m|h)){1,6}$')) && duration(after[0]) == duration(after[1]))))"
    name: power-fields-change
  - expression: >-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object,
      oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key,
      key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] !=
      oldObject.metadata.?annotations[?key]))
    name: waits-if-edited
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')"
    name: waits-unless-controller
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
  failurePolicy: Ignore
  matchConditions:
  - expression: "[oldObject == null ? dyn({}) : oldObject].exists(old, object.?spec.?powerState.orValue('') != old.?spec.?powerState.orValue('') || object.?metadata.?annotations[?'nodegate.io/requested-by'] != old.?metadata.?annotations[?'nodegate.io/requested-by'] || [[object, old].map(o, o.?spec.?hibernateAfter.orValue(dyn('')))].exists(after, after[0] != after[1] && !( after.all(d, type(d) == string && d.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ns|us|ms|s|m|h)){1,6}$')) && duration(after[0]) == duration(after[1]))))"
    name: power-fields-change
  - expression: "!((request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object, oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key, key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))) && (!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')))"
    name: does-not-wait
  matchPolicy: Equivalent
  name: open.clusterdeployments.nodegate.io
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
  matchConditions:
  - expression: >-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object,
      oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key,
      key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] !=
      oldObject.metadata.?annotations[?key]))
    name: waits-if-edited
  - expression: "!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue()"
    name: waits-unless-generated
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')"
    name: waits-unless-controller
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
  failurePolicy: Ignore
  matchConditions:
  - expression: "!((request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object, oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key, key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))) && (!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue()) && (!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')))"
    name: does-not-wait
  matchPolicy: Equivalent
  name: open.tinkerbellmachinetemplates.nodegate.io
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
  matchConditions:
  - expression: >-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object,
      oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key,
      key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] !=
      oldObject.metadata.?annotations[?key]))
    name: waits-if-edited
  - expression: "!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue()"
    name: waits-unless-generated
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')"
    name: waits-unless-controller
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
  failurePolicy: Ignore
  matchConditions:
  - expression: "!((request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object, oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key, key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))) && (!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue()) && (!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')))"
    name: does-not-wait
  matchPolicy: Equivalent
  name: open.metal3machinetemplates.nodegate.io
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
  matchConditions:
  - expression: >-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object,
      oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key,
      key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] !=
      oldObject.metadata.?annotations[?key]))
    name: waits-if-edited
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')"
    name: waits-unless-controller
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
  failurePolicy: Ignore
  matchConditions:
  - expression: "!((request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object, oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key, key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))) && (!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')))"
    name: does-not-wait
  matchPolicy: Equivalent
  name: open.azureconfigs.nodegate.io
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
  matchConditions:
  - expression: >-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object,
      oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key,
      key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] !=
      oldObject.metadata.?annotations[?key]))
    name: waits-if-edited
  - expression: "!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue()"
    name: waits-unless-generated
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')"
    name: waits-unless-controller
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
  failurePolicy: Ignore
  matchConditions:
  - expression: "!((request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object, oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key, key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))) && (!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue()) && (!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')))"
    name: does-not-wait
  matchPolicy: Equivalent
  name: open.azuremachinetemplates.nodegate.io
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
  matchConditions:
  - expression: >-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object,
      oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key,
      key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] !=
      oldObject.metadata.?annotations[?key]))
    name: waits-if-edited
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
  failurePolicy: Ignore
  matchConditions:
  - expression: "!((request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object, oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key, key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))))"
    name: does-not-wait
  matchPolicy: Equivalent
  name: open.machinecontrollers.nodegate.io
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
  matchConditions:
  - expression: >-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object,
      oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key,
      key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] !=
      oldObject.metadata.?annotations[?key]))
    name: waits-if-edited
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')"
    name: waits-unless-controller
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
  failurePolicy: Ignore
  matchConditions:
  - expression: "!((request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object, oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key, key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))) && (!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')))"
    name: does-not-wait
  matchPolicy: Equivalent
  name: open.machinedeployments.nodegate.io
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
  - expression: "['azure-operator.giantswarm.io/version', 'release.giantswarm.io/version', 'giantswarm.io/cluster', 'cluster.x-k8s.io/cluster-name' ].exists(key, object.?metadata.?labels[?key].orValue('') != '')"
    name: leads-to-a-release
  - expression: >-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object,
      oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key,
      key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] !=
      oldObject.metadata.?annotations[?key]))
    name: waits-if-edited
  - expression: "!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue()"
    name: waits-unless-generated
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')"
    name: waits-unless-controller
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
  failurePolicy: Ignore
  matchConditions:
  - expression: "['azure-operator.giantswarm.io/version', 'release.giantswarm.io/version', 'giantswarm.io/cluster', 'cluster.x-k8s.io/cluster-name' ].exists(key, object.?metadata.?labels[?key].orValue('') != '')"
    name: leads-to-a-release
  - expression: "!((request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object, oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key, key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))) && (!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue()) && (!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')))"
    name: does-not-wait
  matchPolicy: Equivalent
  name: open.machinepools.nodegate.io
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
  - expression: "['azure-operator.giantswarm.io/version', 'release.giantswarm.io/version', 'giantswarm.io/cluster', 'cluster.x-k8s.io/cluster-name' ].exists(key, object.?metadata.?labels[?key].orValue('') != '')"
    name: leads-to-a-release
  - expression: >-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object,
      oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key,
      key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] !=
      oldObject.metadata.?annotations[?key]))
    name: waits-if-edited
  - expression: "!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue()"
    name: waits-unless-generated
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')"
    name: waits-unless-controller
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
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /mutate
      port: 443
  failurePolicy: Ignore
  matchConditions:
  - expression: "['azure-operator.giantswarm.io/version', 'release.giantswarm.io/version', 'giantswarm.io/cluster', 'cluster.x-k8s.io/cluster-name' ].exists(key, object.?metadata.?labels[?key].orValue('') != '')"
    name: leads-to-a-release
  - expression: "!((request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object, oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key, key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))) && (!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue()) && (!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')))"
    name: does-not-wait
  matchPolicy: Equivalent
  name: open.azuremachinepools.nodegate.io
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
  - expression: "request.operation == 'CREATE' ? !object.?spec.?externallyProvisioned.orValue(false) && !['baremetalhost.metal3.io/paused', 'baremetalhost.metal3.io/status'] .all(key, object.metadata.?annotations[?key].hasValue()) : (!oldObject.metadata.?deletionTimestamp.hasValue() && (oldObject.metadata.?annotations[?'baremetalhost.metal3.io/paused'].hasValue() ? (oldObject.?status.?provisioning.?state.orValue('') in ['', 'unmanaged'] || oldObject.metadata.annotations['baremetalhost.metal3.io/paused'] == 'nodegate.io/held' || 'nodegate.io/held' in oldObject.metadata.annotations) && ['baremetalhost.metal3.io/paused', 'baremetalhost.metal3.io/status', 'nodegate.io/held', 'nodegate.io/approved', 'nodegate.io/adopted'] .exists(key, object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]) : oldObject.?status.?provisioning.?state.orValue('') in ['', 'unmanaged'] && (oldObject.?spec.?bmc.?address.orValue('') == '' || ['baremetalhost.metal3.io/detached', 'baremetalhost.metal3.io/status'] .exists(key, oldObject.metadata.?annotations[?key].hasValue())) && (object.?spec != oldObject.?spec || object.metadata.?annotations != oldObject.metadata.?annotations))) || (oldObject.?status.?provisioning.?state.orValue('') in ['provisioning', 'provisioned', 'externally provisioned'] || oldObject.?spec.?externallyProvisioned.orValue(false) || oldObject.?status.?provisioning.?state.orValue('') == '' && oldObject.metadata.?annotations[?'baremetalhost.metal3.io/status'].orValue('').contains('provisioned')) && (object.metadata.?annotations[?'clusterctl.cluster.x-k8s.io/delete-for-move'].hasValue() && (!oldObject.metadata.?annotations[?'clusterctl.cluster.x-k8s.io/delete-for-move'].hasValue() || size(object.metadata.annotations) == 1 && size(oldObject.metadata.annotations) > 1))"
    name: guarded
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  matchPolicy: Equivalent
  name: guard.baremetalhosts.nodegate.io
  reinvocationPolicy: IfNeeded
  rules:
  - apiGroups:
    - metal3.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - baremetalhosts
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
  - expression: "request.operation == 'CREATE' ? !object.metadata.?labels[?'v1alpha1.tinkerbell.org/ownerName'].hasValue() : oldObject.metadata.?labels[?'v1alpha1.tinkerbell.org/ownerName'].hasValue() && (oldObject.metadata.labels['v1alpha1.tinkerbell.org/ownerName'] == 'nodegate-held' ? !object.metadata.?labels[?'v1alpha1.tinkerbell.org/ownerName'].hasValue() || ['nodegate.io/approved', 'nodegate.io/adopted'].exists(key, object.metadata.?annotations[?key].hasValue()) : (object.metadata.?annotations[?'clusterctl.cluster.x-k8s.io/delete-for-move'].hasValue() && (!oldObject.metadata.?annotations[?'clusterctl.cluster.x-k8s.io/delete-for-move'].hasValue() || size(object.metadata.annotations) == 1 && size(oldObject.metadata.annotations) > 1)))"
    name: guarded
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  matchPolicy: Equivalent
  name: guard.hardware.nodegate.io
  reinvocationPolicy: IfNeeded
  rules:
  - apiGroups:
    - tinkerbell.org
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - hardware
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
  - expression: >-
      request.operation == 'CREATE' && !object.?spec.?disabled.orValue(false) &&
      object.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') ==
      'clusterctl')
    name: guarded
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  matchPolicy: Equivalent
  name: guard.workflows.tinkerbell.org.nodegate.io
  reinvocationPolicy: IfNeeded
  rules:
  - apiGroups:
    - tinkerbell.org
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - workflows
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
  - expression: >-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object,
      oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key,
      key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] !=
      oldObject.metadata.?annotations[?key]))
    name: waits-if-edited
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
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /validate
      port: 443
  failurePolicy: Ignore
  matchConditions:
  - expression: >-
      request.operation != 'DELETE' || oldObject.?spec.?deletionPolicy.orValue('') ==
      'Delete'
    name: deletion-wipes
  - expression: "!((request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object, oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key, key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))))"
    name: does-not-wait
  matchPolicy: Equivalent
  name: open.nodeconfigs.nodegate.io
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
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /guard
      port: 443
  failurePolicy: Ignore
  matchConditions:
  - expression: "['nodegate.io/allow-delete', 'nodegate.io/allow-wipe', 'nodegate.io/approved'].exists(key, object.metadata.?annotations[?key].hasValue() && (oldObject == null || object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))"
    name: gives-consent
  matchPolicy: Equivalent
  name: consent.nodeconfigs.nodegate.io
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
  sideEffects: NoneOnDryRun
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
  - expression: request.operation != 'DELETE'
    name: waits-unless-deleted
  - expression: >-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object,
      oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key,
      key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] !=
      oldObject.metadata.?annotations[?key]))
    name: waits-if-edited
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
  failurePolicy: Ignore
  matchConditions:
  - expression: "!((request.operation != 'DELETE') && (request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object, oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key, key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))))"
    name: does-not-wait
  matchPolicy: Equivalent
  name: open.hibernationrequests.nodegate.io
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
  - expression: "[oldObject == null ? dyn({}) : oldObject].exists(old, object.?spec.?powerState.orValue('') != old.?spec.?powerState.orValue('') || object.?metadata.?annotations[?'nodegate.io/requested-by'] != old.?metadata.?annotations[?'nodegate.io/requested-by'] || [[object, old].map(o, o.?spec.?hibernateAfter.orValue(dyn('')))].exists(after, after[0] != after[1] && !( after.all(d, type(d) == string && d.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ns|us|ms|s|m|h)){1,6}$')) && duration(after[0]) == duration(after[1]))))"
    name: power-fields-change
  - expression: >-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object,
      oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key,
      key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] !=
      oldObject.metadata.?annotations[?key]))
    name: waits-if-edited
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')"
    name: waits-unless-controller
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
  failurePolicy: Ignore
  matchConditions:
  - expression: "[oldObject == null ? dyn({}) : oldObject].exists(old, object.?spec.?powerState.orValue('') != old.?spec.?powerState.orValue('') || object.?metadata.?annotations[?'nodegate.io/requested-by'] != old.?metadata.?annotations[?'nodegate.io/requested-by'] || [[object, old].map(o, o.?spec.?hibernateAfter.orValue(dyn('')))].exists(after, after[0] != after[1] && !( after.all(d, type(d) == string && d.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ns|us|ms|s|m|h)){1,6}$')) && duration(after[0]) == duration(after[1]))))"
    name: power-fields-change
  - expression: "!((request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object, oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key, key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))) && (!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')))"
    name: does-not-wait
  matchPolicy: Equivalent
  name: open.clusterdeployments.nodegate.io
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
  matchConditions:
  - expression: >-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object,
      oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key,
      key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] !=
      oldObject.metadata.?annotations[?key]))
    name: waits-if-edited
  - expression: "!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue()"
    name: waits-unless-generated
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')"
    name: waits-unless-controller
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
  failurePolicy: Ignore
  matchConditions:
  - expression: "!((request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object, oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key, key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))) && (!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue()) && (!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')))"
    name: does-not-wait
  matchPolicy: Equivalent
  name: open.tinkerbellmachinetemplates.nodegate.io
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
  matchConditions:
  - expression: >-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object,
      oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key,
      key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] !=
      oldObject.metadata.?annotations[?key]))
    name: waits-if-edited
  - expression: "!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue()"
    name: waits-unless-generated
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')"
    name: waits-unless-controller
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
  failurePolicy: Ignore
  matchConditions:
  - expression: "!((request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object, oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key, key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))) && (!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue()) && (!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')))"
    name: does-not-wait
  matchPolicy: Equivalent
  name: open.metal3machinetemplates.nodegate.io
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
  matchConditions:
  - expression: >-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object,
      oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key,
      key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] !=
      oldObject.metadata.?annotations[?key]))
    name: waits-if-edited
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')"
    name: waits-unless-controller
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
  failurePolicy: Ignore
  matchConditions:
  - expression: "!((request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object, oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key, key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))) && (!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')))"
    name: does-not-wait
  matchPolicy: Equivalent
  name: open.azureconfigs.nodegate.io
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
  matchConditions:
  - expression: >-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object,
      oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key,
      key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] !=
      oldObject.metadata.?annotations[?key]))
    name: waits-if-edited
  - expression: "!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue()"
    name: waits-unless-generated
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')"
    name: waits-unless-controller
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
  failurePolicy: Ignore
  matchConditions:
  - expression: "!((request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object, oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key, key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))) && (!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue()) && (!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')))"
    name: does-not-wait
  matchPolicy: Equivalent
  name: open.azuremachinetemplates.nodegate.io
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
  matchConditions:
  - expression: >-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object,
      oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key,
      key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] !=
      oldObject.metadata.?annotations[?key]))
    name: waits-if-edited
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
  failurePolicy: Ignore
  matchConditions:
  - expression: "!((request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object, oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key, key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))))"
    name: does-not-wait
  matchPolicy: Equivalent
  name: open.machinecontrollers.nodegate.io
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
  matchConditions:
  - expression: >-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object,
      oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key,
      key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] !=
      oldObject.metadata.?annotations[?key]))
    name: waits-if-edited
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')"
    name: waits-unless-controller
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
  failurePolicy: Ignore
  matchConditions:
  - expression: "!((request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object, oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key, key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))) && (!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')))"
    name: does-not-wait
  matchPolicy: Equivalent
  name: open.machinedeployments.nodegate.io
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
  - expression: "['azure-operator.giantswarm.io/version', 'release.giantswarm.io/version', 'giantswarm.io/cluster', 'cluster.x-k8s.io/cluster-name' ].exists(key, object.?metadata.?labels[?key].orValue('') != '')"
    name: leads-to-a-release
  - expression: >-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object,
      oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key,
      key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] !=
      oldObject.metadata.?annotations[?key]))
    name: waits-if-edited
  - expression: "!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue()"
    name: waits-unless-generated
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')"
    name: waits-unless-controller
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
  failurePolicy: Ignore
  matchConditions:
  - expression: "['azure-operator.giantswarm.io/version', 'release.giantswarm.io/version', 'giantswarm.io/cluster', 'cluster.x-k8s.io/cluster-name' ].exists(key, object.?metadata.?labels[?key].orValue('') != '')"
    name: leads-to-a-release
  - expression: "!((request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object, oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key, key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))) && (!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue()) && (!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')))"
    name: does-not-wait
  matchPolicy: Equivalent
  name: open.machinepools.nodegate.io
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
  - expression: "['azure-operator.giantswarm.io/version', 'release.giantswarm.io/version', 'giantswarm.io/cluster', 'cluster.x-k8s.io/cluster-name' ].exists(key, object.?metadata.?labels[?key].orValue('') != '')"
    name: leads-to-a-release
  - expression: >-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object,
      oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key,
      key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] !=
      oldObject.metadata.?annotations[?key]))
    name: waits-if-edited
  - expression: "!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue()"
    name: waits-unless-generated
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')"
    name: waits-unless-controller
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
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /validate
      port: 443
  failurePolicy: Ignore
  matchConditions:
  - expression: "['azure-operator.giantswarm.io/version', 'release.giantswarm.io/version', 'giantswarm.io/cluster', 'cluster.x-k8s.io/cluster-name' ].exists(key, object.?metadata.?labels[?key].orValue('') != '')"
    name: leads-to-a-release
  - expression: "!((request.operation != 'UPDATE' || object.?spec != oldObject.?spec || [object, oldObject].exists(side, side.metadata.?annotations.orValue({}).exists(key, key.startsWith('nodegate.io/') && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))) && (!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue()) && (!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$') && !request.userInfo.username.matches('^(system:serviceaccount:[^:]+:(.*-)?)?(azure-operator(-.*)?|capz-manager|cluster-autoscaler|cluster-operator(-.*)?|generic-garbage-collector|hive-controllers|machine-controller|operating-system-manager|system:kube-controller-manager)$')))"
    name: does-not-wait
  matchPolicy: Equivalent
  name: open.azuremachinepools.nodegate.io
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
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /validate
      port: 443
  failurePolicy: Ignore
  matchConditions:
  - expression: >-
      oldObject == null || object.?spec != oldObject.?spec ||
      object.metadata.?annotations != oldObject.metadata.?annotations
    name: edited
  - expression: "!(request.operation == 'CREATE' ? !object.?spec.?externallyProvisioned.orValue(false) && (!object.metadata.?annotations[?'baremetalhost.metal3.io/paused'].hasValue() || object.metadata.annotations['baremetalhost.metal3.io/paused'] == 'metal3.io/capm3' && !('baremetalhost.metal3.io/status' in object.metadata.annotations)) : request.operation == 'DELETE' ? (oldObject.?status.?provisioning.?state.orValue('') in ['provisioning', 'provisioned', 'externally provisioned'] || oldObject.?spec.?externallyProvisioned.orValue(false) || oldObject.?status.?provisioning.?state.orValue('') == '' && oldObject.metadata.?annotations[?'baremetalhost.metal3.io/status'].orValue('').contains('provisioned')) && (oldObject.?status.?operationalStatus.orValue('') != 'detached' || oldObject.metadata.?annotations[?'baremetalhost.metal3.io/detached'].orValue('delay').contains('delay')) : (!oldObject.metadata.?deletionTimestamp.hasValue() && (oldObject.metadata.?annotations[?'baremetalhost.metal3.io/paused'].hasValue() ? (oldObject.?status.?provisioning.?state.orValue('') in ['', 'unmanaged'] || oldObject.metadata.annotations['baremetalhost.metal3.io/paused'] == 'nodegate.io/held' || 'nodegate.io/held' in oldObject.metadata.annotations) && ['baremetalhost.metal3.io/paused', 'baremetalhost.metal3.io/status', 'nodegate.io/held', 'nodegate.io/approved', 'nodegate.io/adopted'] .exists(key, object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]) : oldObject.?status.?provisioning.?state.orValue('') in ['', 'unmanaged'] && (oldObject.?spec.?bmc.?address.orValue('') == '' || ['baremetalhost.metal3.io/detached', 'baremetalhost.metal3.io/status'] .exists(key, oldObject.metadata.?annotations[?key].hasValue())) && (object.?spec != oldObject.?spec || object.metadata.?annotations != oldObject.metadata.?annotations))) || (oldObject.?status.?provisioning.?state.orValue('') in ['provisioning', 'provisioned', 'externally provisioned'] || oldObject.?spec.?externallyProvisioned.orValue(false) || oldObject.?status.?provisioning.?state.orValue('') == '' && oldObject.metadata.?annotations[?'baremetalhost.metal3.io/status'].orValue('').contains('provisioned')) && (object.?status.?provisioning.?state != oldObject.?status.?provisioning.?state ? (object.?status.?provisioning.?state.orValue('') == (object.?spec.?externallyProvisioned.orValue(false) ? 'provisioned' : 'externally provisioned') || !oldObject.metadata.?deletionTimestamp.hasValue() && (oldObject.?status.?provisioning.?state.orValue('') == 'provisioned' ? object.?status.?provisioning.?state.orValue('') != 'externally provisioned' && oldObject.?spec.?image.?url.orValue('') + oldObject.?spec.?customDeploy.?method.orValue('') != '' && oldObject.status.provisioning.?image.?url.orValue('') in ['', string(oldObject.?spec.?image.?url.orValue(''))] && oldObject.status.provisioning.?customDeploy.?method.orValue('') in ['', string(oldObject.?spec.?customDeploy.?method.orValue(''))] : oldObject.?status.?provisioning.?state.orValue('') == 'externally provisioned' && oldObject.?spec.?externallyProvisioned.orValue(false))) : oldObject.metadata.?deletionTimestamp.hasValue() && oldObject.metadata.?annotations[?'baremetalhost.metal3.io/paused'].hasValue() && !object.metadata.?annotations[?'baremetalhost.metal3.io/paused'].hasValue() || (object.?spec.?image.?url != oldObject.?spec.?image.?url || object.?spec.?customDeploy != oldObject.?spec.?customDeploy || object.?spec.?externallyProvisioned.orValue(false) != oldObject.?spec.?externallyProvisioned.orValue(false) || object.?status.?provisioning.?image.?url != oldObject.?status.?provisioning.?image.?url || object.?status.?provisioning.?customDeploy != oldObject.?status.?provisioning.?customDeploy)))"
    name: not-guarded
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  matchPolicy: Equivalent
  name: baremetalhosts.nodegate.io
  rules:
  - apiGroups:
    - metal3.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - baremetalhosts
    scope: Namespaced
  sideEffects: NoneOnDryRun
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
  - expression: "request.operation == 'CREATE' ? !object.?spec.?externallyProvisioned.orValue(false) && (!object.metadata.?annotations[?'baremetalhost.metal3.io/paused'].hasValue() || object.metadata.annotations['baremetalhost.metal3.io/paused'] == 'metal3.io/capm3' && !('baremetalhost.metal3.io/status' in object.metadata.annotations)) : request.operation == 'DELETE' ? (oldObject.?status.?provisioning.?state.orValue('') in ['provisioning', 'provisioned', 'externally provisioned'] || oldObject.?spec.?externallyProvisioned.orValue(false) || oldObject.?status.?provisioning.?state.orValue('') == '' && oldObject.metadata.?annotations[?'baremetalhost.metal3.io/status'].orValue('').contains('provisioned')) && (oldObject.?status.?operationalStatus.orValue('') != 'detached' || oldObject.metadata.?annotations[?'baremetalhost.metal3.io/detached'].orValue('delay').contains('delay')) : (!oldObject.metadata.?deletionTimestamp.hasValue() && (oldObject.metadata.?annotations[?'baremetalhost.metal3.io/paused'].hasValue() ? (oldObject.?status.?provisioning.?state.orValue('') in ['', 'unmanaged'] || oldObject.metadata.annotations['baremetalhost.metal3.io/paused'] == 'nodegate.io/held' || 'nodegate.io/held' in oldObject.metadata.annotations) && ['baremetalhost.metal3.io/paused', 'baremetalhost.metal3.io/status', 'nodegate.io/held', 'nodegate.io/approved', 'nodegate.io/adopted'] .exists(key, object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]) : oldObject.?status.?provisioning.?state.orValue('') in ['', 'unmanaged'] && (oldObject.?spec.?bmc.?address.orValue('') == '' || ['baremetalhost.metal3.io/detached', 'baremetalhost.metal3.io/status'] .exists(key, oldObject.metadata.?annotations[?key].hasValue())) && (object.?spec != oldObject.?spec || object.metadata.?annotations != oldObject.metadata.?annotations))) || (oldObject.?status.?provisioning.?state.orValue('') in ['provisioning', 'provisioned', 'externally provisioned'] || oldObject.?spec.?externallyProvisioned.orValue(false) || oldObject.?status.?provisioning.?state.orValue('') == '' && oldObject.metadata.?annotations[?'baremetalhost.metal3.io/status'].orValue('').contains('provisioned')) && (object.?status.?provisioning.?state != oldObject.?status.?provisioning.?state ? (object.?status.?provisioning.?state.orValue('') == (object.?spec.?externallyProvisioned.orValue(false) ? 'provisioned' : 'externally provisioned') || !oldObject.metadata.?deletionTimestamp.hasValue() && (oldObject.?status.?provisioning.?state.orValue('') == 'provisioned' ? object.?status.?provisioning.?state.orValue('') != 'externally provisioned' && oldObject.?spec.?image.?url.orValue('') + oldObject.?spec.?customDeploy.?method.orValue('') != '' && oldObject.status.provisioning.?image.?url.orValue('') in ['', string(oldObject.?spec.?image.?url.orValue(''))] && oldObject.status.provisioning.?customDeploy.?method.orValue('') in ['', string(oldObject.?spec.?customDeploy.?method.orValue(''))] : oldObject.?status.?provisioning.?state.orValue('') == 'externally provisioned' && oldObject.?spec.?externallyProvisioned.orValue(false))) : oldObject.metadata.?deletionTimestamp.hasValue() && oldObject.metadata.?annotations[?'baremetalhost.metal3.io/paused'].hasValue() && !object.metadata.?annotations[?'baremetalhost.metal3.io/paused'].hasValue() || (object.?spec.?image.?url != oldObject.?spec.?image.?url || object.?spec.?customDeploy != oldObject.?spec.?customDeploy || object.?spec.?externallyProvisioned.orValue(false) != oldObject.?spec.?externallyProvisioned.orValue(false) || object.?status.?provisioning.?image.?url != oldObject.?status.?provisioning.?image.?url || object.?status.?provisioning.?customDeploy != oldObject.?status.?provisioning.?customDeploy))"
    name: guarded
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  - expression: >-
      request.operation != 'DELETE' ||
      oldObject.metadata.?annotations[?'nodegate.io/allow-delete'].orValue('') != oldObject.metadata.uid
    name: waits-unless-consented
  matchPolicy: Equivalent
  name: guard.baremetalhosts.nodegate.io
  rules:
  - apiGroups:
    - metal3.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    - DELETE
    resources:
    - baremetalhosts
    - baremetalhosts/status
    scope: Namespaced
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /validate
      port: 443
  failurePolicy: Ignore
  matchConditions:
  - expression: "request.operation == 'CREATE' ? !object.?spec.?externallyProvisioned.orValue(false) && (!object.metadata.?annotations[?'baremetalhost.metal3.io/paused'].hasValue() || object.metadata.annotations['baremetalhost.metal3.io/paused'] == 'metal3.io/capm3' && !('baremetalhost.metal3.io/status' in object.metadata.annotations)) : request.operation == 'DELETE' ? (oldObject.?status.?provisioning.?state.orValue('') in ['provisioning', 'provisioned', 'externally provisioned'] || oldObject.?spec.?externallyProvisioned.orValue(false) || oldObject.?status.?provisioning.?state.orValue('') == '' && oldObject.metadata.?annotations[?'baremetalhost.metal3.io/status'].orValue('').contains('provisioned')) && (oldObject.?status.?operationalStatus.orValue('') != 'detached' || oldObject.metadata.?annotations[?'baremetalhost.metal3.io/detached'].orValue('delay').contains('delay')) : (!oldObject.metadata.?deletionTimestamp.hasValue() && (oldObject.metadata.?annotations[?'baremetalhost.metal3.io/paused'].hasValue() ? (oldObject.?status.?provisioning.?state.orValue('') in ['', 'unmanaged'] || oldObject.metadata.annotations['baremetalhost.metal3.io/paused'] == 'nodegate.io/held' || 'nodegate.io/held' in oldObject.metadata.annotations) && ['baremetalhost.metal3.io/paused', 'baremetalhost.metal3.io/status', 'nodegate.io/held', 'nodegate.io/approved', 'nodegate.io/adopted'] .exists(key, object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]) : oldObject.?status.?provisioning.?state.orValue('') in ['', 'unmanaged'] && (oldObject.?spec.?bmc.?address.orValue('') == '' || ['baremetalhost.metal3.io/detached', 'baremetalhost.metal3.io/status'] .exists(key, oldObject.metadata.?annotations[?key].hasValue())) && (object.?spec != oldObject.?spec || object.metadata.?annotations != oldObject.metadata.?annotations))) || (oldObject.?status.?provisioning.?state.orValue('') in ['provisioning', 'provisioned', 'externally provisioned'] || oldObject.?spec.?externallyProvisioned.orValue(false) || oldObject.?status.?provisioning.?state.orValue('') == '' && oldObject.metadata.?annotations[?'baremetalhost.metal3.io/status'].orValue('').contains('provisioned')) && (object.?status.?provisioning.?state != oldObject.?status.?provisioning.?state ? (object.?status.?provisioning.?state.orValue('') == (object.?spec.?externallyProvisioned.orValue(false) ? 'provisioned' : 'externally provisioned') || !oldObject.metadata.?deletionTimestamp.hasValue() && (oldObject.?status.?provisioning.?state.orValue('') == 'provisioned' ? object.?status.?provisioning.?state.orValue('') != 'externally provisioned' && oldObject.?spec.?image.?url.orValue('') + oldObject.?spec.?customDeploy.?method.orValue('') != '' && oldObject.status.provisioning.?image.?url.orValue('') in ['', string(oldObject.?spec.?image.?url.orValue(''))] && oldObject.status.provisioning.?customDeploy.?method.orValue('') in ['', string(oldObject.?spec.?customDeploy.?method.orValue(''))] : oldObject.?status.?provisioning.?state.orValue('') == 'externally provisioned' && oldObject.?spec.?externallyProvisioned.orValue(false))) : oldObject.metadata.?deletionTimestamp.hasValue() && oldObject.metadata.?annotations[?'baremetalhost.metal3.io/paused'].hasValue() && !object.metadata.?annotations[?'baremetalhost.metal3.io/paused'].hasValue() || (object.?spec.?image.?url != oldObject.?spec.?image.?url || object.?spec.?customDeploy != oldObject.?spec.?customDeploy || object.?spec.?externallyProvisioned.orValue(false) != oldObject.?spec.?externallyProvisioned.orValue(false) || object.?status.?provisioning.?image.?url != oldObject.?status.?provisioning.?image.?url || object.?status.?provisioning.?customDeploy != oldObject.?status.?provisioning.?customDeploy))"
    name: guarded
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  - expression: "!((request.operation != 'DELETE' || oldObject.metadata.?annotations[?'nodegate.io/allow-delete'].orValue('') != oldObject.metadata.uid))"
    name: does-not-wait
  matchPolicy: Equivalent
  name: open.guard.baremetalhosts.nodegate.io
  rules:
  - apiGroups:
    - metal3.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    - DELETE
    resources:
    - baremetalhosts
    - baremetalhosts/status
    scope: Namespaced
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /guard
      port: 443
  failurePolicy: Ignore
  matchConditions:
  - expression: "['nodegate.io/allow-delete', 'nodegate.io/allow-wipe', 'nodegate.io/approved'].exists(key, object.metadata.?annotations[?key].hasValue() && (oldObject == null || object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))"
    name: gives-consent
  matchPolicy: Equivalent
  name: consent.baremetalhosts.nodegate.io
  rules:
  - apiGroups:
    - metal3.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - baremetalhosts
    scope: Namespaced
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /validate
      port: 443
  failurePolicy: Ignore
  matchConditions:
  - expression: >-
      oldObject == null || object.?spec != oldObject.?spec ||
      object.metadata.?annotations != oldObject.metadata.?annotations
    name: edited
  - expression: "!( request.operation == 'CREATE' ? !object.metadata.?labels[?'v1alpha1.tinkerbell.org/ownerName'].hasValue() : request.operation == 'DELETE' ? oldObject.metadata.?labels[?'v1alpha1.tinkerbell.org/ownerName'].orValue('nodegate-held') != 'nodegate-held' : oldObject.metadata.?labels[?'v1alpha1.tinkerbell.org/ownerName'].hasValue() && (['v1alpha1.tinkerbell.org/ownerName', 'v1alpha1.tinkerbell.org/ownerNamespace'].exists(key, object.metadata.?labels[?key] != oldObject.metadata.?labels[?key]) || object.metadata.?annotations[?'v1alpha1.tinkerbell.org/provisioned'] != oldObject.metadata.?annotations[?'v1alpha1.tinkerbell.org/provisioned']))"
    name: not-guarded
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  matchPolicy: Equivalent
  name: hardware.nodegate.io
  rules:
  - apiGroups:
    - tinkerbell.org
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - hardware
    scope: Namespaced
  sideEffects: NoneOnDryRun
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
  - expression: "request.operation == 'CREATE' ? !object.metadata.?labels[?'v1alpha1.tinkerbell.org/ownerName'].hasValue() : request.operation == 'DELETE' ? oldObject.metadata.?labels[?'v1alpha1.tinkerbell.org/ownerName'].orValue('nodegate-held') != 'nodegate-held' : oldObject.metadata.?labels[?'v1alpha1.tinkerbell.org/ownerName'].hasValue() && (['v1alpha1.tinkerbell.org/ownerName', 'v1alpha1.tinkerbell.org/ownerNamespace'].exists(key, object.metadata.?labels[?key] != oldObject.metadata.?labels[?key]) || object.metadata.?annotations[?'v1alpha1.tinkerbell.org/provisioned'] != oldObject.metadata.?annotations[?'v1alpha1.tinkerbell.org/provisioned'])"
    name: guarded
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  - expression: >-
      request.operation != 'DELETE' ||
      oldObject.metadata.?annotations[?'nodegate.io/allow-delete'].orValue('') != oldObject.metadata.uid
    name: waits-unless-consented
  matchPolicy: Equivalent
  name: guard.hardware.nodegate.io
  rules:
  - apiGroups:
    - tinkerbell.org
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    - DELETE
    resources:
    - hardware
    - hardware/status
    scope: Namespaced
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /validate
      port: 443
  failurePolicy: Ignore
  matchConditions:
  - expression: "request.operation == 'CREATE' ? !object.metadata.?labels[?'v1alpha1.tinkerbell.org/ownerName'].hasValue() : request.operation == 'DELETE' ? oldObject.metadata.?labels[?'v1alpha1.tinkerbell.org/ownerName'].orValue('nodegate-held') != 'nodegate-held' : oldObject.metadata.?labels[?'v1alpha1.tinkerbell.org/ownerName'].hasValue() && (['v1alpha1.tinkerbell.org/ownerName', 'v1alpha1.tinkerbell.org/ownerNamespace'].exists(key, object.metadata.?labels[?key] != oldObject.metadata.?labels[?key]) || object.metadata.?annotations[?'v1alpha1.tinkerbell.org/provisioned'] != oldObject.metadata.?annotations[?'v1alpha1.tinkerbell.org/provisioned'])"
    name: guarded
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  - expression: "!((request.operation != 'DELETE' || oldObject.metadata.?annotations[?'nodegate.io/allow-delete'].orValue('') != oldObject.metadata.uid))"
    name: does-not-wait
  matchPolicy: Equivalent
  name: open.guard.hardware.nodegate.io
  rules:
  - apiGroups:
    - tinkerbell.org
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    - DELETE
    resources:
    - hardware
    - hardware/status
    scope: Namespaced
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /guard
      port: 443
  failurePolicy: Ignore
  matchConditions:
  - expression: "['nodegate.io/allow-delete', 'nodegate.io/allow-wipe', 'nodegate.io/approved'].exists(key, object.metadata.?annotations[?key].hasValue() && (oldObject == null || object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))"
    name: gives-consent
  matchPolicy: Equivalent
  name: consent.hardware.nodegate.io
  rules:
  - apiGroups:
    - tinkerbell.org
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - hardware
    scope: Namespaced
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /validate
      port: 443
  failurePolicy: Ignore
  matchConditions:
  - expression: >-
      oldObject == null || object.?spec != oldObject.?spec ||
      object.metadata.?annotations != oldObject.metadata.?annotations
    name: edited
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  matchPolicy: Equivalent
  name: templates.tinkerbell.org.nodegate.io
  rules:
  - apiGroups:
    - tinkerbell.org
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - templates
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
  failurePolicy: Ignore
  matchConditions:
  - expression: >-
      oldObject == null || object.?spec != oldObject.?spec ||
      object.metadata.?annotations != oldObject.metadata.?annotations
    name: edited
  - expression: "!( request.operation != 'DELETE' && !object.?spec.?disabled.orValue(false) && (request.operation == 'CREATE' || oldObject.?spec.?disabled.orValue(false) || object.?spec.?hardwareRef != oldObject.?spec.?hardwareRef || object.?spec.?hardwareMap != oldObject.?spec.?hardwareMap || object.?spec.?templateRef != oldObject.?spec.?templateRef || oldObject.?status.?state.orValue('') != '' && object.?status.?state.orValue('') == ''))"
    name: not-guarded
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  matchPolicy: Equivalent
  name: workflows.tinkerbell.org.nodegate.io
  rules:
  - apiGroups:
    - tinkerbell.org
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - workflows
    scope: Namespaced
  sideEffects: NoneOnDryRun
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
  - expression: >-
      request.operation != 'DELETE' && !object.?spec.?disabled.orValue(false) &&
      (request.operation == 'CREATE' || oldObject.?spec.?disabled.orValue(false) ||
      object.?spec.?hardwareRef != oldObject.?spec.?hardwareRef || object.?spec.?hardwareMap
      != oldObject.?spec.?hardwareMap || object.?spec.?templateRef !=
      oldObject.?spec.?templateRef || oldObject.?status.?state.orValue('') != '' &&
      object.?status.?state.orValue('') == '')
    name: guarded
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  - expression: >-
      request.operation != 'DELETE' ||
      oldObject.metadata.?annotations[?'nodegate.io/allow-delete'].orValue('') != oldObject.metadata.uid
    name: waits-unless-consented
  matchPolicy: Equivalent
  name: guard.workflows.tinkerbell.org.nodegate.io
  rules:
  - apiGroups:
    - tinkerbell.org
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    - DELETE
    resources:
    - workflows
    - workflows/status
    scope: Namespaced
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /validate
      port: 443
  failurePolicy: Ignore
  matchConditions:
  - expression: >-
      request.operation != 'DELETE' && !object.?spec.?disabled.orValue(false) &&
      (request.operation == 'CREATE' || oldObject.?spec.?disabled.orValue(false) ||
      object.?spec.?hardwareRef != oldObject.?spec.?hardwareRef || object.?spec.?hardwareMap
      != oldObject.?spec.?hardwareMap || object.?spec.?templateRef !=
      oldObject.?spec.?templateRef || oldObject.?status.?state.orValue('') != '' &&
      object.?status.?state.orValue('') == '')
    name: guarded
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  - expression: "!((request.operation != 'DELETE' || oldObject.metadata.?annotations[?'nodegate.io/allow-delete'].orValue('') != oldObject.metadata.uid))"
    name: does-not-wait
  matchPolicy: Equivalent
  name: open.guard.workflows.tinkerbell.org.nodegate.io
  rules:
  - apiGroups:
    - tinkerbell.org
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    - DELETE
    resources:
    - workflows
    - workflows/status
    scope: Namespaced
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /guard
      port: 443
  failurePolicy: Ignore
  matchConditions:
  - expression: "['nodegate.io/allow-delete', 'nodegate.io/allow-wipe', 'nodegate.io/approved'].exists(key, object.metadata.?annotations[?key].hasValue() && (oldObject == null || object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))"
    name: gives-consent
  matchPolicy: Equivalent
  name: consent.workflows.tinkerbell.org.nodegate.io
  rules:
  - apiGroups:
    - tinkerbell.org
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - workflows
    scope: Namespaced
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /validate
      port: 443
  failurePolicy: Ignore
  matchConditions:
  - expression: >-
      oldObject == null || object.?spec != oldObject.?spec ||
      object.metadata.?annotations != oldObject.metadata.?annotations
    name: edited
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  matchPolicy: Equivalent
  name: machines.bmc.tinkerbell.org.nodegate.io
  rules:
  - apiGroups:
    - bmc.tinkerbell.org
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - machines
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
  failurePolicy: Ignore
  matchConditions:
  - expression: >-
      oldObject == null || object.?spec != oldObject.?spec ||
      object.metadata.?annotations != oldObject.metadata.?annotations
    name: edited
  - expression: "!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue() || object.kind == 'Cluster'"
    name: not-generated
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  matchPolicy: Equivalent
  name: clusters.cluster.x-k8s.io.nodegate.io
  rules:
  - apiGroups:
    - cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - clusters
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
  failurePolicy: Ignore
  matchConditions:
  - expression: >-
      oldObject == null || object.?spec != oldObject.?spec ||
      object.metadata.?annotations != oldObject.metadata.?annotations
    name: edited
  - expression: "!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue() || object.kind == 'Cluster'"
    name: not-generated
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  matchPolicy: Equivalent
  name: clusterclasses.nodegate.io
  rules:
  - apiGroups:
    - cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - clusterclasses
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
  failurePolicy: Ignore
  matchConditions:
  - expression: >-
      oldObject == null || object.?spec != oldObject.?spec ||
      object.metadata.?annotations != oldObject.metadata.?annotations
    name: edited
  - expression: "!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue() || object.kind == 'Cluster'"
    name: not-generated
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  matchPolicy: Equivalent
  name: machinedeployments.cluster.x-k8s.io.nodegate.io
  rules:
  - apiGroups:
    - cluster.x-k8s.io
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
  failurePolicy: Ignore
  matchConditions:
  - expression: >-
      oldObject == null || object.?spec != oldObject.?spec ||
      object.metadata.?annotations != oldObject.metadata.?annotations
    name: edited
  - expression: "!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue() || object.kind == 'Cluster'"
    name: not-generated
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  matchPolicy: Equivalent
  name: machinesets.cluster.x-k8s.io.nodegate.io
  rules:
  - apiGroups:
    - cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - machinesets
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
  failurePolicy: Ignore
  matchConditions:
  - expression: >-
      oldObject == null || object.?spec != oldObject.?spec ||
      object.metadata.?annotations != oldObject.metadata.?annotations
    name: edited
  - expression: "!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue() || object.kind == 'Cluster'"
    name: not-generated
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  matchPolicy: Equivalent
  name: machinehealthchecks.nodegate.io
  rules:
  - apiGroups:
    - cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - machinehealthchecks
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
  failurePolicy: Ignore
  matchConditions:
  - expression: >-
      oldObject == null || object.?spec != oldObject.?spec ||
      object.metadata.?annotations != oldObject.metadata.?annotations
    name: edited
  - expression: "!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue() || object.kind == 'Cluster'"
    name: not-generated
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  matchPolicy: Equivalent
  name: kubeadmcontrolplanes.nodegate.io
  rules:
  - apiGroups:
    - controlplane.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - kubeadmcontrolplanes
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
  failurePolicy: Ignore
  matchConditions:
  - expression: >-
      oldObject == null || object.?spec != oldObject.?spec ||
      object.metadata.?annotations != oldObject.metadata.?annotations
    name: edited
  - expression: "!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue() || object.kind == 'Cluster'"
    name: not-generated
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  matchPolicy: Equivalent
  name: kubeadmcontrolplanetemplates.nodegate.io
  rules:
  - apiGroups:
    - controlplane.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - kubeadmcontrolplanetemplates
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
  failurePolicy: Ignore
  matchConditions:
  - expression: >-
      oldObject == null || object.?spec != oldObject.?spec ||
      object.metadata.?annotations != oldObject.metadata.?annotations
    name: edited
  - expression: "!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue() || object.kind == 'Cluster'"
    name: not-generated
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  matchPolicy: Equivalent
  name: kubeadmconfigtemplates.nodegate.io
  rules:
  - apiGroups:
    - bootstrap.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - kubeadmconfigtemplates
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
  failurePolicy: Ignore
  matchConditions:
  - expression: >-
      oldObject == null || object.?spec != oldObject.?spec ||
      object.metadata.?annotations != oldObject.metadata.?annotations
    name: edited
  - expression: "!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue() || object.kind == 'Cluster'"
    name: not-generated
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  matchPolicy: Equivalent
  name: kubeadmconfigs.nodegate.io
  rules:
  - apiGroups:
    - bootstrap.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - kubeadmconfigs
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
  failurePolicy: Ignore
  matchConditions:
  - expression: >-
      oldObject == null || object.?spec != oldObject.?spec ||
      object.metadata.?annotations != oldObject.metadata.?annotations
    name: edited
  - expression: "!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue() || object.kind == 'Cluster'"
    name: not-generated
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  matchPolicy: Equivalent
  name: inclusterippools.nodegate.io
  rules:
  - apiGroups:
    - ipam.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - inclusterippools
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
  failurePolicy: Ignore
  matchConditions:
  - expression: >-
      oldObject == null || object.?spec != oldObject.?spec ||
      object.metadata.?annotations != oldObject.metadata.?annotations
    name: edited
  - expression: "!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue() || object.kind == 'Cluster'"
    name: not-generated
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  matchPolicy: Equivalent
  name: globalinclusterippools.nodegate.io
  rules:
  - apiGroups:
    - ipam.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - globalinclusterippools
    scope: Cluster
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
  failurePolicy: Ignore
  matchConditions:
  - expression: >-
      oldObject == null || object.?spec != oldObject.?spec ||
      object.metadata.?annotations != oldObject.metadata.?annotations
    name: edited
  - expression: "!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue() || object.kind == 'Cluster'"
    name: not-generated
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  matchPolicy: Equivalent
  name: metal3clusters.nodegate.io
  rules:
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - metal3clusters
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
  failurePolicy: Ignore
  matchConditions:
  - expression: >-
      oldObject == null || object.?spec != oldObject.?spec ||
      object.metadata.?annotations != oldObject.metadata.?annotations
    name: edited
  - expression: "!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue() || object.kind == 'Cluster'"
    name: not-generated
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  matchPolicy: Equivalent
  name: metal3datatemplates.nodegate.io
  rules:
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - metal3datatemplates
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
  failurePolicy: Ignore
  matchConditions:
  - expression: >-
      oldObject == null || object.?spec != oldObject.?spec ||
      object.metadata.?annotations != oldObject.metadata.?annotations
    name: edited
  - expression: "!object.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue() || object.kind == 'Cluster'"
    name: not-generated
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:((.*-)?(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|(.*-)?rufio-controller-manager|(.*-)?tink-controller(-manager)?|tink-server|tinkerbell(-service-account)?|nodegate)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  matchPolicy: Equivalent
  name: ippools.ipam.metal3.io.nodegate.io
  rules:
  - apiGroups:
    - ipam.metal3.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - ippools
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
  - expression: "!oldObject.metadata.?deletionTimestamp.hasValue() && oldObject.kind.matches('(Cluster|ControlPlane|Machine|MachineDeployment|MachinePool|MachineSet)$')"
    name: guarded
  - expression: "!(oldObject != null && request.userInfo.username.startsWith('system:serviceaccount:') && !request.userInfo.username.matches('^system:serviceaccount:(flux-system:.*|[^:]+:(kustomize-controller|helm-controller|flux-operator|fleet-agent)|[^:]+:(.*-)?(argocd-(application-controller|server|manager)|applicationset-controller)|kube-system:(generic-garbage-collector|namespace-controller))$') && (oldObject.kind == 'Cluster' ? oldObject.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)) : oldObject.kind != 'Machine' && oldObject.kind.endsWith('Machine') ? size(oldObject.metadata.?ownerReferences.orValue([])) > 0 : oldObject.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue() || (oldObject.kind in ['Machine', 'MachineSet'] && oldObject.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)))))"
    name: not-generated
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  - expression: >-
      request.operation != 'DELETE' ||
      oldObject.metadata.?annotations[?'nodegate.io/allow-delete'].orValue('') != oldObject.metadata.uid
    name: waits-unless-consented
  matchPolicy: Equivalent
  name: guard.machines.nodegate.io
  rules:
  - apiGroups:
    - cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - clusters
    - machinedeployments
    - machinepools
    - machines
    - machinesets
    scope: Namespaced
  - apiGroups:
    - controlplane.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - "*"
    scope: Namespaced
  - apiGroups:
    - etcdcluster.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - "*"
    scope: Namespaced
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - "*"
    scope: Namespaced
  - apiGroups:
    - vmware.infrastructure.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - "*"
    scope: Namespaced
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /validate
      port: 443
  failurePolicy: Ignore
  matchConditions:
  - expression: "!oldObject.metadata.?deletionTimestamp.hasValue() && oldObject.kind.matches('(Cluster|ControlPlane|Machine|MachineDeployment|MachinePool|MachineSet)$')"
    name: guarded
  - expression: "!(oldObject != null && request.userInfo.username.startsWith('system:serviceaccount:') && !request.userInfo.username.matches('^system:serviceaccount:(flux-system:.*|[^:]+:(kustomize-controller|helm-controller|flux-operator|fleet-agent)|[^:]+:(.*-)?(argocd-(application-controller|server|manager)|applicationset-controller)|kube-system:(generic-garbage-collector|namespace-controller))$') && (oldObject.kind == 'Cluster' ? oldObject.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)) : oldObject.kind != 'Machine' && oldObject.kind.endsWith('Machine') ? size(oldObject.metadata.?ownerReferences.orValue([])) > 0 : oldObject.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue() || (oldObject.kind in ['Machine', 'MachineSet'] && oldObject.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)))))"
    name: not-generated
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  - expression: "!((request.operation != 'DELETE' || oldObject.metadata.?annotations[?'nodegate.io/allow-delete'].orValue('') != oldObject.metadata.uid))"
    name: does-not-wait
  matchPolicy: Equivalent
  name: open.guard.machines.nodegate.io
  rules:
  - apiGroups:
    - cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - clusters
    - machinedeployments
    - machinepools
    - machines
    - machinesets
    scope: Namespaced
  - apiGroups:
    - controlplane.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - "*"
    scope: Namespaced
  - apiGroups:
    - etcdcluster.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - "*"
    scope: Namespaced
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - "*"
    scope: Namespaced
  - apiGroups:
    - vmware.infrastructure.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - "*"
    scope: Namespaced
  sideEffects: NoneOnDryRun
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
  - expression: object.?spec.?replicas.orValue(0) < oldObject.?spec.?replicas.orValue(0)
    name: guarded
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  - expression: object.?spec.?replicas.orValue(0) * 2 < oldObject.?spec.?replicas.orValue(0)
    name: waits-if-harmful
  - expression: "!request.userInfo.username.startsWith('system:serviceaccount:')"
    name: waits-unless-account
  matchPolicy: Equivalent
  name: scale.guard.machines.nodegate.io
  rules:
  - apiGroups:
    - cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - "*/scale"
    scope: Namespaced
  - apiGroups:
    - controlplane.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - "*/scale"
    scope: Namespaced
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /validate
      port: 443
  failurePolicy: Ignore
  matchConditions:
  - expression: object.?spec.?replicas.orValue(0) < oldObject.?spec.?replicas.orValue(0)
    name: guarded
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  - expression: "!((object.?spec.?replicas.orValue(0) * 2 < oldObject.?spec.?replicas.orValue(0)) && (!request.userInfo.username.startsWith('system:serviceaccount:')))"
    name: does-not-wait
  matchPolicy: Equivalent
  name: open.scale.guard.machines.nodegate.io
  rules:
  - apiGroups:
    - cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - "*/scale"
    scope: Namespaced
  - apiGroups:
    - controlplane.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - UPDATE
    resources:
    - "*/scale"
    scope: Namespaced
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /guard
      port: 443
  failurePolicy: Fail
  matchConditions:
  - expression: >-
      ( ['nodegate.io/allow-delete', 'nodegate.io/allow-wipe',
      'nodegate.io/approved'].exists(key, object.metadata.?annotations[?key].hasValue() && (oldObject == null
      || object.metadata.?annotations[?key] !=
      oldObject.metadata.?annotations[?key]))) || (request.operation == 'UPDATE' &&
      object.kind.matches('^(Cluster|ClusterClass|EtcdadmCluster|MachineDeployment|MachinePool|MachineSet)$|(ControlPlane|Template)$') && (object.?spec != oldObject.?spec || object.metadata.?annotations[?'cluster.x-k8s.io/paused'] != oldObject.metadata.?annotations[?'cluster.x-k8s.io/paused']))
    name: guarded
  - expression: "!(oldObject != null && request.userInfo.username.startsWith('system:serviceaccount:') && !request.userInfo.username.matches('^system:serviceaccount:(flux-system:.*|[^:]+:(kustomize-controller|helm-controller|flux-operator|fleet-agent)|[^:]+:(.*-)?(argocd-(application-controller|server|manager)|applicationset-controller)|kube-system:(generic-garbage-collector|namespace-controller))$') && (oldObject.kind == 'Cluster' ? oldObject.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)) : oldObject.kind != 'Machine' && oldObject.kind.endsWith('Machine') ? size(oldObject.metadata.?ownerReferences.orValue([])) > 0 : oldObject.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue() || (oldObject.kind in ['Machine', 'MachineSet'] && oldObject.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)))))"
    name: not-generated
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  - expression: >-
      request.operation == 'UPDATE' && ((oldObject.?spec.?replicas !=
      object.?spec.?replicas && object.?spec.?replicas.orValue(1) * 2 <
      oldObject.?spec.?replicas.orValue(2147483647)) || (oldObject.?spec.?topology.?controlPlane.?replicas !=
      object.?spec.?topology.?controlPlane.?replicas &&
      object.?spec.?topology.?controlPlane.?replicas.orValue(1) * 2 <
      oldObject.?spec.?topology.?controlPlane.?replicas.orValue(2147483647)) || (oldObject.?spec.?topology.hasValue() &&
      !object.?spec.?topology.hasValue()) ||
      (oldObject.?spec.?topology.?workers.?machineDeployments.orValue([]) != object.?spec.?topology.?workers.?machineDeployments.orValue([]) &&
      (size(oldObject.?spec.?topology.?workers.?machineDeployments.orValue([])) +
      size(object.?spec.?topology.?workers.?machineDeployments.orValue([])) > 200 ||
      oldObject.?spec.?topology.?workers.?machineDeployments.orValue([]).exists(was,
      !object.?spec.?topology.?workers.?machineDeployments.orValue([]).exists(now, now.?name ==
      was.?name && !(was.?replicas != now.?replicas && now.?replicas.orValue(1) * 2 <
      was.?replicas.orValue(2147483647)))))) ||
      (oldObject.?spec.?topology.?workers.?machinePools.orValue([]) != object.?spec.?topology.?workers.?machinePools.orValue([]) &&
      (size(oldObject.?spec.?topology.?workers.?machinePools.orValue([])) +
      size(object.?spec.?topology.?workers.?machinePools.orValue([])) > 200 ||
      oldObject.?spec.?topology.?workers.?machinePools.orValue([]).exists(was,
      !object.?spec.?topology.?workers.?machinePools.orValue([]).exists(now, now.?name == was.?name &&
      !(was.?replicas != now.?replicas && now.?replicas.orValue(1) * 2 <
      was.?replicas.orValue(2147483647)))))))
    name: waits-if-harmful
  - expression: "!(oldObject != null && request.userInfo.username.startsWith('system:serviceaccount:') && !request.userInfo.username.matches('^system:serviceaccount:(flux-system:.*|[^:]+:(kustomize-controller|helm-controller|flux-operator|fleet-agent)|[^:]+:(.*-)?(argocd-(application-controller|server|manager)|applicationset-controller)|kube-system:(generic-garbage-collector|namespace-controller))$') && oldObject.metadata.?annotations[?'cluster.x-k8s.io/replicas-managed-by'].orValue('false') != 'false')"
    name: waits-unless-managed
  matchPolicy: Equivalent
  name: edit.guard.machines.nodegate.io
  rules:
  - apiGroups:
    - cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - clusters
    - machinedeployments
    - machinepools
    - machines
    - machinesets
    scope: Namespaced
  - apiGroups:
    - controlplane.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - "*"
    scope: Namespaced
  - apiGroups:
    - etcdcluster.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - "*"
    scope: Namespaced
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - "*"
    scope: Namespaced
  - apiGroups:
    - vmware.infrastructure.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - "*"
    scope: Namespaced
  - apiGroups:
    - cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - clusterclasses
    scope: Namespaced
  - apiGroups:
    - bootstrap.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - "*"
    scope: Namespaced
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /guard
      port: 443
  failurePolicy: Ignore
  matchConditions:
  - expression: >-
      ( ['nodegate.io/allow-delete', 'nodegate.io/allow-wipe',
      'nodegate.io/approved'].exists(key, object.metadata.?annotations[?key].hasValue() && (oldObject == null
      || object.metadata.?annotations[?key] !=
      oldObject.metadata.?annotations[?key]))) || (request.operation == 'UPDATE' &&
      object.kind.matches('^(Cluster|ClusterClass|EtcdadmCluster|MachineDeployment|MachinePool|MachineSet)$|(ControlPlane|Template)$') && (object.?spec != oldObject.?spec || object.metadata.?annotations[?'cluster.x-k8s.io/paused'] != oldObject.metadata.?annotations[?'cluster.x-k8s.io/paused']))
    name: guarded
  - expression: "!(oldObject != null && request.userInfo.username.startsWith('system:serviceaccount:') && !request.userInfo.username.matches('^system:serviceaccount:(flux-system:.*|[^:]+:(kustomize-controller|helm-controller|flux-operator|fleet-agent)|[^:]+:(.*-)?(argocd-(application-controller|server|manager)|applicationset-controller)|kube-system:(generic-garbage-collector|namespace-controller))$') && (oldObject.kind == 'Cluster' ? oldObject.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)) : oldObject.kind != 'Machine' && oldObject.kind.endsWith('Machine') ? size(oldObject.metadata.?ownerReferences.orValue([])) > 0 : oldObject.metadata.?labels[?'topology.cluster.x-k8s.io/owned'].hasValue() || (oldObject.kind in ['Machine', 'MachineSet'] && oldObject.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)))))"
    name: not-generated
  - expression: "!request.userInfo.username.matches('^system:serviceaccount:([^:]+:(assisted-service|baremetal-operator-controller-manager|capi-kubeadm-bootstrap-manager|capi-kubeadm-control-plane-manager|capi-manager|capm3-manager|capt-controller-manager|capt-remote|cluster-baremetal-operator|eksa-controller-manager|machine-api-controllers|mce-capm3-manager|siteconfig-controller-manager)|cattle-system:rancher|hypershift:operator|openshift-cluster-api:capi-controllers|openshift-cluster-api:cluster-capi-operator)$')"
    name: not-a-controller
  - expression: "!((request.operation == 'UPDATE' && ((oldObject.?spec.?replicas != object.?spec.?replicas && object.?spec.?replicas.orValue(1) * 2 < oldObject.?spec.?replicas.orValue(2147483647)) || (oldObject.?spec.?topology.?controlPlane.?replicas != object.?spec.?topology.?controlPlane.?replicas && object.?spec.?topology.?controlPlane.?replicas.orValue(1) * 2 < oldObject.?spec.?topology.?controlPlane.?replicas.orValue(2147483647)) || (oldObject.?spec.?topology.hasValue() && !object.?spec.?topology.hasValue()) || (oldObject.?spec.?topology.?workers.?machineDeployments.orValue([]) != object.?spec.?topology.?workers.?machineDeployments.orValue([]) && (size(oldObject.?spec.?topology.?workers.?machineDeployments.orValue([])) + size(object.?spec.?topology.?workers.?machineDeployments.orValue([])) > 200 || oldObject.?spec.?topology.?workers.?machineDeployments.orValue([]).exists(was, !object.?spec.?topology.?workers.?machineDeployments.orValue([]).exists(now, now.?name == was.?name && !(was.?replicas != now.?replicas && now.?replicas.orValue(1) * 2 < was.?replicas.orValue(2147483647)))))) || (oldObject.?spec.?topology.?workers.?machinePools.orValue([]) != object.?spec.?topology.?workers.?machinePools.orValue([]) && (size(oldObject.?spec.?topology.?workers.?machinePools.orValue([])) + size(object.?spec.?topology.?workers.?machinePools.orValue([])) > 200 || oldObject.?spec.?topology.?workers.?machinePools.orValue([]).exists(was, !object.?spec.?topology.?workers.?machinePools.orValue([]).exists(now, now.?name == was.?name && !(was.?replicas != now.?replicas && now.?replicas.orValue(1) * 2 < was.?replicas.orValue(2147483647)))))))) && (!(oldObject != null && request.userInfo.username.startsWith('system:serviceaccount:') && !request.userInfo.username.matches('^system:serviceaccount:(flux-system:.*|[^:]+:(kustomize-controller|helm-controller|flux-operator|fleet-agent)|[^:]+:(.*-)?(argocd-(application-controller|server|manager)|applicationset-controller)|kube-system:(generic-garbage-collector|namespace-controller))$') && oldObject.metadata.?annotations[?'cluster.x-k8s.io/replicas-managed-by'].orValue('false') != 'false')))"
    name: does-not-wait
  matchPolicy: Equivalent
  name: open.edit.guard.machines.nodegate.io
  rules:
  - apiGroups:
    - cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - clusters
    - machinedeployments
    - machinepools
    - machines
    - machinesets
    scope: Namespaced
  - apiGroups:
    - controlplane.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - "*"
    scope: Namespaced
  - apiGroups:
    - etcdcluster.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - "*"
    scope: Namespaced
  - apiGroups:
    - infrastructure.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - "*"
    scope: Namespaced
  - apiGroups:
    - vmware.infrastructure.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - "*"
    scope: Namespaced
  - apiGroups:
    - cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - clusterclasses
    scope: Namespaced
  - apiGroups:
    - bootstrap.cluster.x-k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - "*"
    scope: Namespaced
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /validate
      port: 443
  failurePolicy: Ignore
  matchPolicy: Equivalent
  name: namespaces.nodegate.io
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - namespaces
    scope: Cluster
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /guard
      port: 443
  failurePolicy: Ignore
  matchConditions:
  - expression: "['nodegate.io/allow-delete', 'nodegate.io/allow-wipe', 'nodegate.io/approved'].exists(key, object.metadata.?annotations[?key].hasValue() && (oldObject == null || object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))"
    name: gives-consent
  matchPolicy: Equivalent
  name: consent.namespaces.nodegate.io
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - namespaces
    scope: Cluster
  sideEffects: NoneOnDryRun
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
  - expression: >-
      oldObject.metadata.name in ['baremetalhosts.metal3.io',
      'hardware.tinkerbell.org', 'nodeconfigs.bootstrap.tmax.io'] || oldObject.metadata.name.matches(
      '(cluster|controlplane|machine|machinedeployment|machinepool|machineset)s[.](.*[.])?cluster[.]x-k8s[.]io$')
    name: guarded
  - expression: >-
      request.operation != 'DELETE' ||
      oldObject.metadata.?annotations[?'nodegate.io/allow-delete'].orValue('') != oldObject.metadata.uid
    name: waits-unless-consented
  matchPolicy: Equivalent
  name: customresourcedefinitions.nodegate.io
  rules:
  - apiGroups:
    - apiextensions.k8s.io
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - customresourcedefinitions
    scope: Cluster
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /validate
      port: 443
  failurePolicy: Ignore
  matchConditions:
  - expression: >-
      oldObject.metadata.name in ['baremetalhosts.metal3.io',
      'hardware.tinkerbell.org', 'nodeconfigs.bootstrap.tmax.io'] || oldObject.metadata.name.matches(
      '(cluster|controlplane|machine|machinedeployment|machinepool|machineset)s[.](.*[.])?cluster[.]x-k8s[.]io$')
    name: guarded
  - expression: "!((request.operation != 'DELETE' || oldObject.metadata.?annotations[?'nodegate.io/allow-delete'].orValue('') != oldObject.metadata.uid))"
    name: does-not-wait
  matchPolicy: Equivalent
  name: open.customresourcedefinitions.nodegate.io
  rules:
  - apiGroups:
    - apiextensions.k8s.io
    apiVersions:
    - "*"
    operations:
    - DELETE
    resources:
    - customresourcedefinitions
    scope: Cluster
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: nodegate
      namespace: nodegate-system
      path: /guard
      port: 443
  failurePolicy: Ignore
  matchConditions:
  - expression: "['nodegate.io/allow-delete', 'nodegate.io/allow-wipe', 'nodegate.io/approved'].exists(key, object.metadata.?annotations[?key].hasValue() && (oldObject == null || object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]))"
    name: gives-consent
  matchPolicy: Equivalent
  name: consent.customresourcedefinitions.nodegate.io
  rules:
  - apiGroups:
    - apiextensions.k8s.io
    apiVersions:
    - "*"
    operations:
    - CREATE
    - UPDATE
    resources:
    - customresourcedefinitions
    scope: Cluster
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
