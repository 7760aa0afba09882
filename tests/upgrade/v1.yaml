# Written by `cargo lab record`. Never edit it: every later version must take this over.
namespace: upgrade-v1
broker:
  bindings:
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
      x-stream-partition-order: 2
    destination: orders-a.pac
    destination_type: queue
    routing_key: a.pac
    source: orders
  exchanges:
  - arguments:
      x-super-stream: true
      x-weir-owner: upgrade-v1/orders
    auto_delete: false
    durable: true
    internal: false
    name: orders
    type: direct
  - arguments:
      x-super-stream: true
    auto_delete: false
    durable: true
    internal: false
    name: legacy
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
      x-weir-owner: upgrade-v1/orders
    auto_delete: false
    durable: true
    name: orders-a.pac
  - arguments:
      x-queue-leader-locator: balanced
      x-queue-type: stream
      x-weir-owner: upgrade-v1/orders
    auto_delete: false
    durable: true
    name: orders-eu
  - arguments:
      x-queue-leader-locator: balanced
      x-queue-type: stream
      x-weir-owner: upgrade-v1/orders
    auto_delete: false
    durable: true
    name: orders-us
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
objects:
- apiVersion: weir.dev/v1alpha1
  kind: SuperStream
  metadata:
    name: legacy
    namespace: upgrade-v1
    uid: ff3b26c5-331c-43bd-87a5-64748591715e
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
    vhost: upgrade-v1
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T14:40:48Z"
      message: the broker holds the super stream, with 2 partitions
      observedGeneration: 1
      reason: Confirmed
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-25T14:40:48Z"
      message: Weir's policy is in force on every partition
      observedGeneration: 1
      reason: PolicyInForce
      status: "True"
      type: RetentionApplied
    name: legacy
    observedGeneration: 1
    partitionCount: 2
    partitions:
    - legacy-0
    - legacy-1
    routingKeys:
    - "0"
    - "1"
    vhost: upgrade-v1
- apiVersion: weir.dev/v1alpha1
  kind: SuperStream
  metadata:
    finalizers:
    - weir.dev/delete-super-stream
    name: orders
    namespace: upgrade-v1
    uid: efd146b4-9e40-458c-a800-c64a426bced1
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
    vhost: upgrade-v1
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T14:40:48Z"
      message: the broker holds the super stream, with 3 partitions
      observedGeneration: 1
      reason: Confirmed
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-25T14:40:48Z"
      message: Weir's policy is in force on every partition
      observedGeneration: 1
      reason: PolicyInForce
      status: "True"
      type: RetentionApplied
    name: orders
    observedGeneration: 1
    partitionCount: 3
    partitions:
    - orders-eu
    - orders-us
    - orders-a.pac
    routingKeys:
    - eu
    - us
    - a.pac
    vhost: upgrade-v1
- apiVersion: weir.dev/v1alpha1
  kind: SuperStreamConsumer
  metadata:
    name: balanced
    namespace: upgrade-v1
    uid: 6bc6941a-ebd8-4a9f-849e-15b54b96c783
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
      progressDeadlineSeconds: 600
      type: RollingRecreate
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T14:40:49Z"
      message: 2 of 2 pods are Ready
      observedGeneration: 2
      reason: PodsReady
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-25T14:40:49Z"
      message: "nobody reads legacy-0, legacy-1: check the pods' logs, and that they subscribe under the consumer name"
      observedGeneration: 2
      reason: NoReader
      status: "False"
      type: Consuming
    desiredReplicas: 2
    observedGeneration: 2
    readyReplicas: 2
    replicas: 2
    selector: weir.dev/consumer=balanced
    updateProgress:
      release: 29875a46cc1a044c
      updateEndedAt: "2026-12-25T14:40:49Z"
      updateStartedAt: "2026-12-25T14:40:49Z"
    updatedReplicas: 2
- apiVersion: weir.dev/v1alpha1
  kind: SuperStreamConsumer
  metadata:
    name: finished
    namespace: upgrade-v1
    uid: 2efd5f71-8420-4dc2-8ca7-d5a2b1820167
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
      progressDeadlineSeconds: 600
      type: RollingRecreate
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T14:40:49Z"
      message: 3 of 3 pods are Ready
      observedGeneration: 2
      reason: PodsReady
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-25T14:40:48Z"
      message: "nobody reads orders-eu (pod finished-0), orders-us (pod finished-1), orders-a.pac (pod finished-2): check the pods' logs, and that they subscribe under the consumer name"
      observedGeneration: 2
      reason: NoReader
      status: "False"
      type: Consuming
    desiredReplicas: 3
    observedGeneration: 2
    readyReplicas: 3
    replicas: 3
    selector: weir.dev/consumer=finished
    updateProgress:
      release: 3ff6e11e3b322a98
      updateEndedAt: "2026-12-25T14:40:49Z"
      updateStartedAt: "2026-12-25T14:40:48Z"
    updatedReplicas: 3
