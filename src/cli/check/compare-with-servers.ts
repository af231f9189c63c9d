import { stringify } from 'yaml';
import { messageOf, printable, type Roster, type Specialist } from '../../../libs/sdk';
import { quote, suggestion, type Findings } from '../../modules/bundles';
import type { McpServers, McpTool } from '../../modules/mcp';

const CONNECT_TIMEOUT_MS = 60_000;

export interface ServerTools {
  servers: { name: string; tools: { name: string; read_only_hint?: boolean }[] }[];
  /** YAML to paste into the bundle. */
  tool_catalog: string;
}

/** The servers that answered, each with its tools by name. */
type Offers = ReadonlyMap<string, ReadonlyMap<string, McpTool>>;

export async function compareWithServers(
  roster: Roster,
  servers: McpServers,
  findings: Findings,
): Promise<ServerTools> {
  const { mcpServers } = roster.workload;
  const answers = await Promise.all(
    mcpServers.map(async (server) => {
      try {
        const tools = await servers.listTools(server, AbortSignal.timeout(CONNECT_TIMEOUT_MS));
        return [[server.name, new Map(tools.map((tool) => [tool.name, tool]))] as const];
      } catch (error) {
        const problem = `cannot list the tools of "${server.name}": ${messageOf(error)}`;
        findings.refuse(server.locate(), 'mcp_unreachable', problem);
        return [];
      }
    }),
  );
  const offers: Offers = new Map(answers.flat());

  for (const specialist of roster.specialists) checkGrants(specialist, offers, findings);
  if (offers.size === mcpServers.length) checkCatalog(roster, offers, findings);
  return {
    servers: [...offers].map(([name, tools]) => ({
      name,
      tools: [...tools.values()].map((tool) => ({
        name: tool.name,
        read_only_hint: tool.readOnlyHint,
      })),
    })),
    tool_catalog: starterCatalog(roster, offers),
  };
}

function checkGrants(specialist: Specialist, offers: Offers, findings: Findings): void {
  if (specialist.mode === 'SingleTurn') return;
  const grants = specialist.tools.mcp ?? [...offers.keys()].map((server) => ({ server }));
  const sources = new Map<string, string>();

  grants.forEach((grant, position) => {
    const offered = offers.get(grant.server);
    if (!offered) return;
    const named = 'tools' in grant ? grant.tools : undefined;
    (named ?? [...offered.keys()]).forEach((tool, index) => {
      const at = specialist.locate('tools', 'mcp', position, 'tools', index);
      const other = sources.get(tool) ?? grant.server;
      if (!offered.has(tool)) {
        const problem = `the server ${quote(grant.server)} has no tool ${quote(tool)}. ${suggestion(tool, [...offered.keys()])}`;
        findings.refuse(at, 'mcp_unknown_tool', problem);
      } else if (other !== grant.server) {
        const problem = `${quote(specialist.name)} is granted ${quote(tool)} by both ${quote(other)} and ${quote(grant.server)}.`;
        const hint = 'Tool names have no server prefix. Grant it on one server only.';
        findings.refuse(at, 'mcp_ambiguous_tool', problem, hint);
      } else sources.set(tool, grant.server);
    });
  });
}

function checkCatalog(roster: Roster, offers: Offers, findings: Findings): void {
  const { catalog, locate } = roster.workload;
  const builtins = new Set(roster.specialists.flatMap(({ tools }) => tools.builtin));
  const reads = new Set([...catalog.values()].map(({ precondition }) => precondition?.read));
  const names = [...offers.values()].flatMap((tools) => [...tools.keys()]);

  [...catalog].forEach(([tool, { mutating }], position) => {
    const at = locate('tool_catalog', 'tools', position);
    const servers = [...offers].filter(([, tools]) => tools.has(tool));
    if (servers.length === 0 && !builtins.has(tool)) {
      const text = `no server offers ${quote(tool)}. ${suggestion(tool, names)}`;
      findings[reads.has(tool) ? 'refuse' : 'warn'](at, 'mcp_unknown_tool', text);
    }
    if (
      mutating === false &&
      servers.some(([, tools]) => tools.get(tool)?.readOnlyHint === false)
    ) {
      const text = `${quote(tool)} is declared mutating: false, but its server says that it writes.`;
      findings.warn(at, 'mcp_hint_disagrees', text);
    }
  });

  const firstOffer = new Map<string, string>();
  for (const [server, tools] of offers) {
    for (const tool of tools.keys()) {
      const other = firstOffer.get(tool);
      if (other === undefined) firstOffer.set(tool, server);
      else {
        const text = `${quote(tool)} is offered by both ${quote(other)} and ${quote(server)}, and one catalog entry classifies both.`;
        findings.warn(locate('tool_catalog', 'mcp'), 'mcp_ambiguous_tool', text);
      }
    }
  }
}

/** A server's hint is only ever a comment: a person decides what may run without approval. */
function starterCatalog(roster: Roster, offers: Offers): string {
  const scalar = (name: string): string =>
    /^[\w.-]+$/.test(name) ? stringify(name).trim() : printable(JSON.stringify(name));
  const tools = new Map([...offers.values()].flatMap((offered) => [...offered]));
  const entries = [...tools.values()].flatMap(({ name, readOnlyHint }) => {
    const declared = roster.workload.catalog.get(name)?.mutating;
    const advice =
      declared === undefined && readOnlyHint
        ? ' # the server says it only reads: set false if you agree'
        : '';
    return [`    - name: ${scalar(name)}`, `      mutating: ${declared ?? true}${advice}`];
  });
  const servers = roster.workload.mcpServerNames.map((name) => `    - server: ${scalar(name)}`);
  return ['tool_catalog:', '  mcp:', ...servers, '  tools:', ...entries, ''].join('\n');
}
