import { Module } from '@nestjs/common';
import { Limits } from '../../../libs/sdk';
import { AgentModule } from '../agent';
import { ApprovalsModule, QuestionStore } from '../approvals';
import { DispatchModule } from '../dispatch';
import { EffectsModule, EffectStore } from '../effects';
import { JournalModule, storeProvider } from '../journal';
import { McpModule } from '../mcp';
import { RosterModule } from '../roster';
import { AcknowledgeStore } from './acknowledge.store';
import { Admission } from './admission';
import { AutoResume } from './auto-resume';
import { DrainMarkers } from './drain-markers';
import { HistoryRoom } from './history-room';
import { HostLifecycle } from './host-lifecycle';
import { Outcomes } from './outcomes';
import { Poller } from './poller';
import { Recovery } from './recovery';
import { RequestStore } from './request.store';
import { SessionReader } from './session-reader.store';
import { SessionStore } from './session.store';
import { Trials } from './trials';
import { TurnExecutor } from './turn-executor';
import { TurnFollower } from './turn-follower';
import { TURN_QUEUE } from './turn-queue.provider';
import { TurnRunner } from './turn-runner';

@Module({
  imports: [
    AgentModule,
    ApprovalsModule,
    DispatchModule,
    EffectsModule,
    JournalModule,
    McpModule,
    RosterModule,
  ],
  providers: [
    storeProvider(SessionStore, Limits),
    storeProvider(RequestStore),
    storeProvider(SessionReader, QuestionStore, EffectStore),
    storeProvider(AcknowledgeStore, SessionStore, EffectStore),
    TURN_QUEUE,
    Admission,
    AutoResume,
    DrainMarkers,
    HistoryRoom,
    HostLifecycle,
    Outcomes,
    Poller,
    Recovery,
    Trials,
    TurnExecutor,
    TurnFollower,
    TurnRunner,
  ],
  exports: [
    JournalModule,
    RosterModule,
    Admission,
    HostLifecycle,
    Outcomes,
    Poller,
    SessionReader,
    SessionStore,
    TurnRunner,
  ],
})
export class SessionsModule {}
