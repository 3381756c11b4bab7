import { Badge, Button, CopyButton, Group, Menu, Select, Stack, Table, Textarea, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { IconKey } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { api, data, type Schemas } from "../api/client";
import { useAction } from "../api/query";
import { useAccess } from "../session/permissions";
import { Actions, AddButton, ConfirmedItem } from "../shared/buttons";
import { closeDialog, openDialog } from "../shared/dialogs";
import { byLabel, DialogForm, useRefusal } from "../shared/form";
import { Empty } from "../shared/states";
import { Name, Note, TablePanel } from "../shared/tables";
import { When } from "../shared/When";

type Token = Schemas["Token"];

export function Tokens() {
  const isAdmin = useAccess().is("Admin");
  const own = useQuery({ queryKey: ["tokens"], queryFn: () => data(api.GET("/api/user-tokens")) });
  const ofServices = useQuery({
    queryKey: ["service-tokens"],
    queryFn: () => data(api.GET("/api/user-tokens/service")),
    enabled: isAdmin,
  });
  const table = {
    columns: ["Token", "State", "Made", "Last used", "Expires", ""],
    empty: (
      <Empty title="No tokens" icon={IconKey}>
        Make one from a service user's menu, under Users.
      </Empty>
    ),
  };
  return (
    <>
      <TablePanel
        {...table}
        label="Your tokens"
        query={own}
        actions={<AddButton onClick={() => openDialog("New token", <TokenForm />)}>New token</AddButton>}
        row={(token) => <Row key={token.id} token={token} />}
      />
      {isAdmin && (
        <TablePanel
          {...table}
          label="Tokens of service users"
          query={ofServices}
          actions={false}
          row={(token) => <Row key={token.id} token={token} showsUser />}
        />
      )}
    </>
  );
}

function Row({ token, showsUser }: { token: Token; showsUser?: boolean }) {
  const { id, name, active, expiration } = token;
  const params = { path: { id } };
  const setRevoked = useAction((revoke: boolean) => api.PUT("/api/user-tokens/{id}", { params, body: { revoke } }));
  const remove = useAction(() => api.DELETE("/api/user-tokens/{id}", { params }));
  const hasExpired = !!expiration && Date.parse(expiration) < Date.now();
  const question = {
    title: `Revoke ${name}?`,
    loss: "Whatever uses it is signed out at once, this browser included, and so is whatever was signed in with it.",
    action: "Revoke",
  };
  return (
    <Table.Tr>
      <Table.Td>
        <Name>{name}</Name>
        <Note>{showsUser && token.user.name}</Note>
      </Table.Td>
      <Table.Td>
        {active && !hasExpired ? (
          <Badge color="green">Active</Badge>
        ) : (
          <Badge color="gray">{active ? "Expired" : "Revoked"}</Badge>
        )}
      </Table.Td>
      <Table.Td>
        <When time={token.created} />
      </Table.Td>
      <Table.Td>
        <When time={token.last_used} />
      </Table.Td>
      <Table.Td>
        <When time={expiration} />
      </Table.Td>
      <Table.Td>
        <Actions of={name}>
          {active ? (
            <ConfirmedItem question={question} onConfirm={() => setRevoked.mutate(true)} />
          ) : (
            <>
              <Menu.Item onClick={() => setRevoked.mutate(false)}>Restore</Menu.Item>
              <Menu.Item color="red" onClick={() => remove.mutate()}>
                Delete
              </Menu.Item>
            </>
          )}
        </Actions>
      </Table.Td>
    </Table.Tr>
  );
}

const LIVES = { 7: "In 7 days", 30: "In 30 days", 90: "In 90 days", 365: "In a year", never: "Never" };

export function TokenForm({ userId }: { userId?: number }) {
  const form = useForm({ initialValues: { name: "", expires_in_days: "90" } });
  const refusal = useRefusal(form);
  const body = {
    name: form.values.name,
    expires_in_days: Number(form.values.expires_in_days) || null,
    user_id: userId,
  };
  const create = useAction(() => data(api.POST("/api/user-tokens", { body })), { onError: refusal.onError });
  if (create.data) return <Issued token={create.data.bearer_token} />;
  return (
    <DialogForm action={create} refusal={refusal} submit="Make the token">
      <TextInput label="Name" required data-autofocus description="What will use it." {...form.getInputProps("name")} />
      <Select label="Expires" data={byLabel(LIVES)} {...form.getInputProps("expires_in_days")} />
    </DialogForm>
  );
}

function Issued({ token }: { token: string }) {
  return (
    <Stack gap="sm">
      <Textarea
        label="The token"
        description="Copy it now. It is not shown again."
        className="code"
        readOnly
        autosize
        autoFocus
        value={token}
        onFocus={(event) => event.currentTarget.select()}
      />
      <Group justify="end" gap="xs">
        {/* Browsers give the clipboard only to pages on HTTPS or this machine. */}
        {isSecureContext && (
          <CopyButton value={token}>
            {({ copied, copy }) => (
              <Button variant="default" onClick={copy}>
                {copied ? "Copied" : "Copy"}
              </Button>
            )}
          </CopyButton>
        )}
        <Button onClick={closeDialog}>Done</Button>
      </Group>
    </Stack>
  );
}
