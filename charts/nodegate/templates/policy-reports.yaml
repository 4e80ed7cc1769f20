{{- if (.Values.policyReports | default dict).enabled }}
{{- $features := include "nodegate.features" . | fromJson }}
{{- /* With nodegate's own name, the Service would send reviews to these pods. */}}
{{- $labels := set (include "nodegate.labels" . | fromYaml) "app.kubernetes.io/name" "nodegate-audit" }}
{{- $rules := list }}
{{- range $features.kinds }}
  {{- $resource := splitn "." 2 .resource }}
  {{- $rules = append $rules (dict "apiGroups" (list ($resource._1 | default "")) "resources" (list $resource._0) "verbs" (list "list")) }}
  {{- range .rules }}
    {{- $reads := without .verbs "create" "patch" "update" "delete" "watch" }}
    {{- if $reads }}{{ $rules = append $rules (set (deepCopy .) "verbs" $reads) }}{{ end }}
  {{- end }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodegate-audit
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml $labels | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodegate-audit
  labels: {{- toYaml $labels | nindent 4 }}
rules:
  - apiGroups: [wgpolicyk8s.io]
    resources: [policyreports, clusterpolicyreports]
    verbs: [list, create, patch, delete]
  {{- with uniq $rules }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodegate-audit
  labels: {{- toYaml $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodegate-audit}
subjects:
  - {kind: ServiceAccount, name: nodegate-audit, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: nodegate-audit
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  schedule: {{ .Values.policyReports.schedule | quote }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 1
      activeDeadlineSeconds: 1800
      template:
        metadata:
          labels: {{- toYaml $labels | nindent 12 }}
        spec:
          serviceAccountName: nodegate-audit
          restartPolicy: Never
          enableServiceLinks: false
          {{- with .Values.podSecurityContext }}
          securityContext: {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" }}
          {{- with get $.Values $field }}
          {{- toYaml (dict $field .) | nindent 10 }}
          {{- end }}
          {{- end }}
          containers:
            - name: audit
              {{- include "nodegate.image" . | nindent 14 }}
              args:
                - audit
                - --publish
                - --kinds={{ include "nodegate.selection" $features.kinds }}
                - --config=/etc/nodegate/config/config.yaml
              {{- with .Values.policyReports.resources }}
              resources: {{- toYaml . | nindent 16 }}
              {{- end }}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              terminationMessagePolicy: FallbackToLogsOnError
              volumeMounts:
                - {name: config, mountPath: /etc/nodegate/config, readOnly: true}
          volumes:
            - name: config
              configMap: {name: nodegate}
{{- end }}
