import { Badge, Button, Group, Switch, Table, Text } from "@mantine/core";
import { IconBell } from "@tabler/icons-react";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import { api, data, type Schemas } from "../api/client";
import { useAction } from "../api/query";
import { usePage, useParam } from "../shared/params";
import { Empty } from "../shared/states";
import { Name, TablePanel } from "../shared/tables";
import { When } from "../shared/When";

async function markRead(alerts: Schemas["UserNotification"][]): Promise<void> {
  for (const { id } of alerts) await api.PUT("/api/user-notifications/acknowledge/{id}", { params: { path: { id } } });
}

export function Inbox() {
  const [page] = usePage();
  const [withRead, setWithRead] = useParam("read");
  const query = { page, include_acknowledged: !!withRead, sort_created: "desc" as const };
  const alerts = useQuery({
    queryKey: ["inbox", query],
    queryFn: () => data(api.GET("/api/user-notifications", { params: { query } })),
    placeholderData: keepPreviousData,
    refetchInterval: 5_000,
  });
  const unread = alerts.data?.items.filter((alert) => !alert.acknowledged) ?? [];
  const acknowledge = useAction(markRead);
  return (
    <TablePanel
      label="Inbox"
      query={alerts}
      actions={
        <>
          <Switch
            label="Show read alerts"
            checked={!!withRead}
            onChange={() => setWithRead(withRead ? null : "true")}
          />
          {unread.length > 1 && (
            <Button
              size="xs"
              variant="default"
              loading={acknowledge.isPending}
              onClick={() => acknowledge.mutate(unread)}
            >
              Mark these as read
            </Button>
          )}
        </>
      }
      columns={["Alert"]}
      empty={
        <Empty title="Nothing new" icon={IconBell}>
          Alerts arrive here from the flows that send to your inbox.
        </Empty>
      }
      row={(alert) => {
        const { message, target_url: url } = alert.notification;
        const [title, ...lines] = message.replace(url, "").trim().split("\n");
        // Only the path is used, so an alert never leads out of the UI.
        const path = /\/ui(\/[a-z].*)$/.exec(url)?.[1];
        return (
          <Table.Tr key={alert.id}>
            <Table.Td>
              <Group gap={6}>
                <Name>{title}</Name>
                {withRead && !alert.acknowledged && <Badge>New</Badge>}
              </Group>
              <Text size="xs" c="dimmed" className="wrap lines">
                {lines.join("\n").trim()}
              </Text>
              <Group gap="xs" mt="xs">
                <Text size="xs" c="dimmed" mr="auto">
                  <When time={alert.created} />
                </Text>
                {!alert.acknowledged && (
                  <Button size="xs" variant="default" onClick={() => acknowledge.mutate([alert])}>
                    Mark as read
                  </Button>
                )}
                {path && (
                  <Button
                    size="xs"
                    variant="light"
                    component={Link}
                    to={path}
                    onClick={() => acknowledge.mutate([alert])}
                  >
                    Open
                  </Button>
                )}
              </Group>
            </Table.Td>
          </Table.Tr>
        );
      }}
    />
  );
}
