# The API server trusts this long-lived CA. If it trusted the leaf itself, every renewal would break admission
# until both sides had the new one.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: weir-self-signed
  namespace: weir-system
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: weir-ca
  namespace: weir-system
spec:
  isCA: true
  commonName: weir-ca
  secretName: weir-ca
  duration: 87600h
  # With the same key, a renewed CA still vouches for the leaf in use.
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: weir-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: weir-ca
  namespace: weir-system
spec:
  ca: {secretName: weir-ca}
