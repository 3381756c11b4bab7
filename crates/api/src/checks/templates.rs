//! Templates. Checks start from one, and keep to it while it is locked.

use model::CheckSpec;
use store::Db;
use store::checks::{self, Check, CheckData, Definition, StoredCheck, tests_the_same};
use store::people::{Permission, Role};
use store::tags::{self, Tagged};

use super::body::CheckBody;
use super::save;
use crate::auth::{Caller, Need};
use crate::extract::{Json, Path};
use crate::{ApiError, ApiResult, App, valid};

fn is_locked(template: &StoredCheck) -> bool {
    template.data.template_locked == Some(true) && !template.data.status.is_archived()
}

/// The template's test, on these fields.
fn on_fields(template: &CheckData, fields: &[String]) -> CheckSpec {
    CheckSpec { fields: fields.to_vec(), ..template.definition.spec.clone() }
}

fn is_same(a: &CheckSpec, b: &CheckSpec) -> bool {
    tests_the_same(a, b) && a.anomaly_message_field == b.anomaly_message_field
}

fn locked_error(template: &StoredCheck) -> ApiError {
    ApiError::body(
        "template_id",
        format!(
            "Template id: {} is locked, and sets the properties, coverage, filter and anomaly_message_field of its \
             checks. Change or unlock the template",
            template.id
        ),
    )
}

async fn load(db: &mut Db, id: i64) -> ApiResult<StoredCheck> {
    let unknown = || store::Error::not_found("Quality check template", id);
    store::lock::<Check>(db, id)
        .await
        .map_err(|error| if let store::Error::NotFound(_) = error { unknown() } else { error })?;
    Ok(Some(checks::load(db, id).await?).filter(|found| found.data.container_id.is_none()).ok_or_else(unknown)?)
}

pub async fn for_new_check(db: &mut Db, id: Option<i64>) -> ApiResult<Option<StoredCheck>> {
    let Some(id) = id else { return Ok(None) };
    let template = load(db, id).await?;
    if template.data.status.is_archived() {
        return Err(ApiError::conflict(format!("Template id: {id} is archived")));
    }
    Ok(Some(template))
}

/// What a new check tests: the body's values over those of its template, if it has one.
pub fn first_spec(body: &CheckBody, template: Option<&StoredCheck>) -> ApiResult<CheckSpec> {
    let Some(template) = template else { return body.spec(body.blank_spec()?) };
    let mut spec = body.on_template(template.data.definition.spec.clone())?;
    if is_locked(template) {
        let locked = on_fields(&template.data, &spec.fields);
        // Validation adds properties, and a check that was read may be posted again.
        spec.properties.retain(|key, _| locked.properties.contains_key(key));
        if !is_same(&spec, &locked) {
            return Err(locked_error(template));
        }
    }
    Ok(spec)
}

/// What a stored check may test after an edit. Under a locked template, only its fields are its own.
pub async fn keep_to_lock(db: &mut Db, check: &StoredCheck, asked: CheckSpec) -> ApiResult<CheckSpec> {
    let Some(id) = check.data.template_id else { return Ok(asked) };
    let template = checks::load(db, id).await?;
    if !is_locked(&template) {
        return Ok(asked);
    }
    let locked = on_fields(&template.data, &asked.fields);
    let is_allowed = is_same(&asked, &locked) || is_same(&asked, &on_fields(&check.data, &asked.fields));
    if is_allowed { Ok(locked) } else { Err(locked_error(&template)) }
}

async fn define(db: &mut Db, caller: &Caller, spec: CheckSpec) -> ApiResult<Definition> {
    if !spec.fields.is_empty() {
        return Err(ApiError::body("fields", "A template has no fields. Each check made from it names its own"));
    }
    save::authorize_reference(db, caller, &spec, Permission::Reporter).await?;
    let spec = engine::validate_template(&spec)?;
    let (summary, rule_weight) =
        engine::rule_type(&spec.rule).map(|rule| (rule.summary.to_string(), rule.weight)).unwrap_or_default();
    let meaning = engine::template_meaning(&spec).unwrap_or(summary);
    let (warnings, reads_fields, reads_containers) = Default::default();
    Ok(Definition { spec, meaning, warnings, overlap_hash: None, reads_fields, reads_containers, rule_weight })
}

