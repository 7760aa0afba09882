{{- /* Templates, as Helm never upgrades what is in a chart's crds/ folder. An annotation keeps them at uninstall. */ -}}
{{- $kinds := list "superstreams" }}
{{- if has "consumers" .Values.controllers }}
{{- $kinds = concat $kinds (list "superstreamconsumers" "offsetresets") }}
{{- end }}
{{- range $kinds }}
{{- $crd := $.Files.Get (printf "definitions/%s.weir.dev.yaml" .) | fromYaml }}
---
{{ include "weir.metadata" (merge (dict "root" $ "namespace" "") $crd.metadata) }}
{{ omit $crd "metadata" | toYaml }}
{{- end }}
