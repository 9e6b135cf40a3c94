import { spawnSync } from "node:child_process";
import {
	existsSync,
	mkdirSync,
	mkdtempSync,
	readdirSync,
	readFileSync,
	realpathSync,
	rmSync,
	writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";

export const ROOT = resolve(import.meta.dirname, "../..");
export const CLI = join(ROOT, "dist/cli.cjs");
export const PI_PACKAGE = join(ROOT, "node_modules/@earendil-works/pi-coding-agent");
const { bin } = JSON.parse(readFileSync(join(PI_PACKAGE, "package.json"), "utf8"));
export const PI = join(PI_PACKAGE, bin.pi);

/** A temporary home with an agent directory and a git project in it. */
export class TempHome {
	home = realpathSync(mkdtempSync(join(tmpdir(), "pi-layers-")));
	agentDir = join(this.home, ".pi/agent");
	project = join(this.home, "project");
	registry = join(this.agentDir, "per-folder-models.json");
	userFile = join(
		this.home,
		process.platform === "darwin" ? "Library/Preferences" : ".config",
		"pi-layers/config.json",
	);
	/** Only `PATH` is inherited, so that no real key or setting reaches a test. */
	env = {
		PATH: process.env.PATH,
		HOME: this.home,
		USERPROFILE: this.home,
		PI_OFFLINE: "1",
		PI_TELEMETRY: "0",
		LANG: "C.UTF-8",
	};

	constructor() {
		mkdirSync(this.agentDir, { recursive: true });
		this.writeFile(".git/HEAD", "ref: refs/heads/main\n");
	}

	/** `~/…` is in the home, `agent/…` in the agent directory, and any other relative path in the project. */
	resolvePath(name) {
		if (name.startsWith("~/")) return join(this.home, name.slice(2));
		return name.startsWith("agent/") ? join(this.agentDir, name.slice(6)) : resolve(this.project, name);
	}

	mkdir(name) {
		mkdirSync(this.resolvePath(name), { recursive: true });
		return this.resolvePath(name);
	}

	writeFile(name, content) {
		const file = this.resolvePath(name);
		mkdirSync(dirname(file), { recursive: true });
		const isRaw = typeof content === "string" || Buffer.isBuffer(content);
		writeFileSync(file, isRaw ? content : `${JSON.stringify(content, null, 2)}\n`);
		return file;
	}

	readFile(name) {
		return readFileSync(this.resolvePath(name), "utf8");
	}

	readJson(name) {
		return this.hasFile(name) ? JSON.parse(this.readFile(name)) : undefined;
	}

	hasFile(name) {
		return existsSync(this.resolvePath(name));
	}

	/** Returns the registry with each `~` key expanded to its absolute path, or `undefined` if there is no file. */
	readRegistry() {
		const registry = this.readJson(this.registry);
		const expandHome = (key) => key.replace(/^~(?=\/|$)/, () => this.home);
		return registry && Object.fromEntries(Object.entries(registry).map(([key, entry]) => [expandHome(key), entry]));
	}

	/** Merges `values` into the project's entry in the registry. */
	updateRegistryEntry(values) {
		const registry = this.readJson(this.registry) ?? {};
		const key = "~/project" in registry ? "~/project" : this.project;
		this.writeFile(this.registry, { ...registry, [key]: { ...registry[key], ...values } });
	}

	trustProject() {
		this.updateRegistryEntry({ trustProject: true });
	}

	/** Returns the content of every file under `directory`, by relative path. Pi's own files and usage records are omitted. */
	takeSnapshot(directory = this.home) {
		const files = readdirSync(directory, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
		const names = files.map((entry) => join(entry.parentPath, entry.name));
		const includedNames = names.filter(
			(name) => !/[/\\](pi-layers[/\\]usage[/\\]|sessions[/\\]|\.git[/\\]|auth\.json|models-store)/.test(name),
		);
		return Object.fromEntries(includedNames.map((name) => [relative(directory, name), readFileSync(name, "latin1")]));
	}

	getLoadOptions(overrides = {}) {
		return {
			cwd: this.project,
			home: this.home,
			agentDir: this.agentDir,
			userFile: this.userFile,
			env: {},
			...overrides,
		};
	}

	runCli(args, { cwd = this.project, env = {}, program = CLI } = {}) {
		const words = typeof args === "string" ? args.split(" ").filter(Boolean) : args;
		const options = { cwd, env: { ...this.env, ...env }, encoding: "utf8", maxBuffer: 1 << 28 };
		const { status, stdout, stderr } = spawnSync(process.execPath, [program, ...words], options);
		return { status, stdout, stderr };
	}

	remove() {
		rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
	}
}

/** Returns a selection of `model` from the scripted provider `p`. */
export const createSelection = (model, thinkingLevel?) => ({
	provider: "p",
	model,
	...(thinkingLevel && { thinkingLevel }),
});

/** Plan runs a:high, and Build b:low. */
export const WORK = { plan: createSelection("a", "high"), build: createSelection("b", "low") };
