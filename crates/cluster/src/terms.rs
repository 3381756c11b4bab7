//! A job's terms, as one of the settings that the scheduler hands on to each task.

use std::any::Any;

use datafusion::common::exec_datafusion_err;
use datafusion::config::{ConfigEntry, ConfigExtension, ExtensionOptions};
use datafusion::error::Result;
use datafusion::prelude::SessionConfig;
use engine::Terms;

pub(crate) const KEY: &str = "fieldwarden.terms";

/// The terms as JSON. DataFusion's macro for settings leaves out their prefix, without which Ballista drops them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Setting(Option<String>);

pub(crate) fn terms_in(config: &SessionConfig) -> Result<Terms> {
    let json = config.options().extensions.get::<Setting>().and_then(|setting| setting.0.as_deref());
    json.and_then(|json| serde_json::from_str(json).ok()).ok_or_else(|| exec_datafusion_err!("the job has no terms"))
}

impl ConfigExtension for Setting {
    const PREFIX: &'static str = "fieldwarden";
}

impl ExtensionOptions for Setting {
    fn as_any(&self) -> &dyn Any {
        self
    }

    fn as_any_mut(&mut self) -> &mut dyn Any {
        self
    }

    fn cloned(&self) -> Box<dyn ExtensionOptions> {
        Box::new(self.clone())
    }

    fn set(&mut self, _key: &str, value: &str) -> Result<()> {
        self.0 = Some(value.to_owned());
        Ok(())
    }

    fn entries(&self) -> Vec<ConfigEntry> {
        vec![ConfigEntry { key: KEY.into(), value: self.0.clone(), description: "What the job's tasks are allowed" }]
    }
}
