{{- $settings := .Values.certificates }}
{{- if eq $settings.mode "certManager" }}
{{- if not $settings.issuerRef }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: nodegate-self-signed
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodegate.labels" . | nindent 4 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: nodegate-ca
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodegate.labels" . | nindent 4 }}
spec:
  isCA: true
  commonName: nodegate CA
  secretName: nodegate-ca
  duration: {{ $settings.caLifetime }}
  # cert-manager does not overlap CAs, so a new key would fail reviews until every pod had reloaded.
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {name: nodegate-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: nodegate-ca
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodegate.labels" . | nindent 4 }}
spec:
  ca: {secretName: nodegate-ca}
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: nodegate-serving
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodegate.labels" . | nindent 4 }}
spec:
  secretName: nodegate-serving
  dnsNames: [nodegate.{{ .Release.Namespace }}.svc]
  duration: {{ $settings.lifetime }}
  usages: [digital signature, server auth]
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef: {{ $settings.issuerRef | default (dict "name" "nodegate-ca") | toJson }}
{{- end }}
