import { Divider, Select, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { api, type Schemas } from "../api/client";
import { useDatastores } from "../api/lookups";
import { useAction } from "../api/query";
import { useAccess } from "../session/permissions";
import { closeDialog } from "../shared/dialogs";
import { byId, Columns, DialogForm, textOrNull, useRefusal } from "../shared/form";
import { capitalized } from "../shared/format";
import { CronInputs, localZone } from "./CronInputs";
import { jobBody, jobValues } from "./job";
import { JobInputs } from "./JobInputs";

export function ScheduleForm({ schedule, datastoreId }: { schedule?: Schemas["Schedule"]; datastoreId?: number }) {
  const { can } = useAccess();
  const datastores = (useDatastores().data ?? []).filter((it) => !it.enrichment_only && can("Editor", it.id));
  const fixed = schedule?.datastore.id ?? datastoreId;
  const form = useForm({
    initialValues: {
      ...jobValues(schedule ?? { type: "scan" }),
      datastore_id: String(fixed ?? datastores[0]?.id),
      name: schedule?.name ?? "",
      crontab: schedule?.crontab ?? "0 2 * * *",
      timezone: schedule?.timezone ?? localZone,
    },
  });
  form.watch("datastore_id", () => form.setFieldValue("container_ids", []));
  const refusal = useRefusal(form);
  const save = useAction(
    () => {
      const { name, crontab, timezone, datastore_id } = form.values;
      const body = { ...jobBody(form.values, Number(datastore_id)), name: textOrNull(name), crontab, timezone };
      return schedule
        ? api.PUT("/api/operations/schedule/{id}", { params: { path: { id: schedule.id } }, body })
        : api.POST("/api/operations/schedule", { body });
    },
    { done: "The schedule is saved", onSuccess: closeDialog, onError: refusal.onError },
  );
  const datastore = datastores.find(({ id }) => String(id) === form.values.datastore_id);
  const types = ["sync", "profile", "scan", ...(datastore?.enrich_datastore ? ["export", "materialize"] : [])];
  return (
    <DialogForm action={save} refusal={refusal}>
      <TextInput label="Name" placeholder="Nightly scan" data-autofocus {...form.getInputProps("name")} />
      <CronInputs crontab={form.getInputProps("crontab")} timezone={form.getInputProps("timezone")} />
      <Divider />
      <Columns>
        <Select
          label="Datastore"
          disabled={fixed !== undefined}
          data={byId(datastores)}
          {...form.getInputProps("datastore_id")}
        />
        <Select
          label="Operation"
          disabled={!!schedule}
          data={types.map((value) => ({ value, label: capitalized(value) }))}
          {...form.getInputProps("type")}
        />
      </Columns>
      {datastore && <JobInputs form={form} datastore={datastore} />}
    </DialogForm>
  );
}
