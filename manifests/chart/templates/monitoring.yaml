{{- if (.Values.podMonitor).enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
{{ include "weir.metadata" (dict "root" $ "name" "weir" "labels" .Values.podMonitor.labels) }}
spec: {{ (.Files.Get "monitoring/scrape.yaml" | fromYaml).spec | toJson }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
{{ include "weir.metadata" (dict "root" $ "name" "weir-sidecars" "labels" .Values.podMonitor.labels) }}
spec: {{ (.Files.Get "monitoring/sidecars.yaml" | fromYaml).spec | toJson }}
{{- end }}
{{- if (.Values.prometheusRule).enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "weir.metadata" (dict "root" $ "name" "weir" "labels" .Values.prometheusRule.labels) }}
spec: {{- (.Files.Get "monitoring/alerts.yaml" | fromYaml).spec | toYaml | nindent 2 }}
{{- end }}
{{- if (.Values.dashboard).enabled }}
---
apiVersion: v1
kind: ConfigMap
{{ include "weir.metadata" (dict "root" $ "name" "weir-dashboard" "labels" .Values.dashboard.labels) }}
data:
  dashboard.json: {{ .Files.Get "monitoring/dashboard.json" | toJson }}
{{- end }}
