//! The task of one vhost.

use std::{collections::HashMap, convert::Infallible, pin::pin};

use futures::{StreamExt, future, stream::FuturesUnordered};
use parking_lot::Mutex;

use super::{
    chores,
    poll::{Connections, poll},
    schedule::Job,
    state::{Monitor, News},
    subscriptions::List,
};
use crate::broker::{Broker, WritableBroker};

/// The program that a monitor's task runs in.
pub trait Host {
    /// Returns once the monitor has been changed from outside since this last returned.
    fn changed(&self) -> impl Future<Output = ()>;

    fn tell(&self, news: News);
}

/// Runs the jobs as they fall due, side by side, until it is dropped.
pub async fn run<B: WritableBroker>(monitor: &Mutex<Monitor>, broker: &B, host: &impl Host) -> Infallible {
    let connections = futures::lock::Mutex::new(Connections::default());
    let mut running = FuturesUnordered::new();
    loop {
        let now = broker.now();
        let (jobs, news, next_due) = {
            let mut monitor = monitor.lock();
            (monitor.start_jobs(now), monitor.take_news(now), monitor.next_due(now))
        };
        host.tell(news);
        for job in jobs {
            running.push(perform(monitor, broker, &connections, job));
        }
        let (changed, due) = (pin!(host.changed()), pin!(broker.sleep(next_due.duration_since(now))));
        let woken = future::select(changed, due);
        if running.is_empty() {
            woken.await;
        } else {
            future::select(running.next(), woken).await;
        }
    }
}

/// Does one job that [`Monitor::start_jobs`] has given, and finishes it.
pub(crate) async fn perform<B: WritableBroker>(
    monitor: &Mutex<Monitor>,
    broker: &B,
    connections: &futures::lock::Mutex<Connections<B::Node>>,
    job: Job,
) {
    match &job {
        Job::List => list(monitor, broker).await,
        Job::Poll(scope) => poll(monitor, broker, &mut *connections.lock().await, *scope).await,
        Job::Chore(chore, subject) => chores::perform(monitor, broker, *chore, subject).await,
    }
    monitor.lock().finish(&job, broker.now());
}

async fn list(monitor: &Mutex<Monitor>, broker: &impl Broker) {
    let subjects = monitor.lock().subjects_to_list();
    let mut partitions = Vec::new();
    for subject in &subjects {
        partitions.extend(subject.topology.partitions().map(|stream| (subject.name.as_str(), stream)));
    }
    let mut names_on_streams = Vec::new();
    for (name, stream) in &partitions {
        names_on_streams.push((*name, stream.as_str()));
    }
    let list = async {
        let rows = broker.subscriptions(&names_on_streams).await?;
        let needs_times = monitor.lock().history.needs_times(&rows);
        let times = if needs_times { broker.connection_times().await? } else { HashMap::new() };
        Ok(List { streams: partitions.iter().map(|(_, stream)| stream.clone()).collect(), rows, times })
    };
    let list = list.await;
    monitor.lock().note_list(&subjects, list, broker.now());
}
