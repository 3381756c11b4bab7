import { ColorInput, Menu, NumberInput, Table, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { IconTag } from "@tabler/icons-react";
import { api, type Schemas } from "../api/client";
import { useTags } from "../api/lookups";
import { useAction } from "../api/query";
import { useAccess } from "../session/permissions";
import { Actions, AddButton, ConfirmedItem } from "../shared/buttons";
import { closeDialog, openDialog } from "../shared/dialogs";
import { Columns, DialogForm, textOrNull, useRefusal } from "../shared/form";
import { count } from "../shared/format";
import { Empty } from "../shared/states";
import { TablePanel } from "../shared/tables";
import { Tags } from "../shared/tags";

type Tag = Schemas["CountedTag"];

const SWATCHES = ["#4569d8", "#15aabf", "#2f9e44", "#f2b705", "#e8590c", "#e03131", "#9c36b5", "#868e96"];

export function TagTable() {
  const mayEdit = useAccess().is("Manager");
  return (
    <TablePanel
      label="Tags"
      query={useTags()}
      actions={mayEdit && <AddButton onClick={() => openDialog("New tag", <TagForm />)}>New tag</AddButton>}
      columns={["Tag", "Description", "Category", "Weight#", "Used#", mayEdit && ""]}
      empty={
        <Empty title="No tags" icon={IconTag}>
          Tags group containers, checks and anomalies for filters, scans and alerts, and can make them weigh more.
        </Empty>
      }
      row={(tag) => <Row key={tag.id} tag={tag} mayEdit={mayEdit} />}
    />
  );
}

function Row({ tag, mayEdit }: { tag: Tag; mayEdit: boolean }) {
  const { name } = tag;
  const remove = useAction(() => api.DELETE("/api/global-tags/{name}", { params: { path: { name } } }));
  const question = { title: `Delete ${name}?`, loss: "It is taken off everything that carries it.", action: "Delete" };
  return (
    <Table.Tr>
      <Table.Td>
        <Tags tags={[tag]} />
      </Table.Td>
      <Table.Td>
        <span className="wrap">{tag.description}</span>
      </Table.Td>
      <Table.Td>{tag.category}</Table.Td>
      <Table.Td className="number">
        {tag.weight_modifier > 0 && "+"}
        {tag.weight_modifier}
      </Table.Td>
      <Table.Td className="number">{count(tag.count)}</Table.Td>
      {mayEdit && (
        <Table.Td>
          <Actions of={name}>
            <Menu.Item onClick={() => openDialog(`Edit ${name}`, <TagForm stored={tag} />)}>Edit</Menu.Item>
            <ConfirmedItem question={question} onConfirm={remove.mutate} />
          </Actions>
        </Table.Td>
      )}
    </Table.Tr>
  );
}

function TagForm({ stored }: { stored?: Tag }) {
  const form = useForm({
    initialValues: {
      name: stored?.name ?? "",
      color: stored?.color ?? SWATCHES[0]!,
      description: stored?.description ?? "",
      category: stored?.category ?? "",
      weight_modifier: stored?.weight_modifier ?? 0,
    },
  });
  const refusal = useRefusal(form);
  const { values } = form;
  const body = {
    ...values,
    description: textOrNull(values.description),
    category: textOrNull(values.category),
    weight_modifier: Number(values.weight_modifier),
  };
  const save = useAction(
    () =>
      stored
        ? api.PUT("/api/global-tags/{name}", { params: { path: { name: stored.name } }, body })
        : api.POST("/api/global-tags", { body }),
    {
      onSuccess: closeDialog,
      onError: refusal.onError,
    },
  );
  return (
    <DialogForm action={save} refusal={refusal}>
      <Columns>
        <TextInput label="Name" required data-autofocus {...form.getInputProps("name")} />
        <ColorInput
          label="Colour"
          withPicker={false}
          withEyeDropper={false}
          swatches={SWATCHES}
          swatchesPerRow={SWATCHES.length}
          {...form.getInputProps("color")}
        />
      </Columns>
      <TextInput label="Description" {...form.getInputProps("description")} />
      <Columns>
        <TextInput label="Category" {...form.getInputProps("category")} />
        <NumberInput
          label="Weight"
          allowDecimal={false}
          description="Added to the weight of what carries the tag."
          {...form.getInputProps("weight_modifier")}
        />
      </Columns>
    </DialogForm>
  );
}
