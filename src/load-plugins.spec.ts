import { join } from 'node:path';
import { writeFiles } from '../test/support/bundle-files';
import { loadPlugins } from './load-plugins';

it.each([
  ['team', 'this is a folder'],
  ['team/plugin.js', 'another copy of nestjs-mast'],
])('refuses the plugin %s before it runs', async (file, cause) => {
  const folder = writeFiles({
    'team/plugin.js': 'require("nestjs-mast")',
    'team/node_modules/nestjs-mast/index.js': '',
  });

  await expect(loadPlugins([join(folder, file)])).rejects.toThrow(cause);
});
