import { Menu, MultiSelect, Radio, Stack, Table, Text, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, data, type Schemas } from "../api/client";
import { useDatastores } from "../api/lookups";
import { useAction } from "../api/query";
import { PERMISSIONS, useAccess } from "../session/permissions";
import { Actions, AddButton, ConfirmedItem } from "../shared/buttons";
import { closeDialog, openDialog } from "../shared/dialogs";
import { byId, Columns, DialogForm, textOrNull, useRefusal } from "../shared/form";
import { usePage } from "../shared/params";
import { Name, Note, TablePanel } from "../shared/tables";

type Team = Schemas["Team"];

const RIGHTS: Record<Schemas["Permission"], string> = {
  Reporter: "Reads scores, profiles, checks and anomalies, but no rows.",
  Viewer: "Also reads rows, and comments.",
  Drafter: "Also drafts checks, and tries them on the data.",
  Author: "Also activates checks, and triages anomalies.",
  Editor: "Also runs operations, changes settings and sees masked values.",
};

const isPublic = (team?: Team) => team?.name === "Public";

export function Teams() {
  const isAdmin = useAccess().is("Admin");
  const [page] = usePage();
  const teams = useQuery({
    queryKey: ["teams", page],
    queryFn: () => data(api.GET("/api/teams", { params: { query: { page, sort_name: "asc" } } })),
    placeholderData: keepPreviousData,
  });
  return (
    <TablePanel
      label="Teams"
      query={teams}
      actions={isAdmin && <AddButton onClick={() => openDialog("New team", <TeamForm />)}>New team</AddButton>}
      columns={["Team", "Permission", "Members", "Datastores", isAdmin && ""]}
      empty={null}
      row={(team) => <Row key={team.id} team={team} isAdmin={isAdmin} />}
    />
  );
}

function Names({ of }: { of: { name: string }[] }) {
  return (
    <Text inherit lineClamp={2} className="wrap" c={of.length ? undefined : "dimmed"}>
      {of.map(({ name }) => name).join(", ") || "None"}
    </Text>
  );
}

function Row({ team, isAdmin }: { team: Team; isAdmin: boolean }) {
  const { id, name } = team;
  const remove = useAction(() => api.DELETE("/api/teams/{id}", { params: { path: { id } } }));
  const question = {
    title: `Delete ${name}?`,
    loss: "A datastore that has no other team is then open to Admins only.",
    action: "Delete",
  };
  return (
    <Table.Tr>
      <Table.Td>
        <Name>{name}</Name>
        <Note>{team.description}</Note>
      </Table.Td>
      <Table.Td>{team.permission}</Table.Td>
      <Table.Td>{isPublic(team) ? "Everyone" : <Names of={team.users} />}</Table.Td>
      <Table.Td>
        <Names of={team.datastores} />
      </Table.Td>
      {isAdmin && (
        <Table.Td>
          <Actions of={name}>
            <Menu.Item onClick={() => openDialog(`Edit ${name}`, <TeamForm stored={team} />)}>Edit</Menu.Item>
            {!isPublic(team) && <ConfirmedItem question={question} onConfirm={remove.mutate} />}
          </Actions>
        </Table.Td>
      )}
    </Table.Tr>
  );
}

function TeamForm({ stored }: { stored?: Team }) {
  const users = useQuery({
    queryKey: ["user-names"],
    queryFn: () =>
      data(api.GET("/api/users/listing", { params: { query: { include_deleted: true, sort_name: "asc" } } })),
  }).data;
  const datastores = useDatastores().data;
  const form = useForm({
    initialValues: {
      name: stored?.name ?? "",
      description: stored?.description ?? "",
      permission: stored?.permission ?? "Viewer",
      user_ids: stored?.users.map(({ id }) => String(id)) ?? [],
      datastore_ids: stored?.datastores.map(({ id }) => String(id)) ?? [],
    },
  });
  const refusal = useRefusal(form);
  const { values } = form;
  const body = {
    ...values,
    description: textOrNull(values.description),
    user_ids: isPublic(stored) ? undefined : values.user_ids.map(Number),
    datastore_ids: values.datastore_ids.map(Number),
  };
  const save = useAction(
    () =>
      stored
        ? api.PUT("/api/teams/{id}", { params: { path: { id: stored.id } }, body })
        : api.POST("/api/teams", { body }),
    {
      onSuccess: closeDialog,
      onError: refusal.onError,
    },
  );
  return (
    <DialogForm action={save} refusal={refusal}>
      <Columns>
        <TextInput label="Name" required data-autofocus disabled={isPublic(stored)} {...form.getInputProps("name")} />
        <TextInput label="Description" {...form.getInputProps("description")} />
      </Columns>
      <Radio.Group label="Permission on its datastores" {...form.getInputProps("permission")}>
        <Stack gap="xs" mt={6}>
          {PERMISSIONS.map((permission) => (
            <Radio key={permission} value={permission} label={permission} description={RIGHTS[permission]} />
          ))}
        </Stack>
      </Radio.Group>
      {!isPublic(stored) && (
        <MultiSelect label="Members" searchable limit={100} data={byId(users)} {...form.getInputProps("user_ids")} />
      )}
      <MultiSelect label="Datastores" searchable data={byId(datastores)} {...form.getInputProps("datastore_ids")} />
    </DialogForm>
  );
}
