import { Checkbox, Group, Stack, TagsInput, Text, Textarea } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useQuery } from "@tanstack/react-query";
import { api, data, type Schemas } from "../api/client";
import { useFields } from "../api/lookups";
import { useAction } from "../api/query";
import { DeletePanel } from "../shared/DeletePanel";
import { Form, textOrNull, useRefusal } from "../shared/form";
import { Panel } from "../shared/layout";
import { To } from "../shared/links";
import { TagPicker } from "../shared/tags";
import { useReadingChange } from "./change";
import { ComputedFields } from "./ComputedFields";
import { definitionBody, DefinitionInputs, definitionValues } from "./definition";
import { globOf, isComputed } from "./kind";
import { Reading } from "./Reading";

interface Props {
  container: Schemas["Container"];
}

export function ContainerSettings({ container }: Props) {
  return (
    <Stack maw={760}>
      <General container={container} />
      {(isComputed(container) || globOf(container)) && <Definition container={container} />}
      <Reading container={container} />
      <ComputedFields container={container} />
      <Excluded container={container} />
      <DeletePanel
        noun="container"
        name={container.name}
        loss="This deletes its fields, checks and anomalies for good, and later syncs leave it out. The data itself is not touched."
        call={() => api.DELETE("/api/containers/{id}", { params: { path: { id: container.id } } })}
        exit={`/datastores/${container.datastore.id}`}
      />
    </Stack>
  );
}

function General({ container }: Props) {
  const { id } = container;
  const form = useForm({
    initialValues: {
      description: container.description ?? "",
      tags: container.global_tags.map((tag) => tag.name),
      exclude_fields: container.exclude_fields,
      volumetric_tracking_enabled: container.volumetric_tracking_enabled,
    },
  });
  const refusal = useRefusal(form);
  const body = { ...form.values, description: textOrNull(form.values.description) };
  const save = useAction(() => api.PUT("/api/containers/{id}", { params: { path: { id } }, body }), {
    done: "Saved",
    onError: refusal.onError,
  });
  const fields = useFields(id).data?.map((field) => field.source_name);
  return (
    <Panel title="General">
      <Form action={save} refusal={refusal}>
        <Textarea label="Description" {...form.getInputProps("description")} />
        <TagPicker {...form.getInputProps("tags")} />
        <TagsInput
          label="Fields that profiles leave out"
          splitChars={[]}
          limit={50}
          data={fields}
          {...form.getInputProps("exclude_fields")}
        />
        <Checkbox
          label="Track its volume"
          description="After enough scans, a check on the number of rows is inferred."
          {...form.getInputProps("volumetric_tracking_enabled", { type: "checkbox" })}
        />
      </Form>
    </Panel>
  );
}

function Definition({ container }: Props) {
  const form = useForm({ initialValues: definitionValues(container.container_type, container) });
  const refusal = useRefusal(form);
  const change = useReadingChange(container.id, refusal.onError);
  return (
    <Panel title="Definition">
      <Form
        action={{ isPending: change.isPending, mutate: () => change.save(definitionBody(form.values)) }}
        refusal={refusal}
        submit="Try and save"
      >
        <DefinitionInputs form={form} datastore={container.datastore.id} isStored />
        {change.insist}
      </Form>
    </Panel>
  );
}

function Excluded({ container: { id } }: Props) {
  const excluded = useQuery({
    queryKey: ["excluded-fields", id],
    queryFn: () =>
      data(api.GET("/api/containers/{id}/fields", { params: { path: { id }, query: { status: ["excluded"] } } })),
  }).data;
  if (!excluded?.length) return null;
  return (
    <Panel title="Excluded fields">
      <Text size="sm" c="dimmed" mb="xs">
        Open one to restore it.
      </Text>
      <Group gap="xs" fz="sm">
        {excluded.map((field) => (
          <To key={field.id} to={`/fields/${field.id}`}>
            {field.name}
          </To>
        ))}
      </Group>
    </Panel>
  );
}
