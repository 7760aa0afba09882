# Written by `cargo lab record`. Never edit it: every later version must take this over.
namespace: upgrade-v2
broker:
  bindings:
  - arguments:
      x-stream-partition-order: 0
    destination: grown-0
    destination_type: queue
    routing_key: "0"
    source: grown
  - arguments:
      x-stream-partition-order: 0
    destination: legacy-0
    destination_type: queue
    routing_key: "0"
    source: legacy
  - arguments:
      x-stream-partition-order: 0
    destination: orders-eu
    destination_type: queue
    routing_key: eu
    source: orders
  - arguments:
      x-stream-partition-order: 0
    destination: reserved-eu
    destination_type: queue
    routing_key: eu
    source: reserved
  - arguments:
      x-stream-partition-order: 1
    destination: grown-1
    destination_type: queue
    routing_key: "1"
    source: grown
  - arguments:
      x-stream-partition-order: 1
    destination: legacy-1
    destination_type: queue
    routing_key: "1"
    source: legacy
  - arguments:
      x-stream-partition-order: 1
    destination: orders-us
    destination_type: queue
    routing_key: us
    source: orders
  - arguments:
      x-stream-partition-order: 1
    destination: reserved-us
    destination_type: queue
    routing_key: us
    source: reserved
  - arguments:
      x-stream-partition-order: 2
    destination: grown-2
    destination_type: queue
    routing_key: "2"
    source: grown
  - arguments:
      x-stream-partition-order: 2
    destination: orders-a.pac
    destination_type: queue
    routing_key: a.pac
    source: orders
  - arguments:
      x-stream-partition-order: 2
    destination: reserved-apac
    destination_type: queue
    routing_key: apac
    source: reserved
  - arguments:
      x-stream-partition-order: 3
    destination: grown-3
    destination_type: queue
    routing_key: "3"
    source: grown
  - arguments:
      x-stream-partition-order: 4
    destination: grown-4
    destination_type: queue
    routing_key: "4"
    source: grown
  - arguments:
      x-stream-partition-order: 5
    destination: grown-5
    destination_type: queue
    routing_key: "5"
    source: grown
  - arguments:
      x-stream-partition-order: 6
    destination: grown-6
    destination_type: queue
    routing_key: "6"
    source: grown
  - arguments:
      x-stream-partition-order: 7
    destination: grown-7
    destination_type: queue
    routing_key: "7"
    source: grown
  exchanges:
  - arguments:
      x-super-stream: true
      x-weir-owner: upgrade-v2/grown
    auto_delete: false
    durable: true
    internal: false
    name: grown
    type: direct
  - arguments:
      x-super-stream: true
      x-weir-owner: upgrade-v2/orders
    auto_delete: false
    durable: true
    internal: false
    name: orders
    type: direct
  - arguments:
      x-super-stream: true
      x-weir-owner: upgrade-v2/reserved
    auto_delete: false
    durable: true
    internal: false
    name: reserved
    type: direct
  - arguments:
      x-super-stream: true
    auto_delete: false
    durable: true
    internal: false
    name: legacy
    type: direct
  - arguments:
      x-weir-owner: upgrade-v2/legacy
    auto_delete: false
    durable: true
    internal: false
    name: legacy-weir-claim-0
    type: direct
  policies:
  - apply-to: streams
    definition:
      max-age: 7D
    name: weir-orders-d6b3fdc907bbef76-0
    pattern: ^orders-(?:eu|us|a\.pac)$
    priority: -1000000
  - apply-to: streams
    definition:
      max-length-bytes: 1073741824
    name: weir-legacy-b56c108cc35c32cd-0
    pattern: ^legacy-(?:0|1)$
    priority: -1000000
  queues:
  - arguments:
      x-queue-leader-locator: balanced
      x-queue-type: stream
      x-weir-grown-at: 1798726067540
      x-weir-grown-from: 1
      x-weir-owner: upgrade-v2/grown
    auto_delete: false
    durable: true
    name: grown-1
  - arguments:
      x-queue-leader-locator: balanced
      x-queue-type: stream
      x-weir-grown-at: 1798726068214
      x-weir-grown-from: 2
      x-weir-owner: upgrade-v2/grown
    auto_delete: false
    durable: true
    name: grown-2
  - arguments:
      x-queue-leader-locator: balanced
      x-queue-type: stream
      x-weir-grown-at: 1798726068214
      x-weir-grown-from: 2
      x-weir-owner: upgrade-v2/grown
    auto_delete: false
    durable: true
    name: grown-3
  - arguments:
      x-queue-leader-locator: balanced
      x-queue-type: stream
      x-weir-grown-at: 1798726068689
      x-weir-grown-from: 4
      x-weir-owner: upgrade-v2/grown
    auto_delete: false
    durable: true
    name: grown-4
  - arguments:
      x-queue-leader-locator: balanced
      x-queue-type: stream
      x-weir-grown-at: 1798726068689
      x-weir-grown-from: 4
      x-weir-owner: upgrade-v2/grown
    auto_delete: false
    durable: true
    name: grown-5
  - arguments:
      x-queue-leader-locator: balanced
      x-queue-type: stream
      x-weir-grown-at: 1798726068689
      x-weir-grown-from: 4
      x-weir-owner: upgrade-v2/grown
    auto_delete: false
    durable: true
    name: grown-6
  - arguments:
      x-queue-leader-locator: balanced
      x-queue-type: stream
      x-weir-grown-at: 1798726068689
      x-weir-grown-from: 4
      x-weir-owner: upgrade-v2/grown
    auto_delete: false
    durable: true
    name: grown-7
  - arguments:
      x-queue-leader-locator: balanced
      x-queue-type: stream
      x-weir-owner: upgrade-v2/grown
    auto_delete: false
    durable: true
    name: grown-0
  - arguments:
      x-queue-leader-locator: balanced
      x-queue-type: stream
      x-weir-owner: upgrade-v2/orders
      x-weir-recreation: 1
    auto_delete: false
    durable: true
    name: orders-us
  - arguments:
      x-queue-leader-locator: balanced
      x-queue-type: stream
      x-weir-owner: upgrade-v2/orders
    auto_delete: false
    durable: true
    name: orders-a.pac
  - arguments:
      x-queue-leader-locator: balanced
      x-queue-type: stream
      x-weir-owner: upgrade-v2/orders
    auto_delete: false
    durable: true
    name: orders-eu
  - arguments:
      x-queue-leader-locator: balanced
      x-queue-type: stream
      x-weir-owner: upgrade-v2/reserved
    auto_delete: false
    durable: true
    name: reserved-apac
  - arguments:
      x-queue-leader-locator: balanced
      x-queue-type: stream
      x-weir-owner: upgrade-v2/reserved
    auto_delete: false
    durable: true
    name: reserved-eu
  - arguments:
      x-queue-leader-locator: balanced
      x-queue-type: stream
      x-weir-owner: upgrade-v2/reserved
    auto_delete: false
    durable: true
    name: reserved-us
  - arguments:
      x-queue-type: stream
    auto_delete: false
    durable: true
    name: legacy-0
  - arguments:
      x-queue-type: stream
    auto_delete: false
    durable: true
    name: legacy-1
logs:
  grown-0:
    messages:
    - 0
    - 1
    - 2
    - 3
    - 4
    - 5
    - 6
    - 7
    - 8
    - 9
    stored:
      ordered: 4
  reserved-apac:
    messages: []
    stored:
      started: 1
      weir.dev/reserved: 2
  reserved-eu:
    messages:
    - 2
    - 3
    - 4
    - 5
    - 6
    - 7
    - 8
    - 9
    - 10
    - 11
    stored:
      resetting: 11
      started: 1
      weir.dev/reserved: 2
  reserved-us:
    messages:
    - 2
    - 3
    - 4
    - 5
    - 6
    - 7
    - 8
    - 9
    - 10
    - 11
    stored:
      resetting: 5
      started: 1
      weir.dev/reserved: 2
objects:
- apiVersion: v1
  data:
    password: Zmlyc3Q=
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-31T14:07:45Z"
    name: login
    namespace: upgrade-v2
    uid: 69bb1cfc-ea2b-4806-a06e-8c15393adbcb
  type: Opaque
- apiVersion: v1
  binaryData:
    logo: AP8=
  data:
    eu: "1"
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-31T14:07:45Z"
    name: fees
    namespace: upgrade-v2
    uid: acb9c3e4-209c-4df4-a63b-26491f963cbb
- apiVersion: weir.dev/v1alpha1
  kind: SuperStream
  metadata:
    annotations:
      weir.dev/producers-restarted: "4"
    creationTimestamp: "2026-12-31T14:07:47Z"
    generation: 4
    name: grown
    namespace: upgrade-v2
    uid: add67959-3090-4872-b7d2-b7718904a2a3
  spec:
    deletionPolicy: retain
    growth: Ordered
    name: grown
    partitions: 8
    rabbitmqClusterReference:
      connectionSecret:
        name: broker
    vhost: upgrade-v2
  status:
    barriers:
    - from: 1
      grownAt: "2026-12-31T14:07:47.562458Z"
      lastOffsets:
      - 4
      to: 2
    - from: 2
      grownAt: "2026-12-31T14:07:48.241223Z"
      lastOffsets:
      - 9
      - -1
      to: 4
    - from: 4
      grownAt: "2026-12-31T14:07:48.721665Z"
      to: 8
    conditions:
    - lastTransitionTime: "2026-12-31T14:07:47Z"
      message: the broker holds the super stream, with 8 partitions
      observedGeneration: 4
      reason: Confirmed
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-31T14:07:48Z"
      message: >-
        stop every producer, then start them again, and run `kubectl weir finish-growth
        grown`, which sets weir.dev/producers-restarted to 8. A rolling restart breaks
        the order
      observedGeneration: 4
      reason: WaitingForProducers
      status: "True"
      type: Reconciling
    confirmedThrough: Secret upgrade-v2/broker
    name: grown
    observedGeneration: 4
    ownership: Made
    partitionCount: 8
    partitions:
    - grown-0
    - grown-1
    - grown-2
    - grown-3
    - grown-4
    - grown-5
    - grown-6
    - grown-7
    routingKeys:
    - "0"
    - "1"
    - "2"
    - "3"
    - "4"
    - "5"
    - "6"
    - "7"
    vhost: upgrade-v2
- apiVersion: weir.dev/v1alpha1
  kind: SuperStream
  metadata:
    creationTimestamp: "2026-12-31T14:07:38Z"
    generation: 1
    name: legacy
    namespace: upgrade-v2
    uid: 22e8893f-01b1-49b7-a1fb-a9f860f818bf
  spec:
    adopt: true
    deletionPolicy: retain
    name: legacy
    partitions: 2
    rabbitmqClusterReference:
      connectionSecret:
        name: broker
    retention:
      maxLengthBytes: 1Gi
    vhost: upgrade-v2
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T14:07:38Z"
      message: the broker holds the super stream, with 2 partitions
      observedGeneration: 1
      reason: Confirmed
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-31T14:07:38Z"
      message: Weir's policy is in force on every partition
      observedGeneration: 1
      reason: PolicyInForce
      status: "True"
      type: RetentionApplied
    confirmedThrough: Secret upgrade-v2/broker
    name: legacy
    observedGeneration: 1
    ownership: Claimed
    partitionCount: 2
    partitions:
    - legacy-0
    - legacy-1
    routingKeys:
    - "0"
    - "1"
    vhost: upgrade-v2
- apiVersion: weir.dev/v1alpha1
  kind: SuperStream
  metadata:
    creationTimestamp: "2026-12-31T14:07:33Z"
    finalizers:
    - weir.dev/delete-super-stream
    generation: 1
    name: orders
    namespace: upgrade-v2
    uid: 77b2968a-b8d7-4367-87a6-770b2822dada
  spec:
    deletionPolicy: delete
    name: orders
    rabbitmqClusterReference:
      connectionSecret:
        name: broker
    retention:
      maxAge: 7d
    routingKeys:
    - eu
    - us
    - a.pac
    vhost: upgrade-v2
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T14:07:38Z"
      message: the broker holds the super stream, with 3 partitions
      observedGeneration: 1
      reason: Confirmed
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-31T14:07:33Z"
      message: Weir's policy is in force on every partition
      observedGeneration: 1
      reason: PolicyInForce
      status: "True"
      type: RetentionApplied
    confirmedThrough: Secret upgrade-v2/broker
    name: orders
    observedGeneration: 1
    ownership: Made
    partitionCount: 3
    partitions:
    - orders-eu
    - orders-us
    - orders-a.pac
    recreations: 1
    routingKeys:
    - eu
    - us
    - a.pac
    vhost: upgrade-v2
