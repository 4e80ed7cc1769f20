{{- /* RBAC cannot limit a patch to one field, and whoever edits a webhook's rules can see and rewrite any object. */}}
{{- if .Values.admissionPolicy.enabled -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: nodegate
  labels: {{- include "nodegate.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  # Defaults are spelled out, because an apply replaces this field whole and would show drift.
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - apiGroups: [admissionregistration.k8s.io]
        apiVersions: [v1]
        resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
        resourceNames: [nodegate]
        operations: [UPDATE]
        scope: Cluster
  matchConditions:
    - name: by-nodegate
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:nodegate'
  variables:
    # dyn, because only the mutating kind has reinvocationPolicy.
    {{- range $name, $object := dict "before" "oldObject" "after" "object" }}
    - name: {{ $name }}
      expression: >-
        (has({{ $object }}.webhooks) ? dyn({{ $object }}.webhooks) : dyn([])).map(w, [
          w.?name, w.?admissionReviewVersions, w.clientConfig.?service, w.clientConfig.?url,
          w.?failurePolicy, w.?matchConditions, w.?matchPolicy, w.?namespaceSelector,
          w.?objectSelector, w.?reinvocationPolicy, w.?rules, w.?sideEffects, w.?timeoutSeconds
        ])
    {{- end }}
  validations:
    - expression: >-
        variables.after == variables.before
        {{- range list "labels" "annotations" "finalizers" "ownerReferences" }}
        && object.metadata.?{{ . }} == oldObject.metadata.?{{ . }}
        {{- end }}
      message: nodegate may change only caBundle in its webhook configurations
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: nodegate
  labels: {{- include "nodegate.labels" . | nindent 4 }}
spec:
  policyName: nodegate
  validationActions: [Deny]
{{- $namespace := dict "apiGroups" (list "") "resources" (list "namespaces") "resourceNames" (list "kube-system") "scope" "Cluster" }}
{{- $annotated := dict "nodegate-confirmation" $namespace }}
{{- if .Values.guardOnly }}
  {{- $_ := set $annotated "nodegate-hardware" (dict "apiGroups" (list "tinkerbell.org") "resources" (list "hardware") "scope" "Namespaced") }}
{{- end }}
{{- range $name, $rule := $annotated }}
{{- $rule = merge (dict "apiVersions" (list "*") "operations" (list "UPDATE")) $rule }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "nodegate.labels" $ | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - {{ toJson $rule }}
  matchConditions:
    - name: by-nodegate
      expression: request.userInfo.username == 'system:serviceaccount:{{ $.Release.Namespace }}:nodegate'
  variables:
    - {name: before, expression: "oldObject.metadata.?annotations.orValue({})"}
    - {name: after, expression: "object.metadata.?annotations.orValue({})"}
  validations:
    - expression: >-
        [variables.before, variables.after].all(annotations, annotations.all(key,
          key.startsWith('nodegate.io/') || variables.before[?key] == variables.after[?key]))
        && object.?spec == oldObject.?spec
        {{- range list "labels" "finalizers" "ownerReferences" }}
        && object.metadata.?{{ . }} == oldObject.metadata.?{{ . }}
        {{- end }}
      message: nodegate may change only its own annotations here
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "nodegate.labels" $ | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
{{- end }}
