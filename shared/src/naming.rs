//! The names that Weir gives, and the names that Kubernetes and the broker accept.

use std::collections::BTreeMap;

use crate::{
    digest,
    fault::{Findings, quote},
    object::ObjectKey,
};

pub(crate) const MAX_LISTED_KEYS: usize = 1000;

pub const CONSUMER_LABEL: &str = "weir.dev/consumer";
pub const REVISION_LABEL: &str = "weir.dev/revision";
pub const SUPER_STREAM_LABEL: &str = "rabbitmq.com/super-stream";
pub const PARTITION_LABEL: &str = "rabbitmq.com/super-stream-partition";
/// What a pod reads, exactly: its partition, or a hash of the partition list. A label cannot hold every name.
pub const READS_ANNOTATION: &str = "weir.dev/reads";
/// On a pod, a digest of its SuperStream and its consumer name. It outlasts the consumer, and is in no revision hash.
pub const READER_ANNOTATION: &str = "weir.dev/reader";
/// On a pod, a digest of what `restartOn` lists, as it was when the pod was made.
pub const CONTENTS_ANNOTATION: &str = "weir.dev/contents";
/// On a pod, the fields of its spec that the API server did not keep.
pub const DROPPED_FIELDS_ANNOTATION: &str = "weir.dev/dropped-fields";
/// On a volume claim, the consumer and the partition that it is for.
pub const CONSUMER_ANNOTATION: &str = "weir.dev/consumer";
pub const PARTITION_ANNOTATION: &str = "weir.dev/partition";
/// On a consumer, the release that may go on past its canary.
pub const PROMOTE_ANNOTATION: &str = "weir.dev/promote";
/// On a SuperStream, the number of partitions that every producer has been restarted on.
pub const PRODUCERS_RESTARTED_ANNOTATION: &str = "weir.dev/producers-restarted";
/// On a SuperStream, the limits of retention that apply even if they drop unhandled messages.
pub const DROP_UNHANDLED_ANNOTATION: &str = "weir.dev/drop-unhandled";
/// On a consumer, the number of partitions up to which no pod waits at a barrier.
pub const SKIP_BARRIER_ANNOTATION: &str = "weir.dev/skip-barrier";
pub const ALLOWED_NAMESPACES_ANNOTATION: &str = "rabbitmq.com/topology-allowed-namespaces";
pub const OFFSETS_ALLOWED_ANNOTATION: &str = "weir.dev/offsets-allowed-namespaces";
/// Each name that Weir stores under for its own ends begins so.
pub const OWN_NAMES: &str = "weir.dev/";
/// Weir stores under this name to use up the first two offsets of a stream, and to see whether a node can commit.
pub const RESERVING_NAME: &str = "weir.dev/reserved";
/// The argument that marks an exchange or a stream as made by a SuperStream.
pub const OWNER_ARGUMENT: &str = "x-weir-owner";
/// A redrive keeps its place among the dead letters under the consumer name plus this.
pub const REDRIVE_SUFFIX: &str = ".redrive";
/// On the pod that `kubectl weir` makes to read messages through, the consumer that it is for.
pub const PEEK_LABEL: &str = "weir.dev/peek";

pub(crate) const MAX_BROKER_NAME_BYTES: usize = 255;
/// The broker makes a folder's name of a stream's vhost, its name and 21 bytes more, and a file system takes 255.
const MAX_STREAM_PATH_BYTES: usize = 234;

/// The broker declares a stream that fails this, lists it as running, and never starts it.
pub fn check_stream_path(vhost: &str, stream: &str) -> Result<(), String> {
    match vhost.len() + stream.len() {
        ..=MAX_STREAM_PATH_BYTES => Ok(()),
        bytes => Err(format!(
            "{} and its vhost have {bytes} bytes together, and the broker never starts a stream with more than \
             {MAX_STREAM_PATH_BYTES}",
            quote(stream)
        )),
    }
}

pub fn partition_name(super_stream: &str, routing_key: &str) -> String {
    [super_stream, routing_key].join("-")
}

pub fn pod_name(consumer: &str, number: u32) -> String {
    format!("{consumer}-{number}")
}

/// The value of [`READER_ANNOTATION`]. It is stored, so it must never change between versions.
pub fn reader_digest(stream: &ObjectKey, consumer_name: &str) -> String {
    digest::of_texts([&stream.namespace, &stream.name, consumer_name])
}

pub fn redrive_name(consumer_name: &str) -> String {
    format!("{consumer_name}{REDRIVE_SUFFIX}")
}

/// Before a sidecar stores an offset past a dead letter, it stores that letter's offset under this name. So the controller
/// can tell a rise that a letter made, without reading any.
pub fn last_letter_name(consumer_name: &str) -> String {
    format!("{OWN_NAMES}set-aside-{}", digest::of_texts([consumer_name]))
}

pub fn claim_name(template: &str, consumer: &str, number: u32) -> String {
    format!("{template}-{consumer}-{number}")
}

/// The inverse of [`pod_name`].
pub fn pod_number(consumer: &str, pod: &str) -> Option<u32> {
    let digits = pod.strip_prefix(consumer)?.strip_prefix('-')?;
    digits.parse().ok().filter(|number: &u32| number.to_string() == digits)
}

/// Whether Weir sets this label or annotation on pods, or may in future.
pub fn is_reserved(key: &str) -> bool {
    key.starts_with("weir.dev/") || key == SUPER_STREAM_LABEL || key == PARTITION_LABEL
}

/// Whether an object in `home` with these annotations may be referred to from the namespace `from`.
pub fn allows_reference(annotations: Option<&BTreeMap<String, String>>, home: &str, from: &str) -> bool {
    home == from || lists(annotations, ALLOWED_NAMESPACES_ANNOTATION, from)
}

