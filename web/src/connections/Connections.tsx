import { Button, Group, Menu, Table } from "@mantine/core";
import { useForm } from "@mantine/form";
import { IconPlug } from "@tabler/icons-react";
import { api, data, type Schemas } from "../api/client";
import { useConnections } from "../api/lookups";
import { useAction } from "../api/query";
import { useAccess } from "../session/permissions";
import { Actions, AddButton, ConfirmedItem } from "../shared/buttons";
import { closeDialog, openDialog } from "../shared/dialogs";
import { DialogForm, useRefusal } from "../shared/form";
import { To } from "../shared/links";
import { Empty } from "../shared/states";
import { Name, Note, TablePanel } from "../shared/tables";
import { ConnectionInputs, TestResult } from "./ConnectionInputs";
import { SOURCE_TYPES } from "./types";
import { connectionBody, connectionValues } from "./values";

type Connection = Schemas["Connection"];

export function Connections() {
  const mayEdit = useAccess().is("Manager");
  return (
    <TablePanel
      label="Connections"
      query={useConnections()}
      actions={
        mayEdit && (
          <AddButton onClick={() => openDialog("New connection", <ConnectionForm />)}>New connection</AddButton>
        )
      }
      columns={["Connection", "Address", "Datastores", mayEdit && ""]}
      empty={
        <Empty title="No connections" icon={IconPlug}>
          A connection says how to reach a folder, a bucket or a database. Adding a datastore makes one too.
        </Empty>
      }
      row={(connection) => <Row key={connection.id} connection={connection} mayEdit={mayEdit} />}
    />
  );
}

function Row({ connection, mayEdit }: { connection: Connection; mayEdit: boolean }) {
  const { id, name, datastores } = connection;
  const remove = useAction(() => api.DELETE("/api/connections/{id}", { params: { path: { id } } }));
  const question = {
    title: `Delete ${name}?`,
    loss: "Its stored secrets are deleted. The source is not touched.",
    action: "Delete",
  };
  const host = connection.connection_type === "jdbc" && [connection.host, connection.port].filter(Boolean).join(":");
  return (
    <Table.Tr>
      <Table.Td>
        <Name>{name}</Name>
        <Note>{SOURCE_TYPES[connection.type]}</Note>
      </Table.Td>
      <Table.Td>
        <span className="wrap">{host || connection.uri}</span>
      </Table.Td>
      <Table.Td>
        <Group gap="xs">
          {datastores.map((datastore) => (
            <To key={datastore.id} to={`/datastores/${datastore.id}`}>
              {datastore.name}
            </To>
          ))}
        </Group>
      </Table.Td>
      {mayEdit && (
        <Table.Td>
          <Actions of={name}>
            <Menu.Item onClick={() => openDialog(`Edit ${name}`, <ConnectionForm stored={connection} />)}>
              Edit or test
            </Menu.Item>
            {datastores.length === 0 && <ConfirmedItem question={question} onConfirm={remove.mutate} />}
          </Actions>
        </Table.Td>
      )}
    </Table.Tr>
  );
}

function ConnectionForm({ stored }: { stored?: Connection }) {
  const form = useForm({
    initialValues: { connection: connectionValues(stored?.type ?? "file", stored) },
    onValuesChange: (): void => test.reset(),
  });
  const refusal = useRefusal(form, "connection.");
  const body = connectionBody(form.values.connection, stored);
  const call = stored && { params: { path: { id: stored.id } }, body };
  const test = useAction(
    (): Promise<Schemas["ConnectionTest"]> => {
      refusal.clear();
      const trial = { connection: { ...body, name: body.name || "Test" } };
      return data(
        call ? api.POST("/api/connections/{id}/test", call) : api.POST("/api/datastores/connection", { body: trial }),
      );
    },
    { onError: refusal.onError, refetch: false },
  );
  const save = useAction(
    () => (call ? api.PUT("/api/connections/{id}", call) : api.POST("/api/connections", { body })),
    {
      done: "The connection is saved",
      onSuccess: closeDialog,
      onError: refusal.onError,
    },
  );
  return (
    <DialogForm
      action={save}
      refusal={refusal}
      buttons={
        <Button variant="default" mr="auto" loading={test.isPending} onClick={() => test.mutate()}>
          Test the connection
        </Button>
      }
    >
      <ConnectionInputs form={form} isStored={!!stored} />
      <TestResult test={test.data} />
    </DialogForm>
  );
}
