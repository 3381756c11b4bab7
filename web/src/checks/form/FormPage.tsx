import { Button } from "@mantine/core";
import { IconLock } from "@tabler/icons-react";
import { skipToken, useQuery } from "@tanstack/react-query";
import { Link, useParams, useSearchParams } from "react-router";
import { useRuleTypes } from "../../api/lookups";
import { useAccess } from "../../session/permissions";
import { Page, Panel } from "../../shared/layout";
import { LoadedPage } from "../../shared/LoadedPage";
import { Empty, Loaded } from "../../shared/states";
import { checkPath } from "../paths";
import { isArchived } from "../queries";
import { ruleLabel, type Rule } from "../rules";
import { verbsFor } from "../verbs";
import { CheckForm } from "./CheckForm";
import { loadStart, type Start } from "./start";

export function CheckFormPage() {
  return <FormPage isTemplate={false} />;
}

export function TemplateFormPage() {
  return <FormPage isTemplate />;
}

function FormPage({ isTemplate }: { isTemplate: boolean }) {
  const { id } = useParams();
  const [search] = useSearchParams();
  const rules = useRuleTypes();
  const key = ["check-form", isTemplate, id, search.toString()];
  const start = useQuery({
    queryKey: key,
    queryFn: rules.data ? () => loadStart(id, search, rules.data) : skipToken,
    // Read once for each visit: the form must neither open on an old copy, nor change under the user's hands.
    staleTime: "static",
    gcTime: 0,
  });
  return (
    <Loaded query={rules}>
      {(rules) => (
        <LoadedPage query={start}>
          {(start) => (
            <Allowed
              key={key.join()}
              start={start}
              rules={rules}
              isTemplate={start.stored?.is_template ?? isTemplate}
            />
          )}
        </LoadedPage>
      )}
    </Loaded>
  );
}

function Allowed({ start, rules, isTemplate }: { start: Start; rules: Rule[]; isTemplate: boolean }) {
  const access = useAccess();
  const { stored } = start;
  const noun = isTemplate ? "template" : "check";
  const list = isTemplate ? { label: "Templates", to: "/templates" } : { label: "Checks", to: "/checks" };
  const trail = stored ? [list, { label: ruleLabel(stored.rule_type), to: checkPath(stored) }] : [list];
  const back = trail.at(-1)!.to;
  const allowed = stored
    ? verbsFor(stored, access).includes("edit")
    : isTemplate
      ? access.is("Manager")
      : access.can("Drafter");
  const needs = isTemplate
    ? "the Manager role"
    : `the ${stored?.status === "Active" ? "Author" : "Drafter"} permission`;
  return (
    <Page title={`${stored ? "Edit" : "New"} ${noun}`} trail={trail}>
      {allowed ? (
        <CheckForm start={start} rules={rules} isTemplate={isTemplate} back={back} />
      ) : (
        <Panel>
          <Empty
            icon={IconLock}
            title={stored ? `You cannot edit this ${noun}` : `You cannot create a ${noun}`}
            action={
              <Button component={Link} to={back} variant="default">
                Go back
              </Button>
            }
          >
            {stored && isArchived(stored)
              ? "It is archived. Restore it first."
              : `It takes ${needs}, which an Admin can give you.`}
          </Empty>
        </Panel>
      )}
    </Page>
  );
}
