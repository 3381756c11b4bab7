import { Button, Group, Text, ThemeIcon, VisuallyHidden } from "@mantine/core";
import { IconCheck } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link, useLocation } from "react-router";
import type { Schemas } from "../api/client";
import { useUnfinished } from "../operations/activity";
import { PURPOSES, type JobType } from "../operations/job";
import { openRunForm } from "../operations/RunForm";
import { useAccess } from "../session/permissions";
import { plural } from "../shared/format";
import { useContainers } from "./containers";

const STEPS = ["Sync", "Profile", "Review checks", "Scan"];

/** Leads from a new datastore to its first scan, and then goes away. */
export function NextStep({ datastore }: { datastore: Schemas["Datastore"] }) {
  const { id, metrics } = datastore;
  const { can } = useAccess();
  const { pathname } = useLocation();
  const containers = useContainers(id).data;
  const isBusy = useUnfinished(id).length > 0;
  if (!containers || containers.some((it) => it.metrics.last_scanned && it.metrics.active_checks > 0)) return null;

  const run = (type: JobType, label: string) =>
    can("Editor", id) && <Button onClick={() => openRunForm(type, { datastore })}>{label}</Button>;
  const go = (to: string, label: string) =>
    !to.startsWith(pathname + "?") && (
      <Button component={Link} to={to}>
        {label}
      </Button>
    );
  const drafts = metrics.quality_checks - metrics.active_checks;
  const next = (): [step: number, text: string, action: ReactNode] => {
    if (containers.length === 0) {
      const hasLooked = datastore.latest_operation?.result === "success";
      return [
        0,
        hasLooked
          ? "The sync found no data. Check the path under Settings, or add files, and sync again."
          : PURPOSES.sync,
        run("sync", "Sync the datastore"),
      ];
    }
    if (containers.every((it) => !it.metrics.last_profiled)) {
      return [
        1,
        `The sync found ${plural(containers.length, "container")}. A profile describes every field, and proposes checks.`,
        run("profile", "Profile the data"),
      ];
    }
    if (metrics.active_checks > 0) {
      const left = drafts > 0 ? ` It leaves out the ${plural(drafts, "draft")}.` : "";
      return [
        3,
        `A scan runs the ${plural(metrics.active_checks, "active check")}, and keeps what fails as anomalies.${left}`,
        run("scan", "Run the first scan"),
      ];
    }
    if (drafts > 0) {
      const text = `${plural(drafts, "check is", "checks are")} waiting for review. Inferred checks describe the data as it is now: activate those that must always hold.`;
      return [2, text, can("Author", id) && go(`/datastores/${id}/checks?status=Draft`, "Review the checks")];
    }
    return [
      2,
      "There are no checks yet. Write one, or profile again and have them inferred.",
      can("Drafter", id) && go(`/checks/new?datastore=${id}`, "Write a check"),
    ];
  };
  const [step, text, action] = next();

  return (
    <section className="panel" aria-label="Getting started">
      <ol className="steps">
        {STEPS.map((label, index) => (
          <li key={label} aria-current={index === step ? "step" : undefined}>
            <ThemeIcon
              size={22}
              radius="xl"
              fz="xs"
              variant={index === step ? "filled" : "light"}
              color={index < step ? "green" : index > step ? "gray" : undefined}
            >
              {index < step ? <IconCheck size={14} /> : index + 1}
            </ThemeIcon>
            {label}
            {index < step && <VisuallyHidden>(done)</VisuallyHidden>}
          </li>
        ))}
      </ol>
      {!isBusy && (
        <Group px="md" pb="sm" justify="space-between" gap="xs">
          <Text size="sm" flex="1 1 320px">
            {text}
            {!can("Editor", id) && " The datastore's Editors run its operations."}
          </Text>
          {action}
        </Group>
      )}
    </section>
  );
}
