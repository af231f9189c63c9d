export { JsonBody, parseJson, readBytes, readJson, readStream, validated } from './body';
export { DaemonControl } from './daemon-control';
export { EventStream, type Frame } from './event-stream';
export { EventStreams } from './event-streams';
export { CurrentCaller, Exchange, Http } from './exchange';
export { HttpModule } from './http.module';
export {
  BadRequest,
  describeFailure,
  HttpRefusal,
  unknownIsInvalid,
  type HttpFailure,
} from './failures';
export { accessOf, Public, Scoped, type RouteAccess } from './route-access';
export { listenerOfRoute, Surface, type SurfaceOptions } from './surface';
export * from './validators';
export { OpenBodies } from './open-bodies';
