// Writes a usage record for each request in the process.
import type { Usage } from "@earendil-works/pi-ai";
import type { Host } from "../../pi/host.ts";
import { type RequestObserver, type SentRequest, VIRTUAL_API } from "../../pi/internals/request-usage.ts";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import { getSessionPaths } from "../../pi/session/ownership.ts";
import { getParent } from "../../pi/session/parent.ts";
import type { SessionKey } from "../../pi/session/process-state.ts";
import { getModelKey } from "../../selection/choices.ts";
import type { Candidate } from "../../selection/decide.ts";
import { describeCandidate } from "../../selection/describe.ts";
import { type ConfigPaths, getLocation, type Value } from "../../settings/layers/index.ts";
import { describeLocation } from "../../settings/report/describe.ts";
import { parseSelection } from "../../settings/schema/selection.ts";
import type { View } from "../../settings/view.ts";
import { appendRecord, getUsageDirectory, type UsageRecord } from "../../usage/records.ts";

interface RecorderState {
	sessions: WeakMap<SessionKey, ActiveSession>;
	/** The records whose write has failed, oldest first. */
	unwrittenRecords: { directory: string; record: UsageRecord }[];
	/** The cost of this process's requests, by the id of the top-level session. */
	sessionCosts: Map<string, number>;
	/** The keys of the models that have reported a cost, with or without a price in the catalogue. */
	chargingModels: Set<string>;
}

const STATE_KEY = Symbol.for("pi-layers.usage.1");
const globals: typeof globalThis & { [STATE_KEY]?: RecorderState } = globalThis;
globals[STATE_KEY] ??= {
	sessions: new WeakMap(),
	unwrittenRecords: [],
	sessionCosts: new Map(),
	chargingModels: new Set(),
};

/** Shared by every load of the extension: children in this process, and later sessions. */
export const recorderState: RecorderState = globals[STATE_KEY];

/** Returns the id under which the requests of `session` are counted: its top-level session's. */
export function getTopLevelSessionId({ ctx }: ActiveSession): string {
	return getParent(ctx)?.sessionId ?? ctx.sessionManager.getSessionId();
}

/** Writes the records that are not written yet. Throws if one still cannot be. */
export function flushRecords(): void {
	const { unwrittenRecords } = recorderState;
	for (const { directory, record } of [...unwrittenRecords]) {
		appendRecord(directory, record);
		unwrittenRecords.shift();
	}
}

/** Finding a line parses its file again, so the text is kept for each value. */
const descriptionsByOrigin = new WeakMap<Value, WeakMap<Value, string>>();

function describeChoice(view: View, candidate: Candidate): string {
	const { origin, source = origin } = candidate;
	// A record is read in other working directories, so its paths must not be relative to this one.
	const homeView = { ...view, configPaths: { ...view.configPaths, root: view.configPaths.home } };
	if (!source) return describeCandidate(homeView, candidate);
	return descriptionsByOrigin
		.getOrInsertComputed(origin ?? source, () => new WeakMap())
		.getOrInsertComputed(source, () => {
			const sourceText = source === origin ? "" : `, set in ${describeLocation(homeView, source)}`;
			return describeCandidate(homeView, candidate) + sourceText;
		});
}

/** Returns a function that describes what chose the model with `modelKey`, as `session` stands now. */
function captureChoice({ view, models, ctx }: ActiveSession, modelKey: string): () => string {
	const { chosen, substitution } = models.resolution;
	const isRunning = modelKey === getModelKey(models.running);
	const isRouted = ctx.model?.api === VIRTUAL_API;
	return () => {
		const choice = chosen ? describeChoice(view, chosen) : "Pi's default";
		if (isRunning && !substitution) return choice;
		if (isRunning && substitution === "answer") return "your answer to a hold";
		if (chosen?.fallbackModels?.some((item) => getModelKey(parseSelection(item) ?? {}) === modelKey)) {
			return `a fallback of ${choice}`;
		}
		return isRouted ? `the route of a virtual model, from ${choice}` : "another extension";
	};
}

function locateRequest(configPaths: ConfigPaths): Pick<UsageRecord, "project" | "directories" | "remotes"> {
	const { directories, remotes } = getLocation(configPaths);
	const project = remotes[0] ?? configPaths.mainDirectories[0] ?? configPaths.root;
	return { project, directories: [...new Set(directories)], remotes };
}

/** A provider can report anything, and Pi's catalogue gives some routers a negative price. */
const toAmount = (value = 0): number => (Number.isFinite(value) && value > 0 ? value : 0);

function measureUsage(
	{ billing }: SentRequest,
	usage: Partial<Usage>,
): Pick<UsageRecord, "inputTokens" | "outputTokens" | "cost" | "billing"> {
	const cost = billing === "subscription" ? 0 : toAmount(usage.cost?.total);
	return {
		inputTokens: toAmount(usage.input) + toAmount(usage.cacheRead) + toAmount(usage.cacheWrite),
		outputTokens: toAmount(usage.output),
		cost,
		billing: cost > 0 ? "priced" : billing,
	};
}

/** Returns the observer that records each request. It defers all file access until the response has ended. */
export function createRecorder(host: Host): RequestObserver {
	return (request) => {
		const { provider, id: model } = request.model;
		const modelKey = getModelKey({ provider, model });
		const session = request.ctx && recorderState.sessions.get(request.ctx.sessionManager);
		const view = session?.view;
		const sessionId = session ? getTopLevelSessionId(session) : "";
		const getChosenBy = session && captureChoice(session, modelKey);
		return (usage) => {
			const { sessionCosts, chargingModels, unwrittenRecords } = recorderState;
			const configPaths = view?.configPaths ?? getSessionPaths(host);
			const record: UsageRecord = {
				version: 1,
				time: new Date().toISOString(),
				session: sessionId,
				...locateRequest(configPaths),
				provider,
				model,
				account: request.account,
				...measureUsage(request, usage ?? {}),
				chosenBy: getChosenBy?.() ?? "another extension",
			};
			sessionCosts.set(sessionId, (sessionCosts.get(sessionId) ?? 0) + record.cost);
			if (record.cost > 0) chargingModels.add(modelKey);
			unwrittenRecords.push({ directory: getUsageDirectory(configPaths), record });
			try {
				flushRecords();
			} catch {
				// The next record or check tries again. Until then, a `day` or `month` budget holds.
			}
		};
	};
}
