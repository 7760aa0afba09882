//! Finds, for each stream, a node whose word can be acted on.

use std::collections::HashMap;

use weir_shared::partition::{Chunk, Extent, Peek, Refusal};

use super::{
    traits::{Answers, Broker, MAX_NODES, Node, WritableBroker},
    trial::{Trial, await_entries, rule_out, store_entries},
};

/// A node that fails, or has to be waited for in vain, costs seconds.
const MAX_DISAPPOINTMENTS: usize = 3;

/// It answers as one node, by passing each question to the node that was found for its stream.
pub struct CurrentNodes<N> {
    nodes: Vec<N>,
    /// Each stream's place among the nodes, or why it has none.
    routes: HashMap<String, Result<usize, Refusal>>,
}

impl<N: Node> CurrentNodes<N> {
    /// Nodes that have, and have seen committed, all that the streams held when this was called.
    pub async fn confirmed<B: WritableBroker<Node = N>>(
        broker: &B,
        streams: &[&str],
    ) -> Result<Self, String> {
        let mut search = Search::new(streams);
        while let Some(open) = search.open() {
            let tried = async {
                let mut node = broker.dial().await?;
                let mut trials = Trial::begin(&mut node, &open, broker.now()).await?;
                // An address that leads to no replica at all must not cost a store at each dial.
                if search.has_dialled() {
                    rule_out(&mut node, &mut trials, broker.now()).await?;
                }
                store_entries(broker, &mut node, &mut trials).await?;
                await_entries(broker, &mut node, &mut trials).await?;
                Ok((node, trials))
            };
            let tried = tried.await;
            search.note(tried);
        }
        search.finish()
    }

    /// The best that can be had without a store. A leader that is cut off can pass.
    pub async fn unconfirmed<B: Broker<Node = N>>(broker: &B, streams: &[&str]) -> Result<Self, String> {
        let mut search = Search::new(streams);
        while let Some(open) = search.open() {
            let tried = async {
                let mut node = broker.dial().await?;
                let mut trials = Trial::begin(&mut node, &open, broker.now()).await?;
                await_entries(broker, &mut node, &mut trials).await?;
                Ok((node, trials))
            };
            search.note(tried.await);
        }
        search.finish()
    }

    /// Sends each name's offset for its stream. A stream that has no node is left out.
    pub async fn store<B: WritableBroker<Node = N>>(
        &mut self,
        broker: &B,
        offsets: &[(&str, &str, u64)],
    ) -> Result<(), String> {
        let routes = self.routes_of(offsets.iter().map(|(_, stream, _)| *stream));
        for (place, node) in self.nodes.iter_mut().enumerate() {
            broker.store(node, &share(offsets, &routes, place)).await?;
        }
        Ok(())
    }

    fn routes_of<'s>(&self, streams: impl Iterator<Item = &'s str>) -> Vec<Result<usize, Refusal>> {
        streams.map(|stream| self.routes.get(stream).copied().unwrap_or(Err(Refusal::NoMajority))).collect()
    }
}

impl<N: Node> Node for CurrentNodes<N> {
    async fn offsets(&mut self, names_on_streams: &[(&str, &str)]) -> Answers<Option<u64>> {
        let routes = self.routes_of(names_on_streams.iter().map(|(_, stream)| *stream));
        let mut answers = Vec::new();
        for (place, node) in self.nodes.iter_mut().enumerate() {
            answers.push(node.offsets(&share(names_on_streams, &routes, place)).await?.into_iter());
        }
        Ok(merge(routes, answers))
    }

    async fn extents(&mut self, streams: &[&str]) -> Answers<Option<Extent>> {
        let routes = self.routes_of(streams.iter().copied());
        let mut answers = Vec::new();
        for (place, node) in self.nodes.iter_mut().enumerate() {
            answers.push(node.extents(&share(streams, &routes, place)).await?.into_iter());
        }
        Ok(merge(routes, answers))
    }

    async fn peek(&mut self, peeks: &[(&str, Peek)]) -> Answers<Option<Chunk>> {
        let routes = self.routes_of(peeks.iter().map(|(stream, _)| *stream));
        let mut answers = Vec::new();
        for (place, node) in self.nodes.iter_mut().enumerate() {
            answers.push(node.peek(&share(peeks, &routes, place)).await?.into_iter());
        }
        Ok(merge(routes, answers))
    }
}

/// The questions that go to the node at `place`.
fn share<Q: Copy>(questions: &[Q], routes: &[Result<usize, Refusal>], place: usize) -> Vec<Q> {
    let routed = questions.iter().zip(routes);
    routed.filter(|(_, route)| **route == Ok(place)).map(|(question, _)| *question).collect()
}

/// Puts each node's answers back in the order of the questions.
fn merge<T>(
    routes: Vec<Result<usize, Refusal>>,
    mut answers: Vec<std::vec::IntoIter<Result<T, Refusal>>>,
) -> Vec<Result<T, Refusal>> {
    let next_answer = |route: Result<usize, Refusal>| {
        answers.get_mut(route?).and_then(Iterator::next).unwrap_or(Err(Refusal::Down))
    };
    routes.into_iter().map(next_answer).collect()
}

struct Search<N> {
    found: CurrentNodes<N>,
    dials: usize,
    disappointments: usize,
    failure: Option<String>,
}

impl<N> Search<N> {
    fn new(streams: &[&str]) -> Self {
        let routes = streams.iter().map(|stream| ((*stream).to_owned(), Err(Refusal::Down))).collect();
        Self {
            found: CurrentNodes { nodes: Vec::new(), routes },
            dials: 0,
            disappointments: 0,
            failure: None,
        }
    }

    fn has_dialled(&self) -> bool {
        self.dials > 0
    }

    /// The streams for which another node is to be tried, if any.
    fn open(&self) -> Option<Vec<String>> {
        let routes = self.found.routes.iter();
        let open = routes.filter(|(_, route)| route.is_err_and(Refusal::is_of_one_node));
        let mut open = Vec::from_iter(open.map(|(stream, _)| stream.clone()));
        open.sort();
        let may_dial = self.dials < MAX_NODES && self.disappointments < MAX_DISAPPOINTMENTS;
        (may_dial && !open.is_empty()).then_some(open)
    }

    fn note(&mut self, tried: Result<(N, Vec<Trial>), String>) {
        self.dials += 1;
        let (node, trials) = match tried {
            Ok(tried) => tried,
            Err(failure) => {
                self.disappointments += 1;
                self.failure = Some(failure);
                return;
            }
        };
        self.disappointments += usize::from(trials.iter().any(Trial::is_open));
        let place = self.found.nodes.len();
        self.found.nodes.push(node);
        for trial in trials {
            let route = trial.outcome().map(|()| place);
            self.found.routes.insert(trial.stream, route);
        }
    }

    fn finish(self) -> Result<CurrentNodes<N>, String> {
        match self.failure {
            Some(failure) if self.found.nodes.is_empty() => Err(failure),
            _ => Ok(self.found),
        }
    }
}
