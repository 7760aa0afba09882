{{- if .Values.certManager.enabled }}
{{- if not .Values.certManager.issuerRef }}
# The API server trusts this long-lived CA. If it trusted the leaf itself, every renewal would break admission
# until both sides had the new one.
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "weir.metadata" (dict "root" $ "name" "weir-self-signed") }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "weir.metadata" (dict "root" $ "name" "weir-ca") }}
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
{{ include "weir.metadata" (dict "root" $ "name" "weir-ca") }}
spec:
  ca: {secretName: weir-ca}
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "weir.metadata" (dict "root" $ "name" "weir-webhook") }}
spec:
  secretName: weir-webhook-tls
  {{- $name := printf "weir-webhook.%s.svc" .Release.Namespace }}
  {{- /* A common name holds 64 characters. */}}
  commonName: {{ if le (len $name) 64 }}{{ $name }}{{ else }}weir-webhook{{ end }}
  dnsNames:
    - {{ $name }}
  duration: 2160h
  usages: [digital signature, server auth]
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef: {{ .Values.certManager.issuerRef | default (dict "kind" "Issuer" "name" "weir-ca") | toJson }}
{{- end }}
