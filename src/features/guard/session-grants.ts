import { createHash } from "node:crypto";
import { getValueAtPath, isObject } from "../../engine/types.ts";
import type { SessionContext } from "../../pi/session/context.ts";
import { STATE_ENTRY } from "../../pi/session/state.ts";

const GRANT_ENTRY = "pi-layers-allowed";
const LISTS = ["commands", "scripts", "tools"] as const;

/** What one answer allows: leading words of commands, one exact script, or one action of a tool. */
export interface Grant {
	list: (typeof LISTS)[number];
	entries: string[];
}

function hashScript(script: string): string {
	return createHash("sha256").update(script).digest("base64url");
}

/**
 * The grants of this session. Each is a separate session entry, since every state entry would repeat all of them. A
 * script is stored as its hash.
 */
export class SessionGrants {
	readonly #session: SessionContext;
	readonly #allowed = { commands: new Set<string>(), scripts: new Set<string>(), tools: new Set<string>() };

	constructor(session: SessionContext) {
		this.#session = session;
		const entries = session.ctx.sessionManager.getEntries().filter((entry) => entry.type === "custom");
		for (const { customType, data } of entries) {
			if (!isObject(data) || data.version !== 1) continue;
			if (customType === GRANT_ENTRY) this.#loadEntry(data, String);
			// Version 0.1 stored the grants in the state, with each script's full text.
			if (customType === STATE_ENTRY) this.#loadEntry(data.allowed, hashScript);
		}
	}

	get commands(): string[] {
		return [...this.#allowed.commands];
	}

	allowsScript(script: string): boolean {
		return this.#allowed.scripts.has(hashScript(script));
	}

	allowsTool(actionName: string): boolean {
		return this.#allowed.tools.has(actionName);
	}

	add({ list, entries }: Grant): void {
		const data = { version: 1, [list]: list === "scripts" ? entries.map(hashScript) : entries };
		this.#loadEntry(data, String);
		this.#session.pi.appendEntry(GRANT_ENTRY, data);
	}

	#loadEntry(data: unknown, toHash: (script: string) => string): void {
		for (const list of LISTS) {
			const items = [getValueAtPath(data, [list])].flat().filter((item) => typeof item === "string");
			for (const item of items) this.#allowed[list].add(list === "scripts" ? toHash(item) : item);
		}
	}
}
