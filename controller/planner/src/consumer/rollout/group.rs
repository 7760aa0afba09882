//! Taking turns in an update group.

use crate::consumer::input::{Member, Membership, Queue, Snapshot};

/// A consumer, and the queues as it sees them.
pub(crate) struct GroupMembership<'a> {
    me: Member,
    membership: &'a Membership,
}

impl<'a> GroupMembership<'a> {
    pub(crate) fn of(snapshot: &'a Snapshot) -> Self {
        let me = Member { name: snapshot.key.name.clone(), uid: snapshot.uid.clone() };
        Self { me, membership: &snapshot.membership }
    }

    fn is_own(&self, queue: &Queue) -> bool {
        self.membership.group.as_ref() == Some(&queue.group)
    }

    fn holds(&self, queue: &Queue) -> bool {
        queue.members.first() == Some(&self.me)
    }
}

/// What a consumer needs of the queues.
#[derive(Clone, Copy, Default)]
pub(crate) struct Need {
    /// It has Ready pods to stop.
    pub joins: bool,
    /// It keeps its place in its own group's queue.
    pub stays: bool,
    /// It keeps a turn that it holds in its own group, though it has no other claim to it.
    pub keeps_turn: bool,
    /// It keeps a turn that it holds in a group that it has left.
    pub keeps_former_turn: bool,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Turn {
    /// It holds the turn, or needs none.
    Ours,
    /// It holds the turn once the queue is written, or is about to give up a former group's.
    Changing,
    Waiting(QueuePosition),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct QueuePosition {
    pub group: String,
    pub holder: String,
    pub ahead: usize,
}

/// The turn as it is stored, and the queues to write.
pub(crate) fn take_turn(ours: &GroupMembership, need: Need) -> (Turn, Vec<Queue>) {
    let GroupMembership { me, membership: Membership { group, queues, departed } } = ours;
    let unstored = match group {
        Some(group) if !queues.iter().any(|queue| ours.is_own(queue)) => {
            Some(Queue { group: group.clone(), ..Queue::default() })
        }
        _ => None,
    };
    let (mut turn, mut writes) = (Turn::Ours, Vec::new());
    for queue in queues.iter().chain(&unstored) {
        let is_own = ours.is_own(queue);
        let holds = ours.holds(queue);
        let is_listed = queue.members.contains(me);
        let belongs = match is_own {
            true => need.joins || (is_listed && need.stays) || (holds && need.keeps_turn),
            false => holds && need.keeps_former_turn,
        };
        if !belongs && !is_listed {
            continue;
        }
        let mut members = queue.members.clone();
        members.retain(|member| if member == me { belongs } else { !departed.contains(&member.uid) });
        if belongs && !is_listed {
            members.push(me.clone());
        }
        let ahead = members.iter().position(|member| member == me).unwrap_or(0);
        if is_own && ahead > 0 {
            let holder = members[0].name.clone();
            turn = Turn::Waiting(QueuePosition { group: queue.group.clone(), holder, ahead });
        } else if holds != is_own && turn == Turn::Ours {
            turn = Turn::Changing;
        }
        if members != queue.members {
            writes.push(Queue { members, ..queue.clone() });
        }
    }
    (turn, writes)
}

/// Whether the consumer holds the turn of a group that it has left.
pub(crate) fn holds_former_turn(ours: &GroupMembership) -> bool {
    ours.membership.queues.iter().any(|queue| ours.holds(queue) && !ours.is_own(queue))
}