/// What is said of an object in another namespace, whether it is missing or has not allowed the reference.
pub fn closed_to(from: &str) -> String {
    format!(
        "does not exist, or is not open to namespace {from}: create it, and add that namespace to its annotation \
         {ALLOWED_NAMESPACES_ANNOTATION}"
    )
}

/// Whether Weir may act under `name`, with the login of a SuperStream in `home`, for a consumer in `from`.
pub fn allows_name(
    annotations: Option<&BTreeMap<String, String>>,
    home: &str,
    from: &str,
    name: &str,
) -> bool {
    home == from
        || name.starts_with(&format!("{from}."))
        || lists(annotations, OFFSETS_ALLOWED_ANNOTATION, from)
}

fn lists(annotations: Option<&BTreeMap<String, String>>, key: &str, namespace: &str) -> bool {
    let list = annotations.and_then(|annotations| annotations.get(key));
    list.is_some_and(|list| list.split(',').any(|it| [namespace, "*"].contains(&it.trim())))
}

/// Checks that the broker would take `name` as it is.
pub(crate) fn check_broker_name(name: &str) -> Result<(), String> {
    let problem = if name.is_empty() {
        "is empty: write a name, or leave the field out".to_owned()
    } else if name.len() > MAX_BROKER_NAME_BYTES {
        format!("has {} bytes and the broker takes {MAX_BROKER_NAME_BYTES}: shorten it", name.len())
    } else if name.contains(char::is_control) {
        "holds a line break or another control character, which the broker may drop: remove it".to_owned()
    } else if name == "." || name == ".." {
        "cannot be written in the broker's URLs: choose another name".to_owned()
    } else {
        return Ok(());
    };
    Err(format!("{} {problem}", quote(name)))
}

fn is_bounded_by_alphanumerics(text: &str, allowed: impl Fn(char) -> bool) -> bool {
    let alphanumeric = |c: char| c.is_ascii_alphanumeric();
    text.starts_with(alphanumeric) && text.ends_with(alphanumeric) && text.chars().all(allowed)
}

fn is_dns_word(text: &str) -> bool {
    is_bounded_by_alphanumerics(text, |c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
}

/// A list that picks out some partitions by their keys. Only the controller knows which keys there are.
pub(crate) fn check_key_list(field: &str, keys: &[String], findings: &mut Findings) {
    if keys.len() > MAX_LISTED_KEYS {
        let count = keys.len();
        return findings
            .deny(field, format!("lists {count} keys, and a super stream has at most {MAX_LISTED_KEYS}"));
    }
    for (index, key) in keys.iter().enumerate() {
        let problem = match keys[..index].iter().position(|earlier| earlier == key) {
            _ if key.is_empty() || key.len() > MAX_BROKER_NAME_BYTES => {
                "is no routing key, which has 1 to 255 bytes".to_owned()
            }
            Some(earlier) => format!("repeats item {earlier}: remove one"),
            None => continue,
        };
        findings.deny(format_args!("{field}[{index}]"), format_args!("{} {problem}", quote(key)));
    }
}

/// The form of a namespace's, a container's or a port's name.
pub fn is_dns_label(text: &str) -> bool {
    text.len() <= 63 && is_dns_word(text)
}

/// The form of most objects' names.
pub fn is_dns_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_dns_word)
}

pub fn is_label_value(text: &str) -> bool {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    text.is_empty() || (text.len() <= 63 && is_bounded_by_alphanumerics(text, allowed))
}

/// The form of a label's or an annotation's key.
pub fn is_qualified_name(text: &str) -> bool {
    let (prefix, name) = text.split_once('/').map_or((None, text), |(prefix, name)| (Some(prefix), name));
    prefix.is_none_or(is_dns_subdomain) && !name.is_empty() && is_label_value(name)
}

/// Checks a name by which a spec refers to an object.
pub fn check_object_name(name: &str) -> Result<(), String> {
    if is_dns_subdomain(name) {
        return Ok(());
    }
    Err(format!("{} cannot name an object: use lower-case letters, digits, '-' and '.'", quote(name)))
}

pub fn check_namespace(name: &str) -> Result<(), String> {
    if is_dns_label(name) {
        return Ok(());
    }
    Err(format!("{} cannot name a namespace: use at most 63 lower-case letters, digits and '-'", quote(name)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_that_weir_gives_have_a_number() {
        assert_eq!(pod_number("a", &pod_name("a", 12)), Some(12));
        for name in ["a-012", "a-+1", "a-1-0", "a-", "b-1", "a1"] {
            assert_eq!(pod_number("a", name), None, "{name}");
        }
    }

    #[test]
    fn a_name_from_another_namespace_must_begin_with_it_or_be_allowed() {
        let listed = BTreeMap::from([(OFFSETS_ALLOWED_ANNOTATION.to_owned(), "team".to_owned())]);
        assert!(allows_name(None, "home", "home", "any") && allows_name(None, "home", "team", "team.app"));
        assert!(
            !allows_name(None, "home", "team", "teams.app")
                && allows_name(Some(&listed), "home", "team", "any")
        );
    }

    #[test]
    fn another_namespace_must_be_listed_whole() {
        let allows = |list: &str| {
            let annotations = BTreeMap::from([(ALLOWED_NAMESPACES_ANNOTATION.to_owned(), list.to_owned())]);
            allows_reference(Some(&annotations), "home", "team")
        };
        assert!(allows("*") && allows("other, team"));
        assert!(!allows("teams") && !allows("") && !allows("te*"));
        assert!(allows_reference(None, "home", "home"));
    }
}
