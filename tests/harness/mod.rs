//! A real server on real Postgres, and a client for it.
//!
//! Most tests share [`server`] and keep to a [`Datastore`] of their own. A test that stops the server, or counts
//! what the whole server holds, starts its own with [`Server::start`].

mod client;
mod database;
mod datastore;
mod process;

pub use client::Client;
pub use datastore::{Datastore, id, message};
#[cfg(feature = "cluster")]
pub use process::without_settings;
pub use process::{Process, Server, fieldwarden, server, unique, wait_for};
