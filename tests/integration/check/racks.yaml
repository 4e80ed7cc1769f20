# A CRD and a policy on it, by which both nodegate and the API server judge the same objects.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: racks.example.test}
spec:
  group: example.test
  scope: Namespaced
  names: {kind: Rack, plural: racks}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [units]
              x-kubernetes-validations:
                - {rule: "self.used <= self.units", message: is overfull}
                - {rule: "!has(self.gateway) || isIP(self.gateway)"}
              properties:
                units: {type: integer, minimum: 1}
                used: {type: integer, default: 4}
                gateway: {type: string, maxLength: 45}
                row: {type: string, pattern: "^[a-z]$"}
                power: {type: string, enum: [ac, dc]}
                spare: {x-kubernetes-int-or-string: true}
                free: {type: object, x-kubernetes-preserve-unknown-fields: true}
                ports:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items: {type: object, required: [name], properties: {name: {type: string}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: racks}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [example.test], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [racks]}]
  matchConditions:
    - {name: not-direct, expression: "object.?spec.?power.orValue('ac') == 'ac'"}
  variables:
    - {name: free, expression: "object.spec.units - object.spec.used"}
  validations:
    - {expression: "variables.free < 40", messageExpression: "'wastes ' + string(variables.free) + ' units'"}
    - {expression: "object.spec.?ports.orValue([]).all(port, port.name.lowerAscii().startsWith('eth'))"}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: racks}
spec:
  policyName: racks
  validationActions: [Deny]
  matchResources:
    objectSelector: {matchExpressions: [{key: exempt, operator: DoesNotExist}]}
