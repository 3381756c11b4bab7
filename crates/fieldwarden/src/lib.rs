//! The commands `fieldwarden` and `fieldwarden-cluster`. They wire the other crates into a service, and `offline` runs
//! the engine without one.

#[cfg(feature = "cluster")]
pub mod cluster;
mod commands;
mod keepalive;
mod key_file;
mod logging;
mod offline;
mod service;
mod settings;
mod shutdown;
mod state;

use std::process::ExitCode;

use clap::Parser;

use self::commands::Command;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// An open, self-hosted data-quality service.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    logging: logging::Args,
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    launch(|| run(cli))
}

/// Call this once the arguments are parsed, and before any thread starts.
fn launch(run: impl FnOnce() -> anyhow::Result<ExitCode>) -> ExitCode {
    // Parsing has taken what --database-url needs from these. The driver would also send them to users' databases.
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"PG")) {
        // SAFETY: no other thread has started.
        unsafe { std::env::remove_var(name) };
    }
    // The dependencies bring two providers, and with two, rustls picks none by itself.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    run().unwrap_or_else(|error| {
        eprintln!("error: {}", describe(&error));
        ExitCode::from(2)
    })
}

fn run(Cli { command, logging }: Cli) -> anyhow::Result<ExitCode> {
    logging.start(command.default_log_filter())?;
    let runtime = tokio::runtime::Runtime::new()?;
    runtime.spawn(keepalive::keep_alive());
    let ended = runtime.block_on(command.run());
    runtime.shutdown_background();
    ended
}

/// The error and its causes, without those that an earlier one already quotes.
fn describe(error: &anyhow::Error) -> String {
    error
        .chain()
        .skip(1)
        .map(ToString::to_string)
        .fold(error.to_string(), |text, cause| if text.contains(&cause) { text } else { format!("{text}: {cause}") })
}
