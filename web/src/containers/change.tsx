import { Checkbox } from "@mantine/core";
import { useState, type ReactNode } from "react";
import { api, type ApiError, type Schemas } from "../api/client";
import { useAction } from "../api/query";

interface Change {
  save: (body: Schemas["ContainerBody"]) => void;
  isPending: boolean;
  /** Appears once the server has said that the change drops fields which checks use. */
  insist: ReactNode;
}

/** Changes how a container is read. */
export function useReadingChange(id: number, onError: (error: ApiError) => void): Change {
  const [force, setForce] = useState<boolean>();
  const action = useAction(
    (body: Schemas["ContainerBody"]) =>
      api.PUT("/api/containers/{id}", { params: { path: { id } }, body: { ...body, force_drop_fields: force } }),
    {
      done: "Saved. A change to how it is read starts a profile",
      onSuccess: () => setForce(undefined),
      onError(error) {
        if (error.message.includes("force_drop_fields")) setForce(false);
        onError(error);
      },
    },
  );
  const insist = force !== undefined && (
    <Checkbox
      label="Go ahead, although checks use fields that disappear"
      checked={force}
      onChange={() => setForce(!force)}
    />
  );
  return { save: action.mutate, isPending: action.isPending, insist };
}
