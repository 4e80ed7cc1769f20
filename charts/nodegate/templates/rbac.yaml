{{- $features := include "nodegate.features" . | fromJson }}
{{- $selfManaged := eq .Values.certificates.mode "selfManaged" }}
{{- $rules := list }}
{{- range $features.used }}{{ $rules = concat $rules .rules }}{{ end }}
{{- range $features.controllers }}{{ $rules = concat $rules .rules }}{{ end -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodegate
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodegate.labels" . | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodegate
  labels: {{- include "nodegate.labels" . | nindent 4 }}
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [nodegate]
    verbs: [get, list, watch{{ if $selfManaged }}, patch{{ end }}]
  {{- if $features.controllers }}
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  # Controllers act only in the namespaces that the webhooks select.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  {{- with $features.crds }}
  # A controller idles while the installed CRD lacks our fields.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: {{ keys . | sortAlpha | toJson }}
    verbs: [list, watch]
  {{- end }}
  {{- end }}
  {{- with uniq $rules }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodegate
  labels: {{- include "nodegate.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodegate}
subjects:
  - {kind: ServiceAccount, name: nodegate, namespace: {{ .Release.Namespace | quote }}}
{{- if or $selfManaged $features.controllers }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodegate
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodegate.labels" . | nindent 4 }}
rules:
  {{- if $selfManaged }}
  # It is created by server-side apply, so even create is limited to its name.
  - {apiGroups: [""], resources: [secrets], resourceNames: [nodegate-tls], verbs: [get, list, watch, create, patch, update]}
  {{- end }}
  {{- if $features.controllers }}
  # RBAC cannot limit a plain create to a name.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [nodegate], verbs: [get, update]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodegate
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodegate.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nodegate}
subjects:
  - {kind: ServiceAccount, name: nodegate, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
