#!/usr/bin/env bash
# Sourced by `demo` and `dev`. Starts a throw-away control plane with CRDs, webhooks and a nodegate
# built from this checkout, and points KUBECONFIG and PATH at it. All of it ends with the script.
#
# Sets $state (the control plane's folder), $log (nodegate's) and $server (its process id).
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

namespace='nodegate-system'
# Features only add tests. With all of them, what `make test` has built is used again.
nodegate=("${CARGO:-cargo}" run --locked --all-features --quiet --)
launcher='' server='' log=''

fail() {
  [ ! -s "$log" ] || { echo "The end of nodegate's log:" && tail -n 20 "$log"; } >&2
  echo "error: $*" >&2
  exit 1
}

stop() {
  trap '' HUP INT TERM
  [ -z "$server" ] || kill -KILL "$server" || true
  exec 3>&- 4>&-
  [ -z "$launcher" ] || wait ${server:+"$server"} "$launcher" || true
}
trap 'stop 2>/dev/null' EXIT
trap 'exit 130' HUP INT TERM

# The control plane runs until descriptor 3 closes.
start_control_plane() {
  local pipes
  pipes=$(mktemp -d)
  mkfifo "$pipes/in" "$pipes/out"
  scripts/control-plane <"$pipes/in" >"$pipes/out" &
  launcher=$!
  exec 3>"$pipes/in" 5<"$pipes/out"
  rm -r "$pipes"
  read -r state <&5 || fail "the control plane did not start"
  exec 5<&-
  export KUBECONFIG=$state/kubeconfig KUBECACHEDIR=$state/cache KUBERC=off PATH=$state/bin:$PATH
  log=$state/nodegate.log
}

# wait_for WHAT COMMAND... runs COMMAND until it succeeds.
wait_for() {
  local what=$1 deadline=$((SECONDS + 90))
  shift
  until "$@"; do
    [ $SECONDS -lt $deadline ] || fail "timed out waiting for $what"
    sleep 0.2
  done
}

crds_are_established() {
  local states
  states=$(kubectl get crds --no-headers \
    --output 'custom-columns=:.status.conditions[?(@.type=="Established")].status') &&
    ! grep -qv True <<<"$states"
}

# nodegate runs until descriptor 4 closes, so it ends even if this script is killed.
start_nodegate() {
  local port=$((10000 + RANDOM % 5000 * 2))
  local url=https://127.0.0.1:$port
  "${nodegate[@]}" webhooks --url "$url" | kubectl apply --server-side --filename - >/dev/null
  "${nodegate[@]}" serve --namespace $namespace --url "$url" --listen "127.0.0.1:$port" \
    --health-listen "127.0.0.1:$((port + 1))" >"$log" 2>&1 3>&- 4>&- &
  server=$!
  exec 4> >(read -r _ || kill -KILL "$server" 2>/dev/null)
}

# Only nodegate has anything to say about an empty NodeConfig.
nodegate_is_called() {
  if ! kill -0 "$server" 2>/dev/null; then
    grep -q 'already in use' "$log" || fail "nodegate stopped"
    start_nodegate
  fi
  case $(kubectl create --dry-run=server --validate=false --filename - 2>&1 <<<'
    {"apiVersion": "bootstrap.tmax.io/v1alpha1", "kind": "NodeConfig",
     "metadata": {"name": "probe"}, "spec": {}}') in
    *'failed calling webhook'*) return 1 ;;
    *'is invalid'* | *'Warning: '*) return 0 ;;
    *) return 1 ;;
  esac
}

scripts/find-tools >/dev/null
"${CARGO:-cargo}" build --locked --all-features

echo "Starting etcd and kube-apiserver on loopback"
start_control_plane

echo "Installing CRDs and webhooks, and starting nodegate"
"${nodegate[@]}" crds --stand-ins | kubectl apply --server-side --filename - >/dev/null
wait_for "the CRDs" crds_are_established
echo "start the controller manager" >&3
kubectl create namespace $namespace >/dev/null
start_nodegate
wait_for "the API server to call nodegate" nodegate_is_called