- apiVersion: weir.dev/v1alpha1
  kind: SuperStreamConsumer
  metadata:
    annotations:
      update-sync-group: payments
    name: halfway
    namespace: upgrade-v1
    uid: 15e6b2c0-4bf0-4c78-9927-ab752d153bfb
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
      progressDeadlineSeconds: 2147483647
      type: RollingRecreate
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T14:40:49Z"
      message: "2 of 3 pods are updated: halfway-1 (orders-us) is not Ready on node sim-shared-a1"
      observedGeneration: 2
      reason: Updating
      status: "False"
      type: Ready
    - lastTransitionTime: "2026-12-25T14:40:49Z"
      message: "2 of 3 pods are updated: halfway-1 (orders-us) is not Ready on node sim-shared-a1"
      observedGeneration: 2
      reason: Updating
      status: "True"
      type: Reconciling
    - lastTransitionTime: "2026-12-25T14:40:49Z"
      message: "nobody reads orders-eu (pod halfway-0), orders-us (pod halfway-1), orders-a.pac (pod halfway-2): check the pods' logs, and that they subscribe under the consumer name"
      observedGeneration: 2
      reason: NoReader
      status: "False"
      type: Consuming
    desiredReplicas: 3
    observedGeneration: 2
    readyReplicas: 2
    replicas: 3
    selector: weir.dev/consumer=halfway
    updateProgress:
      currentlyUpdating:
      - halfway-1
      lastProgressAt: "2026-12-25T14:40:49Z"
      mostAvailable: 1
      moved: 0-1
      release: bf79da79161a0e5d
      updateStartedAt: "2026-12-25T14:40:49Z"
    updatedReplicas: 2