- apiVersion: weir.dev/v1alpha1
  kind: SuperStream
  metadata:
    creationTimestamp: "2026-12-31T14:07:45Z"
    generation: 1
    name: reserved
    namespace: upgrade-v2
    uid: 4f9ca4ac-f47f-40be-95f7-8e9b779ec3d7
  spec:
    deletionPolicy: retain
    name: reserved
    rabbitmqClusterReference:
      connectionSecret:
        name: broker
    reserveFirstOffsets: true
    routingKeys:
    - eu
    - us
    - apac
    vhost: upgrade-v2
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T14:07:46Z"
      message: the broker holds the super stream, with 3 partitions
      observedGeneration: 1
      reason: Confirmed
      status: "True"
      type: Ready
    confirmedThrough: Secret upgrade-v2/broker
    name: reserved
    observedGeneration: 1
    ownership: Made
    partitionCount: 3
    partitions:
    - reserved-eu
    - reserved-us
    - reserved-apac
    routingKeys:
    - eu
    - us
    - apac
    vhost: upgrade-v2
- apiVersion: weir.dev/v1alpha1
  kind: SuperStreamConsumer
  metadata:
    creationTimestamp: "2026-12-31T14:07:39Z"
    generation: 2
    name: balanced
    namespace: upgrade-v2
    uid: 95496bea-2e9b-4f0f-a244-16aa9430a472
  spec:
    assignment: Balanced
    autoscaling:
      maxReplicas: 2
      minReplicas: 2
    consumerPodSpec:
      default:
        containers:
        - image: app:2
          name: app
        nodeSelector:
          lab.weir.dev/pool: shared
        tolerations:
        - key: lab.weir.dev/pool
          value: shared
    replicas: 2
    superStreamReference:
      name: legacy
    updateStrategy:
      maxUnavailable: 1
      minReadySeconds: 0
      progressDeadlineSeconds: 600
      type: RollingRecreate
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T14:07:39Z"
      message: 2 of 2 pods are Ready
      observedGeneration: 2
      reason: PodsReady
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-31T14:07:39Z"
      message: "nobody reads legacy-0, legacy-1: check the pods' logs, and that they subscribe under the consumer name"
      observedGeneration: 2
      reason: NoReader
      status: "False"
      type: Consuming
    - lastTransitionTime: "2026-12-31T14:07:39Z"
      message: "\"upgrade-v2.balanced\" has stored no offset on any partition yet"
      observedGeneration: 2
      reason: NoStoredOffset
      status: Unknown
      type: Advancing
    desiredReplicas: 2
    measuredAt: "2026-12-31T14:07:39Z"
    observedGeneration: 2
    partitions:
    - partition: legacy-0
      routingKey: "0"
      state: NoReader
    - partition: legacy-1
      routingKey: "1"
      state: NoReader
    readyReplicas: 2
    replicas: 2
    selector: weir.dev/consumer=balanced
    summary: NoReader
    updateProgress:
      release: b628ce25860c7526
      updateEndedAt: "2026-12-31T14:07:39Z"
      updateStartedAt: "2026-12-31T14:07:39Z"
    updatedReplicas: 2
    worstPartitions:
    - partition: legacy-0
      reason: NoReader
    - partition: legacy-1
      reason: NoReader
- apiVersion: weir.dev/v1alpha1
  kind: SuperStreamConsumer
  metadata:
    creationTimestamp: "2026-12-31T14:07:41Z"
    generation: 2
    name: canary
    namespace: upgrade-v2
    uid: 945b300c-3b4e-4dc5-bac9-b8a41da5dd73
  spec:
    assignment: PerPartition
    consumerPodSpec:
      default:
        containers:
        - image: app:2
          name: app
        nodeSelector:
          lab.weir.dev/pool: shared
        tolerations:
        - key: lab.weir.dev/pool
          value: shared
    superStreamReference:
      name: orders
    updateStrategy:
      canary:
        holdSeconds: 2147483647
        routingKeys:
        - us
      maxUnavailable: 1
      minReadySeconds: 0
      progressDeadlineSeconds: 2147483647
      type: RollingRecreate
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T14:07:42Z"
      message: "1 of 3 pods are updated: the canary canary-1 is available, and holds until 2095-01-18T17:21:49Z, or `kubectl weir rollout promote canary`"
      observedGeneration: 2
      reason: CanaryHolding
      status: "False"
      type: Ready
    - lastTransitionTime: "2026-12-31T14:07:42Z"
      message: "1 of 3 pods are updated: the canary canary-1 is available, and holds until 2095-01-18T17:21:49Z, or `kubectl weir rollout promote canary`"
      observedGeneration: 2
      reason: CanaryHolding
      status: "True"
      type: Reconciling
    - lastTransitionTime: "2026-12-31T14:07:41Z"
      message: "nobody reads orders-eu (pod canary-0), orders-us (pod canary-1), orders-a.pac (pod canary-2): check the pods' logs, and that they subscribe under the consumer name"
      observedGeneration: 2
      reason: NoReader
      status: "False"
      type: Consuming
    - lastTransitionTime: "2026-12-31T14:07:41Z"
      message: "\"upgrade-v2.canary\" has stored no offset on any partition yet"
      observedGeneration: 2
      reason: NoStoredOffset
      status: Unknown
      type: Advancing
    desiredReplicas: 3
    measuredAt: "2026-12-31T14:07:42Z"
    observedGeneration: 2
    partitions:
    - partition: orders-eu
      pod: canary-0
      routingKey: eu
      state: NoReader
    - partition: orders-us
      pod: canary-1
      routingKey: us
      state: NoReader
    - partition: orders-a.pac
      pod: canary-2
      routingKey: a.pac
      state: NoReader
    readyReplicas: 3
    replicas: 3
    selector: weir.dev/consumer=canary
    summary: CanaryHolding
    updateProgress:
      canaryAvailableSince: "2026-12-31T14:07:42Z"
      deadlineUsedSeconds: 0
      mostAvailable: 1
      moved: "1"
      release: 6da2440a3cef810b
      template: 170f397156f827df
      updateStartedAt: "2026-12-31T14:07:42Z"
    updatedReplicas: 1
- apiVersion: weir.dev/v1alpha1
  kind: SuperStreamConsumer
  metadata:
    creationTimestamp: "2026-12-31T14:07:45Z"
    generation: 1
    name: configured
    namespace: upgrade-v2
    uid: 64eb6bf1-7c18-4cf2-90e6-e39819c3aec5
  spec:
    assignment: PerPartition
    consumerPodSpec:
      default:
        containers:
        - image: app:1
          name: app
        nodeSelector:
          lab.weir.dev/pool: shared
        tolerations:
        - key: lab.weir.dev/pool
          value: shared
    restartOn:
      configMaps:
      - fees
      secrets:
      - login
    superStreamReference:
      name: orders
    updateStrategy:
      maxUnavailable: 1
      minReadySeconds: 0
      progressDeadlineSeconds: 600
      type: RollingRecreate
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T14:07:45Z"
      message: 3 of 3 pods are Ready
      observedGeneration: 1
      reason: PodsReady
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-31T14:07:45Z"
      message: "nobody reads orders-eu (pod configured-0), orders-us (pod configured-1), orders-a.pac (pod configured-2): check the pods' logs, and that they subscribe under the consumer name"
      observedGeneration: 1
      reason: NoReader
      status: "False"
      type: Consuming
    - lastTransitionTime: "2026-12-31T14:07:45Z"
      message: "\"upgrade-v2.configured\" has stored no offset on any partition yet"
      observedGeneration: 1
      reason: NoStoredOffset
      status: Unknown
      type: Advancing
    desiredReplicas: 3
    measuredAt: "2026-12-31T14:07:45Z"
    observedGeneration: 1
    partitions:
    - partition: orders-eu
      pod: configured-0
      routingKey: eu
      state: NoReader
    - partition: orders-us
      pod: configured-1
      routingKey: us
      state: NoReader
    - partition: orders-a.pac
      pod: configured-2
      routingKey: a.pac
      state: NoReader
    readyReplicas: 3
    replicas: 3
    restartOn:
    - digest: a9db9bac1eaf28bf
      kind: Secret
      name: login
    - digest: b3feaa5f53307281
      kind: ConfigMap
      name: fees
    selector: weir.dev/consumer=configured
    summary: NoReader
    updateProgress:
      release: 8f7beaa7f65a8da1
      updateEndedAt: "2026-12-31T14:07:45Z"
      updateStartedAt: "2026-12-31T14:07:45Z"
    updatedReplicas: 3
    worstPartitions:
    - partition: orders-eu
      pod: configured-0
      reason: NoReader
    - partition: orders-us
      pod: configured-1
      reason: NoReader
    - partition: orders-a.pac
      pod: configured-2
      reason: NoReader
- apiVersion: weir.dev/v1alpha1
  kind: SuperStreamConsumer
  metadata:
    creationTimestamp: "2026-12-31T14:07:39Z"
    generation: 2
    name: finished
    namespace: upgrade-v2
    uid: b6421e85-040a-4acb-89fc-c0ddba30c46b
  spec:
    assignment: PerPartition
    consumerPodSpec:
      default:
        containers:
        - image: app:2
          name: app
        nodeSelector:
          lab.weir.dev/pool: shared
        tolerations:
        - key: lab.weir.dev/pool
          value: shared
      perRoutingKey:
        us:
          containers:
          - image: us:1
            name: app
          nodeSelector:
            lab.weir.dev/pool: shared
          tolerations:
          - key: lab.weir.dev/pool
            value: shared
    podMetadata:
      annotations:
        note: a & b <é>
      labels:
        team: pay
    service:
      ports:
      - port: 80
    superStreamReference:
      name: orders
    updateStrategy:
      maxUnavailable: 1
      minReadySeconds: 0
      progressDeadlineSeconds: 600
      type: RollingRecreate
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T14:07:39Z"
      message: 3 of 3 pods are Ready
      observedGeneration: 2
      reason: PodsReady
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-31T14:07:39Z"
      message: "nobody reads orders-eu (pod finished-0), orders-us (pod finished-1), orders-a.pac (pod finished-2): check the pods' logs, and that they subscribe under the consumer name"
      observedGeneration: 2
      reason: NoReader
      status: "False"
      type: Consuming
    - lastTransitionTime: "2026-12-31T14:07:39Z"
      message: "\"upgrade-v2.finished\" has stored no offset on any partition yet"
      observedGeneration: 2
      reason: NoStoredOffset
      status: Unknown
      type: Advancing
    desiredReplicas: 3
    measuredAt: "2026-12-31T14:07:39Z"
    observedGeneration: 2
    partitions:
    - partition: orders-eu
      pod: finished-0
      routingKey: eu
      state: NoReader
    - partition: orders-us
      pod: finished-1
      routingKey: us
      state: NoReader
    - partition: orders-a.pac
      pod: finished-2
      routingKey: a.pac
      state: NoReader
    readyReplicas: 3
    replicas: 3
    selector: weir.dev/consumer=finished
    summary: NoReader
    updateProgress:
      release: c9da477979fbacb7
      updateEndedAt: "2026-12-31T14:07:39Z"
      updateStartedAt: "2026-12-31T14:07:39Z"
    updatedReplicas: 3
    worstPartitions:
    - partition: orders-eu
      pod: finished-0
      reason: NoReader
    - partition: orders-us
      pod: finished-1
      reason: NoReader
    - partition: orders-a.pac
      pod: finished-2
      reason: NoReader
