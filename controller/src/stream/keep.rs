//! A pass over a SuperStream that is not being deleted: rounds of observe, plan and apply, and then its status.

use std::time::Instant;

use weir_broker::{Broker, Unresolved};
use weir_shared::{
    condition::{self, ConditionType::Ready},
    management::Error,
    naming::{DROP_UNHANDLED_ANNOTATION, PRODUCERS_RESTARTED_ANNOTATION},
    stream::{Stream, SuperStreamStatus},
};

use super::{
    apply::{apply, apply_policies},
    barrier,
    listing::Share,
    needs::Tightening,
    observe::{Observer, possible_names},
    others,
    plan::{
        self, Attempts, Inputs, Observed, Round, Write,
        doubt::{self, Hiccup, HiccupKind, Look, SILENCE_TIMEOUT},
        explain, growth, layout,
        producers::Question,
        reference,
        repair::{self, Loss},
        status::{Confirmation, Outcome},
    },
    reservation::Reservation,
    resource::{MAX_ROUNDS, Resource},
};
use crate::runtime::{clock, errors::StepError};

/// Kept from one pass to the next.
#[derive(Default)]
pub(crate) struct State {
    pub share: Option<Share>,
    hiccup_since: Option<Instant>,
    pub reservation: Reservation,
    tightening: Tightening,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Progress {
    /// There is nothing to do before the next resync.
    Settled,
    /// There are more policies to write, or more partitions to add.
    Unfinished,
    Failed,
}

pub(crate) async fn keep(resource: &mut Resource<'_>, state: &mut State) -> Result<Progress, StepError> {
    let hiccup_since = state.hiccup_since.take();
    let stream = match plan::parse(resource.object.subject()) {
        Ok(stream) => stream,
        Err(why) => return report(resource, Outcome::NotReady(why)).await,
    };
    if let Some((status, event)) = growth::let_go(&stream, &resource.status()?) {
        resource.write_status(&status).await?;
        resource.record(event);
    }
    let status = resource.status()?;
    if let Some(through) = reference::inherited(&stream, &status, resource.object.metadata.generation) {
        resource.write_status(&SuperStreamStatus { confirmed_through: Some(through), ..status }).await?;
    }
    let broker = match resource.resolve(&stream).await {
        Ok(broker) => broker,
        Err(Unresolved::Gone(why) | Unresolved::Unusable(why)) => {
            return report(resource, Outcome::NotReady(why)).await;
        }
        Err(Unresolved::Api { object, source }) => {
            return Err(StepError::new(format!("read {object}"), source));
        }
    };
    // A changed reference may lead to another broker, which would show no readers.
    if !reference::has_changed(&stream, &resource.status()?, &broker.connection.endpoint.digest()) {
        resource.set_source(&broker, &stream);
    }
    let share = resource.context.listings.join(
        state.share.take(),
        &broker,
        &stream.topology.vhost,
        possible_names(&stream),
    );
    let share = state.share.insert(share);
    let (began, attempts) = (Instant::now(), Attempts::default());
    let (reservation, tightening) = (&mut state.reservation, &mut state.tightening);
    let mut pass = Pass {
        resource,
        broker: &broker,
        stream: &stream,
        share,
        reservation,
        tightening,
        attempts,
        policy_writes: None,
    };
    let hiccup = match pass.run().await? {
        Ending::Reported(progress) => return Ok(progress),
        Ending::Hiccup(hiccup) => hiccup,
    };
    let lasted = state.hiccup_since.insert(hiccup_since.unwrap_or(began)).elapsed();
    let status = resource.status()?;
    let is_ready = condition::is_true(&status.conditions, Ready)
        && status.observed_generation == resource.object.metadata.generation;
    if hiccup.kind.is_news(lasted, is_ready, broker.has_answered_within(SILENCE_TIMEOUT)) {
        return report(resource, Outcome::NotReady(hiccup.why)).await;
    }
    tracing::info!(cause = hiccup.why.message, "waiting for a trouble to pass");
    resource.context.metrics.objects.set_stream(resource.address, &status);
    Ok(Progress::Failed)
}

async fn report(resource: &mut Resource<'_>, outcome: Outcome) -> Result<Progress, StepError> {
    resource.report(&outcome).await?;
    Ok(match outcome.is_settled() {
        _ if outcome.is_growing() => Progress::Unfinished,
        true => Progress::Settled,
        false => Progress::Failed,
    })
}

enum Ending {
    Reported(Progress),
    Hiccup(Hiccup),
}

struct Pass<'a, 'r> {
    resource: &'a mut Resource<'r>,
    broker: &'a Broker,
    stream: &'a Stream,
    share: &'a mut Share,
    reservation: &'a mut Reservation,
    tightening: &'a mut Tightening,
    attempts: Attempts,
    /// How many were wanted when this pass began to make them.
    policy_writes: Option<usize>,
}

impl Pass<'_, '_> {
    async fn run(&mut self) -> Result<Ending, StepError> {
        // A listing that was made for a neighbour will do to find that nothing has changed, and for nothing else.
        let (began, mut since) = (Instant::now(), self.share.listed_at);
        for _ in 0..MAX_ROUNDS {
            let look = self.observe(since).await?;
            let round = self.plan(look).await?;
            if (self.share.listed_at > began || since >= began || self.changes_nothing(&round)?)
                && let Some(ending) = self.act(round).await?
            {
                return Ok(ending);
            }
            since = Instant::now();
        }
        self.end(Outcome::NotReady(explain::writes_vanish(self.stream))).await
    }

