import { setTimeout } from "node:timers/promises";

/** Polls until `predicate` returns a truthy value, and returns it. After `timeoutMs` it throws `describeFailure()`. */
export async function waitUntil(predicate, describeFailure = () => String(predicate), timeoutMs = 30_000) {
	for (const start = Date.now(); Date.now() - start < timeoutMs; await setTimeout(5)) {
		const result = await predicate();
		if (result) return result;
	}
	throw new Error(`Timed out: ${describeFailure()}`);
}
