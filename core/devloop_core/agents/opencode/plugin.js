// Loaded into OpenCode for one call. `opencode run` retries in silence, for as long as the provider
// asks, and has two loops without an end. No setting changes that, so this adds events of its own
// to the output, and ends the call where devloop-tui should decide.

const LONGEST_WAIT_MS = 15_000;
const SLOW_TOOL_MS = 2_000;
const LONGEST_BODY = 16_384;

export const Devloop = async ({ client, directory }) => {
  const reader = process.env.DEVLOOP_OPENCODE_READER;
  const setbacks = new Map();
  const tools = new Map();
  const withTools = new Set();
  let root, refusal, hasGivenUp;

  const print = (type, fields) =>
    process.stdout.write(`${JSON.stringify({ type, sessionID: root, ...fields })}\n`);

  function giveUp(error) {
    if (hasGivenUp) return;
    hasGivenUp = true;
    print("gave_up", { error });
    client.session.abort({ path: { id: root } });
  }

  // The first is left to OpenCode, which asks again or compacts the conversation.
  function setback(session, error) {
    setbacks.set(session, (setbacks.get(session) ?? 0) + 1);
    if (setbacks.get(session) > 1) giveUp(error);
  }

  // The notice of a retry has only words, which cannot tell a rate limit from an empty account.
  globalThis.fetch = new Proxy(globalThis.fetch, {
    async apply(fetch, self, [resource, options]) {
      if (options?.method !== "POST") return fetch(resource, options);
      refusal = undefined;
      const response = await fetch(resource, options);
      if (response.status >= 400) {
        const body = await response.clone().text().catch(() => "");
        const headers = [...response.headers].filter(([name]) => name.includes("retry"));
        refusal = {
          statusCode: response.status,
          responseHeaders: Object.fromEntries(headers),
          responseBody: body.slice(0, LONGEST_BODY),
        };
      }
      return response;
    },
  });

  function onRetry({ attempt, message, next }) {
    const error = { name: "APIError", data: { message, isRetryable: true, ...refusal } };
    const wait = Math.max(0, next - Date.now());
    if (attempt > 1 || wait > LONGEST_WAIT_MS) giveUp(error);
    else print("retry", { error, wait });
  }

  function onTool(part) {
    withTools.add(part.messageID);
    setbacks.delete(part.sessionID);
    if (part.state.status !== "running") {
      clearTimeout(tools.get(part.id));
      tools.delete(part.id);
    } else if (!tools.has(part.id)) {
      tools.set(part.id, setTimeout(() => print("tool_running", { part }), SLOW_TOOL_MS).unref());
    }
  }

  function onStep(part) {
    if (part.sessionID !== root) print("subagent_step", { part });
    if (part.reason === "unknown" && !withTools.has(part.messageID)) {
      const message = "The model's answer broke off twice.";
      setback(part.sessionID, { name: "APIError", data: { message, isRetryable: true } });
    }
  }

  return {
    // Only here are all of the user's settings known, so that they can keep the last word.
    async config(config) {
      config.permission = { external_directory: "allow", ...config.permission };
      const granted = config.agent?.[reader]?.permission ?? {};
      for (const [tool, rules] of Object.entries(granted)) {
        const own = tool !== "*" && config.permission[tool];
        if (own) granted[tool] = typeof own === "string" ? own : { ...rules, ...own };
      }
    },

    async "chat.message"({ sessionID }, { message }) {
      if (root) return;
      root = sessionID;
      const { providerID, modelID } = message.model;
      print("opening", { cwd: directory, model: `${providerID}/${modelID}` });
    },

    async event({ event: { type, properties } }) {
      const { sessionID, status, error, part } = properties;
      if (type === "session.status" && status.type === "retry") onRetry(status);
      if (type === "session.error" && error?.name === "ContextOverflowError") {
        setback(sessionID, error);
      }
      if (type === "message.part.updated" && part.type === "tool") onTool(part);
      if (type === "message.part.updated" && part.type === "step-finish") onStep(part);
    },
  };
};
