/** The state of the form: the draft, what is wrong with it, and the calls that try and save it. */

import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { useNavigate } from "react-router";
import { MASK } from "../../anomalies/anomaly";
import type { ApiError } from "../../api/client";
import { useFields } from "../../api/lookups";
import { useAction } from "../../api/query";
import { jsonText, type JsonObject } from "../exact";
import { checkPath } from "../paths";
import { variablesOf } from "../queries";
import { sentence, type Rule } from "../rules";
import { givenVariables } from "../Variables";
import { save, useOpinion, validate } from "./calls";
import type { Form } from "./context";
import { bodyOf, changes, testOf, type Draft, type Setting } from "./draft";
import { localErrors, refusalErrors, type Errors } from "./errors";
import { NO_FIELDS } from "./Properties";
import type { Start } from "./start";
import { dryRun } from "./trial";

const LOCKED_KEYS = ["properties", "filter", "coverage", "anomaly_message_field"];

export function useEditing({ draft: first, stored, template }: Start, rules: Rule[], isTemplate: boolean) {
  const navigate = useNavigate();
  const [draft, setDraft] = useState(first);
  const [refusal, setRefusal] = useState<ApiError>();
  /** Counts the tries that came to nothing. Missing inputs are not pointed out before the first. */
  const [failures, setFailures] = useState(0);
  const [variables, setVariables] = useState<Record<string, string>>({});
  const [limit, setLimit] = useState(0);

  const fields = useFields(isTemplate ? undefined : draft.containerId);
  const rule = rules.find(({ name }) => name === draft.rule);
  const setting: Setting | undefined = rule && { rule, known: fields.data ?? NO_FIELDS, isTemplate };
  const isLocked = (template ?? stored?.template)?.template_locked === true;
  const isMasked = stored?.inferred === true && Object.values<unknown>(stored.properties).includes(MASK);

  const place = {
    container_id: isTemplate ? undefined : draft.containerId,
    rule: draft.rule,
    template_id: template?.id,
  };
  // Whatever a locked template sets is left to the server, which has the original.
  const unlocked = (body: JsonObject): JsonObject =>
    Object.fromEntries(Object.entries(body).filter(([key]) => !isLocked || !LOCKED_KEYS.includes(key)));
  const whole = setting && { ...place, ...testOf(draft, setting) };
  const test = whole && template ? unlocked(whole) : whole;
  const local = setting ? localErrors(draft, setting) : {};
  const isComplete = test !== undefined && Object.keys(local).length === 0;
  const opinion = useOpinion(isComplete && !isTemplate && !isMasked && !fields.isLoading ? test : undefined);

  if (isTemplate && !draft.description.trim()) local.description = "Say what the template is for.";
  const refused = refusal ?? opinion.refusal;
  const errors: Errors = { ...(refused && setting && refusalErrors(refused, setting)), ...(failures > 0 && local) };

  function fail(error?: ApiError): void {
    setRefusal(error);
    setFailures((count) => count + 1);
  }

  const saving = useAction(
    async (status: "Active" | "Draft" | undefined) => {
      const entered = bodyOf(draft, setting!);
      const body = unlocked(stored ? changes(bodyOf(first, setting!), entered) : { ...place, ...entered });
      const isRetested = ["fields", "properties", "filter", "coverage"].some((key) => key in body);
      if (!draft.description.trim() && (isRetested || "description" in body)) {
        body.description = sentence(isMasked ? stored.meaning : (await validate(test!)).meaning);
      }
      return save({ ...body, status }, isTemplate, stored?.id);
    },
    {
      done: (check) =>
        isTemplate
          ? "Template saved"
          : check.status === "Draft"
            ? "Draft saved"
            : "Check saved. The next scan runs it.",
      onSuccess: (check) => navigate(checkPath(check), { replace: true, state: { saved: true } }),
      onError: fail,
    },
  );

  const variableNames = variablesOf(draft);
  const given = givenVariables(variableNames, variables);
  const subject = jsonText([test, given, limit]);
  const trial = useMutation({
    mutationFn: async () => ({ subject, ...(await dryRun(test!, given, limit)) }),
    onError: fail,
  });

  function ifValid(go: () => void): void {
    setRefusal(undefined);
    if (Object.keys(local).length > 0) fail();
    else go();
  }

  function change(changed: Partial<Draft>): void {
    setDraft((draft) => ({ ...draft, ...changed }));
    setRefusal(undefined);
    if (changed.rule) setFailures(0);
  }

  const form: Form | undefined = setting && {
    ...setting,
    draft,
    change,
    errors,
    isFixed: isLocked || isMasked,
    isLoading: fields.isLoading,
  };
  return {
    draft,
    change,
    errors,
    failures,
    form,
    fields,
    opinion,
    isLocked,
    isMasked,
    isDirty: jsonText(draft) !== jsonText(first),
    saving,
    save: (status?: "Active" | "Draft") => ifValid(() => saving.mutate(status)),
    trial,
    isTrialStale: trial.data?.subject !== subject,
    tryOut: () => ifValid(() => trial.mutate()),
    run: { variableNames, variables, setVariables, limit, setLimit },
  };
}

export type Editing = ReturnType<typeof useEditing>;
