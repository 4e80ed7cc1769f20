{{- $features := include "nodegate.features" . | fromJson }}
{{- $certManager := eq .Values.certificates.mode "certManager" }}
{{- $cas := (.Values.extraCAs | default dict).configMap }}
{{- $env := list }}
{{- with (.Values.proxy | default dict).url }}
  {{- $exempt := prepend ($.Values.proxy.exempt | default list) "$(KUBERNETES_SERVICE_HOST)" | join "," }}
  {{- $env = list (dict "name" "HTTPS_PROXY" "value" .) (dict "name" "NO_PROXY" "value" $exempt) }}
{{- end }}
{{- if $cas }}{{ $env = append $env (dict "name" "SSL_CERT_DIR" "value" "/etc/ssl/certs:/etc/nodegate/cas") }}{{ end }}
{{- $env = concat $env (.Values.extraEnv | default list) -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: nodegate
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodegate.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicaCount }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- include "nodegate.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "nodegate.labels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: nodegate
      # The variables for Service `nodegate` would share a prefix with our own.
      enableServiceLinks: false
      {{- with .Values.podSecurityContext }}
      securityContext: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- range $field := list "imagePullSecrets" "priorityClassName" "nodeSelector" "affinity" "tolerations" "topologySpreadConstraints" }}
      {{- with get $.Values $field }}
      {{- toYaml (dict $field .) | nindent 6 }}
      {{- end }}
      {{- end }}
      containers:
        - name: nodegate
          {{- include "nodegate.image" . | nindent 10 }}
          args:
            - serve
            - --service=nodegate
            - --namespace={{ .Release.Namespace }}
            - --kinds={{ include "nodegate.selection" $features.kinds }}
            - --controllers={{ include "nodegate.selection" $features.controllers }}
            {{- with .Values.webhook.namespaceSelector }}
            - {{ printf "--namespace-selector=%s" (toJson .) | quote }}
            {{- end }}
            {{- if $certManager }}
            - --cert-dir=/etc/nodegate/tls
            {{- else }}
            - --cert-lifetime={{ .Values.certificates.lifetime }}
            - --ca-lifetime={{ .Values.certificates.caLifetime }}
            {{- end }}
            {{- with .Values.confirmedCluster }}
            - {{ printf "--confirmed-cluster=%s" . | quote }}
            {{- end }}
            {{- if .Values.holdProvisioning }}
            - --hold-provisioning
            {{- end }}
            - --config=/etc/nodegate/config/config.yaml
            - --log-format={{ .Values.log.format }}
            - {{ printf "--log-level=%s" .Values.log.level | quote }}
          {{- with $env }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: https, containerPort: 9443, protocol: TCP}
            - {name: metrics, containerPort: 8080, protocol: TCP}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          {{- with .Values.resources }}
          resources: {{- toYaml . | nindent 12 }}
          {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: config, mountPath: /etc/nodegate/config, readOnly: true}
            {{- if $certManager }}
            - {name: tls, mountPath: /etc/nodegate/tls, readOnly: true}
            {{- end }}
            {{- if $cas }}
            - {name: cas, mountPath: /etc/nodegate/cas, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
      {{- with $cas }}
        - name: cas
          configMap: {name: {{ quote . }}}
      {{- end }}
      {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
      {{- end }}
        - name: config
          configMap: {name: nodegate}
      {{- if $certManager }}
        - name: tls
          secret: {secretName: nodegate-serving}
      {{- end }}
