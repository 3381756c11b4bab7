import { Box, Button, Divider, MultiSelect, NumberInput, Select, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { IconPlus } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate } from "react-router";
import { api, ApiError, data, type Schemas } from "../api/client";
import { useDatastores, useRuleTypes, useTeamListing } from "../api/lookups";
import { useAction } from "../api/query";
import { ruleLabel } from "../checks/rules";
import { CronInputs } from "../operations/CronInputs";
import { TYPE_OPTIONS } from "../operations/job";
import { useAccess } from "../session/permissions";
import { byId, byLabel, Columns, Form, useRefusal } from "../shared/form";
import { Page, Panel } from "../shared/layout";
import { useId } from "../shared/params";
import { Failure, Loaded } from "../shared/states";
import { TagPicker } from "../shared/tags";
import { ActionInputs } from "./ActionInputs";
import { actionValues, filtersOf, flowBody, flowValues, TRIGGERS } from "./flow";

const LIST = "/alerts/flows";

export function FlowPage() {
  const id = useId();
  const mayEdit = useAccess().is("Manager");
  const flow = useQuery({
    queryKey: ["flow", id],
    queryFn: () => data(api.GET("/api/flows/{id}", { params: { path: { id } } })),
    enabled: id !== 0,
    gcTime: 0,
  });
  return (
    <Page
      title={id ? "Edit the flow" : "New flow"}
      trail={[{ label: "Alerts", to: LIST }]}
      description="It tells only of the datastores that you may read."
    >
      {mayEdit ? (
        <Box maw={760}>
          <Panel>{id ? <Loaded query={flow}>{(stored) => <FlowForm stored={stored} />}</Loaded> : <FlowForm />}</Panel>
        </Box>
      ) : (
        <Failure error={new ApiError(403, "Changing flows takes the Manager role.")} />
      )}
    </Page>
  );
}

function FlowForm({ stored }: { stored?: Schemas["Flow"] }) {
  const navigate = useNavigate();
  const { can } = useAccess();
  const datastores = useDatastores().data?.filter((it) => !it.enrichment_only && can("Reporter", it.id));
  const rules = useRuleTypes().data?.map(({ name }) => ({ value: name, label: ruleLabel(name) }));
  const teams = useTeamListing().data;
  const form = useForm({ initialValues: flowValues(stored) });
  const refusal = useRefusal(form);
  const save = useAction(
    () => {
      const body = flowBody(form.values);
      return stored
        ? api.PUT("/api/flows/{id}", { params: { path: { id: stored.id } }, body })
        : api.POST("/api/flows", { body });
    },
    { done: "The flow is saved", onSuccess: () => navigate(LIST), onError: refusal.onError },
  );
  const { values } = form;
  const has = filtersOf(values.trigger_type);
  const any = (picked: unknown[]) => (picked.length === 0 ? "Any" : undefined);
  return (
    <Form
      action={save}
      refusal={refusal}
      buttons={
        <Button variant="default" component={Link} to={LIST}>
          Cancel
        </Button>
      }
    >
      <Columns>
        <TextInput label="Name" required autoFocus {...form.getInputProps("name")} />
        <TextInput label="Description" {...form.getInputProps("description")} />
      </Columns>
      <Select label="When" data={byLabel(TRIGGERS)} {...form.getInputProps("trigger_type")} />
      {has.clock && <CronInputs crontab={form.getInputProps("crontab")} timezone={form.getInputProps("timezone")} />}
      {has.data && (
        <Columns>
          <MultiSelect
            label="Datastores"
            placeholder={any(values.filter_datastores)}
            searchable
            data={byId(datastores)}
            {...form.getInputProps("filter_datastores")}
          />
          <TagPicker placeholder={any(values.tags)} {...form.getInputProps("tags")} />
        </Columns>
      )}
      {has.anomalies && (
        <Columns>
          <MultiSelect
            label="Rules"
            placeholder={any(values.check_rule_types)}
            searchable
            data={rules}
            {...form.getInputProps("check_rule_types")}
          />
          <NumberInput
            label="Least weight of an anomaly"
            placeholder="Any"
            allowDecimal={false}
            {...form.getInputProps("weight_threshold")}
          />
        </Columns>
      )}
      {has.operations && (
        <Columns>
          <MultiSelect
            label="Operations"
            placeholder={any(values.filter_operation_type)}
            data={TYPE_OPTIONS}
            {...form.getInputProps("filter_operation_type")}
          />
          <Select
            label="Result"
            placeholder="Any"
            clearable
            data={byLabel({ success: "Ran to its end", failure: "Could not run", aborted: "Aborted" })}
            {...form.getInputProps("filter_operation_result")}
          />
        </Columns>
      )}
      <Divider mt="xs" />
      {values.actions.map(({ uuid }, index) => (
        <ActionInputs key={uuid} form={form} index={index} />
      ))}
      <div>
        <Button
          size="xs"
          variant="default"
          leftSection={<IconPlus size={14} />}
          onClick={() => form.insertListItem("actions", actionValues())}
        >
          Add an action
        </Button>
      </div>
      {values.actions.some((action) => action.notification_type === "InApp") && (
        <MultiSelect
          label="Whose inboxes"
          placeholder={values.team_ids.length === 0 ? "Yours" : undefined}
          description="The members of these teams."
          data={byId(teams)}
          {...form.getInputProps("team_ids")}
        />
      )}
    </Form>
  );
}
