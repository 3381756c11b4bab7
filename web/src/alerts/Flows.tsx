import { Badge, Group, Menu, Table } from "@mantine/core";
import { IconRoute } from "@tabler/icons-react";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import { api, data, type Schemas } from "../api/client";
import { useAction } from "../api/query";
import { cronText } from "../operations/CronInputs";
import { useAccess } from "../session/permissions";
import { Actions, ConfirmedItem } from "../shared/buttons";
import { usePage } from "../shared/params";
import { Empty } from "../shared/states";
import { Name, Note, TablePanel } from "../shared/tables";
import { CHANNELS, TRIGGERS } from "./flow";

export function Flows() {
  const [page] = usePage();
  const flows = useQuery({
    queryKey: ["flows", page],
    queryFn: () => data(api.GET("/api/flows", { params: { query: { page, sort_name: "asc" } } })),
    placeholderData: keepPreviousData,
  });
  return (
    <TablePanel
      label="Flows"
      query={flows}
      columns={["Flow", "When", "Sends to", "Owner", ""]}
      empty={
        <Empty title="Nobody is told of anomalies yet" icon={IconRoute}>
          A flow sends a digest to an inbox, email, Slack, Teams, PagerDuty or a webhook. Managers make them.
        </Empty>
      }
      row={(flow) => <FlowRow key={flow.id} flow={flow} />}
    />
  );
}

function FlowRow({ flow }: { flow: Schemas["Flow"] }) {
  const { id, name, deactivated } = flow;
  const params = { path: { id } };
  const mayEdit = useAccess().is("Manager");
  const toggle = useAction(() =>
    api.PATCH("/api/flows/{id}/deactivated", { params, body: { deactivated: !deactivated } }),
  );
  const fire = useAction(() => api.POST("/api/flows/{id}/execute", { params }), { done: "The flow has fired" });
  const remove = useAction(() => api.DELETE("/api/flows/{id}", { params }));
  const question = {
    title: `Delete ${name}?`,
    loss: "Alerts that it has yet to deliver are dropped.",
    action: "Delete",
  };
  return (
    <Table.Tr>
      <Table.Td>
        <Group gap={6}>
          <Name>{name}</Name>
          {deactivated && <Badge color="gray">Paused</Badge>}
        </Group>
        <Note>{flow.description}</Note>
      </Table.Td>
      <Table.Td miw={220}>
        {(flow.trigger_type === "Schedule" && cronText(flow.crontab ?? "")) || TRIGGERS[flow.trigger_type]}
        <Note>{flow.filter_datastores.map((datastore) => datastore.name).join(", ")}</Note>
      </Table.Td>
      <Table.Td>
        <Group gap={4}>
          {flow.actions.map((action) => (
            <Badge key={action.uuid} color="gray">
              {CHANNELS[action.notification_type]}
            </Badge>
          ))}
        </Group>
      </Table.Td>
      <Table.Td>{flow.owner.name}</Table.Td>
      <Table.Td>
        <Actions of={name}>
          <Menu.Item component={Link} to={`/alerts/history?flow=${id}`}>
            See its history
          </Menu.Item>
          {mayEdit && (
            <>
              <Menu.Item component={Link} to={`/alerts/flows/${id}`}>
                Edit
              </Menu.Item>
              <Menu.Item onClick={() => fire.mutate()}>Fire it now</Menu.Item>
              <Menu.Item onClick={() => toggle.mutate()}>{deactivated ? "Resume" : "Pause"}</Menu.Item>
              <ConfirmedItem question={question} onConfirm={remove.mutate} />
            </>
          )}
        </Actions>
      </Table.Td>
    </Table.Tr>
  );
}
