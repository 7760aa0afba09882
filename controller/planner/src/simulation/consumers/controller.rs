//! The controller's work queue, simulated. It runs the real driver, a little at a time.

use std::{
    cell::{Cell, RefCell, RefMut},
    collections::HashMap,
    rc::Rc,
    task::{Context, Poll, Waker},
};

use futures::{FutureExt, future::LocalBoxFuture};
use jiff::{SignedDuration, Timestamp};
use weir_shared::object::ObjectKey;

use super::{
    api::{self, Api},
    growth, guards, monitor, promises,
    reset_api::ResetApi,
    tenant::image_of,
    watch::{KINDS, Watches},
    world::World,
};
use crate::{
    consumer::{
        execute::ConsumerReconciler,
        input::Freshness,
        pipeline,
        question::{Answers, Question},
    },
    driver::{Clock, Driver, Pace, WakeUp},
    reset::execute::ResetReconciler,
};

const RETRY: SignedDuration = SignedDuration::from_secs(1);

pub(crate) struct Controller {
    world: Rc<RefCell<World>>,
    /// One for each tenant.
    workers: Vec<Worker>,
    /// By their uids.
    resets: HashMap<String, ResetWorker>,
}

type ResetDriver = Driver<ResetReconciler>;

enum ResetWorker {
    Asleep(ResetDriver),
    InPass(LocalBoxFuture<'static, ResetDriver>),
}

struct Worker {
    activity: Activity,
    is_woken: bool,
}

enum Activity {
    Asleep(Box<Sleep>),
    InPass(LocalBoxFuture<'static, Sleep>),
}

#[derive(Default)]
struct Sleep {
    driver: Driver<ConsumerReconciler>,
    until: WakeUp,
    /// The last pass failed, so there may well be work left.
    is_retry: bool,
}

impl Worker {
    fn woken() -> Self {
        Self { activity: Activity::Asleep(Box::default()), is_woken: true }
    }

    /// Its sleep, unless it has a pass to run.
    fn sleep(&self, now: Timestamp) -> Option<&Sleep> {
        match &self.activity {
            Activity::Asleep(sleep) if !self.is_woken && WakeUp::At(now) < sleep.until => Some(sleep),
            _ => None,
        }
    }
}

impl Controller {
    pub(crate) fn new(world: World) -> Self {
        let mut it =
            Self { world: Rc::new(RefCell::new(world)), workers: Vec::new(), resets: HashMap::new() };
        it.restart();
        it
    }

    pub(crate) fn world(&self) -> RefMut<'_, World> {
        self.world.borrow_mut()
    }

    /// Forgets everything. The writes that are on their way still arrive.
    fn restart(&mut self) {
        let mut world = self.world.borrow_mut();
        self.workers = world.tenants.iter().map(|_| Worker::woken()).collect();
        self.resets.clear();
        world.watches = Watches::listing(world.truth());
        for tenant in &mut world.tenants {
            tenant.monitor = Default::default();
            tenant.ledger.lag_written_at = None;
        }
    }

    pub(crate) fn advance(&mut self, by: SignedDuration) {
        self.world().now += by;
        self.look_around();
        self.check_sleepers();
    }

    /// Notices what has happened in the cluster and on the broker.
    fn look_around(&mut self) {
        self.world().publish();
        promises::update_ledgers(&mut self.world());
        for (worker, is_woken) in self.workers.iter_mut().zip(monitor::run(&self.world)) {
            worker.is_woken |= is_woken;
        }
    }

    /// Takes some steps in a random order, and may crash between any two.
    pub(crate) fn work_a_little(&mut self) {
        self.look_around();
        let steps = self.world().rng.usize(..150);
        for _ in 0..steps {
            let choice = self.world().rng.usize(..1200);
            match choice % 3 {
                _ if choice == 0 => self.crash(),
                0 if choice.is_multiple_of(2) => self.run_reset(choice / 6 % self.workers.len()),
                0 => self.deliver(choice / 3 % KINDS),
                1 => self.run_worker(choice / 3 % self.workers.len()),
                _ => _ = api::land_one(&mut self.world()),
            }
        }
        self.check_sleepers();
    }

    fn crash(&mut self) {
        self.world().tell(format_args!("crash"));
        self.world().tally.count("crash", true);
        guards::meet_all(&mut self.world(), "crash");
        (0..self.workers.len())
            .for_each(|index| growth::meet(&mut self.world(), index, "crash at a barrier"));
        self.restart();
    }

    /// Works until only time or a kubelet can bring more to do.
    pub(crate) fn work_until_idle(&mut self) {
        self.look_around();
        for _ in 0..30 {
            (0..KINDS).for_each(|kind| self.deliver(kind));
            (0..self.workers.len()).for_each(|index| self.run_worker(index));
            (0..self.workers.len()).for_each(|index| self.run_reset(index));
            while api::land_one(&mut self.world()) {}
            if !self.is_busy() {
                break;
            }
        }
        self.check_sleepers();
    }

    pub(crate) fn is_busy(&self) -> bool {
        let world = self.world();
        !world.watches.is_current()
            || !world.in_flight.is_empty()
            || world.tenants.iter().any(|tenant| !tenant.resets.is_empty())
            || self.workers.iter().any(|worker| worker.sleep(world.now).is_none())
    }

    pub(crate) fn next_wake_up(&self) -> WakeUp {
        let now = self.world().now;
        self.workers
            .iter()
            .filter_map(|worker| worker.sleep(now))
            .map(|sleep| sleep.until)
            .min()
            .unwrap_or_default()
    }

