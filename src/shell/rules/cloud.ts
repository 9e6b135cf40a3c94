import {
	combineRules,
	createOptionRule,
	createSubcommandRule,
	createWriteRule,
	isOutputFile,
	projectCodeRule,
	type Rule,
	type RuleTable,
	unlistedRule,
} from "../core/rule.ts";

const CHANGES_CLOUD = "changes cloud resources or files";

const WRITING_VERB =
	/^(?:create|delete|put|update|set|unset|add|remove|rm|deploy|start|stop|restart|reboot|terminate|run|attach|detach|modify|tag|untag|enable|disable|register|deregister|send|publish|invoke|import|upload|download|copy|cp|mv|mb|rb|sync|rsync|login|logout|install|scale|resize|submit|authorize|revoke|purge|init|up|patch|get-credentials)(?:-|$)/;

/** These save the response to a file named by their last operand. */
const AWS_DOWNLOADS =
	/^get-(?:object|object-torrent|job-output|export|sdk|media|clip|thing-shadow|.*-asset|configuration)$/;

const awsRule = createOptionRule({
	values: "--profile --region --output --query --endpoint-url --exclude --include",
	fallback(call, options) {
		const [service, action = "", ...rest] = options.operands;
		if (service === "s3" && action === "cp" && rest.length === 2 && !isOutputFile(rest[1] ?? "")) return;
		if (service === "s3" && options.has("--dryrun")) return;
		if (WRITING_VERB.test(action) || AWS_DOWNLOADS.test(action))
			call.reportWrite(CHANGES_CLOUD, `${service} ${action}`);
		else if (!/^(?:describe|list|get|head|lookup|filter|search|ls|tail|scan|query|help|validate)(?:-|$)/.test(action)) {
			call.reportAllowable("is not known to only read", Math.min(options.firstOperandIndex + 2, call.words.length));
		}
	},
});

/** In `gcloud compute instances list`, the verb follows any number of groups. */
const groupedVerbRule: Rule = createOptionRule({
	values: "--project --format --zone --region --subscription -o --output",
	fallback(call, { operands, firstOperandIndex }) {
		for (const [index, word] of operands.entries()) {
			// A word after an option may be its value, as in `az webapp up --name info`.
			if (index > 0 && call.words[firstOperandIndex + index] !== word) break;
			if (/^(?:list|ls|describe|show|get|get-value|get-iam-policy|read|cat|du|info|version)$/.test(word)) return;
			// `gcloud run` is a group.
			if (WRITING_VERB.test(word) && !(index === 0 && word === "run")) return call.reportWrite(CHANGES_CLOUD, word);
			if (/^(?:ssh|scp|exec|connect|call|execute)$/.test(word) || index > 2) break;
		}
		call.reportUnknown("is not known to only read");
	},
});

const terraformRule = createSubcommandRule({
	singleDash: true,
	values: "-chdir",
	reads: "show output validate version graph",
	writes: "apply destroy init import taint untaint refresh get force-unlock",
	description: CHANGES_CLOUD,
	rules: {
		fmt: createOptionRule({
			singleDash: true,
			readOnlyOptions: "-check",
			fallback(call, options) {
				if (options.getValues("-write").at(-1) !== "false") call.reportWrite("rewrites files");
			},
		}),
		plan: createOptionRule({ singleDash: true, outputs: "-out -generate-config-out", fallback: unlistedRule }),
		"state workspace providers": createSubcommandRule({
			reads: "list show pull schema",
			unlistedSubcommand: createWriteRule(CHANGES_CLOUD),
		}),
	},
});

export const cloudRules: RuleTable = {
	rules: {
		aws: awsRule,
		"gcloud az gsutil doctl": groupedVerbRule,
		"terraform tofu": terraformRule,
		// Any of its commands may run `init` and the project's hooks first.
		terragrunt: combineRules(terraformRule, projectCodeRule),
		"vercel netlify fly flyctl heroku wrangler firebase serverless sls cdk sam pulumi supabase": createSubcommandRule({
			reads: "whoami status logs version",
			writes: "deploy publish up destroy remove rm init login logout link launch bootstrap",
			description: CHANGES_CLOUD,
			noSubcommand: (call) => call.reportUnknown("is not known to only read"),
		}),
	},
};
