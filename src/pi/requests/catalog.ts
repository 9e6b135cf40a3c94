import { formatAlternatives, sortByEditDistance } from "../../engine/format.ts";
import { type Catalog, getModelKey } from "../../selection/choices.ts";
import { formatModelName, type Level, type Selection } from "../../settings/schema/selection.ts";
import { findForbiddingLimit } from "../../settings/view.ts";
import type { Model } from "../host.ts";
import type { SessionContext } from "../session/context.ts";
import { NextRequest } from "./next-request.ts";

/** The tokens that a model must have free for its answer, or a tenth of its context window if that is less. */
const ANSWER_TOKENS = 4096;

export const getModelName = ({ provider, id }: Model): string => `${provider}/${id}`;

/** The models and credentials of the running Pi. */
export class PiCatalog implements Catalog {
	readonly nextRequest: NextRequest;
	readonly #session: SessionContext;
	readonly #getFlagSelection: () => Selection | undefined;
	/** Keys of the models for which `setModel` failed, although Pi lists a credential. */
	readonly #refusedKeys = new Set<string>();

	/** `getFlagSelection` returns what `--model` names. */
	constructor(session: SessionContext, getFlagSelection: () => Selection | undefined) {
		this.#getFlagSelection = getFlagSelection;
		this.#session = session;
		this.nextRequest = new NextRequest(session);
	}

	get running(): Selection {
		const { ctx, pi } = this.#session;
		// Before the first login, Pi holds a placeholder.
		if (!ctx.model || ctx.model.provider === "unknown") return {};
		return { provider: ctx.model.provider, model: ctx.model.id, thinkingLevel: pi.getThinkingLevel() };
	}

	/** Returns the model of `selection` if Pi's catalogue lists it, in any letter case. */
	findListed(selection: Selection): Model | undefined {
		const { modelRegistry } = this.#session.ctx;
		const key = getModelKey(selection);
		return (
			modelRegistry.find(selection.provider ?? "", selection.model ?? "") ??
			modelRegistry.getAll().find((model) => getModelName(model).toLowerCase() === key)
		);
	}

	/** Like `findListed`, but also accepts an unlisted id that `unlistedModels` or `--model` names. */
	find(selection: Selection): Model | undefined {
		const { ctx, view } = this.#session;
		const key = getModelKey(selection);
		if (key === getModelKey(this.running)) return ctx.model;
		const listed = this.findListed(selection);
		const unlistedNames = [...(view.settings.unlistedModels ?? []), getModelKey(this.#getFlagSelection() ?? {})];
		if (listed || !selection.model || !unlistedNames.some((name) => name.toLowerCase() === key)) return listed;
		const provider = selection.provider?.toLowerCase();
		const sibling = ctx.modelRegistry.getAll().find((model) => model.provider.toLowerCase() === provider);
		const reasoning = sibling?.reasoning || (selection.thinkingLevel ?? "off") !== "off";
		return sibling && { ...sibling, id: selection.model, name: selection.model, reasoning };
	}

	getAvailability(selection: Selection): "ready" | "missing" | "locked" {
		const model = this.find(selection);
		if (!model) return "missing";
		const hasCredentials = this.#session.ctx.modelRegistry.hasConfiguredAuth(model);
		return hasCredentials && !this.#refusedKeys.has(getModelKey(selection)) ? "ready" : "locked";
	}

	fitsContext(selection: Selection): boolean {
		const contextWindow = this.find(selection)?.contextWindow ?? 0;
		const answerTokens = Math.min(ANSWER_TOKENS, contextWindow / 10);
		return contextWindow <= 0 || this.nextRequest.countTokens() + answerTokens <= contextWindow;
	}

	dropsImages(selection: Selection, scope: "all" | "new"): boolean {
		const model = this.find(selection);
		if (!model || model.input.includes("image")) return false;
		return this.nextRequest.hasImages(scope === "new" ? model : undefined);
	}

	getDefaultLevel(selection: Selection): Level {
		const { modelThinkingLevels, defaultThinkingLevel } = this.#session.pi.getSettings();
		return modelThinkingLevels?.[formatModelName(selection) ?? ""] ?? defaultThinkingLevel ?? "medium";
	}

	recordRefusal(selection: Selection): void {
		this.#refusedKeys.add(getModelKey(selection));
	}

	/** Reads Pi's models and credentials again, as another process or an editor may have changed them. */
	async refresh(): Promise<void> {
		this.#refusedKeys.clear();
		await this.#session.ctx.modelRegistry.refresh({ allowNetwork: false });
	}
}

/** Returns the models that have credentials and that no limit forbids, Pi's scoped models first. */
export function listUsableModels({ ctx, view }: SessionContext): Model[] {
	const models = [...ctx.scopedModels.map(({ model }) => model), ...ctx.modelRegistry.getAvailable()];
	const distinct = [...new Map(models.map((model) => [getModelName(model), model])).values()];
	return distinct.filter(({ provider, id }) => !findForbiddingLimit(view, provider, id));
}

/** Returns a sentence that suggests the models nearest to `input`, or an empty string if Pi has none. */
export function suggestModels(session: SessionContext, input: string): string {
	const usable = listUsableModels(session);
	const names = (usable.length > 0 ? usable : session.ctx.modelRegistry.getAll()).map(getModelName);
	const rankedNames = sortByEditDistance(input, names).map(([name]) => name);
	const containingNames = rankedNames.filter((name) => name.toLowerCase().includes(input.toLowerCase()));
	const nearestNames = [...new Set([...containingNames, ...rankedNames])].slice(0, 3);
	return nearestNames.length > 0 ? ` Did you mean ${formatAlternatives(nearestNames)}?` : "";
}
