//! The decoder on seeded and mutated frames, and peers that misbehave.

use std::time::Duration;

use fastrand::Rng;
use futures::FutureExt;
use jiff::Timestamp;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use weir_shared::partition::{Extent, Refusal};

use super::{
    error::Error,
    frame::{Answer, Delivery, Frame},
    incoming::{Incoming, read_frame},
    probe::extent,
    request::Request,
    session::{Client, Session},
};

pub(super) fn frame(key: u16, fields: &[&[u8]]) -> Vec<u8> {
    let fields = fields.concat();
    [&(fields.len() as u32 + 4).to_be_bytes(), &key.to_be_bytes()[..], &[0, 1], &fields].concat()
}

/// A frame as the broker would send it, and what it means.
fn some_frame(rng: &mut Rng) -> (Vec<u8>, Frame) {
    let (id, number, size) = (rng.u32(..), rng.u64(..1 << 63), rng.u32(..));
    let reply = |code, answer| Frame::Reply { correlation_id: id, code, answer };
    let (id, filler) = (&id.to_be_bytes()[..], vec![rng.u8(..); rng.usize(..200)]);
    match rng.u8(..7) {
        0 => (frame(0x800B, &[id, &[0, 1], &number.to_be_bytes()]), reply(1, Answer::Offset(number))),
        1 => (frame(0x800B, &[id, &[0, 19], &[0; 8]]), reply(19, Answer::Nothing)),
        2 => {
            let entry = |name: &str, value: i64| {
                [&[0, name.len() as u8], name.as_bytes(), &value.to_be_bytes()].concat()
            };
            let mut entries = [
                entry("first_chunk_id", -1),
                entry("committed_chunk_id", number as i64),
                entry("last_chunk_id", 5),
                entry("newer", 7),
            ];
            rng.shuffle(&mut entries);
            let stats = Answer::Stats { first: None, committed: Some(number), last: Some(5) };
            (frame(0x801C, &[id, &[0, 1, 0, 0, 0, 4], &entries.concat()]), reply(1, stats))
        }
        3 => {
            let millis = rng.i64(0..1 << 42);
            let chunk = Delivery {
                first: number,
                count: size,
                written_at: Timestamp::from_millisecond(millis).unwrap(),
                checksum: 0,
                size: 0,
                data: filler.is_empty().then(Default::default),
            };
            let header: [&[u8]; 5] = [
                &[0, 0x50, 0, 0, 1],
                &size.to_be_bytes(),
                &millis.to_be_bytes(),
                &[9; 8],
                &number.to_be_bytes(),
            ];
            (frame(8, &[&header.concat(), &[0; 16], &filler]), Frame::Deliver(chunk))
        }
        4 => (frame(20, &[&size.to_be_bytes(), &[0; 4]]), Frame::Tune { frame_max: size }),
        5 => (frame(22, &[id, &[0, 13, 0, 0]]), Frame::Close { code: 13 }),
        _ => (frame(rng.u16(27..0x8000), &[&filler]), Frame::Other),
    }
}

#[tokio::test]
async fn frames_read_back_however_they_are_split_and_never_when_cut_short() {
    for seed in 0..500 {
        let rng = &mut Rng::with_seed(seed);
        let (bytes, frames): (Vec<_>, Vec<_>) = (0..5).map(|_| some_frame(rng)).unzip();
        let (mut sender, receiver) = tokio::io::duplex(rng.usize(1..40));
        let mut receiver = BufReader::new(receiver);
        let cut = &bytes[0][..rng.usize(..bytes[0].len())];
        let sent = [&bytes.concat(), cut].concat();
        tokio::spawn(async move { sender.write_all(&sent).await });
        for expected in frames {
            assert_eq!(read_frame(&mut receiver, 0).await, Ok(expected), "seed {seed}");
        }
        assert_eq!(read_frame(&mut receiver, 0).await, Err(Error::Closed), "seed {seed}");
    }
}

