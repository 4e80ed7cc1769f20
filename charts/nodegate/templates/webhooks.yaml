{{- $settings := .Values.webhook }}
{{- $config := .Values.config | default dict }}
{{- $kinds := dict }}
{{- range (include "nodegate.features" . | fromJson).kinds }}
  {{- $_ := set $kinds .webhook . }}
{{- end }}

{{- range include "nodegate.documents" (.Files.Get "files/webhooks.yaml") | fromJsonArray }}
{{- $webhooks := list }}
{{- range $webhook := .webhooks }}
  {{- $kind := get $kinds (regexReplaceAll "^(consent[.]|(edit[.]|scale[.])?guard[.])" .name "") }}
  {{- /* The twins that fail open are made again below, for these values. */}}
  {{- with and (not (hasPrefix "open." .name)) $kind }}
    {{- $_ := set $webhook.clientConfig.service "namespace" $.Release.Namespace }}
    {{- /* A webhook that only advises fails open, unless its own kind's values say otherwise. */}}
    {{- $usual := ternary "Ignore" $settings.failurePolicy (eq $webhook.failurePolicy "Ignore") }}
    {{- if not (hasPrefix "consent." $webhook.name) }}
      {{- $_ = set $webhook "failurePolicy" (.failurePolicy | default $usual) }}
    {{- end }}
    {{- $_ = set $webhook "timeoutSeconds" $settings.timeoutSeconds }}
    {{- with $settings.namespaceSelector }}{{ $_ = set $webhook "namespaceSelector" . }}{{ end }}
    {{- $given := dict "webhook" $webhook "kind" . "config" $config }}
    {{- $webhooks = concat $webhooks (include "nodegate.byFailurePolicy" $given | fromJsonArray) }}
  {{- end }}
{{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ .kind }}
metadata:
  name: nodegate
  labels: {{- include "nodegate.labels" $ | nindent 4 }}
  annotations:
    # Keeps AKS from editing namespaceSelector, which would show as drift.
    admissions.enforcer/disabled: "true"
    {{- if eq $.Values.certificates.mode "certManager" }}
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/nodegate-serving
    {{- end }}
{{- with $webhooks }}
webhooks: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
