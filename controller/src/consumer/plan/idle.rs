//! The plans for a consumer whose slots are not to be filled: terminating, suspended, invalid, or without
//! partitions.

use weir_shared::{
    condition::Why,
    consumer::UpdateProgress,
    fault::{Fault, counted, summarise},
};

use super::{
    Cause, Memory, Observed, Plan, Step, Stop, companions,
    group::{self, Need},
    status::{self, Counts, Verdict},
    step::Alarm,
    verdict::stuck_pods,
};

pub fn terminating(observed: &Observed) -> Plan<'_> {
    Plan { steps: queue_steps(observed, Need::default()), status: observed.status.clone(), ..Plan::default() }
}

pub fn suspended<'a>(observed: &'a Observed, memory: &Memory) -> Plan<'a> {
    let alarm = &mut Alarm::new(observed.now);
    let left = observed.own_pods().count();
    let stalled = invalidity(observed).or_else(|| stuck_pods(observed.own_pods(), alarm));
    let stopping = Why::new("Scaling", format!("suspending: {} left to stop", counted(left, "pod")));
    let resting = Why::new("Suspended", "no pod runs; remove spec.suspend to resume");
    let verdict = Verdict {
        ready: match left {
            0 => (true, resting.clone()),
            _ => (false, Why::new("PodsNotReady", &stopping.message)),
        },
        reconciling: (left > 0).then_some(stopping),
        stalled,
        suspended: (left == 0).then_some(resting),
        consuming: None,
    };
    let record = paused_record(observed).map(|record| UpdateProgress {
        moved: Default::default(),
        currently_updating: Vec::new(),
        most_available: None,
        ..record
    });
    let status = status::compose(observed, Counts { desired: 0, updated: 0 }, &verdict, record);

    // Without a last good spec, every slot resumes on the newest.
    let mut steps: Vec<Step> =
        observed.revisions.iter().map(|revision| Step::ForgetRevision(&revision.name)).collect();
    steps.extend(status::step(observed, &status, memory, alarm));
    let running = observed.own_pods().filter(|pod| !pod.is_terminating());
    steps.extend(running.map(|pod| Step::Stop(Stop { pod, cause: Cause::Suspend })));
    steps.extend(queue_steps(observed, Need::default()));
    if let Ok(consumer) = &observed.spec {
        steps.extend(companions::steps(observed, consumer, 0, memory, alarm).0);
    }
    Plan { steps, status, wake_at: alarm.at, ..Plan::default() }
}

/// Leaves every pod as it is. A consumer that holds its group's turn keeps it, as any stuck holder does.
pub fn frozen<'a>(observed: &'a Observed, why: Why, memory: &Memory) -> Plan<'a> {
    let alarm = &mut Alarm::new(observed.now);
    let verdict = Verdict {
        ready: (false, why),
        reconciling: None,
        stalled: invalidity(observed),
        suspended: None,
        consuming: None,
    };
    let known = |count: i32| usize::try_from(count).unwrap_or(0);
    let updated = known(observed.status.updated_replicas).min(observed.live_pods().count());
    let counts = Counts { desired: known(observed.status.desired_replicas), updated };
    let status = status::compose(observed, counts, &verdict, paused_record(observed));
    let mut steps = queue_steps(observed, Need { keeps_turn: true, ..Need::default() });
    steps.extend(status::step(observed, &status, memory, alarm));
    Plan { steps, status, wake_at: alarm.at, ..Plan::default() }
}

pub fn invalid(faults: &[Fault]) -> Why {
    Why::new("InvalidSpec", format!("no pod is started until the spec is corrected: {}", summarise(faults)))
}

fn invalidity(observed: &Observed) -> Option<Why> {
    observed.spec.as_ref().err().map(|faults| invalid(faults))
}

fn paused_record(observed: &Observed) -> Option<UpdateProgress> {
    observed.status.update_progress.clone().map(|record| UpdateProgress { last_progress_at: None, ..record })
}

fn queue_steps(observed: &Observed, need: Need) -> Vec<Step<'static>> {
    group::take_turn(observed, need).1.into_iter().map(Step::Enqueue).collect()
}
