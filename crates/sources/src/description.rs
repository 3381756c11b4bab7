//! Some of a table's files, described so that another process reads the same rows from them without listing anything.

use chrono::{DateTime, Utc};
use model::ComputedColumn;
use serde::{Deserialize, Serialize};

use crate::delta::DeltaDescription;
use crate::files::FilesDescription;

/// It names its datastore by id, and holds no secret. Only a self-describing format such as JSON can carry it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Description {
    pub datastore_id: i64,
    /// The columns that the engine adds, and the time that they take for now.
    pub computed: Option<(Vec<ComputedColumn>, DateTime<Utc>)>,
    pub(crate) files: FilesDescription,
    pub(crate) delta: Option<DeltaDescription>,
}

/// What reading a file gave cause to say.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileWarning {
    pub path: String,
    pub text: String,
}
