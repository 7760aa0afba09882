//! Runs the tests inside the lab, side by side where they can be.
//!
//! It runs the fast tier, or with `--slow` or `--nightly` another. A filter chooses from all.

use std::{process::ExitCode, sync::Arc, time::Instant};

use anyhow::{Result, anyhow, ensure};
use futures::future::LocalBoxFuture;
use libtest_mimic::{Arguments, Trial};
use parking_lot::{Condvar, Mutex};
use weir_lab::{
    environment::{self, Lab, Nodes, Purpose, Setup, install, simulator},
    programs::Program,
    scene::{SHARED_POOL, Scene},
};

use super::release;

/// The tests mostly wait, so more of them than there are cores can run at once.
const SIDE_BY_SIDE: usize = 6;

/// Who else may be at work in the lab during a test. Tests run in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Company {
    /// Other tests, and the installed controller.
    Shared,
    /// Other tests, each with a controller of its own.
    OwnController,
    /// One other test. Each has a controller of its own, and needs one core.
    PairWithOwnController,
    /// Nobody: the test has a controller of its own, and needs both cores, or measures time.
    AloneWithOwnController,
    /// Only the installed controller.
    Alone,
    /// Nobody, once every other test of the fast tier has run.
    AfterAll,
    /// Nobody, and the test may leave Weir uninstalled.
    Reinstalling,
}

impl Company {
    fn runs_own_controller(self) -> bool {
        matches!(self, Self::OwnController | Self::PairWithOwnController | Self::AloneWithOwnController)
    }

    fn max_at_once(self) -> usize {
        match self {
            Self::Shared | Self::OwnController => usize::MAX,
            Self::PairWithOwnController => 2,
            _ => 1,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Tier {
    Fast,
    Slow,
    /// What needs a long build of its own, such as that of the last release.
    Nightly,
}

impl Tier {
    /// Its name as a mark and as a flag.
    fn named(name: &str) -> Option<Self> {
        match name {
            "slow" => Some(Self::Slow),
            "nightly" => Some(Self::Nightly),
            _ => None,
        }
    }

    fn of_flag(word: &str) -> Option<Self> {
        Self::named(word.strip_prefix("--")?)
    }
}

pub(crate) struct Case {
    pub name: String,
    pub company: Company,
    /// A mark may name its [`Tier`]. Any other says what it needs: `real` for real nodes, `promtool`, `validator` for
    /// JSON schemas, the name of a [`Program`], `examples` for those that can be built, `packaged` for the files of a
    /// release, or `upgrade` for those and the last release.
    pub marks: &'static [&'static str],
    pub run: for<'a> fn(&'a Scene) -> LocalBoxFuture<'a, Result<()>>,
}

impl Case {
    fn tier(&self) -> Tier {
        self.marks.iter().find_map(|mark| Tier::named(mark)).unwrap_or(Tier::Fast)
    }

    fn needs(&self) -> Option<&'static str> {
        self.marks.iter().copied().find(|mark| Tier::named(mark).is_none())
    }

    fn programs(&self) -> Vec<Program> {
        let mut programs = Program::EXAMPLES.to_vec();
        if self.needs() == Some("examples") {
            programs.retain(|program| program.missing_tool().is_none());
        } else {
            programs.extend(Program::FIXTURES);
            programs.retain(|program| self.needs() == Some(&program.name().replace('-', "_")));
        }
        programs
    }

    /// A tool that it needs, and that is not on the `PATH`.
    fn missing_tool(&self) -> Option<&'static str> {
        self.programs().into_iter().find_map(Program::missing_tool)
    }

    fn can_run(&self, nodes: Nodes) -> bool {
        match self.needs() {
            None | Some("validator") => true,
            Some("promtool") => environment::tools::promtool().is_some(),
            _ => nodes == Nodes::Real && self.missing_tool().is_none(),
        }
    }
}

