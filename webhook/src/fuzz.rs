//! The reviews and the files that users send, mutated.

use crate::{
    check,
    review::{Step, review},
};

#[test]
fn no_review_panics_the_handler() {
    let stream = r#"{"routingKeys":["eu","us"],"partitions":2,"retention":{"maxAge":"7d","maxLengthBytes":"1Gi"},"rabbitmqClusterReference":{"name":"r"}}"#;
    let consumer = r#"{"superStreamReference":{"name":"s"},"assignment":"Balanced","replicas":3,"autoscaling":{"minReplicas":1},
        "updateStrategy":{"maxUnavailable":"50%"},"service":{"ports":[{"port":80}]},"podMetadata":{"labels":{"a":"b"}},
        "consumerPodSpec":{"default":{"containers":[{"name":"a","image":"i","resources":{"limits":{"cpu":"1"}}}]}}}"#;
    let delivered = r#"{"superStreamReference":{"name":"s"},"restartOn":{"secrets":["a"]},"updateStrategy":{"canary":{"pods":1}},
        "delivery":{"port":80,"path":"/a?b","connectionSecret":{"name":"a"},"key":{"json":"/a/~1"},"concurrency":2,
        "deadLetter":{"superStreamReference":{"name":"f"}},"resources":{"limits":{"memory":"1Gi"}}},
        "consumerPodSpec":{"default":{"containers":[{"name":"a","image":"i"}]},
        "overrides":[{"routingKeys":["eu"],"patch":{"containers":[{"name":"a","env":[{"name":"A","value":"b"}]}]}}]}}"#;
    let reset = r#"{"consumerReference":{"name":"c"},"routingKeys":["eu"],"to":{"timestamp":"2020-01-01T00:00:00Z"}}"#;
    let specs = [
        ("SuperStream", stream),
        ("SuperStreamConsumer", consumer),
        ("SuperStreamConsumer", delivered),
        ("OffsetReset", reset),
    ];
    let seeds = specs.map(|(kind, spec)| {
        let object = format!(r#"{{"metadata":{{"name":"a"}},"spec":{spec}}}"#);
        let request = format!(r#""uid":"u","kind":{{"group":"weir.dev","kind":"{kind}"}},"operation":"UPDATE""#);
        format!(r#"{{"apiVersion":"admission.k8s.io/v1","request":{{{request},"object":{object},"oldObject":{object}}}}}"#)
    });
    weir_fuzz::bytes(&seeds, |body| {
        [Step::Mutate, Step::Validate]
            .into_iter()
            .all(|step| review(step, body).map(|it| it.into_review()).is_ok())
    });
}

#[test]
fn no_file_panics_the_check() {
    let yaml = "---\napiVersion: weir.dev/v1alpha1\nkind: SuperStream\nmetadata: &a {name: a}\nspec:\n  <<: *a\n  routingKeys:\n  - !!str 1\n  - no\n";
    let json = r#"{"items": [{"apiVersion": "weir.dev/v1alpha1", "kind": "SuperStreamConsumer", "metadata": {"generateName": "é"}, "spec": {"replicas": 1.0}}]}"#;
    weir_fuzz::bytes(&[yaml, json], check::reads);
}
