import { Button, Menu } from "@mantine/core";
import { useForm } from "@mantine/form";
import { IconChartBar, IconPlayerPlay, IconRefresh } from "@tabler/icons-react";
import { api, type Schemas } from "../api/client";
import { useAction } from "../api/query";
import { useAccess } from "../session/permissions";
import { Actions } from "../shared/buttons";
import { closeDialog, openDialog } from "../shared/dialogs";
import { DialogForm, useRefusal } from "../shared/form";
import { capitalized } from "../shared/format";
import { jobBody, jobValues, type JobType } from "./job";
import { JobInputs } from "./JobInputs";

interface Target {
  datastore: Schemas["Datastore"];
  container?: Schemas["ContainerStub"] | Schemas["Container"];
}

export function openRunForm(type: JobType, target: Target): void {
  openDialog(
    `${capitalized(type)} ${(target.container ?? target.datastore).name}`,
    <RunForm type={type} {...target} />,
  );
}

function RunForm({ type, datastore, container }: Target & { type: JobType }) {
  const form = useForm({ initialValues: jobValues({ type, container_ids: container && [container.id] }) });
  const refusal = useRefusal(form);
  const run = useAction(() => api.POST("/api/operations/run", { body: jobBody(form.values, datastore.id) }), {
    onSuccess: closeDialog,
    onError: refusal.onError,
  });
  return (
    <DialogForm
      action={run}
      refusal={refusal}
      submit={`Start the ${type === "materialize" ? "copy" : type}`}
      submitProps={{ "data-autofocus": true }}
    >
      <JobInputs form={form} datastore={datastore} />
    </DialogForm>
  );
}

/** The operations that the user may start on a datastore or a container. */
export function RunButtons(target: Target) {
  const { datastore, container } = target;
  if (!useAccess().can("Editor", datastore.id) || datastore.enrichment_only) return null;
  const isEmpty = datastore.metrics.containers === 0;
  return (
    <>
      {!container && (
        <Button variant="default" leftSection={<IconRefresh size={16} />} onClick={() => openRunForm("sync", target)}>
          Sync
        </Button>
      )}
      <Button
        variant="default"
        disabled={isEmpty}
        leftSection={<IconChartBar size={16} />}
        onClick={() => openRunForm("profile", target)}
      >
        Profile
      </Button>
      <Button disabled={isEmpty} leftSection={<IconPlayerPlay size={16} />} onClick={() => openRunForm("scan", target)}>
        Scan
      </Button>
      {datastore.enrich_datastore && (
        <Actions of={(container ?? datastore).name} large>
          <Menu.Item onClick={() => openRunForm("export", target)}>Export to the enrichment store</Menu.Item>
          <Menu.Item onClick={() => openRunForm("materialize", target)}>Materialize a copy</Menu.Item>
        </Actions>
      )}
    </>
  );
}
