import type { Mode } from "../../settings/schema/selection.ts";

export const MODE_LABELS: Record<Mode, string> = { plan: "⏸ plan", build: "⏵⏵ build" };
export const MODE_COLOURS = { plan: "accent", build: "success" } as const;
