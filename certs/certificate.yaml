apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: weir-webhook
  namespace: weir-system
spec:
  secretName: weir-webhook-tls
  # Some issuers demand one.
  commonName: weir-webhook.weir-system.svc
  dnsNames:
    - weir-webhook.weir-system.svc
  duration: 2160h
  usages: [digital signature, server auth]
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef: {kind: Issuer, name: weir-ca}
