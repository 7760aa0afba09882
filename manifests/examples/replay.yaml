# Reports what a replay of consumer.yaml's messages since a time would store. To carry it out, create it under another
# name, without dryRun, and with an expiresAt within the next 24 hours.
apiVersion: weir.dev/v1alpha1
kind: OffsetReset
metadata: {name: replay}
spec:
  consumerReference: {name: invoicing}
  to: {timestamp: "2026-01-05T03:00:00Z"}
  dryRun: true
