// All that code outside this directory may import from it.
export {
	type ConfigPathOptions,
	type ConfigPaths,
	formatPath,
	getSystemDirectory,
	hasNewRepository,
	REGISTRY_NAME,
	resolveConfigPaths,
	walkProjectDirectories,
} from "./discover/config-paths.ts";
export { listSettingsFiles } from "./discover/foreign-files.ts";
export {
	getLayerRank,
	getLayerScope,
	getLayerTraits,
	isAboveScope,
	isDefaults,
	isDirectoryEntry,
	isEnvironment,
	isFallback,
	isOverride,
	isPolicy,
	isProject,
	isRemoteEntry,
	isWritable,
	SCOPES,
	type Scope,
} from "./discover/layer-kinds.ts";
export { createLayerRootFinder } from "./discover/layer-roots.ts";
export type { DroppedValue, Layer, SettingsLayerSpec, Value } from "./discover/layer-spec.ts";
export { createFileSpec, FILES, getProjectFile, PRESET_VARIABLE } from "./discover/layer-table.ts";
export { coversLocation, getLocation, type Location } from "./discover/location.ts";
export { PathRules } from "./discover/path-rules.ts";
export { COMMENT_KEY, FALLBACK_KEY, getKeyDirectory, isCommentKey } from "./discover/registry.ts";
export { checkRegistryKeys, isSettingName } from "./discover/registry-keys.ts";
export { createEntrySpec } from "./discover/registry-layers.ts";
export { parseRemoteKey, REMOTE_PREFIX } from "./discover/remote-keys.ts";
export { listRemotes } from "./discover/remotes.ts";
export { isRepositoryRoot } from "./discover/repository.ts";
export { type LoadedLayers, type LoadLayersOptions, loadSettingsLayers } from "./load.ts";
export { dropUndefinedActive } from "./normalize/cross-checks.ts";
export { getOwnValue, getSelectionPaths, pickPaths } from "./normalize/layer-tree.ts";
export { isPresetsOnlyLayer } from "./normalize/legacy-forms.ts";
export { mergeLayers } from "./normalize/merge-rules.ts";
export { promoteDroppedValue } from "./normalize/overrides.ts";
export { BUNDLED_PROMPTS, resolveLayerPath } from "./normalize/policies.ts";
export {
	findForbiddingList,
	getLimitKey,
	getLimits,
	getRestrictions,
	LIMIT_KEYS,
	type Limits,
	type Restrictions,
} from "./restrict/limits.ts";
export type { TrustDecision } from "./trust/decisions.ts";
export {
	getImplicitTrustFile,
	readDefaultPiDecision,
	readSavedPiDecision,
	resolvePiTrust,
} from "./trust/pi-decisions.ts";
export { findUntrustedProviders, listNamedProviders, type NamedProvider } from "./trust/providers.ts";
export { type SavedTrust, TRUST_RULES, type Trust, type TrustRule, toTrust, UNDECIDED } from "./trust/rules.ts";
