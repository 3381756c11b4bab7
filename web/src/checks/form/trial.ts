import { findNodeAtLocation, parseTree, type Node } from "jsonc-parser";
import { markedRecord, type MarkedRecord } from "../../anomalies/records/marking";
import { api, data, type Schemas } from "../../api/client";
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