- apiVersion: weir.dev/v1alpha1
  kind: SuperStreamConsumer
  metadata:
    annotations:
      update-sync-group: payments
    creationTimestamp: "2026-12-31T14:07:40Z"
    generation: 2
    name: halfway
    namespace: upgrade-v2
    uid: a6d35fc2-f5ae-4325-80a2-a9121da40aff
  spec:
    assignment: PerPartition
    consumerPodSpec:
      default:
        containers:
        - image: unready:2
          name: app
        nodeSelector:
          lab.weir.dev/pool: shared
        tolerations:
        - key: lab.weir.dev/pool
          value: shared
    superStreamReference:
      name: orders
    updateStrategy:
      maxUnavailable: 1
      minReadySeconds: 0
      progressDeadlineSeconds: 2147483647
      type: RollingRecreate
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T14:07:40Z"
      message: "2 of 3 pods are updated: halfway-1 (orders-us) is not Ready on node sim-shared-b1"
      observedGeneration: 2
      reason: Updating
      status: "False"
      type: Ready
    - lastTransitionTime: "2026-12-31T14:07:40Z"
      message: "2 of 3 pods are updated: halfway-1 (orders-us) is not Ready on node sim-shared-b1"
      observedGeneration: 2
      reason: Updating
      status: "True"
      type: Reconciling
    - lastTransitionTime: "2026-12-31T14:07:40Z"
      message: "nobody reads orders-eu (pod halfway-0), orders-us (pod halfway-1), orders-a.pac (pod halfway-2): check the pods' logs, and that they subscribe under the consumer name"
      observedGeneration: 2
      reason: NoReader
      status: "False"
      type: Consuming
    - lastTransitionTime: "2026-12-31T14:07:40Z"
      message: "\"upgrade-v2.halfway\" has stored no offset on any partition yet"
      observedGeneration: 2
      reason: NoStoredOffset
      status: Unknown
      type: Advancing
    desiredReplicas: 3
    measuredAt: "2026-12-31T14:07:40Z"
    observedGeneration: 2
    partitions:
    - partition: orders-eu
      pod: halfway-0
      routingKey: eu
      state: NoReader
    - partition: orders-us
      pod: halfway-1
      routingKey: us
      state: NoReader
    - partition: orders-a.pac
      pod: halfway-2
      routingKey: a.pac
      state: NoReader
    readyReplicas: 2
    replicas: 3
    selector: weir.dev/consumer=halfway
    summary: Updating
    updateProgress:
      currentlyUpdating:
      - halfway-1
      lastProgressAt: "2026-12-31T14:07:40Z"
      mostAvailable: 1
      moved: 0-1
      release: b0b3cffe77bbeb8a
      updateStartedAt: "2026-12-31T14:07:40Z"
    updatedReplicas: 2
- apiVersion: weir.dev/v1alpha1
  kind: SuperStreamConsumer
  metadata:
    creationTimestamp: "2026-12-31T14:07:47Z"
    generation: 1
    name: ordered
    namespace: upgrade-v2
    uid: 14360ea8-29fc-4294-be2c-8dbffa20e193
  spec:
    assignment: PerPartition
    consumerName: ordered
    consumerPodSpec:
      default:
        containers:
        - image: app:1
          name: app
        nodeSelector:
          lab.weir.dev/pool: shared
        tolerations:
        - key: lab.weir.dev/pool
          value: shared
    superStreamReference:
      name: grown
    updateStrategy:
      maxUnavailable: 1
      minReadySeconds: 0
      progressDeadlineSeconds: 600
      type: RollingRecreate
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T14:07:50Z"
      message: "no pod starts on grown-4, grown-5, grown-6, grown-7 until the producers have restarted: see SuperStream upgrade-v2/grown; no offset is stored there, so a program that starts at `next` would skip what arrives meanwhile"
      observedGeneration: 1
      reason: WaitingForProducers
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-31T14:07:47Z"
      message: "no pod starts on grown-4, grown-5, grown-6, grown-7 until the producers have restarted: see SuperStream upgrade-v2/grown; no offset is stored there, so a program that starts at `next` would skip what arrives meanwhile"
      observedGeneration: 1
      reason: WaitingForProducers
      status: "True"
      type: Reconciling
    - lastTransitionTime: "2026-12-31T14:07:47Z"
      message: "nobody reads grown-0 (pod ordered-0), grown-1 (pod ordered-1), grown-3 (pod ordered-3): check the pods' logs, and that they subscribe under the consumer name"
      observedGeneration: 1
      reason: NoReader
      status: "False"
      type: Consuming
    - lastTransitionTime: "2026-12-31T14:07:50Z"
      message: messages wait, and no partition is stuck
      observedGeneration: 1
      reason: Advancing
      status: "True"
      type: Advancing
    desiredReplicas: 3
    heldPartitions: 2,4-7
    lag: 6
    measuredAt: "2026-12-31T14:07:50Z"
    observedGeneration: 1
    oldestUnhandledAt: "2026-12-31T14:07:48Z"
    partitions:
    - lag: 6
      oldestUnhandledAt: "2026-12-31T14:07:48Z"
      partition: grown-0
      pod: ordered-0
      routingKey: "0"
      state: NoReader
      storedOffset: 4
    - lag: 0
      partition: grown-1
      pod: ordered-1
      routingKey: "1"
      state: NoReader
    - lag: 0
      partition: grown-2
      routingKey: "2"
      state: Held
      waitsFor:
        offset: 9
        partition: grown-0
        remaining: 5
    - lag: 0
      partition: grown-3
      pod: ordered-3
      routingKey: "3"
      state: NoReader
    - lag: 0
      partition: grown-4
      routingKey: "4"
      state: Held
    - lag: 0
      partition: grown-5
      routingKey: "5"
      state: Held
    - lag: 0
      partition: grown-6
      routingKey: "6"
      state: Held
    - lag: 0
      partition: grown-7
      routingKey: "7"
      state: Held
    partitionsWithOffsets: "0"
    readyReplicas: 3
    releasedPartitions: 1,3
    replicas: 3
    selector: weir.dev/consumer=ordered
    summary: NoReader
    updateProgress:
      release: 6aab9e5de96a4357
      updateEndedAt: "2026-12-31T14:07:47Z"
      updateStartedAt: "2026-12-31T14:07:47Z"
    updatedReplicas: 3
    worstPartitions:
    - lag: 6
      partition: grown-0
      pod: ordered-0
      reason: NoReader
    - lag: 0
      partition: grown-1
      pod: ordered-1
      reason: NoReader
    - lag: 0
      partition: grown-3
      pod: ordered-3
      reason: NoReader
- apiVersion: weir.dev/v1alpha1
  kind: SuperStreamConsumer
  metadata:
    creationTimestamp: "2026-12-31T14:07:42Z"
    generation: 3
    name: paused
    namespace: upgrade-v2
    uid: ed45344f-17c2-40b7-808a-0c9feb1a61f7
  spec:
    assignment: PerPartition
    consumerPodSpec:
      default:
        containers:
        - image: unready:2
          name: app
        nodeSelector:
          lab.weir.dev/pool: shared
        tolerations:
        - key: lab.weir.dev/pool
          value: shared
    superStreamReference:
      name: orders
    updateStrategy:
      maxUnavailable: 1
      minReadySeconds: 0
      paused: true
      progressDeadlineSeconds: 2147483647
      type: RollingRecreate
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T14:07:42Z"
      message: "1 of 3 pods are updated: it is paused until `kubectl weir rollout resume paused`"
      observedGeneration: 3
      reason: Paused
      status: "False"
      type: Ready
    - lastTransitionTime: "2026-12-31T14:07:42Z"
      message: "1 of 3 pods are updated: it is paused until `kubectl weir rollout resume paused`"
      observedGeneration: 3
      reason: Paused
      status: "True"
      type: Reconciling
    - lastTransitionTime: "2026-12-31T14:07:42Z"
      message: "nobody reads orders-eu (pod paused-0), orders-us (pod paused-1), orders-a.pac (pod paused-2): check the pods' logs, and that they subscribe under the consumer name"
      observedGeneration: 3
      reason: NoReader
      status: "False"
      type: Consuming
    - lastTransitionTime: "2026-12-31T14:07:42Z"
      message: "\"upgrade-v2.paused\" has stored no offset on any partition yet"
      observedGeneration: 3
      reason: NoStoredOffset
      status: Unknown
      type: Advancing
    desiredReplicas: 3
    measuredAt: "2026-12-31T14:07:42Z"
    observedGeneration: 3
    partitions:
    - partition: orders-eu
      pod: paused-0
      routingKey: eu
      state: NoReader
    - partition: orders-us
      pod: paused-1
      routingKey: us
      state: NoReader
    - partition: orders-a.pac
      pod: paused-2
      routingKey: a.pac
      state: NoReader
    readyReplicas: 3
    replicas: 3
    selector: weir.dev/consumer=paused
    summary: Paused
    updateProgress:
      deadlineUsedSeconds: 0
      mostAvailable: 1
      moved: "0"
      release: b0b3cffe77bbeb8a
      template: 943dda7dfcae60fe
      updateStartedAt: "2026-12-31T14:07:42Z"
    updatedReplicas: 1
- apiVersion: weir.dev/v1alpha1
  kind: SuperStreamConsumer
  metadata:
    annotations:
      weir.dev/promote: 6da2440a3cef810b
    creationTimestamp: "2026-12-31T14:07:42Z"
    generation: 2
    name: promoted
    namespace: upgrade-v2
    uid: 7aa93a90-6569-4882-831f-f10a11423fb2
  spec:
    assignment: PerPartition
    consumerPodSpec:
      default:
        containers:
        - image: app:2
          name: app
        nodeSelector:
          lab.weir.dev/pool: shared
        tolerations:
        - key: lab.weir.dev/pool
          value: shared
    superStreamReference:
      name: orders
    updateStrategy:
      canary:
        holdSeconds: 2147483647
        routingKeys:
        - us
      maxUnavailable: 1
      minReadySeconds: 0
      progressDeadlineSeconds: 2147483647
      type: RollingRecreate
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T14:07:42Z"
      message: 3 of 3 pods are Ready
      observedGeneration: 2
      reason: PodsReady
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-31T14:07:42Z"
      message: "nobody reads orders-eu (pod promoted-0), orders-us (pod promoted-1), orders-a.pac (pod promoted-2): check the pods' logs, and that they subscribe under the consumer name"
      observedGeneration: 2
      reason: NoReader
      status: "False"
      type: Consuming
    - lastTransitionTime: "2026-12-31T14:07:42Z"
      message: "\"upgrade-v2.promoted\" has stored no offset on any partition yet"
      observedGeneration: 2
      reason: NoStoredOffset
      status: Unknown
      type: Advancing
    desiredReplicas: 3
    measuredAt: "2026-12-31T14:07:42Z"
    observedGeneration: 2
    partitions:
    - partition: orders-eu
      pod: promoted-0
      routingKey: eu
      state: NoReader
    - partition: orders-us
      pod: promoted-1
      routingKey: us
      state: NoReader
    - partition: orders-a.pac
      pod: promoted-2
      routingKey: a.pac
      state: NoReader
    readyReplicas: 3
    replicas: 3
    selector: weir.dev/consumer=promoted
    summary: NoReader
    updateProgress:
      promotedAt: "2026-12-31T14:07:42Z"
      release: 6da2440a3cef810b
      template: 170f397156f827df
      updateEndedAt: "2026-12-31T14:07:42Z"
      updateStartedAt: "2026-12-31T14:07:42Z"
    updatedReplicas: 3
    worstPartitions:
    - partition: orders-eu
      pod: promoted-0
      reason: NoReader
    - partition: orders-us
      pod: promoted-1
      reason: NoReader
    - partition: orders-a.pac
      pod: promoted-2
      reason: NoReader
- apiVersion: weir.dev/v1alpha1
  kind: SuperStreamConsumer
  metadata:
    annotations:
      update-sync-group: payments
    creationTimestamp: "2026-12-31T14:07:40Z"
    generation: 2
    name: queued
    namespace: upgrade-v2
    uid: c960efed-b990-434e-8dca-1395e75b9047
  spec:
    assignment: PerPartition
    consumerPodSpec:
      default:
        containers:
        - image: app:2
          name: app
        nodeSelector:
          lab.weir.dev/pool: shared
        tolerations:
        - key: lab.weir.dev/pool
          value: shared
    superStreamReference:
      name: orders
    updateStrategy:
      maxUnavailable: 1
      minReadySeconds: 0
      progressDeadlineSeconds: 2147483647
      type: RollingRecreate
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T14:07:41Z"
      message: >-
        halfway holds the turn of update group payments, with 1 consumer ahead of this
        one
      observedGeneration: 2
      reason: Updating
      status: "False"
      type: Ready
    - lastTransitionTime: "2026-12-31T14:07:41Z"
      message: >-
        halfway holds the turn of update group payments, with 1 consumer ahead of this
        one
      observedGeneration: 2
      reason: WaitingForUpdateGroup
      status: "True"
      type: Reconciling
    - lastTransitionTime: "2026-12-31T14:07:40Z"
      message: "nobody reads orders-eu (pod queued-0), orders-us (pod queued-1), orders-a.pac (pod queued-2): check the pods' logs, and that they subscribe under the consumer name"
      observedGeneration: 2
      reason: NoReader
      status: "False"
      type: Consuming
    - lastTransitionTime: "2026-12-31T14:07:40Z"
      message: "\"upgrade-v2.queued\" has stored no offset on any partition yet"
      observedGeneration: 2
      reason: NoStoredOffset
      status: Unknown
      type: Advancing
    desiredReplicas: 3
    measuredAt: "2026-12-31T14:07:41Z"
    observedGeneration: 2
    partitions:
    - partition: orders-eu
      pod: queued-0
      routingKey: eu
      state: NoReader
    - partition: orders-us
      pod: queued-1
      routingKey: us
      state: NoReader
    - partition: orders-a.pac
      pod: queued-2
      routingKey: a.pac
      state: NoReader
    readyReplicas: 3
    replicas: 3
    selector: weir.dev/consumer=queued
    summary: Updating
    updateProgress:
      mostAvailable: 0
      release: 6da2440a3cef810b
      updateStartedAt: "2026-12-31T14:07:41Z"
    updatedReplicas: 0
