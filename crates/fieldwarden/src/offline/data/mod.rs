//! The containers that a command may read: what a datastore is to the server.

mod location;
mod types;

use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use async_trait::async_trait;
use clap::builder::BoolishValueParser;
use engine::{Catalog, CheckContext, Engine, EngineSettings};
use model::{ContainerDef, ContainerInfo, JsonObject, Schema, Selector};
use sources::{SETTING_KEYS, Source, Table, TableOptions};
use tokio::sync::OnceCell;

pub use self::types::{StatedTypes, stated_by};
use super::assignment;

#[derive(clap::Args)]
pub struct DataArgs {
    /// A file, a folder, a glob in quotes, or a URL such as s3://bucket/folder
    pub path: String,
    /// Take only this container of the folder. Repeat it for more
    #[arg(long, value_name = "NAME", env = "FIELDWARDEN_CONTAINER")]
    pub container: Vec<String>,
    /// How to read the files where detection errs, such as delimiter=';' or null_values='["NA"]'. Repeat it for more
    #[arg(long = "set", value_name = "KEY=VALUE", env = "FIELDWARDEN_SET", value_parser = assignment, help_heading = "Reading")]
    settings: Vec<(String, String)>,
    /// The address of an object store other than the cloud's own
    #[arg(long, value_name = "URL", env = "FIELDWARDEN_ENDPOINT", help_heading = "Reading")]
    endpoint: Option<String>,
    /// Read a store with this machine's own cloud identity
    #[arg(long, env = "FIELDWARDEN_AMBIENT_CREDENTIALS", value_parser = BoolishValueParser::new(), help_heading = "Reading")]
    ambient_credentials: bool,
    /// The memory to work in, such as `4GiB`. Joins and sorts spill to disk beyond it
    #[arg(long, value_name = "SIZE", env = "FIELDWARDEN_MEMORY_LIMIT", value_parser = crate::settings::size, help_heading = "Reading")]
    memory_limit: Option<usize>,
    /// The processor time that one check may take, beyond what the size of its data allows [default: 30]
    #[arg(long, value_name = "SECONDS", env = "FIELDWARDEN_CHECK_TIME_LIMIT", value_parser = crate::settings::seconds, help_heading = "Reading")]
    check_time_limit: Option<std::time::Duration>,
}

impl DataArgs {
    pub fn engine(&self) -> Result<Engine> {
        Ok(Engine::new(EngineSettings {
            memory_limit: self.memory_limit,
            check_time_limit: self.check_time_limit,
            spill_dir: None,
        })?)
    }

    /// The settings of `--set`. A value is JSON where it can be, and else text.
    pub fn overrides(&self) -> Result<JsonObject> {
        let mut overrides = JsonObject::new();
        for (key, value) in &self.settings {
            ensure!(
                SETTING_KEYS.contains(&key.as_str()),
                "--set has no key '{key}'; its keys are {}",
                SETTING_KEYS.join(", ")
            );
            overrides.insert(key.clone(), serde_json::from_str(value).unwrap_or_else(|_| value.as_str().into()));
        }
        let (name, selector) = (String::new(), Selector::File { path: String::new() });
        let def = ContainerDef { name, selector, format: None, detected: JsonObject::new(), overrides };
        sources::validate_overrides(&def).map_err(|invalid| anyhow!("--set: {}", invalid.message))?;
        Ok(def.overrides)
    }
}

pub struct Container {
    pub name: String,
    /// The name that `--ref` gave to the path that holds it. None under the command's own path.
    pub reference: Option<String>,
    pub stated_types: StatedTypes,
    def: ContainerDef,
    source: Source,
    table: OnceCell<Result<Arc<dyn Table>, String>>,
}

/// A container's id is its index.
#[derive(Default)]
pub struct Data {
    pub containers: Vec<Container>,
    pub warnings: Vec<String>,
    /// Stands for the datastore's name.
    pub folder_name: String,
    /// The command's path is itself one container, rather than a folder of them.
    pub is_container: bool,
}