- apiVersion: weir.dev/v1alpha1
  kind: SuperStreamConsumer
  metadata:
    annotations:
      update-sync-group: payments
    name: queued
    namespace: upgrade-v1
    uid: 931e532f-aafb-4c76-9e5f-13d7dbb26fbe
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
      progressDeadlineSeconds: 2147483647
      type: RollingRecreate
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T14:40:50Z"
      message: >-
        halfway holds the turn of update group payments, with 1 consumer ahead of this
        one
      observedGeneration: 2
      reason: Updating
      status: "False"
      type: Ready
    - lastTransitionTime: "2026-12-25T14:40:50Z"
      message: >-
        halfway holds the turn of update group payments, with 1 consumer ahead of this
        one
      observedGeneration: 2
      reason: WaitingForUpdateGroup
      status: "True"
      type: Reconciling
    - lastTransitionTime: "2026-12-25T14:40:49Z"
      message: "nobody reads orders-eu (pod queued-0), orders-us (pod queued-1), orders-a.pac (pod queued-2): check the pods' logs, and that they subscribe under the consumer name"
      observedGeneration: 2
      reason: NoReader
      status: "False"
      type: Consuming
    desiredReplicas: 3
    observedGeneration: 2
    readyReplicas: 3
    replicas: 3
    selector: weir.dev/consumer=queued
    updateProgress:
      mostAvailable: 0
      release: c5168d4f6c8bd8b2
      updateStartedAt: "2026-12-25T14:40:50Z"
    updatedReplicas: 0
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
    labels:
      weir.dev/consumer: balanced
    name: balanced-c491c09c9c38d1dc
    namespace: upgrade-v1
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: balanced
      uid: 6bc6941a-ebd8-4a9f-849e-15b54b96c783
    uid: 61469971-60bc-4226-b119-baab87c33933
  revision: 2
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
    labels:
      weir.dev/consumer: finished
    name: finished-33bb466b6dbf032a
    namespace: upgrade-v1
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: finished
      uid: 2efd5f71-8420-4dc2-8ca7-d5a2b1820167
    uid: 2de4eaee-4947-43e7-805a-ee3e3ad1b872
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
    labels:
      weir.dev/consumer: halfway
    name: halfway-e74d6fd1f919afbd
    namespace: upgrade-v1
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: halfway
      uid: 15e6b2c0-4bf0-4c78-9927-ab752d153bfb
    uid: 1907d850-90ff-4233-9882-034c1bf324d4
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
    labels:
      weir.dev/consumer: queued
    name: queued-66210951fe2affe2
    namespace: upgrade-v1
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: queued
      uid: 931e532f-aafb-4c76-9e5f-13d7dbb26fbe
    uid: 884abe25-b5d4-4f1a-ae01-68785d23405a
  revision: 1
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    annotations:
      weir.dev/queue: >-
        halfway/15e6b2c0-4bf0-4c78-9927-ab752d153bfb,queued/931e532f-aafb-4c76-9e5f-13d7dbb26fbe
      weir.dev/update-group: payments
    labels:
      weir.dev/update-group: 729270c17d0430b5
    name: weir-group-729270c17d0430b5
    namespace: upgrade-v1
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      kind: SuperStreamConsumer
      name: halfway
      uid: 15e6b2c0-4bf0-4c78-9927-ab752d153bfb
    - apiVersion: weir.dev/v1alpha1
      kind: SuperStreamConsumer
      name: queued
      uid: 931e532f-aafb-4c76-9e5f-13d7dbb26fbe
    uid: abab6b33-48da-4177-adc5-2e9632fd6a57
  spec:
    holderIdentity: halfway
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    labels:
      weir.dev/consumer: balanced
    name: balanced
    namespace: upgrade-v1
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: balanced
      uid: 6bc6941a-ebd8-4a9f-849e-15b54b96c783
    uid: 71bc3cb5-2c0b-42eb-9bfd-cf8af4805567
  spec:
    minAvailable: 1
    selector:
      matchLabels:
        weir.dev/consumer: balanced
    unhealthyPodEvictionPolicy: AlwaysAllow
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    labels:
      weir.dev/consumer: finished
    name: finished
    namespace: upgrade-v1
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: finished
      uid: 2efd5f71-8420-4dc2-8ca7-d5a2b1820167
    uid: b0af5df3-9ddb-47d2-963d-b233fefad788
  spec:
    minAvailable: 2
    selector:
      matchLabels:
        weir.dev/consumer: finished
    unhealthyPodEvictionPolicy: AlwaysAllow
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    labels:
      weir.dev/consumer: halfway
    name: halfway
    namespace: upgrade-v1
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: halfway
      uid: 15e6b2c0-4bf0-4c78-9927-ab752d153bfb
    uid: 756ee2f0-6af0-4ad3-aa2c-0fe48f37a92c
  spec:
    minAvailable: 2
    selector:
      matchLabels:
        weir.dev/consumer: halfway
    unhealthyPodEvictionPolicy: AlwaysAllow
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    labels:
      weir.dev/consumer: queued
    name: queued
    namespace: upgrade-v1
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: queued
      uid: 931e532f-aafb-4c76-9e5f-13d7dbb26fbe
    uid: 7e844be5-e399-4239-88fe-040e391d9d54
  spec:
    minAvailable: 2
    selector:
      matchLabels:
        weir.dev/consumer: queued
    unhealthyPodEvictionPolicy: AlwaysAllow
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata:
    labels:
      weir.dev/consumer: balanced
    name: balanced
    namespace: upgrade-v1
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: balanced
      uid: 6bc6941a-ebd8-4a9f-849e-15b54b96c783
    uid: e01189bb-aaef-40a9-8fd6-5b70a1de2409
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
    labels:
      weir.dev/consumer: finished
    name: finished
    namespace: upgrade-v1
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: finished
      uid: 2efd5f71-8420-4dc2-8ca7-d5a2b1820167
    uid: 59bbd564-1fb4-4097-abe7-9a57a6446008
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
  kind: Pod
  metadata:
    annotations:
      weir.dev/reads: 4a688fa379a8ff93
    labels:
      rabbitmq.com/super-stream: legacy
      weir.dev/consumer: balanced
      weir.dev/revision: 9bdcda28f2bee5d8
    name: balanced-0
    namespace: upgrade-v1
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: balanced
      uid: 6bc6941a-ebd8-4a9f-849e-15b54b96c783
    uid: 2c9ad21c-bb46-444a-b09b-d59f9cf65cfd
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
        value: upgrade-v1
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v1.balanced
      image: app:2
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-7k5vw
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
    - name: kube-api-access-7k5vw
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
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      weir.dev/reads: 4a688fa379a8ff93
    labels:
      rabbitmq.com/super-stream: legacy
      weir.dev/consumer: balanced
      weir.dev/revision: 9bdcda28f2bee5d8
    name: balanced-1
    namespace: upgrade-v1
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: balanced
      uid: 6bc6941a-ebd8-4a9f-849e-15b54b96c783
    uid: 0c076b96-069a-4136-9382-4a6e3994820e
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
        value: upgrade-v1
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v1.balanced
      image: app:2
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-nkchl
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
    - name: kube-api-access-nkchl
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
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      note: a & b <é>
      weir.dev/reads: orders-eu
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-eu
      team: pay
      weir.dev/consumer: finished
      weir.dev/revision: 83ab23da7d90b8f4
    name: finished-0
    namespace: upgrade-v1
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: finished
      uid: 2efd5f71-8420-4dc2-8ca7-d5a2b1820167
    uid: 69936e55-cef5-41bf-beac-e6b99cf6effd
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
        value: upgrade-v1
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v1.finished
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
        name: kube-api-access-85r5t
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
    - name: kube-api-access-85r5t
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
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      note: a & b <é>
      weir.dev/reads: orders-us
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-us
      team: pay
      weir.dev/consumer: finished
      weir.dev/revision: dc7f861d9558b323
    name: finished-1
    namespace: upgrade-v1
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: finished
      uid: 2efd5f71-8420-4dc2-8ca7-d5a2b1820167
    uid: f716fbff-3099-41b7-8d8b-ab1134b1c80c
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
        value: upgrade-v1
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v1.finished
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
        name: kube-api-access-ccc88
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
    - name: kube-api-access-ccc88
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
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      note: a & b <é>
      weir.dev/reads: orders-a.pac
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-a.pac
      team: pay
      weir.dev/consumer: finished
      weir.dev/revision: 3565831cb98e18c8
    name: finished-2
    namespace: upgrade-v1
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: finished
      uid: 2efd5f71-8420-4dc2-8ca7-d5a2b1820167
    uid: f4f27e3c-3ba3-418d-aaab-1ab319cceb49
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
        value: upgrade-v1
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v1.finished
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
        name: kube-api-access-92ftc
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
    - name: kube-api-access-92ftc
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
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      lab.weir.dev/state: ready
      weir.dev/reads: orders-eu
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-eu
      weir.dev/consumer: halfway
      weir.dev/revision: 6c3d54f444dbb1fd
    name: halfway-0
    namespace: upgrade-v1
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: halfway
      uid: 15e6b2c0-4bf0-4c78-9927-ab752d153bfb
    uid: 2185e119-0671-43a5-a6e8-73f27e629c62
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
        value: upgrade-v1
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v1.halfway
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
        name: kube-api-access-zldlf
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
    - name: kube-api-access-zldlf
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
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      weir.dev/reads: orders-us
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-us
      weir.dev/consumer: halfway
      weir.dev/revision: 331899f3cffbe95a
    name: halfway-1
    namespace: upgrade-v1
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: halfway
      uid: 15e6b2c0-4bf0-4c78-9927-ab752d153bfb
    uid: 8cc10b7a-568b-47c6-bed7-ef567f1278af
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
        value: upgrade-v1
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v1.halfway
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
        name: kube-api-access-trt77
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
    - name: kube-api-access-trt77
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
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      weir.dev/reads: orders-a.pac
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-a.pac
      weir.dev/consumer: halfway
      weir.dev/revision: afc9e269b0af9b94
    name: halfway-2
    namespace: upgrade-v1
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: halfway
      uid: 15e6b2c0-4bf0-4c78-9927-ab752d153bfb
    uid: 0e055750-f718-4e6d-be9b-ad635c525a34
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
        value: upgrade-v1
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v1.halfway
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
        name: kube-api-access-8psmr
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
    - name: kube-api-access-8psmr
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
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      weir.dev/reads: orders-eu
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-eu
      weir.dev/consumer: queued
      weir.dev/revision: f9698b0b24bfbda7
    name: queued-0
    namespace: upgrade-v1
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: queued
      uid: 931e532f-aafb-4c76-9e5f-13d7dbb26fbe
    uid: 56e92344-7e1b-45f7-a414-755102727f4f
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
        value: upgrade-v1
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v1.queued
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
        name: kube-api-access-djw2f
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
    - name: kube-api-access-djw2f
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
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      weir.dev/reads: orders-us
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-us
      weir.dev/consumer: queued
      weir.dev/revision: b21e6fb407d918aa
    name: queued-1
    namespace: upgrade-v1
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: queued
      uid: 931e532f-aafb-4c76-9e5f-13d7dbb26fbe
    uid: ba766f2f-2463-4e85-a589-3974396e9d66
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
        value: upgrade-v1
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v1.queued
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
        name: kube-api-access-bfx9n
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
    - name: kube-api-access-bfx9n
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
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      weir.dev/reads: orders-a.pac
    labels:
      rabbitmq.com/super-stream: orders
      rabbitmq.com/super-stream-partition: orders-a.pac
      weir.dev/consumer: queued
      weir.dev/revision: afc9e269b0af9b94
    name: queued-2
    namespace: upgrade-v1
    ownerReferences:
    - apiVersion: weir.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: SuperStreamConsumer
      name: queued
      uid: 931e532f-aafb-4c76-9e5f-13d7dbb26fbe
    uid: 26edd46d-153b-4751-8fdd-d545b4b5248e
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
        value: upgrade-v1
      - name: SUPER_STREAM_CONSUMER_NAME
        value: upgrade-v1.queued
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
        name: kube-api-access-vcmhm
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
    - name: kube-api-access-vcmhm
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
