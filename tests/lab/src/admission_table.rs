//! Specs as people write them, and what each must be told.
//!
//! A row is `[before =>] spec | expectation`. `S` stands for a SuperStream's reference, `R` for a consumer's,
//! `P` for its pod spec, `D` for what `delivery` requires, `B` for `assignment: Balanced`, `C` for a container, `N` for a reset's reference, and `E`
//! for its expiry in an hour. An expectation is `ok`, or
//! `deny` or `warn` with the words that the answer must hold, separated by ` && `.

use crate::api::Kind;

pub const STREAMS: &str = r#"
{S} | ok
{S, name: null, retention: {}, routingKeys: [], partitions: null} | ok
{S, routingKeys: [é/ü, "a b", "no"], vhost: "a/b c"} | ok
{S, retention: {maxAge: P7D, maxLengthBytes: 20000000000}, maxSegmentSizeBytes: 100Mi, initialClusterSize: 3} | ok
{S, partitions: 3.0, adopt: yes} | ok
{rabbitmqClusterReference: {name: none, namespace: ""}} | ok
{} | deny spec.rabbitmqClusterReference: names no broker
null | deny spec.rabbitmqClusterReference: names no broker
[a] | deny spec: a list is not a block
{rabbitmqClusterReference: {name: a, connectionSecret: {name: b}}} | deny has both name "a" and connectionSecret "b": keep one
{rabbitmqClusterReference: {name: ../a, namespace: A}} | deny Reference.name: "../a" cannot name && Reference.namespace: "A" cannot
{S, routingKeys: [1, 2]} | deny spec.routingKeys[0]: 1 is a number, not text: put it in quotes && spec.routingKeys[1]: 2
{S, routingKeys: [se, no]} | deny spec.routingKeys[1]: false is not text: YAML reads
{S, routingKeys: [a, null]} | deny spec.routingKeys[1]: an empty value is not text
{S, routingKeys: "a,b"} | deny spec.routingKeys: "a,b" is not a list
{S, routingKeys: [a, "", a]} | deny spec.routingKeys[1]: "" is empty && spec.routingKeys[2]: "a" repeats routingKeys[0]
{S, routingKeys: ["a\nb"]} | deny spec.routingKeys[0]: its partition && holds a line break
{S, routingKeys: [a, b], partitions: 3} | deny spec.partitions: 3 differs from the number of routing keys, 2
{S, partitions: 0} | deny spec.partitions: 0 is out of range: write a number from 1 to 1000
{S, partitions: 1001} | deny spec.partitions: 1001 is out of range
{S, partitions: 99999999999} | deny spec.partitions: 99999999999 is not a whole number of at most
{S, partitions: "3", vhost: ""} | deny spec.partitions: "3" is not a number && spec.vhost: "" is empty
{S, name: amq.orders} | deny spec.name: "amq.orders" starts with "amq."
{S, name: ".."} | deny spec.name: ".." cannot be written in the broker's URLs
{S, name: LONG254} | deny spec.name: its partition && has 256 bytes and the broker takes 255
{S, name: LONG231} | ok
{S, name: LONG231, vhost: ab} | deny spec.name: its partition && have 235 bytes together && shorten spec.name or spec.vhost
{S, name: LONG231, partitions: 10} => {S, name: LONG231, partitions: 11} | deny spec.name: its partition && more than 234
{S, name: a, routingKeys: [b]} => {S, name: a, routingKeys: [b, LONG231x]} | deny spec.routingKeys[1]: its partition && shorten the key
{S, retention: {maxAge: 7 days}} | deny spec.retention.maxAge: "7 days" is not an age: write a whole number and a unit
{S, retention: {maxAge: 7, maxLengthBytes: 20m}} | deny maxAge: 7 is not an age && maxLengthBytes: "20m" is not a size
{S, retention: {maxLengthBytes: -1}} | deny spec.retention.maxLengthBytes: -1 is not a size
{S, maxSegmentSizeBytes: 3Gi, initialClusterSize: 0} | deny "3Gi" is above the broker's limit && initialClusterSize: 0
{S, deletionPolicy: Delete} | deny spec.deletionPolicy: "Delete" is not a choice here: write retain or delete
{S, partition: 3} | deny unknown field && spec.partition
{S, retention: {maxAge: 1m}} | warn spec.retention.maxAge: "1m" is under an hour
{S, adopt: true, retention: {maxAge: 7d}} | warn spec.retention: is set on adoption
{S, routingKeys: [eu, us]} => {S, routingKeys: [us, eu]} | deny spec.routingKeys[0]: "us" was "eu" && keep [eu, us] first
{S, routingKeys: [eu, us]} => {S, routingKeys: [eu, usa, apac]} | deny spec.routingKeys[1]: "usa" was "us"
{S, routingKeys: [eu, us]} => {S, routingKeys: [us, eu, eu]} | deny [0]: "us" was "eu" && [2]: "eu" repeats
{S, routingKeys: [eu, us]} => {S, routingKeys: [eu]} | deny spec.routingKeys: removing [us] would leave their messages unread
{S, routingKeys: [eu, us]} => {S, partitions: 2} | deny spec.routingKeys: cannot be left out once set
{S, partitions: 5} => {S, partitions: 4} | deny spec.partitions: cannot shrink from 5 to 4
{S, partitions: 5} => {S} | deny spec.partitions: cannot shrink from 5 to 3
{S} => {S, routingKeys: [a, b, c]} | deny spec.routingKeys[0]: "a" was "0"
{S} => {S, name: other, vhost: prod} | deny spec.name: cannot change from && spec.vhost: cannot change from "/" to "prod"
{S} => {rabbitmqClusterReference: {name: none}} | ok
{S} => {rabbitmqClusterReference: {connectionSecret: {name: none-5f7c9}}} | ok
{S, partitionNaming: Index, routingKeys: [LONG254]} | ok
{S, partitionNaming: Index, routingKeys: ["a\nb"]} | deny spec.routingKeys[0]: "a\nb" holds a line break
{S, partitionNaming: index} | deny spec.partitionNaming: "index" is not a choice here: write Key or Index
{S, partitionNaming: Index, initialClusterSize: 3} | warn spec.initialClusterSize: becomes the argument x-initial-cluster-size
{S} => {S, partitionNaming: Index} | deny spec.partitionNaming: cannot change from Key to Index
{S, partitionNaming: Index} => {S} | deny spec.partitionNaming: cannot change from Index to Key
{S} => {S, partitionNaming: Key} | ok
{S} => {S, maxSegmentSizeBytes: 1Mi, initialClusterSize: 3} | warn maxSegmentSizeBytes: changes no existing partition && add_replica
{S, maxSegmentSizeBytes: 1Mi} => {S, maxSegmentSizeBytes: 1048576} | ok
{S} => {S, routingKeys: ["0", "1", "2"]} | ok
{S} => {rabbitmqClusterReference: {connectionSecret: {name: none}, namespace: HERE}} | ok
{S, retention: {maxAge: 7d}} => {S, retention: {maxAge: 168h}} | ok
{S} => {S, partitions: 4} | warn spec.partitions: growing from 3 to 4 partitions moves 75% && restart producers
{S, routingKeys: [a]} => {S, routingKeys: [a, b]} | warn spec.routingKeys: growing from 1 to 2 partitions moves 50%
{S, growth: ordered} | deny spec.growth: "ordered" is not a choice here: write Auto, Unordered or Ordered
{S} => {S, growth: Ordered} | ok
{S, growth: Ordered} => {S, growth: Ordered, partitions: 6} | warn from 3 to 6 partitions moves 50% && finish-growth && A rolling restart breaks the order
{S} => {S, growth: Ordered, partitions: 4} | deny spec.partitions: 4 partitions is not a multiple of 3 && grow to 6, or set growth: Unordered
{S, growth: Ordered, routingKeys: [a, b]} => {S, growth: Ordered, routingKeys: [a, b, c]} | deny spec.routingKeys: 3 partitions is not a multiple of 2
{S, growth: Ordered, partitions: 600} => {S, growth: Ordered, partitions: 1000} | deny keep 600, or set growth: Unordered
{S} => {S, partitions: 6} | warn a PerPartition consumer that is behind handles their older messages first
{S} => {S, partitions: 4} | warn doubling the count keeps it, as does growth: Ordered
{S, growth: Ordered} => {S, growth: Ordered, partitions: 6, reserveFirstOffsets: false} | warn reserveFirstOffsets: is false
{S, growth: Ordered} => {S, growth: Unordered, partitions: 4} | warn spec.growth: Unordered removes the barriers && whose order is lost
{S, retention: {maxAge: 1M}} => {S, retention: {maxAge: 1d, maxLengthBytes: 1G}} | warn from 30D to 1D && from no limit to 1000000000
{S, reserveFirstOffsets: true} | ok
{S} => {S, reserveFirstOffsets: true} | ok
{S, reserveFirstOffsets: false} => {S} | warn spec.reserveFirstOffsets: changes no existing partition
{S} => {S, deletionPolicy: delete} | warn spec.deletionPolicy: with delete, deleting or pruning
"#;