- apiVersion: weir.dev/v1alpha1
  kind: SuperStreamConsumer
  metadata:
    creationTimestamp: "2026-12-31T14:07:51Z"
    generation: 1
    name: resetting
    namespace: upgrade-v2
    uid: edd37402-8e39-49ee-8d78-991502950a4a
  spec:
    assignment: PerPartition
    consumerName: resetting
    consumerPodSpec:
      default:
        containers:
        - image: app:1
          name: app
        nodeSelector:
          lab.weir.dev/pool: shared
        tolerations:
        - key: lab.weir.dev/pool
          value: shared
    superStreamReference:
      name: reserved
    updateStrategy:
      maxUnavailable: 1
      minReadySeconds: 0
      progressDeadlineSeconds: 600
      type: RollingRecreate
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T14:07:51Z"
      message: no pod runs on reserved-eu, reserved-us until OffsetReset half ends
      observedGeneration: 1
      reason: ResettingOffsets
      status: "False"
      type: Ready
    - lastTransitionTime: "2026-12-31T14:07:51Z"
      message: no pod runs on reserved-eu, reserved-us until OffsetReset half ends
      observedGeneration: 1
      reason: ResettingOffsets
      status: "True"
      type: Reconciling
    - lastTransitionTime: "2026-12-31T14:07:51Z"
      message: "nobody reads reserved-apac (pod resetting-2): check the pods' logs, and that they subscribe under the consumer name"
      observedGeneration: 1
      reason: NoReader
      status: "False"
      type: Consuming
    - lastTransitionTime: "2026-12-31T14:07:51Z"
      message: messages wait, and no partition is stuck
      observedGeneration: 1
      reason: Advancing
      status: "True"
      type: Advancing
    desiredReplicas: 1
    heldPartitions: 0-1
    lag: 18
    measuredAt: "2026-12-31T14:07:51Z"
    observedGeneration: 1
    offsetReset:
      name: half
      partitions: 0-1
      uid: f098dc58-9fd7-4288-a835-d674ec6532cc
    oldestUnhandledAt: "2026-12-31T14:07:46Z"
    partitions:
    - lag: 10
      oldestUnhandledAt: "2026-12-31T14:07:46Z"
      partition: reserved-eu
      routingKey: eu
      state: Held
      storedOffset: 3
    - lag: 8
      oldestUnhandledAt: "2026-12-31T14:07:46Z"
      partition: reserved-us
      routingKey: us
      state: Held
      storedOffset: 5
    - lag: 0
      partition: reserved-apac
      pod: resetting-2
      routingKey: apac
      state: NoReader
    partitionsWithOffsets: 0-1
    readyReplicas: 3
    replicas: 3
    selector: weir.dev/consumer=resetting
    summary: ResettingOffsets
    updateProgress:
      release: 5bfcaee1dfbe7292
      updateEndedAt: "2026-12-31T14:07:51Z"
      updateStartedAt: "2026-12-31T14:07:51Z"
    updatedReplicas: 1
    worstPartitions:
    - lag: 0
      partition: reserved-apac
      pod: resetting-2
      reason: NoReader
    - lag: 10
      partition: reserved-eu
      reason: Behind
    - lag: 8
      partition: reserved-us
      reason: Behind
- apiVersion: weir.dev/v1alpha1
  kind: SuperStreamConsumer
  metadata:
    creationTimestamp: "2026-12-31T14:07:44Z"
    generation: 3
    name: reverted
    namespace: upgrade-v2
    uid: 91b4c77d-de65-47a7-b107-3268c6a823db
  spec:
    assignment: PerPartition
    consumerPodSpec:
      default:
        containers:
        - image: crashing:2
          name: app
        nodeSelector:
          lab.weir.dev/pool: shared
        tolerations:
        - key: lab.weir.dev/pool
          value: shared
    superStreamReference:
      name: orders
    updateStrategy:
      maxUnavailable: 1
      minReadySeconds: 0
      onFailure: Rollback
      progressDeadlineSeconds: 1
      type: RollingRecreate
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T14:07:44Z"
      message: "every pod is back on the last good spec; apply a fix or revert it. When the release had made no progress for 1 s: reverted-0 (orders-eu) is not Ready on node sim-shared-a1: container app keeps exiting (CrashLoopBackOff); see its logs"
      observedGeneration: 3
      reason: RolledBack
      status: "False"
      type: Ready
    - lastTransitionTime: "2026-12-31T14:07:45Z"
      message: "every pod is back on the last good spec; apply a fix or revert it. When the release had made no progress for 1 s: reverted-0 (orders-eu) is not Ready on node sim-shared-a1: container app keeps exiting (CrashLoopBackOff); see its logs"
      observedGeneration: 3
      reason: RolledBack
      status: "True"
      type: Stalled
    - lastTransitionTime: "2026-12-31T14:07:44Z"
      message: "nobody reads orders-eu (pod reverted-0), orders-us (pod reverted-1), orders-a.pac (pod reverted-2): check the pods' logs, and that they subscribe under the consumer name"
      observedGeneration: 3
      reason: NoReader
      status: "False"
      type: Consuming
    - lastTransitionTime: "2026-12-31T14:07:44Z"
      message: "\"upgrade-v2.reverted\" has stored no offset on any partition yet"
      observedGeneration: 3
      reason: NoStoredOffset
      status: Unknown
      type: Advancing
    desiredReplicas: 3
    measuredAt: "2026-12-31T14:07:45Z"
    observedGeneration: 3
    partitions:
    - partition: orders-eu
      pod: reverted-0
      routingKey: eu
      state: NoReader
    - partition: orders-us
      pod: reverted-1
      routingKey: us
      state: NoReader
    - partition: orders-a.pac
      pod: reverted-2
      routingKey: a.pac
      state: NoReader
    readyReplicas: 3
    replicas: 3
    selector: weir.dev/consumer=reverted
    summary: RolledBack
    updateProgress:
      release: e0b2533d50b1ccca
      rolledBack:
        at: "2026-12-31T14:07:45Z"
        cause: "When the release had made no progress for 1 s: reverted-0 (orders-eu) is not Ready on node sim-shared-a1: container app keeps exiting (CrashLoopBackOff); see its logs"
      template: 4664cc9f7656e2fb
      updateEndedAt: "2026-12-31T14:07:45Z"
      updateStartedAt: "2026-12-31T14:07:44Z"
    updatedReplicas: 0
    worstPartitions:
    - partition: orders-eu
      pod: reverted-0
      reason: NoReader
    - partition: orders-us
      pod: reverted-1
      reason: NoReader
    - partition: orders-a.pac
      pod: reverted-2
      reason: NoReader
- apiVersion: weir.dev/v1alpha1
  kind: SuperStreamConsumer
  metadata:
    creationTimestamp: "2026-12-31T14:07:46Z"
    generation: 2
    name: started
    namespace: upgrade-v2
    uid: 211776ce-6895-4fc4-af78-8ab2eb0f9955
  spec:
    assignment: PerPartition
    consumerName: started
    consumerPodSpec:
      default:
        containers:
        - image: app:1
          name: app
        nodeSelector:
          lab.weir.dev/pool: shared
        tolerations:
        - key: lab.weir.dev/pool
          value: shared
    startFrom: First
    superStreamReference:
      name: reserved
    suspendedRoutingKeys:
    - eu
    updateStrategy:
      maxUnavailable: 1
      minReadySeconds: 0
      progressDeadlineSeconds: 600
      type: RollingRecreate
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T14:07:46Z"
      message: 2 of 2 pods are Ready; suspendedRoutingKeys eu has no pod
      observedGeneration: 2
      reason: PodsReady
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-31T14:07:46Z"
      message: "nobody reads reserved-us (pod started-1), reserved-apac (pod started-2): check the pods' logs, and that they subscribe under the consumer name"
      observedGeneration: 2
      reason: NoReader
      status: "False"
      type: Consuming
    - lastTransitionTime: "2026-12-31T14:07:46Z"
      message: messages wait, and no partition is stuck
      observedGeneration: 2
      reason: Advancing
      status: "True"
      type: Advancing
    desiredReplicas: 2
    heldPartitions: "0"
    lag: 22
    measuredAt: "2026-12-31T14:07:46Z"
    observedGeneration: 2
    oldestUnhandledAt: "2026-12-31T14:07:46Z"
    partitions:
    - lag: 11
      oldestUnhandledAt: "2026-12-31T14:07:46Z"
      partition: reserved-eu
      routingKey: eu
      state: Suspended
      storedOffset: 1
    - lag: 11
      oldestUnhandledAt: "2026-12-31T14:07:46Z"
      partition: reserved-us
      pod: started-1
      routingKey: us
      state: NoReader
      storedOffset: 1
    - lag: 0
      partition: reserved-apac
      pod: started-2
      routingKey: apac
      state: NoReader
      storedOffset: 1
    partitionsWithOffsets: 0-2
    readyReplicas: 2
    replicas: 2
    selector: weir.dev/consumer=started
    startedPartitions: 0-2
    summary: NoReader
    updateProgress:
      release: 5bfcaee1dfbe7292
      updateEndedAt: "2026-12-31T14:07:46Z"
      updateStartedAt: "2026-12-31T14:07:46Z"
    updatedReplicas: 2
    worstPartitions:
    - lag: 11
      partition: reserved-us
      pod: started-1
      reason: NoReader
    - lag: 0
      partition: reserved-apac
      pod: started-2
      reason: NoReader
    - lag: 11
      partition: reserved-eu
      reason: Behind
- apiVersion: weir.dev/v1alpha1
  kind: SuperStreamConsumer
  metadata:
    creationTimestamp: "2026-12-31T14:07:45Z"
    generation: 1
    name: stateful
    namespace: upgrade-v2
    uid: f8fef056-2453-480b-8f9e-69bbaa751513
  spec:
    assignment: PerPartition
    consumerPodSpec:
      default:
        containers:
        - image: app:1
          name: app
        nodeName: sim-shared-a1
        nodeSelector:
          lab.weir.dev/pool: shared
        tolerations:
        - key: lab.weir.dev/pool
          value: shared
      overrides:
      - patch:
          containers:
          - name: app
            resources:
              limits:
                memory: 64Mi
        routingKeys:
        - us
    superStreamReference:
      name: orders
    updateStrategy:
      maxUnavailable: 1
      minReadySeconds: 0
      progressDeadlineSeconds: 600
      type: RollingRecreate
    volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes:
        - ReadWriteOnce
        resources:
          requests:
            storage: 1Mi
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T14:07:45Z"
      message: 3 of 3 pods are Ready
      observedGeneration: 1
      reason: PodsReady
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-31T14:07:45Z"
      message: "nobody reads orders-eu (pod stateful-0), orders-us (pod stateful-1), orders-a.pac (pod stateful-2): check the pods' logs, and that they subscribe under the consumer name"
      observedGeneration: 1
      reason: NoReader
      status: "False"
      type: Consuming
    - lastTransitionTime: "2026-12-31T14:07:45Z"
      message: "\"upgrade-v2.stateful\" has stored no offset on any partition yet"
      observedGeneration: 1
      reason: NoStoredOffset
      status: Unknown
      type: Advancing
    desiredReplicas: 3
    measuredAt: "2026-12-31T14:07:45Z"
    observedGeneration: 1
    partitions:
    - partition: orders-eu
      pod: stateful-0
      routingKey: eu
      state: NoReader
    - partition: orders-us
      pod: stateful-1
      routingKey: us
      state: NoReader
    - partition: orders-a.pac
      pod: stateful-2
      routingKey: a.pac
      state: NoReader
    readyReplicas: 3
    replicas: 3
    selector: weir.dev/consumer=stateful
    summary: NoReader
    updateProgress:
      release: de201825f7f2421f
      updateEndedAt: "2026-12-31T14:07:45Z"
      updateStartedAt: "2026-12-31T14:07:45Z"
    updatedReplicas: 3
    worstPartitions:
    - partition: orders-eu
      pod: stateful-0
      reason: NoReader
    - partition: orders-us
      pod: stateful-1
      reason: NoReader
    - partition: orders-a.pac
      pod: stateful-2
      reason: NoReader
