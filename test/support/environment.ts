import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { ModelServer } from "./model-server.ts";
import { RpcPi } from "./rpc.ts";
import { PI, ROOT, TempHome } from "./temp-home.ts";
import { Terminal } from "./terminal.ts";

export const getFixturePath = (name) => join(ROOT, "test/extensions", `${name}.ts`);

const MODELS = [
	"base",
	"a",
	"b",
	"c",
	"org/id:8b",
	{ id: "plain", reasoning: false },
	{ id: "deep", reasoning: true, thinkingLevelMap: { xhigh: "xhigh", max: "max" } },
];

/** A temporary home whose Pi has the scripted provider `p`, and `locked`, which has no key. Pi's own default is p/base. */
export class TestEnvironment extends TempHome {
	server;
	running = [];
	extensions = [ROOT];

	static async create() {
		const testEnv = new TestEnvironment();
		testEnv.server = await ModelServer.start();
		const { apiKey: _, ...locked } = testEnv.server.createProviderConfig(["x"], "locked");
		testEnv.writeFile("agent/models.json", { providers: { p: testEnv.server.createProviderConfig(MODELS), locked } });
		testEnv.updatePiSettings({
			defaultProvider: "p",
			defaultModel: "base",
			defaultThinkingLevel: "medium",
			quietStartup: true,
		});
		return testEnv;
	}

	/** Adds a scripted provider to Pi's `models.json`, or replaces one. */
	addProvider(name, models, overrides = {}) {
		const { providers } = this.readJson("agent/models.json");
		this.writeFile("agent/models.json", {
			providers: { ...providers, [name]: { ...this.server.createProviderConfig(models, name), ...overrides } },
		});
	}

	updatePiSettings(values) {
		this.writeFile("agent/settings.json", { ...this.readJson("agent/settings.json"), ...values });
	}

	#createSpawnArguments(args, { cwd = this.project, env = {} }) {
		return [[...this.extensions.flatMap((path) => ["-e", path]), ...args], { cwd, env: { ...this.env, ...env } }];
	}

	async startRpc(args = [], options = {}) {
		const pi = new RpcPi(
			this.server,
			...this.#createSpawnArguments(["-e", getFixturePath("controls"), ...args], options),
		);
		this.running.push(pi);
		await pi.sendRequest("get_state");
		return pi;
	}

	/** Runs Pi without a terminal until it exits. Returns its status, its output and the last request. */
	async runPi(args, { input = "", ...options } = {}) {
		const [allArgs, spawnOptions] = this.#createSpawnArguments(args, options);
		const child = spawn(process.execPath, [PI, ...allArgs], { ...spawnOptions, timeout: 50_000 });
		child.stdin.end(input);
		const [stdout, stderr, [status]] = await Promise.all([
			text(child.stdout),
			text(child.stderr),
			once(child, "close"),
		]);
		return { status, stdout, stderr, request: this.server.lastRequest };
	}

	runPrint(args = [], options = {}) {
		return this.runPi([...args, "-p", "hello"], options);
	}

	async startTerminal(args = [], { ready = /(⏸ plan|⏵⏵ build) ──/, ...options } = {}) {
		// Pi looks for these two programs at each start, and warns when it cannot download them.
		for (const tool of ["fd", "rg"]) this.writeFile(`agent/bin/${tool}`, "");
		const [allArgs, spawnOptions] = this.#createSpawnArguments(args, options);
		const terminal = new Terminal([PI, ...allArgs], { ...options, ...spawnOptions });
		this.running.push(terminal);
		await terminal.waitForText(ready);
		return terminal;
	}

	async close() {
		await Promise.all(this.running.map((pi) => pi.stop()));
		this.server.stop();
		this.remove();
	}
}
