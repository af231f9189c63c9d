import { Module } from '@nestjs/common';
import { AgentModule } from '../agent';
import { ExposureModule } from '../exposure';
import { AguiController } from './agui.controller';
import { Endpoints } from './endpoints';
import { RunStarter } from './run-starter';
import { RunStreamer } from './run-streamer';
import { TurnWaits } from './turn-waits';

@Module({
  imports: [AgentModule, ExposureModule],
  controllers: [AguiController],
  providers: [Endpoints, RunStarter, RunStreamer, TurnWaits],
})
export class AguiModule {}
