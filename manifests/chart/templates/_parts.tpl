{{/* The pod settings that both Deployments take from the values, where those are set. */}}
{{- define "weir.placement" -}}
{{- range $key := list "priorityClassName" "imagePullSecrets" "nodeSelector" "tolerations" }}
{{- with index $.Values $key }}
{{ $key }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}

{{/* Binds a ClusterRole to the controller in some namespaces, or in all. Takes: root, role, namespaces, whether it serves consumers. */}}
{{- define "weir.bindings" -}}
{{- $root := index . 0 }}{{ $role := index . 1 }}{{ $servesConsumers := index . 3 }}
{{- range index . 2 | default (list "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if . }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  name: {{ $role }}
  {{- with . }}
  namespace: {{ quote . }}
  {{- end }}
  {{- if $servesConsumers }}
  labels: {weir.dev/serves: consumers}
  {{- end }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $role }}
subjects:
  - kind: ServiceAccount
    name: weir-controller
    namespace: {{ $root.Release.Namespace }}
{{- end }}
{{- end }}
