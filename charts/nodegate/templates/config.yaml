apiVersion: v1
kind: ConfigMap
metadata:
  name: nodegate
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodegate.labels" . | nindent 4 }}
data:
  config.yaml: {{ .Values.config | default dict | toYaml | quote }}
