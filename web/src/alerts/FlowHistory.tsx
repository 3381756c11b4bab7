import { Badge, Table } from "@mantine/core";
import { IconHistory } from "@tabler/icons-react";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, data } from "../api/client";
import { To } from "../shared/links";
import { usePage, useParam } from "../shared/params";
import { Empty } from "../shared/states";
import { Name, Note, TablePanel } from "../shared/tables";
import { When } from "../shared/When";
import { withoutActionIds } from "./flow";

export function FlowHistory() {
  const [page] = usePage();
  const [flow] = useParam("flow");
  const query = { page, flow: Number(flow) ? [Number(flow)] : undefined, sort_created: "desc" as const };
  const executions = useQuery({
    queryKey: ["executions", query],
    queryFn: () => data(api.GET("/api/flows/executions", { params: { query } })),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (state.data?.items.some((it) => !it.end_time) ? 2_000 : false),
  });
  return (
    <TablePanel
      label="History"
      query={executions}
      actions={
        query.flow && (
          <To to="/alerts/history" fz="sm">
            Only that of one flow. Show all
          </To>
        )
      }
      columns={["Flow", "Fired", "Result"]}
      empty={
        <Empty title="No flow has fired" icon={IconHistory}>
          Each time that one does, this list shows whether its alerts arrived.
        </Empty>
      }
      row={({ id, flow, start_time, end_time, result, message }) => (
        <Table.Tr key={id}>
          <Table.Td>
            <Name>{flow.name}</Name>
          </Table.Td>
          <Table.Td>
            <When time={start_time} />
          </Table.Td>
          <Table.Td>
            {!end_time ? (
              <Badge color="blue">Sending</Badge>
            ) : result === "success" ? (
              <Badge color="green">Delivered</Badge>
            ) : (
              <Badge color="red">Not delivered</Badge>
            )}
            <Note>{withoutActionIds(message)}</Note>
          </Table.Td>
        </Table.Tr>
      )}
    />
  );
}