- apiVersion: weir.dev/v1alpha1
  kind: OffsetReset
  metadata:
    creationTimestamp: "2026-12-31T14:07:51Z"
    generation: 1
    name: done
    namespace: upgrade-v2
    uid: 1036bc21-d3d5-4997-aba7-6b2c1011edd7
  spec:
    consumerReference:
      name: resetting
    dryRun: false
    expiresAt: "2026-12-31T14:17:51Z"
    routingKeys:
    - eu
    to:
      offset: 6
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T14:07:51Z"
      message: moved the stored offset of eu from 3 to 5
      observedGeneration: 1
      reason: OffsetsReset
      status: "True"
      type: Complete
    consumerUid: edd37402-8e39-49ee-8d78-991502950a4a
    observedGeneration: 1
    partitions:
    - from: 3
      routingKey: eu
      stored: true
      to: 5
    storingSince: "2026-12-31T14:07:51Z"
- apiVersion: weir.dev/v1alpha1
  kind: OffsetReset
  metadata:
    creationTimestamp: "2026-12-31T14:07:51Z"
    finalizers:
    - weir.dev/finish-storing
    generation: 1
    name: half
    namespace: upgrade-v2
    uid: f098dc58-9fd7-4288-a835-d674ec6532cc
  spec:
    consumerReference:
      name: resetting
    dryRun: false
    expiresAt: "2026-12-31T14:17:51Z"
    routingKeys:
    - eu
    - us
    to:
      position: End
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T14:07:51Z"
      message: the offsets are being stored
      observedGeneration: 1
      reason: Storing
      status: "True"
      type: Reconciling
    consumerUid: edd37402-8e39-49ee-8d78-991502950a4a
    observedGeneration: 1
    partitions:
    - from: 5
      routingKey: eu
      to: 11
    - from: 5
      routingKey: us
      to: 11
    storingSince: "2026-12-31T14:07:51Z"
- apiVersion: apps/v1
  data:
    annotations: {}
    default:
      containers:
      - image: app:2
        name: app
      nodeSelector:
        lab.weir.dev/pool: shared
      tolerations:
      - key: lab.weir.dev/pool
        value: shared
    labels: {}
    perRoutingKey: {}
  kind: ControllerRevision
  metadata:
    annotations:
      weir.dev/escaped: "true"
    creationTimestamp: "2026-12-31T14:07:39Z"
    labels:
      weir.dev/consumer: balanced
    name: balanced-74cb781d6eeeb189
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: balanced
      uid: 95496bea-2e9b-4f0f-a244-16aa9430a472
    uid: 4155f4c9-c7a4-44fa-9ffb-b36cf5e5a29e
  revision: 2
- apiVersion: apps/v1
  data:
    annotations: {}
    default:
      containers:
      - image: app:1
        name: app
      nodeSelector:
        lab.weir.dev/pool: shared
      tolerations:
      - key: lab.weir.dev/pool
        value: shared
    labels: {}
    perRoutingKey: {}
  kind: ControllerRevision
  metadata:
    annotations:
      weir.dev/escaped: "true"
    creationTimestamp: "2026-12-31T14:07:42Z"
    labels:
      weir.dev/consumer: canary
    name: canary-795f5f8f25e9328c
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: canary
      uid: 945b300c-3b4e-4dc5-bac9-b8a41da5dd73
    uid: cd2298a7-7480-406f-bdcf-a442135bd46f
  revision: 1
- apiVersion: apps/v1
  data:
    annotations: {}
    default:
      containers:
      - image: app:1
        name: app
      nodeSelector:
        lab.weir.dev/pool: shared
      tolerations:
      - key: lab.weir.dev/pool
        value: shared
    labels: {}
    perRoutingKey: {}
  kind: ControllerRevision
  metadata:
    annotations:
      weir.dev/escaped: "true"
    creationTimestamp: "2026-12-31T14:07:45Z"
    labels:
      weir.dev/consumer: configured
    name: configured-84385dfd901fc2e5
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: configured
      uid: 64eb6bf1-7c18-4cf2-90e6-e39819c3aec5
    uid: fecefcb6-7f98-4887-b584-676ad780674d
  revision: 1
- apiVersion: apps/v1
  data:
    annotations:
      note: a & b <é>
    default:
      containers:
      - image: app:2
        name: app
      nodeSelector:
        lab.weir.dev/pool: shared
      tolerations:
      - key: lab.weir.dev/pool
        value: shared
    labels:
      team: pay
    perRoutingKey:
      us:
        containers:
        - image: us:1
          name: app
        nodeSelector:
          lab.weir.dev/pool: shared
        tolerations:
        - key: lab.weir.dev/pool
          value: shared
  kind: ControllerRevision
  metadata:
    annotations:
      weir.dev/escaped: "true"
    creationTimestamp: "2026-12-31T14:07:39Z"
    labels:
      weir.dev/consumer: finished
    name: finished-086fcc586e95e418
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: finished
      uid: b6421e85-040a-4acb-89fc-c0ddba30c46b
    uid: 229a8357-f4ab-4b06-849c-ed0c5fe1ea3a
  revision: 2
- apiVersion: apps/v1
  data:
    annotations: {}
    default:
      containers:
      - image: app:1
        name: app
      nodeSelector:
        lab.weir.dev/pool: shared
      tolerations:
      - key: lab.weir.dev/pool
        value: shared
    labels: {}
    perRoutingKey: {}
  kind: ControllerRevision
  metadata:
    annotations:
      weir.dev/escaped: "true"
    creationTimestamp: "2026-12-31T14:07:40Z"
    labels:
      weir.dev/consumer: halfway
    name: halfway-0606dbe6eaf18d8f
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: halfway
      uid: a6d35fc2-f5ae-4325-80a2-a9121da40aff
    uid: 0ab25938-e3ba-4bb1-a77b-c0912ea96dd7
  revision: 1
- apiVersion: apps/v1
  data:
    annotations: {}
    default:
      containers:
      - image: app:1
        name: app
      nodeSelector:
        lab.weir.dev/pool: shared
      tolerations:
      - key: lab.weir.dev/pool
        value: shared
    labels: {}
    perRoutingKey: {}
  kind: ControllerRevision
  metadata:
    annotations:
      weir.dev/escaped: "true"
    creationTimestamp: "2026-12-31T14:07:47Z"
    labels:
      weir.dev/consumer: ordered
    name: ordered-c9365c566cca8628
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: ordered
      uid: 14360ea8-29fc-4294-be2c-8dbffa20e193
    uid: 8de06f0b-1c8f-4760-8ac7-d403bed342e4
  revision: 1
- apiVersion: apps/v1
  data:
    annotations: {}
    default:
      containers:
      - image: app:1
        name: app
      nodeSelector:
        lab.weir.dev/pool: shared
      tolerations:
      - key: lab.weir.dev/pool
        value: shared
    labels: {}
    perRoutingKey: {}
  kind: ControllerRevision
  metadata:
    annotations:
      weir.dev/escaped: "true"
    creationTimestamp: "2026-12-31T14:07:42Z"
    labels:
      weir.dev/consumer: paused
    name: paused-786cdc6c86743bb7
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: paused
      uid: ed45344f-17c2-40b7-808a-0c9feb1a61f7
    uid: a944c111-7e47-4eb9-967d-70dabbe076b4
  revision: 1
- apiVersion: apps/v1
  data:
    annotations: {}
    default:
      containers:
      - image: app:2
        name: app
      nodeSelector:
        lab.weir.dev/pool: shared
      tolerations:
      - key: lab.weir.dev/pool
        value: shared
    labels: {}
    perRoutingKey: {}
  kind: ControllerRevision
  metadata:
    annotations:
      weir.dev/escaped: "true"
    creationTimestamp: "2026-12-31T14:07:42Z"
    labels:
      weir.dev/consumer: promoted
    name: promoted-13e606e8965710db
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: promoted
      uid: 7aa93a90-6569-4882-831f-f10a11423fb2
    uid: 05526afc-1761-4998-8a0e-190c6a7eb1ed
  revision: 2
- apiVersion: apps/v1
  data:
    annotations: {}
    default:
      containers:
      - image: app:1
        name: app
      nodeSelector:
        lab.weir.dev/pool: shared
      tolerations:
      - key: lab.weir.dev/pool
        value: shared
    labels: {}
    perRoutingKey: {}
  kind: ControllerRevision
  metadata:
    annotations:
      weir.dev/escaped: "true"
    creationTimestamp: "2026-12-31T14:07:40Z"
    labels:
      weir.dev/consumer: queued
    name: queued-b5ae5e6c32155a64
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: queued
      uid: c960efed-b990-434e-8dca-1395e75b9047
    uid: e7b3659f-15ba-425b-b9cf-15e2beea61b9
  revision: 1
- apiVersion: apps/v1
  data:
    annotations: {}
    default:
      containers:
      - image: app:1
        name: app
      nodeSelector:
        lab.weir.dev/pool: shared
      tolerations:
      - key: lab.weir.dev/pool
        value: shared
    labels: {}
    perRoutingKey: {}
  kind: ControllerRevision
  metadata:
    annotations:
      weir.dev/escaped: "true"
    creationTimestamp: "2026-12-31T14:07:51Z"
    labels:
      weir.dev/consumer: resetting
    name: resetting-589c149439478c82
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: resetting
      uid: edd37402-8e39-49ee-8d78-991502950a4a
    uid: 437bce50-376a-48cf-ab3b-5dea5e6eb556
  revision: 1
- apiVersion: apps/v1
  data:
    annotations: {}
    default:
      containers:
      - image: app:1
        name: app
      nodeSelector:
        lab.weir.dev/pool: shared
      tolerations:
      - key: lab.weir.dev/pool
        value: shared
    labels: {}
    perRoutingKey: {}
  kind: ControllerRevision
  metadata:
    annotations:
      weir.dev/escaped: "true"
    creationTimestamp: "2026-12-31T14:07:44Z"
    labels:
      weir.dev/consumer: reverted
    name: reverted-e79d1c865e7ee453
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: reverted
      uid: 91b4c77d-de65-47a7-b107-3268c6a823db
    uid: 580647ab-7112-48b4-a2c4-8a482a18232c
  revision: 1
- apiVersion: apps/v1
  data:
    annotations: {}
    default:
      containers:
      - image: app:1
        name: app
      nodeSelector:
        lab.weir.dev/pool: shared
      tolerations:
      - key: lab.weir.dev/pool
        value: shared
    labels: {}
    perRoutingKey: {}
  kind: ControllerRevision
  metadata:
    annotations:
      weir.dev/escaped: "true"
    creationTimestamp: "2026-12-31T14:07:46Z"
    labels:
      weir.dev/consumer: started
    name: started-05696cd7bbeeb0e7
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: started
      uid: 211776ce-6895-4fc4-af78-8ab2eb0f9955
    uid: 55a0d06a-f1a6-4b04-a86e-1c50083d815a
  revision: 1
