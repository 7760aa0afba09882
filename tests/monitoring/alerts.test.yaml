# Input for `promtool test rules`. Each alert has a series that must fire it, and one that must not.
rule_files: [rules.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'weir_partition_readers{namespace="n",consumer="c",partition="dead",pod="old"}', values: 0x3 stale}
      - {series: 'weir_partition_readers{namespace="n",consumer="c",partition="dead",pod="new"}', values: _x3 0x30}
      - {series: 'weir_partition_readers{namespace="n",consumer="c",partition="rolled"}', values: 1 1 1 1 0 0 0 1x30}
      - {series: 'weir_partition_lag{namespace="n",consumer="c",partition="slow"}', values: 2000+100x30}
      - {series: 'weir_partition_lag{namespace="n",consumer="c",partition="draining"}', values: 90000-100x30}
      - {series: 'weir_partition_lag{namespace="n",consumer="c",partition="small"}', values: 0+1x30}
      - {series: 'weir_consumer_stalled{namespace="n",consumer="c",reason="PodSpecRejected"}', values: 1x30}
      - {series: 'weir_consumer_stalled{namespace="n",consumer="fixed",reason="NameConflict"}', values: 1x3 stale}
      - {series: 'weir_consumer_stats_unavailable{namespace="n",consumer="c"}', values: 1x30}
      - {series: 'weir_consumer_stats_unavailable{namespace="n",consumer="seen"}', values: 0x30}
      - {series: 'weir_stream_ready{namespace="n",super_stream="down"}', values: 0x30}
      - {series: 'weir_stream_ready{namespace="n",super_stream="up"}', values: 1x30}
      # Fourteen days and ten minutes after the test's start.
      - {series: weir_webhook_certificate_expiry_timestamp_seconds, values: 1210200x30}
      - {series: weir_controller_watches_down, values: 0 1 1 0x7 1x20}
      - {series: weir_controller_leader, values: 1x10 0x20}
    alert_rule_test:
      - alertname: WeirPartitionHasNoReader
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: "n", consumer: c, partition: dead}
            exp_annotations: {summary: Nobody reads dead for n/c.}
      - alertname: WeirLagIsGrowing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: "n", consumer: c, partition: slow}
            exp_annotations: {summary: n/c keeps falling behind on slow.}
      - alertname: WeirConsumerIsStalled
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: "n", consumer: c, reason: PodSpecRejected}
            exp_annotations: {summary: "n/c is stalled: PodSpecRejected."}
      - alertname: WeirReadersAreUnknown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: "n", consumer: c}
            exp_annotations: {summary: The broker cannot tell whether n/c reads.}
      - alertname: WeirStreamIsNotReady
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: "n", super_stream: down}
            exp_annotations: {summary: SuperStream n/down is not Ready.}
      - {alertname: WeirCertificateExpiresSoon, eval_time: 20m, exp_alerts: []}
      - alertname: WeirCertificateExpiresSoon
        eval_time: 28m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The webhook's certificate expires within 14 days, and admission then fails."}
      - {alertname: WeirHasNoLeader, eval_time: 10m, exp_alerts: []}
      - alertname: WeirHasNoLeader
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No controller leads, so no pod is replaced and no other alert of Weir's can fire."}
      - {alertname: WeirWatchIsDown, eval_time: 8m, exp_alerts: []}
      - alertname: WeirWatchIsDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "The controller cannot watch some resource, so it sees changes late or never."}
