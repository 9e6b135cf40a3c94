import { existsSync, readFileSync, renameSync, rm, writeFileSync } from "node:fs";
import nodeModule from "node:module";
import { join } from "node:path";
import { Script } from "node:vm";

export interface Bundle<T> {
	exports: T;
	/**
	 * Saves the code that V8 has compiled so far. Call it after the start. `coverage`, below 256, estimates how much of
	 * the bundle this start has run. Only a higher `coverage` than the saved one replaces the cache.
	 */
	saveCodeCache(coverage?: number): void;
}

/** The build wraps each bundle in a function, and ends it with a hash of its content. */
const HASH_LENGTH = 16;

/**
 * The cache file contains two copies of one byte for `coverage` followed by V8's data. Comparing the copies detects
 * corruption faster than a checksum, because `node:zlib` and `node:crypto` take milliseconds to load.
 */
interface CodeCache {
	coverage: number;
	code: Buffer;
}

/** Returns the cache in `file`, or `undefined` if it is unusable. V8 does not validate it, and crashes on a corrupt one. */
function readCodeCache(file: string): CodeCache | undefined {
	try {
		const data = readFileSync(file);
		const payload = data.subarray(0, data.length >> 1);
		const isIntact = payload.equals(data.subarray(payload.length));
		return isIntact ? { coverage: payload.readUInt8(), code: payload.subarray(1) } : undefined;
	} catch {
		return undefined;
	}
}

function writeCodeCache(file: string, { coverage, code }: CodeCache): void {
	const data = Buffer.concat([Buffer.of(coverage), code, Buffer.of(coverage), code]);
	const temporaryFile = `${file}.${process.pid}`;
	try {
		writeFileSync(temporaryFile, data, { flag: "wx", mode: 0o600 });
		renameSync(temporaryFile, file);
	} catch {
		// Without a cache, the next start is only slower.
		rm(temporaryFile, () => {});
	}
}

/** Returns the `require` of the bundle at `filename`. It names the cause when an update has removed a library bundle. */
function createBundleRequire(filename: string): (id: string) => unknown {
	const require = nodeModule.createRequire(filename);
	return (id) => {
		try {
			return require(id);
		} catch (cause) {
			const isRemoved = id.startsWith("./lib-") && !existsSync(join(import.meta.dirname, id));
			throw isRemoved ? new Error("pi-layers was updated while Pi was running. Use /reload.", { cause }) : cause;
		}
	};
}

/**
 * Loads the bundle `name` with the code cache of `purpose`, which halves the time of a start. Node's own cache has only
 * a file's top level. Ours is in the same directory, and is used only if the process has enabled that cache.
 * It cannot go stale: its name holds the bundle's hash, and V8 refuses code from another version of itself.
 */
export function loadBundle<T>(name: string, purpose = "start"): Bundle<T> {
	const filename = join(import.meta.dirname, `${name}.cjs`);
	const source = readFileSync(filename, "latin1");
	const directory = nodeModule.getCompileCacheDir?.();
	const cacheFile = directory && `${directory}/pi-layers-${purpose}-${source.slice(-HASH_LENGTH)}`;
	const codeCache = cacheFile ? readCodeCache(cacheFile) : undefined;
	const script = new Script(source, { filename, cachedData: codeCache?.code });
	const loaded = { exports: {} as T };
	script.runInThisContext()(loaded, createBundleRequire(filename), import.meta.dirname);

	let cachedCoverage = codeCache && !script.cachedDataRejected ? codeCache.coverage : -1;
	const saveCodeCache = (coverage = 0): void => {
		if (!cacheFile || coverage <= cachedCoverage) return;
		cachedCoverage = coverage;
		writeCodeCache(cacheFile, { coverage, code: script.createCachedData() });
	};
	return { exports: loaded.exports, saveCodeCache };
}
