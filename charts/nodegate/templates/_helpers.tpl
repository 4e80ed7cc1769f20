{{- define "nodegate.selector" -}}
app.kubernetes.io/name: nodegate
{{- end }}

{{- define "nodegate.labels" -}}
{{ include "nodegate.selector" . }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "nodegate.image" -}}
{{- with .Values.image -}}
image: "{{ .repository }}:{{ .tag | default $.Chart.AppVersion }}{{ with .digest }}@{{ . }}{{ end }}"
imagePullPolicy: {{ .pullPolicy }}
{{- end }}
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
The entries of files/kinds.yaml and files/controllers.yaml that are switched on, as JSON:
  kinds, controllers   by key, each with its values merged in
  used                 by key, the kinds that are reviewed or reconciled
  crds                 by name, the definitions of those that are ours
*/}}
{{- define "nodegate.features" -}}
{{- $on := dict "kinds" dict "controllers" dict "crds" dict }}
{{- range $group := list "kinds" "controllers" }}
  {{- $known := $.Files.Get (printf "files/%s.yaml" $group) | fromYaml }}
  {{- $given := get $.Values $group | default dict }}
  {{- range $key, $_ := $given }}
    {{- if not (hasKey $known $key) }}
      {{- fail (printf "%s.%s is unknown; use any of: %s" $group $key (keys $known | sortAlpha | join ", ")) }}
    {{- end }}
  {{- end }}
  {{- range $key, $entry := $known }}
    {{- $values := get $given $key | default dict }}
    {{- /* A kind is on unless the values say otherwise, and a controller off. */}}
    {{- $isOn := dig "enabled" (eq $group "kinds") $values }}
    {{- /* nodegate's own kinds do nothing without their controllers. */}}
    {{- if and $.Values.guardOnly (or (eq $group "controllers") $entry.isOurs) }}{{ $isOn = false }}{{ end }}
    {{- if $isOn }}
      {{- $_ := set (get $on $group) $key (merge (dict) $entry $values (dict "name" (lower $key))) }}
    {{- end }}
  {{- end }}
{{- end }}

{{- $kinds := .Files.Get "files/kinds.yaml" | fromYaml }}
{{- $used := merge (dict) $on.kinds }}
{{- range $key, $_ := $on.controllers }}
  {{- $kind := get $kinds $key }}
  {{- if $kind.checksAccess }}
    {{- $reviewed := get $on.kinds $key }}
    {{- if not $reviewed }}
      {{- fail (printf "controllers.%s needs kinds.%s, whose review checks that authors may use the Secrets and machines that they name; switch both on or both off" $key $key) }}
    {{- end }}
    {{- if eq ($reviewed.failurePolicy | default "Fail") "Ignore" }}
      {{- fail (printf "controllers.%s needs kinds.%s.failurePolicy to be Fail, or it would act on objects whose authors' access was never checked" $key $key) }}
    {{- end }}
    {{- $_ := set $reviewed "failurePolicy" "Fail" }}
    {{- $_ = set $reviewed "isReliedOn" true }}
  {{- end }}
  {{- $_ := set $used $key $kind }}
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
{{- $names := list }}
{{- range . }}{{ $names = append $names .name }}{{ end -}}
{{ join "," $names | default "none" }}
{{- end }}

{{/*
One generated webhook as a JSON array of one or two, as src/engine/webhooks/outage.rs makes them.
A webhook that fails closed takes only the writes that must wait, and its twin takes the rest.
  webhook   with its failurePolicy
  kind      its entry of nodegate.features
  config    nodegate's config file
*/}}
{{- define "nodegate.byFailurePolicy" -}}
{{- $guard := .config.guard | default dict }}
{{- $trusted := $guard.trustedUsers }}
{{- $untrusted := printf "!(request.userInfo.username in %s)" (toJson $trusted) }}
{{- $after := dict "not-a-controller" "not-a-trusted-user" "waits-unless-controller" "waits-unless-trusted" }}
{{- $shared := list }}
{{- $waits := list }}
{{- range .webhook.matchConditions }}
  {{- if and (eq .name "waits-if-harmful") (eq (toString $guard.rollouts) "deny") }}
    {{- $paused := "metadata.?annotations[?'cluster.x-k8s.io/paused']" }}
    {{- $_ := set . "expression" (printf "request.operation == 'UPDATE' && (object.?spec != oldObject.?spec || object.%s != oldObject.%s)" $paused $paused) }}
  {{- end }}
  {{- $conditions := list . }}
  {{- if and $trusted (hasKey $after .name) }}
    {{- $conditions = append $conditions (dict "name" (get $after .name) "expression" $untrusted) }}
  {{- end }}
  {{- if hasPrefix "waits-" .name }}
    {{- $waits = concat $waits $conditions }}
  {{- else }}
    {{- $shared = concat $shared $conditions }}
  {{- end }}
{{- end }}

