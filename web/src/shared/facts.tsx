import { Fragment, type ReactNode } from "react";

export type Fact = [label: string, value: ReactNode];

/** Labelled values, one on a line. Those that are null, undefined or false are left out. */
export function FactList({ facts }: { facts: Fact[] }) {
  return (
    <dl className="fact-list">
      {facts.map(
        ([label, value], index) =>
          value != null &&
          value !== false && (
            <Fragment key={index}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </Fragment>
          ),
      )}
    </dl>
  );
}

/** Labelled values in a grid. Those that are null or undefined are left out. */
export function Facts({ facts }: { facts: Fact[] }) {
  return (
    <dl className="facts">
      {facts
        .filter(([, value]) => value != null)
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
