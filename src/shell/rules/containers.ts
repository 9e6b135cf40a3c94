import type { Call } from "../core/call.ts";
import {
	combineRules,
	createOpaqueRule,
	createOptionRule,
	createSubcommandRule,
	createWriteRule,
	type Rule,
	type RuleTable,
} from "../core/rule.ts";
import { createScanner } from "../core/scanner.ts";

const CHANGES_CONTAINERS = "changes containers or images";
const CHANGES_CLUSTER = "changes the cluster";
const containerCommandRule = createOpaqueRule("runs a command in a container");

/** Classifies the words from `start` for writes only: a name in a container may be a different program. */
function classifyContainerCommand(call: Call, start: number): void {
	containerCommandRule(call);
	call.inspection.scanForWrites(() => call.classifyWrapped(start));
}

const scanExec = createScanner({ values: "-e --env -u --user -w --workdir --env-file --index", stopsAtOperand: true });

const dockerExecRule: Rule = (call) => {
	const { firstOperandIndex } = scanExec(call);
	classifyContainerCommand(call, firstOperandIndex + 1);
};

const dockerRunRule: Rule = (call) =>
	(call.words.includes("--rm") ? containerCommandRule : createWriteRule(CHANGES_CONTAINERS))(call);

const composeRule = createSubcommandRule({
	values: "-f --file -p --project-name --profile --env-file --project-directory",
	reads: "ps ls logs images top port version events stats",
	writes: "up down start stop restart build pull push rm kill create pause unpause cp scale watch",
	description: CHANGES_CONTAINERS,
	rules: {
		"config convert": createOptionRule({ outputs: "-o --output" }),
		exec: dockerExecRule,
		run: containerCommandRule,
	},
});

const DOCKER_VERBS = {
	reads: "ps ls list images inspect logs top stats port diff history info version search events df show",
	writes: `build bake pull push rm rmi remove prune create start stop restart kill pause unpause rename tag commit cp load
		import save export login logout update connect disconnect use init deploy scale`,
	does: CHANGES_CONTAINERS,
};

const dockerGroupRule = createSubcommandRule({ ...DOCKER_VERBS, rules: { exec: dockerExecRule, run: dockerRunRule } });

const dockerRule = createSubcommandRule({
	...DOCKER_VERBS,
	values: "-H --host -c --context -l --log-level",
	rules: {
		exec: dockerExecRule,
		run: dockerRunRule,
		compose: composeRule,
		"container image volume network system context buildx builder manifest service stack node secret pod":
			dockerGroupRule,
	},
});

const clusterWriteRule = createOptionRule({
	values: "-f -n -p",
	fallback(call, options) {
		if (!options.has("--dry-run")) call.reportWrite(CHANGES_CLUSTER);
	},
});

const KUBE_VALUES = "-n --namespace --context --kube-context --kubeconfig --cluster --request-timeout -o";

const kubectlRule = createSubcommandRule({
	values: KUBE_VALUES,
	flags: "-A --all-namespaces",
	reads: "get describe logs top explain version api-resources api-versions events diff wait",
	writes: "edit cp cordon uncordon debug",
	description: CHANGES_CLUSTER,
	rules: {
		"apply create delete patch replace scale label annotate set expose run taint drain autoscale": clusterWriteRule,
		"cluster-info": createOptionRule({ outputs: "--output-directory" }),
		kustomize: createOptionRule({
			outputs: "-o --output",
			runs: "--enable-exec --enable-alpha-plugins --helm-command",
		}),
		config: createSubcommandRule({
			reads: "view current-context get-contexts get-clusters get-users",
			unlistedSubcommand: createWriteRule(),
		}),
		rollout: createSubcommandRule({
			values: KUBE_VALUES,
			reads: "status history",
			unlistedSubcommand: createWriteRule(CHANGES_CLUSTER),
		}),
		auth: createSubcommandRule({ reads: "can-i whoami" }),
		exec: (call) => classifyContainerCommand(call, call.words.indexOf("--") + 1 || call.words.length),
	},
});

const helmOptionRule = createOptionRule({
	outputs: "--output-dir",
	runs: "--post-renderer",
	writes: "--dependency-update",
});

const helmRule = createSubcommandRule({
	values: KUBE_VALUES,
	reads: "list ls status get history show inspect search lint version env",
	writes: "create package pull push",
	rules: {
		template: helmOptionRule,
		"install upgrade uninstall delete rollback": combineRules(helmOptionRule, clusterWriteRule),
		"repo dependency dep plugin": createSubcommandRule({ reads: "list ls", unlistedSubcommand: createWriteRule() }),
	},
});

export const containerRules: RuleTable = {
	rules: {
		"docker podman nerdctl": dockerRule,
		"docker-compose podman-compose": composeRule,
		"kubectl oc": kubectlRule,
		helm: helmRule,
		"minikube kind k3d colima": createSubcommandRule({
			reads: "status version get ip list",
			writes: "start stop delete create load",
		}),
		// A Vagrantfile is a program.
		vagrant: createSubcommandRule({ reads: "version", writes: "init up halt reload destroy", runs: "status" }),
		kustomize: createSubcommandRule({
			writes: "edit create",
			rules: { build: createOptionRule({ outputs: "-o --output", runs: "--enable-exec --enable-alpha-plugins" }) },
		}),
	},
};
