# A few of the NodeConfig rules, as near as CEL comes to them.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: node-configs
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [bootstrap.tmax.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [nodeconfigs]
  validations:
    - message: the BMC's address must have a known scheme
      expression: >-
        !object.spec.bmc.address.contains('://') ||
        object.spec.bmc.address.matches('^(ipmi|redfish|(redfish|idrac|ilo5)-(virtualmedia|redfish))([+]https?)?://')
    - message: the BMC needs either a Secret or a password
      expression: has(object.spec.bmc.credentialsName) != has(object.spec.bmc.password)
    - message: the boot MAC must be a MAC address
      expression: >-
        !has(object.spec.bmc.bootMACAddress) ||
        object.spec.bmc.bootMACAddress.matches('^[0-9a-fA-F]{2}(:[0-9a-fA-F]{2}){5}$')
    - message: the image needs a URL, and a digest or the URL of one
      expression: >-
        isURL(object.spec.image.url) && (isURL(object.spec.image.checksum) ||
        object.spec.image.checksum.matches('^([0-9a-f]{32}|[0-9a-f]{64}|[0-9a-f]{128})$'))
    - message: files need distinct absolute paths and octal permissions
      expression: >-
        object.spec.?files.orValue([]).all(file, file.path.startsWith('/') &&
        file.?permissions.orValue('0644').matches('^[0-7]{3,4}$') &&
        object.spec.files.exists_one(other, other.path == file.path))
    - message: users need valid names
      expression: object.spec.?users.orValue([]).all(user, user.name.matches('^[a-z_][a-z0-9_-]{0,31}$'))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: node-configs
spec:
  policyName: node-configs
  validationActions: [Deny]
  matchResources:
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: cel}
