import { Alert, Box, Button, Select } from "@mantine/core";
import { useForm } from "@mantine/form";
import { IconCircleCheck } from "@tabler/icons-react";
import { useNavigate } from "react-router";
import { api, ApiError, data, type Schemas } from "../api/client";
import { useDatastore } from "../api/lookups";
import { useAction } from "../api/query";
import { useAccess } from "../session/permissions";
import { byLabel, Form, useRefusal } from "../shared/form";
import { Page, Panel } from "../shared/layout";
import { LoadedPage } from "../shared/LoadedPage";
import { useId } from "../shared/params";
import { Failure } from "../shared/states";
import { definitionBody, DefinitionInputs, definitionValues } from "./definition";

const COMPUTED = {
  computed_file: "Columns computed from one container",
  computed_table: "A query over this datastore",
  computed_join: "A join of containers from any datastores",
};

export function NewContainerPage() {
  const { can } = useAccess();
  return (
    <LoadedPage query={useDatastore(useId())}>
      {(datastore) => (
        <Page
          title="New container"
          trail={[{ label: datastore.name, to: `/datastores/${datastore.id}` }]}
          description="It is profiled, checked and scanned like those that a sync finds."
        >
          {can("Editor", datastore.id) ? (
            <Box maw={760}>
              <Panel>
                <ContainerForm datastore={datastore} />
              </Panel>
            </Box>
          ) : (
            <Failure error={new ApiError(403, "Adding a container takes the Editor permission on the datastore.")} />
          )}
        </Page>
      )}
    </LoadedPage>
  );
}

function ContainerForm({ datastore }: { datastore: Schemas["Datastore"] }) {
  const navigate = useNavigate();
  const hasFiles = datastore.store_type === "dfs";
  const form = useForm({
    initialValues: definitionValues(hasFiles ? "computed_file" : "computed_table"),
    onValuesChange: (): void => validate.reset(),
  });
  const refusal = useRefusal(form);
  const body = { ...definitionBody(form.values), datastore_id: datastore.id };
  const validate = useAction(
    async (): Promise<void> => {
      refusal.clear();
      await api.POST("/api/containers/validate", { body: { container: body } });
    },
    { onError: refusal.onError, refetch: false },
  );
  const create = useAction(() => data(api.POST("/api/containers", { body })), {
    onSuccess: ({ id }) => navigate(`/containers/${id}`),
    onError: refusal.onError,
  });
  return (
    <Form
      action={create}
      refusal={refusal}
      submit="Add and profile"
      buttons={
        <Button variant="default" loading={validate.isPending} onClick={() => validate.mutate()}>
          Try it
        </Button>
      }
    >
      <Select
        label="Made of"
        data={byLabel(hasFiles ? { ...COMPUTED, file: "The files that match a pattern" } : COMPUTED)}
        {...form.getInputProps("container_type")}
      />
      <DefinitionInputs form={form} datastore={datastore.id} />
      {validate.isSuccess && <Alert color="green" icon={<IconCircleCheck />} title="The definition works" />}
    </Form>
  );
}
