# Generated from the types by `cargo generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: superstreams.weir.dev
spec:
  group: weir.dev
  names:
    categories:
    - weir
    kind: SuperStream
    plural: superstreams
    shortNames:
    - sst
    singular: superstream
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.partitionCount
      name: Partitions
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: "A RabbitMQ super stream: an exchange, and one stream for each partition."
        properties:
          spec:
            description: The super stream that should exist on the broker.
            properties:
              adopt:
                description: >-
                  Whether to take over a super stream that already exists on the broker. Defaults
                  to false.
                nullable: true
                type: boolean
              deletionPolicy:
                description: |-
                  What deleting this resource does on the broker: retain, the default, leaves everything; delete
                  removes the super stream with its messages, if Weir made every part of it.
                enum:
                - retain
                - delete
                type: string
              growth:
                description: |-
                  What keeps the order of each hashed key when partitions are added. Under Auto, the default, a new partition's
                  pod waits while its consumer is behind. Under Ordered, the count can only be multiplied, and that pod waits for
                  the producers' restart and every older message. Under Unordered nothing waits. May change at any time.
                enum:
                - Auto
                - Unordered
                - Ordered
                type: string
              initialClusterSize:
                description: |-
                  The number of nodes that hold a copy of each partition made from now on. Defaults to the broker's
                  choice.
                format: int32
                nullable: true
                type: integer
              maxSegmentSizeBytes:
                description: |-
                  The size of the segment files of each partition made from now on, such as 100Mi; at most 3G.
                  Retention drops whole segments. Defaults to the broker's choice.
                nullable: true
                x-kubernetes-int-or-string: true
              name:
                description: The name on the broker. Defaults to metadata.name. Immutable.
                nullable: true
                type: string
              partitionNaming:
                description: |-
                  How partitions are named: Key gives <name>-<key>, and Index gives <name>-0, <name>-1 and so on, as Spring
                  does. Defaults to Key, or to the naming of the super stream that is adopted. Immutable.
                enum:
                - Key
                - Index
                type: string
              partitions:
                description: |-
                  The number of partitions, from 1 to 1000. It can only grow. Defaults to the number of routing keys,
                  or else to 3.
                format: int32
                nullable: true
                type: integer
              rabbitmqClusterReference:
                description: |-
                  The broker, given by exactly one of name and connectionSecret. Required. It may change to another way to
                  the same broker.
                nullable: true
                properties:
                  connectionSecret:
                    description: >-
                      A Secret with the keys uri (of the management API), username, password and,
                      optionally, ca.crt.
                    nullable: true
                    properties:
                      name:
                        description: The name of the Secret.
                        nullable: true
                        type: string
                    type: object
                  name:
                    description: The name of a RabbitmqCluster (rabbitmq.com/v1beta1).
                    nullable: true
                    type: string
                  namespace:
                    description: |-
                      The namespace of the RabbitmqCluster or the Secret. Defaults to this resource's. In another
                      namespace, the target needs the annotation rabbitmq.com/topology-allowed-namespaces.
                    nullable: true
                    type: string
                type: object
              reserveFirstOffsets:
                description: |-
                  Whether to use up offsets 0 and 1 of each partition made from now on, so that there is an offset to store
                  before its first message. Left unset, Weir tries for 30 seconds, and then makes them without; true waits.
                nullable: true
                type: boolean
              retention:
                description: |-
                  When the broker may drop old messages. Without it, it keeps them all. A tighter limit waits while it could drop
                  unhandled messages.
                nullable: true
                properties:
                  maxAge:
                    description: >-
                      How long messages are kept, such as 7d, 168h or P7D. 1M is a month, and 1m a
                      minute.
                    nullable: true
                    x-kubernetes-int-or-string: true
                  maxLengthBytes:
                    description: How much each partition keeps, such as 20Gi, 20GB or 20000000000.
                    nullable: true
                    x-kubernetes-int-or-string: true
                type: object
              routingKeys:
                description: >-
                  One key for each partition, in order. Keys can only be appended. Defaults to
                  "0", "1" and so on.
                items:
                  type: string
                nullable: true
                type: array
              vhost:
                description: The virtual host, which must exist. Defaults to "/". Immutable.
                nullable: true
                type: string
            type: object
          status:
            default:
              observedGeneration: -1
            description: What the broker has confirmed.
            nullable: true
            properties:
              addressDigest:
                description: A hash of the management API's address at that time.
                nullable: true
                type: string
              barriers:
                description: >-
                  Each growth under Ordered, from the oldest. They stay, for consumers that are
                  created later.
                items:
                  properties:
                    from:
                      default: 0
                      description: The number of partitions before the growth.
                      format: int32
                      type: integer
                    grownAt:
                      description: >-
                        When the new partitions were there. A publisher that connected earlier may not
                        know them.
                      format: date-time
                      nullable: true
                      type: string
                    lastOffsets:
                      description: |-
                        The offset of each old partition's last message once the producers had restarted, or -1 if it had none. Absent
                        until then.
                      items:
                        format: int64
                        type: integer
                      type: array
                    to:
                      default: 0
                      description: The number after it.
                      format: int32
                      type: integer
                  type: object
                type: array
              conditions:
                description: >-
                  Ready; RetentionApplied while retention is set; Reconciling, Stalled and
                  UnderReplicated while they are true.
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
              confirmedThrough:
                description: The Secret or the RabbitmqCluster through which they were last confirmed.
                nullable: true
                type: string
              growths:
                description: The same for each growth under Auto.
                items:
                  properties:
                    from:
                      default: 0
                      description: The number of partitions before the growth.
                      format: int32
                      type: integer
                    to:
                      default: 0
                      description: The number after it.
                      format: int32
                      type: integer
                  type: object
                type: array
              keptRetention:
                description: The limits that are in force while a tighter one waits.
                nullable: true
                properties:
                  maxAge:
                    description: How long messages are kept. Absent if there is no such limit.
                    nullable: true
                    type: string
                  maxLengthBytes:
                    description: How much each partition keeps. Absent if there is no such limit.
                    format: int64
                    nullable: true
                    type: integer
                type: object
              markedPartitions:
                description: >-
                  The positions of the partitions that bear a SuperStream's mark, as ranges. One
                  that loses it was made anew.
                nullable: true
                type: string
              name:
                description: The super stream's name on the broker.
                nullable: true
                type: string
              observedGeneration:
                default: -1
                description: >-
                  The generation of the spec that this status describes; -1 until the controller
                  has seen it.
                format: int64
                nullable: true
                type: integer
              ownership:
                description: |-
                  Made, if this resource made every part. For one that it adopted: Claimed, or Unclaimed if the broker's user
                  may not store the claim.
                enum:
                - Made
                - Claimed
                - Unclaimed
                type: string
              partitionCount:
                description: The number of those partitions.
                format: int32
                nullable: true
                type: integer
              partitions:
                description: >-
                  The partitions that were read back from the broker, in order. The list never
                  shrinks.
                items:
                  type: string
                type: array
              recreations:
                description: How often partitions had vanished from the broker and were made again, empty.
                format: int32
                nullable: true
                type: integer
              routingKeys:
                description: The routing key of each of those partitions.
                items:
                  type: string
                type: array
              vhost:
                description: The virtual host that holds it.
                nullable: true
                type: string
            type: object
        required:
        - spec
        title: Weir 0.2.0
        type: object
    served: true
    storage: true
    subresources:
      status: {}
