/** The settings of an operation, as a form holds them. */

import type { Schemas } from "../api/client";
import { numberOrNull, textOrNull, type Numeric } from "../shared/form";
import { capitalized } from "../shared/format";
import { fromPairs, type Pair } from "../shared/PairsInput";

export type JobType = Schemas["OperationType"];

export const PURPOSES: Record<JobType, string> = {
  sync: "Finds the files, tables and views of the datastore. Each becomes a container.",
  profile: "Reads the data to describe every field, and proposes checks from what it finds.",
  scan: "Runs the Active checks, and keeps what fails as anomalies.",
  materialize: "Writes a copy of the containers to the enrichment store.",
  export: "Writes anomalies, checks or profiles to the enrichment store.",
};

export const TYPE_OPTIONS = Object.keys(PURPOSES).map((value) => ({ value, label: capitalized(value) }));

/** An empty number leaves the choice to the server. */
const NUMBERS = [
  "max_records_analyzed_per_partition",
  "max_records_per_partition",
  "histogram_max_distinct_values",
  "high_correlation_threshold",
  "max_count_testing_sample",
  "percent_testing_threshold",
  "enrichment_source_record_limit",
  "high_count_rollup_threshold",
  "greater_than_batch",
] as const;

export type JobValues = ReturnType<typeof jobValues>;

export function jobValues(job: Omit<Schemas["RunBody"], "datastore_id">) {
  return {
    type: job.type,
    container_ids: (job.container_ids ?? []).map(String),
    container_tags: job.container_tags ?? [],
    include: job.include ?? ["table", "view"],
    prune: job.prune ?? false,
    recreate: job.recreate ?? false,
    ai_effort: job.ai_effort ?? "medium",
    infer_as_draft: job.infer_as_draft ?? true,
    incremental: job.incremental ?? false,
    auto_resolve_passed_anomalies: job.auto_resolve_passed_anomalies ?? true,
    reactivate_recurring_anomalies: job.reactivate_recurring_anomalies ?? false,
    archive_duplicate_anomalies: String(job.archive_duplicate_anomalies ?? null),
    use_statistics: job.use_statistics ?? true,
    partition_filter: job.partition_filter ?? "",
    // A `datetime-local` input takes no zone.
    greater_than_time: job.greater_than_time ? new Date(job.greater_than_time).toISOString().slice(0, 19) : "",
    check_variables: Object.entries(job.check_variables ?? {}) as Pair[],
    asset_type: job.asset_type ?? "anomalies",
    include_deleted: job.include_deleted ?? false,
    ...(Object.fromEntries(NUMBERS.map((key) => [key, job[key] ?? ""])) as Record<(typeof NUMBERS)[number], Numeric>),
  };
}

export function jobBody(values: JobValues, datastore: number): Schemas["RunBody"] {
  return {
    ...values,
    ...(Object.fromEntries(NUMBERS.map((key) => [key, numberOrNull(values[key])])) as Record<
      (typeof NUMBERS)[number],
      number | null
    >),
    datastore_id: datastore,
    container_ids: values.type === "sync" ? [] : values.container_ids.map(Number),
    container_tags: values.type === "sync" ? [] : values.container_tags,
    archive_duplicate_anomalies: JSON.parse(values.archive_duplicate_anomalies) as boolean | null,
    partition_filter: textOrNull(values.partition_filter),
    greater_than_time: values.greater_than_time ? new Date(`${values.greater_than_time}Z`).toISOString() : null,
    check_variables: fromPairs(values.check_variables),
  };
}
