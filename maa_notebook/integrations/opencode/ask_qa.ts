// An opencode tool that gives an instruction to a team of agents behind a maa-notebook console.
//
//   MAA_CONSOLE_URL  the console's address with its token, which is `web.url`
//   MAA_MAIN_AGENT   the agent that gets the instruction; "lead" if unset
//
// It imports nothing, so it needs no package.

const PATIENCE_MS = 60_000;

function findConsole(): { endpoint: URL; token: string } {
  const address = process.env.MAA_CONSOLE_URL?.trim() ?? "";
  const url = URL.canParse(address) ? new URL(address) : undefined;
  const token = url?.searchParams.get("token");
  if (!url || !token) {
    throw new Error("Start opencode with MAA_CONSOLE_URL set to the console's address, with its ?token=.");
  }
  return { endpoint: new URL(`${url.origin}${url.pathname.replace(/\/$/, "")}/instruction`), token };
}

export default {
  description:
    "Give a question or a task to the QA team, a group of agents outside this session. " +
    "It returns as soon as the team has the message, and not with the team's answer.",
  args: {
    content: { type: "string", description: "The whole message. The team cannot see this conversation." },
  },
  async execute({ content }: { content: string }, { abort }: { abort: AbortSignal }): Promise<string> {
    const { endpoint, token } = findConsole();
    const agent = process.env.MAA_MAIN_AGENT || "lead";
    const response = await fetch(endpoint, {
      method: "POST",
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      body: JSON.stringify({ content, main_agent: agent }),
      redirect: "manual",
      signal: AbortSignal.any([abort, AbortSignal.timeout(PATIENCE_MS)]),
    }).catch((error: Error) => {
      throw new Error(`The console at ${endpoint.origin} did not answer: ${error.message}`);
    });
    if (!response.ok) {
      const cause = (await response.text()).slice(0, 300);
      throw new Error(`The console refused the message: HTTP ${response.status} ${cause}`);
    }
    return `Delivered to ${agent}. The team works on it in the background.`;
  },
};
