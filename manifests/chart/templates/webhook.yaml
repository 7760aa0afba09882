{{- $port := .Values.webhook.port | default 9443 | int }}
{{- $metricsPort := .Values.webhook.metricsPort | default 8080 | int }}
{{- if eq $port $metricsPort }}
{{- fail "webhook.port and webhook.metricsPort must differ" }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
{{ include "weir.metadata" (dict "root" $ "name" "weir-webhook" "annotations" (.Values.webhook.serviceAccount).annotations) }}
automountServiceAccountToken: false
---
apiVersion: apps/v1
kind: Deployment
{{ include "weir.metadata" (dict "root" $ "name" "weir-webhook" "labels" (dict "app.kubernetes.io/name" "weir-webhook")) }}
spec:
  replicas: {{ .Values.webhook.replicas }}
  strategy:
    {{- if .Values.webhook.hostNetwork }}
    # A new pod may need the ports of the one that it replaces.
    rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
    {{- else }}
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
    {{- end }}
  selector:
    matchLabels: {app.kubernetes.io/name: weir-webhook}
  template:
    {{- /* The API server is not in the mesh, and brings its own TLS. */}}
    {{- $annotations := dict "config.linkerd.io/skip-inbound-ports" (toString $port) "traffic.sidecar.istio.io/excludeInboundPorts" (toString $port) }}
    {{- include "weir.podMetadata" (dict "root" $ "name" "weir-webhook" "annotations" $annotations) | nindent 4 }}
    spec:
      serviceAccountName: weir-webhook
      automountServiceAccountToken: false
      {{- include "weir.pod" . | nindent 6 }}
      {{- if .Values.webhook.hostNetwork }}
      hostNetwork: true
      {{- end }}
      enableServiceLinks: false
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: weir-webhook}
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: weir-webhook}
      containers:
        - name: webhook
          {{- include "weir.container" . | nindent 10 }}
          command: [weir-webhook]
          args:
            - --tls-cert-file=/tls/tls.crt
            - --tls-key-file=/tls/tls.key
            {{- if ne $port 9443 }}
            - "--listen=[::]:{{ $port }}"
            {{- end }}
            {{- if ne $metricsPort 8080 }}
            - "--metrics-listen=[::]:{{ $metricsPort }}"
            {{- end }}
            {{- range .Values.webhook.args }}
            - {{ quote . }}
            {{- end }}
          {{- with .Values.webhook.extraEnv }}
          env: {{ toJson . }}
          {{- end }}
          ports:
            - {name: https, containerPort: {{ $port }}}
            - {name: metrics, containerPort: {{ $metricsPort }}}
          volumeMounts:
            - {name: tls, mountPath: /tls, readOnly: true}
            {{- range .Values.webhook.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{- toYaml .Values.webhook.resources | nindent 12 }}
      volumes:
        - name: tls
          secret: {secretName: weir-webhook-tls}
        {{- range .Values.webhook.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "weir.metadata" (dict "root" $ "name" "weir-webhook") }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: weir-webhook}
---
apiVersion: v1
kind: Service
{{ include "weir.metadata" (dict "root" $ "name" "weir-webhook") }}
spec:
  selector: {app.kubernetes.io/name: weir-webhook}
  ports:
    - {name: https, port: 443, targetPort: https}
