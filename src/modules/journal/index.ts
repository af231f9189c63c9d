export { JournalModule, storeProvider } from './journal.module';
export * from './journal.store';
export { RunningSession, type Claim } from './running-session';
export { SessionHistory } from './session-history';
export { onStop, type Stop } from './stop';
