import { ago, dateTime } from "./format";

export function When({ time }: { time: string | null | undefined }) {
  if (!time) return "Never";
  return (
    <time dateTime={time} title={dateTime(time)} style={{ whiteSpace: "nowrap" }}>
      {ago(time)}
    </time>
  );
}
