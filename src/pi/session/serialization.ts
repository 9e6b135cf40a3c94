import type { ImageContent, TextContent } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { isObject, type JsonObject } from "../../engine/types.ts";
import type { RecordedChoices } from "../../selection/choices.ts";
import { isMode, LEVELS, PARTS, pickParts, type Selection } from "../../settings/schema/selection.ts";
import { type Reader, type State, walkBranch } from "./state.ts";

export const readString: Reader<string> = (value) => (typeof value === "string" ? value : undefined);

export const readSelection: Reader<Selection> = (value) => {
	if (!isObject(value)) return undefined;
	const provider = readString(value.provider);
	const thinkingLevel = LEVELS.find((level) => level === value.thinkingLevel);
	return pickParts({ provider, model: provider && readString(value.model), thinkingLevel }, PARTS);
};

export const readSelections: Reader<Record<string, Selection>> = (value) => {
	if (!isObject(value)) return undefined;
	return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, readSelection(inner) ?? {}]));
};

/** For each recorded choice, its key in the session file and the reader of its value. The keys must never change. */
const STORED_CHOICES: { [Name in keyof RecordedChoices]-?: [key: string, read: Reader<RecordedChoices[Name]>] } = {
	mode: ["mode", (value) => (isMode(value) ? value : undefined)],
	defaultSelection: ["base", readSelection],
	picks: ["picks", readSelections],
	preset: ["preset", (value) => (value === null ? null : readString(value))],
	clearedPresets: ["clearedPresets", (value) => (Array.isArray(value) ? value.filter(readString) : undefined)],
	picksBeforePreset: ["beforePreset", readSelections],
	holdAnswers: ["answers", readSelections],
	substituteModelKey: ["standIn", readString],
};

/** Returns the recorded part of `choices` under its stored keys. */
export function serializeChoices(choices: RecordedChoices): JsonObject {
	return Object.fromEntries(
		Object.entries(STORED_CHOICES).map(([name, [key]]) => [key, choices[name as keyof RecordedChoices]]),
	);
}

/** Declares the stored keys of the choices in `state`, and returns their accessors. */
export function declareRecordedChoices(state: State): { get(): RecordedChoices; set(choices: RecordedChoices): void } {
	const group = state.declareGroup<JsonObject>(Object.fromEntries<Reader<unknown>>(Object.values(STORED_CHOICES)));
	return {
		get: () => Object.fromEntries(Object.entries(STORED_CHOICES).map(([name, [key]]) => [name, group.get()[key]])),
		set: (choices) => group.set(serializeChoices(choices)),
	};
}

/** The entry that records the running model after `/tree`. Pi itself records it only with the next response. */
export const CARRIED_ENTRY = "pi-layers-carried";

/** Returns the latest model and thinking level recorded on the branch. */
export function getBranchSelection(ctx: ExtensionContext): Selection {
	let selection: Selection = {};
	for (const entry of walkBranch(ctx)) {
		let entryData: unknown;
		if (entry.type === "custom" && entry.customType === CARRIED_ENTRY) entryData = entry.data;
		if (entry.type === "model_change") entryData = { provider: entry.provider, model: entry.modelId };
		if (entry.type === "thinking_level_change") entryData = entry;
		if (entryData) selection = { ...readSelection(entryData), ...selection };
		if (selection.model && selection.thinkingLevel) break;
	}
	return selection;
}

/** Returns true if the branch has messages. A new session has only model entries. */
export function hasConversation(ctx: ExtensionContext): boolean {
	return walkBranch(ctx).some(({ type }) => type === "message" || type === "compaction");
}

/** Returns the text parts of `content`, concatenated. */
export function getContentText(content: string | readonly (TextContent | ImageContent)[]): string {
	return typeof content === "string"
		? content
		: content.map((part) => (part.type === "text" ? part.text : "")).join("");
}
