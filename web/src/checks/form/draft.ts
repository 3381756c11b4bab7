/** A check as the form holds it, and the body that it becomes. */

import type { Schemas } from "../../api/client";
import { exactNumber, inputText, isNumeric, isObject, jsonText, scaled, type JsonObject } from "../exact";
import type { Check } from "../queries";
import { ELEMENT_CONTEXT, schemaOf, sentence, type PropertySchema, type Rule } from "../rules";

export type Field = Schemas["Field"];
export type ListKind = "text" | "number" | "boolean";

export interface Draft {
  containerId?: number;
  rule: string;
  /** For a rule that derives its fields, an empty list leaves that to the server. */
  fields: string[];
  /** A number is held as the text that was typed. What nobody touched stays as it was read. */
  properties: JsonObject;
  /** How the entries of a list compare. Unset, it follows the field. */
  listKind?: ListKind;
  filter: string;
  /** In percent. */
  coverage: string;
  /** Null while there is no custom anomaly description. */
  messageField: string | null;
  /** Empty, it follows what the check tests. */
  description: string;
  tags: string[];
  metadata: [key: string, value: unknown][];
  ownerId: number | null;
  assigneeId: number | null;
  locked: boolean;
}

export const BLANK: Draft = {
  rule: "",
  fields: [],
  properties: {},
  filter: "",
  coverage: "100",
  messageField: null,
  description: "",
  tags: [],
  metadata: [],
  ownerId: null,
  assigneeId: null,
  locked: false,
};

export function draftOf(check: Check): Draft {
  const properties: JsonObject = check.properties;
  const describesItself = !check.is_template && sentence(check.description) === sentence(check.meaning);
  return {
    containerId: check.container?.id,
    rule: check.rule_type,
    fields: check.fields.map((field) => field.name),
    properties,
    listKind: kindOfEntries(properties.list),
    filter: check.filter ?? "",
    coverage: String(scaled(check.coverage, 100)),
    messageField: check.anomaly_message_field ?? null,
    description: describesItself ? "" : check.description,
    tags: check.global_tags.map((tag) => tag.name),
    metadata: Object.entries(check.additional_metadata ?? {}),
    ownerId: check.owner?.id ?? null,
    assigneeId: check.default_anomaly_assignee?.id ?? null,
    locked: check.template_locked ?? false,
  };
}

function kindOfEntries(list: unknown): ListKind | undefined {
  if (!Array.isArray(list) || list.length === 0) return undefined;
  return list.every(isNumeric) ? "number" : list.every((entry) => typeof entry === "boolean") ? "boolean" : "text";
}

/** What a draft is read against. */
export interface Setting {
  rule: Rule;
  /** The container's fields. There are none for a template, or before a profile. */
  known: Field[];
  isTemplate: boolean;
}

function chosenFields(draft: Draft, { known }: Setting): Field[] {
  return known.filter((field) => draft.fields.includes(field.source_name));
}

export function valueType(field: Field): Schemas["FieldType"] {
  return field.element_data_type ?? field.type;
}

export function listKindOf(draft: Draft, setting: Setting): ListKind {
  const [type] = chosenFields(draft, setting).map(valueType);
  return draft.listKind ?? listKindFor(type);
}

export function listKindFor(type: string | undefined): ListKind {
  return type === "Integral" || type === "Fractional" ? "number" : type === "Boolean" ? "boolean" : "text";
}

/** Whether the user chooses between the array and its elements. A field that is not known may be an array. */
export function choosesContext(draft: Draft, setting: Setting): boolean {
  if (setting.rule.arrays !== "dual_mode") return false;
  const chosen = chosenFields(draft, setting);
  return setting.isTemplate || chosen.length < draft.fields.length || chosen.some((field) => field.type === "Array");
}

export function isElementWise(draft: Draft, setting: Setting): boolean {
  return setting.rule.arrays === "automatic"
    ? chosenFields(draft, setting).some((field) => field.type === "Array")
    : choosesContext(draft, setting) && draft.properties[ELEMENT_CONTEXT] === true;
}

export function listEntry(entry: unknown, kind: ListKind): unknown {
  if (entry === null) return null;
  const text = inputText(entry);
  if (kind === "number") return exactNumber(text);
  return kind === "text" ? text : /^(true|false)$/i.test(text) ? text.toLowerCase() === "true" : undefined;
}

export function isScalarList(schema: PropertySchema): boolean {
  return Array.isArray(schema.items?.type);
}

export function isBlank(value: unknown): boolean {
  return value == null || value === "" || (Array.isArray(value) && value.length === 0);
}

function typed(value: unknown, schema: PropertySchema | undefined, kind: ListKind): unknown {
  if (!schema) return value;
  if (Array.isArray(value)) {
    return value.map((item: unknown) =>
      isScalarList(schema) ? (listEntry(item, kind) ?? item) : typed(item, schema.items, kind),
    );
  }
  if (isObject(value) && schema.properties) {
    const members = Object.entries(value).filter(([, member]) => !isBlank(member));
    return Object.fromEntries(members.map(([key, member]) => [key, typed(member, schema.properties?.[key], kind)]));
  }
  // The server reads a number from text too, with all its digits, and says so if it is none.
  const isNumber = schema.type === "number" || schema.type === "integer";
  return isNumber && typeof value === "string" ? (exactNumber(value) ?? value) : value;
}

export function coverageOf(draft: Draft): number | undefined {
  const percent = exactNumber(draft.coverage);
  return typeof percent === "number" && percent >= 0 && percent <= 100 ? scaled(percent, 0.01) : undefined;
}

/** The keys that say what the check tests. */
export function testOf(draft: Draft, setting: Setting): JsonObject {
  const { rule, isTemplate } = setting;
  const properties = typed(draft.properties, schemaOf(rule), listKindOf(draft, setting)) as JsonObject;
  if (rule.arrays !== "refused" && !isElementWise(draft, setting)) delete properties[ELEMENT_CONTEXT];
  return {
    fields: isTemplate || rule.fields === "none" ? [] : draft.fields,
    properties,
    filter: (rule.supports_filter && draft.filter.trim() && draft.filter) || null,
    coverage: rule.coverage === "used" ? coverageOf(draft) : 1,
    anomaly_message_field: (rule.by_row && draft.messageField) || null,
  };
}

export function bodyOf(draft: Draft, setting: Setting): JsonObject {
  const metadata = draft.metadata.filter(([key, value]) => key !== "" || value !== "");
  return {
    ...testOf(draft, setting),
    description: draft.description,
    tags: draft.tags,
    additional_metadata: metadata.length > 0 ? Object.fromEntries(metadata) : null,
    ...(setting.isTemplate
      ? { template_locked: draft.locked }
      : { owner_id: draft.ownerId, default_anomaly_assignee_id: draft.assigneeId }),
  };
}

/** Sending only what changed keeps an inferred check inferred, and keeps what others changed meanwhile. */
export function changes(before: JsonObject, after: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(after).filter(([key, value]) => jsonText(value) !== jsonText(before[key])));
}
