import { appendFileSync } from "node:fs";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { readPiProject } from "../../selection/pi-project.ts";
import {
	type ConfigPaths,
	getImplicitTrustFile,
	readSavedPiDecision,
	resolvePiTrust,
	type SavedTrust,
	type Trust,
	type TrustRule,
} from "../../settings/layers/index.ts";
import type { Selection } from "../../settings/schema/selection.ts";
import type { View } from "../../settings/view.ts";
import type { Args, Host } from "../host.ts";
import { getSessionPaths } from "./ownership.ts";
import { getParent, isCliSession } from "./parent.ts";

const APPROVED: Trust = { isEnabled: true, decision: true };

/** Resolves trust for a session. Pi's implicit trust, in a project with nothing to ask about, does not count. */
export class SessionTrust {
	/** True if the working directory had resources of Pi's own at startup, so that Pi asked for trust. */
	readonly wasAskedByPi: boolean;
	readonly configPaths: ConfigPaths;
	readonly #args: Args;
	readonly #ctx: ExtensionContext;

	/** After a reload, `wasAskedByPi` is the previous session's value. */
	constructor({ host, args }: { host: Host; args: Args }, ctx: ExtensionContext, wasAskedByPi?: boolean) {
		this.#args = args;
		this.#ctx = ctx;
		this.configPaths = getSessionPaths(host, ctx);
		const hasResources = host.agent.hasTrustRequiringProjectResources(this.configPaths.cwd);
		// A program that embeds Pi never asks.
		this.wasAskedByPi = wasAskedByPi ?? (isCliSession(ctx) && hasResources);
		if (hasResources && !this.wasAskedByPi && ctx.mode === "tui") this.#recordImplicitTrust();
	}

	/** The trust rule for this session's views. */
	readonly rule: TrustRule = (directory, savedTrust) => {
		const inheritedTrust = getParent(this.#ctx)?.trust[directory];
		if (inheritedTrust) return inheritedTrust;
		const isApproved = this.#args.projectTrustOverride && this.#ctx.isProjectTrusted();
		return isApproved ? APPROVED : this.#resolveTrust(directory, savedTrust);
	};

	/** Returns the default selection in the project's `.pi/settings.json`, if the user has trusted that file. */
	getPiProjectSelection(view: View): Selection | undefined {
		const { configPaths } = view;
		const selection = readPiProject(configPaths);
		if (!selection || !view.getTrust(configPaths.cwd).isEnabled) return undefined;
		return this.#args.projectTrustOverride || this.wasAskedByPi || this.#resolveTrust(configPaths.cwd).isEnabled
			? selection
			: undefined;
	}

	/** Records that Pi will save a Yes for the working directory after this reload, without asking the user. */
	#recordImplicitTrust(): void {
		const { configPaths } = this;
		if (readSavedPiDecision(configPaths, configPaths.cwd) !== undefined) return;
		try {
			appendFileSync(getImplicitTrustFile(configPaths), `${JSON.stringify(configPaths.cwd)}\n`);
		} catch {
			// In a read-only agent directory, Pi cannot save its Yes either.
		}
	}

	#resolveTrust(directory: string, savedTrust?: SavedTrust): Trust {
		return resolvePiTrust(this.configPaths, directory, savedTrust, {
			isRefused: !this.#ctx.isProjectTrusted(),
			isAccepted: directory === this.configPaths.cwd && this.wasAskedByPi,
		});
	}
}
