import { Injectable } from '@nestjs/common';
import {
  askedAboutCall,
  boundArgs,
  changeSetsView,
  Clock,
  closeQuestion,
  effectsView,
  HostLogger,
  isApproved,
  isOpen,
  logGate,
  Preconditions,
  signatureOf,
  ToolInterceptor,
  WritePolicy,
  type Asked,
  type Authority,
  type CallQuestion,
  type HeldGrant,
  type InterceptsTools,
  type NextTool,
  type ToolCall,
  type ToolOutcome,
} from '../../../../libs/sdk';
import { CallQuestions, preconditionOf, type Doubt } from './call-questions';
import { staleness } from './freshness';
import { AWAITING_ANSWER, refusal, withAnswer } from './outcomes';

type AskedCall = Asked<CallQuestion>;

const REPEATS_AMBIGUOUS =
  'the same call was sent before and its outcome is unknown, so this may make the change twice';

/** Lets a write through on the policy, a verdict or a grant, and otherwise asks an operator. */
@Injectable()
@ToolInterceptor({ name: 'gate' })
export class GateInterceptor implements InterceptsTools {
  constructor(
    private readonly policy: WritePolicy,
    private readonly preconditions: Preconditions,
    private readonly questions: CallQuestions,
    private readonly clock: Clock,
    private readonly logger: HostLogger,
  ) {}

  intercept(call: ToolCall, next: NextTool): Promise<ToolOutcome> {
    if (call.effect === 'read_only') return next(call);
    const asked = askedAboutCall(call.session, call.id);
    // What the operator saw binds, whatever an earlier interceptor makes of the arguments this time.
    return this.decide(asked ? withArgs(call, boundArgs(asked)) : call, asked, next);
  }

  private async decide(
    call: ToolCall,
    asked: AskedCall | undefined,
    next: NextTool,
  ): Promise<ToolOutcome> {
    const declined = asked && this.declined(call, asked);
    if (declined) return declined;

    const { session, name, args } = call;
    const ruling = this.policy.rule(session.roster.workload, name, args);
    if (ruling.action === 'deny') {
      return this.refuse(call, 'denied_by_policy', `The call is denied by ${ruling.by}.`);
    }
    if (ruling.action === 'dry_run') {
      this.audit(call, 'dry_run', ruling.by);
      const detail = 'Nothing ran: this workload only reports the changes that it would make.';
      return { kind: 'dry_run', detail, notes: { tool: name, args } };
    }
    if (asked?.answer) return this.onVerdict(call, asked, next);

    const open = asked && isOpen(asked) ? asked : undefined;
    if (repeatsAmbiguous(call)) {
      return open ? AWAITING_ANSWER : this.ask(call, { stale: REPEATS_AMBIGUOUS });
    }
    // A redeploy may tighten the rules for a call that has parked, but never loosen them.
    if (ruling.action === 'apply' && !asked) {
      this.audit(call, 'apply', ruling.by);
      return this.pass(call, { by: 'policy' }, next);
    }
    const grant = grantFor(call);
    if (grant && !grant.spent) return this.onGrant(call, grant, open, next);
    if (open) return AWAITING_ANSWER;
    if (grant) this.audit(call, 'grant_not_honored', grant.spent);
    return this.ask(call, { stale: grant?.spent });
  }

  private declined(call: ToolCall, asked: AskedCall): ToolOutcome | undefined {
    const { question, answer, closed } = asked;
    if (answer && !isApproved(asked)) {
      return withAnswer(this.refuse(call, 'denied_by_operator', 'An operator rejected it.'), call);
    }
    // After a redeploy, a shape may hand the step to whoever has taken the author's place.
    if (question.author !== call.specialist) {
      const reason = `It was made by "${question.author}", which no longer does this work.`;
      return this.refuse(call, 'specialist_gone', reason);
    }
    if (!closed || closed.reason === 'superseded') return undefined;
    if (closed.reason === 'expired') {
      return this.refuse(
        call,
        'approval_expired',
        'The question expired: nobody answered in time.',
      );
    }
    const why = closed.detail ? `: ${closed.detail}` : '';
    return this.refuse(call, 'approval_withdrawn', `The question was withdrawn${why}.`);
  }

