import { createSelection, type TempHome, WORK } from "../../test/support/temp-home.ts";

export const createRange = (count: number): number[] => Array.from({ length: count }, (_, index) => index);

/** Writes a registry of `count` pins, one for the project, under at most 100 parent directories. */
export function writePins(tempHome: TempHome, count: number, exist = true): void {
	const directories = createRange(count - 1).map(
		(index) => `~/work/team-${index % Math.ceil(count / 100)}/repository-${index}`,
	);
	const pins = directories.map((directory, index) => [
		exist ? tempHome.mkdir(directory) : tempHome.resolvePath(directory),
		createSelection(`model-${index % 7}`, "high"),
	]);
	tempHome.writeFile(tempHome.registry, {
		"*": createSelection("c"),
		...Object.fromEntries(pins),
		[tempHome.project]: { ...createSelection("b"), trustProject: true },
	});
}

/** Four settings files, of which one is a registry of 50 pins. Together they make a start switch the model. */
export function writeTypical(tempHome: TempHome): void {
	writePins(tempHome, 50);
	tempHome.writeFile("agent/plan-build-mode.json", {
		active: "work",
		presets: { work: WORK, cheap: { plan: createSelection("c"), build: createSelection("c", "low") } },
	});
	tempHome.writeFile("agent/pi-plan-build.json", {
		showPlanTitle: true,
		shortcuts: { toggleMode: ["alt+m"] },
		guard: { allowCommands: ["npm test"] },
	});
	tempHome.writeFile(".pi/plan-build-mode.json", {
		active: "team",
		presets: { team: WORK },
		guard: { blockCommands: ["curl"] },
	});
}

/** Six files that any loader can merge, lowest first. */
export function writeSixLayers(tempHome: TempHome): string[] {
	return [
		tempHome.writeFile(tempHome.userFile, { defaultMode: "build", guard: { unknown: "block" } }),
		tempHome.writeFile("agent/plan-mode.json", { presets: { old: WORK } }),
		tempHome.writeFile("agent/plan-build-mode.json", { active: "work", presets: { work: WORK } }),
		tempHome.writeFile("agent/pi-plan-build.json", { showPlanTitle: true, shortcuts: { toggleMode: ["f6"] } }),
		tempHome.writeFile(".pi/plan-build-mode.json", { active: "team", presets: { team: WORK } }),
		tempHome.writeFile(".pi/set-model.json", createSelection("a", "high")),
	];
}
