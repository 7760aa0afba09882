//! The controller's shell, simulated: it reads, sometimes stale; it writes, and may die after any write.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
};

use fastrand::Rng;
use serde_json::json;
use weir_shared::naming::pod_name;

use super::{
    Tally, promises,
    world::{Running, World, address, image_of},
};
use crate::consumer::plan::{
    Answers, Cause, Decision, Freshness, Memory, Observed, Plan, Pod, Question, Queue, Refusal, Revision,
    Start, Step, plan,
};

const STALEST: usize = 4;

#[derive(Default)]
pub struct Controller {
    memories: HashMap<String, Memory>,
    past: VecDeque<World>,
}

impl Controller {
    pub fn remember_state(&mut self, world: &World) {
        self.past.push_front(world.clone());
        self.past.truncate(STALEST);
    }

    /// The number of steps that it took.
    pub fn sound_pass(&mut self, world: &mut World, index: usize, tally: &mut Tally) -> usize {
        let observed = world.observe(index);
        let plan = self.decide(&observed).unwrap();
        let count = plan.steps.len();
        self.apply(world, index, &observed, world.tenants[index].version, plan, tally);
        count
    }

    pub fn faulty_pass(&mut self, world: &mut World, rng: &mut Rng, tally: &mut Tally) {
        let index = rng.usize(..world.tenants.len());
        if rng.u8(..4) == 0 {
            // Each cache lags by its own amount.
            let [own, pods, rest] = [(); 3].map(|()| rng.choice(&self.past).unwrap());
            let (queues, topology) = (rest.queues.clone(), rest.observe(index).topology);
            let stale = Observed {
                now: world.now,
                freshness: Freshness::Cached,
                pods: pods.observe(index).pods,
                queues,
                topology,
                ..own.observe(index)
            };
            let version = own.tenants[index].version;
            if let Some(plan) = self.decide(&stale) {
                *tally.entry("stale pass").or_default() += 1;
                return self.apply(world, index, &stale, version, plan, tally);
            }
        }
        let (observed, version) = (world.observe(index), world.tenants[index].version);
        let complete = with_old_pods(&observed, rng.choice(&self.past).unwrap().observe(index));
        let (observed, mut plan) = match rng.bool().then(|| self.decide(&complete)).flatten() {
            Some(plan) => (&complete, plan),
            None => (&observed, self.decide(&observed).unwrap()),
        };
        if world.tenants.len() > 1 && rng.u8(..4) == 0 {
            // Another consumer's worker gets in between the reading and the writing.
            self.sound_pass(world, (index + 1) % world.tenants.len(), tally);
        }
        let crashes = !plan.steps.is_empty() && rng.u8(..6) == 0;
        if crashes {
            plan.steps.truncate(rng.usize(1..=plan.steps.len()));
        }
        self.apply(world, index, observed, version, plan, tally);
        if crashes {
            world.tell(format_args!("crash"));
            *tally.entry("crash").or_default() += 1;
            self.memories.clear();
            world.tenants.iter_mut().for_each(|tenant| tenant.ledger.note_crash());
        }
    }

