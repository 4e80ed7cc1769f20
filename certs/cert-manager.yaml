# A long-lived CA signs the serving certificate, so that renewing it leaves caBundle unchanged.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: nodegate-self-signed
  namespace: nodegate-system
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: nodegate-ca
  namespace: nodegate-system
spec:
  isCA: true
  commonName: nodegate CA
  secretName: nodegate-ca
  duration: 87600h
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {name: nodegate-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: nodegate-ca
  namespace: nodegate-system
spec:
  ca: {secretName: nodegate-ca}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: nodegate-serving
  namespace: nodegate-system
spec:
  secretName: nodegate-serving
  dnsNames: [nodegate.nodegate-system.svc]
  usages: [digital signature, server auth]
  privateKey: {algorithm: ECDSA, size: 256}
  issuerRef: {name: nodegate-ca}
