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
      # A large backlog that stands still, which WeirLagIsGrowing misses.
      - {series: 'weir_partition_lag{namespace="n",consumer="c",partition="hung"}', values: 90000x30}
      - {series: 'weir_partition_stuck{namespace="n",consumer="c",partition="hung"}', values: 1x30}
      - {series: 'weir_partition_stuck{namespace="n",consumer="c",partition="restarted"}', values: 1 1 1 0 1 1 1 0 1 1 1 0 1 1 1 0 1 1 1 0 1 1 1 0 1 1 1 0 1 1 1 0}
      - {series: 'weir_partition_stuck{namespace="n",consumer="c",partition="cured"}', values: 1 0x30}
      - {series: 'weir_partition_lost{namespace="n",consumer="c",partition="dropped"}', values: 0 1x30}
      - {series: 'weir_partition_lost{namespace="n",consumer="c",partition="hung"}', values: 0x30}
      - {series: 'weir_partition_near_retention{namespace="n",consumer="c",partition="hung"}', values: 1x30}
      - {series: 'weir_partition_near_retention{namespace="n",consumer="c",partition="small"}', values: 1 1 0x30}
      - {series: 'weir_partition_readers{namespace="n",consumer="c",partition="shared"}', values: 2x30}
      - {series: 'weir_consumer_no_stored_offset{namespace="n",consumer="c"}', values: 1x30}
      - {series: 'weir_consumer_no_stored_offset{namespace="n",consumer="new"}', values: 1 1 0x30}
      - {series: 'weir_consumer_dead_letters{namespace="n",consumer="c"}', values: 3x30}
      - {series: 'weir_consumer_dead_letters{namespace="n",consumer="redriven"}', values: 3 3 0x30}
      # Its reason changes, which must not restart the wait.
      - {series: 'weir_consumer_progress_unknown{namespace="n",consumer="c",reason="StreamPortUnreachable"}', values: 1x3 stale}
      - {series: 'weir_consumer_progress_unknown{namespace="n",consumer="c",reason="Unmeasured"}', values: _x3 1x30}
      - {series: 'weir_consumer_progress_unknown{namespace="n",consumer="new",reason="NoStoredOffset"}', values: 1x30}
      - {series: 'weir_consumer_progress_unknown{namespace="n",consumer="seen",reason="Unmeasured"}', values: 1 1 stale}
      - {series: 'weir_partition_falling_behind{namespace="n",consumer="c",partition="slow"}', values: 1x30}
      - {series: 'weir_partition_falling_behind{namespace="n",consumer="seen",partition="burst"}', values: 1 1 0x30}
      # A liveness probe restarts its pod every third minute.
      - {series: 'weir_consumer_ready{namespace="n",consumer="c",reason="PodsReady"}', values: 1 1 stale 1 1 stale 1 1 stale 1 1 stale 1 1 stale 1 1 stale 1 1 stale 1 1 stale 1 1 stale 1 1 stale 1 1 stale}
      - {series: 'weir_consumer_ready{namespace="n",consumer="c",reason="PodsNotReady"}', values: _ _ 0 stale _ 0 stale _ 0 stale _ 0 stale _ 0 stale _ 0 stale _ 0 stale _ 0 stale _ 0 stale _ 0 stale _}
      - {series: 'weir_consumer_ready{namespace="n",consumer="careful",reason="CanaryHolding"}', values: 0x30}
      - {series: 'weir_consumer_ready{namespace="n",consumer="rolled",reason="PodsReady"}', values: 1x5 0x4 1x20}
      - {series: 'weir_stream_retention_applied{namespace="n",super_stream="down"}', values: 0x30}
      - {series: 'weir_stream_retention_applied{namespace="n",super_stream="up"}', values: 0 1x30}
      - {series: 'weir_stream_waiting_for_producers{namespace="n",super_stream="forgotten"}', values: 1x40}
      - {series: 'weir_stream_waiting_for_producers{namespace="n",super_stream="up"}', values: 1x25 0x15}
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
      - alertname: WeirProgressIsUnknown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: "n", consumer: c}
            exp_annotations: {summary: Weir cannot tell whether n/c handles its messages.}
      - alertname: WeirConsumerIsFallingBehind
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: "n", consumer: c}
            exp_annotations: {summary: The messages of n/c wait longer and longer.}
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
      - alertname: WeirPartitionIsStuck
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: "n", consumer: c, partition: hung}
            exp_annotations: {summary: "n/c handles no messages of hung."}
          - exp_labels: {severity: critical, namespace: "n", consumer: c, partition: restarted}
            exp_annotations: {summary: "n/c handles no messages of restarted."}
      - alertname: WeirMessagesWereLost
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: "n", consumer: c, partition: dropped}
            exp_annotations: {summary: "Messages of dropped that n/c had not handled are gone."}
      - alertname: WeirBacklogNearRetention
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: "n", consumer: c, partition: hung}
            exp_annotations: {summary: "Retention will soon drop messages of hung that n/c has not handled."}
      - alertname: WeirPartitionHasSeveralReaders
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: "n", consumer: c, partition: shared}
            exp_annotations: {summary: "Several programs read shared as n/c."}
      - alertname: WeirDeadLettersWait
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: "n", consumer: c}
            exp_annotations: {summary: "n/c has set messages aside, which wait for a redrive."}
      - alertname: WeirNoOffsetIsStored
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: "n", consumer: c}
            exp_annotations: {summary: "n/c stores no offset, so a restart may skip or repeat messages."}
      - alertname: WeirConsumerIsNotReady
        eval_time: 28m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: "n", consumer: c}
            exp_annotations: {summary: "n/c is not Ready, or keeps failing."}
      - alertname: WeirRetentionIsNotApplied
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: "n", super_stream: down}
            exp_annotations: {summary: "The retention of SuperStream n/down is not in force."}
      - alertname: WeirGrowthWaitsForProducers
        eval_time: 32m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: "n", super_stream: forgotten}
            exp_annotations: {summary: The new partitions of SuperStream n/forgotten wait for the producers to restart.}
