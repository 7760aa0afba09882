# Generated from the types by `cargo generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: offsetresets.weir.dev
spec:
  group: weir.dev
  names:
    categories:
    - weir
    kind: OffsetReset
    plural: offsetresets
    singular: offsetreset
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.consumerReference.name
      name: Consumer
      type: string
    - jsonPath: .status.conditions[0].type
      name: State
      type: string
    - jsonPath: .status.conditions[0].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[0].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          One move of a consumer's stored offsets. Weir stops the pods, stores the
          offsets, and starts the pods again.
        properties:
          spec:
            description: Which stored offsets to move, and where to. Immutable.
            properties:
              consumerReference:
                description: The SuperStreamConsumer, in the same namespace. Required.
                nullable: true
                properties:
                  name:
                    description: The name of the SuperStreamConsumer.
                    nullable: true
                    type: string
                type: object
              dryRun:
                description: >-
                  Whether only to report what would be stored, and stop nothing. Defaults to
                  false.
                nullable: true
                type: boolean
              expectedFrom:
                description: >-
                  The stored offset that you saw. If it is another by the time that the pod has
                  stopped, nothing is stored.
                format: int64
                nullable: true
                type: integer
              expiresAt:
                description: |-
                  An RFC 3339 time, at most 24 hours ahead. A reset that has not begun to store by then fails. Required
                  unless dryRun is set.
                nullable: true
                type: string
              routingKeys:
                description: >-
                  The partitions. Defaults to all. With to.offset, to.skip or expectedFrom, it
                  must list exactly one.
                items:
                  type: string
                nullable: true
                type: array
              to:
                description: The next message to handle, given by exactly one of these fields. Required.
                nullable: true
                properties:
                  offset:
                    description: The message at this offset. To pass a message by, give its offset plus one.
                    format: int64
                    nullable: true
                    type: integer
                  position:
                    description: First, the oldest message that is kept; or End, the next one to be published.
                    enum:
                    - First
                    - End
                    type: string
                  skip:
                    description: The message after this many, counted from the stored offset; at most 10000.
                    format: int32
                    nullable: true
                    type: integer
                  timestamp:
                    description: The first message that was written at or after this RFC 3339 time.
                    nullable: true
                    type: string
                type: object
            type: object
            x-kubernetes-validations:
            - message: "cannot change, as a reset runs once: create a new OffsetReset"
              rule: self == oldSelf
          status:
            default:
              observedGeneration: -1
            description: How far the reset has come, and what it stores.
            nullable: true
            properties:
              conditions:
                description: Reconciling, and in the end Complete or Failed. Stalled goes with Failed.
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
              consumerUid:
                description: >-
                  The UID of the consumer for which the target was checked. Once it is set, the
                  consumer stops its pods.
                nullable: true
                type: string
              firstVersion:
                description: >-
                  Its resourceVersion when the controller first saw it, which orders the resets
                  that were created in one second.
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
              partitions:
                description: The stored offsets before and after. They are recorded before any is stored.
                items:
                  properties:
                    from:
                      description: The stored offset before the reset. Absent if there was none.
                      format: int64
                      nullable: true
                      type: integer
                    messages:
                      description: How many messages the move skips or repeats, where that is known exactly.
                      format: int64
                      nullable: true
                      type: integer
                    routingKey:
                      description: The partition's key.
                      type: string
                    stored:
                      description: >-
                        Whether the broker was last seen to have it. Absent until the reset ends, and
                        if that is unknown.
                      nullable: true
                      type: boolean
                    to:
                      description: >-
                        The offset to store, which is the one before the next message to handle. Absent
                        if there is none to store.
                      format: int64
                      nullable: true
                      type: integer
                  type: object
                type: array
              storingSince:
                description: >-
                  When the offsets to store were recorded. From then on neither expiry nor
                  deletion stops the reset.
                format: date-time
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
