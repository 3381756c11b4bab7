import { Button, Checkbox, NumberInput, Select, Stack, Textarea, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { api, data, type Schemas } from "../api/client";
import { useConnections } from "../api/lookups";
import { useAction } from "../api/query";
import { TestResult } from "../connections/ConnectionInputs";
import { ScoreSettings } from "../scores/ScoreSettings";
import { useAccess } from "../session/permissions";
import { DeletePanel } from "../shared/DeletePanel";
import { byId, Columns, Form, textOrNull, useRefusal } from "../shared/form";
import { plural } from "../shared/format";
import { Panel } from "../shared/layout";
import { TagPicker } from "../shared/tags";
import { EnrichmentSettings } from "./EnrichmentSettings";
import { placeBody, PlaceInputs, TeamPicker } from "./inputs";

interface Props {
  datastore: Schemas["Datastore"];
}

export function DatastoreSettings({ datastore }: Props) {
  const { id, name, metrics } = datastore;
  const { is } = useAccess();
  return (
    <Stack maw={760}>
      <General datastore={datastore} />
      <Source datastore={datastore} />
      {!datastore.enrichment_only && (
        <>
          <ScoreSettings datastore={id} />
          <EnrichmentSettings datastore={datastore} />
        </>
      )}
      {is("Admin") && (
        <DeletePanel
          noun="datastore"
          name={name}
          loss={`This deletes its ${plural(metrics.containers, "container")}, ${plural(metrics.quality_checks, "check")} and ${plural(metrics.anomalies, "anomaly", "anomalies")} for good. The data itself is not touched.`}
          call={() => api.DELETE("/api/datastores/{id}", { params: { path: { id } } })}
          exit="/"
        />
      )}
    </Stack>
  );
}

function put(id: number, body: Schemas["DatastoreBody"]) {
  return api.PUT("/api/datastores/{id}", { params: { path: { id } }, body });
}

function General({ datastore }: Props) {
  const form = useForm({
    initialValues: {
      name: datastore.name,
      description: datastore.description ?? "",
      tags: datastore.global_tags.map((tag) => tag.name),
      teams: datastore.teams.map((team) => team.name),
      favorite: datastore.favorite,
      high_count_rollup_threshold: datastore.high_count_rollup_threshold,
      enrichment_source_record_limit: datastore.enrichment_source_record_limit,
    },
  });
  const refusal = useRefusal(form);
  const save = useAction(
    () => put(datastore.id, { ...form.values, description: textOrNull(form.values.description) }),
    { done: "Saved", onError: refusal.onError },
  );
  return (
    <Panel title="General">
      <Form action={save} refusal={refusal}>
        <TextInput label="Name" required {...form.getInputProps("name")} />
        <Textarea label="Description" {...form.getInputProps("description")} />
        <Columns>
          <TeamPicker description="With none, it goes to Public." {...form.getInputProps("teams")} />
          <TagPicker {...form.getInputProps("tags")} />
        </Columns>
        {!datastore.enrichment_only && (
          <Columns>
            <NumberInput
              label="Most anomalies for each check in a scan"
              required
              allowDecimal={false}
              description="Further failing rows become one anomaly."
              {...form.getInputProps("high_count_rollup_threshold")}
            />
            <NumberInput
              label="Most source records for each anomaly"
              required
              allowDecimal={false}
              {...form.getInputProps("enrichment_source_record_limit")}
            />
          </Columns>
        )}
        <Checkbox label="Show it first in the menu" {...form.getInputProps("favorite", { type: "checkbox" })} />
      </Form>
    </Panel>
  );
}

function Source({ datastore }: Props) {
  const { id, type } = datastore;
  const mayMove = useAccess().is("Manager");
  const connections = useConnections().data?.filter((connection) => connection.type === type);
  const place =
    datastore.store_type === "dfs"
      ? { root_path: datastore.root_path, database: "", schema: "" }
      : { root_path: "", database: datastore.database ?? "", schema: datastore.schema ?? "" };
  const form = useForm({
    initialValues: { connection_id: String(datastore.connection_id), ...place },
    onValuesChange: (): void => test.reset(),
  });
  const refusal = useRefusal(form);
  const body = { connection_id: Number(form.values.connection_id), ...placeBody(type, form.values) };
  const save = useAction(() => put(id, body), {
    done: "Saved. Sync to find the containers there",
    onSuccess: () => form.resetDirty(),
    onError: refusal.onError,
  });
  const test = useAction(
    (): Promise<Schemas["ConnectionTest"]> =>
      data(
        form.isDirty()
          ? api.POST("/api/datastores/connection", { body })
          : api.POST("/api/datastores/{id}/connection", { params: { path: { id } } }),
      ),
    { onError: refusal.onError },
  );
  return (
    <Panel title="Source">
      <Form
        action={save}
        refusal={refusal}
        submit={mayMove && "Save"}
        buttons={
          <Button variant="default" loading={test.isPending} onClick={() => test.mutate()}>
            Test the connection
          </Button>
        }
      >
        <Select
          label="Connection"
          disabled={!mayMove}
          data={byId(connections)}
          {...form.getInputProps("connection_id")}
        />
        <PlaceInputs type={type} disabled={!mayMove} input={(key) => form.getInputProps(key)} />
        <TestResult test={test.data} />
      </Form>
    </Panel>
  );
}