/// Lists a module's tests by their company. Each may have [`Case::marks`], such as `#[real]`.
macro_rules! cases {
    ($($company:ident: [$($(#[$mark:ident])* $test:ident),* $(,)?]),* $(,)?) => {
        pub(crate) fn cases() -> Vec<Case> {
            vec![$($(Case {
                name: format!("{}::{}", module_path!().trim_start_matches("e2e::"), stringify!($test)),
                company: $company,
                marks: &[$(stringify!($mark)),*],
                run: |scene| Box::pin($test(scene)),
            }),*),*]
        }
    };
}
pub(crate) use cases;

pub(crate) fn run(mut cases: Vec<Case>) -> ExitCode {
    weir_lab::choose_crypto();
    let tier = std::env::args().find_map(|word| Tier::of_flag(&word));
    let mut arguments = Arguments::from_iter(std::env::args().filter(|word| Tier::of_flag(word).is_none()));
    arguments.test_threads.get_or_insert(SIDE_BY_SIDE);
    cases.sort_by_key(|case| case.company);
    let fast_total = cases.iter().filter(|case| case.tier() == Tier::Fast).count();
    if tier.is_some() || arguments.filter.is_none() {
        cases.retain(|case| case.tier() == tier.unwrap_or(Tier::Fast));
    }
    // A filter may list several parts of names, with commas between.
    if let Some(filter) = arguments.filter.take_if(|filter| filter.contains(',')) {
        cases.retain(|case| filter.split(',').any(|part| case.name.contains(part)));
    }
    let listed =
        |case: &Case| Trial::test(&case.name, || Ok(())).with_ignored_flag(case.missing_tool().is_some());
    let names = || cases.iter().map(listed);
    let is_chosen = |case: &&Case| !arguments.is_filtered_out(&listed(case));
    let chosen = Vec::from_iter(cases.iter().filter(is_chosen));
    for case in chosen.iter().filter(|_| Lab::current().is_none()) {
        if let Some(tool) = case.missing_tool() {
            eprintln!("{} is skipped, as {tool} is not on the PATH.", case.name);
        }
    }
    if arguments.list || chosen.is_empty() {
        return libtest_mimic::run(&arguments, names().collect()).exit_code();
    }
    let is_whole_run = chosen.iter().filter(|case| case.tier() == Tier::Fast).count() == fast_total;
    let nodes =
        std::env::var("WEIR_LAB_NODES").ok().map(|nodes| clap::ValueEnum::from_str(&nodes, true).unwrap());
    if Lab::current().is_none()
        && let Err(error) = block_on(prepare(&chosen, nodes))
    {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    let request = Setup { nodes, broker_nodes: 1, release: false }.request("test", Purpose::Tests);
    let ended = block_on(environment::inside(&request, async |lab| {
        let api = lab.api().await?;
        for zone in ["a", "b", "c"] {
            simulator::add_node(&api, SHARED_POOL, zone, 1, true).await?;
        }
        let gate = Arc::new(Gate::default());
        let trials = cases.into_iter().map(|case| trial(case, &lab, &gate, is_whole_run)).collect();
        let conclusion = std::thread::spawn(move || libtest_mimic::run(&arguments, trials)).join().unwrap();
        ensure!(!conclusion.has_failed(), "some tests failed");
        let allows_skips = std::env::var_os("WEIR_FORBID_SKIPS").is_none();
        ensure!(
            allows_skips || conclusion.num_ignored == 0,
            "some tests were skipped, and WEIR_FORBID_SKIPS is set"
        );
        Ok(())
    }));
    ended.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

/// Gets what these tests need, as nothing can be downloaded from inside the lab.
async fn prepare(cases: &[&Case], nodes: Option<Nodes>) -> Result<()> {
    if let Err(error) = environment::tools::fetch_promtool().await {
        eprintln!("promtool is not installed, and its test is skipped: {error:#}");
    }
    let is_needed = |mark| cases.iter().any(|case| case.needs() == Some(mark));
    if is_needed("validator") {
        release::validator().await?;
    }
    if nodes == Some(Nodes::Simulated) || !rustix::process::geteuid().is_root() {
        return Ok(());
    }
    if is_needed("packaged") || is_needed("upgrade") {
        release::package().await?;
    }
    if is_needed("upgrade") {
        release::last_release().await?;
    }
    for program in cases.iter().filter(|case| case.missing_tool().is_none()).flat_map(|case| case.programs())
    {
        program.build().await?;
    }
    Ok(())
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(future)
}

fn trial(case: Case, lab: &Lab, gate: &Arc<Gate>, is_whole_run: bool) -> Trial {
    let is_skipped = !case.can_run(lab.nodes) || (case.company == Company::AfterAll && !is_whole_run);
    let (lab, gate) = (lab.clone(), gate.clone());
    let trial = Trial::test(case.name.clone(), move || {
        let _pass = gate.enter(case.company, &lab)?;
        let began = Instant::now();
        let outcome = block_on(play(&case, &lab));
        eprintln!("{:6.1} s  {:?} {}", began.elapsed().as_secs_f64(), case.company, case.name);
        outcome.map_err(|error| format!("{error:?}").into())
    });
    trial.with_ignored_flag(is_skipped)
}

async fn play(case: &Case, lab: &Lab) -> Result<()> {
    let words = case.name.rsplit("::").next().unwrap_or_default().replace('_', "-");
    let namespace = format!("{words:.30}-{:.4}", weir_shared::digest::of_texts([&case.name]));
    let scene = Scene::new(lab, &namespace).await?;
    let outcome = scene.promises.hold_during(&scene.api, (case.run)(&scene)).await;
    // After a failure the scene stays, and the error shows at once, so that the lab can be looked into.
    outcome.inspect_err(|error| eprintln!("{} failed in the namespace {namespace}: {error:#}", case.name))?;
    scene.clear().await
}

/// Lets tests in only beside those of the same company.
#[derive(Default)]
struct Gate {
    room: Mutex<Room>,
    emptied: Condvar,
}

#[derive(Default)]
struct Room {
    company: Option<Company>,
    inside: usize,
    waiting: Vec<Company>,
}

struct Pass<'a>(&'a Gate);

impl Gate {
    fn enter(&self, company: Company, lab: &Lab) -> Result<Pass<'_>> {
        let mut room = self.room.lock();
        room.waiting.push(company);
        let must_wait = |room: &mut Room| {
            let has_room = room.company == Some(company) && room.inside < company.max_at_once();
            (room.inside > 0 && !has_room) || room.waiting.iter().any(|other| *other < company)
        };
        self.emptied.wait_while(&mut room, must_wait);
        let position =
            room.waiting.iter().position(|other| *other == company).ok_or_else(|| anyhow!("not waiting"))?;
        room.waiting.remove(position);
        self.emptied.notify_all();
        let runs_own = company.runs_own_controller();
        if runs_own != room.company.is_some_and(Company::runs_own_controller) {
            block_on(async { install::set_controller_running(lab, &lab.api().await?, !runs_own).await })?;
        }
        (room.company, room.inside) = (Some(company), room.inside + 1);
        Ok(Pass(self))
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        self.0.room.lock().inside -= 1;
        self.0.emptied.notify_all();
    }
}
