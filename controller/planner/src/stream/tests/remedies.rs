//! The failures that the lab's broker cannot easily be made to give.

use serde_json::json;
use weir_shared::management::{ClusterFacts, Detail, Error, StatusCode, TlsFault};

use super::fixture::stream;
use crate::stream::explain;

#[test]
fn each_cause_has_its_remedy() {
    let bare = |code| Error::Failed(StatusCode::from_u16(code).unwrap(), Detail(None));
    let limit = Detail(Some("cannot declare queue 'a': queue limit on node (5) is reached".into()));
    let examples = [
        (bare(503), "BrokerUnreachable", "a proxy on the way cannot reach the broker"),
        (bare(403), "BrokerUnreachable", "let it pass GET, PUT, POST and DELETE"),
        (bare(400), "BrokerUnreachable", "may refuse %2F"),
        (bare(500), "BrokerUnreachable", "check its log"),
        (Error::Failed(StatusCode::BAD_REQUEST, limit), "LimitReached", "cluster_queue_limit"),
        (Error::Unauthorized(Detail(None)), "Unauthorized", "the Authorization header"),
        (Error::UnknownHost, "BrokerUnreachable", "<name>.<namespace>.svc"),
        (Error::Tls(TlsFault::OutOfDate), "BrokerUnreachable", "renew it"),
    ];
    for (error, reason, words) in examples {
        let why = explain::failed_call(
            &stream(json!({}), &Default::default()),
            Some(ClusterFacts::default()),
            &error,
        );
        assert!(why.reason.as_ref() == reason && why.message.contains(words), "{why:?}");
    }
}