    async fn observe(&mut self, since: Instant) -> Result<Look, StepError> {
        let status = &self.resource.status()?;
        let observer =
            Observer { me: self.resource.address, broker: self.broker, stream: self.stream, status };
        Ok(observer.observe(self.share, since, |look| doubt::is_bad_news(look, status)).await)
    }

    async fn plan(&mut self, look: Look) -> Result<Round, StepError> {
        let address = self.broker.connection.endpoint.digest();
        let mut observed = match look {
            Ok(observed) => observed,
            // A broker that lacks the vhost lacks the partitions, which after a change of reference is the news.
            Err(Error::NotFound)
                if reference::has_changed(self.stream, &self.resource.status()?, &address) =>
            {
                Observed { address, ..Observed::default() }
            }
            Err(error) => return Ok(Round::Wait(self.hiccup(&error))),
        };
        let (me, context) = (self.resource.address, self.resource.context);
        let stream = &layout::as_found(self.stream, &observed.bindings);
        if let Some(loss) = repair::loss(me, stream, &self.resource.status()?, &observed) {
            self.announce(loss).await?;
        }
        let status = &self.resource.status()?;
        let others = &others::read(&context.cluster, &context.cache, me, stream, &observed).await?;
        loop {
            match plan::keep(Inputs {
                me,
                stream,
                status,
                observed: &observed,
                others,
                attempts: &self.attempts,
                restarted_on: self.resource.annotation(PRODUCERS_RESTARTED_ANNOTATION),
                may_drop: self.resource.annotation(DROP_UNHANDLED_ANNOTATION),
                now: clock::now(),
            }) {
                Round::AskForNodes => match self.broker.nodes(&stream.topology.vhost).await {
                    Ok(nodes) => observed.nodes = Some(nodes),
                    Err(error) => return Ok(Round::Wait(self.hiccup(&error))),
                },
                Round::AskForBarrier(Question::Publishers) => {
                    observed.publishers = Some(barrier::publishers(self.broker, &stream.topology).await);
                }
                Round::AskForBarrier(Question::LastOffsets(streams)) => {
                    let found = barrier::last_offsets(self.broker, &stream.topology.vhost, &streams).await;
                    observed.last_offsets = Some(found);
                }
                Round::AskForNeeds => {
                    let since = self.tightening.since(self.resource.object.metadata.generation);
                    observed.needs = Some(match &context.consumers {
                        Some(consumers) => consumers.needs(me, since).await,
                        None => Vec::new(),
                    });
                }
                round => return Ok(round),
            }
        }
    }

