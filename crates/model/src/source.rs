use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};

use crate::JsonObject;

/// How to reach a source, without its secrets. Only `sources` interprets it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ConnectionSpec {
    /// `file`, `s3`, `gcs`, `abfs`, `postgresql`, `mysql` and so on.
    pub kind: String,
    pub uri: Option<String>,
    pub access_key: Option<String>,
    pub host: Option<String>,
    pub port: Option<u16>,
    pub username: Option<String>,
    pub jdbc_fetch_size: Option<u32>,
    pub max_parallelization: Option<u32>,
    pub parameters: JsonObject,
}

/// A connection's secrets by request key: `secret_key`, `password`, `passphrase`, `credentials_payload`.
pub type Secrets = BTreeMap<String, SecretString>;

/// Where a datastore's data is.
#[derive(Clone, Debug, Default)]
pub struct DatastoreLocation {
    pub connection: ConnectionSpec,
    pub secrets: Secrets,
    /// The folder below the connection's `uri`.
    pub root_path: Option<String>,
    pub database: Option<String>,
    pub schema: Option<String>,
}

impl PartialEq for DatastoreLocation {
    fn eq(&self, other: &Self) -> bool {
        let Self { connection, secrets, root_path, database, schema } = self;
        let [own, others] =
            [secrets, &other.secrets].map(|all| all.iter().map(|(name, text)| (name, text.expose_secret())));
        (connection, root_path, database, schema)
            == (&other.connection, &other.root_path, &other.database, &other.schema)
            && own.eq(others)
    }
}

/// Which data a container is, and how to read it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ContainerDef {
    pub name: String,
    pub selector: Selector,
    /// None for a database table.
    pub format: Option<FileFormat>,
    /// Settings that the reader worked out from the data, under the API's keys (`has_header`, `delimiter`).
    pub detected: JsonObject,
    /// Settings that the user chose, which win over `detected`.
    pub overrides: JsonObject,
}

/// Paths are relative to the datastore's root, and are never patterns unless they say so.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Selector {
    File {
        path: String,
    },
    /// Part files or Hive partitions.
    Folder {
        path: String,
    },
    /// Files of one folder whose names differ only in numbers or dates.
    Pattern {
        folder: String,
        pattern: String,
        /// Paths that fit the pattern but hold other columns.
        #[serde(default)]
        except: Vec<String>,
    },
    /// A user's own glob.
    Glob {
        glob: String,
    },
    Sheet {
        path: String,
        sheet: String,
    },
    Delta {
        path: String,
    },
    Table {
        name: String,
        is_view: bool,
    },
    /// Made from other containers. The worker, not a reader, opens it.
    Computed {
        computation: crate::Computation,
    },
}

impl Selector {
    pub fn relative_path(&self) -> String {
        match self {
            Self::File { path } | Self::Folder { path } | Self::Sheet { path, .. } | Self::Delta { path } => {
                path.clone()
            }
            Self::Pattern { folder, pattern, .. } if folder.is_empty() => pattern.clone(),
            Self::Pattern { folder, pattern, .. } => format!("{folder}/{pattern}"),
            Self::Glob { glob } => glob.clone(),
            Self::Table { name, .. } => name.clone(),
            Self::Computed { .. } => String::new(),
        }
    }

    pub fn container_type(&self) -> &'static str {
        match self {
            Self::Table { .. } => "table",
            Self::Computed { computation } => computation.container_type(),
            _ => "file",
        }
    }

    pub fn computation(&self) -> Option<&crate::Computation> {
        if let Self::Computed { computation } = self { Some(computation) } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum FileFormat {
    Parquet,
    Json,
    Avro,
    Csv,
    Excel,
    Orc,
    Delta,
}

/// One file of a container at one version, or a database table.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Partition {
    /// Relative to the datastore's root.
    pub path: String,
    /// Changes whenever the content may have.
    pub version: String,
    pub size: u64,
    pub modified: Option<DateTime<Utc>>,
    /// The Hive keys in the path, decoded, in order. None is NULL.
    pub values: Vec<(String, Option<String>)>,
}
