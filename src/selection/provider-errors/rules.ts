// The table that decides which errors a fallback takes over for. To cover a new error, add its type or its phrase to
// the row of its kind, and a fixture to test/selection/provider-errors/fixtures.ts.

/**
 * - `fallback`: the provider, the account or the model cannot serve now.
 * - `retry`: the model failed at this answer. Pi retries, and a fallback takes over if the retries fail too.
 * - `none`: the request is at fault, so another model would not help.
 */
export type ErrorAction = "fallback" | "retry" | "none";

/** A row applies if `status` matches, and so does one of its other conditions, where it has any. */
export interface ErrorRule {
	kind: string;
	action: ErrorAction;
	/** Matches the HTTP status. An error with no status has `stream` after a 200, and otherwise `none`. */
	status?: RegExp;
	/** Each matches one whole error type or code, in snake case. */
	types?: RegExp[];
	/** Each matches within the provider's own words, in any letter case. `…` stands for quoted content. */
	phrases?: RegExp[];
	/** A judgement of Pi's. */
	piCheck?: "isContextOverflow" | "isRetryable";
}

const NO_STATUS = /none|stream/;
/** The errors whose status does not decide: a 400, its equivalents such as 422, and those with none. */
const UNDECIDED = /4\d\d|none|stream/;