    fn changes_nothing(&self, round: &Round) -> Result<bool, StepError> {
        Ok(match round {
            Round::Report(outcome) => self.resource.compose(outcome)?.0 == self.resource.status()?,
            Round::Wait(_) => true,
            _ => false,
        })
    }

    /// Nothing, if another round is to follow.
    async fn act(&mut self, round: Round) -> Result<Option<Ending>, StepError> {
        let topology = &self.stream.topology;
        let applied = match round {
            Round::AskForNodes | Round::AskForBarrier(_) | Round::AskForNeeds => Ok(()),
            Round::Report(outcome) => return self.end(outcome).await.map(Some),
            Round::Wait(hiccup) => return Ok(Some(Ending::Hiccup(hiccup))),
            Round::SetRetention(writes, confirmation) => {
                return self.set_retention(writes, confirmation).await;
            }
            Round::Reserve(streams) => {
                self.attempts.has_reserved = true;
                let reserved = self.reservation.try_for(self.broker, self.stream, &streams).await;
                return Ok(reserved.map(|event| self.resource.record(event)).err().map(Ending::Hiccup));
            }
            Round::Claim(write) => match apply(self.broker, topology, vec![write]).await {
                Err(error) if error.is_refusal() => {
                    self.attempts.claim_refusal = Some(error);
                    Ok(())
                }
                applied => applied,
            },
            Round::Build { report_first, event, writes } => {
                self.resource.record(event);
                if let Some(why) = report_first {
                    // This compare-and-swap, made even if nothing changes, shows that the plan rests on the true status.
                    self.resource.write_status(&self.resource.status()?).await?;
                    self.resource.report(&Outcome::NotReady(why)).await?;
                }
                let declared =
                    writes.iter().filter(|write| matches!(write, Write::DeclareStream { .. })).count();
                self.attempts.has_made_all |= declared == topology.routing_keys.len();
                self.attempts.has_reserved = false;
                self.attempts.has_unbound |= writes.iter().any(|write| matches!(write, Write::Unbind { .. }));
                apply(self.broker, topology, writes).await
            }
        };
        Ok(applied.err().map(|error| Ending::Hiccup(self.hiccup(&error))))
    }

    async fn set_retention(
        &mut self,
        writes: Vec<Write>,
        confirmation: Box<Confirmation>,
    ) -> Result<Option<Ending>, StepError> {
        let has_grown =
            (1..confirmation.topology.routing_keys.len()).contains(&self.resource.status()?.partitions.len());
        if has_grown || confirmation.growth.event.is_some() || self.policy_writes.is_some() {
            self.end(Outcome::Ready(confirmation)).await?;
        }
        if let Some(before) = self.policy_writes.replace(writes.len()) {
            let progress = if writes.len() < before { Progress::Unfinished } else { Progress::Failed };
            return Ok(Some(Ending::Reported(progress)));
        }
        self.attempts.policy_error = apply_policies(self.broker, &self.stream.topology, writes).await.err();
        Ok(None)
    }

    async fn end(&mut self, outcome: Outcome) -> Result<Ending, StepError> {
        if let Outcome::Ready(_) = outcome {
            *self.reservation = Reservation::default();
            self.resource.set_source(self.broker, self.stream);
        }
        report(self.resource, outcome).await.map(Ending::Reported)
    }

    async fn announce(&mut self, Loss { status, event }: Loss) -> Result<(), StepError> {
        self.resource.write_status(&status).await?;
        self.resource.record(event);
        Ok(())
    }

    fn hiccup(&self, error: &Error) -> Hiccup {
        let kind =
            if matches!(error, Error::TimedOut(_)) { HiccupKind::Timeout } else { HiccupKind::Lasting };
        Hiccup { kind, why: explain::failed_call(self.stream, self.broker.cluster, error) }
    }
}
