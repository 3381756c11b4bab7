//! `fieldwarden profile`: the server's profile, on a path.

mod suggest;
mod tree;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use engine::{Engine, ProfileRequest};
use model::{ProfileReport, ProfileSettings};
use serde_json::{Value as Json, json};

use super::INCOMPLETE;
use super::data::{Data, DataArgs};
use super::output::{OutputFile, print};
use super::terminal::{printable, warn, with_bar};

/// From this level on, a profile looks for checks against other containers.
const LEVEL_ACROSS_CONTAINERS: u8 = 4;

#[derive(clap::Args)]
pub struct Args {
    /// What to print
    #[arg(long, short, value_enum, default_value = "table")]
    format: Format,
    /// Write the checks that the data supports to FILE, or print them in place of the profile
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    suggest: Option<PathBuf>,
    /// Let --suggest replace a file
    #[arg(long, requires = "suggest")]
    force: bool,
    /// How far to look for checks: 1 presence and lists, 2 ranges, patterns and keys, 3 pairs of fields, 4 other containers, 5 what nearly always holds
    #[arg(long, default_value = "2", requires = "suggest", value_parser = clap::value_parser!(u8).range(1..=5))]
    level: u8,
    #[command(flatten)]
    data: DataArgs,
    /// Read no more than this many rows of each file
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..), help_heading = "Reading")]
    max_rows: Option<u64>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Json,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let overrides = args.data.overrides()?;
    let target = args.suggest.as_deref().filter(|path| *path != Path::new("-"));
    if let Some(path) = target {
        ensure!(args.force || !path.is_file(), "{} exists; --force replaces it", path.display());
    }
    let file = target.map(|path| OutputFile::create(path, &[Path::new(&args.data.path)])).transpose()?;
    let data = match Data::find(&args.data, &overrides).await {
        Ok(data) => Arc::new(data),
        Err(error) => {
            eprintln!("error: {}", printable(&format!("{error:#}")));
            return Ok(INCOMPLETE.into());
        }
    };
    data.warnings.iter().for_each(|warning| warn(warning));
    let find = |name: &String| {
        let found = data.find_own(std::slice::from_ref(name));
        found.with_context(|| format!("there is no container '{name}'; there are {}", data.own_names()))
    };
    let ids: Vec<_> = match args.data.container.as_slice() {
        [] => (0..data.own_count()).collect(),
        names => names.iter().map(find).collect::<Result<_>>()?,
    };

    let (engine, mut profiles, mut errors) = (args.data.engine()?, Vec::new(), Vec::new());
    for id in ids {
        let name = data.containers[id].name.as_str();
        match profile(&engine, &data, id, &args).await {
            Ok(report) => {
                let named =
                    |text: &String| if text.starts_with(name) { text.clone() } else { format!("{name}: {text}") };
                report.warnings.iter().for_each(|warning| warn(&named(warning)));
                errors.extend(
                    report.unreadable.iter().map(|file| format!("{} cannot be read: {}", file.path, file.cause)),
                );
                profiles.push((name, report));
            }
            Err(cause) => errors.push(format!("{name} cannot be read: {cause}")),
        }
    }

    let suggestions = || suggest::render(&profiles, &data);
    match args.format {
        _ if args.suggest.is_some() && file.is_none() => print(&suggestions())?,
        Format::Table => {
            print(&profiles.iter().map(|(name, report)| tree::render(name, report)).collect::<Vec<_>>().join("\n"))?
        }
        Format::Json => {
            let containers: Vec<_> = profiles.iter().map(|(name, report)| as_json(name, report)).collect();
            print(&format!("{:#}\n", json!({"containers": containers, "errors": errors})))?;
        }
    }
    if let Some((file, path)) = file.zip(target).filter(|_| !profiles.is_empty()) {
        file.finish_with(&suggestions())?;
        eprintln!("Wrote the suggested checks to {}", path.display());
    }
    errors.iter().for_each(|error| eprintln!("error: {}", printable(error)));
    Ok(if errors.is_empty() { ExitCode::SUCCESS } else { INCOMPLETE.into() })
}

async fn profile(engine: &Engine, data: &Arc<Data>, id: usize, args: &Args) -> Result<ProfileReport, String> {
    let level = if args.suggest.is_some() { args.level } else { 0 };
    let settings = ProfileSettings {
        inference_level: level,
        max_records_per_partition: args.max_rows,
        ..ProfileSettings::default()
    };
    with_bar(&data.containers[id].name, async |progress| {
        let others = 0..if level >= LEVEL_ACROSS_CONTAINERS { data.own_count() } else { 0 };
        let (context, table) = (data.context(id, others).await?, data.table(id).await?);
        let request = ProfileRequest::new(context, table, data.clone(), settings);
        engine.profile(request, progress).await.map_err(|error| error.message)
    })
    .await
}

/// The fields have the keys of the API's field profiles.
fn as_json(name: &str, report: &ProfileReport) -> Json {
    let field = |field: &model::FieldProfile| {
        let mut keys = json!(field).as_object().cloned().unwrap_or_default();
        let metrics = keys.shift_remove("metrics").and_then(|metrics| metrics.as_object().cloned());
        keys.into_iter().chain(metrics.unwrap_or_default()).collect::<Json>()
    };
    json!({
        "name": name,
        "rows": report.records_count,
        "rows_read": report.records_processed,
        "files": report.partitions_read.len(),
        "warnings": report.warnings,
        "fields": report.fields.iter().map(field).collect::<Vec<_>>(),
    })
}