- apiVersion: apps/v1
  data:
    annotations: {}
    claims:
      state:
        annotations: {}
        labels: {}
        spec:
          accessModes:
          - ReadWriteOnce
          resources:
            requests:
              storage: 1Mi
    default:
      containers:
      - image: app:1
        name: app
      nodeName: sim-shared-a1
      nodeSelector:
        lab.weir.dev/pool: shared
      tolerations:
      - key: lab.weir.dev/pool
        value: shared
    labels: {}
    mergedSpecs:
      53b50aefb0d00e29:
        containers:
        - image: app:1
          name: app
          resources:
            limits:
              memory: 64Mi
        nodeName: sim-shared-a1
        nodeSelector:
          lab.weir.dev/pool: shared
        tolerations:
        - key: lab.weir.dev/pool
          value: shared
    overridden:
      us: 53b50aefb0d00e29
    perRoutingKey: {}
  kind: ControllerRevision
  metadata:
    annotations:
      weir.dev/escaped: "true"
    creationTimestamp: "2026-12-31T14:07:45Z"
    labels:
      weir.dev/consumer: stateful
    name: stateful-d58b561978e95ceb
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: stateful
      uid: f8fef056-2453-480b-8f9e-69bbaa751513
    uid: 50e40ac5-098f-4caf-8b6f-a88fba935aa7
  revision: 1
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    annotations:
      weir.dev/queue: >-
        halfway/a6d35fc2-f5ae-4325-80a2-a9121da40aff,queued/c960efed-b990-434e-8dca-1395e75b9047
      weir.dev/update-group: payments
    creationTimestamp: "2026-12-31T14:07:40Z"
    labels:
      weir.dev/update-group: 729270c17d0430b5
    name: weir-group-729270c17d0430b5
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      kind: SuperStreamConsumer
      name: halfway
      uid: a6d35fc2-f5ae-4325-80a2-a9121da40aff
    - apiVersion: weir.dev/v1alpha1
      kind: SuperStreamConsumer
      name: queued
      uid: c960efed-b990-434e-8dca-1395e75b9047
    uid: 3a856c24-c775-4e3a-be31-44026330adda
  spec:
    holderIdentity: halfway
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    creationTimestamp: "2026-12-31T14:07:39Z"
    generation: 1
    labels:
      weir.dev/consumer: balanced
    name: balanced
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: balanced
      uid: 95496bea-2e9b-4f0f-a244-16aa9430a472
    uid: b081255b-d89c-4fad-b5ad-41ebbeee14f1
  spec:
    minAvailable: 1
    selector:
      matchLabels:
        weir.dev/consumer: balanced
    unhealthyPodEvictionPolicy: AlwaysAllow
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    creationTimestamp: "2026-12-31T14:07:41Z"
    generation: 1
    labels:
      weir.dev/consumer: canary
    name: canary
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: canary
      uid: 945b300c-3b4e-4dc5-bac9-b8a41da5dd73
    uid: 9a7c31ba-731c-49a8-9d25-b8fa549ad863
  spec:
    minAvailable: 2
    selector:
      matchLabels:
        weir.dev/consumer: canary
    unhealthyPodEvictionPolicy: AlwaysAllow
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    creationTimestamp: "2026-12-31T14:07:45Z"
    generation: 1
    labels:
      weir.dev/consumer: configured
    name: configured
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: configured
      uid: 64eb6bf1-7c18-4cf2-90e6-e39819c3aec5
    uid: 4097b885-3897-4a31-98ef-e2d5db527ab7
  spec:
    minAvailable: 2
    selector:
      matchLabels:
        weir.dev/consumer: configured
    unhealthyPodEvictionPolicy: AlwaysAllow
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    creationTimestamp: "2026-12-31T14:07:39Z"
    generation: 1
    labels:
      weir.dev/consumer: finished
    name: finished
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: finished
      uid: b6421e85-040a-4acb-89fc-c0ddba30c46b
    uid: 23b34fb8-e3d3-441c-a08c-01de7c3626a9
  spec:
    minAvailable: 2
    selector:
      matchLabels:
        weir.dev/consumer: finished
    unhealthyPodEvictionPolicy: AlwaysAllow
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    creationTimestamp: "2026-12-31T14:07:40Z"
    generation: 1
    labels:
      weir.dev/consumer: halfway
    name: halfway
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: halfway
      uid: a6d35fc2-f5ae-4325-80a2-a9121da40aff
    uid: 2d605c62-ce90-400a-8c32-97a59fe8dd7c
  spec:
    minAvailable: 2
    selector:
      matchLabels:
        weir.dev/consumer: halfway
    unhealthyPodEvictionPolicy: AlwaysAllow
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    creationTimestamp: "2026-12-31T14:07:47Z"
    generation: 2
    labels:
      weir.dev/consumer: ordered
    name: ordered
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: ordered
      uid: 14360ea8-29fc-4294-be2c-8dbffa20e193
    uid: 1c9ba4b1-c1fa-43d9-9e39-2a865a665ef1
  spec:
    minAvailable: 2
    selector:
      matchLabels:
        weir.dev/consumer: ordered
    unhealthyPodEvictionPolicy: AlwaysAllow
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    creationTimestamp: "2026-12-31T14:07:42Z"
    generation: 1
    labels:
      weir.dev/consumer: paused
    name: paused
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: paused
      uid: ed45344f-17c2-40b7-808a-0c9feb1a61f7
    uid: 6b9742e8-d0ab-488e-84fd-57a9131bdec8
  spec:
    minAvailable: 2
    selector:
      matchLabels:
        weir.dev/consumer: paused
    unhealthyPodEvictionPolicy: AlwaysAllow
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    creationTimestamp: "2026-12-31T14:07:42Z"
    generation: 1
    labels:
      weir.dev/consumer: promoted
    name: promoted
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: promoted
      uid: 7aa93a90-6569-4882-831f-f10a11423fb2
    uid: 018ea3d6-84d8-4436-a40b-8773bcfd3e37
  spec:
    minAvailable: 2
    selector:
      matchLabels:
        weir.dev/consumer: promoted
    unhealthyPodEvictionPolicy: AlwaysAllow
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    creationTimestamp: "2026-12-31T14:07:40Z"
    generation: 1
    labels:
      weir.dev/consumer: queued
    name: queued
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: queued
      uid: c960efed-b990-434e-8dca-1395e75b9047
    uid: d2c6807b-d8d4-41e8-a7aa-8c12deb36285
  spec:
    minAvailable: 2
    selector:
      matchLabels:
        weir.dev/consumer: queued
    unhealthyPodEvictionPolicy: AlwaysAllow
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    creationTimestamp: "2026-12-31T14:07:51Z"
    generation: 4
    labels:
      weir.dev/consumer: resetting
    name: resetting
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: resetting
      uid: edd37402-8e39-49ee-8d78-991502950a4a
    uid: 7a409a04-ecf9-45af-a68b-36822afc5075
  spec:
    minAvailable: 0
    selector:
      matchLabels:
        weir.dev/consumer: resetting
    unhealthyPodEvictionPolicy: AlwaysAllow
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    creationTimestamp: "2026-12-31T14:07:44Z"
    generation: 1
    labels:
      weir.dev/consumer: reverted
    name: reverted
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: reverted
      uid: 91b4c77d-de65-47a7-b107-3268c6a823db
    uid: a37acf7d-d9b3-41d7-abf5-cc30fae86c62
  spec:
    minAvailable: 2
    selector:
      matchLabels:
        weir.dev/consumer: reverted
    unhealthyPodEvictionPolicy: AlwaysAllow
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    creationTimestamp: "2026-12-31T14:07:46Z"
    generation: 3
    labels:
      weir.dev/consumer: started
    name: started
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: started
      uid: 211776ce-6895-4fc4-af78-8ab2eb0f9955
    uid: 8ca8c0c5-5372-47e0-ab38-efbc525a586b
  spec:
    minAvailable: 1
    selector:
      matchLabels:
        weir.dev/consumer: started
    unhealthyPodEvictionPolicy: AlwaysAllow
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    creationTimestamp: "2026-12-31T14:07:45Z"
    generation: 1
    labels:
      weir.dev/consumer: stateful
    name: stateful
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: stateful
      uid: f8fef056-2453-480b-8f9e-69bbaa751513
    uid: dc611f16-1c88-411d-95c0-9bb4162201c5
  spec:
    minAvailable: 2
    selector:
      matchLabels:
        weir.dev/consumer: stateful
    unhealthyPodEvictionPolicy: AlwaysAllow
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata:
    creationTimestamp: "2026-12-31T14:07:39Z"
    labels:
      weir.dev/consumer: balanced
    name: balanced
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: balanced
      uid: 95496bea-2e9b-4f0f-a244-16aa9430a472
    uid: 80eafef8-5fbf-4c9a-8f0d-d8fd0ee7b12b
  spec:
    maxReplicas: 2
    metrics:
    - resource:
        name: cpu
        target:
          averageUtilization: 90
          type: Utilization
      type: Resource
    minReplicas: 2
    scaleTargetRef:
      apiVersion: weir.dev/v1alpha1
      kind: SuperStreamConsumer
      name: balanced
