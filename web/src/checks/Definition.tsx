import { Anchor, Button, Code, Group, Stack, Text } from "@mantine/core";
import { useState, type ReactNode } from "react";
import { Link } from "react-router";
import { useContainerListing } from "../api/lookups";
import { FactList, type Fact } from "../shared/facts";
import { count, plural } from "../shared/format";
import { inputText, isObject, scaled, type JsonObject } from "./exact";
import { ExactText, Prose } from "./marks";
import type { Check } from "./queries";
import {
  choiceLabel,
  inLargestUnit,
  isMilliseconds,
  propertyLabel,
  schemaOf,
  sentence,
  type PropertySchema,
  type Rule,
} from "./rules";

/** What a check tests, with everything that is set. */
export function Definition({ check, rule }: { check: Check; rule: Rule }) {
  const containers = useContainerListing().data;
  const sql = (text: string) => (
    <Code block style={{ whiteSpace: "pre-wrap" }}>
      {text}
    </Code>
  );

  function shown(key: string, value: unknown, schema?: PropertySchema): ReactNode {
    if (value == null || key === "ref_datastore_id") return null;
    if (typeof value === "boolean") return value ? "Yes" : "No";
    if (isObject(value) && schema?.additionalProperties) {
      return <Entries entries={Object.entries(value).map(([name, member]) => `${name}: ${inputText(member)}`)} />;
    }
    if (isObject(value)) return <FactList facts={facts(value, schema)} />;
    if (Array.isArray(value)) {
      if (!value.some(isObject)) return <Entries entries={value} />;
      return (
        <Stack gap="sm">
          {value.map((item, index) => (
            <div key={index}>{shown(key, item, schema?.items)}</div>
          ))}
        </Stack>
      );
    }
    const text = inputText(value);
    if (key === "ref_container_id") {
      const found = containers?.find((container) => String(container.id) === text);
      return found ? (
        <Anchor component={Link} to={`/containers/${found.id}`}>
          {found.datastore.name} / {found.name}
        </Anchor>
      ) : (
        `Container ${text}`
      );
    }
    if (isMilliseconds(rule.name, key) && typeof value === "number") return plural(...inLargestUnit(value));
    if (schema?.format === "spark-sql" || key === "pattern") return sql(text);
    return schema?.enum ? choiceLabel(text) : text;
  }

  function facts(values: JsonObject, schema?: PropertySchema): Fact[] {
    return Object.entries(values).map(([key, value]) => [
      propertyLabel(rule.name, key),
      shown(key, value, schema?.properties?.[key]),
    ]);
  }

  const fields = check.fields.map(({ id, name, display_name }) =>
    id == null ? (
      <span key={name}>{name}</span>
    ) : (
      <Anchor key={name} component={Link} to={`/fields/${id}`}>
        {display_name ?? name}
      </Anchor>
    ),
  );
  return (
    <Stack gap="sm">
      <Text className="wrap">
        {check.meaning === rule.summary ? <Prose text={check.meaning} /> : sentence(check.meaning)}
      </Text>
      <FactList
        facts={[
          [fields.length === 1 ? "Field" : "Fields", fields.length > 0 && <Group gap="2px 12px">{fields}</Group>],
          ...facts(check.properties, schemaOf(rule)),
          ["Filter", check.filter ? sql(check.filter) : null],
          ["Coverage", rule.coverage === "used" && `${scaled(check.coverage, 100)}%`],
          ["Message field", check.anomaly_message_field],
        ]}
      />
    </Stack>
  );
}

function Entries({ entries }: { entries: unknown[] }) {
  const [most, setMost] = useState(50);
  return (
    <Group gap={4}>
      {entries.slice(0, most).map((entry, index) => (
        <Code key={index}>{entry === null ? "NULL" : <ExactText text={inputText(entry)} />}</Code>
      ))}
      {entries.length > most && (
        <Button size="compact-xs" variant="subtle" onClick={() => setMost(Infinity)}>
          Show all {count(entries.length)}
        </Button>
      )}
    </Group>
  );
}
