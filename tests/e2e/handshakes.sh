#!/usr/bin/env bash
# The API server keeps its connections open, and those outlive a bad certificate. So these make new
# ones to every pod, and judge them as the API server would.
# shellcheck disable=SC2154 # cluster.sh sets the variables

# Shakes hands with the present pods until the phase ends. They must not be replaced before then.
start_handshakes() {
  local pod port log
  ports=''
  for pod in $(pods); do
    log=$phase/${pod#*/}.forward
    kubectl --namespace "$release_namespace" port-forward --address 127.0.0.1 "$pod" :9443 >"$log" 2>&1 &
    eventually "a tunnel to $pod" grep -q '^Forwarding from' "$log"
    port=$(sed -n 's/^Forwarding from 127.0.0.1:\([0-9]*\) .*/\1/p' "$log")
    ports+=" $port"
  done
  [ -n "$ports" ] || fail "there are no pods"
  start_loop shake_hands
}

# served_certificate PORT BUNDLE prints the certificate, if the base64 BUNDLE vouches for it.
served_certificate() {
  local host=nodegate.$release_namespace.svc session
  # A request makes the server hang up first. Otherwise kubectl may see a reset and close the tunnel.
  session=$(printf 'GET / HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n\r\n' "$host" |
    openssl s_client -connect "127.0.0.1:$1" -servername "$host" -verify_hostname "$host" \
      -CAfile <(openssl base64 -d -A <<<"$2") -no-CApath -verify_return_error -ign_eof 2>&1) || true
  if [[ $session == *'Verify return code: 0 (ok)'*'HTTP/1.1 '* ]]; then
    openssl x509 <<<"$session"
  else
    grep -i error <<<"$session" >&2
    return 1
  fi
}

shake_hands() {
  local bundles bundle port
  bundles=$(ca_bundles)
  [ -n "$bundles" ] || { echo "1 1" >>"$phase/handshakes" && echo "no caBundle" >>"$phase/errors"; }
  for bundle in $bundles; do
    for port in $ports; do
      if served_certificate "$port" "$bundle" >/dev/null 2>>"$phase/errors"; then
        echo "1 0"
      elif prints "$bundles" ca_bundles; then # otherwise it was we who were out of date
        echo "1 1"
      fi
    done
  done >>"$phase/handshakes"
}

all_pods_serve_the_secret() {
  local stored bundle port
  stored=$(secret_key tls.crt | openssl x509) && bundle=$(ca_bundles) || return
  for port in $ports; do
    prints "$stored" served_certificate "$port" "$bundle" || return
  done
}
