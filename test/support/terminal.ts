import { spawn } from "@lydell/node-pty";
import xterm from "@xterm/headless";
import { waitUntil } from "./wait.ts";

export const KEYS = {
	enter: "\r",
	escape: "\x1b[27u",
	tab: "\t",
	shiftTab: "\x1b[Z",
	up: "\x1b[A",
	down: "\x1b[B",
	altM: "\x1bm",
	f6: "\x1b[17~",
	clearLine: "\x15",
	backspace: "\x7f",
};

/** A program in a pseudo-terminal, with an emulator that keeps its screen. */
export class Terminal {
	emulator;
	/** Everything that the program wrote, escape sequences too. */
	raw = "";
	exited;
	#pty;

	constructor(args, { cwd, env, columns = 100, rows = 40, light = false }) {
		this.emulator = new xterm.Terminal({ cols: columns, rows, allowProposedApi: true });
		const terminalEnv = { ...env, TERM: "xterm-256color", COLORTERM: "truecolor" };
		this.#pty = spawn(process.execPath, args, { cwd, env: terminalEnv, cols: columns, rows });
		this.#pty.onData((data) => {
			this.raw += data;
			this.emulator.write(data);
		});
		this.emulator.onData((data) => this.#pty.write(data));
		// Pi asks for the terminal's colours as it starts.
		const colours = light
			? { 10: "1f1f/2323/2828", 11: "ffff/ffff/ffff" }
			: { 10: "d8d8/dada/dede", 11: "1616/1818/1d1d" };
		for (const [code, rgb] of Object.entries(colours)) {
			this.emulator.parser.registerOscHandler(
				Number(code),
				() => this.#pty.write(`\x1b]${code};rgb:${rgb}\x07`) ?? true,
			);
		}
		this.exited = new Promise((resolve) => this.#pty.onExit(({ exitCode }) => resolve(exitCode)));
	}

	get rows() {
		const { active } = this.emulator.buffer;
		return Array.from({ length: this.emulator.rows }, (_, row) => active.getLine(active.viewportY + row));
	}

	get screen() {
		return this.rows
			.map((row) => row.translateToString(true).trimEnd())
			.join("\n")
			.trimEnd();
	}

	#isOnScreen(expected) {
		return typeof expected === "string"
			? this.screen.replace(/\s+/g, " ").includes(expected)
			: expected.test(this.screen);
	}

	async waitForText(expected) {
		await waitUntil(
			() => this.#isOnScreen(expected),
			() => `${expected} is not on the screen:\n${this.screen}`,
		);
		return this.screen;
	}

	async waitUntilHidden(unexpected) {
		await waitUntil(
			() => !this.#isOnScreen(unexpected),
			() => `${unexpected} is still on the screen:\n${this.screen}`,
		);
	}

	pressKeys(...keys) {
		for (const key of keys) this.#pty.write(KEYS[key] ?? key);
	}

	/** Pastes a line, which opens no completion list, and sends it. */
	submitLine(line) {
		this.pressKeys(`\x1b[200~${line}\x1b[201~`, "enter");
	}

	/** Moves a list's cursor to the row with this label, and presses Enter. */
	async selectRow(label) {
		await this.waitForText(label);
		const getSelectedRow = () => this.screen.split("\n").findLast((line) => /^\s*→ /.test(line));
		for (let row = await waitUntil(getSelectedRow); !row.includes(label); row = getSelectedRow()) {
			this.pressKeys("down");
			await waitUntil(
				() => getSelectedRow() && getSelectedRow() !== row,
				() => `${label} is not in the list:\n${this.screen}`,
			);
		}
		this.pressKeys("enter");
	}

	resize(columns) {
		this.emulator.resize(columns, this.emulator.rows);
		this.#pty.resize(columns, this.emulator.rows);
	}

	async stop() {
		this.#pty.kill("SIGKILL");
		await this.exited;
	}
}