/// Create a check template
///
/// Templates share their ids, GET and DELETE with checks, and are listed with `template_only=true`.
#[utoipa::path(post, path = "/quality-check-templates", responses((status = 200, body = Check)))]
pub async fn create_template(app: App, caller: Caller, Json(body): Json<CheckBody>) -> ApiResult<Json<Check>> {
    caller.require(Need::Role(Role::Manager))?;
    let mut tx = app.begin().await?;
    let definition = define(&mut tx, &caller, body.spec(body.blank_spec()?)?).await?;
    let mut data = CheckData::new(None, definition, valid::required("description", body.description.clone())?);
    data.template_locked = Some(valid::required("template_locked", body.template_locked)?);
    body.describe(&mut data)?;
    (data.owner_id, data.default_anomaly_assignee_id) = (Some(caller.id()), None);
    let id = save::insert(&mut tx, &caller, &data, valid::tags(body.tags)?.unwrap_or_default()).await?;
    super::answer(tx, &caller, id).await
}

/// Change a check template
///
/// A locked template's properties, coverage, filter and message field reach its checks. Its tags always do.
#[utoipa::path(put, path = "/quality-check-templates/{id}", responses((status = 200, body = Check)))]
pub async fn update_template(
    app: App,
    caller: Caller,
    Path(id): Path<i64>,
    Json(body): Json<CheckBody>,
) -> ApiResult<Json<Check>> {
    let mut tx = app.begin().await?;
    let template = load(&mut tx, id).await?;
    edit(&mut tx, &caller, template, body).await?;
    super::answer(tx, &caller, id).await
}

pub async fn edit(db: &mut Db, caller: &Caller, template: StoredCheck, body: CheckBody) -> ApiResult<()> {
    caller.require(Need::Role(Role::Manager))?;
    let before = load(db, template.id).await?;
    let mut after = before.clone();
    after.data.definition = define(db, caller, body.spec(before.data.definition.spec.clone())?).await?;
    after.data.template_locked = body.template_locked.or(before.data.template_locked);
    body.describe(&mut after.data)?;
    (after.data.owner_id, after.data.default_anomaly_assignee_id) = (before.data.owner_id, None);
    save::store(db, caller, &before, &after.data).await?;

    let (old_tags, new_tags) = (tags::names(db, Tagged::Check, before.id).await?, valid::tags(body.tags)?);
    save::retag(db, caller, before.id, new_tags.clone()).await?;
    let container_ids: Vec<i64> =
        checks::load_instances(db, before.id).await?.iter().filter_map(|check| check.data.container_id).collect();
    store::containers::lock(db, &container_ids).await?;
    let has_changed = !is_locked(&before) || !is_same(&before.data.definition.spec, &after.data.definition.spec);
    for check in checks::load_instances(db, before.id).await? {
        if is_locked(&after) && has_changed && !check.data.status.is_archived() {
            follow(db, caller, &check, &after.data).await?;
        }
        if let Some(new_tags) = new_tags.as_ref().filter(|new_tags| **new_tags != old_tags) {
            let mut names = tags::names(db, Tagged::Check, check.id).await?;
            names.retain(|name| !old_tags.contains(name));
            names.extend_from_slice(new_tags);
            save::retag(db, caller, check.id, valid::tags(Some(names))?).await?;
        }
    }
    Ok(())
}

async fn follow(db: &mut Db, caller: &Caller, check: &StoredCheck, template: &CheckData) -> ApiResult<()> {
    let (Some(container_id), old) = (check.data.container_id, &check.data.definition.spec) else { return Ok(()) };
    let may_read = caller.require_on_container(db, container_id, Permission::Reporter).await.is_ok();
    match save::define(db, caller, container_id, on_fields(template, &old.fields), Some(old.clone())).await {
        Ok(definition) => save::store(db, caller, check, &CheckData { definition, ..check.data.clone() }).await,
        Err(ApiError::Invalid(mut problem)) => {
            let why = if may_read { format!(": {}", problem.msg) } else { String::new() };
            problem.msg = format!("The change does not suit quality check id: {}{why}", check.id);
            Err(ApiError::Invalid(problem))
        }
        Err(other) => Err(other),
    }
}
