//! Taking turns in an update group.

use super::{Member, Observed, Queue};

/// What a consumer needs of the queues.
#[derive(Clone, Copy, Default)]
pub struct Need {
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
pub enum Turn {
    /// It holds the turn, or needs none.
    Ours,
    /// It holds the turn once the queue is written, or is about to give up a former group's.
    Changing,
    Waiting {
        group: String,
        holder: String,
        ahead: usize,
    },
}

/// The turn as it is stored, and the queues to write.
pub fn take_turn(observed: &Observed, need: Need) -> (Turn, Vec<Queue>) {
    let me = Member { name: observed.address.name.clone(), uid: observed.uid.clone() };
    let unstored =
        observed.group.as_ref().filter(|group| observed.queues.iter().all(|queue| queue.group != **group));
    let unstored = unstored.map(|group| Queue { group: group.clone(), ..Queue::default() });
    let (mut turn, mut writes) = (Turn::Ours, Vec::new());
    for queue in observed.queues.iter().chain(&unstored) {
        let is_own = observed.group.as_ref() == Some(&queue.group);
        let (holds, is_listed) = (queue.members.first() == Some(&me), queue.members.contains(&me));
        let belongs = match is_own {
            true => need.joins || (is_listed && need.stays) || (holds && need.keeps_turn),
            false => holds && need.keeps_former_turn,
        };
        if !belongs && !is_listed {
            continue;
        }
        let mut members = queue.members.clone();
        members
            .retain(|member| if *member == me { belongs } else { !observed.departed.contains(&member.uid) });
        if belongs && !is_listed {
            members.push(me.clone());
        }
        let ahead = members.iter().position(|member| *member == me).unwrap_or(0);
        if is_own && ahead > 0 {
            turn = Turn::Waiting { group: queue.group.clone(), holder: members[0].name.clone(), ahead };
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
pub fn holds_former_turn(observed: &Observed) -> bool {
    let holds = |queue: &Queue| queue.members.first().is_some_and(|member| member.uid == observed.uid);
    observed.queues.iter().any(|queue| holds(queue) && observed.group.as_ref() != Some(&queue.group))
}
