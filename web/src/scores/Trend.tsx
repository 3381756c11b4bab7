import { Group, Text, Tooltip } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import { scoreText, useDailyScores, type Scored } from "./daily";

const [WIDTH, HEIGHT, MARGIN] = [64, 22, 3];
/** A line over fewer points than this would make a small change look steep. */
const LEAST_RANGE = 10;

interface Props {
  of: Scored;
  score: number | null | undefined;
  /** Why the score does not speak for all the data. */
  caveat?: string;
}

/** A score in a table, with the line of its last days. */
export function Trend({ of, score, caveat }: Props) {
  return (
    <Group gap="xs" wrap="nowrap">
      <Text fw={600} miw={26} ta="right">
        {scoreText(score)}
      </Text>
      {score != null && caveat && (
        <Tooltip label={caveat}>
          <IconAlertTriangle
            size={15}
            color="var(--mantine-color-yellow-text)"
            role="img"
            aria-label={caveat}
            tabIndex={0}
          />
        </Tooltip>
      )}
      {score != null && <Sparkline of={of} />}
    </Group>
  );
}

function Sparkline({ of }: { of: Scored }) {
  const totals = (useDailyScores(of).data ?? []).flatMap((day) => day.total ?? []);
  if (totals.length < 2) return null;
  const [low, high] = [Math.min(...totals), Math.max(...totals)];
  const points = totals.map((total, day) => [
    MARGIN + (day / (totals.length - 1)) * (WIDTH - 2 * MARGIN),
    HEIGHT / 2 - ((total - (low + high) / 2) / Math.max(high - low, LEAST_RANGE)) * (HEIGHT - 2 * MARGIN),
  ]);
  const change = Number(scoreText(totals.at(-1))) - Number(scoreText(totals.at(-2)));
  return (
    <>
      <svg width={WIDTH} height={HEIGHT} role="img" aria-label={`Daily scores: ${totals.map(scoreText).join(", ")}`}>
        <polyline
          points={points.join(" ")}
          fill="none"
          stroke="var(--chart)"
          strokeWidth={1.75}
          strokeLinejoin="round"
        />
      </svg>
      {change !== 0 && (
        <Text size="xs" c={change > 0 ? "green" : "red"} title="Since the day of the score before">
          {change > 0 ? `+${change}` : `−${-change}`}
        </Text>
      )}
    </>
  );
}
