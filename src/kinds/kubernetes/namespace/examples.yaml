base: {apiVersion: v1, kind: Namespace, metadata: {name: lab, uid: 0b5e7c1a}}

rules:
  deletion-guard:
    field: metadata.name
    during: delete
    with:
      - apiVersion: metal3.io/v1alpha1
        kind: BareMetalHost
        metadata: {name: worker-1, namespace: lab}
        status: {provisioning: {state: provisioned}}
    bad: {}
    good: {metadata.annotations: {nodegate.io/allow-delete: 0b5e7c1a}}
