import { defineExtensionPoint, type Placement } from './plugin';
import type { Caller } from './session';

export const LISTENERS = ['main', 'attach', 'a2a', 'agui'] as const;
export type Listener = (typeof LISTENERS)[number];

export const SCOPES = ['inject', 'read', 'approve', 'operate'] as const;
export type Scope = (typeof SCOPES)[number];

/** Stands for each scope that a bundle asks for under `a2a.auth` or `agui.auth`, never one of ours. */
export const BUNDLE_SCOPES = 'bundle:*';

/** A caller, and what it may do. */
export interface Principal extends Caller {
  scopes: readonly string[];
  /** Added to the 403 for a scope that it lacks: why, and what to use instead. */
  scopeHint?: string;
}

export function isScope(name: string): name is Scope {
  return (SCOPES as readonly string[]).includes(name);
}

export function holdsScope({ scopes }: Principal, scope: string): boolean {
  return scopes.includes(scope) || (!isScope(scope) && scopes.includes(BUNDLE_SCOPES));
}

export interface AuthRequest {
  listener: Listener;
  /** `X-Attach-Token` if it is not empty, or else the bearer token. */
  token?: string;
  /** By lower-case name. */
  headers: Readonly<Record<string, string | string[] | undefined>>;
}

export interface Authenticates {
  /** Whether it takes credentials on this listener, which then demands one. Defaults to true. */
  protects?(listener: Listener): boolean;

  /** Gives nothing for a credential that it does not know. A `Refusal` ends the request. */
  authenticate(request: AuthRequest): Principal | undefined | Promise<Principal | undefined>;
}

/** Says who is calling. Authenticators are asked in order, and the first answer counts. */
export const Authenticator = defineExtensionPoint<Authenticates, Placement>('authenticator', [
  'authenticate',
]);
