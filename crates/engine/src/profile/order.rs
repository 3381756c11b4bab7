//! A profile's pass, as an order to executors.

use std::sync::Arc;

use model::{ProfileSettings, Schema};
use serde::{Deserialize, Serialize};

use super::state::Gather;
use crate::Result;
use crate::cluster::Errand;
use crate::cluster::order::Order;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ProfileOrder {
    schema: Schema,
    settings: ProfileSettings,
    /// The state that each unit starts from, which says what the merge would throw away.
    blank: Vec<u8>,
}

impl ProfileOrder {
    pub fn gather(&self) -> Result<Gather> {
        let gather = Gather::new(&self.schema, &self.settings);
        gather.anticipate(&mut postcard::from_bytes(&self.blank)?);
        Ok(gather)
    }
}

pub(super) struct Profiling {
    pub schema: Schema,
    pub settings: ProfileSettings,
    pub gather: Arc<Gather>,
}

impl Errand for Profiling {
    fn order(&self) -> Result<Order> {
        let blank = postcard::to_stdvec(&self.gather.blank())?;
        Ok(Order::Profile(ProfileOrder { schema: self.schema.clone(), settings: self.settings.clone(), blank }))
    }
}