  private async onVerdict(call: ToolCall, asked: AskedCall, next: NextTool): Promise<ToolOutcome> {
    const { session, name, args } = call;
    const { question, answer } = asked;
    const approved = answer?.snapshot ?? question.snapshot;
    if (approved ?? preconditionOf(session, name)?.scope === 'every_approval') {
      const reading = await this.preconditions.read(session, name, args);
      const stale = staleness(approved, reading);
      if (stale !== undefined) return this.ask(call, { stale, reading });
    }
    const verdict = answer?.verdict;
    const outcome = verdict?.scope === 'change_set' ? 'change_set_approved' : 'approved';
    this.audit(call, verdict?.args ? 'edit_applied' : outcome, `by ${answer?.by}`);
    const authority = { by: 'verdict', question: question.id } as const;
    return withAnswer(await this.pass(call, authority, next), call);
  }

  private async onGrant(
    call: ToolCall,
    grant: HeldGrant,
    open: AskedCall | undefined,
    next: NextTool,
  ): Promise<ToolOutcome> {
    const { session, name, args } = call;
    const reading = await this.preconditions.read(session, name, args);
    const expired = grant.expiresAt <= this.clock.now();
    const stale = expired
      ? 'the approval of its change set has expired'
      : staleness(grant.snapshot, reading);
    if (stale !== undefined) {
      this.audit(call, 'grant_stale', stale);
      session.record({ type: 'grant.voided', data: { grant: grant.id, reason: stale } });
    }
    // The call was asked about before its set was approved. That question gives way either way.
    if (open && !(await closeQuestion(session, open, stale ?? 'its change set was approved'))) {
      return AWAITING_ANSWER;
    }
    if (stale !== undefined) return this.ask(call, { stale, reading });
    this.audit(call, 'approved_by_change_set', `under ${grant.question}`);
    return this.pass(call, { by: 'grant', grant: grant.id }, next);
  }

  private async ask(call: ToolCall, doubt: Doubt): Promise<ToolOutcome> {
    // The store would refuse the write, so nobody is paged to approve it.
    const freeze = await this.policy.freezeOn(call.session.roster.workload.name);
    if (freeze) return this.refuse(call, 'frozen', `Changes are frozen: ${freeze.reason}.`);

    const question = await this.questions.compose(call, doubt);
    call.session.record({ type: 'question.raised', data: { question } });
    this.audit(call, 'awaiting_approval', question.stale);
    return AWAITING_ANSWER;
  }

  private refuse(call: ToolCall, code: string, reason: string): ToolOutcome {
    this.audit(call, code, reason);
    return refusal(code, reason);
  }

  private audit(call: ToolCall, outcome: string, detail?: string): void {
    logGate(this.logger, call, outcome, detail);
  }

  /** The store has the last word, and may refuse the intent: for a freeze, say. */
  private async pass(call: ToolCall, authority: Authority, next: NextTool): Promise<ToolOutcome> {
    const outcome = await next(withAuthority(call, authority));
    if (outcome.kind === 'refused') this.audit(call, outcome.code, outcome.detail);
    return outcome;
  }
}

function withArgs(call: ToolCall, args: ToolCall['args']): ToolCall {
  return args === call.args ? call : { ...call, args };
}

/** Spreading the call would read its `signal`, which is costly to make and seldom needed. */
function withAuthority(call: ToolCall, authority: Authority): ToolCall {
  return Object.create(call, { authority: { value: authority } }) as ToolCall;
}

function grantFor({ session, name, args }: ToolCall): HeldGrant | undefined {
  const { grants } = session.view(changeSetsView);
  return grants.size > 0 ? grants.get(signatureOf(name, args)) : undefined;
}

function repeatsAmbiguous({ session, name, args }: ToolCall): boolean {
  return session
    .view(effectsView)
    .ambiguous.some((it) => signatureOf(it.tool, it.args) === signatureOf(name, args));
}
