/** A flow as a form holds it. */

import { randomId } from "@mantine/hooks";
import type { Schemas } from "../api/client";
import { localZone } from "../operations/CronInputs";
import { numberOrNull, textOrNull, type Numeric } from "../shared/form";

export const TRIGGERS: Record<Schemas["Trigger"], string> = {
  Anomaly: "A scan finds anomalies, is incomplete, or recovers",
  Operation: "An operation ends",
  ContainerScan: "A container has been scanned",
  PartitionScan: "A container's partitions have been scanned",
  Schedule: "On a schedule",
  Manual: "Only by hand",
};

export const CHANNELS: Record<Schemas["Channel"], string> = {
  InApp: "Inbox in Fieldwarden",
  Email: "Email",
  Slack: "Slack",
  "Microsoft Teams": "Microsoft Teams",
  PagerDuty: "PagerDuty",
  Webhook: "Webhook",
  HttpAction: "HTTP action",
};

const ACTION_ID = "action-";

/** The server starts each error with the id of its action. Those that the form made up mean nothing to a reader. */
export function withoutActionIds(errors: string | null | undefined): string | undefined {
  return errors?.replaceAll(new RegExp(`${ACTION_ID}\\w+: `, "g"), "");
}

type ActionValues = ReturnType<typeof actionValues>;
export type FlowValues = ReturnType<typeof flowValues>;

export function actionValues(stored?: Schemas["Action"]) {
  const { url, emails, email_subject, severity } = stored?.parameters ?? {};
  return {
    uuid: stored?.uuid ?? randomId(ACTION_ID),
    /** The channel whose secret the server holds. */
    storedChannel: stored?.notification_type,
    notification_type: stored?.notification_type ?? "InApp",
    parent_action_uuid: stored?.parent_action_uuid ?? null,
    parameters: {
      url: url ?? "",
      emails: emails ?? "",
      email_subject: email_subject ?? "",
      severity: severity ?? "error",
      routing_key: "",
    },
    tokenized_message: stored?.tokenized_message ?? "",
    auth_type: stored?.auth_type ?? "sign",
    secret: "",
  };
}

export function isWebhook(channel: Schemas["Channel"]): boolean {
  return channel === "Webhook" || channel === "HttpAction";
}

/** A secret that is left empty is left out, which keeps the stored one. */
export function actionBody(values: ActionValues): Schemas["ActionBody"] {
  const { uuid, notification_type: channel, parameters, auth_type } = values;
  const [url, routing_key] = [parameters.url || undefined, parameters.routing_key || undefined];
  const byChannel: Partial<Record<Schemas["Channel"], Schemas["ActionParameters"]>> = {
    InApp: {},
    Email: { emails: parameters.emails, email_subject: textOrNull(parameters.email_subject) },
    PagerDuty: { url, routing_key, severity: parameters.severity },
  };
  const credential =
    auth_type === "none"
      ? { secret: "" }
      : {
          secret: values.secret || undefined,
          auth_type: auth_type === "sign" ? null : (auth_type as Schemas["AuthType"]),
        };
  return {
    uuid,
    notification_type: channel,
    parent_action_uuid: values.parent_action_uuid,
    parameters: byChannel[channel] ?? { url },
    tokenized_message: textOrNull(values.tokenized_message),
    ...(isWebhook(channel) && credential),
  };
}

export function flowValues(stored?: Schemas["Flow"]) {
  return {
    name: stored?.name ?? "",
    description: stored?.description ?? "",
    trigger_type: stored?.trigger_type ?? "Anomaly",
    filter_datastores: stored?.datastore_ids.map(String) ?? [],
    tags: stored?.tags ?? [],
    check_rule_types: stored?.check_rule_types ?? [],
    weight_threshold: (stored?.weight_threshold ?? "") as Numeric,
    filter_operation_type: stored?.filter_operation_type ?? [],
    filter_operation_result: stored?.filter_operation_result ?? null,
    team_ids: stored?.team_ids.map(String) ?? [],
    crontab: stored?.crontab ?? "0 8 * * 1-5",
    timezone: stored?.timezone ?? localZone,
    actions: stored?.actions.map(actionValues) ?? [actionValues()],
  };
}

/** Which filters a trigger has. */
export function filtersOf(trigger: Schemas["Trigger"]): Record<"data" | "anomalies" | "operations" | "clock", boolean> {
  const data = trigger !== "Manual" && trigger !== "Schedule";
  return {
    data,
    anomalies: data && trigger !== "Operation",
    operations: trigger === "Operation",
    clock: trigger === "Schedule",
  };
}

/** A filter that the form does not show must not go on filtering. */
export function flowBody(values: FlowValues): Schemas["FlowBody"] {
  const has = filtersOf(values.trigger_type);
  const uuids = values.actions.map((action) => action.uuid);
  return {
    name: values.name,
    description: textOrNull(values.description),
    trigger_type: values.trigger_type,
    filter_datastores: has.data ? values.filter_datastores.map(Number) : [],
    tags: has.data ? values.tags : [],
    check_rule_types: has.anomalies ? values.check_rule_types : [],
    weight_threshold: has.anomalies ? numberOrNull(values.weight_threshold) : null,
    filter_operation_type: has.operations ? values.filter_operation_type : [],
    filter_operation_result: has.operations ? values.filter_operation_result : null,
    team_ids: values.team_ids.map(Number),
    crontab: has.clock ? values.crontab : null,
    timezone: has.clock ? values.timezone : null,
    actions: values.actions.map((action) =>
      actionBody({ ...action, parent_action_uuid: uuids.find((uuid) => uuid === action.parent_action_uuid) ?? null }),
    ),
  };
}