pub const RESETS: &str = r#"
{N, E, to: {position: End}} | ok
{N, E, routingKeys: [eu], to: {offset: 54}, expectedFrom: 41} | ok
{N, dryRun: true, routingKeys: [eu, us], to: {timestamp: 2020-01-05T04:00:00+01:00}} | ok
{} | deny spec.consumerReference.name: is missing && spec.to: names no message && spec.expiresAt: is missing
{N, E, routingKeys: [eu], to: {offset: 5, skip: 1}} | deny spec.to: has both offset and skip: keep one
{N, E, to: {skip: 1}} | deny spec.routingKeys: must list exactly one key with to.skip
{N, E, routingKeys: [eu, us], to: {position: End}, expectedFrom: 4} | deny must list exactly one key with expectedFrom
{N, E, routingKeys: [], to: {position: End}} | deny spec.routingKeys: is empty: list the keys
{N, E, routingKeys: [eu, eu, 3], to: {position: End}} | deny spec.routingKeys[2]: 3 is a number
{N, E, routingKeys: [eu, eu, ""], to: {position: End}} | deny [1]: "eu" repeats item 0 && [2]: "" is no routing key
{N, E, routingKeys: [eu], to: {offset: -1}, expectedFrom: -2} | deny spec.to.offset: -1 is not an offset && spec.expectedFrom: -2
{N, E, routingKeys: [eu], to: {skip: 10001}} | deny spec.to.skip: 10001 is out of range: write a number from 1 to 10000
{N, E, to: {position: first}} | deny spec.to.position: "first" is not a choice here: write First or End
{N, to: {timestamp: 1h}, expiresAt: "2020-01-05T04:00:00"} | deny spec.to.timestamp: "1h" is not a time && expiresAt: "2020-01-05T04:00:00" is not a time: write one with its zone
{N, to: {position: End}, expiresAt: "2999-01-01T00:00:00Z"} | deny spec.expiresAt: 2999-01-01T00:00:00Z is more than 24 hours ahead
{N, to: {position: End}, expiresAt: 2020-01-01T00:00:00Z} | warn has passed, so this reset will fail as Expired
{N, E, to: {position: End}} => {N, E, to: {position: First}} | deny spec.to: cannot change, as a reset runs once
{N, E, dryRun: true, to: {position: End}} => {N, E, to: {position: End}} | deny spec.dryRun: cannot change
{N, E, to: {position: End}} => {N, E, to: {position: End}} | ok
"#;

