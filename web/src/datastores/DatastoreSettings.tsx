import {
  Button,
  Checkbox,
  Group,
  NumberInput,
  Select,
  SimpleGrid,
  Stack,
  Text,
  Textarea,
  TextInput,
} from "@mantine/core";
import { useForm } from "@mantine/form";
import { useQuery } from "@tanstack/react-query";
import { api, data, type Schemas } from "../api/client";
import { useConnections, useDatastores } from "../api/lookups";
import { useAction } from "../api/query";
import { TestResult } from "../connections/ConnectionInputs";
import { dimensions } from "../scores/daily";
import { useAccess } from "../session/permissions";
import { confirm } from "../shared/confirm";
import { byId, byLabel, Columns, Form, numberOrNull, textOrNull, useRefusal, type Numeric } from "../shared/form";
import { capitalized, plural } from "../shared/format";
import { Panel } from "../shared/layout";
import { useLeave } from "../shared/leave";
import { Loaded } from "../shared/states";
import { TagPicker } from "../shared/tags";
import { placeBody, PlaceInputs, TeamPicker } from "./inputs";

interface Props {
  datastore: Schemas["Datastore"];
}

export function DatastoreSettings({ datastore }: Props) {
  const { is } = useAccess();
  return (
    <Stack maw={760}>
      <General datastore={datastore} />
      <Source datastore={datastore} />
      {!datastore.enrichment_only && (
        <>
          <Scores datastore={datastore} />
          <Enrichment datastore={datastore} />
        </>
      )}
      {is("Admin") && <Removal datastore={datastore} />}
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
      <Form
        onSubmit={save.mutate}
        refusal={refusal}
        buttons={
          <Button type="submit" loading={save.isPending}>
            Save
          </Button>
        }
      >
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
        onSubmit={save.mutate}
        refusal={refusal}
        buttons={
          <>
            <Button variant="default" loading={test.isPending} onClick={() => test.mutate()}>
              Test the connection
            </Button>
            {mayMove && (
              <Button type="submit" loading={save.isPending}>
                Save
              </Button>
            )}
          </>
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

function Scores({ datastore: { id } }: Props) {
  const settings = useQuery({
    queryKey: ["score-settings", id],
    queryFn: () => data(api.GET("/api/datastores/{id}/score-settings", { params: { path: { id } } })),
  });
  return (
    <Panel title="Quality score">
      <Loaded query={settings}>{(stored) => <ScoreForm id={id} stored={stored} />}</Loaded>
    </Panel>
  );
}

function ScoreForm({ id, stored }: { id: number; stored: Schemas["ScoreSettings"] }) {
  const keys = ["decay_period_days" as const, ...dimensions.map((name) => `${name}_weight` as const)];
  const form = useForm<Record<string, Numeric>>({
    initialValues: Object.fromEntries(keys.map((key) => [key, stored[key] ?? ""])),
  });
  const refusal = useRefusal(form);
  const body = Object.fromEntries(keys.map((key) => [key, numberOrNull(form.values[key] ?? "")]));
  const save = useAction(() => api.PUT("/api/datastores/{id}/score-settings", { params: { path: { id } }, body }), {
    done: "Saved, and the scores are recalculated",
    onError: refusal.onError,
  });
  return (
    <Form
      onSubmit={save.mutate}
      refusal={refusal}
      buttons={
        <Button type="submit" loading={save.isPending}>
          Save
        </Button>
      }
    >
      <Text size="sm" c="dimmed">
        A weight from 0 to 2 sets how strongly a dimension pulls on the total. 0 turns it off.
      </Text>
      <SimpleGrid cols={{ base: 2, sm: 4 }} spacing="sm">
        {dimensions.map((name) => (
          <NumberInput key={name} label={capitalized(name)} placeholder="1" {...form.getInputProps(`${name}_weight`)} />
        ))}
      </SimpleGrid>
      <NumberInput
        label="Days of history that count"
        description="From 7 to 180."
        placeholder="180"
        maw={220}
        allowDecimal={false}
        {...form.getInputProps("decay_period_days")}
      />
    </Form>
  );
}

const STRATEGIES: Record<Schemas["Remediation"], string> = {
  none: "Do not write them",
  append: "Keep those of every scan",
  overwrite: "Keep those of the last full scan",
};

function Enrichment({ datastore }: Props) {
  const { id, enrich_datastore: linked } = datastore;
  const { is, can } = useAccess();
  const stores =
    useDatastores().data?.filter((it) => it.enrichment_only && (can("Editor", it.id) || it.id === linked?.id)) ?? [];
  const form = useForm({
    initialValues: {
      store: linked ? String(linked.id) : null,
      enrichment_prefix: datastore.enrichment_prefix,
      enrichment_remediation_strategy: datastore.enrichment_remediation_strategy,
    },
  });
  const refusal = useRefusal(form);
  const save = useAction(
    async () => {
      const { store, ...body } = form.values;
      const path = { id, enrichment_id: Number(store) };
      if (path.enrichment_id !== linked?.id)
        await api.PATCH("/api/datastores/{id}/enrichment/{enrichment_id}", { params: { path } });
      await put(id, body);
    },
    { done: "Saved", onError: refusal.onError },
  );
  const unlink = useAction(() => api.DELETE("/api/datastores/{id}/enrichment", { params: { path: { id } } }), {
    done: "Unlinked. What was written stays",
    onSuccess: () => form.setValues({ store: null, enrichment_remediation_strategy: "none" }),
  });
  const purpose =
    "Scans can write their anomalies and failing rows to another datastore as Parquet, for your own tools to query.";
  return (
    <Panel title="Enrichment store">
      {stores.length === 0 ? (
        <Text size="sm" c="dimmed">
          {purpose} To begin, add a datastore and mark it as an enrichment store under More options.
        </Text>
      ) : (
        <Form
          onSubmit={save.mutate}
          refusal={refusal}
          buttons={
            <>
              {linked && is("Admin") && (
                <Button variant="default" loading={unlink.isPending} onClick={() => unlink.mutate()}>
                  Unlink
                </Button>
              )}
              <Button type="submit" disabled={!form.values.store} loading={save.isPending}>
                Save
              </Button>
            </>
          }
        >
          <Text size="sm" c="dimmed">
            {purpose}
          </Text>
          <Columns>
            <Select label="Store" placeholder="None" data={byId(stores)} {...form.getInputProps("store")} />
            <TextInput label="Prefix of its folders" required {...form.getInputProps("enrichment_prefix")} />
            <Select
              label="Failing rows"
              data={byLabel(STRATEGIES)}
              {...form.getInputProps("enrichment_remediation_strategy")}
            />
          </Columns>
        </Form>
      )}
    </Panel>
  );
}

function Removal({ datastore: { id, name, metrics } }: Props) {
  const leave = useLeave();
  const remove = useAction(() => api.DELETE("/api/datastores/{id}", { params: { path: { id } } }), {
    done: `${name} is deleted`,
    onSuccess: () => leave("/"),
  });
  const loss = `This deletes its ${plural(metrics.containers, "container")}, ${plural(metrics.quality_checks, "check")} and ${plural(metrics.anomalies, "anomaly", "anomalies")} for good. The data itself is not touched.`;
  return (
    <Panel title="Delete">
      <Group justify="space-between">
        <Text size="sm" c="dimmed" flex="1 1 300px">
          {loss}
        </Text>
        <Button
          color="red"
          variant="light"
          loading={remove.isPending}
          onClick={() => confirm({ title: `Delete ${name}?`, loss, action: "Delete" }, remove.mutate)}
        >
          Delete the datastore
        </Button>
      </Group>
    </Panel>
  );
}
