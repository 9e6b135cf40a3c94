import { join } from "node:path";
import { test as base } from "../support/two-providers.ts";

/** Returns the directory of the package `name`, which `npm run compat` has installed. */
export const getPackagePath = (name) => join(process.env.TEST_NODE_MODULES, name);

/** Returns `test` for a Pi whose settings list pi-layers and the packages `names`, as after `pi install`. */
export const createPackageTest = (...names) =>
	base.extend({
		testEnv: async ({ testEnv }, use) => {
			testEnv.updatePiSettings({ packages: [...names.map(getPackagePath), ...testEnv.extensions] });
			testEnv.extensions = [];
			testEnv.env.TMPDIR = testEnv.mkdir("~/tmp");
			await use(testEnv);
		},
	});
