import { dirname } from "node:path";
import { readText } from "../../../engine/read.ts";
import { getSshHost, normalizeRemoteUrl } from "./remote-keys.ts";

const SSH_TIMEOUT_MS = 2000;

/** Returns `urls`, each followed by its spelling with the real host if `configFile` makes its host an alias. */
export function expandSshAliases(urls: readonly string[], configFile: string, path = process.env.PATH): string[] {
	if (!urls.some(getSshHost) || !/^\s*(?:hostname|include)\b/im.test(readText(configFile)?.text ?? ""))
		return [...urls];
	const resolveHost = (host: string): string => {
		// `-G` prints the configuration, and connects to nothing.
		const { stdout } = process
			.getBuiltinModule("node:child_process")
			.spawnSync("ssh", ["-G", "-F", configFile, "--", host], {
				cwd: dirname(process.execPath),
				env: { ...process.env, PATH: path },
				encoding: "utf8",
				timeout: SSH_TIMEOUT_MS,
				windowsHide: true,
			});
		return /^hostname (\S+)/m.exec(stdout ?? "")?.[1] ?? host;
	};
	const realHosts = new Map<string, string>();
	return urls.flatMap((url) => {
		const host = getSshHost(url);
		// The host comes from the repository, and a `Match exec` in `configFile` can pass it to a shell.
		if (!host || !/^\w[\w.-]*$/.test(host)) return url;
		const repositoryPath = normalizeRemoteUrl(url)?.replace(/^[^/]*/, "");
		return [url, `ssh://${realHosts.getOrInsertComputed(host, resolveHost)}${repositoryPath}`];
	});
}
