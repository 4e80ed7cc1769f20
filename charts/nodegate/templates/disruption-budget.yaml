{{- if .Values.podDisruptionBudget.enabled -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: nodegate
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodegate.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "nodegate.selector" . | nindent 6 }}
{{- end }}
