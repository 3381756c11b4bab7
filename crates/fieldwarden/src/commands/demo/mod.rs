//! A server with a sample shop, taken through the same API calls that a user would make.

mod client;
mod shop;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::builder::BoolishValueParser;
use serde_json::{Value, json};

use self::client::Client;
use super::print;
use super::serve::{self, Server};
use crate::state::cannot;

const NAME: &str = "demo-shop";

#[derive(clap::Args)]
pub struct Args {
    /// Stop once the anomalies are printed
    #[arg(long, env = "FIELDWARDEN_EXIT", value_parser = BoolishValueParser::new())]
    exit: bool,
    /// The folder to write the shop in, which connections may then read [default: the data folder's name + `-lake`]
    #[arg(long, env = "FIELDWARDEN_LAKE", value_name = "DIR")]
    lake: Option<PathBuf>,
    #[command(flatten)]
    serve: serve::Args,
}

pub async fn run(Args { exit, lake, mut serve }: Args) -> Result<()> {
    ensure!(!serve.no_worker, "the demo needs its worker; leave out --no-worker");
    let lake = lake.map_or_else(|| beside(&serve.state.data_dir), Ok)?;
    let file = lake.join("shop").join(shop::FILE);
    shop::write(&file).with_context(|| cannot("write", &file))?;
    let lake = lake.canonicalize()?;
    serve.read.engine.allow_dir.push(lake.clone());

    let server = Server::start(serve).await?;
    let shown = server.shutdown.run_until_cancelled(show(&server, &lake, exit)).await.unwrap_or(Ok(()));
    if exit || shown.is_err() {
        server.shutdown.cancel();
    }
    server.wait().await.and(shown)
}

/// Nothing in the data folder can be a datastore, so the lake is its neighbour.
fn beside(data_dir: &Path) -> Result<PathBuf> {
    let data_dir = data_dir.canonicalize().or_else(|_| std::path::absolute(data_dir))?;
    let mut name = data_dir.file_name().context("pass --lake")?.to_owned();
    name.push("-lake");
    Ok(data_dir.with_file_name(name))
}

async fn show(server: &Server, lake: &Path, exit: bool) -> Result<()> {
    let client = Client::new(server.address, &std::fs::read_to_string(&server.token_file)?)?;
    let datastore = connect(&client, lake).await?;
    client.run(json!({"type": "sync", "datastore_id": datastore, "recreate": true})).await?;
    let profile = client.run(json!({"type": "profile", "datastore_id": datastore, "ai_effort": "off"})).await?;
    let (records, fields) = (&profile["status"]["records_processed"], &profile["status"]["fields_profiled"]);
    print(&format!("Profiled {records} orders with {fields} fields in {}", lake.join("shop").display()))?;

    let container = client.find(&format!("/containers?datastore={datastore}"), shop::FILE).await?;
    let container = container.context("the sync did not find the orders")?["id"].clone();
    let mut checks = Vec::new();
    for mut check in shop::checks() {
        check["container_id"] = container.clone();
        let rule = check["rule"].as_str().unwrap_or_default();
        let list = format!("/quality-checks?container={container}&inferred=false&rule_type={rule}");
        checks.push(match client.every(&list).await?.into_iter().next() {
            Some(existing) => existing,
            None => client.post("/quality-checks", &check).await?,
        });
    }
    let scan = client.run(json!({"type": "scan", "datastore_id": datastore})).await?;
    ensure!(scan["verdict"] != "incomplete", "the scan was incomplete: {}", text(&scan["message"]));
    for check in &checks {
        report(&client, check).await?;
    }
    if !exit {
        print(&format!("\nServing at {0}/api. Its reference is at {0}/api/docs", client.origin))?;
        let link = client.post("/user-tokens/link", &json!({})).await?;
        print(&format!(
            "Open the web UI with this link, which signs you in once:\n\n  {}{}\n",
            client.origin,
            text(&link["path"])
        ))?;
        print(&format!("The admin token is in {}. Stop with Ctrl-C.", server.token_file.display()))?;
    }
    Ok(())
}

/// The id of the shop's datastore, which an earlier run may have made.
async fn connect(client: &Client, lake: &Path) -> Result<Value> {
    let uri = url::Url::from_file_path(lake).map_err(|()| anyhow!("{} has no URL", lake.display()))?;
    let body = json!({"type": "file", "name": NAME, "uri": uri.as_str()});
    let connection = match client.find(&format!("/connections?name={NAME}"), NAME).await? {
        Some(existing) => client.put(&format!("/connections/{}", existing["id"]), &body).await?,
        None => client.post("/connections", &body).await?,
    };
    let body = json!({"name": NAME, "connection_id": connection["id"], "root_path": "/shop"});
    let datastore = match client.find(&format!("/datastores?name={NAME}"), NAME).await? {
        Some(existing) => existing,
        None => client.post("/datastores", &body).await?,
    };
    Ok(datastore["id"].clone())
}

async fn report(client: &Client, check: &Value) -> Result<()> {
    let anomalies = client.every(&format!("/anomalies?quality_check={}", check["id"])).await?;
    let description = text(&check["description"]);
    if anomalies.is_empty() {
        return Ok(print(&format!("\n{description}: no anomalies"))?);
    }
    print(&format!("\n{description}: {} orders fail", anomalies.len()))?;
    for anomaly in &anomalies {
        let record = client.get(&format!("/anomalies/{}/source-record", anomaly["id"])).await?;
        let rows: Value = serde_json::from_str(text(&record["source_record"]))?;
        let failed =
            list(&anomaly["failed_checks"]).iter().filter(|failed| failed["quality_check"]["id"] == check["id"]);
        let cells = failed.flat_map(|failed| list(&failed["locations"]));
        let cells: Vec<_> = cells.map(|cell| format!("{} = {}", text(&cell["path"]), cell["value"])).collect();
        print(&format!("  {}  {}", text(&rows[0]["order_id"]), cells.join(", ")))?;
    }
    Ok(())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
