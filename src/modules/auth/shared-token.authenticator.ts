import { Injectable } from '@nestjs/common';
import {
  Authenticator,
  BUNDLE_SCOPES,
  Environment,
  LISTENERS,
  SCOPES,
  type Authenticates,
  type AuthRequest,
  type Listener,
  type Principal,
} from '../../../libs/sdk';
import { configuredToken } from './configured-token';
import { digestOf } from './token-digest';
import { variableOf } from './variables';

export const SHARED_IDENTITY = 'shared-bearer-token';

const OUTSIDE_SCOPES = ['inject', 'read', BUNDLE_SCOPES];
const SCOPES_ON: Record<Listener, readonly string[]> = {
  main: SCOPES,
  attach: SCOPES,
  a2a: OUTSIDE_SCOPES,
  agui: OUTSIDE_SCOPES,
};

const INJECTOR: Principal = {
  identity: SHARED_IDENTITY,
  scopes: ['inject'],
  scopeHint:
    'MAST_INJECT_TOKEN can only inject, since operators have another way in. ' +
    "Send an operator's token, such as a MAST_OPERATOR_TOKEN that the daemon was started with",
};

const CHATTER: Principal = {
  identity: SHARED_IDENTITY,
  scopes: SCOPES_ON.agui,
  scopeHint:
    'MAST_AGUI_TOKEN can chat but not approve, since everyone who chats holds it. ' +
    "Send a named user's token that has the scope, or answer with `mast sessions approve`",
};

/** Each listener's own token, which is worth nothing on any other. */
@Injectable()
@Authenticator({ name: 'shared-token' })
export class SharedTokenAuthenticator implements Authenticates {
  private readonly digests: Map<Listener, string | undefined>;
  private injectsOnly = false;

  constructor(environment: Environment) {
    this.digests = new Map(
      LISTENERS.map((name) => [name, configuredToken(environment, variableOf(name, 'TOKEN'))]),
    );
  }

  /** Whatever sends alerts must not be able to approve, once somebody else can. */
  limitInjectToken(): void {
    this.injectsOnly = true;
  }

  protects(listener: Listener): boolean {
    return this.digests.get(listener) !== undefined;
  }

  authenticate({ listener, token }: AuthRequest): Principal | undefined {
    if (token === undefined || digestOf(token) !== this.digests.get(listener)) return undefined;
    if (listener === 'main' && this.injectsOnly) return INJECTOR;
    if (listener === 'agui') return CHATTER;
    return { identity: SHARED_IDENTITY, scopes: SCOPES_ON[listener] };
  }
}
