import { CreateJournal1799107200000 } from './create-journal';
import { CreateA2a1799107200004 } from './create-a2a';
import { CreateGovernance1799107200001 } from './create-governance';
import { CreateOperations1799107200002 } from './create-operations';
import { CreateOnCall1799107200003 } from './create-on-call';
import { IndexSessionOwners1799366400001 } from './index-session-owners';
import { NumberEventTypes1799366400000 } from './number-event-types';

/** Oldest first. A released migration never changes. */
export const MIGRATIONS = [
  CreateJournal1799107200000,
  CreateGovernance1799107200001,
  CreateOperations1799107200002,
  CreateOnCall1799107200003,
  CreateA2a1799107200004,
  NumberEventTypes1799366400000,
  IndexSessionOwners1799366400001,
];
