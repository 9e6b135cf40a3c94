// Warns about an item of a limit that names no provider, and so matches no model.
import { join } from "node:path";
import { findNearest, quoteValue } from "../../../engine/format.ts";
import type { LayerStack } from "../../../engine/stack.ts";
import { getValueAtPath, isObject } from "../../../engine/types.ts";
import { reportDiagnostic } from "../../../engine/validate.ts";
import { splitPattern } from "../../schema/model-patterns.ts";
import { matchesWildcard } from "../../schema/wildcard.ts";
import type { ConfigPaths } from "../discover/config-paths.ts";
import type { Layer, SettingsLayerSpec } from "../discover/layer-spec.ts";
import { getOwnValue } from "../normalize/layer-tree.ts";
import { LIMIT_KEYS } from "./limits.ts";

/** The providers in Pi's catalogue. They are listed here because `check` runs without Pi. */
export const BUILT_IN_PROVIDERS: readonly string[] = `amazon-bedrock ant-ling anthropic azure baseten cerebras
	cloudflare-ai-gateway cloudflare-workers-ai deepseek fireworks github-copilot google google-ai-ultra google-vertex groq
	huggingface kimi-coding meta minimax minimax-cn mistral moonshotai moonshotai-cn nvidia openai openai-codex opencode
	opencode-go openrouter qwen-token-plan qwen-token-plan-cn qwen-token-plan-individual qwen-token-plan-individual-cn radius
	together typesafe vercel-ai-gateway xai xiaomi xiaomi-token-plan-ams xiaomi-token-plan-cn xiaomi-token-plan-sgp zai
	zai-coding-cn`.split(/\s+/);

const FAMILIES = "claude|opus|sonnet|haiku|fable|gpt|o\\d|codex|gemini|gemma|grok|llama|qwen|glm|kimi";
/** A model's family or id, such as `opus`, `claude-opus-*` or `gpt-5.5`, but not a provider such as `claude-bridge`. */
const MODEL_NAME = new RegExp(`^\\*?(?:${FAMILIES})(?:[- ](?:${FAMILIES}))?(?:-?\\*|[- ]?\\d.*)?$`);

interface KnownNames {
	providers: Set<string>;
	/** The ids of the models in `models.json`. */
	modelIds: Set<string>;
}

function readKnownNames(stack: LayerStack<SettingsLayerSpec>, { agentDir }: ConfigPaths): KnownNames {
	const providers = stack.open(join(agentDir, "models.json"))?.document?.value.providers;
	const entries = Object.entries(isObject(providers) ? providers : {});
	const models = entries.flatMap(([, provider]) => getValueAtPath(provider, ["models"]) ?? []);
	return {
		providers: new Set([...BUILT_IN_PROVIDERS, ...entries.map(([name]) => name.toLowerCase())]),
		modelIds: new Set(models.map((model) => String(getValueAtPath(model, ["id"])).toLowerCase())),
	};
}

/** Returns the pattern that `item` most likely means. An extension can register any provider, so doubt gives `undefined`. */
function suggestPattern(item: string, { providers, modelIds }: KnownNames): string | undefined {
	const [provider, model] = splitPattern(item);
	const isBare = !item.includes("/");
	if (providers.has(provider)) return undefined;
	if (provider.includes("*") && providers.values().some((name) => matchesWildcard(provider, name))) return undefined;
	if (isBare && (modelIds.has(provider) || MODEL_NAME.test(provider))) return `*/*${provider}*`.replace(/\*+/g, "*");
	const [closest, distance = 0] = findNearest(provider, providers) ?? [];
	const maxDistance = Math.min(2, Math.floor((closest?.length ?? 0) / 4));
	return closest && distance <= maxDistance ? (isBare ? closest : `${closest}/${model}`) : undefined;
}

/** Adds a warning for each item of a limit in `layers` that is likely a model's name or a misspelled provider. */
export function checkLimitProviders(
	layers: readonly Layer[],
	stack: LayerStack<SettingsLayerSpec>,
	configPaths: ConfigPaths,
): void {
	let knownNames: KnownNames | undefined;
	for (const list of layers.flatMap(({ tree }) => LIMIT_KEYS.flatMap((key) => getOwnValue(tree, key) ?? []))) {
		const validItems = new Set(list.value as string[] | null);
		const writtenItems = getValueAtPath(list.layer.document?.value, list.at);
		for (const [index, writtenItem] of (Array.isArray(writtenItems) ? writtenItems : []).entries()) {
			const item = String(writtenItem).trim();
			if (!validItems.has(item) || BUILT_IN_PROVIDERS.includes(splitPattern(item)[0])) continue;
			knownNames ??= readKnownNames(stack, configPaths);
			const suggestion = suggestPattern(item, knownNames);
			if (!suggestion) continue;
			const message = `${quoteValue(item)} names no known provider, so it matches no model. Did you mean ${quoteValue(suggestion)}?`;
			reportDiagnostic(list.layer, [...list.at, index], "unknown-provider", message, "warning");
		}
	}
}
