# Generated from the types by `cargo generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: superstreamconsumers.weir.dev
spec:
  group: weir.dev
  names:
    categories:
    - weir
    kind: SuperStreamConsumer
    plural: superstreamconsumers
    shortNames:
    - ssc
    singular: superstreamconsumer
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.superStreamReference.name
      name: Stream
      type: string
    - jsonPath: .status.desiredReplicas
      name: Desired
      type: integer
    - jsonPath: .status.readyReplicas
      name: Ready
      type: integer
    - jsonPath: .status.updatedReplicas
      name: Updated
      type: integer
    - jsonPath: .status.lag
      name: Lag
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Status
      type: string
    - jsonPath: .status.summary
      name: Summary
      type: string
    - jsonPath: .status.oldestUnhandledAt
      name: Behind
      type: date
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Consuming")].status
      name: Consuming
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: The pods that read a SuperStream, with one reader at a time on each partition.
        properties:
          spec:
            description: The pods that should read a super stream.
            properties:
              assignment:
                description: |-
                  How partitions are shared out. PerPartition, the default, runs one pod for each. Balanced runs equal
                  pods, among which the broker picks each partition's single active consumer. Immutable.
                enum:
                - PerPartition
                - Balanced
                type: string
              autoscaling:
                description: Sets replicas from load or from lag. Balanced only.
                nullable: true
                properties:
                  enabled:
                    description: Whether autoscaling is on. Defaults to true when this block is present.
                    nullable: true
                    type: boolean
                  maxReplicas:
                    description: The most pods; the number of partitions caps it further. Defaults to 4.
                    format: int32
                    nullable: true
                    type: integer
                  minReplicas:
                    description: |-
                      The fewest pods. With targetLag it may be 0, and the consumer then sleeps while it has nothing to do.
                      Defaults to 2.
                    format: int32
                    nullable: true
                    type: integer
                  resourceName:
                    description: >-
                      The resource whose use is held at its target by a HorizontalPodAutoscaler.
                      Defaults to cpu.
                    enum:
                    - cpu
                    - memory
                    type: string
                  resourceUtilization:
                    description: That target, as a percentage of the pods' requests. Defaults to 90.
                    format: int32
                    nullable: true
                    type: integer
                  targetLag:
                    description: "Scales on lag instead of on a resource: the number of messages that each pod may be behind."
                    format: int64
                    nullable: true
                    type: integer
                type: object
              consumerName:
                description: >-
                  The name that offsets are stored under. Defaults to "namespace.name".
                  Immutable, except under StartNotChosen.
                nullable: true
                type: string
              consumerPodSpec:
                description: What the pods run. Required.
                nullable: true
                properties:
                  default:
                    description: A Kubernetes PodSpec, for every pod that has none of its own.
                    nullable: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  overrides:
                    description: >-
                      Changes to the pod specs of some partitions, which so follow every other edit.
                      PerPartition only.
                    items:
                      properties:
                        patch:
                          description: |-
                            Part of a PodSpec, which is merged as by kubectl patch: containers, variables, volumes, mounts and ports by their
                            keys, with added items first. Most other lists are replaced. Required. It may hold no null and no $patch, so it
                            cannot remove anything.
                          nullable: true
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        routingKeys:
                          description: The partitions, by their keys. Required. A key may be in only one override.
                          items:
                            type: string
                          nullable: true
                          type: array
                      type: object
                    nullable: true
                    type: array
                  perRoutingKey:
                    additionalProperties:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    description: |-
                      A PodSpec for the partition of each routing key listed, which replaces default whole, so its image must be
                      changed too. Prefer overrides. A partition with neither this nor default gets no pod. PerPartition only.
                    nullable: true
                    type: object
                type: object
              delivery:
                description: |-
                  Has a sidecar read the stream, post each message to the program over HTTP, and store the offsets. A change begins
                  a release.
                nullable: true
                properties:
                  concurrency:
                    description: |-
                      How many requests may be in flight for each partition, from 1 to 1000. Defaults to 1. More needs a key, or
                      ordering: None.
                    format: int32
                    nullable: true
                    type: integer
                  connectionSecret:
                    description: The sidecar's login to the broker. Required.
                    nullable: true
                    properties:
                      name:
                        description: |-
                          A Secret of this namespace with the keys streamUri, username and password, and optionally ca.crt, tls.crt and
                          tls.key.
                        nullable: true
                        type: string
                    type: object
                  deadLetter:
                    description: Lets the handler, or a person, set a message aside.
                    nullable: true
                    properties:
                      maxInARow:
                        description: |-
                          How many messages of a partition the handler may set aside with no success between them, from 1 to 1000000. A
                          further one is a failed attempt. Defaults to 10.
                        format: int32
                        nullable: true
                        type: integer
                      superStreamReference:
                        description: The SuperStream whose first partition takes the letters. Required.
                        nullable: true
                        properties:
                          name:
                            description: >-
                              A SuperStream of this namespace, on the broker and the vhost of the one that is
                              read. It serves one consumer name.
                            nullable: true
                            type: string
                        type: object
                    type: object
                  key:
                    description: Where a message has its key. Set one of the three.
                    nullable: true
                    properties:
                      header:
                        description: |-
                          The name of an application property, an AMQP 0-9-1 header, or an annotation that begins with "x-". Case
                          counts only between two that differ by nothing else.
                        nullable: true
                        type: string
                      json:
                        description: >-
                          A JSON pointer into the body, such as /customer/id. It leads to a string, a
                          number or a boolean.
                        nullable: true
                        type: string
                      property:
                        description: A standard property of AMQP 1.0.
                        enum:
                        - message-id
                        - user-id
                        - to
                        - subject
                        - reply-to
                        - correlation-id
                        - content-type
                        - content-encoding
                        - absolute-expiry-time
                        - creation-time
                        - group-id
                        - group-sequence
                        - reply-to-group-id
                        type: string
                    type: object
                  metricsPort:
                    description: The port on which the sidecar serves /metrics. Defaults to 19552.
                    format: int32
                    nullable: true
                    type: integer
                  ordering:
                    description: |-
                      Which messages go one at a time, in order: all of a Partition, those of each Key, or None. Defaults to Key beside
                      key, and otherwise to Partition.
                    enum:
                    - Partition
                    - Key
                    - None
                    type: string
                  path:
                    description: The path to post to. Defaults to "/".
                    nullable: true
                    type: string
                  port:
                    description: The port on which the handler listens, at 127.0.0.1. Required.
                    format: int32
                    nullable: true
                    type: integer
                  resources:
                    description: >-
                      The sidecar's requests and limits. They are merged over requests of 50m and
                      32Mi, and limits of 1 and 256Mi.
                    nullable: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  timeoutSeconds:
                    description: How long one request may take, from 1 to 3600. Defaults to 20.
                    format: int32
                    nullable: true
                    type: integer
                type: object
              podDisruptionBudget:
                description: "How many pods a drain may evict. On by default, as maxUnavailable: 1."
                nullable: true
                properties:
                  enabled:
                    description: Whether to keep a PodDisruptionBudget. Defaults to true.
                    nullable: true
                    type: boolean
                  maxUnavailable:
                    description: "How many pods may be down: a count, or a percentage that rounds up. Excludes minAvailable."
                    nullable: true
                    x-kubernetes-int-or-string: true
                  minAvailable:
                    description: "How many pods must stay: a count, or a percentage that rounds up. Excludes maxUnavailable."
                    nullable: true
                    x-kubernetes-int-or-string: true
                type: object
              podMetadata:
                description: Labels and annotations for the pods. A change restarts them.
                nullable: true
                properties:
                  annotations:
                    additionalProperties:
                      nullable: true
                      type: string
                    description: Annotations for the pods.
                    nullable: true
                    type: object
                  creationTimestamp:
                    description: Kubernetes before 1.34 prints a null here, which may be pasted along.
                    nullable: true
                    type: string
                  labels:
                    additionalProperties:
                      nullable: true
                      type: string
                    description: Labels for the pods, beside Weir's own.
                    nullable: true
                    type: object
                type: object
              progress:
                description: >-
                  How Weir judges by the stored offsets whether messages are being handled. No
                  change restarts a pod.
                nullable: true
                properties:
                  enabled:
                    description: >-
                      Whether to read the stored offsets. Set false if the program keeps its offsets
                      elsewhere. Defaults to true.
                    nullable: true
                    type: boolean
                  restart:
                    description: |-
                      When to replace a Ready pod: Never, the default; WhenUnread, if its partition has had no reader for
                      stuckAfterSeconds; or WhenStuck, also if its partition is Stuck.
                    enum:
                    - Never
                    - WhenUnread
                    - WhenStuck
                    type: string
                  stuckAfterSeconds:
                    description: >-
                      How long messages may wait with no offset being stored before a partition is
                      Stuck. Defaults to 300.
                    format: int32
                    nullable: true
                    type: integer
                  tolerance:
                    description: >-
                      How many unhandled messages count as caught up, for a program that stores every
                      Nth offset. Defaults to 0.
                    format: int64
                    nullable: true
                    type: integer
                type: object
              replicas:
                description: |-
                  The number of pods, from 0 to 1000. Balanced only. Defaults to 2; left out of an update, it keeps its
                  value. Ignored while autoscaling is on.
                format: int32
                nullable: true
                type: integer
              restartOn:
                description: >-
                  The Secrets and ConfigMaps of this namespace whose data the pods read. A change
                  to one begins a release.
                nullable: true
                properties:
                  configMaps:
                    description: The names of up to 20 ConfigMaps.
                    items:
                      type: string
                    nullable: true
                    type: array
                  secrets:
                    description: The names of up to 20 Secrets.
                    items:
                      type: string
                    nullable: true
                    type: array
                type: object
              service:
                description: A ClusterIP Service over the pods, named as this resource.
                nullable: true
                properties:
                  ports:
                    description: The ports to serve; at least one.
                    items:
                      properties:
                        name:
                          description: The port's name. Required when there are several.
                          nullable: true
                          type: string
                        port:
                          description: The Service's port. Required.
                          format: int32
                          nullable: true
                          type: integer
                        protocol:
                          description: The protocol. Defaults to TCP.
                          enum:
                          - TCP
                          - UDP
                          - SCTP
                          type: string
                        targetPort:
                          description: The pods' port, by number or by name. Defaults to port.
                          nullable: true
                          x-kubernetes-int-or-string: true
                      type: object
                    nullable: true
                    type: array
                type: object
              startFrom:
                description: |-
                  Where to begin on a partition on which the name has no offset. For First and End, Weir stores that offset before
                  the pod starts; Program leaves it to the client. Left unset it is First, and no pod waits for over 30 seconds.
                  Under delivery only End needs a store.
                enum:
                - First
                - End
                - Program
                type: string
              superStreamReference:
                description: The SuperStream to read. Required. Immutable.
                nullable: true
                properties:
                  name:
                    description: The name of the SuperStream resource.
                    nullable: true
                    type: string
                  namespace:
                    description: |-
                      Its namespace. Defaults to this resource's. In another namespace, the SuperStream needs the annotation
                      rabbitmq.com/topology-allowed-namespaces.
                    nullable: true
                    type: string
                type: object
              suspend:
                description: >-
                  Whether to run no pods at all. It outranks strategy, groups, budgets and
                  autoscaling. Defaults to false.
                nullable: true
                type: boolean
              suspendedRoutingKeys:
                description: >-
                  The partitions that get no pod, by their keys. Their lag is still measured.
                  PerPartition only.
                items:
                  type: string
                nullable: true
                type: array
              updateStrategy:
                description: How a change reaches the pods.
                nullable: true
                properties:
                  canary:
                    description: The pods that a release moves first. It then waits.
                    nullable: true
                    properties:
                      holdSeconds:
                        description: |-
                          How long they must stay available before the release goes on. Without it, the release waits until the
                          annotation weir.dev/promote holds status.updateProgress.release.
                        format: int32
                        nullable: true
                        type: integer
                      pods:
                        description: How many pods go first. Excludes routingKeys.
                        format: int32
                        nullable: true
                        type: integer
                      routingKeys:
                        description: >-
                          The partitions whose pods go first, by their keys. PerPartition only. Excludes
                          pods.
                        items:
                          type: string
                        nullable: true
                        type: array
                    type: object
                  maxUnavailable:
                    description: |-
                      How many pods an update may have down, and how many of its new pods may be unproven: a count, or a
                      percentage that rounds down to at least 1. Defaults to 1.
                    nullable: true
                    x-kubernetes-int-or-string: true
                  minReadySeconds:
                    description: |-
                      How long a new pod must stay Ready to count as available. Unless it is set, the first pods of a release
                      must stay Ready for ten seconds, without a container restart.
                    format: int32
                    nullable: true
                    type: integer
                  onFailure:
                    description: |-
                      What happens when the deadline passes. Hold, the default, leaves the pods as they are. Rollback returns them to
                      the last good spec, until the pod spec changes.
                    enum:
                    - Hold
                    - Rollback
                    type: string
                  paused:
                    description: Whether to stop no further pod for a release. Defaults to false.
                    nullable: true
                    type: boolean
                  progressDeadlineSeconds:
                    description: >-
                      How long a release may go without progress before it is reported as stalled.
                      Defaults to 600.
                    format: int32
                    nullable: true
                    type: integer
                  type:
                    description: |-
                      RollingRecreate, the default, stops an outdated pod and then starts its successor. OnDelete stops
                      nothing, and ignores the other fields.
                    enum:
                    - RollingRecreate
                    - OnDelete
                    type: string
                  waitForProgress:
                    description: |-
                      Whether a new pod must have caught up, or have moved the stored offset, on each partition that it reads. Left
                      unset, it is on once the program has stored an offset, and waits for nothing that Weir cannot measure. True
                      implies waitForReader.
                    nullable: true
                    type: boolean
                  waitForReader:
                    description: |-
                      Whether a new pod counts as available only once the broker shows its subscription, a standby's included. For a
                      program that stores no offsets; otherwise prefer waitForProgress. While the broker cannot tell, the release waits.
                      Under Balanced, a subscription whose address is hidden counts after 150 seconds. Defaults to false.
                    nullable: true
                    type: boolean
                type: object
              volumeClaimTemplates:
                description: |-
                  Each gives every partition the PersistentVolumeClaim "template-consumer-number", as a volume with the template's
                  name. Weir never deletes one. At most 10. PerPartition only.
                items:
                  properties:
                    apiVersion:
                      description: May be left out, or be v1, as a StatefulSet prints it.
                      nullable: true
                      type: string
                    kind:
                      description: May be left out, or be PersistentVolumeClaim, as a StatefulSet prints it.
                      nullable: true
                      type: string
                    metadata:
                      description: Its name, and what the claims are marked with. Required.
                      nullable: true
                      properties:
                        annotations:
                          additionalProperties:
                            nullable: true
                            type: string
                          description: Annotations for the claims, beside Weir's own.
                          nullable: true
                          type: object
                        creationTimestamp:
                          description: Kubernetes before 1.34 prints a null here, which may be pasted along.
                          nullable: true
                          type: string
                        labels:
                          additionalProperties:
                            nullable: true
                            type: string
                          description: Labels for the claims, beside Weir's own.
                          nullable: true
                          type: object
                        name:
                          description: The name that containers mount it by. Required.
                          nullable: true
                          type: string
                      type: object
                    spec:
                      description: >-
                        A Kubernetes PersistentVolumeClaimSpec. Required. An edit reaches only claims
                        that are made later.
                      nullable: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    status:
                      description: >-
                        What a StatefulSet prints here may be pasted along. As there, it is no part of
                        the claims.
                      nullable: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  type: object
                nullable: true
                type: array
            type: object
            x-kubernetes-validations:
            - fieldPath: .replicas
              message: "a PerPartition consumer has one pod per partition: add partitions to its SuperStream, or set suspend to stop it"
              rule: "!has(self.replicas) || (has(self.assignment) && self.assignment == 'Balanced')"
            - fieldPath: .replicas
              message: write a count from 0 to 1000
              rule: "!has(self.replicas) || (self.replicas >= 0 && self.replicas <= 1000)"
          status:
            default:
              observedGeneration: -1
            description: The state of the pods, of their release, and of their reading.
            nullable: true
            properties:
              conditions:
                description: >-
                  Ready, Consuming and Advancing; Reconciling, Stalled, Suspended and
                  BacklogAtRisk while they are true.
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed.  If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
              deadLetterStreams:
                description: >-
                  Where the pods of the newest spec, and of the last good one, write dead
                  letters. It is written before any starts.
                items:
                  properties:
                    partition:
                      description: Its first partition's name on the broker.
                      type: string
                    superStream:
                      description: The SuperStream that deadLetter names.
                      type: string
                  type: object
                type: array
              deadLetters:
                description: The dead letters that wait for a redrive.
                nullable: true
                properties:
                  count:
                    description: How many wait. It is exact up to 1000, and absent when unknown.
                    format: int64
                    nullable: true
                    type: integer
                  lostUntil:
                    description: When MessagesLost ends, if letters were lost while they waited.
                    format: date-time
                    nullable: true
                    type: string
                  nearRetention:
                    description: >-
                      Whether it has used up 75% of maxAge, or is in the oldest quarter of a stream
                      that maxLengthBytes is cutting.
                    type: boolean
                  oldestAt:
                    description: When the oldest of them was written.
                    format: date-time
                    nullable: true
                    type: string
                  oldestOffset:
                    description: Its offset. If retention passes that, letters were lost.
                    format: int64
                    nullable: true
                    type: integer
                  partition:
                    description: The partition that holds them.
                    type: string
                type: object
              desiredReplicas:
                default: 0
                description: The number of pods there should be.
                format: int32
                type: integer
              hasStored:
                description: >-
                  Whether Weir has seen the program store an offset. A start position and an
                  OffsetReset do not count.
                nullable: true
                type: boolean
              heldPartitions:
                description: |-
                  The positions of the partitions that have no pod on purpose, as ranges: for a suspended key, a reset, a start,
                  a shared name or a growth.
                type: string
              lag:
                description: |-
                  Messages after the stored offsets, summed over the partitions. Where those say nothing of the program, messages
                  not yet delivered. Absent when it is unknown for any partition.
                format: int64
                nullable: true
                type: integer
              losses:
                description: The losses of the last day.
                items:
                  properties:
                    cause:
                      default: Retention
                      description: Retention dropped unhandled messages, or the partition was made anew.
                      enum:
                      - Retention
                      - Recreated
                      type: string
                    partitions:
                      description: The positions of the partitions, as ranges.
                      type: string
                    until:
                      description: "When MessagesLost ends for them: at the first full hour that is a day after the loss."
                      format: date-time
                      nullable: true
                      type: string
                  type: object
                type: array
              measuredAt:
                description: When these figures were taken. They are written again only when they change.
                format: date-time
                nullable: true
                type: string
              missedStart:
                description: Present while the status says StartNotStored of pods that have started.
                nullable: true
                properties:
                  cause:
                    description: Why the last of them did.
                    type: string
                  partitions:
                    description: >-
                      The positions of the partitions whose pods started with no offset stored, as
                      ranges.
                    type: string
                  since:
                    description: When the first of them was let go.
                    format: date-time
                    nullable: true
                    type: string
                  tooLate:
                    default: false
                    description: Whether a message lies at offset 0 or 1, so that no offset lies before it.
                    type: boolean
                  until:
                    description: A day after the last.
                    format: date-time
                    nullable: true
                    type: string
                type: object
              observedGeneration:
                default: -1
                description: >-
                  The generation of the spec that this status describes; -1 until the controller
                  has seen it.
                format: int64
                nullable: true
                type: integer
              offsetReset:
                description: >-
                  The OffsetReset for which partitions are held. It is written before their pods
                  are stopped.
                nullable: true
                properties:
                  name:
                    description: The OffsetReset's name.
                    type: string
                  partitions:
                    description: The positions of the partitions that are held for it, as ranges.
                    type: string
                  uid:
                    description: Its UID.
                    type: string
                type: object
              oldestUnhandledAt:
                description: >-
                  When the oldest unhandled message was written. Absent when there is none, or
                  that is unknown.
                format: date-time
                nullable: true
                type: string
              omittedPartitions:
                description: How many partitions that list leaves out.
                format: int32
                nullable: true
                type: integer
              orderNotKept:
                description: >-
                  Present while messages that are older than a growth wait, and their keys' new
                  partitions are read.
                nullable: true
                properties:
                  message:
                    description: Which partitions were let go, and why.
                    type: string
                  since:
                    description: When that was.
                    format: date-time
                    nullable: true
                    type: string
                type: object
              partitions:
                description: Every partition, in order. Of more than 100, the worst 100.
                items:
                  properties:
                    lag:
                      description: Its part of lag. Absent when unknown.
                      format: int64
                      nullable: true
                      type: integer
                    oldestUnhandledAt:
                      description: When its oldest unhandled message was written.
                      format: date-time
                      nullable: true
                      type: string
                    partition:
                      description: Its name on the broker.
                      type: string
                    pod:
                      description: The pod that reads it, or should.
                      nullable: true
                      type: string
                    remedy:
                      description: >-
                        The OffsetReset that may get it going, while it is stuck and that reset would
                        be accepted.
                      enum:
                      - Skip
                      - ToFirst
                      type: string
                    routingKey:
                      description: The partition's key.
                      type: string
                    state:
                      description: >-
                        CaughtUp, Advancing, FallingBehind, NotMoving, Stuck, NoReader, SeveralReaders,
                        Suspended, Held or Unknown.
                      type: string
                    storedOffset:
                      description: The last offset that the consumer name has stored.
                      format: int64
                      nullable: true
                      type: integer
                    waitsFor:
                      description: What it waits for, while it is held at a barrier that has been recorded.
                      nullable: true
                      properties:
                        offset:
                          default: 0
                          description: The offset that the consumer name must store there.
                          format: int64
                          type: integer
                        partition:
                          description: "The partition that holds older messages of its keys: its parent, or the one that the parent waits for."
                          type: string
                        remaining:
                          description: How many offsets lie between the stored one and that. Absent when unknown.
                          format: int64
                          nullable: true
                          type: integer
                      type: object
                  type: object
                type: array
              partitionsWithOffsets:
                description: |-
                  The positions of the partitions on which the consumer name has a stored offset, as ranges. One that vanishes
                  tells of a loss.
                type: string
              predecessor:
                description: The consumer name that this consumer seems to succeed, under StartNotChosen.
                nullable: true
                type: string
              readyReplicas:
                default: 0
                description: How many of those are Ready.
                format: int32
                type: integer
              releasedPartitions:
                description: >-
                  The positions of the partitions that a growth added, and that wait for their
                  parents no more, as ranges.
                type: string
              replicas:
                default: 0
                description: The number of pods that are neither terminating nor finished.
                format: int32
                type: integer
              restartOn:
                description: What was last read of each object that spec.restartOn lists.
                items:
                  properties:
                    digest:
                      description: An HMAC of its data, keyed by its UID. Absent until it has been read once.
                      nullable: true
                      type: string
                    kind:
                      description: Secret or ConfigMap.
                      type: string
                    name:
                      description: Its name.
                      type: string
                    problem:
                      description: Why it cannot be read now. It then keeps its digest.
                      nullable: true
                      type: string
                  type: object
                type: array
              restartingSince:
                description: >-
                  When progress.restart began to stop the pods whose successors are not all
                  available yet.
                format: date-time
                nullable: true
                type: string
              selector:
                description: The label selector of the pods.
                nullable: true
                type: string
              sidecarImage:
                description: >-
                  The image that new pods get for the sidecar of delivery, and that `kubectl weir
                  peek` runs.
                nullable: true
                type: string
              standstills:
                description: Up to 100 partitions whose stored offsets stand still while messages wait.
                items:
                  properties:
                    othersMoved:
                      default: false
                      description: >-
                        Whether another pod has moved its offset since. If none has, the cause may be
                        shared.
                      type: boolean
                    routingKey:
                      description: The partition's key.
                      type: string
                    since:
                      description: Since when, leaving out any time in which the broker could not be asked.
                      format: date-time
                      nullable: true
                      type: string
                    storedOffset:
                      description: The offset that stands still. Absent if none is stored.
                      format: int64
                      nullable: true
                      type: integer
                  type: object
                type: array
              startAtEnd:
                description: "Those to which startFrom: End applies, until each has an offset. It is written before any is stored."
                type: string
              startedPartitions:
                description: The positions of the partitions that have had a pod, as ranges.
                type: string
              summary:
                description: The reason of the worst of Ready, Consuming and Advancing.
                nullable: true
                type: string
              updateProgress:
                description: The latest release.
                nullable: true
                properties:
                  allAtOnce:
                    description: >-
                      Whether every pod starts on the newest spec, as that was changed during a
                      suspension.
                    type: boolean
                  canaryAvailableSince:
                    description: Since when the canary has been available, which holdSeconds counts from.
                    format: date-time
                    nullable: true
                    type: string
                  currentlyUpdating:
                    description: >-
                      Up to ten pods that the release has stopped and whose successors are not yet
                      available.
                    items:
                      type: string
                    type: array
                  deadLetters:
                    description: >-
                      How many dead letters were written during the release, by old pods and new
                      ones. Absent if there were none.
                    format: int64
                    nullable: true
                    type: integer
                  deadlineUsedSeconds:
                    description: How much of the deadline was used when it was paused. Absent at other times.
                    format: int64
                    nullable: true
                    type: integer
                  lastProgressAt:
                    description: >-
                      When the release last made progress, which the deadline counts from. Absent
                      while that is paused.
                    format: date-time
                    nullable: true
                    type: string
                  mostAvailable:
                    description: The most pods that were both updated and available at one time in this release.
                    format: int32
                    nullable: true
                    type: integer
                  moved:
                    description: "The numbers of the pods that the release has moved, as ranges: \"0-4,7\". Written before each stop."
                    type: string
                  progressCheck:
                    description: >-
                      Present if waitForProgress is unset, and the program had stored an offset when
                      the release began.
                    nullable: true
                    properties:
                      excusedPartitions:
                        description: >-
                          The positions of the partitions that were NotMoving or Stuck on the last good
                          spec, as ranges.
                        type: string
                      needsReader:
                        default: false
                        description: >-
                          Whether the broker showed a reader on every partition, so that a new pod must
                          subscribe too.
                        type: boolean
                    type: object
                  promotedAt:
                    description: When the release went on past its canary.
                    format: date-time
                    nullable: true
                    type: string
                  provenBeforeHold:
                    description: >-
                      Those of them that are held, and had proved the release by then. The other held
                      ones count against its limit.
                    type: string
                  release:
                    description: A hash of what the pods should be. A new value begins a release.
                    type: string
                  rolledBack:
                    description: Present from when the release is rolled back until the pod spec changes.
                    nullable: true
                    properties:
                      at:
                        description: When it began.
                        format: date-time
                        nullable: true
                        type: string
                      cause:
                        description: What failed.
                        type: string
                    type: object
                  suspended:
                    description: Whether the consumer has been suspended since the release last ran.
                    type: boolean
                  template:
                    description: >-
                      A hash of the pod specs alone, by which a release keeps its place through a
                      suspension, growth and restartOn.
                    type: string
                  turnHolder:
                    description: While the release waits in its update group, the consumer that holds the turn.
                    nullable: true
                    type: string
                  updateEndedAt:
                    description: When it ended. Absent while it is under way.
                    format: date-time
                    nullable: true
                    type: string
                  updateStartedAt:
                    description: When the release began.
                    format: date-time
                    nullable: true
                    type: string
                type: object
              updatedReplicas:
                default: 0
                description: How many of those run the newest spec.
                format: int32
                type: integer
              vanishedOffsets:
                description: Those on which its offset has gone, so that the next pod there needs a start.
                type: string
              vhost:
                description: The virtual host of the super stream.
                nullable: true
                type: string
              worstPartitions:
                description: |-
                  Up to five partitions that need attention most: those without exactly one reader, then those furthest
                  behind.
                items:
                  properties:
                    lag:
                      description: Its part of lag. Absent when unknown.
                      format: int64
                      nullable: true
                      type: integer
                    partition:
                      description: The partition's name on the broker.
                      type: string
                    pod:
                      description: The pod that reads it, or should.
                      nullable: true
                      type: string
                    reason:
                      description: NoReader, SeveralReaders or Behind.
                      type: string
                  required:
                  - partition
                  - reason
                  type: object
                type: array
            type: object
        required:
        - spec
        title: Weir 0.2.0
        type: object
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
