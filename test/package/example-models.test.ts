import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { builtinProviders } from "@earendil-works/pi-ai/providers/all";
import { expect, test } from "vitest";
import { createPatternMatcher } from "../../src/settings/schema/model-patterns.ts";
import { ROOT } from "../support/temp-home.ts";

const PROVIDERS = builtinProviders();
const MODELS = PROVIDERS.flatMap((provider) => provider.getModels());
/** `provider/model[:level]` or a pattern, for one of Pi's providers. Others, such as `ollama`, are the user's own. */
const NAME = new RegExp(
	String.raw`(?<![\w./-])(?:${PROVIDERS.map(({ id }) => id).join("|")})/[\w*@][\w*@.:/-]*[\w*]`,
	"g",
);
const PAIR = /"provider": "([^"]+)",\s*"model(?:Id)?": "([^"]+)"/g;

function listExampleModels(page) {
	// That setting is for the models that are in no catalogue.
	const text = page.replace(/^.*unlistedModels.*$/gm, "");
	const pairs = [...text.matchAll(PAIR)].flatMap(([, provider, model]) => `${provider}/${model}`.match(NAME) ?? []);
	return [...new Set([...(text.match(NAME) ?? []), ...pairs])];
}

function isInCatalog(name) {
	const pattern = name.replace(/:[a-z]+$/, "");
	return MODELS.some(({ provider, id }) => createPatternMatcher(pattern)(provider, id));
}

test("an example of a model that Pi lacks is detected, in either form", () => {
	const [{ provider, id }] = MODELS;
	const text = `Use \`openai/gone:high\`, ${provider}/${id} or { "provider": "anthropic", "model": "old" }.`;
	expect(listExampleModels(text).filter((name) => !isInCatalog(name))).toEqual(["openai/gone:high", "anthropic/old"]);
});

test("every example model in the manual is in Pi's catalogue", () => {
	const missing = globSync(["README.md", "docs/*.md"], { cwd: ROOT }).flatMap((page) =>
		listExampleModels(readFileSync(join(ROOT, page), "utf8")).flatMap((name) =>
			isInCatalog(name) ? [] : `${page} ${name}`,
		),
	);
	expect(missing).toEqual([]);
});
