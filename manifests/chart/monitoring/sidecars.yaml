# The sidecars of `delivery`, in every namespace. Only they have a port of this name.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: weir-sidecars
spec:
  namespaceSelector: {any: true}
  selector:
    matchExpressions: [{key: weir.dev/consumer, operator: Exists}]
  podMetricsEndpoints:
    - port: weir-metrics
      relabelings:
        - {sourceLabels: [__meta_kubernetes_pod_label_weir_dev_consumer], targetLabel: consumer}
