//! Which spec the pods should run, and which rollout that is.

use weir_shared::{
    condition::whole_seconds,
    consumer::{Consumer, ProgressCheck, Revisions, SourceStatus, Template, WaitForProgress},
    digest,
};

use super::{
    checkpoint::{Deadline, Record},
    context::Context,
    restart_on,
};

pub(crate) struct Desired<'a> {
    /// The stored record if it is of this rollout, and otherwise a new one.
    pub record: Record,
    pub deadline: Deadline,
    /// The newest spec or, once that is rolled back, the last good one.
    pub template: &'a Template,
    pub last_good: Option<&'a Template>,
    /// What `restartOn` lists, as last read.
    pub sources: Vec<SourceStatus>,
    /// One digest of them all.
    pub contents: String,
}

impl<'a> Desired<'a> {
    pub(crate) fn resolve(cx: &Context<'a, '_>) -> Self {
        let newest = &cx.consumer.template;
        let sources = restart_on::review(cx);
        let contents = restart_on::digest(&sources);
        let (mut record, deadline) = resume(cx, &contents);
        let is_usable =
            |good: &&Template| cx.assigner.can_run(good) && (!record.is_all_at_once || *good == newest);
        let last_good = cx.snapshot.last_good().filter(is_usable);
        if last_good.is_none() {
            record.rollback = None;
        }
        let template = match (&record.rollback, last_good) {
            (Some(_), Some(last_good)) => last_good,
            _ => newest,
        };
        Self { record, deadline, template, last_good, sources, contents }
    }

    /// Whether `template` is the last good spec.
    pub(crate) fn is_saved(&self) -> bool {
        self.last_good == Some(self.template)
    }

    /// What each pod would be under `template`.
    pub(crate) fn revisions(&self, cx: &Context<'a, '_>, template: &'a Template) -> Revisions<'a> {
        Revisions::from_digests(template, &cx.memory.digests.of(template), cx.topology)
            .with_contents(&self.contents)
    }
}

fn resume(cx: &Context, contents: &str) -> (Record, Deadline) {
    let template = cx.memory.digests.of(&cx.consumer.template).whole.clone();
    let begun = Record {
        id: id(cx, &template, contents),
        template,
        started_at: Some(whole_seconds(cx.now())),
        progress_check: progress_check(cx),
        ..Record::default()
    };
    let Some(stored) = &cx.checkpoint.decided.rollout else { return (begun, Deadline::default()) };
    let deadline = cx.checkpoint.seen.deadline;
    let resumed = Record { template: begun.template.clone(), was_suspended: false, ..stored.clone() };
    if stored.id == begun.id {
        return (resumed, deadline);
    }
    let has_same_spec = stored.template == begun.template;
    // Growth or new contents must not give an unproven spec another pod, another deadline or another try.
    if has_same_spec && keeps_place(stored, cx.consumer) {
        let record = Record { id: begun.id, started_at: begun.started_at, ended_at: None, ..resumed };
        return (record, Deadline { most_available: Some(0), ..deadline });
    }
    let was_changed_in_suspension = stored.was_suspended && !has_same_spec;
    let is_all_at_once = stored.is_all_at_once || (was_changed_in_suspension && !cx.consumer.is_guarded());
    (Record { is_all_at_once, ..begun }, Deadline::default())
}

/// It is stored, so it must never change between versions.
fn id(cx: &Context, template: &str, contents: &str) -> String {
    let partitions = cx.assigner.digest_of_partitions(cx.topology);
    let mut parts = vec![template, &cx.topology.vhost, &cx.topology.name, &partitions];
    if !contents.is_empty() {
        parts.push(contents);
    }
    digest::of_texts(parts)
}

fn keeps_place(stored: &Record, consumer: &Consumer) -> bool {
    stored.rollback.is_some() || (stored.is_open() && (consumer.is_guarded() || stored.was_suspended))
}

/// `waitForProgress` when it is left unset, for a rollout that begins now: a new pod must do as well as the last good
/// spec did, and no better.
fn progress_check(cx: &Context) -> Option<ProgressCheck> {
    let WaitForProgress::OnceStored { may_wait_for_reader } = cx.consumer.strategy.wait_for_progress else {
        return None;
    };
    if !cx.has_stored() {
        return None;
    }
    // The pods of a rollout that has not ended say nothing of the last good spec.
    let unended = cx.checkpoint.decided.rollout.as_ref().filter(|stored| stored.is_open());
    let inherited = unended.and_then(|stored| stored.progress_check.clone()).unwrap_or_default();
    let had_readers = inherited.needs_reader || cx.checkpoint.seen.were_all_read;
    Some(ProgressCheck { needs_reader: had_readers && may_wait_for_reader, ..inherited })
}
