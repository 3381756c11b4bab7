import { Box, Button, Checkbox, Divider, Select, Textarea, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useNavigate } from "react-router";
import { api, ApiError, data, type Schemas } from "../api/client";
import { useConnections } from "../api/lookups";
import { useAction } from "../api/query";
import { ConnectionInputs, TestResult } from "../connections/ConnectionInputs";
import { FILE_TYPES, SOURCE_TYPES } from "../connections/types";
import { connectionBody, connectionValues } from "../connections/values";
import { useAccess, useMe } from "../session/permissions";
import { Form, More, textOrNull, useRefusal } from "../shared/form";
import { Page, Panel } from "../shared/layout";
import { Failure, Loaded } from "../shared/states";
import { TagPicker } from "../shared/tags";
import { placeBody, PlaceInputs, TeamPicker } from "./inputs";

const NEW = "new";

export function NewDatastorePage() {
  const { is } = useAccess();
  const connections = useConnections();
  const isEditor = useMe().teams.some((team) => team.permission === "Editor");
  return (
    <Page title="Add a datastore" description="A folder of files, or a schema of tables. Fieldwarden only reads it.">
      {is("Admin") || (is("Manager") && isEditor) ? (
        <Box maw={720}>
          <Panel>
            <Loaded query={connections}>{(found) => <DatastoreForm connections={found} />}</Loaded>
          </Panel>
        </Box>
      ) : (
        <Failure
          error={new ApiError(403, "Adding a datastore takes the Manager role, and a team whose permission is Editor.")}
        />
      )}
    </Page>
  );
}

function DatastoreForm({ connections }: { connections: Schemas["Connection"][] }) {
  const navigate = useNavigate();
  const me = useMe();
  const form = useForm({
    initialValues: {
      name: "",
      description: "",
      connection_id: NEW,
      connection: connectionValues("file"),
      root_path: "",
      database: "",
      schema: "",
      teams: [(me.role !== "Admin" && me.teams.find((team) => team.permission === "Editor")?.name) || "Public"],
      tags: [] as string[],
      enrichment_only: false,
    },
    onValuesChange: (): void => test.reset(),
  });
  const { values } = form;
  const refusal = useRefusal(form);
  const existing = connections.find(({ id }) => String(id) === values.connection_id);
  const type = existing?.type ?? values.connection.type;
  const isStore = values.enrichment_only && FILE_TYPES.includes(type);
  const connection = connectionBody({ ...values.connection, name: values.connection.name || values.name || "Test" });
  const source = { ...(existing ? { connection_id: existing.id } : { connection }), ...placeBody(type, values) };

  const test = useAction(
    (): Promise<Schemas["ConnectionTest"]> => {
      refusal.clear();
      return data(api.POST("/api/datastores/connection", { body: source }));
    },
    { onError: refusal.onError, refetch: false },
  );
  const create = useAction(
    () => {
      const { name, teams, tags, description } = values;
      const body = {
        ...source,
        name,
        teams,
        tags,
        description: textOrNull(description),
        enrichment_only: isStore,
        trigger_sync: !isStore,
      };
      return data(api.POST("/api/datastores", { body }));
    },
    { onSuccess: ({ id }) => navigate(`/datastores/${id}`), onError: refusal.onError },
  );

  return (
    <Form
      action={create}
      refusal={refusal}
      submit={isStore ? "Add" : "Add and sync"}
      buttons={
        <Button variant="default" loading={test.isPending} onClick={() => test.mutate()}>
          Test the connection
        </Button>
      }
    >
      <TextInput label="Name" required autoFocus placeholder="Web shop" {...form.getInputProps("name")} />
      <Divider label="Where the data is" labelPosition="left" mt="xs" />
      {connections.length > 0 && (
        <Select
          label="Connection"
          data={[
            { value: NEW, label: "A new connection" },
            ...connections.map((it) => ({ value: String(it.id), label: `${it.name} (${SOURCE_TYPES[it.type]})` })),
          ]}
          {...form.getInputProps("connection_id")}
        />
      )}
      {!existing && <ConnectionInputs form={form} namePlaceholder={values.name} />}
      <PlaceInputs type={type} input={(key) => form.getInputProps(key)} />
      <Divider label="Who may use it" labelPosition="left" mt="xs" />
      <TeamPicker description="Everyone is in the team Public. Admins need no team." {...form.getInputProps("teams")} />
      <More>
        <Textarea label="Description" {...form.getInputProps("description")} />
        <TagPicker {...form.getInputProps("tags")} />
        {FILE_TYPES.includes(type) && (
          <Checkbox
            label="Use it as an enrichment store"
            description="It is not checked. Fieldwarden writes the results of other datastores to it, as Parquet."
            {...form.getInputProps("enrichment_only", { type: "checkbox" })}
          />
        )}
      </More>
      <TestResult test={test.data} />
    </Form>
  );
}
