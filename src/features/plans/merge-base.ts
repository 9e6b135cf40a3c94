// The base of a plan's next three-way merge. The session records it. A copy in the state directory serves the sessions
// that open the plan later.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isObject } from "../../engine/types.ts";
import type { SessionContext } from "../../pi/session/context.ts";
import { readString } from "../../pi/session/serialization.ts";
import { walkBranch } from "../../pi/session/state.ts";
import type { MergeBase } from "../../plan/index.ts";
import { getSystemDirectory } from "../../settings/layers/index.ts";
import type { PlanStore, SavedPlan } from "./store.ts";

const BASE_ENTRY = "pi-layers-plan-base";

/** `title` is the one that the agent last gave. */
export type TitledBase = MergeBase & { title: string };

function parseBase(value: unknown): TitledBase | undefined {
	const { title, text, savedText } = isObject(value) ? value : {};
	return typeof title === "string" && typeof text === "string"
		? { title, text, savedText: readString(savedText) }
		: undefined;
}

function getBaseFile({ configPaths: { home, env } }: PlanStore, id: string): string {
	return join(getSystemDirectory("state", home, env), "plans", `${encodeURIComponent(id)}.json`);
}

/** Returns the result of `access`, or `undefined` if it fails. Without the copy, every line counts as the user's. */
function tryAccess<T>(access: () => T): T | undefined {
	try {
		return access();
	} catch {
		return undefined;
	}
}

export function findSessionBase({ ctx }: SessionContext): TitledBase | undefined {
	const entry = walkBranch(ctx).find((candidate) => candidate.type === "custom" && candidate.customType === BASE_ENTRY);
	return entry?.type === "custom" ? parseBase(entry.data) : undefined;
}

export function recordSessionBase({ pi }: SessionContext, base: TitledBase): void {
	pi.appendEntry(BASE_ENTRY, base);
}

/** Returns the base that the checksum of `plan` identifies. If there is none, the base is empty. */
export function loadBase(store: PlanStore, plan: SavedPlan, title: string): TitledBase {
	const storedBase = tryAccess(() => parseBase(JSON.parse(readFileSync(getBaseFile(store, plan.id), "utf8"))));
	const candidates = [...(storedBase ? [storedBase] : []), { title, text: plan.text }];
	return (
		candidates.find(({ text }) => store.format.computeChecksum(text) === plan.fields.checksum) ?? { title, text: "" }
	);
}

export function saveBase(store: PlanStore, id: string, base: TitledBase): void {
	const file = getBaseFile(store, id);
	tryAccess(() => {
		mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
		writeFileSync(file, JSON.stringify(base), { mode: 0o600 });
	});
}

export function deleteBase(store: PlanStore, id: string): void {
	tryAccess(() => rmSync(getBaseFile(store, id)));
}
