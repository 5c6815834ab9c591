//! Damages sound files at random, to see that a reader answers each without a panic.
//!
//! `GRIDSTEP_FUZZ` sets the rounds, for a longer search than the tests make.

use rand::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};

const ROUNDS: u64 = 1000;
/// What means something to some reader.
#[rustfmt::skip]
const TOKENS: &[&str] = &[
    "\n", "\r", "\n\n", ",", ";", "\t", " ", "\"", "'", "#", "%", "-", "+", ".", "e", "(", ")",
    ">", "@", "*", "0", "1", "-1", "0,5", "nan", "inf", "1e308", "1e-400", "1e999999999999",
    "4294967295", "4294967296", "1000000000000", "-9223372036854775808", "18446744073709551615",
    "99999999999999999999999999999999999999999", "é", "−", "\u{a0}", "\u{feff}", "٣", "𝟙",
    "-----", "sep=", "[", "]", "{", "<", "$", "j", "1,234", "2020-01-01",
];

/// `read` says whether it accepts a text. It must accept the `seeds`.
pub(crate) fn texts(seeds: &[&str], read: impl Fn(&str) -> bool) {
    let seeds: Vec<_> = seeds.iter().map(|seed| seed.as_bytes()).collect();
    bytes(&seeds, |bytes| read(&String::from_utf8_lossy(bytes)));
}

pub(crate) fn bytes(seeds: &[&[u8]], read: impl Fn(&[u8]) -> bool) {
    for seed in seeds {
        assert!(read(seed), "{}", seed.escape_ascii());
    }
    let rounds = std::env::var("GRIDSTEP_FUZZ").map_or(ROUNDS, |rounds| rounds.parse().unwrap());
    let (mut random, mut accepted) = (StdRng::seed_from_u64(1), 0);
    for _ in 0..rounds {
        let mut file = seeds.choose(&mut random).unwrap().to_vec();
        for _ in 0..random.random_range(1..=4) {
            damage(&mut file, seeds, &mut random);
        }
        let outcome = catch_unwind(AssertUnwindSafe(|| read(&file)));
        accepted += u64::from(outcome.unwrap_or_else(|_| panic!("on \"{}\"", file.escape_ascii())));
    }
    assert!(
        0 < accepted && accepted < rounds,
        "the damage is too light or too heavy"
    );
}

fn damage(file: &mut Vec<u8>, seeds: &[&[u8]], random: &mut StdRng) {
    let start = random.random_range(0..=file.len());
    let word = file[start..]
        .iter()
        .take_while(|byte| byte.is_ascii_alphanumeric())
        .count();
    let line = file[start..]
        .iter()
        .take_while(|&&byte| byte != b'\n')
        .count();
    let len = *[0, 0, 1, word, word, line, line + 1, file.len()]
        .choose(random)
        .unwrap();
    let other = seeds.choose(random).unwrap();
    let new = match random.random_range(0..6) {
        0 => Vec::new(),
        1 => vec![random.random()],
        2 => other
            .split_inclusive(|&byte| byte == b'\n')
            .choose(random)
            .unwrap()
            .to_vec(),
        _ => TOKENS.choose(random).unwrap().as_bytes().to_vec(),
    };
    file.splice(start..file.len().min(start + len), new);
}
