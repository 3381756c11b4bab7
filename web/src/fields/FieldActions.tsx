import { Button, Menu, Textarea, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { IconPlus } from "@tabler/icons-react";
import { Link } from "react-router";
import { api, type Schemas } from "../api/client";
import { useAction } from "../api/query";
import { newCheckPath } from "../checks/paths";
import { useAccess } from "../session/permissions";
import { Actions, ConfirmedItem } from "../shared/buttons";
import { closeDialog, confirm, openDialog } from "../shared/dialogs";
import { DialogForm, textOrNull, useRefusal } from "../shared/form";
import { useLeave } from "../shared/leave";
import { TagPicker } from "../shared/tags";

type Field = Schemas["Field"];

export function FieldActions({ field }: { field: Field }) {
  const { id, name, status, container } = field;
  const { can } = useAccess();
  const leave = useLeave();
  const params = { path: { id } };
  const setStatus = useAction((status: Schemas["FieldStatus"]) =>
    api.PUT("/api/fields/{id}", { params, body: { status } }),
  );
  const exclude = useAction(() => api.DELETE("/api/fields/{id}", { params }));
  const restore = useAction(() => api.POST("/api/fields/{id}/restore", { params }), {
    done: "Restored. Its checks stay archived",
  });
  const remove = useAction(() => api.DELETE("/api/fields/{id}", { params: { ...params, query: { archive: false } } }), {
    onSuccess: () => leave(`/containers/${container.id}/fields`),
  });
  const questions = {
    unmask: {
      title: `Unmask ${name}?`,
      loss: "Everyone who may read the datastore will see its values, in old anomalies too.",
      action: "Unmask",
    },
    exclude: {
      title: `Exclude ${name}?`,
      loss: "Profiles leave it and its members out, and their checks are archived. You can restore the field later.",
      action: "Exclude",
    },
    remove: {
      title: `Delete ${name}?`,
      loss: "It and its members are deleted with their profiles. A profile brings back what is still in the data.",
      action: "Delete",
    },
  };
  const isExcluded = status === "excluded";
  return (
    <>
      {can("Drafter", container.datastore_id) && !isExcluded && (
        <Button
          component={Link}
          to={newCheckPath({ container: container.id, fields: [field.source_name] })}
          leftSection={<IconPlus size={16} />}
        >
          Add a check
        </Button>
      )}
      {can("Editor", container.datastore_id) && (
        <>
          {isExcluded && (
            <Button loading={restore.isPending} onClick={() => restore.mutate()}>
              Restore
            </Button>
          )}
          <Actions of={name} large>
            <Menu.Item onClick={() => openDialog(`Edit ${name}`, <FieldForm field={field} />)}>Edit</Menu.Item>
            {status === "active" && <Menu.Item onClick={() => setStatus.mutate("masked")}>Mask its values</Menu.Item>}
            {status === "masked" && (
              <Menu.Item onClick={() => confirm(questions.unmask, () => setStatus.mutate("active"))}>Unmask</Menu.Item>
            )}
            {!isExcluded && <ConfirmedItem question={questions.exclude} onConfirm={exclude.mutate} />}
            {status !== "masked" && <ConfirmedItem question={questions.remove} onConfirm={remove.mutate} />}
          </Actions>
        </>
      )}
    </>
  );
}

function FieldForm({ field }: { field: Field }) {
  const canBeRenamed = field.column_origin === "declared" && !["Array", "Struct", "MapType"].includes(field.type);
  const form = useForm({
    initialValues: {
      name: field.name,
      description: field.description ?? "",
      tags: field.global_tags.map((tag) => tag.name),
    },
  });
  const refusal = useRefusal(form);
  const body = { ...form.values, description: textOrNull(form.values.description) };
  const save = useAction(() => api.PUT("/api/fields/{id}", { params: { path: { id: field.id } }, body }), {
    onSuccess: closeDialog,
    onError: refusal.onError,
  });
  return (
    <DialogForm action={save} refusal={refusal}>
      <TextInput
        label="Name"
        required
        disabled={!canBeRenamed}
        description={
          canBeRenamed
            ? `SQL and anomalies keep to ${field.source_name}.`
            : "Arrays, structs and their members are named by the source."
        }
        {...form.getInputProps("name")}
      />
      <Textarea label="Description" data-autofocus {...form.getInputProps("description")} />
      <TagPicker {...form.getInputProps("tags")} />
    </DialogForm>
  );
}
