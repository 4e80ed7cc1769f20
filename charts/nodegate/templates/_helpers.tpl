{{- define "nodegate.selector" -}}
app.kubernetes.io/name: nodegate
{{- end }}

{{- define "nodegate.labels" -}}
{{ include "nodegate.selector" . }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The documents of a YAML stream, as a JSON array. */}}
{{- define "nodegate.documents" -}}
{{- $documents := list }}
{{- range rest (regexSplit "(?m)^---\r?$" . -1) }}
  {{- $documents = append $documents (fromYaml .) }}
{{- end }}
{{- toJson $documents }}
{{- end }}

{{/*
The entries of files/features.yaml that are switched on, as JSON:
  kinds, controllers   by key, each with its values merged in
  used                 by key, the kinds that are reviewed or reconciled
  crds                 by name, the definitions of those that are ours
*/}}
{{- define "nodegate.features" -}}
{{- $all := .Files.Get "files/features.yaml" | fromYaml }}
{{- $on := dict "kinds" dict "controllers" dict "crds" dict }}
{{- range $group := list "kinds" "controllers" }}
  {{- $known := get $all $group }}
  {{- range $key, $values := get $.Values $group }}
    {{- if not (hasKey $known $key) }}
      {{- fail (printf "%s.%s is unknown; use any of: %s" $group $key (keys $known | sortAlpha | join ", ")) }}
    {{- end }}
    {{- if $values.enabled }}
      {{- $_ := set (get $on $group) $key (merge (dict) (get $known $key) $values) }}
    {{- end }}
  {{- end }}
{{- end }}

{{- $used := merge (dict) $on.kinds }}
{{- range $name, $controller := $on.controllers }}
  {{- range $key := .kinds }}
    {{- $kind := get $all.kinds $key }}
    {{- if and $kind.checksAccess (not (hasKey $on.kinds $key)) }}
      {{- fail (printf "controllers.%s needs kinds.%s, whose review checks that authors may use the Secrets and machines that they name; switch both on or both off" $name $key) }}
    {{- end }}
    {{- if $kind.checksAccess }}
      {{- $reviewed := get $on.kinds $key }}
      {{- if eq ($reviewed.failurePolicy | default "Fail") "Ignore" }}
        {{- fail (printf "controllers.%s needs kinds.%s.failurePolicy to be Fail, or it would act on objects whose authors' access was never checked" $name $key) }}
      {{- end }}
      {{- $_ := set $reviewed "failurePolicy" "Fail" }}
    {{- end }}
    {{- $_ := set $used $key $kind }}
  {{- end }}
{{- end }}
{{- range $crd := include "nodegate.documents" (.Files.Get "files/crds.yaml") | fromJsonArray }}
  {{- range $used }}
    {{- if eq .resource $crd.metadata.name }}{{ $_ := set $on.crds .resource $crd }}{{ end }}
  {{- end }}
{{- end }}
{{- toJson (set $on "used" $used) }}
{{- end }}

{{/* The value of --kinds or --controllers. */}}
{{- define "nodegate.selection" -}}
{{ keys . | sortAlpha | join "," | lower | default "none" }}
{{- end }}