/// A session reads whole frames, and a subscriber reads piece by piece.
#[test]
fn fuzzed_frames_read_the_same_in_both_ways() {
    const MAX_CHUNK_BYTES: u32 = 100;
    let rng = &mut Rng::with_seed(1);
    let seeds = Vec::from_iter((0..30).map(|_| [some_frame(rng).0, some_frame(rng).0].concat()));
    weir_fuzz::bytes(&seeds, |mut bytes| {
        let mut incoming = Incoming::new(BufReader::with_capacity(7, bytes), MAX_CHUNK_BYTES);
        let mut pieces =
            std::iter::repeat_with(|| incoming.read().now_or_never().unwrap().transpose()).flatten();
        while let Ok(frame) = read_frame(&mut bytes, MAX_CHUNK_BYTES).now_or_never().unwrap() {
            assert_eq!(pieces.next(), Some(Ok(frame)));
            if bytes.is_empty() {
                return true;
            }
        }
        false
    });
}

/// Asks a peer that sends `reply` over and over, once a second, or just once and then nothing.
async fn ask(reply: Vec<u8>, repeats: bool) -> Error {
    let (ours, mut theirs) = tokio::io::duplex(1 << 16);
    tokio::spawn(async move {
        theirs.read_u8().await.unwrap();
        while theirs.write_all(&reply).await.is_ok() {
            tokio::time::sleep(Duration::from_secs(if repeats { 1 } else { 3600 })).await;
        }
    });
    Session::over(Box::new(ours)).exchange(&[Request::StreamStats { stream: "s" }]).await.unwrap_err()
}

#[tokio::test(start_paused = true)]
async fn a_peer_that_misbehaves_gives_a_clear_error_in_time() {
    let endless_chunk = [&[0xFF, 0xFF, 0xFF, 0xFF, 0, 8][..], &[0; 100]].concat();
    let examples = [
        ("silence", Vec::new(), false, Error::TimedOut(10)),
        ("only heartbeats", frame(23, &[]), true, Error::TimedOut(10)),
        ("a chunk of 4 GiB", endless_chunk, true, Error::TimedOut(10)),
        ("a web server", b"HTTP/1.1 400 Bad Request\r\n".to_vec(), false, Error::HugeFrame(0x4854_5450)),
        ("a frame of no size", vec![0; 6], false, Error::Garbled),
        ("a reply without its fields", frame(0x801C, &[&[0, 0, 0, 1, 0, 1]]), false, Error::Garbled),
        (
            "a reply without the figures",
            frame(0x801C, &[&[0, 0, 0, 1, 0, 1, 0, 0, 0, 0]]),
            false,
            Error::Garbled,
        ),
        ("a reply to another request", frame(0x801C, &[&[0, 0, 0, 9, 0, 2]]), false, Error::Garbled),
        ("a broker that lacks the command", frame(22, &[&[0, 0, 0, 1, 0, 13]]), false, Error::Ended(13)),
    ];
    for (name, reply, repeats, expected) in examples {
        assert_eq!(ask(reply, repeats).await, expected, "{name}");
    }
}

#[test]
fn only_a_stream_with_no_chunk_at_all_is_empty() {
    assert_eq!(extent(None, None, None), Ok(None));
    assert_eq!(extent(Some(0), Some(7), Some(9)), Ok(Some(Extent { first: 0, committed: 7, last: 9 })));
    assert_eq!(extent(Some(0), None, Some(10)), Err(Refusal::Behind), "just after an election");
    assert_eq!(extent(None, Some(6001), None), Err(Refusal::Behind), "a new replica");
}

#[tokio::test]
async fn a_refused_login_is_blamed_on_the_password_only_if_that_is_the_cause() {
    for (code, expected) in [(7, Error::NoPlain), (8, Error::Unauthorized), (11, Error::LoopbackOnly)] {
        let (ours, mut theirs) = tokio::io::duplex(1 << 16);
        let replies = [(0x8011, 1, 1), (0x8012, 2, 1), (0x8013, 3, code)];
        for (key, correlation_id, code) in replies {
            theirs.write_all(&frame(key, &[&[0, 0, 0, correlation_id, 0, code]])).await.unwrap();
        }
        let client = Client {
            connection_name: "test",
            username: "user",
            password: "secret",
            vhost: "/",
            heartbeat_seconds: 0,
        };
        assert_eq!(Session::over(Box::new(ours)).log_in(client).await, Err(expected));
    }
}
