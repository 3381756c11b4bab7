//! End-to-end tests: the real binary, on real Postgres, through HTTP.

mod api;
mod automation;
#[cfg(feature = "cluster")]
mod cluster;
mod command;
mod derived;
mod harness;
mod inference;
mod rules;
mod scans;
mod seeds;
mod service;
mod sources;
