//! `kubectl weir`, as a user who has one role in one namespace.

use std::{cell::Cell, process::Stdio};

use tokio::io::{AsyncBufReadExt, BufReader};

use super::common::{backlog, eu_to, idle_consumer, in_seconds, reset, stored};
use crate::support::{
    prelude::*,
    readers::{impatient, subscribe},
    user::User,
};

cases! {
    Shared: [
        #[slow] status_offers_a_skip_for_a_poison_message_and_none_in_an_outage,
        reset_offsets_changes_nothing_unless_it_is_told_to,
        reset_offsets_keeps_its_last_ten_and_touches_no_others,
        suspend_and_resume_show_in_a_watch,
        a_mistake_gets_one_line,
    ],
}

async fn status_offers_a_skip_for_a_poison_message_and_none_in_an_outage(t: &Scene) -> Result<()> {
    backlog(t).await?;
    t.running("app", impatient(json!({}))).await?;
    let readers =
        [subscribe(&t.broker, "orders-eu", "ours").await?, subscribe(&t.broker, "orders-us", "ours").await?];
    t.when(CONSUMER, "app", |it| {
        it["status"]["summary"] == "Stuck" && it["status"]["partitions"][0]["state"] == "Stuck"
    })
    .await?;
    let (viewer, editor) = (User::with_role(t, "view").await?, User::with_role(t, "edit").await?);
    let outage = viewer.weir("status app").run().await?.replace("\n  ", " ");
    assert!(outage.contains("the cause may be shared") && !outage.contains("reset-offsets"), "{outage}");
    let preview = editor.weir("reset-offsets app --key eu --skip 1 --dry-run").run().await?;
    assert_holds(preview, "No other pod has moved its offset since eu stopped");

    // A move next to a change of reader does not count, and a connection that gets its name looks like one.
    let offset = Cell::new(101);
    eventually("the other pod's move to count", async || {
        // Each store uses up an offset, so this never passes the end.
        t.store("ours", "orders-us", [offset.replace(offset.get() + 1)]).await?;
        let consumer = t.api.get(CONSUMER, "app").await?;
        let message = text(condition(&consumer, "Advancing"), "/message");
        ensure!(message.contains("Other pods have moved on since"), "{message}");
        Ok(())
    })
    .await?;
    let screen = viewer.weir("status app").run().await?;
    assert!(screen.starts_with("Stuck, for ") && !screen.contains('\u{1b}'), "{screen}");
    assert!(screen.lines().all(|line| line.chars().count() <= 100), "{screen}");
    let row = screen.lines().find(|line| line.starts_with("eu ")).context("no row")?;
    assert!(row.contains("app-0") && row.contains("sim-shared") && row.contains("Stuck"), "{screen}");
    assert_holds(viewer.answering("status app", "").await?.stdout, "\u{1b}[31m");
    assert_holds(viewer.weir("status").run().await?, "kubectl weir status app -n");
    let report: Value = serde_json::from_str(&viewer.weir("status ssc/app -o json").run().await?)?;
    assert_eq!(
        (&report["partitions"][0]["storedOffset"], &report["problems"][0]["reason"]),
        (&json!(41), &json!("Stuck"))
    );

    for reader in readers {
        reader.handle().close().await?;
    }
    let cure = format!("{} --yes", screen.rsplit(":\n").next().unwrap_or_default().trim());
    assert_holds(viewer.shell(&cure).attempt("").await?.stderr, "cannot create resource \"offsetresets\"");
    let output = editor.shell(&cure).run().await?;
    assert!(output.contains("skips 1 message") && !output.contains("may be shared"), "{output}");
    assert_holds(&output, "Complete: moved the stored offset of eu from 41 to 42.");
    let submitted = Vec::from_iter(
        t.api.list(RESET, "").await?.iter().map(|it| json!([it["spec"]["to"], it["spec"]["expectedFrom"]])),
    );
    assert_eq!(submitted, [json!([{"offset": 43}, 41])]);
    Ok(())
}

