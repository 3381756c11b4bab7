import { createTheme, type CSSVariablesResolver } from "@mantine/core";

export const theme = createTheme({
  primaryColor: "brand",
  primaryShade: 7,
  colors: {
    // prettier-ignore
    brand: ["#eef2fd", "#dce4fa", "#b9c9f5", "#9db3f0", "#86a1ec", "#5f81e2", "#4569d8", "#3558c9", "#2b49a9", "#233b88"],
    // prettier-ignore
    dark: ["#e2e5ea", "#c3c8d1", "#a2a9b6", "#7b8392", "#454c5a", "#2a2f39", "#21252d", "#191c23", "#13151a", "#0d0f13"],
  },
  fontFamily: "'Inter Variable', system-ui, sans-serif",
  fontSizes: { xs: "0.75rem", sm: "0.85rem", md: "0.9rem", lg: "1.05rem", xl: "1.25rem" },
  headings: {
    fontWeight: "600",
    sizes: { h1: { fontSize: "1.4rem" }, h2: { fontSize: "1rem" }, h3: { fontSize: "0.9rem" } },
  },
  defaultRadius: 6,
  cursorType: "pointer",
  respectReducedMotion: true,
  components: {
    Badge: { defaultProps: { variant: "light", radius: "sm", tt: "none", fw: 600 } },
    Table: { defaultProps: { verticalSpacing: 7, horizontalSpacing: "sm", highlightOnHover: true } },
    Tooltip: {
      defaultProps: { multiline: true, maw: 420, openDelay: 200, events: { hover: true, focus: true, touch: false } },
    },
    Modal: { defaultProps: { closeButtonProps: { "aria-label": "Close" }, transitionProps: { duration: 0 } } },
    Menu: { defaultProps: { position: "bottom-end", shadow: "md", withInitialFocusPlaceholder: false } },
    Notification: { defaultProps: { closeButtonProps: { "aria-label": "Close" }, withBorder: true } },
    NumberInput: { defaultProps: { hideControls: true } },
    Select: { defaultProps: { allowDeselect: false, clearButtonProps: { "aria-label": "Clear" } } },
    InputLabel: { defaultProps: { fw: 500 } },
    InputWrapper: { defaultProps: { inputWrapperOrder: ["label", "input", "description", "error"] } },
    Anchor: { defaultProps: { inherit: true } },
  },
});

/** Text on white and on its own tint, and text in the dark scheme. Each has a contrast of 4.5 or more. */
const INKS: Record<string, [light: string, dark: string]> = {
  brand: ["#2b49a9", "#9db3f0"],
  blue: ["#15599c", "#8cc4f7"],
  gray: ["#454c58", "#c3c8d1"],
  green: ["#1a6b34", "#7fd89a"],
  yellow: ["#7a5200", "#f2cd6b"],
  orange: ["#9a3f06", "#f9b577"],
  red: ["#b02323", "#ffa3a3"],
  violet: ["#5637b8", "#c0adfa"],
};

function inks(scheme: 0 | 1): Record<string, string> {
  const entries = Object.entries(INKS).flatMap(([name, ink]) => {
    const color = `--mantine-color-${name}`;
    const tint = (percent: number) => `color-mix(in srgb, var(${color}-6) ${percent}%, transparent)`;
    return [
      [`${color}-text`, ink[scheme]],
      [`${color}-light-color`, ink[scheme]],
      [`${color}-outline`, ink[scheme]],
      [`${color}-light`, tint(scheme ? 13 : 11)],
      [`${color}-light-hover`, tint(scheme ? 23 : 17)],
      [`${color}-filled`, name === "brand" ? "#3558c9" : ink[0]],
    ];
  });
  return Object.fromEntries(entries) as Record<string, string>;
}

export const cssVariables: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    ...inks(0),
    "--mantine-color-text": "#1c2128",
    "--mantine-color-dimmed": "#5b6472",
    "--mantine-color-placeholder": "#6b7482",
    "--mantine-color-anchor": "#2b49a9",
    "--mantine-color-error": "#b02323",
    "--page": "#f6f7f9",
    "--line": "#e2e5ea",
    "--chart": "#4569d8",
  },
  dark: {
    ...inks(1),
    "--mantine-color-dimmed": "#a2a9b6",
    "--mantine-color-placeholder": "#939baa",
    "--mantine-color-anchor": "#9db3f0",
    "--mantine-color-error": "#ffa3a3",
    "--page": "#13151a",
    "--line": "#2d323d",
    "--chart": "#86a1ec",
  },
});
