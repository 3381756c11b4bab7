//! Checks that run while another has filled the memory pool.

use std::time::Duration;

use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use fieldwarden_engine::Engine;

use super::wide_rows::{all_fail, all_hold, engine, lake};

/// What another plan holds: so many `percent` of the memory for what cannot spill.
fn crowd(engine: &Engine, percent: usize) -> MemoryReservation {
    let held = MemoryConsumer::new("another plan").register(&engine.session().runtime_env().memory_pool);
    while held.try_grow(1024).is_ok() {}
    held.resize(held.size() * percent / 100);
    held
}

fn window_over(rows: i64) -> String {
    let rows_of = format!("(SELECT repeat(s, 100) AS text FROM target WHERE id < {rows} LIMIT 99999)");
    let sized = format!("(SELECT text, count(*) OVER () AS size FROM {rows_of})");
    format!("(SELECT max(size + length(text)) FROM {sized}) = {}", rows + 1000)
}

#[tokio::test]
async fn a_check_that_needs_little_memory_runs_beside_one_that_holds_it_all() {
    let (engine, lake) = (engine(512), lake(3000).await);
    let _held = crowd(&engine, 100);
    all_hold(&engine, &lake, &["id IN (SELECT id FROM target)".into(), window_over(3000), "true".into()]).await;
}

#[tokio::test]
async fn a_check_that_needs_much_memory_waits_for_one_that_holds_it() {
    let (engine, lake) = (engine(256), lake(30_000).await);
    let (held, claims) = (crowd(&engine, 100), [window_over(30_000)]);
    let mut check = std::pin::pin!(all_hold(&engine, &lake, &claims));
    assert!(tokio::time::timeout(Duration::from_secs(5), &mut check).await.is_err());
    drop(held);
    check.await;
}

#[tokio::test]
async fn a_check_may_take_as_much_beside_one_that_holds_little_as_it_could_alone() {
    let (engine, lake) = (engine(256), lake(60_000).await);
    let _held = crowd(&engine, 24);
    all_hold(&engine, &lake, &[window_over(42_000)]).await;
    all_fail(&engine, &lake, "the rows of a window", &[window_over(60_000)]).await;
}