/** The first row that applies decides. If none does, the action is `none`. */
export const ERROR_RULES: readonly ErrorRule[] = [
	// Errors that arrive under a status that means something else.
	{
		kind: "moderation",
		action: "none",
		types: [
			/content_(?:filter(?:ed)?|policy_violation|blocked)(?:_error)?|moderation(?:_blocked)?|(?:cyber|bio)_policy/,
			/invalid_prompt|responsible_ai_policy_violation|data_inspection_failed|censorship_blocked|guardrail_intervened/,
			/refusal|sensitive(?:_words_detected)?|(?:image_)?(?:safety|recitation|prohibited_content)|blocklist|spii/,
			/1301|102[67]/, // Z.ai, MiniMax
		],
	},
	{
		kind: "moderation",
		action: "none",
		// OpenRouter and xAI send a 403, and MiniMax a 500, with no type.
		status: /403|500/,
		phrases: [/your (?:input|prompt) was flagged/, /^content violates/, /^(?:in|out)put new_sensitive/],
	},
	{ kind: "stale reference", action: "none", status: /404/, phrases: [/^(?:item|previous response) with id/] },
	{
		kind: "malformed answer",
		action: "retry",
		status: /400|424|500|none|stream/,
		types: [/malformed_(?:function_call|response|tool_use|model_output)|unexpected_tool_call/, /tool_use_failed/],
		phrases: [
			/(?:error parsing|(?:failed|unable) to parse|could not parse) (?:\w+ ){0,2}(?:tool.?calls?|function.?calls?|input at pos)/,
			/tool.?call (?:parsing|validation)|xml syntax error|invalid diff: |does not match the expected .{0,30}format/,
			/schema_enforcement_failed|model produced invalid sequence|failed to call a function/,
		],
	},

	// The status and the type.
	{ kind: "credentials or billing", action: "fallback", status: /401|402|403|406|407|412|423|451/ },
	{ kind: "model unavailable", action: "fallback", status: /404|405|410/ },
	{ kind: "rate limit", action: "fallback", status: /429|498/ },
	{
		kind: "rate limit or quota",
		action: "fallback",
		types: [
			/.*(?:rate_limit|usage_limit|spend(?:ing)?_limit|throttling|too_many_requests).*|slow_down|resource_exhausted/,
			/.*(?:quota|billing|credits?_(?:error|exhausted)|credit_balance).*|budget_exceeded(?:_error)?|arrearage/,
			/insufficient_(?:balance|credits?|funds)(?:_error)?|payment_required|usage_not_included/,
			/111[0-3]|1121|130[2-589]|131[0-3]|1008|2056/, // Z.ai, MiniMax
		],
	},
	{
		kind: "credentials or region",
		action: "fallback",
		types: [
			/(?:authentication|auth|permission)(?:_error|_denied|_failed)?|unauthenticated|unauthorized|access_denied.*/,
			/(?:invalid|expired)_(?:api_)?(?:key|token|grant)|(?:api_key|token)_(?:invalid|expired|revoked)/,
			/(?:account|organization|project|workspace|access)_(?:deactivated|disabled|suspended|restricted|terminated)/,
			/unsupported_country.*|failed_precondition|(?:unrecognized_client|expired_token)_exception/,
		],
	},
	{
		kind: "model unavailable",
		action: "fallback",
		types: [
			/model_(?:not_(?:found|available|supported|ready)|decommissioned|deprecated|retired|unavailable|terms_required).*/,
			/(?:invalid|unknown|unsupported|unavailable)_model(?:_error)?|deployment_not_found|not_found(?:_error)?|1211/,
		],
	},
	{
		kind: "rate limit on tokens",
		action: "fallback",
		// Pi takes these for a context overflow.
		status: UNDECIDED,
		phrases: [/(?:tokens|requests) per (?:second|min|hour|day)|\b[io]?[tr]p[md]\b/, /too many tokens, please wait/],
	},
	{
		kind: "context overflow",
		action: "none",
		types: [/context_(?:length|window)_exceeded(?:_error)?|exceed_context_size_error/],
		piCheck: "isContextOverflow",
	},
	{
		kind: "invalid request to a local server",
		action: "none",
		// llama.cpp and Ollama send a 500 for these.
		status: /500/,
		phrases: [
			/context size has been exceeded|input is too large|^image input is not supported|jinja exception|roles must alternate/,
		],
	},
	{ kind: "outage", action: "fallback", status: /408|424|425|499|5\d\d/ },

	// The text. Only a 400, its equivalents, and errors with no status get this far.
	{
		kind: "invalid field",
		action: "none",
		// What follows such an opening may repeat the request without quotes.
		phrases: [
			/^(?:\w+: )?(?:messages|tools|input|contents|system)(?:\.\d|\[\d)/,
			/^(?:\w+: )?(?:invalid|unknown|unsupported|unrecognized) (?:schema|value|type|tool|function|argument|json)\b(?! for (?:parameter )?model)/,
		],
	},
	{
		kind: "rate limit or quota",
		action: "fallback",
		phrases: [
			/\brate.?limit(?:ed|s? (?:\w+ ){0,2}(?:exceeded|reached|hit))|too many (?:concurrent )?requests|high.frequency|too (?:frequent|quickly)|\bthrottl(?:ed|ing)\b/,
			/\b(?:usage|spend(?:ing)?|billing|credit|rate|plan|session|hour|daily|weekly|monthly|concurrency) (?:hard )?(?:limit|cap)s?\b/,
			/\b(?:hit|reached|exceeded|exhausted|used up) (?:your|today's) (?:[\w-]+ ){0,5}(?:limit|quota|allowance|capacity|credits)/,
			/\b(?:quota|(?<!(?:thinking|token|reasoning) )budget|allowance|credits?|balance) (?:\w+ ){0,3}(?:exceeded|exhausted|reached|depleted|too low|insufficient|used up|spent)/,
			/\b(?:exceeded|out of|insufficient|no|not enough|more) (?:\w+ ){0,2}(?:quota|credits?|balance|funds)\b/,
			/\b(?:exceeded|out of|over) ?budget\b|\bextra usage\b|out of usage|payment (?:required|method)|resource.{0,10}exhausted/,
			/\bbilling (?:details|account|is|issue)|enable billing|\b(?:add|buy|purchase) credits|\btop.?up\b|\brecharge\b/,
			/\bonly (?:accessible|available) (?:to|for|on) (?:the )?(?:billed|paid|paying)\b/,
			/余额不足|欠费|额度|限额|使用上限|限流|限频|频率过高|过于频繁/,
		],
	},
	{
		kind: "credentials or region",
		action: "fallback",
		phrases: [
			/\b(?:invalid|incorrect|no|missing|expired) (?:x-)?(?:api.?key|credentials|(?:bearer|access|auth\w*) token)\b/,
			/\b(?:invalid|missing|multiple) authentication credentials\b/,
			/\b(?:api.?key|credentials?|(?:access|auth\w*|oauth|security|refresh|session) token)\b.{0,40}\b(?:not valid|not found|invalid|expired|revoked|disabled)/,
			/\btoken (?:is |has )?expired|authentication (?:failed|error|required)|failed to authenticate|\bunauthori[sz]ed\b|access denied/,
			/^oauth (?:refresh|auth)|^api key auth|^credential store|^provider is not configured|could not load (?:the default )?credentials/,
			/not logged in|\b(?:log|sign) ?in again|only authorized for use|\bfree tier\b|failed to extract accountid|^(?:validation error: )?operation not allowed/,
			/\b(?:account|organi[sz]ation|workspace|project|subscription|plan|trial)\b.{0,40}\b(?:disabled|deactivated|suspended|banned|restricted|expired|not active|on hold|good standing|must be verified|not authorized)/,
			/\b(?:location|region|country|territory)\b.{0,30}\bnot (?:supported|served|available)|unsupported (?:countr|region|location)/,
			/\bnot (?:available|supported|allowed|included|offered) (?:in|on|for|from|with|under) (?:your|this|the) (?:[\w-]+ ){0,4}(?:region|country|location|plan|tier|subscription|account)/,
		],
	},
	{
		kind: "model unavailable",
		action: "fallback",
		phrases: [
			/(?<!\b(?:with|for|on|by|in) (?:this |the |that |selected )?)\bmodel\b(?: id(?:entifier)?| name| version)?:?(?: \S+){0,2}? (?:is |was |has been |has )?(?:currently |temporarily |now )?(?:not (?:been )?(?:found|available|supported|enabled|loaded|exist)|does ?n[o']t exist|unavailable|invalid|disabled|unloaded|deprecated|removed)/,
			/\bmodel\b.{0,80}\b(?:retired|decommissioned|discontinued|no longer (?:available|supported|served|offered)|end of (?:its )?life|end-of-life)|has been (?:retired|decommissioned|sunset)/,
			/\b(?:invalid|unknown|unsupported|no such|not a valid|non-serverless) model\b(?! (?:param|output|response|input))|\bno models? (?:is |are )?loaded|failed to load model/,
			/\b(?:not have|n't have|no) access to (?:the |this )?model|on-demand throughput|no (?:endpoints|router? for|healthy deployments|available (?:\w+ )?(?:providers?|channels?|accounts?))/,
			/not supported when using .{0,20} account|模型不存在/,
			/\byou passed in model=/, // LiteLLM has no deployment for the model.
		],
	},
	{
		kind: "outage",
		action: "fallback",
		phrases: [
			/\boverloaded\b|\b(?:at|over|no|out of) capacity\b|high demand|servers? (?:is|are) (?:\w+ )?busy/,
			// `degraded` needs its subject: Gemini's 400 for a missing `thought_signature` warns of degraded performance.
			/\bdegraded (?:function|service)\b|\b(?:function|service|server|endpoint|provider) is (?:\w+ )?degraded\b/,
			/(?:^|service |temporarily )unavailable|\b(?:try again|retry) (?:later|shortly)|稍后[重再]试|网络错误|繁忙/,
			// A gateway says this before any upstream error, so it counts only with nothing after it.
			/(?:upstream request failed|internal (?:server )?error|network error|request timed out)\.?\n$(?!.)/,
		],
	},
	{
		kind: "invalid request",
		action: "none",
		status: NO_STATUS,
		types: [/invalid_(?:request|argument|parameter|value).*|bad_request.*|validation_(?:error|exception)/],
		phrases: [
			/\b(?:flagged|moderation|inappropriate|sensitive|refused to|prompt blocked|(?:content|usage|safety) (?:\w+ )?(?:policy|filter))/,
			/\bbad request|\b(?:invalid|malformed)[ _](?:request|param|arg|input|image)|^validation error|\bunsupported\b|\b(?:not|n't) support/,
			/\bmust (?:be|have|not|contain)\b|\b(?:is|are|field) required\b|\btoo (?:long|large)\b|context (?:length|size|window)/,
			/^request (?:was )?aborted/,
		],
	},
	{
		kind: "outage",
		action: "fallback",
		status: NO_STATUS,
		types: [/.*(?:server|internal|overloaded|unavailable|upstream|timeout).*|api_error|deadline_exceeded/],
		phrases: [
			/\bstream (?:ended|closed|error)|connection (?:was )?(?:reset|failed|aborted)|premature close|\bcertificate\b|\bE(?:HOST|NET)UNREACH\b|unable to connect/,
			/server had an error|error occurred while processing/,
			/\b(?:llama|model) runner (?:\w+ ){0,2}(?:no longer running|terminated|stopped)/, // Ollama
		],
		piCheck: "isRetryable",
	},
	{
		kind: "invalid request",
		action: "none",
		// The OpenAI adapters discard the type and the code of an error in mid-stream.
		status: /stream/,
		phrases: [
			/\b(?:invalid|validation|missing|expected|exceeds?|maximum|not allowed|please (?:remove|reduce)|multimodal|schema|parameter)\b/,
		],
	},
	{ kind: "unknown error after the provider accepted the request", action: "fallback", status: /stream/ },
];
