import { Button } from "@mantine/core";
import { IconListCheck } from "@tabler/icons-react";
import { useNavigate } from "react-router";
import type { Schemas } from "../api/client";
import { showError, useAction } from "../api/query";
import { save } from "../checks/form/calls";
import { listEntry, listKindFor } from "../checks/form/draft";
import { checkPath, newCheckPath } from "../checks/paths";
import { useAccess } from "../session/permissions";

interface Props {
  field: Schemas["Field"];
  /** Of the values. */
  type: string;
  values: string[];
}

/** Saves a histogram's values as an expectedValues check, and shows it. */
export function ExpectValues({ field, type, values }: Props) {
  const navigate = useNavigate();
  const mayActivate = useAccess().can("Author", field.container.datastore_id);
  const check = { rule: "expectedValues", fields: [field.source_name] };
  // A value that does not fit the field's type is a fault, and is not to be expected.
  const list = values.map((value) => listEntry(value, listKindFor(type))).filter((entry) => entry !== undefined);
  const body = {
    ...check,
    container_id: field.container_id,
    description: `${field.name} has only the values that were profiled`,
    properties: { list },
    status: mayActivate ? "Active" : "Draft",
  };
  const create = useAction(() => save(body, false), {
    done: "Saved. If any of these values is a bad one, edit the check to take it out",
    onSuccess: (saved) => navigate(checkPath(saved)),
    onError(error) {
      showError(error);
      void navigate(newCheckPath({ ...check, container: field.container_id, properties: { list: values } }));
    },
  });
  return (
    <Button
      size="xs"
      variant="light"
      loading={create.isPending}
      onClick={() => create.mutate()}
      leftSection={<IconListCheck size={15} />}
    >
      Expect these values
    </Button>
  );
}
