base:
  apiVersion: bmc.tinkerbell.org/v1alpha1
  kind: Machine
  metadata: {name: worker-1, namespace: lab}
  spec:
    connection:
      host: bmc-1.example.test
      insecureTLS: false
      authSecretRef: {name: bmc-login, namespace: lab}

rules:
  bmc-connection:
    field: spec.connection.authSecretRef.namespace
    bad: {spec.connection.authSecretRef.namespace: null}
  bmc-endpoint:
    field: spec.connection.port
    bad: {spec.connection.port: 6230}
    good: {spec.connection.providerOptions.ipmitool.port: 6230}
