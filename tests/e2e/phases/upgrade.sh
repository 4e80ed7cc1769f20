#!/usr/bin/env bash
# From the release in E2E_PREVIOUS_CHART and E2E_PREVIOUS_IMAGE to this one.
# shellcheck disable=SC2154 # cluster.sh sets the variables

servers=(running-{1..10})
hosts=("${servers[@]/#/baremetalhost/}" baremetalhost/plain)

phase_install_previous() {
  local name
  create_namespaces
  chart=$E2E_PREVIOUS_CHART image=$E2E_PREVIOUS_IMAGE apply_chart --wait
  install_upstream_crds
  create_login
  kubectl annotate namespace kube-system >/dev/null \
    "nodegate.io/confirmed=$(kubectl get namespace kube-system --output 'jsonpath={.metadata.uid}')"
  eventually "a plain host to be admitted" create_plain_host
  report_installed plain
  for name in "${servers[@]}"; do eventually "$name to be admitted" create_node_config "$name"; done
  for name in "${servers[@]}"; do
    eventually "$name to get its image" prints_other_than '' field "baremetalhost/$name" .spec.image.url
    report_installed "$name"
  done
  in_objects wait "${servers[@]/#/nodeconfig/}" --for condition=Ready --timeout 120s >/dev/null
}

create_plain_host() {
  in_objects apply --filename - >/dev/null <<YAML
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata: {name: plain}
spec:
  online: true
  bmc: {address: "ipmi://plain.example.test", credentialsName: bmc-login}
  image:
    url: https://images.example.test/os.qcow2
    checksum: https://images.example.test/SHA256SUMS
YAML
}

# As Metal3 would.
report_installed() {
  in_objects patch "baremetalhost/$1" --subresource status --type merge >/dev/null --patch '{"status": {
    "operationalStatus": "OK", "errorCount": 0, "errorMessage": "", "poweredOn": true,
    "provisioning": {"ID": "a", "state": "provisioned", "image": '"$(field "baremetalhost/$1" .spec.image)"'}}}'
}

# A generation rises with any change of the spec, even one that is undone.
what_servers_act_on() {
  in_objects get "${hosts[@]}" --output \
    'jsonpath={range .items[*]}{.metadata.uid} {.metadata.generation} {.metadata.deletionTimestamp}{"\n"}{end}'
  in_objects get "${hosts[@]}" --output json | { grep '[a-z]\.metal3\.io[/"]' || true; }
  in_objects get "${servers[@]/#/secret/}" --output 'jsonpath={.items[*].data}{"\n"}'
}

phase_upgrade() {
  local before bundles
  before=$(what_servers_act_on) bundles=$(ca_bundles)
  roll_out apply_chart --wait
  eventually "caBundle to be as before" prints "$bundles" ca_bundles
  start_handshakes
  eventually "the plain host to be applied again" create_plain_host
  # The cluster stays confirmed, so a new server needs no approval.
  eventually "a NodeConfig to be admitted" create_node_config after
  eventually "its host" host_exists after
  in_objects wait "${servers[@]/#/nodeconfig/}" --for condition=Synced --timeout 120s >/dev/null
  diff <(echo "$before") <(what_servers_act_on) || fail "the upgrade touched a server"
  fails_with '[deletion-guard]' kubectl delete namespace "$object_namespace" --dry-run=server ||
    fail "the servers are not guarded"
}
