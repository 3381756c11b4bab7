import { Button, Checkbox, Menu, Select, Table, TagsInput, Text, Textarea, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { api, type Schemas } from "../api/client";
import { useFields } from "../api/lookups";
import { useAction } from "../api/query";
import { Actions, ConfirmedItem } from "../shared/buttons";
import { closeDialog, openDialog } from "../shared/dialogs";
import { byLabel, Columns, DialogForm, useRefusal } from "../shared/form";
import { Panel } from "../shared/layout";
import { Note } from "../shared/tables";

type Computed = Schemas["ComputedField"];

const TRANSFORMATIONS: Record<Schemas["Transformation"], string> = {
  customExpression: "An expression",
  cast: "A field in another type",
  convertFormattedNumeric: "The number in a text such as $1,200.50",
  cleanedEntityName: "A company's name without Inc, GmbH and the like",
};

const DEFAULTS = {
  column_expression: "",
  target_type: "",
  format: "",
  drop_from_suffix: true,
  drop_from_prefix: false,
  drop_from_interior: false,
  terms_to_drop: [] as string[],
  terms_to_ignore: [] as string[],
};

const PROPERTIES: Record<Schemas["Transformation"], (keyof typeof DEFAULTS)[]> = {
  customExpression: ["column_expression"],
  cast: ["target_type", "format"],
  convertFormattedNumeric: [],
  cleanedEntityName: ["drop_from_suffix", "drop_from_prefix", "drop_from_interior", "terms_to_drop", "terms_to_ignore"],
};

export function ComputedFields({ container }: { container: Schemas["Container"] }) {
  const add = () => openDialog("New computed field", <FieldForm container={container.id} />);
  return (
    <Panel
      title="Computed fields"
      actions={
        <Button size="xs" variant="default" onClick={add}>
          New computed field
        </Button>
      }
    >
      {container.computed_fields.length === 0 ? (
        <Text size="sm" c="dimmed">
          A computed field is made from the others in each row, and can be checked like them.
        </Text>
      ) : (
        <Table horizontalSpacing={0} highlightOnHover={false}>
          <Table.Tbody>
            {container.computed_fields.map((field) => (
              <Row key={field.id} field={field} />
            ))}
          </Table.Tbody>
        </Table>
      )}
    </Panel>
  );
}

function Row({ field }: { field: Computed }) {
  const remove = useAction(() => api.DELETE("/api/computed-fields/{id}", { params: { path: { id: field.id } } }));
  const expression = (field.properties as Partial<typeof DEFAULTS>).column_expression;
  const question = {
    title: `Delete ${field.name}?`,
    loss: "Its definition and its profiles are deleted.",
    action: "Delete",
  };
  return (
    <Table.Tr>
      <Table.Td>
        <span className="wrap">{field.name}</span>
        <Note>{expression ?? `${TRANSFORMATIONS[field.transformation_type]}: ${field.source_fields?.[0]?.name}`}</Note>
      </Table.Td>
      <Table.Td w={30}>
        <Actions of={field.name}>
          <Menu.Item
            onClick={() =>
              openDialog(`Edit ${field.name}`, <FieldForm container={field.container_id} stored={field} />)
            }
          >
            Edit
          </Menu.Item>
          <ConfirmedItem question={question} onConfirm={remove.mutate} />
        </Actions>
      </Table.Td>
    </Table.Tr>
  );
}

function FieldForm({ container, stored }: { container: number; stored?: Computed }) {
  const fields = useFields(container).data?.map((field) => field.source_name);
  const given = Object.entries(stored?.properties ?? {}).filter(([, value]) => value !== null);
  const form = useForm({
    initialValues: {
      name: stored?.name ?? "",
      transformation: stored?.transformation_type ?? "customExpression",
      source_fields: stored?.source_fields?.[0]?.name ?? null,
      properties: { ...DEFAULTS, ...Object.fromEntries(given) },
    },
  });
  const refusal = useRefusal(form);
  const { name, transformation, source_fields: source, properties } = form.values;
  const isExpression = transformation === "customExpression";
  const save = useAction(
    () => {
      const used = PROPERTIES[transformation]
        .filter((key) => properties[key] !== "")
        .map((key) => [key, properties[key]]);
      const body = {
        name,
        transformation,
        container_id: container,
        source_fields: isExpression || !source ? [] : [source],
        properties: Object.fromEntries(used) as Record<string, never>,
      };
      return stored
        ? api.PUT("/api/computed-fields/{id}", { params: { path: { id: stored.id } }, body })
        : api.POST("/api/computed-fields", { body });
    },
    { done: "The field is saved", onSuccess: closeDialog, onError: refusal.onError },
  );
  const flag = (key: keyof typeof DEFAULTS, label: string) => (
    <Checkbox label={label} {...form.getInputProps(`properties.${key}`, { type: "checkbox" })} />
  );
  return (
    <DialogForm action={save} refusal={refusal}>
      <TextInput label="Name" required data-autofocus {...form.getInputProps("name")} />
      <Select label="Holds" data={byLabel(TRANSFORMATIONS)} {...form.getInputProps("transformation")} />
      {isExpression ? (
        <Textarea
          label="Expression"
          required
          className="code"
          rows={3}
          spellCheck={false}
          placeholder="total - tax"
          {...form.getInputProps("properties.column_expression")}
        />
      ) : (
        <Select
          label="Source field"
          required
          searchable
          limit={100}
          data={fields}
          {...form.getInputProps("source_fields")}
        />
      )}
      {transformation === "cast" && (
        <Columns>
          <TextInput label="Type" required placeholder="date" {...form.getInputProps("properties.target_type")} />
          <TextInput label="Date pattern" placeholder="dd.MM.yyyy" {...form.getInputProps("properties.format")} />
        </Columns>
      )}
      {transformation === "cleanedEntityName" && (
        <>
          {flag("drop_from_suffix", "Drop terms at the end")}
          {flag("drop_from_prefix", "Drop terms at the start")}
          {flag("drop_from_interior", "Drop terms in the middle")}
          <Columns>
            <TagsInput label="More terms to drop" {...form.getInputProps("properties.terms_to_drop")} />
            <TagsInput label="Terms to keep" {...form.getInputProps("properties.terms_to_ignore")} />
          </Columns>
        </>
      )}
    </DialogForm>
  );
}
