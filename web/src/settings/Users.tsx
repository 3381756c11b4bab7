import { Badge, Group, Menu, Radio, Stack, Table, Text, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useDebouncedValue } from "@mantine/hooks";
import { IconSearch } from "@tabler/icons-react";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, data, type Schemas } from "../api/client";
import { useAction } from "../api/query";
import { TeamPicker } from "../datastores/inputs";
import { ROLES, useAccess } from "../session/permissions";
import { Actions, AddButton, ConfirmedItem } from "../shared/buttons";
import { closeDialog, openDialog } from "../shared/dialogs";
import { DialogForm, useRefusal } from "../shared/form";
import { usePage } from "../shared/params";
import { Empty } from "../shared/states";
import { Name, Note, TablePanel } from "../shared/tables";
import { When } from "../shared/When";
import { TokenForm } from "./Tokens";

type User = Schemas["User"];

const ROLE_RIGHTS: Record<Schemas["Role"], string> = {
  Member: "Works in the datastores of their teams.",
  Manager: "Also adds connections, datastores, tags, templates and flows.",
  Admin: "May do everything, in every datastore.",
};

export function Users() {
  const isAdmin = useAccess().is("Admin");
  const [page, setPage] = usePage();
  const [search, setSearch] = useState("");
  const [name] = useDebouncedValue(search, 200);
  const query = { page, name: name || undefined, include_deleted: true, sort_name: "asc" as const };
  const users = useQuery({
    queryKey: ["users", query],
    queryFn: () => data(api.GET("/api/users", { params: { query } })),
    placeholderData: keepPreviousData,
  });
  return (
    <>
      <TablePanel
        label="Users"
        query={users}
        actions={
          <>
            <TextInput
              w={170}
              aria-label="Filter the users"
              placeholder="Name"
              leftSection={<IconSearch size={14} />}
              value={search}
              onChange={(event) => {
                setSearch(event.currentTarget.value);
                if (page > 1) setPage(1);
              }}
            />
            {isAdmin && (
              <AddButton onClick={() => openDialog("New service user", <UserForm />)}>New service user</AddButton>
            )}
          </>
        }
        columns={["User", "Role", "Teams", "Last seen", isAdmin && ""]}
        empty={<Empty title="Nobody has that name" />}
        row={(user) => <Row key={user.id} user={user} isAdmin={isAdmin} />}
      />
      <Text size="sm" c="dimmed">
        People appear when they first sign in through your identity provider. A service user signs in with a token that
        an Admin makes.
      </Text>
    </>
  );
}

function Row({ user, isAdmin }: { user: User; isAdmin: boolean }) {
  const { id, name } = user;
  const setActive = useAction((active: boolean) =>
    api.PUT("/api/users/{id}", { params: { path: { id } }, body: { active } }),
  );
  const question = {
    title: `Deactivate ${name}?`,
    loss: "Their tokens stop working, and their flows fall silent. What they wrote stays.",
    action: "Deactivate",
  };
  return (
    <Table.Tr>
      <Table.Td>
        <Group gap={6}>
          <Name>{name}</Name>
          {user.user_type === "Service" && <Badge color="gray">Service</Badge>}
          {user.deleted_at && <Badge color="orange">Deactivated</Badge>}
        </Group>
        <Note>{user.email}</Note>
      </Table.Td>
      <Table.Td>{user.role}</Table.Td>
      <Table.Td>
        <span className="wrap">{user.teams.map((team) => team.name).join(", ")}</span>
      </Table.Td>
      <Table.Td>
        <When time={user.last_login} />
      </Table.Td>
      {isAdmin && (
        <Table.Td>
          <Actions of={name}>
            <Menu.Item onClick={() => openDialog(`Edit ${name}`, <UserForm stored={user} />)}>
              Change role or teams
            </Menu.Item>
            {user.user_type === "Service" && !user.deleted_at && (
              <Menu.Item onClick={() => openDialog(`New token for ${name}`, <TokenForm userId={id} />)}>
                Make a token
              </Menu.Item>
            )}
            {user.deleted_at ? (
              <Menu.Item onClick={() => setActive.mutate(true)}>Reactivate</Menu.Item>
            ) : (
              <ConfirmedItem question={question} onConfirm={() => setActive.mutate(false)} />
            )}
          </Actions>
        </Table.Td>
      )}
    </Table.Tr>
  );
}

function UserForm({ stored }: { stored?: User }) {
  const form = useForm({
    initialValues: {
      name: stored?.name ?? "",
      role: stored?.role ?? "Member",
      teams: stored?.teams.map((team) => team.name) ?? ["Public"],
    },
  });
  const refusal = useRefusal(form);
  const { name, ...body } = form.values;
  const save = useAction(
    () =>
      stored
        ? api.PUT("/api/users/{id}", { params: { path: { id: stored.id } }, body })
        : api.POST("/api/users", { body: { ...body, name } }),
    {
      onSuccess: closeDialog,
      onError: refusal.onError,
    },
  );
  return (
    <DialogForm action={save} refusal={refusal}>
      {!stored && <TextInput label="Name" required data-autofocus {...form.getInputProps("name")} />}
      <Radio.Group label="Role" {...form.getInputProps("role")}>
        <Stack gap="xs" mt={6}>
          {ROLES.map((role) => (
            <Radio key={role} value={role} label={role} description={ROLE_RIGHTS[role]} />
          ))}
        </Stack>
      </Radio.Group>
      <TeamPicker description="Everyone stays in Public." {...form.getInputProps("teams")} />
    </DialogForm>
  );
}