pub const CONSUMERS: &str = r#"
{R, P} | ok
{R, P, startFrom: First, suspendedRoutingKeys: [eu]} | ok
{R, P, B, suspendedRoutingKeys: [eu]} | deny spec.suspendedRoutingKeys: is for PerPartition && set suspend instead
{R, P, suspendedRoutingKeys: [eu, eu]} | deny spec.suspendedRoutingKeys[1]: "eu" repeats item 0
{R, P, startFrom: Next} | deny spec.startFrom: "Next" is not a choice here: write First, End or Program
{R, P, startFrom: Program, progress: {enabled: false}} | ok
{R, P, startFrom: End, progress: {enabled: false}} | deny spec.startFrom: End needs the stored offsets
{R, P, startFrom: First, progress: {enabled: false}} | deny spec.startFrom: First needs the stored offsets
{R, P, updateStrategy: {}, podDisruptionBudget: null, podMetadata: {}, service: null, assignment: null} | ok
{R, P, updateStrategy: {maxUnavailable: "1", type: null}, podDisruptionBudget: {minAvailable: 50%}} | ok
{R, P, B, autoscaling: {targetLag: 10000}, service: {ports: [{port: 80, targetPort: http}]}} | ok
{R, consumerPodSpec: {default: {containers: [{C, resources: {limits: {cpu: 0.5, memory: 1Gi}}}]}}} | ok
{R, B, consumerPodSpec: {default: {containers: [{C}], terminationGracePeriodSeconds: 0}}} | ok
{R, P, updateStrategy: {type: OnDelete, maxUnavailable: 0}} | ok
{} | deny spec.superStreamReference.name: is missing && spec.consumerPodSpec: holds no pod spec
{R, consumerPodSpec: {default: {}}} | deny spec.consumerPodSpec.default.containers: is missing
{R, consumerPodSpec: {default: {containers: [{name: app}]}}} | deny default.containers[0].image: is missing
{R, consumerPodSpec: {perRoutingKey: {eu: {containers: [{C}, {C}]}}}} | deny perRoutingKey[eu].containers[1].name: "app" names two
{R, consumerPodSpec: {default: {containers: [{C, env: [{name: A, value: 1}]}]}}} | deny containers[0].env[0].value: 1 is a number
{R, consumerPodSpec: {default: {containers: {C}}}} | deny default.containers: a block of fields is not a list
{R, consumerPodSpec: {default: {containers: [{C, resources: {limits: {memory: 1GB}}}]}}} | deny limits[memory]: "1GB" is not a quantity
{R, consumerPodSpec: {default: {containers: [{C}], restartPolicy: always}}} | deny restartPolicy: "always" is not a choice
{R, consumerPodSpec: {default: {containers: [{C}], terminationGracePeriodSeconds: 0}}} | deny terminationGracePeriodSeconds: 0 frees
{R, consumerPodSpec: {default: {containers: [{C, imagePullPolicey: Never}]}}} | warn containers[0].imagePullPolicey: unknown field: did you mean imagePullPolicy?
{R, consumerPodSpec: {perRoutingKey: {no: {containers: [{C}]}}}} | warn perRoutingKey[false]: YAML reads an unquoted
{R, P, podDisruptionBudget: {minAvailable: 1, maxUnavailable: 1}} | deny spec.podDisruptionBudget: minAvailable (1) and maxUnavailable (1) exclude each other
{R, P, podDisruptionBudget: {minAvailable: -1}} | deny spec.podDisruptionBudget.minAvailable: -1 is not an amount
{R, P, podDisruptionBudget: {maxUnavailable: 150%}} | deny spec.podDisruptionBudget.maxUnavailable: "150%" is not an amount
{R, P, podDisruptionBudget: {maxUnavailable: 0}} | warn maxUnavailable: 0 allows no eviction
{R, P, B, podDisruptionBudget: {minAvailable: 2}} | warn minAvailable: 2 allows no eviction
{R, P, updateStrategy: {type: ondelete}} | deny spec.updateStrategy.type: "ondelete" is not a choice here: write RollingRecreate or OnDelete
{R, P, updateStrategy: OnDelete} | deny spec.updateStrategy: "OnDelete" is not a block
{R, P, updateStrategy: {maxUnavailable: 0%}} | deny spec.updateStrategy.maxUnavailable: "0%" lets no pod stop
{R, P, updateStrategy: {maxUnavailable: 0.5, progressDeadlineSeconds: 0}} | deny maxUnavailable: 0.5 is neither && progressDeadlineSeconds: 0 is out
{R, P, updateStrategy: {minReadySeconds: 600}} | deny minReadySeconds: 600 is not below progressDeadlineSeconds
{R, P, podMetadata: {labels: {weir.dev/consumer: x, "a b": c, d: "e f"}}} | deny is one of Weir's own && "a b" is not a key && "e f" is not a label value
{R, consumerPodSpec: {default: {containers: [{C, ports: [{containerPort: 99999}], resources: {requests: {cpu: -1}}}]}}} | deny 99999 is out && -1 is not a quantity
{R, consumerPodSpec: {default: {containers: [{C, volumeMounts: [{mountPath: /a}]}]}}} | deny volumeMounts[0].name: is missing
{R, consumerPodSpec: {default: {containers: [{C, volumeMounts: [{name: a, mountPath: /a}]}]}}} | warn "a" is not among the pod's volumes
{R, P, podMetadata: {labels: {version: 2}}} | deny spec.podMetadata.labels[version]: 2 is a number
{R, P, replicas: 2, autoscaling: {}} | deny spec.replicas: 2 is for Balanced && spec.autoscaling: is for Balanced
{R, B, consumerPodSpec: {perRoutingKey: {eu: {containers: [{C}]}}}} | deny perRoutingKey: is for PerPartition
{R, P, B, replicas: -1, consumerName: ""} | deny spec.replicas: -1 is out of range && spec.consumerName: "" is empty
{R, P, assignment: balanced, replicas: 2} | deny spec.assignment: "balanced" is not a choice
{R, P, B, autoscaling: {minReplicas: 5}} | deny spec.autoscaling.minReplicas: 5 is above maxReplicas, 4 (the default)
{R, P, B, autoscaling: {targetLag: 10, resourceName: cpu}} | deny spec.autoscaling.targetLag: 10 excludes resourceName
{R, P, B, autoscaling: {resourceUtilization: 0, minReplicas: 0}} | deny resourceUtilization: 0 is out && minReplicas: 0 is out
{R, P, B, autoscaling: {}} | warn container app requests no cpu
{R, P, progress: {stuckAfterSeconds: 60, tolerance: 200, restart: WhenStuck}} | ok
{R, P, B, autoscaling: {targetLag: 10, minReplicas: 0}} | ok
{R, P, progress: {stuckAfterSeconds: 0, tolerance: -1}} | deny stuckAfterSeconds: 0 is out of range && tolerance: -1 is out of range
{R, P, progress: {restart: always}} | deny spec.progress.restart: "always" is not a choice here
{R, P, progress: {enabled: false, restart: WhenUnread}} | deny spec.progress.restart: WhenUnread needs the stored offsets
{R, P, B, progress: {enabled: false}, autoscaling: {targetLag: 10, minReplicas: 0}} | deny minReplicas: 0 needs the stored offsets
{R, P, service: {}} | deny spec.service.ports: is empty
{R, P, service: {ports: [{port: 80}, {name: b, port: 70000}]}} | deny ports[0].name: is missing && ports[1].port: 70000 is out
{R, P, suspend: "true"} | deny spec.suspend: "true" is not a switch
{R, P, suspended: true} | deny unknown field && spec.suspended
{R, P} => {superStreamReference: {name: other}, P} | deny spec.superStreamReference: cannot change from && /other": its offsets
{R, P} => {superStreamReference: {name: none, namespace: other}, P} | deny spec.superStreamReference: cannot change from
{R, P} => {superStreamReference: {name: none, namespace: HERE}, P} | ok
{R, P} => {R, P, B} | deny spec.assignment: cannot change from "PerPartition" to "Balanced"
{R, P, consumerName: ours} => {R, P, consumerName: other} | deny spec.consumerName: cannot change from
{R, P, B, replicas: 3} => {R, P, B, replicas: 4, autoscaling: {targetLag: 1}} | warn spec.replicas: 4 is ignored while autoscaling is on, and 3 is kept
{R, P, updateStrategy: {waitForProgress: true, canary: {routingKeys: [eu], holdSeconds: 600}, paused: false, onFailure: Rollback}} | ok
{R, P, B, updateStrategy: {canary: {pods: 1}}, restartOn: {secrets: [login], configMaps: [login]}} | ok
{R, P, updateStrategy: {waitForProgress: true}, progress: {enabled: false}} | deny spec.updateStrategy.waitForProgress: true needs the stored offsets
{R, P, updateStrategy: {waitForProgress: true, waitForReader: false}} | warn waitForReader: false is ignored
{R, P, B, updateStrategy: {waitForProgress: true, progressDeadlineSeconds: 30}} | warn progressDeadlineSeconds: 30 may fail a good release
{R, P, updateStrategy: {type: OnDelete, paused: true, canary: {pods: 1}}} | warn paused: is ignored under OnDelete && canary: is ignored
{R, P, updateStrategy: {onFailure: rollback}} | deny onFailure: "rollback" is not a choice here: write Hold or Rollback
{R, P, updateStrategy: {canary: {holdSeconds: 5}}} | deny spec.updateStrategy.canary: names no pod
{R, P, updateStrategy: {canary: {pods: 1, routingKeys: [eu]}}} | deny canary: has both routingKeys and pods
{R, P, updateStrategy: {canary: {pods: 0, holdSeconds: -1}}} | deny canary.pods: 0 is out of range && canary.holdSeconds: -1
{R, P, B, updateStrategy: {canary: {routingKeys: [eu]}}} | deny canary.routingKeys: is for PerPartition && write pods: 1
{R, P, suspendedRoutingKeys: [eu], updateStrategy: {canary: {routingKeys: [eu]}}} | warn eu is suspended, and a canary with no pod
{R, consumerPodSpec: {default: {containers: [{C, volumeMounts: [{name: state, mountPath: /state}]}]}}, volumeClaimTemplates: [{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: state, creationTimestamp: null}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}, status: {phase: Pending}}]} | ok
{R, consumerPodSpec: {default: {containers: [{C, volumeMounts: [{name: state, mountPath: /state}]}]}}, volumeClaimTemplates: [{kind: PersistentVolume, metadata: {name: state}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]} | deny [0].kind: "PersistentVolume" is not a choice here: write PersistentVolumeClaim
{R, P, podMetadata: {creationTimestamp: "2030-01-05T03:00:00Z"}} | deny podMetadata.creationTimestamp && Kubernetes dates each object
{R, consumerPodSpec: {default: {containers: [{C}], schedulingGroup: {podGroupName: a}}}} | ok
{R, consumerPodSpec: {default: {containers: [{C, envFrom: [{secretRef: {name: a}}]}]}}} => {R, P} | warn default: container app keeps only its image, and loses envFrom && name-references
{R, consumerPodSpec: {perRoutingKey: {eu: {containers: [{C, args: [a]}]}}}} => {R, consumerPodSpec: {perRoutingKey: {eu: {containers: [{C}]}}}} | warn perRoutingKey[eu]: container app keeps only its image
{R, consumerPodSpec: {default: {containers: [{C, args: [a], workingDir: /}]}}} => {R, consumerPodSpec: {default: {containers: [{C, args: [a]}]}}} | ok
{R, P, restartOn: {secrets: [a, a], configMaps: [../b]}} | deny secrets[1]: "a" is listed twice && configMaps[0]: "../b" cannot name
{R, consumerPodSpec: {default: {containers: [{C}]}, overrides: [{routingKeys: [eu], patch: {containers: [{name: app, resources: {limits: {memory: 4Gi}}}]}}]}} | ok
{R, B, consumerPodSpec: {default: {containers: [{C}]}, overrides: [{routingKeys: [eu], patch: {hostname: a}}]}} | deny overrides: is for PerPartition
{R, consumerPodSpec: {default: {containers: [{C}]}, overrides: [{routingKeys: [eu], patch: {hostname: a}}, {routingKeys: [eu], patch: {hostname: b}}]}} | deny overrides[1].routingKeys: "eu" is in overrides[0] too
{R, consumerPodSpec: {default: {containers: [{C}]}, overrides: [{patch: {hostname: a}}]}} | deny overrides[0].routingKeys: is missing
{R, consumerPodSpec: {default: {containers: [{C}]}, overrides: [{routingKeys: [eu]}]}} | deny overrides[0].patch: is missing
{R, consumerPodSpec: {default: {containers: [{C}]}, overrides: [{routingKeys: [eu], patch: {containers: [{name: app, $patch: delete}]}}]}} | deny is a directive
{R, consumerPodSpec: {default: {containers: [{C}]}, overrides: [{routingKeys: [eu], patch: {containers: [{image: a}]}}]}} | deny patch.containers[0].name: is missing
{R, consumerPodSpec: {default: {containers: [{C}]}, overrides: [{routingKeys: [eu], patch: {containers: [{name: ap, args: [a]}]}}]}} | deny once merged onto default && or name a container that it has
{R, consumerPodSpec: {default: {containers: [{C}]}, overrides: [{routingKeys: [eu], patch: {terminationGracePeriodSeconds: 0}}]}} | deny once merged onto default, spec.terminationGracePeriodSeconds: 0 frees
{R, consumerPodSpec: {default: {containers: [{C}]}, overrides: [{routingKeys: [eu], patch: {newerThanWeir: 1}}]}} | warn once merged onto default, spec.newerThanWeir: unknown field
{R, consumerPodSpec: {default: {containers: [{C, volumeMounts: [{name: state, mountPath: /state}]}]}}, volumeClaimTemplates: [{metadata: {name: state}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]} | ok
{R, B, consumerPodSpec: {default: {containers: [{C, volumeMounts: [{name: state, mountPath: /state}]}]}}, volumeClaimTemplates: [{metadata: {name: state}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]} | deny spec.volumeClaimTemplates: is for PerPartition
{R, consumerPodSpec: {default: {containers: [{C, volumeMounts: [{name: state, mountPath: /state}]}]}}, volumeClaimTemplates: [{metadata: {name: state}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}, {metadata: {name: state}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]} | deny [1].metadata.name: "state" names two templates
{R, consumerPodSpec: {default: {containers: [{C, volumeMounts: [{name: state, mountPath: /state}]}]}}, volumeClaimTemplates: [{metadata: {name: A}, spec: {}}]} | deny "A" cannot name a volume && accessModes: is missing && requests.storage: is missing
{R, P, volumeClaimTemplates: [{metadata: {name: state}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]} | warn "state" is mounted by no container
{R, consumerPodSpec: {default: {containers: [{C}], volumes: [{name: state, emptyDir: {}}]}}, volumeClaimTemplates: [{metadata: {name: state}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]} | deny is the name of a volume claim template too
{R, consumerPodSpec: {default: {containers: [{C, volumeMounts: [{name: state, mountPath: /state}]}]}}, volumeClaimTemplates: [{metadata: {name: state}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]} => {R, consumerPodSpec: {default: {containers: [{C, volumeMounts: [{name: state, mountPath: /state}]}]}}, volumeClaimTemplates: [{metadata: {name: state}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}]} | warn the edit of "state" reaches only claims that are made later
{R, consumerPodSpec: {default: {containers: [{C}]}, perRoutingKey: {eu: {containers: [{C}]}}}} => {R, consumerPodSpec: {perRoutingKey: {eu: {containers: [{C}]}}}} | warn default: is removed while perRoutingKey remains
{R, consumerPodSpec: {default: {containers: [{C}]}, perRoutingKey: {eu: {containers: [{C}]}}}} => {R, consumerPodSpec: {default: {containers: [{name: app, image: newer}]}, perRoutingKey: {eu: {containers: [{C}]}}}} | warn eu stays on the image that default has left
{R, P, delivery: {D}} | ok
{R, P, B, delivery: {D, path: "/in?a=b", key: {json: /customer/id}, concurrency: 16, timeoutSeconds: 5, metricsPort: 9000}} | ok
{R, P, delivery: {D, ordering: None, concurrency: 1000, resources: {limits: {cpu: 0.5, memory: 1Gi}, requests: null}}} | ok
{R, P, delivery: {D, ordering: Partition, key: {property: message-id}}} | ok
{R, P, delivery: {}} | deny spec.delivery.port: is missing && spec.delivery.connectionSecret.name: is missing
{R, P, delivery: {port: http, connectionSecret: login}} | deny port: "http" is not a number && connectionSecret: "login" is not a block
{R, P, delivery: {port: 65536, connectionSecret: {name: A}}} | deny port: 65536 is out of range && name: "A" cannot name
{R, P, delivery: {port: 19552, connectionSecret: {name: a}}} | deny spec.delivery.metricsPort: 19552 is the handler's port too
{R, P, delivery: {D, path: "http://app/in"}} | deny spec.delivery.path: "http://app/in" is no path: begin it with a slash
{R, P, delivery: {D, path: "/a b#c"}} | deny spec.delivery.path: "/a b#c" has a character && percent-encode it
{R, P, delivery: {D, timeoutSeconds: 0, concurrency: 1001}} | deny timeoutSeconds: 0 is out of range && concurrency: 1001 is out of range
{R, P, delivery: {D, concurrency: 2}} | deny spec.delivery.concurrency: 2 would break the partition's order
{R, P, delivery: {D, ordering: Key}} | deny spec.delivery.ordering: Key needs to know where
{R, P, delivery: {D, ordering: none}} | deny spec.delivery.ordering: "none" is not a choice here: write Partition, Key or None
{R, P, delivery: {D, key: {}}} | deny spec.delivery.key: must name one place
{R, P, delivery: {D, key: {header: a, json: /a}}} | deny spec.delivery.key: must name one place
{R, P, delivery: {D, key: {property: messageId}}} | deny key.property: "messageId" is not a choice here: write message-id
{R, P, delivery: {D, key: {json: customer.id}}} | deny key.json: "customer.id" is no JSON pointer: put a slash
{R, P, delivery: {D, key: {json: /a~b}}} | deny key.json: "/a~b" is no JSON pointer: write ~0
{R, P, delivery: {D, key: {header: Weir-Header-Id}}} | deny key.header: "Weir-Header-Id" is the name in the request && "Id"
{R, P, delivery: {D, key: {header: x-routing-key}}} | warn key.header: x-routing-key is the same for all
{R, P, delivery: {D, resources: {limit: {}, requests: {cpu: much}}}} | deny resources: "limit" is not a choice && requests.cpu: "much" is no quantity
{R, P, delivery: {D, resources: {limits: {memory: 64M}, requests: {memory: 64Mi}}}} | deny requests.memory: 64Mi is above the limit, 64M
{R, P, delivery: {D, resources: {limits: {memory: 256m}}}} | deny limits.memory: 256m is too little
{R, P, delivery: {D, timeoutSeconds: 30}} | warn default.terminationGracePeriodSeconds: a stop waits up to 30 s && write 35 or more
{R, P, delivery: {D, timeoutSeconds: 9}, progress: {stuckAfterSeconds: 5}} | warn timeoutSeconds: a request may take 9 s
{R, P, delivery: {D}, service: {ports: [{port: 80, targetPort: 8080}]}} | warn spec.service.ports: 8080 is the handler's port
{R, delivery: {D}, consumerPodSpec: {default: {hostNetwork: true, containers: [{C}]}}} | deny default.hostNetwork: true would let delivery post
{R, consumerPodSpec: {default: {hostNetwork: true, containers: [{name: weir, image: app}]}}} | ok
{R, delivery: {D}, consumerPodSpec: {perRoutingKey: {eu: {containers: [{name: weir, image: app}]}}}} | deny perRoutingKey[eu].containers: weir is the name of delivery's sidecar
{R, delivery: {D}, consumerPodSpec: {default: {containers: [{C}]}, overrides: [{routingKeys: [eu], patch: {hostNetwork: true}}]}} | deny overrides: once merged, spec.hostNetwork
{R, delivery: {D}, consumerPodSpec: {default: {containers: [{C}], volumes: [{name: weir-login, emptyDir: {}}]}}} | deny volumes: weir-login is a volume of delivery's sidecar
{R, delivery: {D}, consumerPodSpec: {default: {containers: [{C, ports: [{containerPort: 19552}]}]}}} | deny port 19552 is where the sidecar serves its metrics
{R, P, delivery: {D, deadLetter: {superStreamReference: {name: failed}, maxInARow: 1}}} | ok
{R, P, delivery: {D, deadLetter: {maxInARow: 0}}} | deny deadLetter.superStreamReference.name: is missing && maxInARow: 0 is out of range
{superStreamReference: {name: own}, P, delivery: {D, deadLetter: {superStreamReference: {name: own}}}} | deny name: "own" is the stream that it reads
{R, P, consumerName: LONG247, delivery: {D, deadLetter: {superStreamReference: {name: failed}}}} | ok
{R, P, consumerName: LONG248, delivery: {D, deadLetter: {superStreamReference: {name: failed}}}} | deny spec.delivery.deadLetter: a redrive keeps its place && has 256 bytes
{R, P, delivery: {D, deadLetter: {superStreamReference: {name: failed}}}} => {R, P, delivery: {D}} | warn no longer tell of the letters in "failed"
{R, P} => {R, P, delivery: {D}} | warn spec.delivery: is added while the pod specs stay the same
{R, P, delivery: {D}} => {R, P} | warn spec.delivery: is removed while the pod specs stay the same
{R, P} => {R, delivery: {D}, consumerPodSpec: {default: {containers: [{name: app, image: handler}]}}} | ok
"#;

/// Edits that are legal, and that a stored default could get in the way of.
pub const STREAM_EDITS: &str = r#"
{S} => {S, partitions: 5}
{S} => {S, routingKeys: ["0", "1", "2", "x"]}
{S, routingKeys: [a]} => {S, routingKeys: [a, b]}
{S, routingKeys: ["0", "1"]} => {S, partitions: 3}
{S, partitions: 1, routingKeys: [a]} => {S, routingKeys: [a, b]}
{S, vhost: /, deletionPolicy: delete, retention: {maxAge: 1d}} => {S}
{S} => {S, vhost: /, deletionPolicy: delete, adopt: true}
"#;

pub const CONSUMER_EDITS: &str = r#"
{R, P} => {R, P, podDisruptionBudget: {minAvailable: 1}}
{R, P, podDisruptionBudget: {maxUnavailable: 1}} => {R, P, podDisruptionBudget: {minAvailable: 50%}}
{R, P, podDisruptionBudget: {minAvailable: 1}} => {R, P, podDisruptionBudget: {maxUnavailable: 2}}
{R, P} => {R, P, updateStrategy: {type: OnDelete}}
{R, P, updateStrategy: {type: OnDelete}} => {R, P}
{R, P, updateStrategy: {type: OnDelete, maxUnavailable: 0}} => {R, P, updateStrategy: {type: RollingRecreate}}
{R, P} => {R, P, updateStrategy: {maxUnavailable: 50%, minReadySeconds: 700, progressDeadlineSeconds: 900}}
{R, P, updateStrategy: null} => {R, P, updateStrategy: {waitForReader: true}}
{R, P, updateStrategy: {maxUnavailable: 2}} => {R, P, updateStrategy: null}
{R, P, updateStrategy: {canary: {routingKeys: [eu]}}} => {R, P, updateStrategy: {canary: {pods: 1}, onFailure: Rollback}}
{R, P, assignment: PerPartition} => {R, P}
{R, P, B} => {R, P, B, replicas: 7}
{R, P, B, replicas: 7} => {R, P, B}
{R, P, B} => {R, P, B, autoscaling: {minReplicas: 5, maxReplicas: 9}}
{R, P, B, autoscaling: {}} => {R, P, B, autoscaling: {targetLag: 100}}
{R, P, B, autoscaling: {targetLag: 100}} => {R, P, B, autoscaling: {resourceName: memory}}
{R, P, B, autoscaling: {}} => {R, P, B, replicas: 1}
{R, P, B, replicas: 3} => {R, P, B, autoscaling: {minReplicas: 1, maxReplicas: 1}}
"#;

pub struct Row {
    pub line: &'static str,
    pub before: Option<String>,
    pub spec: String,
    pub verdict: &'static str,
    pub words: Vec<&'static str>,
}

impl Row {
    /// How an answer differs from this row's expectation, if it does.
    pub fn mismatch(&self, is_admitted: bool, said: &str) -> Option<String> {
        let verdict = match is_admitted {
            true if said.to_lowercase().contains("warning:") => "warn",
            true => "ok",
            false => "deny",
        };
        let is_right = verdict == self.verdict && self.words.iter().all(|words| said.contains(words));
        (!is_right).then(|| format!("{}\nthe answer is {verdict}: {said}", self.line))
    }
}

pub fn manifest(kind: Kind, name: &str, spec: &str) -> String {
    format!("apiVersion: {}\nkind: {}\nmetadata: {{name: {name}}}\nspec: {spec}\n", kind.0, kind.1)
}

pub fn rows(table: &'static str, namespace: &str) -> impl Iterator<Item = Row> {
    let expiry = format!("expiresAt: {:.0}", jiff::Timestamp::now() + jiff::SignedDuration::from_hours(1));
    let expand = move |spec: &str| {
        let parts = [
            ("S", "rabbitmqClusterReference: {connectionSecret: {name: none}}"),
            ("R", "superStreamReference: {name: none}"),
            ("P", "consumerPodSpec: {default: {containers: [{C}]}}"),
            ("D", "port: 8080, connectionSecret: {name: login}"),
            ("N", "consumerReference: {name: none}"),
            ("E", &expiry),
            ("B", "assignment: Balanced"),
            ("C", "name: app, image: app"),
        ];
        let mut spec = spec
            .replace("HERE", namespace)
            .replace("LONG254", &"n".repeat(254))
            .replace("LONG248", &"n".repeat(248))
            .replace("LONG247", &"n".repeat(247))
            .replace("LONG231", &"n".repeat(231));
        for (letter, meaning) in parts {
            for (open, close) in [("{", "}"), ("{", ","), (" ", ","), (" ", "}")] {
                spec = spec.replace(&format!("{open}{letter}{close}"), &format!("{open}{meaning}{close}"));
            }
        }
        spec
    };
    table.trim().lines().map(move |line| {
        let (specs, expectation) = line.split_once(" | ").unwrap_or((line, "ok"));
        let (before, spec) =
            specs.split_once(" => ").map_or((None, specs), |(before, spec)| (Some(before), spec));
        let (verdict, words) = expectation.split_once(' ').unwrap_or((expectation, ""));
        Row {
            line,
            before: before.map(&expand),
            spec: expand(spec),
            verdict,
            words: words.split(" && ").collect(),
        }
    })
}