async fn reset_offsets_changes_nothing_unless_it_is_told_to(t: &Scene) -> Result<()> {
    let (pods, user) = (idle_consumer(t).await?, User::with_role(t, "edit").await?);
    let unasked = user.weir("reset-offsets app --to-end").attempt("y\n").await?;
    assert!(unasked.code == Some(1) && unasked.stderr.contains("there is no terminal"), "{unasked:?}");
    assert_holds(user.weir("reset-offsets app --to-first --dry-run").run().await?, "repeats 40 messages");
    let declined = user.answering("reset-offsets app --to-end", "n\n").await?;
    assert!(declined.code == Some(1) && declined.stdout.contains("nothing was changed"), "{declined:?}");
    let beyond = user.weir("reset-offsets app --key eu --to-offset 5000 --yes").attempt("").await?;
    assert!(beyond.code == Some(1) && beyond.stderr.starts_with("error: BeyondTheEnd: "), "{beyond:?}");
    assert_eq!((stored(t, &["eu", "us"]).await?, t.pods("app").await?), (json!([41, 41]), pods));
    assert_eq!(t.api.list(RESET, "").await?, [Value::Null; 0]);

    let agreed = user.answering("reset-offsets app --key us --to-time 90m", "y\n").await?;
    assert_eq!((agreed.code, stored(t, &["eu", "us"]).await?), (Some(0), json!([41, 1])), "{agreed:?}");
    Ok(())
}

async fn reset_offsets_keeps_its_last_ten_and_touches_no_others(t: &Scene) -> Result<()> {
    idle_consumer(t).await?;
    let trial = merged(eu_to(json!({"skip": 1})), &json!({"dryRun": true}));
    reset(t, "by-hand", trial.clone()).await?;
    let (label, mut names) = ("app.kubernetes.io/managed-by", vec!["by-hand".to_owned()]);
    for (number, consumer) in ["another"].into_iter().chain(["app"; 11]).enumerate() {
        let spec = json!({"consumerReference": {"name": consumer}, "expiresAt": in_seconds(600)});
        let fields = json!({"metadata": {"labels": {label: "kubectl-weir"}}, "spec": merged(spec, &trial)});
        names.push(name(&t.api.create(RESET, &format!("old-{number}"), fields).await?).to_owned());
    }
    for name in names.iter().filter(|name| *name != "old-0") {
        t.when(RESET, name, |it| condition(it, "Complete")["status"] == "True").await?;
    }
    User::with_role(t, "edit").await?.weir("reset-offsets app --key eu --skip 1 --yes").run().await?;
    let left = t.api.list(RESET, "").await?;
    let count = |prefix| left.iter().filter(|it| name(it).starts_with(prefix)).count();
    assert_eq!(["by-hand", "old-0", "old-", "app-"].map(count), [1, 1, 10, 1]);
    Ok(())
}

async fn suspend_and_resume_show_in_a_watch(t: &Scene) -> Result<()> {
    idle_consumer(t).await?;
    let user = User::with_role(t, "edit").await?;
    let mut watch = user.weir("status app --watch").stdout(Stdio::piped()).spawn()?;
    let mut lines = BufReader::new(watch.stdout.take().context("no output")?).lines();
    lines.next_line().await?;

    assert_holds(user.weir("suspend app --key eu").run().await?, "these keys are suspended: eu.");
    t.pods_when("app", |pods| Vec::from_iter(pods.keys()) == ["app-1"]).await?;
    let shown = async {
        while !lines.next_line().await?.context("the watch has ended")?.contains(" Suspended ") {}
        anyhow::Ok(())
    };
    tokio::time::timeout(std::time::Duration::from_secs(120), shown).await??;
    for (words, pods) in [("suspend app", 0), ("resume app", 1), ("resume app --key eu", 2)] {
        user.weir(words).run().await?;
        assert_eq!(t.settled("app").await?.len(), pods, "{words}");
    }
    Ok(())
}

async fn a_mistake_gets_one_line(t: &Scene) -> Result<()> {
    t.orders(json!({})).await?;
    t.running("app", json!({"assignment": "Balanced"})).await?;
    let user = User::with_role(t, "edit").await?;
    let mistakes = [
        ("status ap", "has no SuperStreamConsumer ap:"),
        ("suspend app --key 0", "is for PerPartition"),
        ("status --context nowhere", "nowhere"),
        ("status --kubeconfig /no/such/file", "/no/such/file"),
    ];
    for (words, complaint) in mistakes {
        let output = user.weir(words).attempt("").await?;
        assert!(output.code == Some(1) && output.stderr.lines().count() == 1, "{output:?}");
        assert_holds(output.stderr, complaint);
    }
    let own_file = format!("status --kubeconfig {}", t.lab.kubeconfig().display());
    assert_holds(user.weir(&own_file).env("KUBECONFIG", "/dev/null").run().await?, "orders");
    assert_holds(user.weir("completion bash").run().await?, "--to-offset");
    Ok(())
}
