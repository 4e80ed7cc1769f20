{{- $settings := .Values.userRoles }}
{{- if $settings.enabled }}
{{- $features := include "nodegate.features" . | fromJson }}
{{- $read := list "get" "list" "watch" }}
{{- $write := list "create" "update" "patch" "delete" "deletecollection" }}

{{- /* Editors may not write status: it holds the record that keeps a server from being reinstalled. */}}
{{- range $role, $verbs := dict "view" $read "edit" (concat $read $write) }}
{{- $rules := list }}
{{- range $kind := $features.used }}
  {{- $isHidden := and (eq $role "view") $kind.sensitive (not $settings.viewSensitive) }}
  {{- with and (not $isHidden) (get $features.crds $kind.resource) }}
    {{- $rule := dict "apiGroups" (list .spec.group) "resources" (list .spec.names.plural) "verbs" $verbs }}
    {{- $rules = append $rules $rule }}
  {{- end }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodegate-{{ $role }}
  labels: {{- include "nodegate.labels" $ | nindent 4 }}
    {{- if $settings.aggregate }}
    rbac.authorization.k8s.io/aggregate-to-{{ $role }}: "true"
    {{- end }}
{{- with $rules }}
rules: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}
