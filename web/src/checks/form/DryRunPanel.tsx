import { Alert, NativeSelect, Stack, Text } from "@mantine/core";
import { IconAlertTriangle, IconCircleCheck, IconCircleX } from "@tabler/icons-react";
import { useEffect, useRef } from "react";
import { RecordTable } from "../../anomalies/records/Records";
import { count, plural } from "../../shared/format";
import { Panel } from "../../shared/layout";
import { Variables } from "../Variables";
import type { Trial } from "./trial";

import type { Editing } from "./useEditing";

export function DryRunPanel({ editing: { form, trial, isTrialStale, run } }: { editing: Editing }) {
  const result = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (trial.data) result.current?.scrollIntoView({ block: "nearest" });
  }, [trial.data]);
  const limits = [1000, 100_000].map((rows) => ({
    value: String(rows),
    label: `First ${count(rows)} rows of each file`,
  }));
  return (
    <Panel
      title="Dry run"
      actions={
        <NativeSelect
          size="xs"
          aria-label="Rows to read"
          data={[{ value: "0", label: "All rows" }, ...limits]}
          value={run.limit}
          onChange={(event) => run.setLimit(Number(event.currentTarget.value))}
        />
      }
    >
      <Stack gap="sm" ref={result}>
        <Variables names={run.variableNames} values={run.variables} onChange={run.setVariables} />
        {trial.data ? (
          <DryRunResult trial={trial.data} isStale={isTrialStale} byRow={form?.rule.by_row ?? false} />
        ) : (
          <Text size="sm" c="dimmed">
            {trial.isPending
              ? "Reading the data."
              : "A dry run tries the check on the data as it is now, and stores nothing."}
          </Text>
        )}
      </Stack>
    </Panel>
  );
}

interface DryRunResultProps {
  trial: Trial;
  isStale: boolean;
  /** The rule judges single rows, and so counts those that it tested. */
  byRow: boolean;
}

function DryRunResult({ trial: { result, records, limit }, isStale, byRow }: DryRunResultProps) {
  const { verdict, evaluated, failed, anomaly_count: anomalies } = result;
  const passed = limit ? `Passes on the first ${count(limit)} rows of each file` : "Passes";
  const [color, icon, title] = {
    passed: [limit || result.warnings.length > 0 ? "yellow" : "green", <IconCircleCheck />, passed] as const,
    failed: ["red", <IconCircleX />, "Fails"] as const,
    incomplete: ["orange", <IconAlertTriangle />, "Could not be fully evaluated"] as const,
    idle: ["yellow", <IconAlertTriangle />, "No row was tested, so nothing could fail"] as const,
  }[verdict === "passed" && byRow && evaluated === 0 ? "idle" : verdict];
  return (
    <Stack gap="sm">
      <Alert
        color={isStale ? "gray" : color}
        icon={icon}
        title={isStale ? "The check has changed since this run. Run it again." : title}
      >
        <Stack gap={4} className="wrap">
          {result.error ? (
            <Text size="sm">{result.error}</Text>
          ) : (
            <Text size="sm">
              {plural(result.records_processed, "row")} read
              {evaluated > 0 && `, ${count(evaluated)} tested, ${count(failed)} failed`}. A scan would raise{" "}
              {plural(anomalies, "anomaly", "anomalies")}.
            </Text>
          )}
          {result.warnings.map((warning, index) => (
            <Text key={index} size="sm">
              {warning}
            </Text>
          ))}
        </Stack>
      </Alert>
      {result.anomalies.length > 0 && (
        <Stack component="ul" gap={2} m={0} pl="md" fz="sm" aria-label="Anomalies that a scan would raise">
          {result.anomalies.map((anomaly, index) => (
            <li key={index} className="wrap">
              {anomaly.message}
            </li>
          ))}
          {anomalies > result.anomalies.length && <li>And {count(anomalies - result.anomalies.length)} more</li>}
        </Stack>
      )}
      {records.length > 0 && <RecordTable records={records} />}
    </Stack>
  );
}
