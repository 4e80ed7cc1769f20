#!/usr/bin/env bash
# Faults from which nodegate must recover by itself.
# shellcheck disable=SC2154 # cluster.sh sets the variables

# A holder's identity starts with its pod's name.
leader() { in_release get lease/nodegate --output 'jsonpath={.spec.holderIdentity}' | grep -o '^[a-z0-9-]*'; }

# The most abrupt end that kubectl can give a pod: SIGTERM, and SIGKILL before it has drained.
phase_leader_killed() {
  local old
  eventually "a leader" leader
  old=$(leader)
  in_release delete "pod/$old" --force --grace-period 0 >/dev/null 2>&1
  eventually "another leader" prints_other_than "$old" leader
  works_again
  in_release rollout status deployment/nodegate --timeout 180s >/dev/null
}

phase_secret_deleted() { survives in_release delete secret/nodegate-tls; }

phase_secret_corrupted() {
  survives in_release patch secret/nodegate-tls --type merge --patch \
    '{"stringData": {"tls.crt": "damaged", "tls.key": "damaged", "ca.crt": "damaged", "ca.key": "damaged"}}'
}

# survives COMMAND... expects the same CA back after COMMAND has harmed the Secret.
survives() {
  local ca
  ca=$(secret_key ca.crt)
  start_handshakes
  "$@" >/dev/null
  eventually "the CA to be restored" prints "$ca" secret_key ca.crt
  eventually "the pods to serve what is stored" all_pods_serve_the_secret
  works_again
}

phase_ca_bundle_blanked() {
  local configuration
  for configuration in "${configurations[@]}"; do
    kubectl patch "$configuration" --type json \
      --patch '[{"op": "remove", "path": "/webhooks/0/clientConfig/caBundle"}]' >/dev/null
  done
  eventually "caBundle to be restored" the_signer_is_trusted_everywhere
  start_handshakes
  works_again
}

the_signer_is_trusted_everywhere() {
  local signer bundles
  signer=$(secret_key ca.crt) && bundles=$(ca_bundles) &&
    [[ $bundles != *$'\n'* && $(openssl base64 -d -A <<<"$bundles") == *"$signer"* ]]
}

api_server_start_time() {
  kubectl get --raw /metrics --request-timeout 10s | awk '$1 == "process_start_time_seconds" { print int($2) }'
}

phase_api_server_restarted() {
  local started
  if [ -z "${E2E_RESTART_API_SERVER:-}" ]; then
    did_not_run "E2E_RESTART_API_SERVER is not set"
    return
  fi
  started=$(api_server_start_time)
  bash -c "$E2E_RESTART_API_SERVER"
  eventually "a new API server" prints_other_than "$started" api_server_start_time
  eventually "it to be ready" kubectl get --raw /readyz
  works_again
  # The watches must be back as well.
  in_release delete secret/nodegate-tls >/dev/null
  eventually "the Secret to be restored" outlives 0 tls.crt
  no_container_restarted
}
