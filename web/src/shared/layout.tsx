import { Anchor, Box, Breadcrumbs, Group, Stack, Text, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import type { ReactNode } from "react";
import { Link } from "react-router";

interface PageProps {
  title: string;
  /** The pages above this one. */
  trail?: { label: string; to: string }[];
  badges?: ReactNode;
  description?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, trail, badges, description, actions, children }: PageProps) {
  useDocumentTitle(`${title} · Fieldwarden`);
  return (
    <Stack gap="md" miw={0}>
      <Group justify="space-between" align="end" gap="sm">
        <Stack gap={4} miw={0} flex="1 1 280px">
          {trail && (
            <nav aria-label="Breadcrumbs">
              <Breadcrumbs fz="sm" separatorMargin={6} style={{ flexWrap: "wrap", rowGap: 6 }}>
                {trail.map(({ label, to }) => (
                  <Anchor key={to} component={Link} to={to} c="dimmed" truncate maw={260}>
                    {label}
                  </Anchor>
                ))}
              </Breadcrumbs>
            </nav>
          )}
          <Group gap="xs">
            <Title>{title}</Title>
            {badges}
          </Group>
          {description && (
            <Text component="div" size="sm" c="dimmed" className="wrap">
              {description}
            </Text>
          )}
        </Stack>
        {actions && <Group gap="xs">{actions}</Group>}
      </Group>
      {children}
    </Stack>
  );
}

interface PanelProps {
  title?: string;
  actions?: ReactNode;
  /** No padding, for a table. */
  flush?: boolean;
  children: ReactNode;
}

export function Panel({ title, actions, flush, children }: PanelProps) {
  return (
    <section className="panel" aria-label={title}>
      {(title ?? actions) && (
        <Group justify="space-between" gap="xs" px="md" pt="sm" pb={flush ? "xs" : 0} mih={42}>
          {title && <Title order={2}>{title}</Title>}
          {actions && <Group gap="xs">{actions}</Group>}
        </Group>
      )}
      <Box p={flush ? 0 : "md"}>{children}</Box>
    </section>
  );
}
