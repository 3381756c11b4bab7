//! Fast paths against a plain evaluator, on values that are nearly right and on faults that are rare.

use parquet::file::properties::WriterProperties;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use regex::Regex;
use serde_json::{Value, json};

use super::support::{Lake, batch, check, column, expression, rows};

/// The numbers of the failing rows, which must be the same with a dictionary and without.
async fn failing(values: &[Value], check: Value) -> Vec<u64> {
    let (batch, mut found) = (batch(&column("x", values.into()), &json!({})), Vec::new());
    for dictionary in [true, false] {
        let lake = Lake::empty();
        lake.write_with(
            "target/part.parquet",
            &batch,
            WriterProperties::builder().set_dictionary_enabled(dictionary).build(),
        );
        let (lake, checks) = (lake.profiled().await, [check.clone()]);
        found.push(rows(&lake.scan_with(&checks, |request| request.settings.rollup_threshold = 100_000).await));
    }
    assert!(found[0] == found[1], "{check}");
    found.swap_remove(0)
}

fn rows_where(values: &[Value], fails: impl Fn(&Value) -> bool) -> Vec<u64> {
    let rows: Vec<_> = (1..).zip(values).filter(|(_, value)| fails(value)).map(|(row, _)| row).collect();
    assert!(!rows.is_empty() && rows.len() < values.len());
    rows
}

#[tokio::test]
async fn addresses_with_a_character_or_two_changed_are_judged_as_the_pattern_says() {
    let pattern = Regex::new(r"[A-Za-z0-9._%+-]+@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}").unwrap();
    let random = &mut StdRng::seed_from_u64(1);
    let address = |_| {
        let padding = " ".repeat(*[0, 0, 0, 23, 25, 26, 27, 31].choose(random).unwrap());
        let mut text: Vec<char> = ["a@b.co", "a@b.1.co", "ab@c-d.e"].choose(random).unwrap().chars().collect();
        for _ in 0..random.random_range(0..3) {
            let at = random.random_range(0..text.len());
            text.splice(
                at..at + random.random_range(0..2),
                ['@', '.', '-', '_', 'Z', '7', ' ', 'é'].get(random.random_range(0..10)).copied(),
            );
        }
        json!(padding + &String::from_iter(text))
    };
    let values: Vec<_> = (0..4000).map(address).collect();
    let plain = rows_where(&values, |value| !pattern.is_match(value.as_str().unwrap()));
    assert!(failing(&values, check("containsEmail", &["x"], json!({}))).await == plain);
}

#[tokio::test]
async fn rare_faults_in_arrays_are_found_wherever_they_lie() {
    for (seed, longest) in [(1, 2), (2, 7), (3, 16), (4, 24)] {
        let random = &mut StdRng::seed_from_u64(seed);
        let array = |_| {
            let length = if random.random_bool(0.002) { 0 } else { random.random_range(1..=longest) };
            let mut words: Vec<_> = (0..length).map(|_| format!("w{}", random.random_range(0..2000))).collect();
            if length > 1 && random.random_bool(0.01) {
                words[length - 1] = words[0].clone();
            }
            json!(words)
        };
        let values: Vec<_> = (0..9000).map(array).collect();
        let plain = |fails: fn(&[Value]) -> bool| rows_where(&values, |value| fails(value.as_array().unwrap()));

        let repeats = plain(|all| (1..all.len()).any(|at| all[..at].contains(&all[at])));
        assert_eq!(failing(&values, check("unique", &["x"], json!({"is_element_context": true}))).await, repeats);
        let pattern = check("matchesPattern", &["x"], json!({"pattern": "^w(?!7$)"}));
        assert_eq!(failing(&values, pattern).await, plain(|all| all.contains(&json!("w7"))));
        for is_filled in [check("notEmpty", &["x"], json!({})), expression("size(x) > 0")] {
            assert_eq!(failing(&values, is_filled).await, plain(<[Value]>::is_empty));
        }
    }
}

#[tokio::test]
async fn equal_entries_of_a_dictionary_are_one_value() {
    let (lake, arrays) = (Lake::empty(), json!([["twin-a", "other"], ["twin-a", "twin-b"], ["twin-b"]]));
    lake.write("target/part.parquet", &batch(&column("x", arrays), &json!({})));
    let mut bytes = std::fs::read(lake.path("target/part.parquet")).unwrap();
    let at = bytes.windows(6).position(|window| window == b"twin-b").unwrap();
    bytes[at + 5] = b'a';
    std::fs::write(lake.path("target/part.parquet"), bytes).unwrap();
    let unique = check("unique", &["x"], json!({"is_element_context": true}));
    assert_eq!(lake.profiled().await.failing(unique).await, [2]);
}
