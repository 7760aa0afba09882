{{/*
After `helm upgrade --reuse-values`, a value that the older chart lacked is absent. So defaults that matter stand in the
templates, and not in values.yaml.
*/}}

{{/* An object's metadata. Takes root and name; labels and annotations of its own; and namespace, where that is not the release's. */}}
{{- define "weir.metadata" -}}
metadata:
  name: {{ .name }}
  {{- with ternary .namespace .root.Release.Namespace (hasKey . "namespace") }}
  namespace: {{ quote . }}
  {{- end }}
  {{- with merge dict (.labels | default dict) (.root.Values.commonLabels | default dict) }}
  labels: {{ toJson . }}
  {{- end }}
  {{- with merge dict (.annotations | default dict) (.root.Values.commonAnnotations | default dict) }}
  annotations: {{ toJson . }}
  {{- end }}
{{- end }}

{{/* A pod's metadata. Takes root, name and annotations. No value can change the labels that select it. */}}
{{- define "weir.podMetadata" -}}
{{- $values := .root.Values -}}
{{- $own := dict "app.kubernetes.io/name" .name "app.kubernetes.io/part-of" "weir" -}}
metadata:
  labels: {{ merge $own ($values.podLabels | default dict) ($values.commonLabels | default dict) | toJson }}
  {{- with merge dict ($values.podAnnotations | default dict) (.annotations | default dict) ($values.commonAnnotations | default dict) }}
  annotations: {{ toJson . }}
  {{- end }}
{{- end }}

{{/* The pod settings that both Deployments take from the values. */}}
{{- define "weir.pod" -}}
{{- $restricted := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") -}}
securityContext: {{ mergeOverwrite $restricted (.Values.podSecurityContext | default dict) | toJson }}
{{- range $key := list "priorityClassName" "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
{{- with index $.Values $key }}
{{ $key }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}

{{/* The same for their containers. */}}
{{- define "weir.container" -}}
{{- $restricted := dict "allowPrivilegeEscalation" false "readOnlyRootFilesystem" true "capabilities" (dict "drop" (list "ALL")) -}}
securityContext: {{ mergeOverwrite $restricted (.Values.securityContext | default dict) | toJson }}
{{- $tag := .Values.image.tag | default (index .Chart.Annotations "weir.dev/image-tag") }}
image: "{{ .Values.image.repository }}{{ with .Values.image.digest }}@{{ . }}{{ else }}:{{ $tag }}{{ end }}"
{{- with .Values.image.pullPolicy }}
imagePullPolicy: {{ . }}
{{- end }}
{{- end }}

{{/* Binds a ClusterRole to the controller in some namespaces, or in all. Takes: root, role, namespaces, whether it serves consumers. */}}
{{- define "weir.bindings" -}}
{{- $root := index . 0 }}{{ $role := index . 1 }}{{ $servesConsumers := index . 3 }}
{{- range index . 2 | default (list "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if . }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
{{- $labels := ternary (dict "weir.dev/serves" "consumers") dict $servesConsumers }}
{{ include "weir.metadata" (dict "root" $root "name" $role "namespace" . "labels" $labels) }}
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
