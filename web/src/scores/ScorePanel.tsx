import { Group, Progress, SimpleGrid, Stack, Text } from "@mantine/core";
import type { Schemas } from "../api/client";
import { capitalized } from "../shared/format";
import { Panel } from "../shared/layout";
import { Loaded } from "../shared/states";
import { TimeChart } from "../shared/TimeChart";
import { DIMENSIONS, dimensions, scoreText, useDailyScores, type Scored } from "./daily";

const day = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });

interface Props {
  of: Scored;
  score: Schemas["Score"] | null | undefined;
  /** Why the score does not speak for all the data. */
  caveat?: string;
}

export function ScorePanel({ of, score, caveat }: Props) {
  const daily = useDailyScores(of);
  if (score?.total == null) return null;
  return (
    <Panel title="Quality score">
      <div className="halves">
        <Stack gap="sm">
          <Group gap={6} align="baseline">
            <Text fz={34} fw={600} lh={1}>
              {scoreText(score.total)}
            </Text>
            <Text c="dimmed" size="sm">
              of 100
            </Text>
          </Group>
          {caveat && (
            <Text size="sm" c="yellow">
              {caveat}
            </Text>
          )}
          <SimpleGrid cols={2} spacing="lg" verticalSpacing={8}>
            {dimensions.map((name) => (
              <div key={name} title={DIMENSIONS[name]}>
                <Group justify="space-between" gap={4} wrap="nowrap">
                  <Text size="xs" c="dimmed">
                    {capitalized(name)}
                  </Text>
                  <Text size="xs" fw={score[name] == null ? 400 : 600} c={score[name] == null ? "dimmed" : undefined}>
                    {score[name] == null ? "no data" : scoreText(score[name])}
                  </Text>
                </Group>
                <Progress value={score[name] ?? 0} size={4} mt={3} color="var(--chart)" aria-hidden />
              </div>
            ))}
          </SimpleGrid>
        </Stack>
        <Loaded query={daily}>
          {(days) => (
            <TimeChart
              name="Score"
              points={days.map(({ date, total }) => ({ when: day.format(new Date(date)), value: total }))}
              format={scoreText}
              domain={[0, 100]}
            />
          )}
        </Loaded>
      </div>
    </Panel>
  );
}
