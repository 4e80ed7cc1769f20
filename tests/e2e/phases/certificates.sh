#!/usr/bin/env bash
# Renewal and rotation, driven by the clock alone.

phase_leaf_renewal() {
  local bundle leaf
  roll_out apply_chart --set certificates.lifetime=15s
  start_handshakes
  bundle=$(ca_bundles)
  # By the second renewal, the first certificate has expired.
  for _ in 1 2; do
    leaf=$(secret_key tls.crt)
    eventually "a new serving certificate" prints_other_than "$leaf" secret_key tls.crt
  done
  eventually "the pods to serve it" all_pods_serve_the_secret
  prints "$bundle" ca_bundles || fail "a renewal changed caBundle"
}

phase_ca_rotation() {
  local old
  roll_out apply_chart --set certificates.lifetime=15s,certificates.caLifetime=48s
  start_handshakes
  # The first rotation begins while pods are being replaced. Watch the next from start to end.
  eventually "a short-lived CA" ca_expires_within 60
  eventually "a bundle of one CA" only_the_signer_is_trusted
  old=$(secret_key ca.crt)
  eventually "a new CA to sign" prints_other_than "$old" secret_key ca.crt
  eventually "the old CA to be dropped" only_the_signer_is_trusted
  eventually "the pods to serve under the new CA" all_pods_serve_the_secret
}

# Besides being a change that users make, this keeps a rotation from passing for a repair later on.
phase_default_lifetimes() {
  roll_out apply_chart
  start_handshakes
  eventually "a long-lived CA" outlives 3600 ca.crt
  eventually "a long-lived serving certificate" outlives 3600 tls.crt
  eventually "the pods to serve it" all_pods_serve_the_secret
}

# outlives SECONDS KEY
outlives() { secret_key "$2" | openssl x509 -noout -checkend "$1"; }

ca_expires_within() { fails_with 'will expire' outlives "$1" ca.crt; }

only_the_signer_is_trusted() {
  local signer
  signer=$(in_release get secret/nodegate-tls --output 'jsonpath={.data.ca\.crt}') &&
    prints "$signer" ca_bundles
}
