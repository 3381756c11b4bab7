import { Anchor, Button, Group, Table, Text } from "@mantine/core";
import { IconPlus, IconTemplate } from "@tabler/icons-react";
import { Link } from "react-router";
import { KeyFacet, OtherFilters, RuleFacet, SearchBox, TagFacet } from "../lists/facets";
import { useFilters } from "../lists/filters";
import { ListPanel } from "../lists/ListPanel";
import { useAccess } from "../session/permissions";
import { Page } from "../shared/layout";
import { Empty } from "../shared/states";
import { Tags } from "../shared/tags";
import { When } from "../shared/When";
import { CheckState } from "./marks";
import { checkPath, newCheckPath } from "./paths";
import { isArchived, useChecks } from "./queries";
import { ruleLabel } from "./rules";

export function TemplateList() {
  const { is, can } = useAccess();
  const filters = useFilters(["search", "rule_type", "tag", "archived"], {});
  const templates = useChecks({ ...filters.query, template_only: ["true"], sort_created: ["desc"] }, filters.page);
  const archived = [
    { value: "include", label: "Included" },
    { value: "only", label: "Only" },
  ];
  return (
    <Page
      title="Templates"
      description="A template is a check without a container or fields, to be used in many places."
      actions={
        is("Manager") && (
          <Button component={Link} to="/templates/new" leftSection={<IconPlus size={16} />}>
            New template
          </Button>
        )
      }
    >
      <Group gap={6} role="search" aria-label="Filter the templates">
        <SearchBox filters={filters} />
        <RuleFacet filters={filters} />
        <TagFacet filters={filters} />
        <KeyFacet single filters={filters} name="archived" label="Archived" options={archived} />
        <OtherFilters filters={filters} labels={{}} />
      </Group>
      <ListPanel
        label="Templates"
        query={templates}
        filters={filters}
        empty={
          <Empty title="No templates yet" icon={IconTemplate}>
            {is("Manager")
              ? "Start with New template, or open a check and copy it to a new template."
              : "A Manager can write them."}
          </Empty>
        }
        head={
          <>
            <Table.Th w={110}>State</Table.Th>
            <Table.Th>Template</Table.Th>
            <Table.Th className="minor">Changed</Table.Th>
            {can("Drafter") && <Table.Td className="minor" w={110} />}
          </>
        }
        cells={(template) => (
          <>
            <Table.Td>
              <CheckState check={template} />
            </Table.Td>
            <Table.Td className="wrap">
              <Group gap={6}>
                <Anchor component={Link} to={checkPath(template)} fw={600}>
                  {ruleLabel(template.rule_type)}
                </Anchor>
                <Tags tags={template.global_tags} />
              </Group>
              <Text size="sm" c="dimmed" lineClamp={2}>
                {template.description}
              </Text>
            </Table.Td>
            <Table.Td className="minor" c="dimmed">
              <When time={template.last_updated ?? template.created} />
            </Table.Td>
            {can("Drafter") && (
              <Table.Td className="minor">
                {!isArchived(template) && (
                  <Button component={Link} to={newCheckPath({ template: template.id })} size="xs" variant="default">
                    Make a check
                  </Button>
                )}
              </Table.Td>
            )}
          </>
        )}
      />
    </Page>
  );
}
