#!/usr/bin/env bash
# Background loops, and the stream of creates. A loop's every round adds a line, "ATTEMPTS FAILURES",
# to a file in $phase.
# shellcheck disable=SC2154 # cluster.sh sets the variables

max_rounds=1000
loops=''

# start_loop COMMAND... repeats COMMAND until the phase or the suite ends.
start_loop() {
  repeat "$@" &
  loops+=" $!"
}

repeat() {
  local round
  for ((round = 0; round < max_rounds; round++)); do
    # One more round after the signal, so that the state in which a phase ends is tested too.
    [ ! -e "$phase/stop" ] || { "$@" && return; }
    kill -0 $$ 2>/dev/null || return
    "$@"
    sleep 0.4
  done
  fail "$1 used up its $max_rounds rounds before the phase ended"
}

stop_loops() {
  local pid
  touch "$phase/stop"
  for pid in $loops; do wait "$pid" || fail "a background loop broke off"; done
  loops=''
}

end_jobs() {
  local pid
  for pid in $(jobs -pr); do kill "$pid" 2>/dev/null; done
  wait
}

# Each NodeConfig makes nodegate check the caller's access, read a Secret, and write two Secrets,
# a host, a status and an event.
node_config() {
  cat <<YAML
---
apiVersion: bootstrap.tmax.io/v1alpha1
kind: NodeConfig
metadata: {name: $1}
spec:
  bmc: {address: "ipmi://$1.example.test", credentialsName: bmc-login}
  image:
    url: https://images.example.test/os.qcow2
    checksum: https://images.example.test/SHA256SUMS
YAML
}

batch() {
  node_config "$1"
  cat <<YAML
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: TinkerbellMachineTemplate
metadata: {name: $1}
spec:
  template:
    spec:
      hardwareAffinity: {required: [{labelSelector: {matchLabels: {pool: $1}}}]}
---
apiVersion: nodegate.io/v1alpha1
kind: HibernationRequest
metadata: {name: $1}
spec:
  target: {bareMetalHosts: {selector: {matchLabels: {pool: $1}}}}
  powerState: Running
YAML
}

# Whatever kubectl does not report as created counts as failed. It does not retry a webhook's error.
send_creates() {
  local manifests sent created
  manifests=$(batch "${phase##*/}-$round")
  sent=$(grep -c '^kind:' <<<"$manifests")
  created=$(in_objects create --validate=false --request-timeout 30s --output name --filename - \
    <<<"$manifests" 2>"$phase/said" | wc -l) || true
  echo "$sent $((sent - created))" >>"$phase/requests"
  grep -v '^Warning: ' "$phase/said" >>"$phase/errors" || true
}

# By apply, so that it can be repeated after an answer was lost.
create_node_config() { node_config "$1" | in_objects apply --filename - "${@:2}" >/dev/null; }

# Only nodegate's findings end in a rule's name; a CRD's schema could refuse the file too.
refuses() {
  local output rule='(is invalid|denied the request).* \[[a-z0-9-]+\]'
  ! output=$(in_objects create --filename "$1" 2>&1) && [[ $output =~ $rule ]] && return
  echo "$output" >&2
  return 1
}

approve() { in_objects annotate "nodeconfig/$1" --overwrite "nodegate.io/approved=$(field "nodeconfig/$1" .metadata.uid)"; }

host_exists() { in_objects get "baremetalhost/$1" --output name; }

# Waits until the webhook refuses and admits, and the controller derives.
works_again() {
  local name=${phase##*/}
  eventually "a refusal" refuses examples/node-config/bad.yaml
  eventually "a NodeConfig to be admitted" create_node_config "$name"
  eventually "its approval" approve "$name"
  eventually "host $name" host_exists "$name"
}
