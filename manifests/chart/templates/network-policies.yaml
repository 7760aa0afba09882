{{- if (.Values.networkPolicy).enabled }}
# A policy cannot select the API server, so these limit the ports and not the callers.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "weir.metadata" (dict "root" $ "name" "weir-webhook") }}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: weir-webhook}
  # The webhook calls nobody.
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: https}, {port: metrics}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "weir.metadata" (dict "root" $ "name" "weir-controller") }}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: weir-controller}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: metrics}]
  # Each SuperStream may name a broker anywhere.
  egress: [{}]
{{- end }}
