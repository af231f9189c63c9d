import { resolve } from 'node:path';
import { ConfigProblem } from '../../../libs/sdk';

export const DEFAULT_STORE = '.mast/sessions.db';
export const IN_MEMORY = ':memory:';

export interface StoreSettings {
  store?: string;
  storeDriver?: 'sqlite' | 'postgres';
  cwd?: string;
}

export type StoreLocation =
  { driver: 'sqlite'; file: string } | { driver: 'postgres'; url: string };

/**
 * `owner` runs turns, and creates or migrates the store. `reader` changes nothing. `offline` writes
 * to an existing store that no daemon is serving. `shared` writes beside any daemon, so it is only
 * for rows that no turn is using.
 */
export type Access = 'owner' | 'reader' | 'offline' | 'shared';

export function locateStore({ store, storeDriver, cwd = '.' }: StoreSettings): StoreLocation {
  if (storeDriver === 'postgres' || /^postgres(ql)?:\/\//.test(store ?? '')) {
    if (store) return { driver: 'postgres', url: store };
    throw new ConfigProblem('store_missing', 'The postgres driver needs an address.', {
      hint: 'Pass --session-db=postgres://user@host/database.',
    });
  }
  const [scheme] = /^[a-z][a-z\d+.-]+:\/\//i.exec(store ?? '') ?? [];
  if (scheme) {
    throw new ConfigProblem(
      'store_unusable',
      `There is no session store for ${scheme} addresses.`,
      {
        hint: "Pass a SQLite file's path, or a postgres:// address.",
      },
    );
  }
  const file = store || DEFAULT_STORE;
  return { driver: 'sqlite', file: file === IN_MEMORY ? file : resolve(cwd, file) };
}
