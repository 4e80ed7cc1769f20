#!/usr/bin/env bash
# Install, upgrade and uninstall.
# shellcheck disable=SC2154 # cluster.sh sets the variables

# The configurations exist before the pods are ready. An image that is absent holds that moment.
phase_install() {
  create_namespaces
  apply_chart --set-string image.tag=absent,image.pullPolicy=Never
  install_upstream_crds

  eventually "a NodeConfig to be held back" fails_with 'failed calling webhook' \
    create_node_config early --dry-run=server
  create_login

  roll_out apply_chart --wait
  works_again
}

create_namespaces() {
  kubectl create namespace "$object_namespace" >/dev/null
  kubectl create namespace "$release_namespace" >/dev/null
  kubectl label namespace "$release_namespace" pod-security.kubernetes.io/enforce=restricted >/dev/null
}

create_login() {
  in_objects create secret generic bmc-login --from-literal username=admin \
    --from-literal password=not-a-real-password >/dev/null
}

# `create` leaves alone a CRD that the cluster has, be it upstream's or the chart's.
install_upstream_crds() {
  local crds
  eventually "the default service account" in_objects get serviceaccount/default
  in_objects run crds --image "$image" --image-pull-policy IfNotPresent --restart Never \
    -- crds --stand-ins >/dev/null
  in_objects wait pod/crds --for 'jsonpath={.status.phase}=Succeeded' --timeout 120s >/dev/null
  in_objects logs pod/crds >"$phase/crds.yaml"
  for crds in ${NODEGATE_TEST_CRDS:+"$NODEGATE_TEST_CRDS"} "$phase/crds.yaml"; do
    kubectl create --validate=false --filename "$crds" >/dev/null 2>"$phase/said" || true
    ! grep -v -e AlreadyExists -e '^Warning: ' "$phase/said" || fail "could not create the CRDs"
  done
  eventually "the CRDs" kubectl wait crds --all --for condition=Established --timeout 10s
}

phase_rolling_restart() {
  roll_out in_release rollout restart deployment/nodegate >/dev/null
  start_handshakes
  works_again
}

phase_helm_upgrade() {
  local before
  before=$(ca_bundles)
  roll_out apply_chart --wait --set-string podAnnotations.upgraded=true
  prints "$before" ca_bundles || fail "the upgrade changed caBundle"
  start_handshakes
  works_again
}

# The pods run as the chart's service account, so this is where a missing permission shows.
phase_logs() {
  grep -q leading "$work"/*.log || fail "the leader's log was not copied"
  ! grep -i -m 5 -e forbidden -e panicked "$work"/*.log || fail "the logs hold a refusal or a panic"
  ! grep -m 5 'lost the Lease' "$work"/*.log || fail "a leader could not renew its Lease"
  no_container_restarted
}

no_container_restarted() {
  local counts
  counts=$(in_release get pods --selector "$selector" --output 'jsonpath={..restartCount}')
  [[ $counts =~ ^[0\ ]+$ ]] || fail "containers have restarted: $counts"
}

phase_uninstall() {
  local before
  before=$(what_must_stay)
  helm uninstall nodegate --namespace "$release_namespace" --wait >/dev/null
  eventually "the pods to go" prints '' pods
  prints '' kubectl get "${configurations[@]}" --ignore-not-found --output name ||
    fail "a webhook configuration is left"

  eventually "writes to be unblocked" in_objects create --validate=false \
    --filename examples/node-config/bad.yaml
  in_objects delete --filename examples/node-config/bad.yaml --timeout 30s >/dev/null
  # The controller may have derived more in the meantime.
  prints '' comm -23 <(echo "$before") <(what_must_stay) || fail "CRDs or objects were deleted"
}

what_must_stay() {
  in_objects get crds,nodeconfigs,hibernationrequests,baremetalhosts,secrets --output name | sort
}
