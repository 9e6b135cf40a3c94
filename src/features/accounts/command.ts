import { escapeControlCharacters, formatSuggestion, quoteValue } from "../../engine/format.ts";
import { Logins } from "../../pi/internals/credentials.ts";
import type { ActiveSession } from "../../pi/session/active-session.ts";
import { saveSettings } from "../../pi/session/save.ts";
import { awaitDialog, selectChoice } from "../../pi/ui/dialogs.ts";
import type { Completion, SlashCommand } from "../../pi/ui/slash-command.ts";
import {
	DEFAULT_LOGIN,
	describeMissingLogin,
	findAccount,
	listAccounts,
	listAccountValues,
} from "../../selection/accounts.ts";
import { SCOPES, type Scope } from "../../settings/layers/index.ts";
import { describeLocation } from "../../settings/report/describe.ts";
import { formatTable, type Row } from "../../settings/report/table.ts";
import type { SaveStep } from "../../settings/save/steps.ts";
import { getSaveTarget, isTarget, SCOPE_DESCRIPTIONS } from "../../settings/save/targets.ts";

const ACCOUNT_SCOPES: readonly Scope[] = SCOPES.filter((scope) => scope !== "project");

interface Login {
	provider: string;
	name: string;
	isInUse: boolean;
	/** Where it is chosen, and whether it has credentials. */
	note: string;
}

/** Returns the stored logins and the accounts in force, with the default login of each of their providers. */
async function listLogins(session: ActiveSession): Promise<Login[]> {
	const storedLogins = (await Logins.open(session.ctx)?.listLogins()) ?? [];
	const { view, models } = session;
	const namedLogins = [...storedLogins, ...listAccounts(view)];
	const providers = new Set([models.running.provider ?? [], namedLogins.map(({ provider }) => provider)].flat());
	return [...providers].flatMap((provider) => {
		const account = findAccount(view, provider);
		const names = namedLogins.flatMap((login) => (login.provider === provider && login.name) || []);
		return [...new Set([DEFAULT_LOGIN, ...names])].map((name) => {
			const isInUse = name === (account?.name ?? DEFAULT_LOGIN);
			const isMissing =
				name !== DEFAULT_LOGIN && !storedLogins.some((login) => login.provider === provider && login.name === name);
			const notes = [
				isInUse && "in use",
				isInUse && account && `from ${describeLocation(view, account.source)}`,
				isMissing && "no login",
			];
			return { provider, name, isInUse, note: notes.filter(Boolean).join(", ") };
		});
	});
}

async function showLogins(session: ActiveSession): Promise<void> {
	const { notices } = session;
	const rows = (await listLogins(session)).map(
		({ provider, name, isInUse, note }): Row => ({
			cells: [escapeControlCharacters(provider), escapeControlCharacters(name), note],
			tone: isInUse ? "strong" : "plain",
		}),
	);
	notices.showStyled([notices.style.paint("title", "Logins"), ...formatTable(rows, notices.style)].join("\n"));
}

/** The default login is saved as `null` only where another layer names an account. */
function createAccountStep(scope: Scope, provider: string, name: string): SaveStep {
	const path = ["accounts", provider];
	return (view) => {
		const target = getSaveTarget(view, scope, path);
		const isInherited = listAccountValues(view).some(
			({ provider: key, source: { layer, value } }) =>
				key.toLowerCase() === provider.toLowerCase() &&
				value !== null &&
				!(key === provider && isTarget(layer, target)),
		);
		const defaultValue = isInherited && scope !== "global" ? null : undefined;
		return [{ target, changes: [{ path, value: name === DEFAULT_LOGIN ? defaultValue : name }] }];
	};
}

