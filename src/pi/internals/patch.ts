import { processState } from "../session/process-state.ts";

/**
 * Replaces the method `name` of `prototype` with the result of `wrap`, once for each process and `id`. Returns false if
 * this release of Pi has no such method. The caller must then refuse whatever depends on the patch.
 */
export function patchMethod<Method>(
	prototype: object | undefined,
	name: string,
	wrap: (original: Method) => Method,
	id = "",
): boolean {
	const original: unknown = prototype && Reflect.get(prototype, name);
	if (!prototype || typeof original !== "function") return false;
	const patchKey = `${name}:${id}`;
	const patchKeys = processState.patchedMethods.get(prototype) ?? new Set();
	if (!patchKeys.has(patchKey)) Reflect.set(prototype, name, wrap(original as Method));
	processState.patchedMethods.set(prototype, patchKeys.add(patchKey));
	return true;
}

/** Returns the sentence that says that `feature` cannot work, because this Pi lacks `target`. */
export function describeUnsupportedPi(target: string, feature: string): string {
	return `This release of Pi is not supported: it has no ${target}, which ${feature} needs. Update pi-layers.`;
}
