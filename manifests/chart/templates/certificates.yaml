{{- if .Values.certManager.enabled }}
{{- if not .Values.certManager.issuerRef }}
# The API server trusts this long-lived CA. If it trusted the leaf itself, every renewal would break admission
# until both sides had the new one.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: weir-self-signed
  namespace: {{ .Release.Namespace }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: weir-ca
  namespace: {{ .Release.Namespace }}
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
  namespace: {{ .Release.Namespace }}
spec:
  ca: {secretName: weir-ca}
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: weir-webhook
  namespace: {{ .Release.Namespace }}
spec:
  secretName: weir-webhook-tls
  dnsNames:
    - weir-webhook.{{ .Release.Namespace }}.svc
  duration: 2160h
  usages: [digital signature, server auth]
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef: {{ .Values.certManager.issuerRef | default (dict "kind" "Issuer" "name" "weir-ca") | toJson }}
{{- end }}
