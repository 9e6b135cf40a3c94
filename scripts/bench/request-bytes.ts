import { TestEnvironment } from "../../test/support/environment.ts";
import { ROOT } from "../../test/support/temp-home.ts";

/** The maximum number of added bytes for each request. */
export const GOALS = {
	"A request in Build": 1800,
	"A request in Plan": 3200,
	"Each further prompt in Build": 0,
	"Each further prompt in Plan": 0,
	"A plain `pi -p`": 0,
};

/** Returns the bytes that the extension adds to the body of each request. */
export async function measureAddedBytes(testEnv: TestEnvironment): Promise<Record<keyof typeof GOALS, number>> {
	const getBodySize = ({ body }: { body: unknown }): number => Buffer.byteLength(JSON.stringify(body));
	const measureTwoPrompts = async (args: string[]): Promise<[first: number, growth: number]> => {
		const pi = await testEnv.startRpc(args);
		const [first, second] = [getBodySize(await pi.sendPrompt()), getBodySize(await pi.sendPrompt())];
		await pi.stop();
		return [first, second - first];
	};
	testEnv.extensions = [];
	const [baseline, baselineGrowth] = await measureTwoPrompts([]);
	const baselinePrint = getBodySize((await testEnv.runPrint()).request);
	testEnv.extensions = [ROOT];
	const [build, buildGrowth] = await measureTwoPrompts(["--build"]);
	const [plan, planGrowth] = await measureTwoPrompts(["--plan"]);
	return {
		"A request in Build": build - baseline,
		"A request in Plan": plan - baseline,
		"Each further prompt in Build": buildGrowth - baselineGrowth,
		"Each further prompt in Plan": planGrowth - baselineGrowth,
		"A plain `pi -p`": getBodySize((await testEnv.runPrint()).request) - baselinePrint,
	};
}

/** Prints rows for a table with the columns Request, Added and Goal. */
export async function benchRequestBytes(): Promise<void> {
	const testEnv = await TestEnvironment.create();
	for (const [work, bytes] of Object.entries(await measureAddedBytes(testEnv))) {
		const goal = GOALS[work as keyof typeof GOALS];
		console.log(`| ${work} | ${bytes} bytes | ${goal}${bytes <= goal ? "" : ", missed"} |`);
	}
	await testEnv.close();
}
