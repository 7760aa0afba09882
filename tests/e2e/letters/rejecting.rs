//! Real pods whose handlers reject messages, or crash at one.

use std::collections::{BTreeMap, BTreeSet};

use super::common::{app, prepare, refusal, sorted_bodies};
use crate::{
    delivery::common::{repeats, restarts},
    examples::common::CAUGHT_UP,
    support::{
        letters::{letters_wait, peeked},
        prelude::*,
    },
};

cases! {
    Shared: [
        #[slow] #[real] thirty_bad_messages_take_no_person_and_come_back_by_one_command,
        #[slow] #[real] a_release_that_rejects_everything_writes_ten_and_spreads_no_further,
        #[slow] #[real] a_person_sets_aside_the_message_that_crashes_the_handler,
    ],
}

async fn thirty_bad_messages_take_no_person_and_come_back_by_one_command(t: &Scene) -> Result<()> {
    let (consumed, user) = prepare(t, json!({"partitions": 2})).await?;
    let (bad, good): (BTreeSet<u64>, _) = (0..5000).partition(|number| number % 167 == 100);
    messages::publish_by_customer(&t.broker, "orders", 0..5000).await?;
    let list = Vec::from_iter(bad.iter().map(u64::to_string)).join(",");
    let pods = t.running("app", app(&[("REJECT_ON", &list)], json!({}))).await?;
    let lines = consumed.each_of(&good).await?;
    assert_eq!((lines.len(), repeats(&lines)), (4970, 0));
    letters_wait(t, 30).await?;
    t.says(CONSUMER, "app", CAUGHT_UP, "").await?;
    for (name, pod) in t.pods("app").await? {
        let counts = ["initContainerStatuses", "containerStatuses"].map(|list| restarts(&pod, list));
        assert_eq!((uid(&pod), counts), (uid(&pods[&name]), [0, 0]));
    }
    let screen = user.weir("status app").run().await?;
    assert_holds(&screen, "Letters   30, of which the oldest is");
    assert_holds(&screen, "kubectl weir redrive app");
    let letters = peeked(&user, "--dead-letters --count=99").await?;
    assert_eq!(BTreeSet::from_iter(letters.iter().map(|it| text(it, "/body").parse().unwrap())), bad);

    t.edit(CONSUMER, "app", app(&[], json!({}))).await?;
    for pod in pods.values() {
        t.successor(pod).await?;
    }
    t.settled("app").await?;
    assert_eq!(user.weir("redrive app").run().await?, "Handled 30 dead letters.\n");
    let mut lines = consumed.all_of(5000).await?;
    assert_eq!(sorted_bodies(&lines), Vec::from_iter(0..5000));
    // By the places that the handler was told, the messages lie as the broker has them.
    lines.sort_by_key(|line| line.offset);
    let mut told = BTreeMap::<_, Vec<_>>::new();
    for line in lines {
        assert_eq!(line.pod.strip_prefix("app"), line.partition.strip_prefix("orders"));
        told.entry(line.partition).or_default().push(line.body);
    }
    assert!(told == messages::read(&t.broker, &["orders-0".into(), "orders-1".into()], 5000).await?);
    letters_wait(t, 0).await?;
    assert_eq!(user.weir("redrive app").run().await?, "No dead letter waits.\n");
    Ok(())
}

async fn a_release_that_rejects_everything_writes_ten_and_spreads_no_further(t: &Scene) -> Result<()> {
    let (consumed, user) = prepare(t, json!({"partitions": 2})).await?;
    messages::publish(&t.broker, "orders", 0..4000).await?;
    let before = t.running("app", app(&[("WORK_MILLISECONDS", "100")], json!({}))).await?;
    consumed.all_of(20).await?;
    let strategy = json!({"updateStrategy": {"minReadySeconds": null, "progressDeadlineSeconds": 30}});
    t.edit(CONSUMER, "app", app(&[("REJECT_ON", "*")], strategy)).await?;
    let stalled = "Stalled=True/ProgressDeadlineExceeded";
    let consumer = t.says(CONSUMER, "app", stalled, "with 10 dead letters written since it began").await?;
    assert_holds(text(condition(&consumer, "Stalled"), "/message"), "sets messages aside as dead letters");
    assert_eq!(consumer["status"]["updateProgress"]["deadLetters"], 10);
    let kept = t.pods("app").await?.into_iter().filter(|(name, pod)| uid(pod) == uid(&before[name])).count();
    let letters = peeked(&user, "--dead-letters").await?;
    let keys = BTreeSet::from_iter(letters.iter().map(|it| text(it, "/source/routingKey")));
    assert_eq!((kept, letters.len(), keys.len()), (1, 10, 1));
    // The sidecar's words are shown only for a partition in trouble.
    t.says(CONSUMER, "app", "Advancing=True/NotMoving", "").await?;
    let screen = user.weir("status app").run().await?;
    let screen = Vec::from_iter(screen.split_whitespace()).join(" ");
    assert_holds(screen, "release a fix, or let as many more go with `kubectl weir set-aside`");
    Ok(())
}

async fn a_person_sets_aside_the_message_that_crashes_the_handler(t: &Scene) -> Result<()> {
    let (consumed, user) = prepare(t, json!({"routingKeys": ["eu"]})).await?;
    messages::publish(&t.broker, "orders", 0..10).await?;
    t.consumer("app", app(&[("EXIT_ON", "4")], json!({"assignment": "Balanced", "replicas": 1}))).await?;
    let before = t.when(CONSUMER, "app", |it| it["status"]["partitions"][0]["storedOffset"] == 5).await?;
    let pod = t.api.get(POD, "app-0").await?;
    assert_eq!(before["status"]["deadLetters"]["oldestAt"], Value::Null);
    assert_holds(refusal(&user, "set-aside app --key=eu").await?, "--yes");
    let declined = user.answering("set-aside app --key=eu", "n\n").await?;
    assert!(declined.code == Some(1) && declined.stdout.contains("Offset 6, 1 byte"), "{declined:?}");
    assert!(peeked(&user, "--dead-letters").await?.is_empty());

    assert_holds(user.weir("set-aside app --key=eu --yes").run().await?, "Offset 6 is set aside.");
    let rest = BTreeSet::from_iter((0..10).filter(|number| *number != 4));
    assert_eq!(sorted_bodies(&consumed.each_of(&rest).await?), Vec::from_iter(rest));
    let after = t.api.get(POD, "app-0").await?;
    assert_eq!((uid(&after), restarts(&after, "initContainerStatuses")), (uid(&pod), 0));
    assert_eq!(user.weir("peek app --dead-letters -o raw").run().await?, "4");
    t.says(CONSUMER, "app", CAUGHT_UP, "").await?;
    assert_holds(refusal(&user, "set-aside app --key=eu --yes").await?, "orders-eu has no unhandled message");
    Ok(())
}
