//! Which container each check is about, and which others it reads.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use checks_file::{Check, Mistake, Omission, Reference, Suite, find_name, stem};
use model::shortened;

use super::Args;
use crate::offline::data::{Data, stated_by};

/// The checks of one container.
pub struct Group {
    pub name: String,
    /// Its id, or why there is none.
    pub container: Result<usize, String>,
    /// Each with its number in the whole run, from 1.
    pub checks: Vec<(i64, Check)>,
    pub omissions: Vec<Omission>,
}

/// `missing` is why the path could not be read, if it could not.
pub fn pair(suite: Suite, data: &mut Data, missing: Option<String>, args: &Args) -> Result<Vec<Group>> {
    let chosen = &args.data.container;
    let is_like = |names: &[String], wanted: &String| {
        find_name(std::slice::from_ref(wanted), names.iter().map(String::as_str)).is_some()
            || find_name(names, [wanted.as_str()].into_iter()).is_some()
    };
    let is_chosen =
        |names: &[String]| chosen.is_empty() || names.is_empty() || chosen.iter().any(|name| is_like(names, name));
    let Suite { mut checks, mut omissions, .. } = suite;
    checks.retain(|check| is_chosen(&check.container));
    omissions.retain(|omission| is_chosen(&omission.container));
    for name in chosen {
        let has_checks = checks.iter().any(|check| check.container.is_empty() || is_like(&check.container, name));
        ensure!(has_checks, "no check is about the container '{name}'");
    }

    // Checks that were written for `orders.csv` are meant for `new_orders.csv` too, when that is the path.
    let named: BTreeSet<_> = checks.iter().filter_map(|check| check.container.first().cloned()).collect();
    let is_for_any = data.is_container && named.len() <= 1;
    let locate = |names: &[String]| match (&missing, names.first()) {
        (Some(cause), _) => Err(cause.clone()),
        _ if is_for_any || (names.is_empty() && data.own_count() == 1) => Ok(0),
        (_, name) => data.find_own(if names.is_empty() { chosen } else { names }).ok_or_else(|| {
            let fix = if named.len() > 1 { ". To check only some containers, name them with --container" } else { "" };
            let name = name.or(chosen.first()).map_or("", String::as_str);
            format!("There is no container '{name}' in {}, which has {}{fix}", args.data.path, data.own_names())
        }),
    };
    if let Some(check) =
        checks.iter().find(|check| check.container.is_empty() && data.own_count() > 1 && chosen.len() != 1)
    {
        let message = format!("The check must name its container, since there are several: {}", data.own_names());
        return Err(checks_file::Mistakes(vec![Mistake { place: check.place().clone(), message }]).into());
    }

    let mut groups: Vec<Group> = Vec::new();
    let group_of = |groups: &mut Vec<Group>, names: &[String]| {
        let container = locate(names);
        let name = match &container {
            Ok(id) => data.containers[*id].name.clone(),
            Err(_) => names.first().unwrap_or(&args.data.path).clone(),
        };
        groups.iter().position(|group| group.name == name).unwrap_or_else(|| {
            groups.push(Group { name, container, checks: Vec::new(), omissions: Vec::new() });
            groups.len() - 1
        })
    };
    for (number, check) in (1..).zip(checks) {
        let index = group_of(&mut groups, &check.container);
        groups[index].checks.push((number, check));
    }
    for omission in omissions {
        let of_whole_contract = omission.container.is_empty() && !groups.is_empty();
        let index = if of_whole_contract { 0 } else { group_of(&mut groups, &omission.container) };
        groups[index].omissions.push(omission);
    }
    for group in &groups {
        let Ok(id) = group.container else { continue };
        let active = group.checks.iter().filter(|(_, check)| check.is_active());
        data.containers[id].stated_types = active.flat_map(|(_, check)| stated_by(&check.spec)).collect();
    }
    Ok(groups)
}

/// A warning that names the containers which have no check, if there are any.
pub fn unchecked(groups: &[Group], data: &Data) -> Option<String> {
    let left = (0..data.own_count()).filter(|&id| groups.iter().all(|group| group.container != Ok(id)));
    let names: Vec<_> = left.map(|id| data.containers[id].name.as_str()).collect();
    (!names.is_empty()).then(|| format!("No check is about {}", shortened(&names.join(", "), 300)))
}

/// The container that a check of the container `own` compares with. `--ref` wins over the command's path.
pub fn reference(check: &Check, own: usize, data: &Data) -> Result<Option<usize>, String> {
    let (names, datastore) = match &check.reference {
        None => return Ok(None),
        Some(Reference::Own) => return Ok(Some(own)),
        Some(Reference::Named { container, datastore }) => (container, datastore.as_ref()),
    };
    let in_datastore = datastore.and_then(|datastore| {
        let is_named =
            |given: &str| given == datastore || given.rsplit_once('/').is_some_and(|(first, _)| first == datastore);
        let found = data.find_named(names, |other| other.reference.as_deref().is_some_and(is_named));
        // A datastore that was given as one file has that file's data.
        found.or_else(|| {
            data.containers
                .iter()
                .position(|other| other.reference.as_ref() == Some(datastore) && other.name == *datastore)
        })
    });
    let is_given_alone = |given: &str| !given.contains('/');
    if let Some(id) =
        in_datastore.or_else(|| data.find_named(names, |other| other.reference.as_deref().is_some_and(is_given_alone)))
    {
        return Ok(Some(id));
    }
    let name = names.first().map_or("", String::as_str);
    match (data.find_own(names).or((*names == check.container).then_some(own)), datastore) {
        // Compared with itself in place of its copy elsewhere, any container would pass.
        (Some(id), Some(datastore)) if id == own && *datastore != data.folder_name => Err(format!(
            "The check compares with '{name}' of the datastore '{datastore}'. Give it with --ref {datastore}=PATH"
        )),
        (Some(id), _) => Ok(Some(id)),
        (None, _) => {
            Err(format!("The check refers to '{name}', which is not under the path. Give it with --ref {name}=PATH"))
        }
    }
}

/// The containers that a check's SQL may name. Only those are opened.
pub fn named_in_sql(check: &Check, data: &Data, args: &Args) -> Vec<usize> {
    if !engine::references(&check.spec).siblings {
        return Vec::new();
    }
    let values = args.variables.iter().map(|(_, sql)| sql.as_str());
    let sql = sql_of(check).chain(values).collect::<Vec<_>>().join(" ").to_lowercase();
    let is_named = |id: &usize| sql.contains(&stem(&data.containers[*id].name).to_lowercase());
    (0..data.containers.len()).filter(is_named).collect()
}

pub fn sql_of(check: &Check) -> impl Iterator<Item = &str> {
    let in_properties =
        ["expression", "ref_expression", "ref_filter"].map(|key| check.spec.properties.get(key)?.as_str());
    in_properties.into_iter().chain([check.spec.filter.as_deref()]).flatten()
}
