import { Autocomplete, NumberInput, Select, TagsInput, Text, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import type { Schemas } from "../api/client";
import { useFields } from "../api/lookups";
import { byLabel, Columns, Form, useRefusal } from "../shared/form";
import { Panel } from "../shared/layout";
import { fromPairs, PairsInput, type Pair } from "../shared/PairsInput";
import { useReadingChange } from "./change";
import { formatOf } from "./kind";

interface Setting {
  key: keyof Schemas["ReadSettings"];
  label: string;
  formats: string[];
  kind?: "flag" | "number" | "list" | "pairs" | "field";
  choices?: Record<string, string>;
  description?: string;
}

const YES_NO = { true: "Yes", false: "No" };
const SHEETS = ["csv", "excel"];
const TABLES = ["table", "view"];

const SETTINGS: Setting[] = [
  { key: "has_header", label: "Has a header row", formats: SHEETS, kind: "flag" },
  { key: "skip_rows", label: "Rows above the table", formats: SHEETS, kind: "number" },
  { key: "delimiter", label: "Delimiter", formats: ["csv"], description: "One character, or \\t for a tab." },
  { key: "quote_character", label: "Quote", formats: ["csv"], choices: { '"': '"', "'": "'", none: "None" } },
  { key: "escape_character", label: "What escapes a quote", formats: ["csv"] },
  { key: "skip_initial_space", label: "Drop spaces after a delimiter", formats: ["csv"], kind: "flag" },
  { key: "encoding", label: "Encoding", formats: ["csv", "json"] },
  {
    key: "json_format",
    label: "Records are",
    formats: ["json"],
    choices: { lines: "The top-level values", array: "The elements of an array" },
  },
  { key: "infer_datatypes", label: "Infer the types of text", formats: [...SHEETS, "json", ...TABLES], kind: "flag" },
  { key: "treat_empty_as_null", label: "Empty text is NULL", formats: SHEETS, kind: "flag" },
  { key: "null_values", label: "Texts that mean NULL", formats: SHEETS, kind: "list" },
  { key: "decimal_separator", label: "Decimal separator", formats: SHEETS, choices: { ".": "Point", ",": "Comma" } },
  {
    key: "date_order",
    label: "Dates start with",
    formats: SHEETS,
    choices: { day_first: "The day", month_first: "The month" },
  },
  { key: "split_files", label: "Read a large file on all cores", formats: ["csv", "json"], kind: "flag" },
  {
    key: "incremental_field_name",
    label: "Incremental field",
    formats: TABLES,
    kind: "field",
    description: "A column that grows when a row is written.",
  },
  {
    key: "incremental_identifier_type",
    label: "The incremental field holds",
    formats: TABLES,
    choices: { "last-modified": "A time", "batch-value": "A number" },
  },
  {
    key: "column_formats",
    label: "Formats by column",
    formats: SHEETS,
    kind: "pairs",
    description: "plain, decimal_point, decimal_comma, day_first, month_first or spelled_date.",
  },
];

type Held = string | number | string[] | Pair[] | null;

/** A setting's value as its input holds it. Null gives an empty input. */
function held({ kind, choices }: Setting, value: unknown): Held {
  if (kind === "list") return (value ?? []) as string[];
  if (kind === "pairs") return Object.entries(value ?? {}) as Pair[];
  if (value == null) return kind === "flag" || choices ? null : "";
  if (choices && value === "") return "none";
  return typeof value === "string" ? value.replace("\t", "\\t") : JSON.stringify(value);
}

function sent({ kind, choices }: Setting, value: Held): unknown {
  if (value === null || value === "" || (Array.isArray(value) && value.length === 0)) return null;
  if (kind === "pairs") return fromPairs(value as Pair[]);
  if (kind === "flag") return value === "true";
  if (kind === "number") return Number(value);
  if (choices && value === "none") return "";
  return value === "\\t" ? "\t" : value;
}

/** Overrides what was detected about a container's format. */
export function Reading({ container }: { container: Schemas["Container"] }) {
  const settings = SETTINGS.filter(({ formats }) => formats.includes(formatOf(container)));
  const isChosen = (key: string) => container.overridden_settings.includes(key);
  const form = useForm<Record<string, Held>>({
    initialValues: Object.fromEntries(
      settings.map((it) => [it.key, held(it, isChosen(it.key) ? container[it.key] : null)]),
    ),
  });
  const refusal = useRefusal(form);
  const change = useReadingChange(container.id, refusal.onError);
  const fields = useFields(container.id).data?.map((field) => field.source_name);
  if (settings.length === 0) return null;

  const control = (setting: Setting) => {
    const { key, label, kind, description } = setting;
    const choices: Record<string, string> | undefined = kind === "flag" ? YES_NO : setting.choices;
    const detected = String(held(setting, isChosen(key) ? null : container[key]) ?? "");
    const props = { label, description, ...form.getInputProps(key) };
    const placeholder = detected ? `Detected: ${choices?.[detected] ?? detected}` : undefined;
    if (kind === "pairs") return <PairsInput key={key} names={["Column", "Format"]} {...props} />;
    if (kind === "list") return <TagsInput key={key} splitChars={[]} {...props} />;
    if (kind === "field") return <Autocomplete key={key} data={fields} limit={50} {...props} />;
    if (kind === "number")
      return <NumberInput key={key} placeholder={placeholder} allowDecimal={false} allowNegative={false} {...props} />;
    if (choices) return <Select key={key} clearable data={byLabel(choices)} placeholder={placeholder} {...props} />;
    return <TextInput key={key} placeholder={placeholder} {...props} />;
  };
  return (
    <Panel title="How it is read">
      <Form
        action={{
          isPending: change.isPending,
          mutate: () =>
            change.save(Object.fromEntries(settings.map((it) => [it.key, sent(it, form.values[it.key] ?? null)]))),
        }}
        refusal={refusal}
        submit="Try and save"
      >
        <Text size="sm" c="dimmed">
          An empty setting is left to detection.
        </Text>
        <Columns>{settings.filter(({ kind }) => kind !== "pairs").map(control)}</Columns>
        {settings.filter(({ kind }) => kind === "pairs").map(control)}
        {change.insist}
      </Form>
    </Panel>
  );
}
