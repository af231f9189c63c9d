import {
  AgentCard,
  type CancelTaskRequest,
  type GetTaskRequest,
  type ListTasksRequest,
  type ListTasksResponse,
  type SendMessageRequest,
  type StreamResponse,
  type SubscribeToTaskRequest,
  type Task,
} from '@a2a-js/sdk';
import {
  ExtendedAgentCardNotConfiguredError,
  PushNotificationNotSupportedError,
} from '@a2a-js/sdk/errors';
import type { A2ARequestHandler } from '@a2a-js/sdk/server';
import type { A2aCall } from './a2a-call';
import { CAPABILITIES } from './card.controller';
import type { TaskDriver } from './task-driver';
import type { TaskReader } from './task-reader';

/** The transports read only its capabilities. */
const CARD = AgentCard.fromJSON({ capabilities: CAPABILITIES });

const noPush = (): Promise<never> => Promise.reject(new PushNotificationNotSupportedError());

/** What the SDK's transports call, for one request. */
export class RequestHandler implements A2ARequestHandler {
  /** What a method threw. The transports would show any error's message, and hide its kind. */
  failure?: { error: unknown };

  readonly createTaskPushNotificationConfig = noPush;
  readonly getTaskPushNotificationConfig = noPush;
  readonly listTaskPushNotificationConfigs = noPush;
  readonly deleteTaskPushNotificationConfig = noPush;

  constructor(
    private readonly call: A2aCall,
    private readonly driver: TaskDriver,
    private readonly reader: TaskReader,
  ) {}

  getAgentCard(): Promise<AgentCard> {
    return Promise.resolve(CARD);
  }

  getAuthenticatedExtendedAgentCard(): Promise<AgentCard> {
    return Promise.reject(new ExtendedAgentCardNotConfiguredError());
  }

  sendMessage(request: SendMessageRequest): Promise<Task> {
    return this.noting(() => this.driver.send(this.call, request));
  }

  sendMessageStream(request: SendMessageRequest): AsyncGenerator<StreamResponse, void> {
    return this.driver.stream(this.call, request);
  }

  resubscribe({ id }: SubscribeToTaskRequest): AsyncGenerator<StreamResponse, void> {
    return this.driver.subscribe(this.call, id);
  }

  getTask({ id, historyLength }: GetTaskRequest): Promise<Task> {
    return this.noting(async () => (await this.reader.find(this.call, id, historyLength)).task);
  }

  cancelTask({ id }: CancelTaskRequest): Promise<Task> {
    return this.noting(() => this.driver.cancel(this.call, id));
  }

  listTasks(request: ListTasksRequest): Promise<ListTasksResponse> {
    return this.noting(() => this.reader.list(this.call, request));
  }

  private async noting<Result>(work: () => Promise<Result>): Promise<Result> {
    try {
      return await work();
    } catch (error) {
      this.failure = { error };
      throw error;
    }
  }
}
