apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: weir
spec:
  # Without the operator, what stands under spec is a rule file as it is.
  groups:
    - name: weir
      rules:
        # Each max leaves out the controller's pod, so that a new leader does not restart an alert's wait.
        - alert: WeirPartitionHasNoReader
          expr: max by (namespace, consumer, partition) (weir_partition_readers) == 0
          for: 5m
          labels: {severity: critical}
          annotations:
            runbook: docs/runbooks.md#weirpartitionhasnoreader
            summary: Nobody reads {{ $labels.partition }} for {{ $labels.namespace }}/{{ $labels.consumer }}.
        # The window bridges a new leader, and a pod that is restarted again and again.
        - alert: WeirPartitionIsStuck
          expr: max by (namespace, consumer, partition) (max_over_time(weir_partition_stuck[2m])) == 1
          for: 3m
          labels: {severity: critical}
          annotations:
            runbook: docs/runbooks.md#weirpartitionisstuck
            summary: "{{ $labels.namespace }}/{{ $labels.consumer }} handles no messages of {{ $labels.partition }}."
        - alert: WeirMessagesWereLost
          expr: max by (namespace, consumer, partition) (weir_partition_lost) == 1
          labels: {severity: critical}
          annotations:
            runbook: docs/runbooks.md#weirmessageswerelost
            summary: "Messages of {{ $labels.partition }} that {{ $labels.namespace }}/{{ $labels.consumer }} had not handled are gone."
        - alert: WeirBacklogNearRetention
          expr: max by (namespace, consumer, partition) (weir_partition_near_retention) == 1
          for: 5m
          labels: {severity: critical}
          annotations:
            runbook: docs/runbooks.md#weirbacklognearretention
            summary: "Retention will soon drop messages of {{ $labels.partition }} that {{ $labels.namespace }}/{{ $labels.consumer }} has not handled."
        # While this fires, the three alerts above may not. A consumer that has yet to store has an alert of its own.
        - alert: WeirProgressIsUnknown
          expr: max by (namespace, consumer) (weir_consumer_progress_unknown{reason!="NoStoredOffset"}) == 1
          for: 5m
          labels: {severity: warning}
          annotations:
            runbook: docs/runbooks.md#weirprogressisunknown
            summary: Weir cannot tell whether {{ $labels.namespace }}/{{ $labels.consumer }} handles its messages.
        - alert: WeirDeadLettersWait
          expr: max by (namespace, consumer) (weir_consumer_dead_letters) > 0
          for: 5m
          labels: {severity: warning}
          annotations:
            runbook: docs/runbooks.md#weirdeadletterswait
            summary: "{{ $labels.namespace }}/{{ $labels.consumer }} has set messages aside, which wait for a redrive."
        - alert: WeirConsumerIsFallingBehind
          expr: max by (namespace, consumer) (weir_partition_falling_behind) == 1
          for: 5m
          labels: {severity: warning}
          annotations:
            runbook: docs/runbooks.md#weirconsumerisfallingbehind
            summary: "The messages of {{ $labels.namespace }}/{{ $labels.consumer }} wait longer and longer."
        - alert: WeirPartitionHasSeveralReaders
          expr: max by (namespace, consumer, partition) (weir_partition_readers) > 1
          for: 5m
          labels: {severity: warning}
          annotations:
            runbook: docs/runbooks.md#weirpartitionhasseveralreaders
            summary: "Several programs read {{ $labels.partition }} as {{ $labels.namespace }}/{{ $labels.consumer }}."
        - alert: WeirNoOffsetIsStored
          expr: max by (namespace, consumer) (weir_consumer_no_stored_offset) == 1
          for: 15m
          labels: {severity: warning}
          annotations:
            runbook: docs/runbooks.md#weirnooffsetisstored
            summary: "{{ $labels.namespace }}/{{ $labels.consumer }} stores no offset, so a restart may skip or repeat messages."
        # A pod that a liveness probe restarts for ever is Ready now and then, so this goes by the share of the time.
        - alert: WeirConsumerIsNotReady
          # A release that waits on purpose is not Ready, and is no trouble.
          expr: >-
            avg_over_time((max by (namespace, consumer) (weir_consumer_ready{reason!~"CanaryHolding|Paused"}))[10m:1m]) < 0.8
          for: 15m
          labels: {severity: warning}
          annotations:
            runbook: docs/runbooks.md#weirconsumerisnotready
            summary: "{{ $labels.namespace }}/{{ $labels.consumer }} is not Ready, or keeps failing."
        - alert: WeirRetentionIsNotApplied
          expr: max by (namespace, super_stream) (weir_stream_retention_applied) == 0
          for: 15m
          labels: {severity: warning}
          annotations:
            runbook: docs/runbooks.md#weirretentionisnotapplied
            summary: "The retention of SuperStream {{ $labels.namespace }}/{{ $labels.super_stream }} is not in force."
        - alert: WeirLagIsGrowing
          expr: |
            max by (namespace, consumer, partition) (weir_partition_lag) > 1000
            and max by (namespace, consumer, partition) (deriv(weir_partition_lag[10m])) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            runbook: docs/runbooks.md#weirlagisgrowing
            summary: "{{ $labels.namespace }}/{{ $labels.consumer }} keeps falling behind on {{ $labels.partition }}."
        - alert: WeirConsumerIsStalled
          expr: max by (namespace, consumer, reason) (weir_consumer_stalled) == 1
          for: 5m
          labels: {severity: warning}
          annotations:
            runbook: docs/runbooks.md#weirconsumerisstalled
            summary: "{{ $labels.namespace }}/{{ $labels.consumer }} is stalled: {{ $labels.reason }}."
        - alert: WeirReadersAreUnknown
          expr: max by (namespace, consumer) (weir_consumer_stats_unavailable) == 1
          for: 15m
          labels: {severity: warning}
          annotations:
            runbook: docs/runbooks.md#weirreadersareunknown
            summary: The broker cannot tell whether {{ $labels.namespace }}/{{ $labels.consumer }} reads.
        - alert: WeirStreamIsNotReady
          expr: max by (namespace, super_stream) (weir_stream_ready) == 0
          for: 5m
          labels: {severity: critical}
          annotations:
            runbook: docs/runbooks.md#weirstreamisnotready
            summary: SuperStream {{ $labels.namespace }}/{{ $labels.super_stream }} is not Ready.
        # If the producers have restarted and nobody has said so, messages pile up in partitions that have no pod.
        - alert: WeirGrowthWaitsForProducers
          expr: max by (namespace, super_stream) (weir_stream_waiting_for_producers) == 1
          for: 30m
          labels: {severity: warning}
          annotations:
            runbook: docs/runbooks.md#weirgrowthwaitsforproducers
            summary: The new partitions of SuperStream {{ $labels.namespace }}/{{ $labels.super_stream }} wait for the producers to restart.
        - alert: WeirCertificateExpiresSoon
          expr: min(weir_webhook_certificate_expiry_timestamp_seconds) - time() < 14 * 86400
          for: 15m
          labels: {severity: warning}
          annotations:
            runbook: docs/runbooks.md#weircertificateexpiressoon
            summary: The webhook's certificate expires within 14 days, and admission then fails.
        - alert: WeirWatchIsDown
          expr: max(weir_controller_watches_down) > 0
          for: 5m
          labels: {severity: critical}
          annotations:
            runbook: docs/runbooks.md#weirwatchisdown
            summary: The controller cannot watch some resource, so it sees changes late or never.
        - alert: WeirHasNoLeader
          expr: absent(weir_controller_leader == 1)
          for: 5m
          labels: {severity: critical}
          annotations:
            runbook: docs/runbooks.md#weirhasnoleader
            summary: No controller leads, so no pod is replaced and no other alert of Weir's can fire.
