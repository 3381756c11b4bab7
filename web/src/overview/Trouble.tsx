import { Badge, Table } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { api, data, type Query, type Schemas } from "../api/client";
import { CheckState } from "../checks/marks";
import { ruleLabel } from "../checks/rules";
import { count, plural } from "../shared/format";
import { Panel } from "../shared/layout";
import { To } from "../shared/links";
import type { Scope } from "../shared/scope";
import { Failure } from "../shared/states";
import { Note } from "../shared/tables";

const SHOWN = 6;

/** The checks that fail, could not run, or passed without testing all the data. It shows nothing if there are none. */
export function Trouble({ scope }: { scope?: Scope }) {
  return (
    <div className="halves">
      <Checks title="Failing checks" scope={scope} filter={{ is_passing: false }} />
      <Checks title="Checks that could not run" scope={scope} filter={{ has_error: true }} />
      <Checks
        title="Checks that did not test all the data"
        scope={scope}
        filter={{ is_passing: true, has_caveat: true }}
      />
    </div>
  );
}

function Checks({ title, scope, filter }: { title: string; scope?: Scope; filter: Query<"/api/quality-checks"> }) {
  const place = scope?.container ? { container: [scope.container] } : scope && { datastore: [scope.datastore] };
  const picked = { ...place, status: ["Active" as const], ...filter };
  const checks = useQuery({
    queryKey: ["trouble", picked],
    queryFn: () => data(api.GET("/api/quality-checks", { params: { query: { ...picked, size: SHOWN } } })),
  });
  if (checks.error) return <Failure error={checks.error} retry={checks.refetch} />;
  if (!checks.data?.total) return null;
  const all = new URLSearchParams(Object.entries(picked).map(([key, value]) => [key, String(value)]));
  return (
    <Panel
      title={title}
      flush
      actions={
        checks.data.total > SHOWN && (
          <To to={`/checks?${all}`} fz="sm">
            All {count(checks.data.total)}
          </To>
        )
      }
    >
      <Table horizontalSpacing="md">
        <Table.Tbody>
          {checks.data.items.map((check) => (
            <Row key={check.id} check={check} />
          ))}
        </Table.Tbody>
      </Table>
    </Panel>
  );
}

function Row({ check }: { check: Schemas["Check"] }) {
  return (
    <Table.Tr>
      <Table.Td>
        <To to={`/checks/${check.id}`} lineClamp={2}>
          {check.description || check.meaning}
        </To>
        <Note>
          {check.container?.name} · {check.last_error ?? ruleLabel(check.rule_type)}
        </Note>
      </Table.Td>
      <Table.Td className="number">
        {check.active_anomaly_count > 0 ? (
          <Badge color="red">{plural(check.active_anomaly_count, "anomaly", "anomalies")}</Badge>
        ) : (
          check.is_passing && <CheckState check={check} />
        )}
      </Table.Td>
    </Table.Tr>
  );
}