    fn deliver(&mut self, kind: usize) {
        let mut world = self.world.borrow_mut();
        let woken = world.watches.deliver(kind);
        for (index, worker) in self.workers.iter_mut().enumerate() {
            let mut concerned = [index].into_iter().chain(world.namesake_of(index));
            worker.is_woken |= concerned.any(|it| woken.contains(&world.tenants[it].object.name));
        }
    }

    /// Runs one of the tenant's resets up to its next write, or to the end of its pass.
    fn run_reset(&mut self, index: usize) {
        let resets = self.world().tenants[index].resets.clone();
        let last_message = self.world().last_message;
        let Some(reset) = self.world().rng.choice(&resets) else { return };
        let mut pass = match self.resets.remove(&reset.uid) {
            Some(ResetWorker::InPass(pass)) => pass,
            Some(ResetWorker::Asleep(driver)) => self.reset_pass(index, &reset.name, driver),
            None => self.reset_pass(index, &reset.name, Driver::default()),
        };
        let worker = match pass.poll_unpin(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(driver) => ResetWorker::Asleep(driver),
            Poll::Pending => ResetWorker::InPass(pass),
        };
        self.resets.insert(reset.uid.clone(), worker);
        // Each store comes with a message.
        let has_resets_changed = self.world().tenants[index].resets != resets;
        if has_resets_changed || self.world().last_message != last_message {
            self.look_around();
        }
    }

    fn reset_pass(
        &self,
        tenant: usize,
        name: &str,
        mut driver: ResetDriver,
    ) -> LocalBoxFuture<'static, ResetDriver> {
        let api = ResetApi { world: self.world.clone(), tenant, read_at: Cell::new(0) };
        let key = ObjectKey::new("ns", name);
        // A reset is run at random moments, whenever it has asked to be.
        async move {
            driver.reconcile(&api, &key).map(drop).await;
            driver
        }
        .boxed_local()
    }

    fn run_worker(&mut self, index: usize) {
        let now = self.world().now;
        // Namesakes take turns.
        let namesake = self.world().namesake_of(index);
        let must_wait =
            namesake.is_some_and(|other| matches!(self.workers[other].activity, Activity::InPass(_)));
        let worker = &mut self.workers[index];
        if must_wait || worker.sleep(now).is_some() {
            return;
        }
        if let Activity::Asleep(sleep) = &mut worker.activity {
            self.world.borrow_mut().tally.count("pass at its wake-up", !worker.is_woken && !sleep.is_retry);
            let api = Api { world: self.world.clone(), tenant: index, read_at: Cell::new(0) };
            worker.activity = Activity::InPass(pass(api, std::mem::take(&mut sleep.driver)).boxed_local());
            worker.is_woken = false;
        }
        if let Activity::InPass(pass) = &mut worker.activity
            && let Poll::Ready(sleep) = pass.poll_unpin(&mut Context::from_waker(Waker::noop()))
        {
            worker.activity = Activity::Asleep(Box::new(sleep));
        }
        self.take_news(index);
    }

    /// A plan can change the monitor's view.
    fn take_news(&mut self, index: usize) {
        let world = self.world.borrow();
        let news = world.tenants[index].monitor.real.lock().take_news(world.now);
        self.workers[index].is_woken |= !news.changed.is_empty();
    }

    /// Fails if a consumer has work to do, and nothing is on its way to wake it.
    fn check_sleepers(&self) {
        let world = &mut *self.world();
        if !world.watches.is_current() {
            return;
        }
        for (index, worker) in self.workers.iter().enumerate() {
            // A write can bring no event that the driver would know, and it then sleeps for a tenth of a second.
            let is_at_rest =
                |sleep: &&Sleep| !sleep.is_retry && !sleep.driver.reconciler().awaits_caches(world.now);
            let Some(sleep) = worker.sleep(world.now).filter(is_at_rest) else { continue };
            world.tally.count("sleep checked", true);
            promises::check_figures(world, index);
            let snapshot = world.snapshot(index, &world.truth(), Freshness::Fresh);
            let mut answers = Answers { zones: Some(HashMap::new()), ..Answers::default() };
            let plan =
                loop {
                    match pipeline::plan(
                        &snapshot,
                        &sleep.driver.reconciler().memory,
                        &answers,
                        &Clock::at(world.now),
                    ) {
                        Ok(plan) => break plan,
                        Err(Question::DryRuns(starts)) => answers.dry_runs.extend(starts.iter().map(|it| {
                            (it.number, api::refusal(&image_of(&it.template)).map_or(Ok(()), Err))
                        })),
                        Err(question) => panic!("it asks again: {question:?}"),
                    }
                };
            let missed = Vec::from_iter(plan.writes.in_order());
            let (seed, now, until) = (world.seed, world.now, sleep.until);
            assert!(
                missed.is_empty(),
                "seed {seed}: a lost wake-up: at {now}, {index} sleeps until {until:?}: {missed:?}"
            );
        }
    }
}

async fn pass(api: Api, mut driver: Driver<ConsumerReconciler>) -> Sleep {
    let key = ObjectKey::new("ns", &api.world.borrow().tenants[api.tenant].object.name);
    let ended = driver.reconcile(&api, &key).await.map(Option::unwrap);
    let now = api.world.borrow().now;
    let until = match ended {
        Ok(sleep) if sleep.pace == Pace::AtOnce => WakeUp::At(now),
        Ok(sleep) => sleep.wake_up,
        Err(_) => WakeUp::At(now + RETRY),
    };
    Sleep { driver, until, is_retry: ended.is_err() }
}
