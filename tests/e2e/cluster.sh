#!/usr/bin/env bash
# The release under test, and the means to wait for it.

image=${E2E_IMAGE:-localhost/nodegate:dev}
chart=charts/nodegate
release_namespace=nodegate-e2e
object_namespace=nodegate-e2e-objects
selector=app.kubernetes.io/name=nodegate
configurations=(mutatingwebhookconfiguration/nodegate validatingwebhookconfiguration/nodegate)
# Scratch folders, of the whole run and of the current phase.
# shellcheck disable=SC2034 # the other files use them
work='' phase=''

fail() {
  echo "error: $*" >&2
  # The report ends with the cause, after the pods' logs.
  [ -z "$work" ] || echo "error: $*" >>"$work/report"
  exit 1
}

in_release() { kubectl --namespace $release_namespace "$@"; }
in_objects() { kubectl --namespace $object_namespace "$@"; }

check_requirements() {
  local tool found
  for tool in helm kubectl openssl; do
    command -v $tool >/dev/null || fail "install $tool"
  done
  [ -n "${KUBECONFIG:-}" ] || fail "set KUBECONFIG to a cluster that you can throw away"
  found=$(kubectl get --ignore-not-found --output name "${configurations[@]}" \
    namespace/$release_namespace namespace/$object_namespace)
  [ -z "$found" ] || fail "this needs a cluster without nodegate, but found: ${found//$'\n'/ }"
}

# eventually WHAT COMMAND... runs COMMAND until it succeeds. `set -e` does not reach into it.
eventually() {
  local what=$1 deadline=$((SECONDS + 120)) said
  shift
  until said=$("$@" 2>&1); do
    ((SECONDS < deadline)) || fail "timed out waiting for $what${said:+: $said}"
    sleep 0.5
  done
}

# prints VALUE COMMAND... and prints_other_than VALUE COMMAND... need COMMAND to succeed.
prints() {
  local output
  output=$("${@:2}") && [ "$output" = "$1" ]
}

prints_other_than() {
  local output
  output=$("${@:2}") && [ -n "$output" ] && [ "$output" != "$1" ]
}

# fails_with TEXT COMMAND...
fails_with() {
  local output
  ! output=$("${@:2}" 2>&1) && [[ $output == *"$1"* ]] && return
  echo "$output" >&2
  return 1
}

# Takes helm's flags. Values that it is not given go back to their defaults.
apply_chart() {
  helm upgrade --install nodegate "$chart" --namespace $release_namespace \
    --set-string "image.repository=${image%:*},image.tag=${image##*:}" \
    --set image.pullPolicy=IfNotPresent,webhook.failurePolicy=Fail "$@" >/dev/null
}

# roll_out COMMAND... runs COMMAND, and returns once it has replaced every pod.
roll_out() {
  local old pod
  old=$(pods)
  "$@"
  in_release rollout status deployment/nodegate --timeout 180s >/dev/null
  for pod in $old; do
    eventually "$pod to go" prints '' in_release get "$pod" --ignore-not-found --output name
  done
  follow_logs
}

pods() { in_release get pods --selector $selector --output name; }

secret_key() { in_release get secret/nodegate-tls --output "go-template={{index .data \"$1\" | base64decode}}"; }

# The distinct values of caBundle, one to a line. When all is well, there is one.
ca_bundles() {
  kubectl get "${configurations[@]}" \
    --output 'jsonpath={range .items[*].webhooks[*]}{.clientConfig.caBundle}{"\n"}{end}' | sort -u
}

# A pod's log goes with the pod, so each is copied as it is written.
follow_logs() {
  local pod
  for pod in $(pods); do
    [ -e "$work/${pod#*/}.log" ] ||
      kubectl --namespace $release_namespace logs --follow "$pod" >"$work/${pod#*/}.log" 2>&1 &
  done
}

describe_release() {
  local pod
  in_release get pods --output wide
  in_release get events --field-selector type=Warning,reason!=MissingClusterDNS | tail -n 10
  for pod in $(pods); do
    echo "-- $pod"
    in_release logs --tail 15 "$pod"
  done
}

# CRDs stay, as they do for users.
remove_everything() {
  helm uninstall nodegate --namespace $release_namespace --ignore-not-found >/dev/null
  kubectl delete namespace $release_namespace $object_namespace --ignore-not-found --wait=false >/dev/null
}
