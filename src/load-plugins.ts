import 'reflect-metadata';
import { existsSync, realpathSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { DynamicModule } from '@nestjs/common';
import { MODULE_METADATA } from '@nestjs/common/constants';
import { ConfigProblem, messageOf } from '../libs/sdk';
import type { PluginModule } from './boot-host';

/** Loads the Nest module that each file exports, from CommonJS or ESM. */
export async function loadPlugins(files: readonly string[]): Promise<PluginModule[]> {
  const modules: PluginModule[] = [];
  for (const file of files) modules.push(...(await loadPlugin(file)));
  return modules;
}

async function loadPlugin(file: string): Promise<PluginModule[]> {
  const refuse = (problem: string, hint?: string): ConfigProblem =>
    new ConfigProblem('plugin_unusable', problem, { at: { file }, hint });
  if (!existsSync(file)) throw refuse('there is no such plugin file.');
  if (statSync(file).isDirectory()) {
    throw refuse('this is a folder.', 'Pass the JavaScript file that exports the Nest module.');
  }
  // Its classes would be other injection tokens, and its errors would not be known for what they are.
  const copy = copyFoundBy(file);
  if (copy !== undefined && copy !== __dirname) {
    throw refuse(
      `the plugin would import another copy of nestjs-mast, in ${copy}.`,
      "Run the mast that is installed in the plugin's project, with `npx mast`.",
    );
  }

  let exported: unknown;
  try {
    exported = await import(pathToFileURL(resolve(file)).href);
  } catch (error) {
    const hint = /\.[cm]?ts$/.test(file) ? 'Compile it, and pass the JavaScript file.' : undefined;
    throw refuse(`the plugin failed to load: ${messageOf(error)}`, hint);
  }
  const modules = modulesIn(exported);
  if (modules.length > 0) return modules;
  throw refuse(
    'the plugin exports no Nest module.',
    'Export a @Module() class that lists its providers.',
  );
}

/** The folder of the entry point that `file` gets for `nestjs-mast`, if it gets one. */
function copyFoundBy(file: string): string | undefined {
  try {
    return dirname(createRequire(realpathSync(file)).resolve('nestjs-mast'));
  } catch {
    return undefined;
  }
}

/** The default export if it is a module, or else every named export that is one. */
function modulesIn(exported: unknown): PluginModule[] {
  if (typeof exported !== 'object' || exported === null) return [exported].filter(isModule);
  // Compiled CommonJS has its own `default` inside the one that `import()` adds.
  const byDefault = 'default' in exported ? modulesIn(exported.default) : [];
  if (byDefault.length > 0) return byDefault;
  return isModule(exported) ? [exported] : Object.values(exported).filter(isModule);
}

function isModule(value: unknown): value is PluginModule {
  if (typeof value !== 'function') {
    return typeof (value as DynamicModule | undefined)?.module === 'function';
  }
  return Object.values(MODULE_METADATA).some((key) => Reflect.hasMetadata(key, value));
}
