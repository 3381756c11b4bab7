//! `fieldwarden apply`: a server's checks, kept as a file says.

mod client;
mod plan;
mod wanted;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use checks_file::{Check, Mistake, Mistakes, Origin};
use model::shortened;
use reqwest::Method;
use serde_json::{Value as Json, json};

use self::client::{Client, Refusal};
use self::plan::{Difference, Existing};
use self::wanted::{Names, Wanted};
use super::output::print;
use super::terminal::{Colour, printable, warn};
use super::{INCOMPLETE, load_checks};

const LOCAL_SERVER: &str = "http://127.0.0.1:8000";

#[derive(clap::Args)]
pub struct Args {
    /// A YAML or JSON file of checks, a folder of them, or a data contract
    #[arg(required_unless_present = "checks")]
    file: Option<PathBuf>,
    /// The same as FILE
    #[arg(long, short, value_name = "FILE", conflicts_with = "file")]
    checks: Option<PathBuf>,
    /// The datastore that has the checks' containers
    #[arg(long, short, value_name = "NAME|ID", env = "FIELDWARDEN_DATASTORE")]
    datastore: String,
    /// The server's address
    #[arg(long, env = "FIELDWARDEN_URL", default_value = LOCAL_SERVER)]
    url: String,
    /// An API token [default: for the default address, admin.token in the server's data folder]
    #[arg(long, env = "FIELDWARDEN_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Show the difference, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Archive the checks that the file once held and no longer does. Their anomalies are kept
    #[arg(long)]
    prune: bool,
    /// The name by which the server knows the file's checks [default: the file's path in its Git repository]
    #[arg(long, value_name = "NAME", env = "FIELDWARDEN_SOURCE")]
    source: Option<String>,
}

#[derive(Default)]
struct Tally {
    created: usize,
    updated: usize,
    unchanged: usize,
    archived: usize,
    refused: usize,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let path = args.file.as_ref().or(args.checks.as_ref()).context("give a file of checks")?;
    let mut suite = load_checks(&[path])?;
    for omission in &suite.omissions {
        warn(&format!("{}: {} is not applied: {}", omission.place, omission.title, omission.reason));
    }
    for check in suite.checks.extract_if(.., |check| !["Active", "Draft"].contains(&check.status.as_str())) {
        warn(&format!("{}: {} is not applied: its status is {}", check.place(), check.title(), check.status));
    }
    let source = args.source.clone().map_or_else(|| source_name(path), Ok)?;
    let client = Client::new(&args.url, &token(&args)?)?;
    let names = Names::fetch(&client, &args.datastore, &suite.checks).await?;
    let existing = client.every(&format!("/quality-checks?datastore={}&archived=include&", names.datastore_id)).await?;
    let existing: Vec<_> = existing.iter().map(Existing::new).collect();

    let (mut wanted, mut mistakes) = (Vec::new(), Vec::new());
    for check in &suite.checks {
        match names.resolve(check, &source) {
            Ok(resolved) => wanted.push(resolved),
            Err(mistake) => mistakes.push(mistake),
        }
    }
    mistakes.extend(wanted::keep_apart(&mut wanted));
    let pairs = plan::pair(&wanted, &existing, &source);
    let (mut steps, mut tally) = (Vec::new(), Tally::default());
    for (new, old) in wanted.iter().zip(pairs.iter().map(|old| old.map(|old| &existing[old]))) {
        let Some((old, other)) = old.and_then(|old| Some((old, old.source()?))).filter(|(_, other)| *other != source)
        else {
            steps.push((new, old));
            continue;
        };
        if plan::differences(&old.body, &new.body).iter().all(|found| found.key.starts_with("additional_metadata._")) {
            warn(&format!("{}: the server has this check from '{other}', which keeps it", new.check.place()));
            tally.unchanged += 1;
        } else {
            let message = format!(
                "The server has this check from '{other}'. If that is this file by another name, give --source '{other}'"
            );
            mistakes.push(Mistake { place: new.check.place().clone(), message });
        }
    }
    ensure!(mistakes.is_empty(), Mistakes(mistakes));

