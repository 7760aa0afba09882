apiVersion: v1
kind: ServiceAccount
{{ include "weir.metadata" (dict "root" $ "name" "weir-controller" "annotations" (.Values.controller.serviceAccount).annotations) }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "weir.metadata" (dict "root" $ "name" "weir-controller" "labels" (dict "app.kubernetes.io/name" "weir-controller")) }}
spec:
  replicas: {{ .Values.controller.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: weir-controller}
  template:
    {{- include "weir.podMetadata" (dict "root" $ "name" "weir-controller") | nindent 4 }}
    spec:
      serviceAccountName: weir-controller
      {{- include "weir.pod" . | nindent 6 }}
      enableServiceLinks: false
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: weir-controller}
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: weir-controller}
      containers:
        - name: controller
          {{- include "weir.container" . | nindent 10 }}
          command: [weir-controller]
          env:
            - name: WEIR_LEASE_NAMESPACE
              # Left to its default, apiVersion makes a server-side apply conflict with an earlier client-side one.
              valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}}
            # Sidecars get the image of this pod's container `controller`.
            - name: WEIR_POD_NAME
              valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}
            {{- if not (has "consumers" .Values.controllers) }}
            - {name: WEIR_CONTROLLERS, value: streams}
            {{- end }}
            {{- with .Values.watchNamespaces }}
            - {name: WEIR_WATCH_NAMESPACES, value: {{ join "," . | quote }}}
            {{- end }}
            {{- range .Values.controller.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          {{- with .Values.controller.extraVolumeMounts }}
          volumeMounts: {{ toJson . }}
          {{- end }}
          {{- with .Values.controller.args }}
          args: {{ toJson . }}
          {{- end }}
          ports:
            - {name: metrics, containerPort: 8081}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{- toYaml .Values.controller.resources | nindent 12 }}
      {{- with .Values.controller.extraVolumes }}
      volumes: {{ toJson . }}
      {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "weir.metadata" (dict "root" $ "name" "weir-controller") }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: weir-controller}
