//! One of the soak's consumers: its spec, and what its pods have handled.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeSet, HashSet},
    fs,
    path::PathBuf,
};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use weir_lab::{
    api::{items, merged},
    consumed::Consumed,
    flow::Flow,
    scene::Scene,
    sidecar,
};

/// The message that no program with its own client can handle. The flow never counts so far.
pub(crate) const POISON: u64 = u64::MAX - 1;
/// The Secret that those programs log in with.
pub(crate) const LOGIN: &str = "login";
const BALANCED_PODS: usize = 2;

#[derive(Clone, Copy, PartialEq)]
enum Reading {
    OwnClient,
    Delivery,
    DeliveryByKey,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Role {
    pub name: &'static str,
    pub is_balanced: bool,
    reading: Reading,
}

pub(crate) const FIXED: Role = Role { name: "fixed", is_balanced: false, reading: Reading::OwnClient };
pub(crate) const BALANCED: Role = Role { name: "balanced", is_balanced: true, reading: Reading::OwnClient };
pub(crate) const PLAIN: Role = Role { name: "plain", is_balanced: false, reading: Reading::Delivery };
pub(crate) const KEYED: Role = Role { name: "keyed", is_balanced: false, reading: Reading::DeliveryByKey };
pub(crate) const SPREAD: Role = Role { name: "spread", is_balanced: true, reading: Reading::DeliveryByKey };
pub(crate) const ROLES: [Role; 5] = [FIXED, BALANCED, PLAIN, KEYED, SPREAD];

impl Role {
    pub(crate) fn has_delivery(&self) -> bool {
        self.reading != Reading::OwnClient
    }

    pub(crate) fn pods(&self, partitions: usize) -> usize {
        if self.is_balanced { BALANCED_PODS } else { partitions }
    }

    pub(crate) fn subscriptions_on_a_partition(&self) -> usize {
        self.pods(1)
    }

    /// The SuperStream of its dead letters.
    pub(crate) fn letters(&self) -> String {
        format!("{}-letters", self.name)
    }
}

/// What a handler under `delivery` can be told to do, with no release.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Habit {
    Fail,
    Reject,
}

pub(crate) struct Consumer {
    pub role: Role,
    pub log: Consumed,
    pub renames: Cell<u32>,
    /// Of the last good release.
    pub version: Cell<u32>,
    /// The partitions of a growth for which it has reported `OrderNotKept`.
    pub partitions_out_of_order: RefCell<BTreeSet<String>>,
    /// Its pods mount this, at the same path.
    habits: PathBuf,
    tally: RefCell<Tally>,
}

/// So that a check costs only what is new since the last.
#[derive(Default)]
struct Tally {
    lines_read: usize,
    dealt_with: HashSet<u64>,
    /// Every confirmed message below this has been dealt with.
    checked_to: u64,
}

impl Consumer {
    pub(crate) fn new(t: &Scene, role: Role) -> Result<Self> {
        let habits = t.lab.folder.join("habits").join(role.name);
        fs::create_dir_all(&habits)?;
        Ok(Self {
            role,
            log: Consumed::follow(&t.lab, t.namespace(), role.name),
            renames: Cell::new(0),
            version: Cell::new(0),
            partitions_out_of_order: RefCell::default(),
            habits,
            tally: RefCell::default(),
        })
    }

    /// Each name begins with the role's, by which the pods' logs are found.
    pub(crate) fn name(&self) -> String {
        format!("{}-v{}", self.role.name, self.renames.get())
    }

