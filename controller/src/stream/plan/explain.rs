//! A broker's failures, as reasons and as something that a person can act on.

use weir_broker::Error;
use weir_shared::{condition::Why, fault::quote, reason::Reason, stream::Stream};

pub fn failed_call(stream: &Stream, error: &Error) -> Why<Reason> {
    let (broker, vhost) = (&stream.broker, quote(&stream.topology.vhost));
    match error {
        Error::Unauthorized(_) => Why::new(
            Reason::Unauthorized,
            format!(
                "the broker refuses the user of {broker}: {error}; check its password, its management tag, and its \
                 configure, write and read permissions in vhost {vhost}"
            ),
        ),
        Error::NotFound => Why::new(
            Reason::VhostNotFound,
            format!(
                "the broker of {broker} has no vhost {vhost} that its user may see: create it, and give the user permissions in it"
            ),
        ),
        Error::Failed(..) => Why::new(
            Reason::BrokerUnreachable,
            format!(
                "the broker of {broker} failed a call: {error}; check its log and its nodes. Weir keeps trying"
            ),
        ),
        Error::Unreachable(_) | Error::NotABroker => Why::new(
            Reason::BrokerUnreachable,
            format!(
                "cannot use the broker of {broker}: {error}; check that it runs, and the address of its management API. Weir keeps trying"
            ),
        ),
    }
}

pub fn writes_vanish(stream: &Stream) -> Why<Reason> {
    let message = format!(
        "the broker of {} accepts Weir's writes and does not show them: check its nodes. Weir keeps trying",
        stream.broker
    );
    Why::new(Reason::BrokerUnreachable, message)
}