    // An update may clear the way for a check that would have overlapped the old one.
    steps.sort_by_key(|(_, old)| old.is_none());
    for (new, old) in steps {
        save(&client, new, old, args.dry_run, &mut tally).await?;
    }
    let is_dropped = |(index, old): &(usize, &Existing)| {
        old.is_live() && old.source() == Some(source.as_str()) && !pairs.contains(&Some(*index))
    };
    for (_, old) in existing.iter().enumerate().filter(is_dropped) {
        let title = format!("{}: {} (id {})", old.container, old.title(), old.id);
        if !args.prune || tally.refused > 0 {
            let fix =
                if args.prune { "it is kept until the server takes all the others" } else { "--prune archives it" };
            print(&line(Colour::Dim, "keep", &format!("{title} is no longer in the file; {fix}")))?;
            continue;
        }
        if !args.dry_run {
            let path = format!("/quality-checks/{}?archive=true&status=Discarded&delete_anomalies=false", old.id);
            client.call(Method::DELETE, &path, &Json::Null).await?;
        }
        print(&line(Colour::Red, "archive", &title))?;
        tally.archived += 1;
    }

    let Tally { created, updated, unchanged, archived, refused } = tally;
    let refusals = if refused > 0 { format!(", {refused} refused") } else { String::new() };
    print(&match args.dry_run {
        true => format!(
            "Dry run: {created} to create, {updated} to update, {archived} to archive, {unchanged} unchanged{refusals}\n"
        ),
        false => {
            format!("{created} created, {updated} updated, {archived} archived, {unchanged} unchanged{refusals}\n")
        }
    })?;
    Ok(if refused > 0 { INCOMPLETE.into() } else { ExitCode::SUCCESS })
}

async fn save(
    client: &Client,
    new: &Wanted<'_>,
    old: Option<&Existing>,
    dry_run: bool,
    tally: &mut Tally,
) -> Result<()> {
    let differences = old.map(|old| plan::differences(&old.body, &new.body));
    if differences.as_ref().is_some_and(Vec::is_empty) {
        tally.unchanged += 1;
        return Ok(());
    }
    let answer = match old {
        _ if dry_run => {
            let mut trial = new.body.clone();
            trial["max_records_analyzed_per_partition"] = json!(1);
            client.call(Method::POST, "/quality-checks/dry-run", &trial).await
        }
        Some(old) => client.call(Method::PUT, &format!("/quality-checks/{}", old.id), &new.body).await,
        None => client.call(Method::POST, "/quality-checks", &new.body).await,
    };
    match answer.map_err(anyhow::Error::downcast::<Refusal>) {
        Ok(_) => {}
        // The data could not be read, which would not keep the check from being saved.
        Err(Ok(refusal)) if dry_run && refusal.cause.key.is_empty() && refusal.status > 403 => {}
        Err(Ok(refusal)) if has_no_spelling(new.check, &refusal) => {
            warn(&format!("{}: the format is not applied, since the field is not stored as text", new.check.place()));
            return Ok(());
        }
        Err(Ok(refusal)) => {
            eprintln!("error: {}", new.check.blame(&refusal.cause));
            tally.refused += 1;
            return Ok(());
        }
        Err(Err(error)) => return Err(error),
    }
    let title = format!("{}: {}", new.container, new.check.title());
    let Some((old, differences)) = old.zip(differences) else {
        tally.created += 1;
        return Ok(print(&line(Colour::Green, "create", &title))?);
    };
    tally.updated += 1;
    let shown = |value: &Json| shortened(&printable(&value.to_string()), 200);
    let change = |Difference { key, old, new }: &Difference| {
        format!("           {}: {} -> {}\n", printable(key), shown(old), shown(new))
    };
    let heading =
        line(Colour::Yellow, if old.is_live() { "update" } else { "restore" }, &format!("{title} (id {})", old.id));
    Ok(print(&(heading + &differences.iter().map(change).collect::<String>()))?)
}

fn has_no_spelling(check: &Check, refusal: &Refusal) -> bool {
    check.origin == Origin::ContractSpelling && refusal.cause.message.contains("takes String")
}

fn line(colour: Colour, action: &str, title: &str) -> String {
    format!("{}  {}\n", colour.paint(&format!("{action:7}")), printable(title))
}

/// The admin's token is never sent to another server than the one that wrote it.
fn token(args: &Args) -> Result<String> {
    let folder = std::env::var_os("FIELDWARDEN_DATA_DIR").map_or(".fieldwarden".into(), PathBuf::from);
    let own = || std::fs::read_to_string(folder.join("admin.token")).ok().filter(|_| args.url == LOCAL_SERVER);
    args.token.clone().or_else(own).context("give an API token in FIELDWARDEN_TOKEN; `fieldwarden token` prints one")
}

/// The same in every clone of a repository, and from any working folder.
fn source_name(path: &Path) -> Result<String> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let repository = path.ancestors().skip(1).find(|folder| folder.join(".git").exists());
    Ok(repository.and_then(|root| path.strip_prefix(root).ok()).unwrap_or(&path).to_string_lossy().into_owned())
}
