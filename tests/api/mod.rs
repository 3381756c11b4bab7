//! The REST API's own behaviour: conventions, resources, permissions and masking.

mod anomalies;
mod awkward_data;
mod catalogue;
mod checks;
mod connections;
mod conventions;
mod crowd;
mod limits;
mod lists;
mod masking;
mod operations;
mod people;
mod permissions;
mod references;
pub mod support;
mod templates;
mod trials;
