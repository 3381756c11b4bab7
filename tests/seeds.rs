//! Runs the fuzz targets without a fuzzer: on the inputs in `fuzz/seeds`, and on seeded mutations of them.
//!
//! `FUZZ_ROUNDS` sets how many mutations each target gets.

#[path = "../fuzz/src/mod.rs"]
mod fuzz;

use std::fs;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};

use rand::prelude::*;

const EXTREMES: &str =
    "0 1 38 2147483647 2147483648 9223372036854775807 99999999999999999999 1e308 NULL é 😀 \0 \r \n \\ \" '";

fn files(folder: &str) -> Vec<Vec<u8>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(folder);
    let mut paths: Vec<PathBuf> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}

/// Words and numbers, and each other byte on its own.
fn tokens(bytes: &[u8]) -> Vec<&[u8]> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || *byte >= 0x80;
    bytes.chunk_by(|a, b| is_word(a) && is_word(b)).collect()
}

fn change_tokens(random: &mut StdRng, seed: &[u8], donor: &[u8]) -> Vec<u8> {
    let (mut own, donated) = (tokens(seed), tokens(donor));
    for _ in 0..random.random_range(1..4) {
        let start = random.random_range(0..=own.len());
        let end = own.len().min(start + random.random_range(0..3));
        let from = random.random_range(0..donated.len());
        let new = match random.random_range(0..4) {
            0 => vec![EXTREMES.split(' ').choose(random).unwrap().as_bytes()],
            1 => own[start..end].repeat(random.random_range(0..20)),
            2 => vec![donated[from]],
            _ => donated[from..].iter().copied().take(5).collect(),
        };
        own.splice(start..end, new);
    }
    own.concat()
}

/// A binary format's offsets stay right.
fn change_bytes(random: &mut StdRng, seed: &[u8], _: &[u8]) -> Vec<u8> {
    let mut bytes = seed.to_vec();
    for _ in 0..random.random_range(1..4) {
        let byte = bytes.choose_mut(random).unwrap();
        *byte = *[0, 0x7f, 0xff, byte.wrapping_add(1), byte.wrapping_sub(2), random.random()].choose(random).unwrap();
    }
    bytes
}

type Change = fn(&mut StdRng, &[u8], &[u8]) -> Vec<u8>;

fn run(name: &str, more: Vec<Vec<u8>>, change: Change, target: impl Fn(&[u8]) + std::panic::RefUnwindSafe) {
    let (seeds, random) = (files(&format!("fuzz/seeds/{name}")), &mut StdRng::seed_from_u64(1));
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(200, |rounds| rounds.parse().unwrap());
    let all = [&seeds[..], &more].concat();
    let mutations = (0..rounds).map(|_| {
        let (seed, donor) = (all.choose(random).unwrap(), all.choose(random).unwrap());
        change(random, seed, donor)
    });
    let findings = seeds.into_iter().chain(mutations).filter(|input| catch_unwind(|| target(input)).is_err());
    let findings: Vec<_> = findings.take(10).map(|input| input.escape_ascii().to_string()).collect();
    assert!(findings.is_empty(), "{}", findings.join("\n"));
}

fn of_text(target: fn(&str)) -> impl Fn(&[u8]) {
    move |bytes| target(&String::from_utf8_lossy(bytes))
}

#[test]
fn sql() {
    let answers = String::from_utf8(files("crates/spark-sql/tests/against_spark/answers").concat()).unwrap();
    let sql = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["sql"].as_str().unwrap().into();
    run("sql", answers.lines().map(sql).collect(), change_tokens, of_text(fuzz::sql));
}

#[test]
fn patterns() {
    run("pattern", Vec::new(), change_tokens, of_text(fuzz::pattern));
    run("date_pattern", Vec::new(), change_tokens, of_text(fuzz::date_pattern));
}

#[test]
fn checks_files() {
    run("checks_file", Vec::new(), change_tokens, of_text(fuzz::checks_file));
}

#[test]
fn text_files() {
    run("csv", Vec::new(), change_tokens, fuzz::csv);
    run("json", Vec::new(), change_tokens, fuzz::json);
}

#[test]
fn binary_files() {
    run("parquet", Vec::new(), change_bytes, fuzz::parquet);
    run("avro", Vec::new(), change_bytes, fuzz::avro);
    run("orc", Vec::new(), change_bytes, fuzz::orc);
}