- apiVersion: v1
  kind: Service
  metadata:
    creationTimestamp: "2026-12-31T14:07:39Z"
    labels:
      weir.dev/consumer: finished
    name: finished
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: finished
      uid: b6421e85-040a-4acb-89fc-c0ddba30c46b
    uid: e3be6c16-2b51-4258-a5c7-36d3c5fc0f21
  spec:
    internalTrafficPolicy: Cluster
    ipFamilies:
    - IPv4
    ipFamilyPolicy: SingleStack
    ports:
    - port: 80
      protocol: TCP
      targetPort: 80
    selector:
      weir.dev/consumer: finished
    sessionAffinity: None
    type: ClusterIP
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      weir.dev/consumer: stateful
      weir.dev/partition: orders-eu
    creationTimestamp: "2026-12-31T14:07:45Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      weir.dev/consumer: stateful
    name: state-stateful-0
    namespace: upgrade-v2
    uid: 8c2edc18-0700-4dfa-811e-23b6a6d4adc2
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Mi
    volumeMode: Filesystem
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      weir.dev/consumer: stateful
      weir.dev/partition: orders-us
    creationTimestamp: "2026-12-31T14:07:45Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      weir.dev/consumer: stateful
    name: state-stateful-1
    namespace: upgrade-v2
    uid: 2c4a7bda-6e10-4e2c-ba9c-fe48fd9e6f8b
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Mi
    volumeMode: Filesystem
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    annotations:
      weir.dev/consumer: stateful
      weir.dev/partition: orders-a.pac
    creationTimestamp: "2026-12-31T14:07:45Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      weir.dev/consumer: stateful
    name: state-stateful-2
    namespace: upgrade-v2
    uid: 5e9c6440-3718-43f4-bda6-5d019ac0e8e8
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Mi
    volumeMode: Filesystem
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      weir.dev/reads: 4a688fa379a8ff93
    creationTimestamp: "2026-12-31T14:07:39Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: legacy
      weir.dev/consumer: balanced
      weir.dev/revision: ba330ba801d9a98b
    name: balanced-0
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: balanced
      uid: 95496bea-2e9b-4f0f-a244-16aa9430a472
    uid: 286ddbe6-953b-4b9c-abec-f4bddbfc25fb
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: balanced
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: balanced
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: legacy
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v2.balanced
      image: app:2
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-qqst6
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-a1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-qqst6
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:39Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:39Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:2
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:39Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.8"
    podIPs:
    - ip: "10.128.0.8"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:39Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      weir.dev/reads: 4a688fa379a8ff93
    creationTimestamp: "2026-12-31T14:07:39Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: legacy
      weir.dev/consumer: balanced
      weir.dev/revision: ba330ba801d9a98b
    name: balanced-1
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: balanced
      uid: 95496bea-2e9b-4f0f-a244-16aa9430a472
    uid: 0d583bef-a31d-40de-bd69-2dff4bcfbbe7
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: balanced
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: balanced
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: legacy
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v2.balanced
      image: app:2
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-fgbwz
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-c1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-fgbwz
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:39Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:39Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:2
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:39Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.9"
    podIPs:
    - ip: "10.128.0.9"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:39Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      weir.dev/reads: orders-eu
    creationTimestamp: "2026-12-31T14:07:41Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-eu
      weir.dev/consumer: canary
      weir.dev/revision: dc4ed43b783e1063
    name: canary-0
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: canary
      uid: 945b300c-3b4e-4dc5-bac9-b8a41da5dd73
    uid: 7d47f290-13c7-4032-8f6c-68ab5f22d748
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: canary
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: canary
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: orders
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v2.canary
      - name: SUPER_STREAM_PARTITION
        value: orders-eu
      - name: SUPER_STREAM_ROUTING_KEY
        value: eu
      image: app:1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-8qnbg
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-b1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-8qnbg
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:41Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:41Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:1
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:41Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.19"
    podIPs:
    - ip: "10.128.0.19"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:41Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      weir.dev/reads: orders-us
    creationTimestamp: "2026-12-31T14:07:42Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-us
      weir.dev/consumer: canary
      weir.dev/revision: 75b3948eb6a7a12d
    name: canary-1
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: canary
      uid: 945b300c-3b4e-4dc5-bac9-b8a41da5dd73
    uid: 4fb2b668-1be8-4e82-a7a3-f4815f6c5ed1
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: canary
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: canary
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: orders
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v2.canary
      - name: SUPER_STREAM_PARTITION
        value: orders-us
      - name: SUPER_STREAM_ROUTING_KEY
        value: us
      image: app:2
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-qmx8t
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-c1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-qmx8t
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:42Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:42Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:2
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:42Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.22"
    podIPs:
    - ip: "10.128.0.22"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:42Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      weir.dev/reads: orders-a.pac
    creationTimestamp: "2026-12-31T14:07:41Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-a.pac
      weir.dev/consumer: canary
      weir.dev/revision: 3211b12a9ea5f185
    name: canary-2
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: canary
      uid: 945b300c-3b4e-4dc5-bac9-b8a41da5dd73
    uid: a1efac9f-0055-4e1f-86cf-cb14709a9734
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: canary
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: canary
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: orders
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v2.canary
      - name: SUPER_STREAM_PARTITION
        value: orders-a.pac
      - name: SUPER_STREAM_ROUTING_KEY
        value: a.pac
      image: app:1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-kg4wf
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-a1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-kg4wf
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:41Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:41Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:1
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:41Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.21"
    podIPs:
    - ip: "10.128.0.21"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:41Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      weir.dev/contents: 2607c6dafedda00b
      weir.dev/reads: orders-eu
    creationTimestamp: "2026-12-31T14:07:45Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-eu
      weir.dev/consumer: configured
      weir.dev/revision: 13cd774e565e6574
    name: configured-0
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: configured
      uid: 64eb6bf1-7c18-4cf2-90e6-e39819c3aec5
    uid: 855794ed-711b-4982-a709-ceb0e6364084
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: configured
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: configured
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: orders
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v2.configured
      - name: SUPER_STREAM_PARTITION
        value: orders-eu
      - name: SUPER_STREAM_ROUTING_KEY
        value: eu
      image: app:1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-bxkp5
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-b1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-bxkp5
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:45Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:45Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:1
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:45Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.38"
    podIPs:
    - ip: "10.128.0.38"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:45Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      weir.dev/contents: 2607c6dafedda00b
      weir.dev/reads: orders-us
    creationTimestamp: "2026-12-31T14:07:45Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-us
      weir.dev/consumer: configured
      weir.dev/revision: 43572c75456c2ebf
    name: configured-1
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: configured
      uid: 64eb6bf1-7c18-4cf2-90e6-e39819c3aec5
    uid: 20236ee0-c725-49f5-89b5-8b9ddd8d9e2d
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: configured
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: configured
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: orders
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v2.configured
      - name: SUPER_STREAM_PARTITION
        value: orders-us
      - name: SUPER_STREAM_ROUTING_KEY
        value: us
      image: app:1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-g8j2d
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-a1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-g8j2d
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:45Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:45Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:1
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:45Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.40"
    podIPs:
    - ip: "10.128.0.40"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:45Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      weir.dev/contents: 2607c6dafedda00b
      weir.dev/reads: orders-a.pac
    creationTimestamp: "2026-12-31T14:07:45Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-a.pac
      weir.dev/consumer: configured
      weir.dev/revision: 12cab5da7c559beb
    name: configured-2
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: configured
      uid: 64eb6bf1-7c18-4cf2-90e6-e39819c3aec5
    uid: 106bcc4e-ea1b-4ac8-a2b0-7f48600eafd1
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: configured
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: configured
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: orders
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v2.configured
      - name: SUPER_STREAM_PARTITION
        value: orders-a.pac
      - name: SUPER_STREAM_ROUTING_KEY
        value: a.pac
      image: app:1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-qw42g
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-c1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-qw42g
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:45Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:45Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:1
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:45Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.39"
    podIPs:
    - ip: "10.128.0.39"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:45Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      note: a & b <é>
      weir.dev/reads: orders-eu
    creationTimestamp: "2026-12-31T14:07:39Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-eu
      team: pay
      weir.dev/consumer: finished
      weir.dev/revision: b211502b1ef2ce0a
    name: finished-0
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: finished
      uid: b6421e85-040a-4acb-89fc-c0ddba30c46b
    uid: 7ac2ab22-1ab5-413f-9781-45eaa9e7d61e
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: finished
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: finished
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: orders
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v2.finished
      - name: SUPER_STREAM_PARTITION
        value: orders-eu
      - name: SUPER_STREAM_ROUTING_KEY
        value: eu
      image: app:2
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-4hk4d
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-a1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-4hk4d
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:39Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:39Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:2
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:39Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.4"
    podIPs:
    - ip: "10.128.0.4"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:39Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      note: a & b <é>
      weir.dev/reads: orders-us
    creationTimestamp: "2026-12-31T14:07:39Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-us
      team: pay
      weir.dev/consumer: finished
      weir.dev/revision: b10d83c86ad175e4
    name: finished-1
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: finished
      uid: b6421e85-040a-4acb-89fc-c0ddba30c46b
    uid: aba2f9d2-595f-4ba5-a29b-a5c12fc5a315
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: finished
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: finished
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: orders
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v2.finished
      - name: SUPER_STREAM_PARTITION
        value: orders-us
      - name: SUPER_STREAM_ROUTING_KEY
        value: us
      image: us:1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-6dkdn
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-b1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-6dkdn
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:39Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:39Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: us:1
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:39Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.3"
    podIPs:
    - ip: "10.128.0.3"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:39Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      note: a & b <é>
      weir.dev/reads: orders-a.pac
    creationTimestamp: "2026-12-31T14:07:39Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-a.pac
      team: pay
      weir.dev/consumer: finished
      weir.dev/revision: e0c134fbc06b4dbc
    name: finished-2
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: finished
      uid: b6421e85-040a-4acb-89fc-c0ddba30c46b
    uid: 3f4dd226-821a-4f4c-966d-8f660d5c85c0
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: finished
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: finished
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: orders
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v2.finished
      - name: SUPER_STREAM_PARTITION
        value: orders-a.pac
      - name: SUPER_STREAM_ROUTING_KEY
        value: a.pac
      image: app:2
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-6h296
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-c1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-6h296
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:39Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:39Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:2
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:39Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.5"
    podIPs:
    - ip: "10.128.0.5"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:39Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      lab.weir.dev/state: ready
      weir.dev/reads: orders-eu
    creationTimestamp: "2026-12-31T14:07:40Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-eu
      weir.dev/consumer: halfway
      weir.dev/revision: 2273b2adbe0bd439
    name: halfway-0
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: halfway
      uid: a6d35fc2-f5ae-4325-80a2-a9121da40aff
    uid: ef8f677f-f0e4-4975-8202-c02abdab1126
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: halfway
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: halfway
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: orders
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v2.halfway
      - name: SUPER_STREAM_PARTITION
        value: orders-eu
      - name: SUPER_STREAM_ROUTING_KEY
        value: eu
      image: unready:2
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-bt7xh
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-c1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-bt7xh
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:40Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:40Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: unready:2
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:40Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.17"
    podIPs:
    - ip: "10.128.0.17"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:40Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      weir.dev/reads: orders-us
    creationTimestamp: "2026-12-31T14:07:40Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-us
      weir.dev/consumer: halfway
      weir.dev/revision: 8224a0bb0bc23f5e
    name: halfway-1
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: halfway
      uid: a6d35fc2-f5ae-4325-80a2-a9121da40aff
    uid: e615fab0-0f67-4a6a-bc28-83b3ee12c81d
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: halfway
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: halfway
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: orders
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v2.halfway
      - name: SUPER_STREAM_PARTITION
        value: orders-us
      - name: SUPER_STREAM_ROUTING_KEY
        value: us
      image: unready:2
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-qnhk4
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-b1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-qnhk4
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:40Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:40Z"
      status: "False"
      type: Ready
    containerStatuses:
    - image: unready:2
      imageID: ""
      lastState: {}
      name: app
      ready: false
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:40Z"
    message: simulated as unready
    phase: Running
    podIP: "10.128.0.18"
    podIPs:
    - ip: "10.128.0.18"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:40Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      weir.dev/mark: 4b2e0463ba887750
      weir.dev/reads: orders-a.pac
    creationTimestamp: "2026-12-31T14:07:40Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-a.pac
      weir.dev/consumer: halfway
      weir.dev/revision: 3211b12a9ea5f185
    name: halfway-2
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: halfway
      uid: a6d35fc2-f5ae-4325-80a2-a9121da40aff
    uid: 7b0d9936-21d2-4552-a441-3c5dc44a16db
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: halfway
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: halfway
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: orders
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v2.halfway
      - name: SUPER_STREAM_PARTITION
        value: orders-a.pac
      - name: SUPER_STREAM_ROUTING_KEY
        value: a.pac
      image: app:1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-zrcb2
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-a1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-zrcb2
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:40Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:40Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:1
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:40Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.12"
    podIPs:
    - ip: "10.128.0.12"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:40Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      weir.dev/reads: grown-0
    creationTimestamp: "2026-12-31T14:07:47Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: grown
      rabbitmq.com/super-stream-partition: grown-0
      weir.dev/consumer: ordered
      weir.dev/revision: 3e0c2ce385ac1e2c
    name: ordered-0
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: ordered
      uid: 14360ea8-29fc-4294-be2c-8dbffa20e193
    uid: f9c3e162-6d24-45f4-a18f-823536df2bd0
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: ordered
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: ordered
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: grown
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: ordered
      - name: SUPER_STREAM_PARTITION
        value: grown-0
      - name: SUPER_STREAM_ROUTING_KEY
        value: "0"
      image: app:1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-sb5ss
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-a1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-sb5ss
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:47Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:47Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:1
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:47Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.47"
    podIPs:
    - ip: "10.128.0.47"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:47Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      weir.dev/reads: grown-1
    creationTimestamp: "2026-12-31T14:07:50Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: grown
      rabbitmq.com/super-stream-partition: grown-1
      weir.dev/consumer: ordered
      weir.dev/revision: 5f2ee3cebab160d3
    name: ordered-1
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: ordered
      uid: 14360ea8-29fc-4294-be2c-8dbffa20e193
    uid: 87f36d2c-bb13-499c-ad6f-2af3262e3bc7
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: ordered
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: ordered
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: grown
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: ordered
      - name: SUPER_STREAM_PARTITION
        value: grown-1
      - name: SUPER_STREAM_ROUTING_KEY
        value: "1"
      image: app:1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-5g9g8
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-c1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-5g9g8
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:50Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:50Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:1
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:50Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.48"
    podIPs:
    - ip: "10.128.0.48"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:50Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      weir.dev/reads: grown-3
    creationTimestamp: "2026-12-31T14:07:50Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: grown
      rabbitmq.com/super-stream-partition: grown-3
      weir.dev/consumer: ordered
      weir.dev/revision: 90412e0bc615cd2f
    name: ordered-3
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: ordered
      uid: 14360ea8-29fc-4294-be2c-8dbffa20e193
    uid: 6c6454d0-26c0-47fa-87bd-ba747229d19d
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: ordered
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: ordered
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: grown
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: ordered
      - name: SUPER_STREAM_PARTITION
        value: grown-3
      - name: SUPER_STREAM_ROUTING_KEY
        value: "3"
      image: app:1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-wgr98
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-b1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-wgr98
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:50Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:50Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:1
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:50Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.49"
    podIPs:
    - ip: "10.128.0.49"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:50Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      lab.weir.dev/state: ready
      weir.dev/reads: orders-eu
    creationTimestamp: "2026-12-31T14:07:42Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-eu
      weir.dev/consumer: paused
      weir.dev/revision: 2273b2adbe0bd439
    name: paused-0
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: paused
      uid: ed45344f-17c2-40b7-808a-0c9feb1a61f7
    uid: 18f91274-0143-4901-b268-66a6e774176b
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: paused
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: paused
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: orders
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v2.paused
      - name: SUPER_STREAM_PARTITION
        value: orders-eu
      - name: SUPER_STREAM_ROUTING_KEY
        value: eu
      image: unready:2
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-vvrzc
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-c1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-vvrzc
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:42Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:42Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: unready:2
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:42Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.32"
    podIPs:
    - ip: "10.128.0.32"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:42Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      weir.dev/reads: orders-us
    creationTimestamp: "2026-12-31T14:07:42Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-us
      weir.dev/consumer: paused
      weir.dev/revision: e8eb2516d7c71c8c
    name: paused-1
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: paused
      uid: ed45344f-17c2-40b7-808a-0c9feb1a61f7
    uid: 682950d0-50fa-4f04-9df3-f2b686474433
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: paused
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: paused
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: orders
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v2.paused
      - name: SUPER_STREAM_PARTITION
        value: orders-us
      - name: SUPER_STREAM_ROUTING_KEY
        value: us
      image: app:1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-b572r
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-b1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-b572r
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:42Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:42Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:1
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:42Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.31"
    podIPs:
    - ip: "10.128.0.31"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:42Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      weir.dev/reads: orders-a.pac
    creationTimestamp: "2026-12-31T14:07:42Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-a.pac
      weir.dev/consumer: paused
      weir.dev/revision: 3211b12a9ea5f185
    name: paused-2
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: paused
      uid: ed45344f-17c2-40b7-808a-0c9feb1a61f7
    uid: b15b328b-f568-470d-9857-26c838a79b31
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: paused
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: paused
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: orders
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v2.paused
      - name: SUPER_STREAM_PARTITION
        value: orders-a.pac
      - name: SUPER_STREAM_ROUTING_KEY
        value: a.pac
      image: app:1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-rzt9j
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-a1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-rzt9j
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:42Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:42Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:1
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:42Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.30"
    podIPs:
    - ip: "10.128.0.30"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:42Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      weir.dev/reads: orders-eu
    creationTimestamp: "2026-12-31T14:07:42Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-eu
      weir.dev/consumer: promoted
      weir.dev/revision: 66d26c1c2163fa61
    name: promoted-0
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: promoted
      uid: 7aa93a90-6569-4882-831f-f10a11423fb2
    uid: bfbd2fec-cf52-43e4-861a-f2aef12de29e
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: promoted
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: promoted
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: orders
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v2.promoted
      - name: SUPER_STREAM_PARTITION
        value: orders-eu
      - name: SUPER_STREAM_ROUTING_KEY
        value: eu
      image: app:2
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-fq6vf
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-c1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-fq6vf
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:42Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:42Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:2
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:42Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.27"
    podIPs:
    - ip: "10.128.0.27"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:42Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      weir.dev/reads: orders-us
    creationTimestamp: "2026-12-31T14:07:42Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-us
      weir.dev/consumer: promoted
      weir.dev/revision: 75b3948eb6a7a12d
    name: promoted-1
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: promoted
      uid: 7aa93a90-6569-4882-831f-f10a11423fb2
    uid: 7b35e39e-85a1-46c3-a2d4-20fe5e1d60ac
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: promoted
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: promoted
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: orders
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v2.promoted
      - name: SUPER_STREAM_PARTITION
        value: orders-us
      - name: SUPER_STREAM_ROUTING_KEY
        value: us
      image: app:2
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-jkwbk
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-a1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-jkwbk
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:42Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:42Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:2
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:42Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.26"
    podIPs:
    - ip: "10.128.0.26"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:42Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      weir.dev/reads: orders-a.pac
    creationTimestamp: "2026-12-31T14:07:42Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-a.pac
      weir.dev/consumer: promoted
      weir.dev/revision: d46911350b5577a9
    name: promoted-2
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: promoted
      uid: 7aa93a90-6569-4882-831f-f10a11423fb2
    uid: bbce68d3-499e-48f6-b5bd-9af7ef4da7f1
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: promoted
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: promoted
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: orders
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v2.promoted
      - name: SUPER_STREAM_PARTITION
        value: orders-a.pac
      - name: SUPER_STREAM_ROUTING_KEY
        value: a.pac
      image: app:2
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-86v8s
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-b1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-86v8s
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:42Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:42Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:2
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:42Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.28"
    podIPs:
    - ip: "10.128.0.28"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:42Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      weir.dev/reads: orders-eu
    creationTimestamp: "2026-12-31T14:07:40Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-eu
      weir.dev/consumer: queued
      weir.dev/revision: dc4ed43b783e1063
    name: queued-0
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: queued
      uid: c960efed-b990-434e-8dca-1395e75b9047
    uid: c63313b1-cd42-491a-8fbf-2adb5d9f199d
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: queued
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: queued
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: orders
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v2.queued
      - name: SUPER_STREAM_PARTITION
        value: orders-eu
      - name: SUPER_STREAM_ROUTING_KEY
        value: eu
      image: app:1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-bn7wq
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-b1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-bn7wq
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:40Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:40Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:1
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:40Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.13"
    podIPs:
    - ip: "10.128.0.13"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:40Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      weir.dev/reads: orders-us
    creationTimestamp: "2026-12-31T14:07:40Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-us
      weir.dev/consumer: queued
      weir.dev/revision: e8eb2516d7c71c8c
    name: queued-1
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: queued
      uid: c960efed-b990-434e-8dca-1395e75b9047
    uid: aa3218da-da32-43c6-ac0b-18142d1ce249
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: queued
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: queued
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: orders
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v2.queued
      - name: SUPER_STREAM_PARTITION
        value: orders-us
      - name: SUPER_STREAM_ROUTING_KEY
        value: us
      image: app:1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-2wnwf
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-a1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-2wnwf
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:40Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:40Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:1
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:40Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.14"
    podIPs:
    - ip: "10.128.0.14"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:40Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      weir.dev/reads: orders-a.pac
    creationTimestamp: "2026-12-31T14:07:40Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-a.pac
      weir.dev/consumer: queued
      weir.dev/revision: 3211b12a9ea5f185
    name: queued-2
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: queued
      uid: c960efed-b990-434e-8dca-1395e75b9047
    uid: 432a4480-de57-4654-a8d6-100e0a71cff9
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: queued
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: queued
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: orders
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v2.queued
      - name: SUPER_STREAM_PARTITION
        value: orders-a.pac
      - name: SUPER_STREAM_ROUTING_KEY
        value: a.pac
      image: app:1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-pn8nl
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-c1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-pn8nl
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:40Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:40Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:1
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:40Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.15"
    podIPs:
    - ip: "10.128.0.15"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:40Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      weir.dev/reads: reserved-apac
    creationTimestamp: "2026-12-31T14:07:51Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: reserved
      rabbitmq.com/super-stream-partition: reserved-apac
      weir.dev/consumer: resetting
      weir.dev/revision: 132037de3ce22d0e
    name: resetting-2
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: resetting
      uid: edd37402-8e39-49ee-8d78-991502950a4a
    uid: d385e08f-6885-4795-947e-63f6b2fb23ab
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: resetting
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: resetting
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: reserved
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: resetting
      - name: SUPER_STREAM_PARTITION
        value: reserved-apac
      - name: SUPER_STREAM_ROUTING_KEY
        value: apac
      image: app:1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-qzr4l
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-c1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-qzr4l
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:51Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:51Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:1
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:51Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.52"
    podIPs:
    - ip: "10.128.0.52"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:51Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      weir.dev/reads: orders-eu
    creationTimestamp: "2026-12-31T14:07:45Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-eu
      weir.dev/consumer: reverted
      weir.dev/revision: dc4ed43b783e1063
    name: reverted-0
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: reverted
      uid: 91b4c77d-de65-47a7-b107-3268c6a823db
    uid: 4ec555de-7b27-427f-8b60-ab8266531a0d
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: reverted
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: reverted
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: orders
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v2.reverted
      - name: SUPER_STREAM_PARTITION
        value: orders-eu
      - name: SUPER_STREAM_ROUTING_KEY
        value: eu
      image: app:1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-4gwll
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-a1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-4gwll
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:45Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:45Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:1
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:45Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.37"
    podIPs:
    - ip: "10.128.0.37"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:45Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      weir.dev/reads: orders-us
    creationTimestamp: "2026-12-31T14:07:44Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-us
      weir.dev/consumer: reverted
      weir.dev/revision: e8eb2516d7c71c8c
    name: reverted-1
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: reverted
      uid: 91b4c77d-de65-47a7-b107-3268c6a823db
    uid: 992b2f90-3883-44da-bf1a-891bcf121eb3
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: reverted
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: reverted
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: orders
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v2.reverted
      - name: SUPER_STREAM_PARTITION
        value: orders-us
      - name: SUPER_STREAM_ROUTING_KEY
        value: us
      image: app:1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-9vkkq
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-b1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-9vkkq
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:44Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:44Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:1
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:44Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.34"
    podIPs:
    - ip: "10.128.0.34"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:44Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      weir.dev/reads: orders-a.pac
    creationTimestamp: "2026-12-31T14:07:44Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-a.pac
      weir.dev/consumer: reverted
      weir.dev/revision: 3211b12a9ea5f185
    name: reverted-2
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: reverted
      uid: 91b4c77d-de65-47a7-b107-3268c6a823db
    uid: 03e00707-24b1-4f48-8cef-da21c7954dbe
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: reverted
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: reverted
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: orders
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v2.reverted
      - name: SUPER_STREAM_PARTITION
        value: orders-a.pac
      - name: SUPER_STREAM_ROUTING_KEY
        value: a.pac
      image: app:1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-klvkw
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-c1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-klvkw
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:44Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:44Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:1
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:44Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.35"
    podIPs:
    - ip: "10.128.0.35"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:44Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      weir.dev/reads: reserved-us
    creationTimestamp: "2026-12-31T14:07:46Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: reserved
      rabbitmq.com/super-stream-partition: reserved-us
      weir.dev/consumer: started
      weir.dev/revision: acffce5e7f468c71
    name: started-1
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: started
      uid: 211776ce-6895-4fc4-af78-8ab2eb0f9955
    uid: b8a23f19-090d-43c5-8638-9bb8c97b509d
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: started
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: started
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: reserved
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: started
      - name: SUPER_STREAM_PARTITION
        value: reserved-us
      - name: SUPER_STREAM_ROUTING_KEY
        value: us
      image: app:1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-5n6f6
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-c1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-5n6f6
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:46Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:46Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:1
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:46Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.45"
    podIPs:
    - ip: "10.128.0.45"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:46Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      weir.dev/reads: reserved-apac
    creationTimestamp: "2026-12-31T14:07:46Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: reserved
      rabbitmq.com/super-stream-partition: reserved-apac
      weir.dev/consumer: started
      weir.dev/revision: 132037de3ce22d0e
    name: started-2
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: started
      uid: 211776ce-6895-4fc4-af78-8ab2eb0f9955
    uid: af58cef5-12b4-4ec4-8256-957c1fce2a3e
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: started
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: started
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: reserved
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: started
      - name: SUPER_STREAM_PARTITION
        value: reserved-apac
      - name: SUPER_STREAM_ROUTING_KEY
        value: apac
      image: app:1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-z4qqz
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-a1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-z4qqz
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:46Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:46Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:1
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:46Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.46"
    podIPs:
    - ip: "10.128.0.46"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:46Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      weir.dev/reads: orders-eu
    creationTimestamp: "2026-12-31T14:07:45Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-eu
      weir.dev/consumer: stateful
      weir.dev/revision: 3c3aedccc02f25e8
    name: stateful-0
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: stateful
      uid: f8fef056-2453-480b-8f9e-69bbaa751513
    uid: 1ee7f49d-a6f8-45d1-80ce-bdd0403b97aa
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: stateful
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: stateful
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: orders
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v2.stateful
      - name: SUPER_STREAM_PARTITION
        value: orders-eu
      - name: SUPER_STREAM_ROUTING_KEY
        value: eu
      image: app:1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-qfpkm
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-a1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: state
      persistentVolumeClaim:
        claimName: state-stateful-0
    - name: kube-api-access-qfpkm
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:45Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:45Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:1
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:45Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.41"
    podIPs:
    - ip: "10.128.0.41"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:45Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      weir.dev/reads: orders-us
    creationTimestamp: "2026-12-31T14:07:45Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-us
      weir.dev/consumer: stateful
      weir.dev/revision: 96bafa26ce196e10
    name: stateful-1
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: stateful
      uid: f8fef056-2453-480b-8f9e-69bbaa751513
    uid: 85c4075e-73d0-4998-8a94-c3cd8d5ada2e
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: stateful
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: stateful
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: orders
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v2.stateful
      - name: SUPER_STREAM_PARTITION
        value: orders-us
      - name: SUPER_STREAM_ROUTING_KEY
        value: us
      image: app:1
      imagePullPolicy: IfNotPresent
      name: app
      resources:
        limits:
          memory: 64Mi
        requests:
          memory: 64Mi
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-p7g4f
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-a1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: state
      persistentVolumeClaim:
        claimName: state-stateful-1
    - name: kube-api-access-p7g4f
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:45Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:45Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:1
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:45Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.43"
    podIPs:
    - ip: "10.128.0.43"
    qosClass: Burstable
    startTime: "2026-12-31T14:07:45Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
      weir.dev/reads: orders-a.pac
    creationTimestamp: "2026-12-31T14:07:45Z"
    generation: 1
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-a.pac
      weir.dev/consumer: stateful
      weir.dev/revision: 18120e5501c575a5
    name: stateful-2
    namespace: upgrade-v2
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: stateful
      uid: f8fef056-2453-480b-8f9e-69bbaa751513
    uid: cc145689-7531-45c1-a18b-1f106fa6e4d4
  spec:
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: stateful
            topologyKey: kubernetes.io/hostname
          weight: 100
        - podAffinityTerm:
            labelSelector:
              matchLabels:
                weir.dev/consumer: stateful
            topologyKey: topology.kubernetes.io/zone
          weight: 99
    containers:
    - env:
      - name: SUPER_STREAM
        value: orders
      - name: SUPER_STREAM_VHOST
        value: upgrade-v2
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v2.stateful
      - name: SUPER_STREAM_PARTITION
        value: orders-a.pac
      - name: SUPER_STREAM_ROUTING_KEY
        value: a.pac
      image: app:1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-4fqlw
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: sim-shared-a1
    nodeSelector:
      lab.weir.dev/pool: shared
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - key: lab.weir.dev/pool
      value: shared
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: state
      persistentVolumeClaim:
        claimName: state-stateful-2
    - name: kube-api-access-4fqlw
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:45Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-31T14:07:45Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: app:1
      imageID: ""
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: "2026-12-31T14:07:45Z"
    message: simulated as ready
    phase: Running
    podIP: "10.128.0.42"
    podIPs:
    - ip: "10.128.0.42"
    qosClass: BestEffort
    startTime: "2026-12-31T14:07:45Z"
