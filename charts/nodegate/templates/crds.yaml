{{- if .Values.crds.enabled }}
{{- range $name, $crd := (include "nodegate.features" . | fromJson).crds }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {{ $name }}
  labels: {{- include "nodegate.labels" $ | nindent 4 }}
  annotations:
    # Deleting a CRD deletes its objects, and with them the hosts that they own.
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec: {{- toYaml $crd.spec | nindent 2 }}
{{- end }}
{{- end }}