impl Data {
    pub async fn find(args: &DataArgs, overrides: &JsonObject) -> Result<Self> {
        let found = location::find(&args.path, args).await?;
        let mut data = Self {
            warnings: found.warnings,
            folder_name: found.folder_name,
            is_container: found.is_container,
            containers: Vec::new(),
        };
        for def in found.containers {
            data.push(def.name.clone(), None, ContainerDef { overrides: overrides.clone(), ..def }, &found.source);
        }
        Ok(data)
    }

    /// A path that is one container takes the name. The containers of a folder keep their own.
    pub async fn add_reference(&mut self, name: &str, path: &str, args: &DataArgs) -> Result<()> {
        let found = location::find(path, args).await?;
        let is_alone = found.containers.len() == 1;
        for def in found.containers {
            let own_name = if is_alone { name.rsplit('/').next().unwrap_or(name) } else { &def.name };
            self.push(own_name.to_owned(), Some(name.to_owned()), def, &found.source);
        }
        self.warnings.extend(found.warnings);
        Ok(())
    }

    fn push(&mut self, name: String, reference: Option<String>, def: ContainerDef, source: &Source) {
        let (source, stated_types, table) = (source.clone(), StatedTypes::new(), OnceCell::new());
        self.containers.push(Container { name, reference, stated_types, def, source, table });
    }

    /// How many containers lie under the command's own path. They come first.
    pub fn own_count(&self) -> usize {
        self.containers.iter().filter(|container| container.reference.is_none()).count()
    }

    /// The container that has one of these names, among those that `among` picks.
    pub fn find_named(&self, names: &[String], among: impl Fn(&Container) -> bool) -> Option<usize> {
        let ids: Vec<_> = (0..self.containers.len()).filter(|&id| among(&self.containers[id])).collect();
        checks_file::find_name(names, ids.iter().map(|&id| self.containers[id].name.as_str())).map(|index| ids[index])
    }

    pub fn find_own(&self, names: &[String]) -> Option<usize> {
        self.find_named(names, |container| container.reference.is_none())
    }

    pub fn own_names(&self) -> String {
        let names: Vec<_> =
            self.containers[..self.own_count()].iter().map(|container| container.name.as_str()).collect();
        model::shortened(&names.join(", "), 300)
    }

    /// The file that is the whole container, if one is.
    pub fn only_file(&self, id: usize) -> Option<String> {
        let selector = &self.containers[id].def.selector;
        matches!(selector, Selector::File { .. }).then(|| selector.relative_path())
    }

    /// Opened once, so that all checks judge the same versions of its files.
    pub async fn table(&self, id: usize) -> Result<Arc<dyn Table>, String> {
        let container = self.containers.get(id).ok_or("There is no such container")?;
        let open = async {
            let table = self.read_with(id, None).await?;
            match types::restated(table.schema(), &container.stated_types) {
                Some(schema) => self.read_with(id, Some(schema)).await,
                None => Ok(table),
            }
        };
        container.table.get_or_init(|| open).await.clone()
    }

    pub async fn read_with(&self, id: usize, profiled: Option<Schema>) -> Result<Arc<dyn Table>, String> {
        let Container { source, def, .. } = &self.containers[id];
        source
            .table(def, &TableOptions { profiled, ..TableOptions::default() })
            .await
            .map_err(|error| error.to_string())
    }

    /// Those of `others` that cannot be opened are left out, and so fail only the checks that read them.
    pub async fn context(&self, id: usize, others: impl IntoIterator<Item = usize>) -> Result<CheckContext, String> {
        let mut context = CheckContext { container: self.info(id).await?, others: Vec::new() };
        for other in others.into_iter().filter(|&other| other != id) {
            context.others.extend(self.info(other).await);
        }
        Ok(context)
    }

    async fn info(&self, id: usize) -> Result<ContainerInfo, String> {
        let (schema, name) = (self.table(id).await?.schema().clone(), self.containers[id].name.clone());
        // SQL can name the containers of one datastore, in which no two have one name.
        let datastore_id = self.containers[..id].iter().filter(|earlier| earlier.name == name).count() as i64;
        Ok(ContainerInfo { id: id as i64, name, datastore_id, datastore_name: self.folder_name.clone(), schema })
    }
}

#[async_trait]
impl Catalog for Data {
    async fn open(&self, container_id: i64) -> Result<Arc<dyn Table>, String> {
        self.table(container_id as usize).await
    }
}
