import { Alert, Anchor, Button, Group, Stack, Text } from "@mantine/core";
import { IconAlertTriangle, IconInfoCircle, IconPlayerPlay } from "@tabler/icons-react";
import { useEffect, useRef, type ReactNode } from "react";
import { Link } from "react-router";
import { useContainerListing } from "../../api/lookups";
import { useAccess } from "../../session/permissions";
import { Panel } from "../../shared/layout";
import { Failure } from "../../shared/states";
import { sentence, type Rule } from "../rules";
import { About } from "./About";
import { Aside } from "./Aside";
import { errorAt, FormContext } from "./context";
import { DryRunPanel } from "./DryRunPanel";
import { WHOLE_FORM } from "./errors";
import "./form.css";
import { LeaveGuard } from "./LeaveGuard";
import { ContainerPicker } from "./pickers";
import { Properties } from "./Properties";
import { Reach } from "./Reach";
import { RulePicker } from "./RulePicker";
import type { Start } from "./start";
import { ChosenFields, DerivedFields, ElementContext } from "./Subject";
import { useEditing, type Editing } from "./useEditing";

interface CheckFormProps {
  start: Start;
  rules: Rule[];
  isTemplate: boolean;
  /** Where Cancel leads. */
  back: string;
}

export function CheckForm({ start, rules, isTemplate, back }: CheckFormProps) {
  const { can } = useAccess();
  const { stored, template } = start;
  const editing = useEditing(start, rules, isTemplate);
  const { draft, change, errors, failures, form, opinion, saving, trial } = editing;
  const datastoreId = useContainerListing().data?.find(({ id }) => id === draft.containerId)?.datastore_id;
  const mayActivate = can("Author", stored?.container?.datastore_id ?? datastoreId);

  const root = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (failures > 0) showFirstError(root.current!);
  }, [failures]);

  function chooseRule(rule: Rule): void {
    const wasDerived = form?.rule.fields === "derived";
    const kept = { none: 0, derived: 0, one: 1, one_or_more: Infinity }[rule.fields];
    change({
      rule: rule.name,
      properties: {},
      listKind: undefined,
      fields: wasDerived ? [] : draft.fields.slice(0, kept),
    });
  }

  const saveButton = (label: string, status?: "Active" | "Draft", isMain = true) => (
    <Button
      variant={isMain ? "filled" : "default"}
      disabled={!form || editing.fields.isLoading}
      loading={saving.isPending}
      onClick={() => editing.save(status)}
    >
      {label}
    </Button>
  );

  return (
    <Stack ref={root} className="check-form">
      <LeaveGuard isDirty={editing.isDirty} />
      <Notice start={start} editing={editing} />
      <FormContext value={form ?? null}>
        <div className="with-aside">
          <Stack miw={0}>
            <Panel title="Test">
              <Stack>
                <div className="property-grid">
                  {!isTemplate && (
                    <ContainerPicker
                      required
                      label="Container"
                      disabled={stored !== undefined}
                      offered={(id) => can("Drafter", id) && (start.datastoreId ?? id) === id}
                      error={errorAt(errors, "container_id")}
                      value={draft.containerId}
                      onChange={(containerId) => change({ containerId, ownerId: null, assigneeId: null })}
                    />
                  )}
                  <RulePicker
                    required
                    label="Rule"
                    rules={rules}
                    disabled={(stored ?? template) !== undefined}
                    error={errorAt(errors, "rule")}
                    value={draft.rule}
                    onChange={chooseRule}
                  />
                </div>
                {editing.fields.error && <Failure error={editing.fields.error} retry={editing.fields.refetch} />}
                {form ? (
                  <>
                    <ChosenFields />
                    <ElementContext />
                    <Properties key={draft.rule} />
                    <DerivedFields derived={opinion.valid?.fields ?? []} />
                  </>
                ) : (
                  <Text size="sm" c="dimmed">
                    Choose a rule to see its inputs. Typing finds one by what it does too, such as “email” or “rows”.
                  </Text>
                )}
              </Stack>
            </Panel>
            {form && <Reach templateFilter={template?.filter} />}
            {form && (
              <About
                datastoreId={datastoreId}
                stored={stored}
                fallback={opinion.valid && sentence(opinion.valid.meaning)}
              />
            )}
          </Stack>
          {form && <Aside rule={form.rule} opinion={isTemplate || editing.isMasked ? undefined : opinion} />}
        </div>
      </FormContext>
      {form && !isTemplate && !editing.isMasked && <DryRunPanel editing={editing} />}
      {errors[WHOLE_FORM] && (
        <Alert
          color="red"
          icon={<IconAlertTriangle />}
          title="This did not work"
          className="wrap"
          tabIndex={-1}
          data-form-error
        >
          {errorAt(errors, WHOLE_FORM)}
        </Alert>
      )}
      <Group className="form-actions" gap="xs">
        {isTemplate || stored?.status === "Active" ? (
          saveButton("Save")
        ) : (
          <>
            {mayActivate && saveButton("Save and activate", "Active")}
            {saveButton("Save as draft", "Draft", !mayActivate)}
          </>
        )}
        {!isTemplate && !editing.isMasked && (
          <Button
            variant="default"
            leftSection={<IconPlayerPlay size={15} />}
            disabled={!form}
            loading={trial.isPending}
            onClick={editing.tryOut}
          >
            Dry run
          </Button>
        )}
        <Button component={Link} to={back} variant="subtle" color="gray">
          Cancel
        </Button>
      </Group>
    </Stack>
  );
}

function showFirstError(form: HTMLElement): void {
  const message = form.querySelector<HTMLElement>(".mantine-InputWrapper-error, [data-form-error]");
  const input = message
    ?.closest(".mantine-InputWrapper-root")
    ?.querySelector<HTMLElement>("input:not([type=hidden]), textarea, [contenteditable]");
  (input ?? message)?.focus({ preventScroll: true });
  message?.scrollIntoView({ block: "center" });
}

function Notice({ start: { stored, template }, editing: { isLocked, isMasked } }: { start: Start; editing: Editing }) {
  const source = template ?? stored?.template;
  const link = source && (
    <Anchor component={Link} to={`/templates/${source.id}`} underline="always">
      {source.description}
    </Anchor>
  );
  let text: ReactNode;
  if (isMasked) text = "This check was inferred from a masked field, so only an Editor can see or change its values.";
  else if (isLocked) text = <>The locked template {link} sets the test, all but its fields.</>;
  else if (template) text = <>This starts from the template {link}. You can change all but the rule.</>;
  else if (stored?.inferred)
    text = "A profile inferred this check. If you change its test, it becomes yours, and profiles leave it alone.";
  else if (stored?.template_locked) text = "This template is locked, so a change to its test reaches all its checks.";
  return (
    text && (
      <Alert color="blue" role="note" icon={<IconInfoCircle />} py="xs" className="wrap">
        {text}
      </Alert>
    )
  );
}
