import { findNearest } from "../engine/format.ts";
import { createPatternMatcher, splitPattern } from "../settings/schema/model-patterns.ts";
import type { CatalogModel } from "./pi-status.ts";

export const formatCatalogName = ({ provider, id }: Omit<CatalogModel, "hasLogin">): string => `${provider}/${id}`;

/** Pi's models, for look-up by name or pattern in any letter case. */
export class CatalogIndex {
	readonly models: readonly CatalogModel[];
	readonly #byName: Map<string, CatalogModel>;
	readonly #byProvider: Map<string, CatalogModel[]>;

	constructor(models: readonly CatalogModel[]) {
		this.models = models;
		this.#byName = new Map(models.map((model) => [formatCatalogName(model).toLowerCase(), model]));
		this.#byProvider = Map.groupBy(models, ({ provider }) => provider.toLowerCase());
	}

	findModel(name: string): CatalogModel | undefined {
		return this.#byName.get(name.toLowerCase());
	}

	listProviderModels(provider: string): CatalogModel[] {
		return this.#byProvider.get(provider.toLowerCase()) ?? [];
	}

	/** Returns the models that `pattern`, an item of a limit, matches. */
	listMatches(pattern: string): CatalogModel[] {
		const [providerPattern] = splitPattern(pattern);
		const models = providerPattern.includes("*") ? this.models : this.listProviderModels(providerPattern);
		const matches = createPatternMatcher(pattern);
		return models.filter(({ provider, id }) => matches(provider, id));
	}

	findNearestProvider(provider: string): string | undefined {
		const providers = this.#byProvider.values().map(([model]) => model?.provider ?? "");
		return findNearest(provider, providers)?.[0];
	}

	/** Returns the name nearest to `name` among the models that `isAllowed` accepts. The same provider comes first. */
	findNearestModel(name: string, isAllowed: (model: CatalogModel) => boolean = () => true): string | undefined {
		const siblings = this.listProviderModels(name.split("/")[0] ?? "").filter(isAllowed);
		const names = (siblings.length > 0 ? siblings : this.models.filter(isAllowed)).map(formatCatalogName);
		// The names before the version must agree first, or a short name of another family would win.
		const family = name.toLowerCase().replace(/\d[^/]*$/, "");
		const relatives = names.filter((candidate) => candidate.toLowerCase().startsWith(family));
		return findNearest(name, (relatives.length > 0 ? relatives : names).toReversed())?.[0];
	}
}
