// Pi tells an extension nothing about how its session was created, and a subagent's session may load no extensions.
import type { AgentSession, Extension, ExtensionRunner } from "@earendil-works/pi-coding-agent";
import type { Host, PiCopy } from "../host.ts";
import { processState, type SessionOrigin } from "../session/process-state.ts";
import { patchEveryCopy } from "./copies.ts";
import { describeUnsupportedPi } from "./patch.ts";

type SessionMethod = (this: AgentSession, ...args: unknown[]) => Promise<unknown>;

/** The private members of Pi's with which an extension can be added to an existing session. */
interface InjectionTargets {
	session: { _bindExtensionCore?(runner: ExtensionRunner): void };
	loader: { loadExtensionFactories?(runtime: unknown): Promise<{ extensions: Extension[] }> };
	runner: { extensions?: Extension[] };
}

function isPiLayersLoaded({ extensionRunner }: AgentSession): boolean {
	const { extensions = [] } = extensionRunner as unknown as InjectionTargets["runner"];
	// Each of the replaced extensions has only one of these two commands.
	return extensions.some(
		({ path, commands }) => path === "<inline:pi-layers>" || (commands.has("fmodel") && commands.has("plan-settings")),
	);
}

/**
 * Loads pi-layers into `session`, without its commands. It gets an extension runtime of its own, because several
 * sessions can share one resource loader, and with it one runtime. Throws if this Pi does not allow it.
 */
async function injectPiLayers(session: AgentSession, copy: PiCopy): Promise<void> {
	const { extensionRunner, sessionManager, settingsManager } = session;
	const cwd = extensionRunner.createContext().cwd;
	const runtime = copy.createExtensionRuntime();
	const loader = new copy.DefaultResourceLoader({
		cwd,
		agentDir: copy.getAgentDir(),
		settingsManager,
		extensionFactories: [{ name: "pi-layers", factory: (pi) => processState.activate?.(pi, copy) }],
	});
	const targets = { session, loader, runner: extensionRunner } as unknown as InjectionTargets;
	const [extension] = (await targets.loader.loadExtensionFactories?.(runtime))?.extensions ?? [];
	if (!extension || !targets.session._bindExtensionCore || !targets.runner.extensions) {
		throw new Error(describeUnsupportedPi("way to add an extension to a session", "guarding a subagent"));
	}
	extension.commands.clear();
	targets.session._bindExtensionCore(
		new copy.ExtensionRunner([], runtime, cwd, sessionManager, extensionRunner.getModelRegistry()),
	);
	targets.runner.extensions = [...targets.runner.extensions, extension];
}

/**
 * Pi reads its default model only for a session that was given none. Sessions can share a settings manager, so a model
 * other than an available default also counts as given.
 */
function isModelGiven({ settingsManager, modelRuntime, model, scopedModels }: AgentSession): boolean {
	if (!processState.defaultModelReaders.has(settingsManager)) return true;
	const [defaultProvider, defaultId] = [settingsManager.getDefaultProvider(), settingsManager.getDefaultModel()];
	const defaultModel = modelRuntime
		.getAvailableSnapshot()
		.find(({ provider, id }) => provider === defaultProvider && id === defaultId);
	const isDefault = defaultModel?.provider === model?.provider && defaultModel?.id === model?.id;
	return defaultModel !== undefined && !isDefault && scopedModels.length === 0;
}

function recordOrigin(session: AgentSession, isBound: boolean): SessionOrigin {
	const { agentDir } = session.resourceLoader as { agentDir?: unknown };
	const origin = processState.origins.get(session.sessionManager) ?? {
		agentDir: typeof agentDir === "string" ? agentDir : undefined,
		runtime: session.modelRuntime,
		creator: processState.callingSession.getStore(),
		isModelGiven: isModelGiven(session),
		isBound,
	};
	processState.origins.set(session.sessionManager, origin);
	return origin;
}

/**
 * Records the origin of each session when it is first bound or prompted, and loads pi-layers into one that lacks it if
 * `isChild` returns true for its origin. Returns false if this Pi does not allow that.
 */
export function trackSessionOrigins(host: Host, isChild: (origin: SessionOrigin) => boolean): boolean {
	processState.activate = host.activate;
	const patchSessionMethod = (name: "bindExtensions" | "prompt"): boolean =>
		patchEveryCopy<SessionMethod>(host, "AgentSession", name, "origin", (original, copy) => {
			return function (...args) {
				const origin = recordOrigin(this, name === "bindExtensions");
				const callOriginal = () =>
					processState.callingSession.run(this.sessionManager, () => original.apply(this, args));
				if (isPiLayersLoaded(this) || !isChild(origin)) return callOriginal();
				origin.injection ??= injectPiLayers(this, copy).finally(() => {
					origin.injection = undefined;
				});
				return origin.injection.then(callOriginal);
			};
		});
	return [
		patchSessionMethod("bindExtensions"),
		patchSessionMethod("prompt"),
		patchEveryCopy<(this: object) => unknown>(host, "SettingsManager", "getDefaultModel", "origin", (original) => {
			return function () {
				processState.defaultModelReaders.add(this);
				return original.call(this);
			};
		}),
	].every(Boolean);
}