    /// It sets only what its role takes.
    pub(crate) fn spec(&self, t: &Scene) -> Value {
        let mut spec = merged(self.program(t, &[]), &json!({"superStreamReference": {"name": "orders"}}));
        if self.role.is_balanced {
            spec = merged(spec, &json!({"assignment": "Balanced", "replicas": BALANCED_PODS}));
        }
        let letters = json!({"deadLetter": {"superStreamReference": {"name": self.role.letters()}}});
        let by_key = json!({"key": {"header": "customer"}, "concurrency": 8});
        let reading = match self.role.reading {
            Reading::OwnClient => json!({"restartOn": {"secrets": [LOGIN]}}),
            Reading::Delivery => json!({"delivery": letters}),
            Reading::DeliveryByKey => json!({"delivery": merged(letters, &by_key)}),
        };
        merged(json!({}), &merged(spec, &reading))
    }

    /// The part of its spec that runs its last good version, with these variables added.
    pub(crate) fn program(&self, t: &Scene, variables: &[(&str, &str)]) -> Value {
        let version = self.version.get().to_string();
        let variables = [&[("VERSION", &*version)], variables].concat();
        if self.role.has_delivery() { self.handler(&variables) } else { own_client(t, &variables) }
    }

    fn handler(&self, variables: &[(&str, &str)]) -> Value {
        let [fail, reject] = [Habit::Fail, Habit::Reject].map(|it| self.file_of(it).display().to_string());
        // Some work, so that requests overlap and a stop finds some in flight.
        let usual = [("FAIL_FILE", &*fail), ("REJECT_FILE", &reject), ("WORK_MILLISECONDS", "2")];
        let mut program = sidecar::handler(&[&usual, variables].concat(), json!({}));
        let pod = &mut program["consumerPodSpec"]["default"];
        pod["volumes"] = json!([{"name": "habits", "hostPath": {"path": self.habits}}]);
        pod["containers"][0]["volumeMounts"] = json!([{"name": "habits", "mountPath": self.habits}]);
        program
    }

    fn file_of(&self, habit: Habit) -> PathBuf {
        self.habits.join(format!("{habit:?}"))
    }

    /// Its handlers have the habit at each number with this `ending`, until `meanwhile` has ended.
    pub(crate) async fn with_habit(
        &self,
        habit: Habit,
        ending: &str,
        meanwhile: impl Future<Output = Result<()>>,
    ) -> Result<()> {
        // A file that is yet to be written would name every message.
        let draft = self.habits.join("draft");
        fs::write(&draft, ending)?;
        fs::rename(draft, self.file_of(habit))?;
        meanwhile.await?;
        Ok(fs::remove_file(self.file_of(habit))?)
    }

    /// Fails unless its pods have handled or rejected every confirmed message below `end`.
    pub(crate) fn check_caught_up(&self, flow: &Flow, end: u64) -> Result<()> {
        let tally = &mut *self.tally.borrow_mut();
        let lines = self.log.lines_after(tally.lines_read)?;
        tally.lines_read += lines.len();
        for line in lines.into_iter().chain(self.log.rejections()?) {
            tally.dealt_with.insert(line.body.parse()?);
        }
        for number in flow.confirmed_from(tally.checked_to).into_iter().take_while(|number| *number < end) {
            ensure!(tally.dealt_with.contains(&number), "{} has not handled {number}", self.name());
            tally.checked_to = number;
        }
        Ok(())
    }
}

/// The example consumer. Like most clients, it skips the backlog where it has no offset.
fn own_client(t: &Scene, variables: &[(&str, &str)]) -> Value {
    let poison = POISON.to_string();
    let mut program = t.example(&[&[("FAIL_ON", &*poison), ("START_AT_NEXT", "true")], variables].concat());
    let pod = &mut program["consumerPodSpec"]["default"];
    // A program that hangs takes all of this.
    pod["terminationGracePeriodSeconds"] = json!(5);
    let container = &mut pod["containers"][0];
    let is_login = |it: &&Value| it["name"] == "RABBITMQ_USERNAME" || it["name"] == "RABBITMQ_PASSWORD";
    container["env"] = items(&container["env"]).iter().filter(|it| !is_login(it)).cloned().collect();
    container["envFrom"] = json!([{"secretRef": {"name": LOGIN}}]);
    program
}
