// A restriction applies as soon as it is read, and only the user removes one.
import { getValueAtPath, type JsonObject } from "../engine/types.ts";
import { hasNewRepository, LIMIT_KEYS, type Limits, resolveConfigPaths, type Value } from "./layers/index.ts";
import { describeLocation } from "./report/describe.ts";
import { type IsReleased, retainErrors } from "./retain-choices.ts";
import { isAdditive } from "./schema/settings.ts";
import { hasChangedSources, loadView, type View } from "./view.ts";

/** One value of a setting that is declared as a restriction. */
export interface Restriction extends Value {
	/** The setting's dotted key. */
	key: string;
	/** Why it applies, where the files of the working directory do not say so. */
	note?: string;
}

/** A list that restricts, as a session's state or a child session receives it. */
export interface StoredRestriction {
	key: string;
	items: string[];
	file?: string;
	/** The file and the line, as a message shows them. */
	location: string;
}

export const RETAINED_NOTE = "That file no longer says so, but a looser restriction waits for /reload.";

export function listRestrictions({ restrictions }: View): Restriction[] {
	return [...restrictions].flatMap(([key, values]) => values.map((value) => ({ ...value, key })));
}

export const isLimit = ({ key }: { key: string }): boolean => LIMIT_KEYS.some((limitKey) => limitKey === key);

/** Returns a string that is equal for one restriction in two readings of its file. */
export function getRestrictionId({ key, value, layer }: Restriction): string {
	return JSON.stringify([key, layer.file ?? layer.name, layer.at, value]);
}

/** Returns the sentence that a message adds to `limit`, with a leading space, or an empty string. */
export function formatRestrictionNote(limit: Value & { note?: string }): string {
	return limit.note ? ` ${limit.note}` : "";
}

export function serializeRestriction(view: View, restriction: Restriction): StoredRestriction {
	const { key, value, layer } = restriction;
	// Finding a line parses the file again, and only the messages about limits show one.
	const file = layer.file ?? (layer.data?.file as string | undefined);
	return { key, items: value as string[], file, location: describeLocation(view, restriction, isLimit(restriction)) };
}

export function deserializeRestriction({ key, items, file, location }: StoredRestriction, note?: string): Restriction {
	// Messages name a layer that has no file by its name.
	const layer: Value["layer"] = {
		name: location,
		kind: "project",
		state: "loaded",
		data: { file },
		tree: new Map(),
		diagnostics: [],
	};
	return { key, value: items, input: items, at: key.split("."), layer, note };
}

function replaceValue(group: JsonObject, [key = "", ...rest]: readonly string[], value: unknown): JsonObject {
	return { ...group, [key]: rest.length > 0 ? replaceValue((group[key] ?? {}) as JsonObject, rest, value) : value };
}

/** Returns `view` with `additions` in force beside its own restrictions. */
export function addRestrictions(view: View, additions: readonly Restriction[]): View {
	if (additions.length === 0) return view;
	const knownIds = new Set(listRestrictions(view).map(getRestrictionId));
	const restrictions = new Map(view.restrictions);
	let settings: JsonObject = view.settings;
	for (const restriction of additions) {
		const id = getRestrictionId(restriction);
		if (knownIds.has(id)) continue;
		knownIds.add(id);
		const { key, value } = restriction;
		// A message names the last list that forbids a model, and the view's own is the one to name.
		restrictions.set(key, [restriction, ...(restrictions.get(key) ?? [])]);
		const path = key.split(".");
		if (isAdditive(path))
			settings = replaceValue(settings, path, [...new Set([getValueAtPath(settings, path) ?? [], value].flat())]);
	}
	const limits = Object.fromEntries(LIMIT_KEYS.map((key) => [key, restrictions.get(key) ?? []])) as Limits;
	return { ...view, restrictions, limits, settings: settings as View["settings"] };
}

/** Returns true if `restriction` forbids nothing that `other` allows. */
function isImpliedBy({ key, value }: Restriction, other: Restriction): boolean {
	if (key !== other.key) return false;
	if (!Array.isArray(value)) return Number(value) >= Number(other.value);
	const [items, otherItems] = [new Set(value), new Set(other.value as unknown[])];
	return isAdditive(key.split(".")) ? items.isSubsetOf(otherItems) : items.isSupersetOf(otherItems);
}

/** Follows the restrictions of one directory through the readings of its files. */
export class RestrictionTracker {
	#view: View;
	/** The restrictions of earlier readings that the latest one lacks. */
	#retained: Restriction[] = [];

	constructor(view: View) {
		this.#view = view;
	}

	/** The latest reading. */
	get view(): View {
		return this.#view;
	}

	get restrictions(): Restriction[] {
		return [...listRestrictions(this.#view), ...this.#retained];
	}

	retain(restrictions: readonly Restriction[]): void {
		const known = this.restrictions;
		this.#retained.push(...restrictions.filter((added) => !known.some((other) => isImpliedBy(added, other))));
	}

	/** Takes `view` as the latest reading. Returns its restrictions that forbid more than the previous ones did. */
	update(view: View, isReleased: IsReleased = () => false): Restriction[] {
		const [previous, current] = [this.restrictions, listRestrictions(view)];
		const currentIds = new Set(current.map(getRestrictionId));
		this.#view = view;
		this.#retained = previous
			.filter((restriction) => !currentIds.has(getRestrictionId(restriction)))
			.filter((restriction) => !isReleased(restriction.key.split("."), restriction))
			.map((restriction) => ({ ...restriction, note: RETAINED_NOTE }));
		return current.filter((restriction) => !previous.some((older) => isImpliedBy(restriction, older)));
	}

	/** Reads the files again if one has changed. Returns the new restrictions, or `undefined` if no file has. */
	refresh(): Restriction[] | undefined {
		const { configPaths, trustRule } = this.#view;
		const hasChanged = hasChangedSources(this.#view) || hasNewRepository(configPaths);
		if (!hasChanged) return undefined;
		return this.update(retainErrors(this.#view, loadView(resolveConfigPaths(configPaths), trustRule)));
	}
}
