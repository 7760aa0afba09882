//! Mutates good input byte by byte, for every parser that Weir wrote. It is seeded, and not guided by
//! coverage. `WEIR_FUZZ_SECONDS=n` gives each parser that long, in place of a short fixed run.

use std::time::{Duration, Instant};

use fastrand::Rng;
use weir_shared::units::{Age, Amount, parse_quantity, parse_size};

use crate::{
    check,
    review::{Step, review},
};

const TOKENS: [&str; 16] = [
    "0",
    "9",
    "18446744073709551616",
    "-",
    ".",
    "%",
    "P",
    "T",
    "Ei",
    "é",
    "null",
    "[]",
    "{}",
    "\"\"",
    "&a ",
    "<<: *a",
];

/// Feeds `parse` mutants of the `seeds`, and keeps those that it accepts to mutate further.
fn fuzz(seeds: &[&str], parse: impl Fn(&str) -> bool + std::panic::RefUnwindSafe) {
    let span =
        std::env::var("WEIR_FUZZ_SECONDS").ok().map(|seconds| Duration::from_secs(seconds.parse().unwrap()));
    let (began, rng) = (Instant::now(), &mut Rng::with_seed(1));
    let mut corpus: Vec<Vec<u8>> = seeds.iter().map(|seed| seed.as_bytes().to_vec()).collect();
    let (mut runs, mut accepted) = (0, 0);
    while span.map_or(runs < 3000, |span| began.elapsed() < span) {
        let mut bytes = corpus[rng.usize(..corpus.len())].clone();
        for _ in 0..rng.u8(1..3) {
            let start = rng.usize(..=bytes.len());
            let end = bytes.len().min(start + rng.usize(..12) * rng.usize(..2));
            let donor = rng.choice(seeds).unwrap().as_bytes();
            let insert = match rng.u8(..4) {
                0 => vec![rng.u8(..)],
                1 => rng.choice(TOKENS).unwrap().into(),
                2 => donor[rng.usize(..donor.len())..].iter().copied().take(rng.usize(..40)).collect(),
                _ => Vec::new(),
            };
            bytes.splice(start..end, insert);
        }
        let text = String::from_utf8_lossy(&bytes).into_owned();
        runs += 1;
        if std::panic::catch_unwind(|| parse(&text)).unwrap_or_else(|_| panic!("on {text:?}")) {
            accepted += 1;
            corpus.push(bytes);
            (corpus.len() > 200).then(|| corpus.swap_remove(rng.usize(seeds.len()..200)));
        }
    }
    println!("{runs} inputs, of which {accepted} were accepted");
    assert!(accepted > runs / 100 && accepted < runs);
}

#[test]
fn an_age_reads_back_from_the_brokers_notation() {
    fuzz(&["7d", "1Y2M3D4h5m6s", "P1Y2M3W4DT5H6M7S"], |text| {
        Age::parse(&text.into())
            .inspect(|age| assert_eq!(Age::parse(&age.to_string().as_str().into()), Ok(*age)))
            .is_ok()
    });
}

#[test]
fn a_size_agrees_with_kubernetes_where_both_read_it() {
    fuzz(&["20Gi", "1.5 GB", "20000000000", "1e3"], |text| {
        let quantity = parse_quantity(text);
        let agrees = |bytes: &u64| assert!(quantity.is_none_or(|it| (it / *bytes as f64 - 1.0).abs() < 1e-9));
        parse_size(&text.into()).inspect(agrees).is_ok()
    });
}

#[test]
fn a_percentage_never_exceeds_the_whole() {
    fuzz(&["25%", "100%", "3"], |text| {
        let is_bounded = |amount: &Amount| assert!(!text.ends_with('%') || amount.rounded_up(7) <= 7);
        Amount::parse(&text.into()).inspect(is_bounded).is_ok()
    });
}

#[test]
fn no_review_panics_the_handler() {
    let stream = r#"{"routingKeys":["eu","us"],"partitions":2,"retention":{"maxAge":"7d","maxLengthBytes":"1Gi"},"rabbitmqClusterReference":{"name":"r"}}"#;
    let consumer = r#"{"superStreamReference":{"name":"s"},"assignment":"Balanced","replicas":3,"autoscaling":{"minReplicas":1},
        "updateStrategy":{"maxUnavailable":"50%"},"service":{"ports":[{"port":80}]},"podMetadata":{"labels":{"a":"b"}},
        "consumerPodSpec":{"default":{"containers":[{"name":"a","image":"i","resources":{"limits":{"cpu":"1"}}}]}}}"#;
    let seeds = [("SuperStream", stream), ("SuperStreamConsumer", consumer)].map(|(kind, spec)| {
        let object = format!(r#"{{"metadata":{{"name":"a"}},"spec":{spec}}}"#);
        let request = format!(r#""uid":"u","kind":{{"group":"weir.dev","kind":"{kind}"}},"operation":"UPDATE""#);
        format!(r#"{{"apiVersion":"admission.k8s.io/v1","request":{{{request},"object":{object},"oldObject":{object}}}}}"#)
    });
    fuzz(&[&seeds[0], &seeds[1]], |text| {
        [Step::Mutate, Step::Validate]
            .into_iter()
            .all(|step| review(step, text.as_bytes()).map(|it| it.into_review()).is_ok())
    });
}

#[test]
fn no_file_panics_the_check() {
    let yaml = "---\napiVersion: weir.dev/v1alpha1\nkind: SuperStream\nmetadata: &a {name: a}\nspec:\n  <<: *a\n  routingKeys:\n  - !!str 1\n  - no\n";
    let json = r#"{"items": [{"apiVersion": "weir.dev/v1alpha1", "kind": "SuperStreamConsumer", "metadata": {"generateName": "é"}, "spec": {"replicas": 1.0}}]}"#;
    fuzz(&[yaml, json], |text| check::reads(text.as_bytes()));
}
