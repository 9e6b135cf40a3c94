// Says where a request may go, from the files and the user's actions alone. It shares no code with the product.
import assert from "node:assert/strict";

export const PI_DEFAULT = "p/base";

/** The choice of one version of the files: a folder's pin, else the global preset, else the registry's default. */
function getChoice({ pin, fallback, preset, star }, mode) {
	if (pin) return { model: pin, fallback, label: `folder:${pin.split("/")[1]}` };
	if (preset) return { model: preset[mode], label: "preset:work" };
	return star ? { model: star, label: `default:${star.split("/")[1]}` } : { model: PI_DEFAULT };
}

export class Oracle {
	/** What is on disk. */
	files = {};
	/** The versions of the files that Pi may have in force. */
	versions = [];
	/** Models that have no credentials or do not exist. */
	unavailable = new Set(["locked/x", "local/gone"]);
	session;

	startSession(session = { mode: "plan", chosen: new Set(), ran: new Set() }) {
		this.session = session;
		/** What the session ran on before it was resumed. */
		this.resumed = new Set(session.ran);
		this.failed = new Set();
		this.recordRead();
	}

	recordRead() {
		this.versions = [this.files];
		/** The limits that Pi has seen. A looser file removes none of them before a reload. */
		this.limits = new Set();
		this.checkLimits();
	}

	/** Pi applies the limits on disk before each request. */
	checkLimits() {
		if (this.files.blocked && !this.files.isBroken) this.limits.add(this.files.blocked);
	}

	recordPossibleRead() {
		this.versions.push(this.files);
	}

	#permitsRequest(files, to, mode) {
		if (files.blocked && (files.isBroken || to.startsWith(files.blocked))) return false;
		if (this.session.chosen.has(to)) return true;
		if (files.isBroken) return false;
		const { model, fallback } = getChoice(files, mode);
		const mayFallBack = this.unavailable.has(model) || this.failed.has(model);
		return to === model || this.resumed.has(to) || (mayFallBack && to === fallback);
	}

	judgeRequest(to, modes) {
		const isChosen = this.versions.some((files) => modes.some((mode) => this.#permitsRequest(files, to, mode)));
		assert.ok(
			!this.limits.values().some((blocked) => to.startsWith(blocked)),
			`A request reached ${to}, which is blocked.`,
		);
		assert.ok(isChosen, `A request reached ${to}, which nobody chose.`);
		this.session.ran.add(to);
	}

	/** Whether nothing can stand in a prompt's way. */
	get mustSend() {
		const isUsable = (files) => {
			const { model } = getChoice(files, this.session.mode);
			return !files.isBroken && !files.blocked && !this.unavailable.has(model);
		};
		return (
			this.session.chosen.size + this.resumed.size + this.limits.size === 0 &&
			!this.files.blocked &&
			this.versions.every(isUsable)
		);
	}

	judgeFooter(footer, running) {
		const { mode } = this.session;
		const [, shownMode, label] = footer.split(" ");
		assert.equal(shownMode, mode, "The footer shows a mode that is not in force.");
		if (!/^(folder|preset|default):/.test(label)) return;
		const supportsLabel = (files) => {
			// A broken registry leaves the preset, which is in another file.
			const choice = getChoice(files.isBroken ? { preset: files.preset } : files, mode);
			return choice.label === label && choice.model === running;
		};
		assert.ok(this.versions.some(supportsLabel), `The footer shows ${label} while ${running} runs.`);
	}
}
