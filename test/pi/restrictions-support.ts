import { execFileSync } from "node:child_process";

export const PROJECT_FILE = ".pi/plan-build-mode.json";
export const SECRET = "the-client-secret";
export const CLIENT = { model: "local/m", allowModels: ["local"] };
export const REMOTE_KEY = "remote:example.com/acme/**";

export function createClone(directory) {
	execFileSync("git", ["init", "-q", directory]);
	execFileSync("git", ["-C", directory, "remote", "add", "upstream", "https://example.com/acme/app"]);
}

/** Returns the models that received `SECRET`. */
export const listRecipients = ({ server }) => [
	...new Set(server.requests.filter(({ body }) => JSON.stringify(body).includes(SECRET)).map(({ to }) => to)),
];

/** Creates the repository `~/client`, restricted by the registry or by its own file, and returns its path. */
export function createClient(testEnv, source = "registry") {
	testEnv.writeFile("~/client/.git/HEAD", "ref: refs/heads/main\n");
	testEnv.writeFile("~/client/src/app.js", `// ${SECRET}\n`);
	if (source === "registry") testEnv.writeFile(testEnv.registry, { "~/client": CLIENT });
	else {
		testEnv.writeFile(testEnv.registry, { "~/client": { trustProject: true } });
		testEnv.writeFile(`~/client/${PROJECT_FILE}`, CLIENT);
	}
	return testEnv.resolvePath("~/client");
}
