apiVersion: v2
name: nodegate
description: An admission webhook and controllers for the manifests that provision and power machines
type: application
version: 0.1.0
appVersion: 0.1.0
# ValidatingAdmissionPolicy and matchConditions are stable from 1.30.
kubeVersion: ">=1.30.0-0"
keywords: [admission, webhook, bare-metal, cluster-api, hibernation]
