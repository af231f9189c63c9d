import type { ApprovalRule, MutationPolicy } from '../../../libs/sdk';
import type { JsonFlags } from '../flags';
import { headAndQuoted, plural, print, printError, printJson } from '../output';
import type { CheckReport, ReportedProblem } from './run-check';
import type { WorkloadSummary } from './summarise';

const OUTCOMES: Readonly<Record<MutationPolicy | 'deny', string>> = {
  require_approval: 'waits for approval',
  apply: 'runs with no approval',
  dry_run: 'is reported and never run',
  deny: 'is refused',
};

export function printReport(report: CheckReport, { json }: JsonFlags): void {
  if (json) return printJson(report);
  const { problems, warnings, workloads } = report;
  printError(
    ...warnings.flatMap((warning) => problemLines('warning', warning)),
    ...problems.flatMap((problem) => problemLines('error', problem)),
    ...(report.ok ? [] : [`${plural(problems.length, 'problem')} found.`]),
  );
  workloads.forEach((workload, position) =>
    print(...(position > 0 ? [''] : []), ...policyLines(workload), ...serverLines(workload)),
  );
}

function problemLines(level: string, { message, hint }: ReportedProblem): string[] {
  return [...headAndQuoted(`${level}: ${message}`), ...(hint ? [`  ${hint}`] : [])];
}

function policyLines(workload: WorkloadSummary): string[] {
  const { name, file, shape, specialists, rules, approvers, preconditions } = workload;
  const writers = specialists.flatMap((specialist) => {
    const reach = [...specialist.mutating_tools, ...specialist.open_grants];
    return reach.length > 0 ? `${specialist.name}: ${reach.join(', ')}` : [];
  });
  const policy = [
    ...rules.map((rule) => `${ruleText(rule)} ${OUTCOMES[rule.action]}`),
    `${rules.length > 0 ? 'any other change' : 'every change'} ${OUTCOMES[workload.on_mutation]}`,
    ...preconditions.map(({ tool, read, scope }) => `${tool} is checked by ${read} (${scope})`),
  ];
  return [
    `${name} (${file}): ${plural(specialists.length, 'specialist')}, dispatch ${shape}`,
    ...section('Who can change what', writers.length > 0 ? writers : ['nobody: it only reads']),
    ...section('Policy', [
      ...(writers.length > 0 ? policy : []),
      ...(workload.require_approval ? ['reports wait for a verdict'] : []),
      ...(approvers.length > 0 ? [`approvers: ${approvers.join(', ')}`] : []),
      ...(workload.a2a_allow_approvals ? ['outside agents may approve over A2A'] : []),
    ]),
    ...section(
      "Sends data to the provider's own tools",
      specialists.flatMap(({ name: holder, provider_tools: tools }) =>
        tools.length > 0 ? `${holder}: ${tools.join(', ')}` : [],
      ),
    ),
  ];
}

function serverLines({ servers, tool_catalog }: CheckReport['workloads'][number]): string[] {
  if (!servers?.length || tool_catalog === undefined) return [];
  return [
    ...servers.flatMap(({ name, tools }) =>
      section(
        `Server ${name} offers ${plural(tools.length, 'tool')}`,
        tools.map((tool) => `${tool.name}${tool.read_only_hint ? ' (says it only reads)' : ''}`),
      ),
    ),
    '',
    '# A catalog to start from. Keep any preconditions that you have.',
    ...tool_catalog.trimEnd().split('\n'),
  ];
}

function ruleText({ tool, when }: ApprovalRule): string {
  const conditions = Object.entries(when).map(
    ([path, value]) => `${path}=${JSON.stringify(value)}`,
  );
  return conditions.length > 0 ? `${tool} with ${conditions.join(' and ')}` : tool;
}

function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? ['', `${title}:`, ...lines.map((line) => `  ${line}`)] : [];
}
