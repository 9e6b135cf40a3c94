import { isComputed } from "../core/markers.ts";
import {
	createOptionRule,
	createSubcommandRule,
	createWriteRule,
	networkRule,
	type Rule,
	type RuleTable,
} from "../core/rule.ts";

const CHANGES = "changes something on the server or on disk";
const FIELDS = "-f --raw-field -F --field";

const apiRule = createOptionRule({
	values: `-X --method ${FIELDS} -H --header --input -q --jq -t --template --hostname -p --preview --cache`,
	fallback(call, options) {
		const fields = options.getValues(FIELDS);
		const hasBody = fields.length > 0 || options.has("--input");
		networkRule(call);
		if (options.has("--input") || options.getValues("-F --field").some((field) => field.includes("=@"))) {
			call.reportUnknown("may send a file to a server");
		}
		if (options.operands[0] === "graphql") {
			const query = fields.find((field) => field.startsWith("query="))?.slice("query=".length);
			if (fields.some((field) => /\bmutation\b/.test(field))) call.reportWrite(CHANGES, "graphql");
			else if (!query || /^\s*[^\s{q]/.test(query) || isComputed(query)) call.reportUnknown("sends an unseen query");
			return;
		}
		const method = options.getValues("-X --method").at(-1) ?? (hasBody ? "POST" : "GET");
		if (!/^(?:GET|HEAD)$/i.test(method)) call.reportWrite(CHANGES, `-X ${method}`);
	},
});

const REPOSITORY = "-R --repo";

/** gh and glab use the same verbs for every resource type. */
const verbRule: Rule = createSubcommandRule({
	values: REPOSITORY,
	reads: "list ls view status diff checks watch get check verify trace field-list item-list token logs",
	writes: `create new edit update close reopen merge comment note review approve ready checkout co delete delete-asset lock
		unlock pin unpin transfer develop clone fork sync rename archive unarchive upload download rerun retry cancel run
		enable disable set set-default add remove install upgrade login logout refresh switch setup-git update-branch
		revert import item-add item-edit item-create`,
	description: CHANGES,
	rules: { "deploy-key autolink": (call) => verbRule(call) },
});

export const forgeRules: RuleTable = {
	rules: {
		"gh glab": createSubcommandRule({
			values: REPOSITORY,
			reads: "status search version help completion",
			rules: {
				api: apiRule,
				[`pr mr issue repo run workflow ci release gist label secret variable cache project ruleset auth config alias
					extension ssh-key gpg-key org codespace attestation`]: verbRule,
				co: createWriteRule(CHANGES),
			},
		}),
	},
};
