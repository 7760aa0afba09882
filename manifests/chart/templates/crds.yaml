{{- /* Templates, as Helm never upgrades what is in a chart's crds/ folder. An annotation keeps them at uninstall. */ -}}
{{ .Files.Get "definitions/superstreams.weir.dev.yaml" }}
{{- if has "consumers" .Values.controllers }}
---
{{ .Files.Get "definitions/superstreamconsumers.weir.dev.yaml" }}
---
{{ .Files.Get "definitions/offsetresets.weir.dev.yaml" }}
{{- end }}
