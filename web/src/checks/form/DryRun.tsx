import { Alert, Stack, Text } from "@mantine/core";
import { IconAlertTriangle, IconCircleCheck, IconCircleX } from "@tabler/icons-react";
import { findNodeAtLocation, parseTree, type Node } from "jsonc-parser";
import { markedRecord, type MarkedRecord } from "../../anomalies/records/marking";
import { RecordTable } from "../../anomalies/records/Records";
import { api, data, type Schemas } from "../../api/client";
import { count, plural } from "../../shared/format";
import type { JsonObject } from "../exact";
import { exactly } from "./calls";

export interface Trial {
  result: Schemas["DryRun"];
  records: MarkedRecord[];
  /** The most rows that were read of each file, or 0 for all. */
  limit: number;
}

export async function dryRun(body: JsonObject, variables: Record<string, string>, limit: number): Promise<Trial> {
  const settings = { check_variables: variables, max_records_analyzed_per_partition: limit };
  const text = await data(
    api.POST("/api/quality-checks/dry-run", { ...exactly({ ...body, ...settings }), parseAs: "text" }),
  );
  const result = JSON.parse(text) as Schemas["DryRun"];
  const tree = parseTree(text)!;
  const records = result.anomalies.flatMap((anomaly, index) => {
    const rows: Node[] = findNodeAtLocation(tree, ["anomalies", index, "source_records"])?.children ?? [];
    return rows.map((row, position) => markedRecord(text, row, position, [anomaly]));
  });
  return { result, records, limit };
}

interface DryRunResultProps {
  trial: Trial;
  isStale: boolean;
  /** The rule judges single rows, and so counts those that it tested. */
  byRow: boolean;
}

export function DryRunResult({ trial: { result, records, limit }, isStale, byRow }: DryRunResultProps) {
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