async function saveAccount(session: ActiveSession, scope: Scope, inputProvider: string, name: string): Promise<void> {
	const providers = new Set(session.ctx.modelRegistry.getAll().map(({ provider }) => provider));
	const provider = providers.values().find((id) => id.toLowerCase() === inputProvider.toLowerCase());
	if (!provider)
		return session.notices.warn(
			`No such provider: ${quoteValue(inputProvider)}.${formatSuggestion(inputProvider, providers)}`,
			"error",
		);
	const login = name === DEFAULT_LOGIN ? "its default login" : `the account ${quoteValue(name)}`;
	const saved = await saveSettings(session, createAccountStep(scope, provider, name), {
		scope,
		headline: (where, changed) =>
			changed ? `${provider} uses ${login}, saved in ${where}.` : `${provider} already uses ${login} in ${where}.`,
	});
	const account = saved && findAccount(session.view, provider);
	if (account && !(await Logins.open(session.ctx)?.hasLogin(provider, account.name))) {
		session.notices.warn(describeMissingLogin(session.view, provider, account));
	}
}

async function addAccount(session: ActiveSession, scope: Scope, provider: string): Promise<void> {
	const { ctx, signal } = session;
	const name = await awaitDialog(
		session,
		ctx.ui.input(escapeControlCharacters(`Name of the new login for ${provider}`), "such as work", { signal }),
	);
	if (name?.trim()) await saveAccount(session, scope, provider, name.trim());
}

/** Lets the user choose a login or add one, and saves it in `scope`. */
export async function pickAccount(session: ActiveSession, scope: Scope): Promise<void> {
	const logins = await listLogins(session);
	const choices = [
		...logins.map(({ provider, name, note }) => ({
			label: `${provider}: ${name}`,
			note,
			value: () => saveAccount(session, scope, provider, name),
		})),
		...[...new Set(logins.map(({ provider }) => provider))].map((provider) => ({
			label: `Add a login for ${provider}`,
			value: () => addAccount(session, scope, provider),
		})),
	];
	const action = await selectChoice(session, `Account (saves to ${scope})`, choices, {
		at: logins.findIndex(({ isInUse }) => isInUse),
	});
	await action?.();
}

export async function createAccountCommand(session: ActiveSession): Promise<SlashCommand> {
	const logins = await listLogins(session);
	const { provider: runningProvider } = session.models.running;
	const listNames = (provider?: string): Completion[] =>
		logins.flatMap((login) => (login.provider === provider ? [[login.name, login.note] as const] : []));
	const providers = [...new Set(logins.map(({ provider }) => provider))];
	return {
		usage: `[list | [<provider>] <name> | [<provider>] default] [${ACCOUNT_SCOPES.map((scope) => `--${scope}`).join(" | ")}]`,
		listCompletions([first, ...rest]) {
			if (first === undefined)
				return [
					["list", "Show all logins"],
					...listNames(runningProvider),
					...providers.map((provider): Completion => [provider]),
				];
			if (first === "list" || rest.some((word) => word.startsWith("--"))) return [];
			return providers.includes(first) && rest.length === 0
				? listNames(first)
				: ACCOUNT_SCOPES.map((scope) => [`--${scope}`, SCOPE_DESCRIPTIONS[scope]]);
		},
		run(words) {
			const [flag = "--folder", ...otherFlags] = words.filter((word) => word.startsWith("--"));
			const scope = ACCOUNT_SCOPES.find((candidate) => flag === `--${candidate}`);
			const [first, second, ...rest] = words.filter((word) => !word.startsWith("--"));
			if (flag === "--project")
				return session.notices.warn("A project cannot set an account. Use --folder or --remote.", "error");
			if (!scope || otherFlags.length > 0 || rest.length > 0) return false;
			if (first === undefined) return session.ctx.hasUI ? pickAccount(session, scope) : showLogins(session);
			if (second !== undefined) return saveAccount(session, scope, first, second);
			if (first === "list") return showLogins(session);
			// A provider's id alone is an incomplete command, and not a name for the running provider's login.
			const isProvider =
				session.ctx.modelRegistry.getProvider(first) && !listNames(runningProvider).some(([name]) => name === first);
			return runningProvider !== undefined && !isProvider && saveAccount(session, scope, runningProvider, first);
		},
	};
}