{{- $exempt := list }}
{{- range $guard.exempt }}
  {{- $selector := .selector | default dict }}
  {{- if not (or $selector.matchLabels $selector.matchExpressions) }}{{ $exempt = concat $exempt (.namespaces | default list) }}{{ end }}
{{- end }}
{{- if and $exempt (eq .kind.name "machine") }}
  {{- $expression := printf "!(request.?namespace.orValue('') in %s)" (toJson $exempt) }}
  {{- $waits = append $waits (dict "name" "waits-unless-exempt" "expression" $expression) }}
{{- end }}

{{- /* A guard that is set to deny is enforced in every mode, as is a review that a controller relies on. */}}
{{- $edits := list "CREATE" "UPDATE" }}
{{- $insisted := ternary $edits list (default false .kind.isReliedOn) }}
{{- range $rule, $its := dict "creation-guard" $edits "deletion-guard" (list "DELETE") "reprovision-required" $edits "wipe-guard" $edits }}
  {{- if and $.kind.guards (eq (get ($.config.rules | default dict) $rule | toString) "deny") }}{{ $insisted = concat $insisted $its }}{{ end }}
{{- end }}
{{- $operations := (first .webhook.rules).operations }}
{{- $anyway := list }}
{{- range $operations }}{{ if has . $insisted }}{{ $anyway = append $anyway . }}{{ end }}{{ end }}
{{- $modes := ternary dict (pick .config "mode" "namespaceModes") (eq (len $anyway) (len $operations)) }}
{{- $warnsByDefault := eq (toString $modes.mode) "warn" }}
{{- $exceptions := list }}
{{- range $name, $mode := $modes.namespaceModes }}
  {{- if ne (eq (toString $mode) "warn") $warnsByDefault }}{{ $exceptions = append $exceptions $name }}{{ end }}
{{- end }}
{{- if or $warnsByDefault $exceptions }}
  {{- $enforced := printf "request.?namespace.orValue('') in %s" (toJson $exceptions) }}
  {{- if not $warnsByDefault }}{{ $enforced = printf "!(%s)" $enforced }}{{ end }}
  {{- if $anyway }}{{ $enforced = printf "request.operation %s 'DELETE' || %s" (ternary "==" "!=" (has "DELETE" $anyway)) $enforced }}{{ end }}
  {{- $waits = append $waits (dict "name" "waits-if-enforced" "expression" $enforced) }}
{{- end }}

{{- $webhook := omit .webhook "matchConditions" }}
{{- if and $warnsByDefault (not $exceptions) (not $anyway) }}
  {{- $_ := set $webhook "failurePolicy" "Ignore" }}
{{- end }}
{{- if eq $webhook.failurePolicy "Ignore" }}{{ $waits = list }}{{ end }}
{{- $webhooks := list $webhook }}
{{- if $waits }}
  {{- $each := list }}
  {{- range $waits }}{{ $each = append $each (printf "(%s)" .expression) }}{{ end }}
  {{- $others := dict "name" "does-not-wait" "expression" (printf "!(%s)" (join " && " $each)) }}
  {{- $twin := dict "name" (print "open." $webhook.name) "failurePolicy" "Ignore" "matchConditions" (append $shared $others) }}
  {{- $webhooks = append $webhooks (merge $twin $webhook) }}
{{- end }}
{{- with concat $shared $waits }}{{ $_ := set $webhook "matchConditions" . }}{{ end }}
{{- toJson $webhooks }}
{{- end }}