    /// Nothing, if the planner wants a fresh read.
    fn decide<'a>(&mut self, observed: &'a Observed) -> Option<Plan<'a>> {
        let (memory, mut answers) =
            (self.memories.entry(observed.uid.clone()).or_default(), Answers::default());
        loop {
            match plan(observed, memory, &answers) {
                Decision::Act(plan) => return Some(*plan),
                Decision::Ask(Question::Read(_)) => return None,
                Decision::Ask(Question::Zones(_)) => answers.zones = Some(HashMap::new()),
                Decision::Ask(Question::DryRuns(starts)) => {
                    answers.dry_runs.extend(starts.iter().map(|it| (it.number, admit(it))))
                }
            }
        }
    }

    fn apply(
        &mut self,
        world: &mut World,
        index: usize,
        observed: &Observed,
        version: u64,
        plan: Plan,
        tally: &mut Tally,
    ) {
        let memory = self.memories.entry(observed.uid.clone()).or_default();
        memory.calm = plan.calm;
        for step in plan.steps {
            if matches!(step, Step::Status(..)) && world.tenants[index].version != version {
                return;
            }
            world.tell(format_args!("{index} takes {step:?}"));
            promises::before(world, index, &step, tally);
            let (now, id) = (world.now, world.next_id());
            let tenant = &mut world.tenants[index];
            match step {
                Step::Enqueue(queue) => write_queue(&mut world.queues, queue, id),
                Step::KeepRevision { template, serial } => {
                    let (owner, owner_uid) = (tenant.name.clone(), tenant.uid.clone());
                    tenant.revisions.push(Arc::new(Revision {
                        name: id.to_string(),
                        owner,
                        owner_uid,
                        serial,
                        template: template.clone(),
                    }));
                }
                Step::ForgetRevision(name) => tenant.revisions.retain(|revision| revision.name != name),
                Step::Status(status, _) => {
                    memory.note_status(&tenant.status, &status, now);
                    (tenant.status, tenant.version) = (*status, tenant.version + 1);
                }
                Step::Scale { replicas, .. } => tenant.edit(&json!({"replicas": replicas})),
                Step::Stop(stop) => {
                    let stopped = tenant.pods.iter_mut().filter(|running| running.pod.uid == stop.pod.uid);
                    stopped.for_each(|running| Arc::make_mut(&mut running.pod).terminating_until = Some(now));
                    (stop.cause != Cause::Finished).then(|| memory.forgive(stop.pod.number));
                }
                Step::Start(start) => {
                    memory.note_start(&start, now, admit(&start).err().map(Refusal::Rejected));
                    tenant.pods.extend(admit(&start).ok().map(|()| launch(observed, &start, index, id)));
                }
                Step::Companion(companion, Some(spec)) => drop(tenant.companions.insert(companion, spec)),
                Step::Companion(companion, None) => drop(tenant.companions.remove(&companion)),
            }
        }
    }
}

/// Every pod there is, each as it once was, and some that have gone since.
fn with_old_pods(fresh: &Observed, old: Observed) -> Observed {
    let has_newer = fresh.pods.iter().any(|pod| old.pods.iter().all(|it| it.uid != pod.uid));
    // A cache that has a newer pod has every change before that too.
    let pods = if has_newer { fresh.pods.clone() } else { old.pods };
    Observed { freshness: Freshness::Complete, pods, ..fresh.clone() }
}

fn admit(start: &Start) -> Result<(), String> {
    if image_of(start.template.spec).starts_with("refused") { Err("refused".to_owned()) } else { Ok(()) }
}

fn launch(observed: &Observed, Start { number, template }: &Start, tenant: usize, id: u64) -> Running {
    let pod = Pod {
        name: pod_name(&observed.address.name, *number),
        uid: id.to_string(),
        owner_uid: observed.uid.clone(),
        number: *number,
        revision: template.revision.clone(),
        reads: template.reads.clone(),
        created_at: observed.now,
        node: Some(format!("node-{}", id % 3)),
        addresses: vec![address(tenant, *number)],
        ..Pod::default()
    };
    let all = || observed.topology.as_ref().unwrap().partitions().collect();
    let partitions = template.routing_key.map_or_else(all, |_| vec![template.reads.clone()]).into();
    Running {
        pod: Arc::new(pod),
        image: image_of(template.spec).to_owned(),
        partitions,
        subscribed_at: None,
        is_sick: false,
    }
}

/// By compare-and-swap.
fn write_queue(queues: &mut Vec<Queue>, queue: Queue, id: u64) {
    if queues.iter().find(|it| it.group == queue.group).and_then(|it| it.version.as_ref())
        == queue.version.as_ref()
    {
        queues.retain(|it| it.group != queue.group);
        queues.extend((!queue.members.is_empty()).then(|| Queue { version: Some(id.to_string()), ..queue }));
    }
}
